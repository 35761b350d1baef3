"""The quick look after one edit: a file's rules, and what the built-in checkers newly find in it."""

from collections.abc import Sequence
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
from flightrules.policy.verdict import RuleResult
from flightrules.repo.comparison import Comparison


class EditedFile(NamedTuple):
    rules: list[Selection]
    findings: list[tuple[Rule, Finding]]
    unchecked: Sequence[RuleResult] = ()
    """The rules that could not be evaluated."""


def look_at(comparison: Comparison, pack: Pack, path: str, at: str) -> EditedFile:
    """No gate runs and no judge is asked, so this is fast and runs none of the change's code."""
    rules = applicable(pack, Query(Paths([path]), at, CHECK_STAGES))
    if not comparison.has_merge_base or not any(rule.kind.is_quick for rule in pack.rules.values()):
        return EditedFile(rules, [])
    comparison.list_early()
    with Runner(comparison.workspace.repository) as runner:
        judged = JudgedChange(comparison, pack, runner, at)
        subject = replace(judged.subject, commits=tuple)
        # An edit to a file is also one to each link that leads to it, and an edit through a link is one to the file.
        real = subject.linked.real_after
        target = real.get(path, path)
        paths = {target, *(alias for alias, file in real.items() if file == target)}
        selected = rules if paths == {path} else applicable(pack, Query(Paths(paths), at, CHECK_STAGES))
        quick = {one.rule.id: one for one in selected if one.rule.kind.is_quick}
        # Most edits break nothing, and the file alone shows that. Otherwise its code may have come from another.
        edits = {file: edit for file, edit in judged.stored.edits.items() if file in paths}
        outcomes = evaluate(
            [one.rule for one in quick.values()], replace(subject, stored=judged.stored._replace(edits=edits))
        )
        if len(edits) < len(judged.stored.edits):
            outcomes |= evaluate([quick[name].rule for name, outcome in outcomes.items() if outcome.findings], subject)
        results = [judged.result(one, outcomes[name]) for name, one in quick.items()]
    standing = [result for result in results if not result.decisions]
    findings = [(one.rule, finding) for one in standing for finding in one.findings if finding.path in paths]
    return EditedFile(rules, findings, [one for one in standing if one.disposition == "not-evaluated"])
