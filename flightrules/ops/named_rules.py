"""`check --rule`: the findings of some rules. The floor and the other rules do not run, so it is no verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, in_order
from flightrules.model.records import IN_FORCE
from flightrules.model.text import some
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.preview import previewed
from flightrules.pack.consistency import unknown_id
from flightrules.pack.loader import Loaded
from flightrules.report.results import CheckResult


def not_a_verdict(names: Sequence[str], whole_check: str) -> Problem:
    message = f"only {some(names)} ran, so this is not the verdict on the change"
    return Problem("not-a-verdict", message, fix=f"for that, run `{whole_check}`").as_warning()


def check_named(
    judged: JudgedChange, result: CheckResult, proposed: Loaded | None, task_classes: Sequence[str]
) -> CheckResult:
    """A rule that the base checks runs as the base has it. Any other is previewed from the change's own pack."""
    base = judged.pack
    governing = {name: base.rules[name] for name in result.only if _is_checked(base, name)}
    others = [name for name in result.only if name not in governing]
    own = proposed.require() if proposed and others else Pack()
    for name in others:
        if name not in own.rules:
            raise unknown_id(name, {**base.rules, **own.rules}, "the pack has no rule")
        if own.status(own.rules[name]) == "retired":
            raise FlightRulesError(Problem("usage", f"{name} is retired, so it has no findings", id=name))
    selected = judged.select(replace(base, rules=governing), task_classes)
    outcomes = judged.evaluate([one.rule for one in selected if not one.left_out_by])
    rules = [judged.result(one, outcomes.get(one.rule.id)) for one in selected]
    rules += previewed(judged, own, [own.rules[name] for name in others], task_classes)
    problems = [*result.problems, *_edited(judged, list(governing)), *(one.problem() for one in rules if one.blocking)]
    return replace(
        result,
        problems=in_order(problems),
        rules=tuple(sorted(rules, key=lambda one: one.rule.id)),
        paths=tuple(judged.work.edits),
        reports=tuple(judged.reports),
    )


def _is_checked(pack: Pack, name: str) -> bool:
    rule = pack.rules.get(name)
    return rule is not None and pack.status(rule) in IN_FORCE and not rule.guidance


def _edited(judged: JudgedChange, names: Sequence[str]) -> Iterator[Problem]:
    for name in names:
        rule = judged.proposed.rules.get(name) if judged.proposed else None
        if rule and rule.revision != judged.pack.rules[name].revision:
            message = f"{name} ran as the base has it, and not at this change's revision {rule.revision}"
            fix = f"to try the new one, run `flightrules standards backtest {name}`"
            yield Problem("not-a-verdict", message, id=name, fix=fix).as_warning()
