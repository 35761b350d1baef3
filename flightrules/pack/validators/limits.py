"""Whether a `limit` rule limits anything."""

from flightrules.model.problem import Problem
from flightrules.model.records import Rule


def problem_of(rule: Rule) -> Problem | None:
    keys = [argument.key for argument in rule.kind.arguments]
    if any(map(rule.argument, keys)):
        return None
    return Problem("missing-field", "limit needs a limit", field="checker", fix=f"add one of {', '.join(keys)}")
