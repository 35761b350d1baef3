"""Trying the change's own rules on it. No base vouches for them, so they only advise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from flightrules.checkers.driver import evaluate
from flightrules.model.pack import Pack
from flightrules.model.records import Rule
from flightrules.ops.judged_change import JudgedChange, as_its_own_base
from flightrules.policy.governing import with_base_secrets
from flightrules.policy.verdict import RuleResult


def draft_and_new(base: Pack, proposed: Pack) -> Iterator[Rule]:
    for name, rule in proposed.rules.items():
        if proposed.status(rule) != "retired" and (name not in base.rules or base.status(base.rules[name]) == "draft"):
            yield rule


def previewed(
    judged: JudgedChange, proposed: Pack, rules: Iterable[Rule], task_classes: Sequence[str]
) -> Iterator[RuleResult]:
    pack = with_base_secrets(proposed, judged.pack)
    chosen = replace(pack.with_drafts_approved(), rules={rule.id: rule for rule in rules})
    selected = judged.select(chosen, task_classes)
    outcomes = evaluate([one.rule for one in selected if not one.left_out_by], as_its_own_base(judged.subject, pack))
    for one in selected:
        result = judged.result(one._replace(status="approved"), outcomes.get(one.rule.id))
        yield result._replace(status=proposed.status(one.rule), preview=True, enforced_from=None)
