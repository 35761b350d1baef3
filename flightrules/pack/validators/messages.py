"""Whether a pattern for commit messages can tell one from another."""

import re

from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.pack.arguments import always_matches

_TRAILER_AT_THE_START = re.compile(r"(?:\(\?i\))?\^[a-z-]+-(?:by|id)\b", re.IGNORECASE)


def problem_of(rule: Rule) -> Problem | None:
    if rule.argument("of") or not _TRAILER_AT_THE_START.match(rule.pattern or ""):
        return always_matches(rule.pattern or "", "^(feat|fix): ")
    message = "`pattern`: `^` is the start of the whole message, and a trailer stands at its end"
    return Problem(
        "invalid-value", message, field="pattern", fix="start the pattern with (?m), so that `^` is a line's"
    )
