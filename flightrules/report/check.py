"""The result of `check`, for a terminal: what blocks comes first."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from flightrules.decisions.format import USUAL_WAIVER_DAYS
from flightrules.model.findings import Findings
from flightrules.model.problem import errors
from flightrules.model.text import count, shorten, some
from flightrules.policy.decisions import Standing
from flightrules.policy.verdict import RuleResult
from flightrules.report.results import CheckResult
from flightrules.report.text import change_lines, line, more, problem_lines, width

_MOST_FINDINGS = 10
_MOST_ADVICE = 30
_MOST_FINDINGS_ASKED_FOR = 200


def check_lines(result: CheckResult) -> Iterator[str]:
    yield from _opening(result)
    if result.only:
        yield from _named_rule_lines(result)
        return
    floor = result.floor_problems
    results = [*result.rules, *result.gates]
    blocking = [found for found in results if found.blocking]
    advice = [found for found in results if not found.blocking and is_worth_a_word(found)]
    paragraphs = [list(problem_lines(errors(floor)))]
    paragraphs += [_with_next_steps(found, result) for found in (*blocking, *advice[:_MOST_ADVICE])]
    paragraphs.append(more(len(advice) - _MOST_ADVICE, "rules with advice"))
    paragraphs.append(list(change_lines(result.changes)) if result.changes else [])
    paragraphs.append(list(problem_lines(problem for problem in floor if problem.severity == "warning")))
    paragraphs.append([*_coverage(result), _verdict(result, blocking, len(errors(floor)))])
    for paragraph in filter(None, paragraphs):
        yield from ("", *paragraph)


def _named_rule_lines(result: CheckResult) -> Iterator[str]:
    """It ends with neither `ok` nor `refused`, which are the words of a verdict."""
    for found in result.rules:
        yield from ("", *_rule_report(found, _MOST_FINDINGS_ASKED_FOR))
        if found.old_findings:
            yield line(f"  {count(found.old_findings, 'old finding')}, which --all lists")
    yield from ("", *problem_lines(result.floor_problems))
    yield line(("no verdict", "yellow"), f": {some(result.only)} alone ({tally(result)})")


def agent_lines(result: CheckResult) -> Iterator[str]:
    """Only what blocks, and no word of waivers: those are for people."""
    yield from problem_lines(errors(result.floor_problems))
    for found in result.rules:
        yield from _rule_report(found) if found.blocking else ()


def is_worth_a_word(found: RuleResult) -> bool:
    is_unsettled = found.disposition not in ("passed", "not-applicable") and not found.rule.guidance
    return is_unsettled or bool(found.decisions) or (found.disposition == "passed" and bool(found.notes))


def _opening(result: CheckResult) -> Iterator[str]:
    if pack := result.pack:
        sections = {"rule": pack.rules, "gate": pack.gates, "prompt": pack.prompts, "checklist": pack.checklists}
        registered = [count(len(entries), noun) for noun, entries in sections.items() if entries or noun == "rule"]
        registered += [count(len(pack.artefact_stores), "artefact store")] * bool(pack.artefact_stores)
        source = "outside git, so advisory" if pack.external else f"sha256:{pack.digest[:12]}"
        yield line("pack ", (pack.name, "bold"), f" registers {', '.join(registered)}", (f" ({source})", "dim"))
    what = "the whole tree" if result.audit else count(len(result.paths), "changed file")
    yield line(f"base {result.base}; judging {what}")


def headline(found: RuleResult) -> str:
    """One word for what became of a rule."""
    if found.blocking:
        return "BLOCKED"
    return "attested" if found.disposition == "passed" and found.decisions else found.disposition.replace("-", " ")


def finding_lines(findings: Findings, most: int) -> Iterator[str]:
    for finding in islice(findings, most):
        yield line(
            "  ", (finding.place, "bold"), f": {finding.code} " if finding.code else ": ", shorten(finding.message, 300)
        )
        yield from [line(("      | ", "dim"), finding.text)] * bool(finding.text)
        if finding.underline:
            start, stop = finding.underline
            yield line(
                ("      | ", "dim"), " " * width(finding.text[:start]), ("^" * width(finding.text[start:stop]), "red")
            )
    yield from more(len(findings) - most, "findings", "  ")


def _rule_report(found: RuleResult, most_findings: int = _MOST_FINDINGS) -> Iterator[str]:
    rule = found.rule
    force = f"{'preview of ' * found.preview}{found.status} {rule.level.upper()}"
    if found.enforced_from:
        force += f", enforced from {found.enforced_from}"
    style = "red" if found.blocking else "cyan" if found.decisions else "yellow"
    yield line((headline(found), style), " ", (rule.id, "bold"), (f" ({force})", "dim"), f" {rule.statement}")
    if found.reason:
        yield line(f"  {'not evaluated: ' * (found.disposition == 'not-evaluated')}{found.reason}")
    if not found.decisions:
        yield from (
            line(("      | ", "dim"), shorten(text.expandtabs(4), 300)) for text in found.outcome.output.splitlines()
        )
    yield from finding_lines(found.outcome.findings, most_findings)
    yield from (line(f"  {decided_by(standing)}") for standing in found.decisions)
    yield from (line(f"  {note}") for note in found.notes)


def _with_next_steps(found: RuleResult, result: CheckResult) -> list[str]:
    steps = next_steps(found, result) if found.blocking else ()
    return [*_rule_report(found), *(line((f"  {label}: ", "cyan"), command) for label, command in steps)]


def next_steps(found: RuleResult, result: CheckResult) -> Iterator[tuple[str, str]]:
    arguments = f"--rule {shlex.quote(found.rule.id)} --reason 'WHY'"
    if found.rule.kind.by == "person":
        yield "an approver can attest", f"flightrules standards attest {arguments}{result.decision_options}"
    else:
        yield "mend it, then run", result.command
    if found.rule.waivable:
        days = min(USUAL_WAIVER_DAYS, result.pack.settings.max_waiver_days) if result.pack else USUAL_WAIVER_DAYS
        yield (
            "or an approver can waive",
            f"flightrules standards waive {arguments} --expires {days}d{result.decision_options}",
        )
    if found.rule.waivable or found.rule.kind.by == "person":
        yield "to ask one", f"flightrules standards request {arguments}{result.decision_options}"


def decided_by(standing: Standing) -> str:
    content = standing.decision.content if standing.decision else {}
    who = f"by {standing.signer}" if standing.signer else "unsigned"
    until = f" until {standing.expires}{' (renewed)' * bool(standing.renewal)}" if standing.expires else ""
    reason = f": {shorten(content['reason'], 300)}" if "reason" in content else ""
    return f"{content.get('kind')} {who}{' (self-approved)' * standing.self_approved}{until}{reason}"


def _coverage(result: CheckResult) -> Iterator[str]:
    ran = [f"{name.partition(':')[2]} {state}" for name, state in result.floor if state != "not-applicable"]
    yield from [line(f"floor: {', '.join(ran)}")] * bool(ran)
    yield from (line(f"plan: {decided_by(approval)}") for approval in result.approvals)
    results = [*result.rules, *result.gates]
    if passed := [found.rule.id for found in results if found.disposition == "passed"]:
        yield line(("passed", "green"), f": {some(passed, 12)}")
    if old := [f"{found.rule.id} ({found.old_findings:,})" for found in results if found.old_findings]:
        yield line(f"old findings, which do not block: {some(old, 12)}")
    for found in result.rules:
        if found.disposition == "not-applicable" and found.rule.argument("of"):
            yield line(f"{found.rule.id} is not applicable: {found.reason}")
    if skipped := sorted({path for found in results for path in found.outcome.skipped}):
        yield line(f"not searched: {some(skipped)}")


def tally(result: CheckResult) -> str:
    numbers: Counter[str] = Counter("guidance" if one.is_guidance else one.disposition for one in result.rules)
    order = ("failed", "not-evaluated", "waived", "advisory", "passed", "guidance", "not-applicable")
    return ", ".join(f"{numbers[name]:,} {name.replace('-', ' ')}" for name in order if name in numbers) or "no rules"


def _verdict(result: CheckResult, blocking: Sequence[RuleResult], floor_errors: int) -> str:
    if not result.ok:
        causes = [found.rule.id for found in blocking] + [count(floor_errors, "error")] * bool(floor_errors)
        return line(("refused", "red"), f" for {some(causes)}", f" ({tally(result)})" * bool(result.rules))
    if any(problem.code == "nothing-compared" for problem in result.problems):
        return line(("nothing to compare", "yellow"), ": no rule was evaluated")
    return line(("ok", "green"), f": {tally(result)}")
