"""Decisions as text: what one would bind, and where they all stand."""

from collections.abc import Iterator, Sequence

from flightrules.decisions.format import Decision
from flightrules.model.findings import Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.records import Rule
from flightrules.model.secrets import masked
from flightrules.model.text import count
from flightrules.policy.decisions import Standing
from flightrules.report.check import decided_by, finding_lines
from flightrules.report.text import line, more

_STYLES = {"valid": "green", "expired": "yellow", "superseded": "yellow", "invalid": "red"}
_MOST_SHOWN = 5


def binding_lines(
    decision: Decision, rule: Rule | None, outcome: Outcome, changes: Sequence[FileChange]
) -> Iterator[str]:
    """Everything that a signature would cover. Nothing is left out, however long."""
    if rule:
        yield line((f"{decision.kind} of {rule.id} r{rule.revision}", "bold"), f": {rule.statement}")
    elif decision.weakens:
        yield line(("attestation of policy", "bold"), f": this change may weaken {', '.join(decision.weakens)}")
    else:
        yield line((f"attestation of gate {decision.gate}", "bold"), ": it is to judge this change with these files")
    yield line(f"reason: {decision.content['reason']}")
    yield line(f"expires: {decision.expires or 'never'}")
    findings = list(outcome.findings)
    if decision.kind == "waiver" and (cause := outcome.error or outcome.failure):
        yield line(f"checker: {cause}")
    if findings:
        yield line((f"{'found' if changes else 'it binds'} {count(len(findings), 'finding')}:", "bold"))
        yield from finding_lines(findings, len(findings))
    if changes and rule and rule.kind.reads == "messages":
        yield line(("it binds these very words:", "bold"))
        texts = (text for change in changes for fact in change.facts for text in (*masked(fact).split("\n"), ""))
        yield from (line(("    | ", "dim"), text) for text in texts)
        return
    if changes:
        yield line((f"it binds the change to {count(len(changes), 'file')}:", "bold"))
    for change in changes:
        yield line("  ", (change.path, "bold"), "".join(f" ({fact})" for fact in change.facts))
        for hunk in change.hunks:
            for text in masked(b"\n".join(hunk.lines).decode(errors="replace")).split("\n"):
                yield line("    ", (text.expandtabs(4), {"+": "green", "-": "red"}.get(text[:1], "dim")))


def renewal_lines(renewal: Decision, waiver: Decision) -> Iterator[str]:
    yield line((f"renewal of a waiver of {renewal.rule}", "bold"), f", under r{renewal.content['revision']}")
    yield line(f"reason: {renewal.content['reason']}")
    yield line(f"expires: {renewal.expires}")
    yield from (line(f"  {text}") for text in _bound(waiver))


def _bound(decision: Decision) -> list[str]:
    """A decision binds a line by its text, and not by its number."""
    lines = [f"{waived.path}{': ' * bool(waived.text)}{waived.text}" for waived in decision.findings]
    asked = [f"{ask.kind} of {ask.rule}: {text}" for ask in decision.asks for text in _bound(ask)]
    return lines or asked or decision.paths or list(decision.weakens)


def standing_lines(standings: Sequence[Standing]) -> Iterator[str]:
    for found in standings:
        decision = found.decision
        subject = (decision.gate or decision.subject) if decision else "?"
        yield line(
            (f"{found.state:<11}", _STYLES.get(found.state, "dim")), (subject, "bold"), (f"  {found.path}", "dim")
        )
        yield from [line(f"{'':<11}{decided_by(found)}")] * (found.state not in ("invalid", "requested"))
        bound = _bound(decision) if decision else []
        yield from (line(f"{'':<11}{text}") for text in bound[:_MOST_SHOWN])
        yield from more(len(bound) - _MOST_SHOWN, "places", " " * 11)
        yield from [line(f"{'':<11}{found.why}")] * bool(found.why)
    valid = sum(found.state == "valid" for found in standings)
    yield line(f"{count(len(standings), 'decision')}, {valid:,} valid")
