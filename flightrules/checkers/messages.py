"""`require-message` and `forbid-message`: each commit's message, or the pull request's title."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from flightrules.checkers.subject import Subject
from flightrules.model.commits import OwnCommit
from flightrules.model.findings import Finding, Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.text import shorten
from flightrules.repo.commits import TOO_SHALLOW

_LITERAL_OR_END = re.compile(r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]|\$")


class _Offence(NamedTuple):
    message: str
    finding: Finding


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    return {
        rule.id: Outcome(
            [offence.finding for offence in _offences(rule, subject)],
            error=TOO_SHALLOW if _cut_off(rule, subject) else None,
        )
        for rule in rules
    }


def why_idle(rule: Rule, subject: Subject) -> str | None:
    """Why the rule has nothing to judge, if so."""
    if _cut_off(rule, subject) or any(_messages(rule, subject)):
        return None
    if not rule.argument("of"):
        which = " that touches its scope" if rule.when_paths or rule.picks_files else ""
        return f"it judges commit messages, and no commit{which} is being judged"
    if subject.title() is None:
        return "it judges a pull request's title, and there is none; give one with --title"
    return "the change touches nothing in its scope"


def bound(rule: Rule, subject: Subject) -> list[FileChange]:
    """The messages themselves, so that a waiver survives a rebase and lets no other message through."""
    facts = [*sorted(offence.message for offence in _offences(rule, subject)), *_cut_off(rule, subject)]
    return [FileChange("the title" if rule.argument("of") else "commit messages", tuple(facts), (), None)]


def _cut_off(rule: Rule, subject: Subject) -> list[str]:
    return [] if rule.argument("of") else subject.unseen_commits


def _messages(rule: Rule, subject: Subject) -> Iterator[tuple[str, str]]:
    """Each text that the rule judges, after what a report calls it."""
    is_narrow = bool(rule.when_paths or rule.picks_files)
    if not rule.argument("of"):
        for commit in subject.commits():
            if len(commit.parents) < 2 and not commit.is_cut_off and (not is_narrow or _touches(commit, rule, subject)):
                yield f"the message of {commit.name}", commit.message
    elif (title := subject.title()) is not None and (not is_narrow or subject.changed(rule)):
        yield "the title", title


def _touches(commit: OwnCommit, rule: Rule, subject: Subject) -> bool:
    return bool(subject.judged_in_history(rule, Paths(commit.files).select([rule.scope])))


def _offences(rule: Rule, subject: Subject) -> Iterator[_Offence]:
    # A message is in no file, and CI services hide a finding that has none.
    path, is_required = subject.pack.sources[rule.id].path, rule.checker == "require-message"
    fix = "edit it" if rule.argument("of") else "reword it with `git commit --amend` or `git rebase -i`"
    for name, written in _messages(rule, subject):
        message = written.encode(errors="replace").decode().replace("\r\n", "\n").rstrip()
        match = _compiled(rule.pattern or "").search(message)
        if bool(match) != is_required:
            start = message.rfind("\n", 0, match.start()) + 1 if match else 0
            fault = "matches the forbidden pattern" if match else "does not match"
            line = shorten(message[start:].partition("\n")[0])
            yield _Offence(message, Finding(path, None, f"{name} {fault} {rule.pattern}; {fix}", text=line))


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    """`^` is the start of the message, so no line of the body can stand in for the subject. `$` is any line's end."""
    return re2.compile(_LITERAL_OR_END.sub(lambda atom: "(?m:$)" if atom[0] == "$" else atom[0], pattern))
