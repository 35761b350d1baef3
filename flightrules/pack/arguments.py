"""Whether a rule gives its checker the fields that it needs, in a form that can work."""

import importlib
from functools import lru_cache

from flightrules.model.checkers import FILES, KINDS
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.model.scope import normalise_entries


def argument_problem(pack: Pack, rule: Rule) -> Problem | None:
    taken, given = {argument.key: argument for argument in rule.kind.arguments}, dict(rule.arguments)
    for key, argument in taken.items():
        if key not in given:
            if argument.required:
                return Problem("missing-field", f"{rule.checker} needs a `{key}`", field=key, fix="add one")
        elif cause := _fault(argument.form, given[key]):
            return Problem("invalid-value", f"`{key}`: {cause}", field=key)
    for key in sorted(given.keys() - taken.keys() - {FILES.key}):
        takers = [kind.name for kind in KINDS.values() if any(argument.key == key for argument in kind.arguments)]
        fix = f"remove it, or use one of {', '.join(takers)}"
        return Problem("invalid-value", f"`{key}` does nothing with this checker", field=key, fix=fix)
    if "codes" in given and (gate := pack.gates.get(rule.gate or "")) and not gate.gives_findings:
        fix = "remove it, or name a gate that sets `output`"
        return Problem("invalid-value", "`codes` does nothing with this checker", field="codes", fix=fix)
    if rule.argument("files") == "added" and rule.checker == "forbid-edit":
        message = "`files: added` leaves forbid-edit nothing to check, since it lets every new file through"
        return Problem("invalid-value", message, field="files", fix="remove it")
    if "compare" in given and "every-commit" in given:
        message = "`compare` does not work with `every-commit`, which tells one commit's finding by its whole line"
        return Problem("invalid-value", message, field="compare", fix="remove one of the two")
    if rule.kind.validator:
        problem: Problem | None = importlib.import_module(f"flightrules.{rule.kind.validator}").problem_of(rule)
        return problem
    return None


@lru_cache(maxsize=65536)
def _fault(form: str, value: str) -> str | None:
    if form == "glob":
        try:
            normalise_entries([value])
        except ValueError as error:
            return str(error)
    return regex_fault(value) if form == "regex" else None


def always_matches(pattern: str, example: str, key: str = "pattern") -> Problem | None:
    """For a valid pattern that is required of a name or a message. One that is content with nothing is never unmet."""
    import re2

    if re2.search(pattern, "") and (found := re2.search(pattern, "\1\1")) and not found[0]:
        message = f"`{key}` is found in every text, since all of it may be left out"
        return Problem("invalid-value", message, field=key, fix=f"require something, as in '{example}'")
    return None


def regex_fault(pattern: str) -> str | None:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        return f"{cause} (patterns are RE2, which has no lookaround and no backreferences)"
    return None
