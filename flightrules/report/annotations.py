"""A check as a flat list of located messages, which every CI format is made from."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from flightrules.model.text import content_hash
from flightrules.policy.verdict import RuleResult
from flightrules.report.results import CheckResult

Level = Literal["error", "warning", "note"]


class Annotation(NamedTuple):
    rule: str
    statement: str
    level: Level
    message: str
    path: str
    line: int
    fingerprint: str
    """The same from run to run while lines move, and different for each annotation."""
    column: int = 0
    end: tuple[int, int] | None = None
    """As a finding has them."""


def annotations(result: CheckResult) -> list[Annotation]:
    """Errors first. Each has a file, since services hide what has none: failing all else, the rule's own."""
    contract = result.pack.path("pack.toml") if result.pack else "pack.toml"
    found = [
        Annotation(
            f"flightrules:{problem.code}",
            f"The {problem.code} check of the flightrules floor.",
            problem.severity,
            "\n".join([problem.message, *problem.details, *([f"fix: {problem.fix}"] if problem.fix else [])]),
            problem.file or contract,
            problem.line or 1,
            problem.id or "",
        )
        for problem in result.floor_problems
    ]
    for entry in (*result.rules, *result.gates):
        source = result.pack.sources.get(entry.rule.id) if result.pack else None
        found += _of_rule(entry, source.path if source else contract)
    seen: Counter[tuple[str, ...]] = Counter()
    for index, annotation in enumerate(found):
        key = (annotation.rule, annotation.path, annotation.fingerprint)
        seen[key] += 1
        found[index] = annotation._replace(fingerprint=content_hash([*key, seen[key]]))
    return sorted(found, key=lambda annotation: ("error", "warning", "note").index(annotation.level))


def _of_rule(entry: RuleResult, own_file: str) -> Iterator[Annotation]:
    rule = entry.rule
    if entry.disposition in ("passed", "not-applicable") or rule.guidance:
        return
    level: Level = "error" if entry.blocking else "note" if entry.disposition == "waived" else "warning"
    lead = f"{'Waived: ' * (entry.disposition == 'waived')}{rule.statement}"
    if entry.enforced_from:
        lead += f" (enforced from {entry.enforced_from})"
    if entry.reason:
        message = f"{lead}\n{entry.disposition}: {entry.reason}"
        yield Annotation(rule.id, rule.statement, level, message, own_file, 1, "")
    for finding in entry.findings:
        message = f"{lead}\n{finding.code} {finding.message}" if finding.code else f"{lead}\n{finding.message}"
        mark = finding.code + finding.mark
        yield Annotation(
            rule.id, rule.statement, level, message, finding.path, finding.line or 1, mark, finding.column, finding.end
        )
