"""What becomes of a rule once its checker has answered. `settle` alone says what blocks."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from flightrules.model.findings import Finding, Outcome
from flightrules.model.problem import Json, Problem
from flightrules.model.records import Rule, Status, can_block
from flightrules.model.text import count
from flightrules.policy.cover import Cover
from flightrules.policy.decisions import Standing
from flightrules.policy.resolve import Selection

Disposition = Literal["passed", "failed", "advisory", "waived", "not-evaluated", "not-applicable"]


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
    enforced_from: str | None = None
    """The instant at which its RFC comes into effect, if that is still ahead."""

    @property
    def findings(self) -> list[Finding]:
        """The new ones. Those that would be shown alike are given once."""
        return list({(finding[:4], finding.end): finding for finding in self.outcome.findings}.values())

    @property
    def is_guidance(self) -> bool:
        """Whether it applies, and has no checker. Reports give such rules as one count."""
        return self.rule.guidance and self.disposition == "not-evaluated"

    @property
    def old_findings(self) -> int:
        return sum(map(len, self.outcome.old.values()))

    def to_json(self) -> Json:
        rule, outcome = self.rule, self.outcome
        core: Json = {"id": rule.id, "revision": rule.revision, "disposition": self.disposition}
        core |= {"findings": [finding.to_json() for finding in self.findings], "blocking": self.blocking}
        core |= {"level": rule.level, "effectiveStatus": self.status}
        if self.disposition == "not-applicable":
            return core | {"reason": self.reason}
        extras: Json = {"reason": self.reason, "output": outcome.output, "skipped": list(outcome.skipped)}
        extras |= {"decisions": [found.to_json() for found in self.decisions], "notes": list(self.notes)}
        extras |= {"enforcedFrom": self.enforced_from}
        core |= {"statement": rule.statement, "checker": rule.checker, "oldFindings": self.old_findings}
        return (
            core | {key: value for key, value in extras.items() if value} | ({"preview": True} if self.preview else {})
        )

    def problem(self) -> Problem:
        """What a blocking result adds to the run's problems."""
        name, first = self.rule.id, next(iter(self.outcome.findings), None)
        if self.disposition == "not-evaluated":
            return Problem(
                "not-evaluated", f"{name} is an enforced MUST, and was not evaluated: {self.reason}", id=name
            )
        what = count(len(self.outcome.findings), "new finding") if first else self.reason
        return Problem("rule-failed", f"{name} is broken: {what}", first and first.path, first and first.line, id=name)


def settle(selection: Selection, outcome: Outcome | None, cover: Callable[[Rule, Outcome], Cover]) -> RuleResult:
    """`outcome` is None for a rule that does not apply."""
    rule, status = selection.rule, selection.status
    if outcome is None:
        return RuleResult(rule, status, "not-applicable", reason=selection.reason)
    if outcome.held:
        return RuleResult(rule, status, "passed", outcome=outcome, notes=outcome.notes)
    decisions, reasons, remaining = cover(rule, outcome)
    shown = outcome._replace(findings=remaining or outcome.findings).without_secrets()
    if decisions:
        attested = all(standing.decision and standing.decision.kind == "attestation" for standing in decisions)
        return RuleResult(rule, status, "passed" if attested else "waived", outcome=shown, decisions=decisions)
    blocking, notes = can_block(rule.level, status), [*reasons, *shown.notes]
    if blocking and outcome.broken_at_base:
        blocking = False
        notes = [*reasons, "it fails on the base too, and this change touches only policy, so it does not block"]
    disposition: Disposition = "not-evaluated" if outcome.error else "failed" if blocking else "advisory"
    notes = list(dict.fromkeys(notes))
    return RuleResult(rule, status, disposition, blocking, shown, shown.error or shown.failure or "", notes=notes)
