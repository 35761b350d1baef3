"""Whether a `require-companion` pattern can be filled in, and leaves any file in need of a companion."""

from flightrules.model.companions import Companions
from flightrules.model.problem import Problem
from flightrules.model.records import Rule


def problem_of(rule: Rule) -> Problem | None:
    try:
        companions = Companions(rule.pattern or "")
    except ValueError as error:
        return Problem("invalid-value", f"`pattern`: {error}", field="pattern")
    if companions.include_all_of(rule.scope):
        message = "`pattern`: every file in scope would be a companion itself, so nothing would be checked"
        fix = "say what sets a companion apart, as in '{dir}/{stem}.test.ts'"
        return Problem("invalid-value", message, field="pattern", fix=fix)
    return None
