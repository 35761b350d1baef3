"""What a landed waiver means for its findings: their expiry, and the ban on deleting it."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from flightrules.decisions.format import Decision
from flightrules.model.findings import Finding, Outcome
from flightrules.model.records import Rule
from flightrules.policy.decisions import Decisions
from flightrules.policy.following import Following


class Lapsed(NamedTuple):
    findings: list[Finding]
    reasons: list[str]


def lapsed_findings(
    outcome: Outcome,
    touched: Container[str],
    landed: Mapping[str, Decision],
    decisions: Decisions,
    following: Following,
) -> Lapsed:
    """The old findings that are new again: their file is touched, they were waived, and no waiver of theirs counts."""
    old = [finding for path in sorted(outcome.old) if path in touched for finding in outcome.old[path]]
    findings, reasons = [], dict[str, str]()
    for finding, holders in following.holders(old, landed):
        standings = [decisions.weigh_at(holder.path, landed[holder.path], finding.path) for holder in holders]
        if not any(standing.state == "valid" for standing in standings):
            findings.append(finding)
            reasons |= {standing.path: standing.why_not for standing in standings}
    return Lapsed(findings, list(reasons.values()))


def still_waived(
    findings: Sequence[Finding], landed: Mapping[str, Decision], decisions: Decisions, following: Following
) -> dict[Finding, str]:
    """Where old findings count: those that a landed waiver still covers, each with the path of that waiver."""
    covered = {}
    for finding, holders in following.holders(findings, landed):
        for holder in holders:
            if holder.is_intact and decisions.weigh_at(holder.path, landed[holder.path], finding.path).state == "valid":
                covered[finding] = holder.path
    return covered


def orphaned_findings(
    rule: Rule,
    findings: Sequence[Finding],
    removed: Mapping[str, Decision],
    kept: Mapping[str, Decision],
    decisions: Decisions,
    following: Following,
) -> dict[str, list[Finding]]:
    """For each waiver that a change removes, its findings that remain with no other waiver that counts.

    Without its file a waiver would never expire, and its findings would be old for good.
    """

    def is_renewed(finding: Finding) -> bool:
        added = {path: waiver for path, waiver in decisions.about(rule.id).items() if path not in kept}
        binding = (path for path, waiver in added.items() if any(waived.binds(finding) for waived in waiver.findings))
        return any(map(decisions.counts, binding))

    orphans = defaultdict(list)
    for finding, holders in following.holders(findings, {**kept, **removed}):
        paths = [holder.path for holder in holders]
        if removed.keys().isdisjoint(paths):
            continue
        if any(path not in removed and decisions.counts(path) for path in paths) or is_renewed(finding):
            continue
        for path in removed.keys() & paths:
            orphans[path].append(finding)
    return orphans
