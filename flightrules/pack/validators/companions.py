"""Whether a `require-companion` pattern can be filled in, and leaves any file in need of a companion."""

from flightrules.model.companions import Companions
from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.pack.arguments import always_matches, regex_fault


def problem_of(rule: Rule) -> Problem | None:
    try:
        companions = Companions(rule.pattern or "")
    except ValueError as error:
        return Problem("invalid-value", f"`pattern`: {error}", field="pattern")
    if companions.include_all_of(rule.scope):
        message = "`pattern`: every file in scope would be a companion itself, so nothing would be checked"
        fix = "say what sets a companion apart, as in '{dir}/{stem}.test.ts'"
        return Problem("invalid-value", message, field="pattern", fix=fix)
    return _problem_of_text(companions, rule.argument("containing")) if rule.argument("containing") else None


def _problem_of_text(companions: Companions, containing: str) -> Problem | None:
    try:
        filled = companions.text_for("folder/name.txt", containing)
    except ValueError as error:
        return Problem("invalid-value", f"`containing`: {error}", field="containing")
    if cause := regex_fault(filled):
        return Problem("invalid-value", f"`containing`: {cause}", field="containing")
    return always_matches(filled, "{name}", "containing")
