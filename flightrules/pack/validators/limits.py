"""Whether a `limit` rule limits anything."""

from flightrules.model.problem import Problem
from flightrules.model.records import Rule


def problem_of(rule: Rule) -> Problem | None:
    keys = [argument.key for argument in rule.kind.arguments if argument.effect == "caps"]
    if rule.argument("whole-file") and not (rule.argument("max-lines") or rule.argument("max-bytes")):
        message = "`whole-file` does nothing without a limit on each file"
        return Problem("invalid-value", message, field="whole-file", fix="remove it, or add max-lines or max-bytes")
    if any(map(rule.argument, keys)):
        return None
    return Problem("missing-field", "limit needs a limit", field="checker", fix=f"add one of {', '.join(keys)}")
