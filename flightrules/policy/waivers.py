"""Waivers that have landed. Each follows its code, and so do its expiry and the ban on deleting it."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from flightrules.decisions.format import Decision, Waived
from flightrules.model.content import Lines
from flightrules.model.findings import Finding, Outcome, line_mark
from flightrules.model.records import Rule
from flightrules.model.tree import Change
from flightrules.policy.decisions import Decisions
from flightrules.policy.tracing import WHOLE_FILE, Content, Trail


class Step(NamedTuple):
    change: Change
    parent: str | None


class Past(Protocol):
    """The history that a change starts from."""

    def steps(self, waivers: Collection[Decision], paths: Collection[str], start: str | None) -> Iterator[Step]:
        """The commits that edit the paths, newest first, from `start` back to where the first of the waivers landed."""


class Holder(NamedTuple):
    """A waiver that a finding's code was once signed in."""

    path: str
    is_intact: bool
    """Whether the code is still just what was signed, layout aside."""


@dataclass(frozen=True)
class Following:
    change: Change
    past: Past
    content: Content
    real: Mapping[str, str]
    """Where the content lies of each path that is a symlink."""

    def holders(self, findings: Sequence[Finding], waivers: Mapping[str, Decision]) -> dict[int, list[Holder]]:
        """For each finding, by its number, those of the landed waivers that it is under."""
        listed: dict[tuple[str, str], list[tuple[str, Waived]]] = defaultdict(list)
        for path, waiver in waivers.items():
            for waived in waiver.findings:
                listed[self.real.get(waived.path, waived.path), waived.code].append((path, waived))
        codes = {code for _, code in listed}
        numbers = [number for number, finding in enumerate(findings) if finding.code in codes]
        places = [(self.real.get(one.path, one.path), one.lines.start) for one in map(findings.__getitem__, numbers)]
        trail = Trail(places, self.content)
        held: dict[tuple[str, Waived], dict[int, bool]] = defaultdict(dict)
        for files in self._versions(trail, waivers.values(), {file for file, _ in listed}):
            for file, line, one in ((f, n, one) for f in files for n, traced in trail.at[f].items() for one in traced):
                for path, waived in listed.get((file, findings[numbers[one]].code), ()):
                    if line == WHOLE_FILE or line_mark(files[file].get(line, b"")) == waived.mark:
                        held[path, waived].setdefault(numbers[one], one not in trail.edited)
        holders = defaultdict(list)
        for (path, waived), under in held.items():
            # Nothing tells a waived line from an older one that is just like it, so the first few are the older.
            for number in sorted(under)[waived.old :]:
                holders[number].append(Holder(path, under[number]))
        return holders

    def _versions(self, trail: Trail, waivers: Collection[Decision], named: Set[str]) -> Iterator[dict[str, Lines]]:
        """Move the trail back through history, giving each version of the files that it passes through."""
        before = self.change.before
        trail.step_back(self.change)
        yield trail.read(before, before.find(trail.at.keys() & named))
        paths = set(trail.at)
        steps = self.past.steps(waivers, paths, None)
        while trail.at and (step := next(steps, None)):
            yield trail.step_back(step.change)
            if step.parent and not trail.at.keys() <= paths:
                paths = set(trail.at)
                steps = self.past.steps(waivers, paths, step.parent)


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
    for number, holders in sorted(following.holders(old, landed).items()) if old else ():
        standings = [decisions.weigh(holder.path, landed[holder.path]) for holder in holders]
        if not any(standing.state == "valid" for standing in standings):
            findings.append(old[number])
            reasons |= {standing.path: standing.why_not for standing in standings}
    return Lapsed(findings, list(reasons.values()))


def still_waived(
    findings: Sequence[Finding], landed: Mapping[str, Decision], decisions: Decisions, following: Following
) -> dict[Finding, str]:
    """For an audit: the findings that a landed waiver still covers, each with the path of that waiver."""
    covered = {}
    for number, holders in following.holders(findings, landed).items():
        for holder in holders:
            if holder.is_intact and decisions.weigh(holder.path, landed[holder.path]).state == "valid":
                covered[findings[number]] = holder.path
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
        binding = (
            path for path, one in decisions.about(rule.id).items() if any(w.binds(finding) for w in one.findings)
        )
        return any(map(decisions.counts, binding))

    orphans = defaultdict(list)
    for number, holders in sorted(following.holders(findings, {**kept, **removed}).items()):
        paths = [holder.path for holder in holders]
        if removed.keys().isdisjoint(paths):
            continue
        if any(path not in removed and decisions.counts(path) for path in paths) or is_renewed(findings[number]):
            continue
        for path in removed.keys() & paths:
            orphans[path].append(findings[number])
    return orphans
