"""`standards metrics`: what each revision of each rule has done, with the denominator of every figure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flightrules.insight.records import Observation, Record, read_records
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope
from flightrules.model.records import IN_FORCE
from flightrules.ops.standings import standings
from flightrules.repo.workspace import StrPath, Workspace, moment

LEAST_SAMPLES = 5
_OFTEN = 0.5

Key = tuple[str, int]
When = tuple[str, int]


class Share(NamedTuple):
    part: int
    of: int

    def to_json(self) -> Json:
        """With nothing to count among, there is no count: no data is not zero."""
        return {"count": self.part if self.of else None, "of": self.of}

    def __str__(self) -> str:
        return f"{self.part:,}/{self.of:,}" if self.of else "no data"


@dataclass
class RuleMetrics:
    id: str
    revision: int
    runs: int = 0
    dispositions: Counter[str] = field(default_factory=Counter)
    ms: int = 0
    changes_caught: int = 0
    changes_fixed: int = 0
    old: dict[tuple[str, str, str], tuple[When, int]] = field(default_factory=dict)
    """By day, repository and what was counted: the time of the day's last count, and that count."""
    decisions: Counter[str] = field(default_factory=Counter)

    @property
    def applied(self) -> Share:
        return Share(self.dispositions.total(), self.runs)

    @property
    def evaluated(self) -> Share:
        return Share(self.applied.part - self.dispositions["not-evaluated"], self.applied.part)

    @property
    def caught(self) -> Share:
        return Share(self.evaluated.part - self.dispositions["passed"], self.evaluated.part)

    @property
    def waived(self) -> Share:
        return Share(self.dispositions["waived"], self.caught.part)

    @property
    def fixed(self) -> Share:
        return Share(self.changes_fixed, self.changes_caught)

    @property
    def mean_seconds(self) -> float | None:
        return round(self.ms / self.applied.part / 1000, 3) if self.applied.part else None

    @property
    def flags(self) -> list[str]:
        tests = {
            "never-applies": (self.applied, self.applied.part == 0),
            "always-fails": (self.caught, self.caught.part == self.caught.of),
            "often-waived": (self.waived, self.waived.part >= _OFTEN * self.waived.of),
        }
        flags = [flag for flag, (share, holds) in tests.items() if holds and share.of >= LEAST_SAMPLES]
        return flags + ["false-alarms"] * bool(self.decisions["valid dismissal"])

    @property
    def old_findings(self) -> list[Json]:
        return [
            {"date": day, "repository": repository, "in": extent, "count": number}
            for (day, repository, extent), (_, number) in sorted(self.old.items())
        ]

    @property
    def audits(self) -> list[tuple[str, int]]:
        """Old findings by day over all repositories, each counting as at its latest audit."""
        latest: dict[str, int] = {}
        totals = {}
        for (day, repository, extent), (_, number) in sorted(self.old.items()):
            if extent == "tree":
                latest[repository] = number
                totals[day] = sum(latest.values())
        return list(totals.items())

    def to_json(self) -> Json:
        shares = {"applied": self.applied, "evaluated": self.evaluated, "caught": self.caught}
        shares |= {"fixedAfterwards": self.fixed, "waived": self.waived}
        return {
            "id": self.id,
            "revision": self.revision,
            **{key: share.to_json() for key, share in shares.items()},
            "runTime": {"meanSeconds": self.mean_seconds, "of": self.applied.part},
            "oldFindings": self.old_findings,
            "decisions": dict(sorted(self.decisions.items())),
            "flags": self.flags,
        }


@dataclass
class Metrics:
    rules: dict[Key, RuleMetrics] = field(default_factory=dict)
    runs: int = 0
    repositories: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    guidance: int = 0
    """How many rules in force have no checker, and so nothing to measure."""

    def of(self, name: str, revision: int) -> RuleMetrics:
        if (found := self.rules.get((name, revision))) is None:
            found = self.rules[name, revision] = RuleMetrics(name, revision)
        return found

    def to_json(self) -> Json:
        rules = [found.to_json() for found in self.rules.values()]
        return envelope(
            self.problems, runs=self.runs, repositories=sorted(self.repositories), rules=rules, guidance=self.guidance
        )


