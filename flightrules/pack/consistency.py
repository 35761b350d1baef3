"""What must hold between the files of a pack, and between the fields of a rule."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from flightrules.model.checkers import KINDS
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.scope import normalise_entries
from flightrules.model.text import nearest


def problem_at(pack: Pack, name: str, key: str | None, problem: Problem) -> Problem:
    """Place a problem on the line where an RFC or rule sets a field."""
    source = pack.sources[name]
    return problem._replace(file=source.path, line=source.line(key), field=key, id=name)


def inconsistencies(pack: Pack, *, all_gates_known: bool, all_rfcs_known: bool) -> Iterator[Problem]:
    """A gate or RFC that failed to load was reported once; the flags keep each of its rules from repeating that."""
    for rule in pack.rules.values():
        if rule.rfc not in pack.rfcs and all_rfcs_known:
            fix = "name an RFC of this pack, or add its rfc.md"
            message = f"{rule.id} belongs to {rule.rfc}, and no RFC has that ID"
            yield problem_at(pack, rule.id, "rfc", Problem("unknown-rfc", message, fix=fix))
        if found := _checker_problem(pack, rule, all_gates_known) or _argument_problem(pack, rule):
            yield problem_at(pack, rule.id, found.field, found)


def _checker_problem(pack: Pack, rule: Rule, all_gates_known: bool) -> Problem | None:
    if rule.checker is None and (status := pack.status(rule)) in IN_FORCE:
        fix = "add one; `checker: none` marks guidance that nothing checks"
        return Problem("missing-field", f"{rule.id} is {status} but has no `checker`", field="checker", fix=fix)
    if rule.checker == "none" and pack.blocks(rule):
        message = f"{rule.id} is an enforced MUST, but `checker: none` checks nothing"
        return Problem("invalid-value", message, field="checker", fix="give it a checker, or set `status: trial`")
    if all_gates_known and (gate := rule.gate) and gate not in pack.gates:
        close = nearest(gate, pack.gates)
        fix = f"did you mean `gate:{close}`?" if close else "declare it in pack.toml, as a [[gate]]"
        return Problem("unknown-gate", f"{rule.id} names the undeclared gate `{gate}`", field="checker", fix=fix)
    return None


def _argument_problem(pack: Pack, rule: Rule) -> Problem | None:
    taken, given = {argument.key: argument for argument in rule.kind.arguments}, dict(rule.arguments)
    for key, argument in taken.items():
        if key not in given:
            if argument.required:
                return Problem("missing-field", f"{rule.checker} needs a `{key}`", field=key, fix="add one")
        elif cause := _fault(argument.form, given[key]):
            return Problem("invalid-value", f"`{key}`: {cause}", field=key)
    for key in sorted(given.keys() - taken.keys()):
        takers = [kind.name for kind in KINDS.values() if any(argument.key == key for argument in kind.arguments)]
        fix = f"remove it, or use one of {', '.join(takers)}"
        return Problem("invalid-value", f"`{key}` does nothing with this checker", field=key, fix=fix)
    if "codes" in given and (gate := pack.gates.get(rule.gate or "")) and not gate.gives_findings:
        fix = "remove it, or name a gate that sets `output`"
        return Problem("invalid-value", "`codes` does nothing with this checker", field="codes", fix=fix)
    return None


@lru_cache(maxsize=65536)
def _fault(form: str, value: str) -> str | None:
    if form == "glob":
        try:
            normalise_entries([value])
        except ValueError as error:
            return str(error)
    return _regex_fault(value) if form == "regex" else None


def _regex_fault(pattern: str) -> str | None:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        return f"{cause} (patterns are RE2, which has no lookaround and no backreferences)"
    return None


def unknown_id(name: str, known: Iterable[str], lacking: str) -> FlightRulesError:
    """`lacking` is the start of the message, as in "the base has no rule"."""
    close = nearest(name, known)
    fix = f"did you mean {close}?" if close else "list the IDs with `flightrules standards manifest`"
    return FlightRulesError(Problem("unknown-rule", f"{lacking} {name}", id=name, fix=fix))
