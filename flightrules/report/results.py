"""What `check` answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from flightrules.checkers.decisions import Standing
from flightrules.model.findings import Finding, Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, envelope, errors
from flightrules.model.records import Rule, Status
from flightrules.model.text import count
from flightrules.policy.diff import Difference
from flightrules.repo.base import Base

Disposition = Literal["passed", "failed", "advisory", "waived", "not-evaluated", "not-applicable"]
_RULE_CODES = ("rule-failed", "not-evaluated")


class RuleResult(NamedTuple):
    rule: Rule
    status: Status
    disposition: Disposition
    blocking: bool = False
    """Whether it is why the change is refused."""
    outcome: Outcome = Outcome()
    reason: str = ""
    decisions: Sequence[Standing] = ()
    """Those that waive or attest it."""
    notes: Sequence[str] = ()
    preview: bool = False

    @property
    def findings(self) -> list[Finding]:
        """The new ones, each once."""
        return self.outcome.distinct

    @property
    def old_findings(self) -> int:
        return len(set(self.outcome.old))

    def to_json(self) -> Json:
        rule, outcome = self.rule, self.outcome
        core: Json = {"id": rule.id, "revision": rule.revision, "disposition": self.disposition}
        core |= {"findings": [finding.to_json() for finding in self.findings], "blocking": self.blocking}
        core |= {"level": rule.level, "effectiveStatus": self.status}
        if self.disposition == "not-applicable":
            return core | {"reason": self.reason}
        extras: Json = {"reason": self.reason, "output": outcome.output, "skipped": list(outcome.skipped)}
        extras |= {"decisions": [found.to_json() for found in self.decisions], "notes": list(self.notes)}
        core |= {"statement": rule.statement, "checker": rule.checker, "oldFindings": self.old_findings}
        return (
            core | {key: value for key, value in extras.items() if value} | ({"preview": True} if self.preview else {})
        )

    def problem(self) -> Problem:
        """What a blocking result adds to the run's problems."""
        name, first = self.rule.id, next(iter(self.findings), None)
        if self.disposition == "not-evaluated":
            return Problem(
                "not-evaluated", f"{name} is an enforced MUST, and was not evaluated: {self.reason}", id=name
            )
        what = count(len(self.findings), "new finding") if first else self.reason
        return Problem("rule-failed", f"{name} is broken: {what}", first and first.path, first and first.line, id=name)


@dataclass(frozen=True)
class CheckResult:
    problems: tuple[Problem, ...]
    """The floor's, and one for each blocking rule."""
    base: Base
    at: str
    pack: Pack | None = None
    """The one that judged."""
    rules: tuple[RuleResult, ...] = ()
    """Every approved or enforced rule, and any that were previewed."""
    gates: tuple[RuleResult, ...] = ()
    """The gates that no rule names, which are advice."""
    floor: tuple[tuple[str, Disposition], ...] = ()
    changes: tuple[Difference, ...] = ()
    """How policy would change if this landed."""
    paths: tuple[str, ...] = ()
    """What the change touches."""
    audit: bool = False
    approvals: tuple[Standing, ...] = ()
    command: str = "flightrules check"
    """How to run this again."""
    decision_options: str = ""
    """The options that a waiver or attestation needs, to see the change as this run did."""

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    @property
    def floor_problems(self) -> list[Problem]:
        """Those that do not stand for a blocking rule."""
        return [problem for problem in self.problems if problem.code not in _RULE_CODES]

    @property
    def needs_only_a_person(self) -> bool:
        """Whether all that refuses it is a missing attestation or approval, which no edit can supply."""
        theirs = {found.rule.id for found in self.rules if found.rule.checker == "manual-attestation"}
        return all(
            p.code == "plan-required" or (p.code == "not-evaluated" and p.id in theirs) for p in errors(self.problems)
        )

    def to_json(self) -> Json:
        return envelope(
            self.problems,
            digest=self.pack and self.pack.digest,
            base=self.base.to_json(),
            floor=[{"id": name, "disposition": disposition} for name, disposition in self.floor],
            rules=[result.to_json() for result in self.rules],
            gates=[result.to_json() | {"id": result.rule.gate} for result in self.gates],
            changes=[change.to_json() for change in self.changes],
            approvals=[approval.to_json() for approval in self.approvals] or None,
        )