class _Story(NamedTuple):
    """How one change fared: when it was last checked, which rules stood against it then, and which ever did."""

    last: When
    open: frozenset[str]
    caught: set[Key]


def metrics(
    files: Sequence[StrPath] = (),
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    at: str | None = None,
) -> Metrics:
    """Fold records, in any order and however often each appears, with this repository's decisions if it has a pack."""
    return metrics_in(Workspace(repo, pack), files, against, at)


def metrics_in(workspace: Workspace, files: Sequence[StrPath], against: str | None, at: str | None) -> Metrics:
    result, seen = Metrics(), set()
    stories: dict[tuple[str, str], _Story] = defaultdict(lambda: _Story(("", 0), frozenset(), set()))
    for record in (record for file in files for record in read_records(file, result.problems)):
        if record.run not in seen:
            seen.add(record.run)
            _fold(result, record, stories)
    for story in stories.values():
        for name, revision in story.caught:
            result.of(name, revision).changes_caught += 1
            result.of(name, revision).changes_fixed += name not in story.open
    _add_repository(result, workspace, against, at)
    result.rules = dict(sorted(result.rules.items()))
    return result


def _fold(result: Metrics, record: Record, stories: dict[tuple[str, str], _Story]) -> None:
    result.runs += 1
    result.repositories.add(record.repository)
    when = (record.at, record.sequence)
    for observed in record.rules:
        _count_old(result.of(observed.id, observed.revision), record, observed)
    if record.audit:
        return  # An audit is not a change, so it says nothing of how often a rule applies or catches.
    for name, revision in record.not_applicable.items():
        result.of(name, revision).runs += 1
    story = stories[record.repository, record.change]
    for observed in record.rules:
        rule = result.rules[observed.id, observed.revision]
        rule.runs += 1
        rule.dispositions[observed.disposition] += 1
        rule.ms += observed.ms
        if observed.disposition in ("failed", "advisory", "waived"):
            story.caught.add((observed.id, observed.revision))
    if when >= story.last and (record.ok or record.rules or record.not_applicable):
        standing = frozenset(observed.id for observed in record.rules if observed.disposition != "passed")
        stories[record.repository, record.change] = _Story(when, standing, story.caught)


def _count_old(rule: RuleMetrics, record: Record, observed: Observation) -> None:
    """An audit counts the whole tree. A change counts only the files that it touched."""
    if observed.disposition != "not-evaluated" and (record.audit or observed.old):
        key = (record.at[:10], record.repository, "tree" if record.audit else "touched-files")
        latest = ((record.at, record.sequence), observed.findings if record.audit else observed.old)
        rule.old[key] = max(latest, rule.old.get(key, latest))


def _add_repository(result: Metrics, workspace: Workspace, against: str | None, at: str | None) -> None:
    """Rules in force that no record mentions are listed too, as having no data."""
    try:
        if workspace.optional_repository is None or (governing := workspace.governing(against)) is None:
            return
        for rule in governing.pack.rules.values():
            in_force = governing.pack.status(rule) in IN_FORCE
            if rule.guidance:
                result.guidance += in_force
                result.rules.pop((rule.id, rule.revision), None)  # Records of an earlier release list it.
            elif in_force:
                result.of(rule.id, rule.revision)
        for found in standings(workspace, against, moment(at)):
            if found.decision and found.decision.rule:
                label = f"{found.state} {found.decision.kind}"
                result.of(found.decision.rule, found.decision.content["revision"]).decisions[label] += 1
    except FlightRulesError as error:
        if against or workspace.pack_argument or at:
            raise
        result.problems += [
            p._replace(message=f"decisions were left out: {p.message}").as_warning() for p in error.problems
        ]
