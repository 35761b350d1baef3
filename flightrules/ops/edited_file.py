"""The quick look after one edit: a file's rules, and what the built-in checkers newly find in it."""

from dataclasses import replace
from typing import NamedTuple

from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.model.findings import Finding
from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES, Rule
from flightrules.ops.judged_change import JudgedChange
from flightrules.policy.resolve import Query, Selection, applicable
from flightrules.repo.comparison import Comparison


class EditedFile(NamedTuple):
    rules: list[Selection]
    findings: list[tuple[Rule, Finding]]


def look_at(comparison: Comparison, pack: Pack, path: str, at: str) -> EditedFile:
    """No gate runs and no judge is asked, so this is fast and runs none of the change's code."""
    rules = applicable(pack, Query(Paths([path]), at, CHECK_STAGES))
    searched = [found.rule for found in rules if found.rule.kind.is_quick]
    if not searched or not comparison.has_merge_base:
        return EditedFile(rules, [])
    with Runner(comparison.workspace.repository) as runner:
        judged = JudgedChange(comparison, pack, runner, at)
        subject = replace(judged.subject, focus=path)
        outcomes = evaluate(searched, subject)
        broken = [rule for rule in searched if outcomes[rule.id].findings]
        standing = [rule for rule in broken if not judged.decisions.cover(rule, outcomes[rule.id], subject)[0]]
    return EditedFile(rules, [(rule, found) for rule in standing for found in outcomes[rule.id].distinct])
