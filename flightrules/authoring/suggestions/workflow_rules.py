"""Checkers for CI workflows."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.statement import EXCEPTION

_PINNED = re.compile(
    r"(?:^|: )(?:always )?pin (?:all )?(?:third-party )?(?:github )?actions (?:to|by|with)(?: \S+){0,3} (?:sha|hash)"
    r"|^(?:all )?(?:github )?actions (?:must|should) be pinned (?:to|by)(?: [\w-]+){0,3} (?:shas?|hash)",
    re.IGNORECASE,
)
_WORKFLOWS = ".github/workflows"


def workflow_candidates(context: Context) -> Iterator[Candidate]:
    text = context.statement.text
    is_flat = _PINNED.search(text) and not EXCEPTION.search(text)
    if is_flat and (scope := context.layout.narrowed(context.scope, [_WORKFLOWS])):
        # A commit's name has 40 characters. The exclusion of `a` spares GitHub's own actions, and a few others.
        owner = r"[^a\W][\w-]*" if "third-party" in text.lower() else r"\w[\w-]*"
        pattern = rf"^[\s-]*uses:\s*{owner}/\S+@[\w./-]{{1,39}}(\s|$)"
        bad, good = (
            Example({f"{_WORKFLOWS}/example.yml": f"- uses: shop/deploy@{version}"}) for version in ("v1", "0" * 40)
        )
        fields = context.scoped({"checker": "forbid-pattern", "pattern": pattern}, scope)
        yield Candidate(fields, [bad], [good], context.quoting(text))
