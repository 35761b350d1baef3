"""What must hold between the files of a pack, and between the fields of a rule."""

from collections.abc import Iterable, Iterator

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.text import nearest
from flightrules.pack.arguments import argument_problem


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
        if found := _checker_problem(pack, rule, all_gates_known) or argument_problem(pack, rule):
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


def unknown_id(name: str, known: Iterable[str], lacking: str) -> FlightRulesError:
    """`lacking` is the start of the message, as in "the base has no rule"."""
    close = nearest(name, known)
    fix = f"did you mean {close}?" if close else "list the IDs with `flightrules standards list`"
    return FlightRulesError(Problem("unknown-rule", f"{lacking} {name}", id=name, fix=fix))
