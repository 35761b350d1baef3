"""Checkers for CI workflows."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import flat_clauses, read_ban
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.statement import EXCEPTION, SPAN
from flightrules.model.text import content_hash

_PINNED = re.compile(
    r"(?:^|: )(?:always )?pin (?:all )?(?:third-party )?(?:github )?actions (?:to|by|with)(?: \S+){0,3} (?:sha|hash)"
    r"|^(?:all )?(?:github )?actions (?:must|should) be pinned (?:to|by)(?: \S+){0,3} (?:sha|hash)",
    re.IGNORECASE,
)
_WORKFLOWS = ".github/workflows"
_ONLY_IN_WORKFLOWS = ("pull_request_target", "workflow_run", "write-all", "secrets: inherit", "continue-on-error: true")
_KEYWORD = re.compile(
    rf"(?:the )?({SPAN})(?: triggers?| events?)?(?: (?:in|to) (?:any |new )?(?:github actions|workflows?))?", re.I
)


def workflow_candidates(context: Context) -> Iterator[Candidate]:
    for pattern, *texts, why in (*_pinned(context), *_banned(context)):
        if scope := context.layout.narrowed(context.scope, [f"{_WORKFLOWS}/*.{{yml,yaml}}"]):
            bad, good = (Example({f"{_WORKFLOWS}/example.yml": text}) for text in texts)
            fields = context.scoped({"checker": "forbid-pattern", "pattern": pattern}, scope)
            yield Candidate(fields, [bad], [good], context.quoting(why))


def _pinned(context: Context) -> Iterator[tuple[str, str, str, str]]:
    text = context.statement.text
    if _PINNED.search(text) and not EXCEPTION.search(text):
        # RE2 cannot say "not `actions`", so every owner that starts as it does is spared.
        owner = r"[^a\W][\w-]*" if "third-party" in text.lower() else r"\w[\w-]*"
        shorter_than_a_commit = r"[\w./-]{1,39}(\s|$)"
        pattern = rf"^[\s-]*uses:\s*{owner}/\S+@{shorter_than_a_commit}"
        yield pattern, "- uses: shop/deploy@v1", f"- uses: shop/deploy@{content_hash('v1')}", text


def _banned(context: Context) -> Iterator[tuple[str, str, str, str]]:
    statement = context.statement
    for clause, places in flat_clauses(statement):
        ban = read_ban(clause, places, statement)
        if ban and all(place.kind == "everywhere" for place in ban.places):
            # The last words of a list may be a condition on all of it.
            found = _KEYWORD.fullmatch(ban.things[-1])
            if found and (word := statement.code_in(found[1])[0]) in _ONLY_IN_WORKFLOWS:
                yield rf"^[^#]*\b{word}\b", word, f"# Not this: {word}", clause
