"""What `check` answers."""

from dataclasses import dataclass

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, envelope, errors
from flightrules.policy.decisions import Standing
from flightrules.policy.diff import Difference
from flightrules.policy.verdict import Disposition, RuleResult
from flightrules.repo.base import Base

_RULE_CODES = ("rule-failed", "not-evaluated")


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
    reports: tuple[str, ...] = ()
    """Untracked files that were left out of the change, since flightrules writes them."""
    command: str = "flightrules check"
    """How to run this again."""
    decision_options: str = ""
    """The options that a waiver or attestation needs, to see the change as this run did."""
    only: tuple[str, ...] = ()
    """The rules that were asked for, if not all. Then `ok` is about those alone, and is no verdict on the change."""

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
        theirs = {found.rule.id for found in self.rules if found.rule.kind.by == "person"}
        return all(
            p.code == "plan-required" or (p.code == "not-evaluated" and p.id in theirs) for p in errors(self.problems)
        )

    def to_json(self) -> Json:
        return envelope(
            self.problems,
            digest=self.pack and self.pack.digest,
            base=self.base.to_json(),
            only=list(self.only) or None,
            floor=[{"id": name, "disposition": disposition} for name, disposition in self.floor],
            rules=[result.to_json() for result in self.rules],
            guidance=sum(result.is_guidance for result in self.rules),
            gates=[result.to_json() | {"id": result.rule.gate} for result in self.gates],
            changes=[change.to_json() for change in self.changes],
            approvals=[approval.to_json() for approval in self.approvals] or None,
        )
