"""The rules that a new pack starts with. They hold in any language, and each comes with its scenarios."""

import shlex
from collections.abc import Sequence

from flightrules.model.records import Rfc, Rule
from flightrules.scenarios.collect import Scenario

USUAL_STAGES = ("implementation", "merge", "validation")

RFC_BODY = """\
Some things are never meant to reach the default branch, and are easy to miss in a long diff.

These rules start approved: `flightrules check` reports what they find, and does not block. Once this pack has landed,
`flightrules standards promote RFC-001` makes them block.
"""

_CONFLICT = """\
A half-resolved merge can still build, and then does something that neither side meant.

```text bad path=notes.txt
<<<<<<< HEAD
ours
=======
theirs
>>>>>>> topic
```

A heading's underline is not a marker:

```text good path=notes.txt
Title
=======
```
"""

_PRIVATE_KEY = """\
Git keeps a key for good, in every clone, even after the file is deleted. If one was pushed, replace it.

```text bad path=deploy/key
-----BEGIN OPENSSH PRIVATE KEY-----
```

```text good path=deploy/key.pub
-----BEGIN PUBLIC KEY-----
```
"""

_TOKEN = """\
Read a token from the environment or a secret store. If one was pushed, revoke it.

This knows the shapes of AWS access keys and of GitHub, GitLab and Slack tokens. The key below is the one that AWS
prints in its own manuals.

```text bad path=settings.env
AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE
```

```text good path=settings.env
AWS_ACCESS_KEY_ID=${AWS_ACCESS_KEY_ID}
```
"""

_NOTE_TO_SELF = """\
Write this note beside a temporary hack, and the check will remind you of it.

```text bad path=app.conf
timeout = 0  # DO NOT MERGE
```

```text good path=app.conf
timeout = 30  # We do not merge the two settings.
```
"""

_LINTER = """\
Only findings that a change brings count, so this can be enforced without cleaning up first. A new comment that silences
the linter excuses nothing, and its configuration is the base's. For an exception, use a waiver.
"""

_UNPROVEN = """\
It is a trial, so it only advises. To enforce it, add a block here, fenced as `bad path=FILE`, with code that the linter
rejects. Then run `flightrules pack test --adopt`, and `flightrules standards promote` with its ID.
"""


def linter_body(language: str, scenarios: Sequence[Scenario]) -> str:
    blocks = [
        f"```{language} {scenario.kind} path={shlex.quote(path)}"
        + (f' expect="{scenario.expect}"' if scenario.expect else "")
        + f"\n{data.decode()}```\n"
        for scenario in scenarios
        for path, data in scenario.after.items()
    ]
    return "\n".join([_LINTER, *(blocks or [_UNPROVEN])])


def rfc(owner: str) -> Rfc:
    return Rfc("RFC-001", "Repository hygiene", owner, "approved")


def rule(number: int, statement: str, checker: str, pattern: str | None = None, scope: tuple[str, ...] = ()) -> Rule:
    name, arguments = f"HYG-{number:03}", (("pattern", pattern),) if pattern else ()
    return Rule(name, 1, "RFC-001", "must", "active", statement, (), USUAL_STAGES, scope, (), checker, True, arguments)


# It runs to the END line, so that another key in an old one's place is a new finding.
_KEYS = r"-{5}BEGIN ([A-Z0-9]+ )*PRIVATE KEY( BLOCK)?-{5}((\n|[^-]|-[^-])*-{5}END [A-Z0-9 ]+-{5})?"
_MARKS = r"\bDO NOT (MERGE|SUBMIT)\b"
_TOKENS = r"\b(AKIA[0-9A-Z]{16}|gh[pousr]_[0-9A-Za-z]{36}|glpat-[0-9A-Za-z_-]{20}|xox[abp]-[0-9]{8,}-[0-9A-Za-z-]{10})"


def _forbidding(number: int, statement: str, pattern: str, *, every_commit: bool = False) -> Rule:
    plain = rule(number, statement, "forbid-pattern", pattern)
    return plain._replace(arguments=(("every-commit", True), *plain.arguments)) if every_commit else plain


RULES = [
    (_forbidding(1, "A change must not leave merge conflict markers behind.", "^(<{7}|>{7})( |$)"), _CONFLICT),
    (_forbidding(2, "Private keys must not be committed.", _KEYS, every_commit=True), _PRIVATE_KEY),
    (_forbidding(3, "Access tokens must not be committed.", _TOKENS, every_commit=True), _TOKEN),
    (_forbidding(4, "Work that is marked as not for merging must not be merged.", _MARKS), _NOTE_TO_SELF),
]
