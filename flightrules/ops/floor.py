"""The checks that every change gets, whatever the pack says, for its plans and its decisions."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from flightrules.checkers.decisions import Decisions, Standing, read_decisions
from flightrules.checkers.driver import evaluate
from flightrules.decisions.format import Decision
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import content_hash, some
from flightrules.model.tree import read_files
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.plan_file import MAX_PLAN_BYTES, Plan


class Plans(NamedTuple):
    problems: list[Problem] | None
    """None if there is no plan, and none is required."""
    task_classes: list[str]
    approvals: list[Standing]


def check_plans(judged: JudgedChange, named: Plan | None) -> Plans:
    """Verify the plan that was named, and those that the change adds or edits in the pack's plans/."""
    change = judged.whole_change
    paths = [path for path in change.news(change.edits) if judged.pack.keeps("plans", path) and path != judged.plan]
    required = judged.pack.settings.require_plan and not judged.pack.external and bool(judged.change.edits)
    if not (named or paths or required):
        return Plans(None, [], [])

    from flightrules.ops.verify import plan_problems

    contents = {blob.path: blob.data for blob in read_files(change.after, paths, MAX_PLAN_BYTES)} if paths else {}
    problems: list[Problem] = []
    result = Plans(problems, [], [])
    plans = [named] if named else []
    for path in paths:
        try:
            plans.append(Plan.parse(path, contents.get(path, b"")))
        except FlightRulesError as error:
            problems += error.problems
    escapes = []
    for plan in plans:
        try:
            result.task_classes.extend(plan.inputs().classes)
            found = plan_problems(judged.comparison, plan, judged.change.edits, judged.at)
        except FlightRulesError as error:
            found = list(error.problems)
        approvals = _approvals(judged, plan, named=plan is named)
        result.approvals.extend(approvals)
        problems += [problem for problem in found if problem.code != "envelope-escaped"]
        if approvals or not required:
            escapes.append({problem.id: problem for problem in found if problem.code == "envelope-escaped"})
    if required and not result.approvals:
        fix = f"flightrules plan approve {plans[0].name if plans else judged.pack.path('plans/NAME.json')}"
        fix += "; for a plan that has already landed, pass it to check with --plan"
        cause = "no plan has a valid, signed approval" if plans else "this change has none"
        problems.append(Problem("plan-required", f"the base requires an approved plan, and {cause}", fix=fix))
    # With several plans, a rule is outside the envelope only if it is outside every one that counts.
    problems += [problem for own in escapes for name, problem in own.items() if all(name in other for other in escapes)]
    return result


def _approvals(judged: JudgedChange, plan: Plan, *, named: bool) -> list[Standing]:
    """Touching a plan that has landed must not lend its old approval to another change. Naming it may."""
    decisions = judged.decisions
    valid = [found for found in decisions.about(content_hash(plan.document)) if found.state == "valid"]
    return [found for found in valid if found.decision and (named or not decisions.has_landed(found.decision))]


def check_decisions(judged: JudgedChange, landed: Pack | None) -> list[Problem] | None:
    """None if the change touches no decision. `landed` is the change's pack, which may have moved."""
    change, pack, decisions = judged.whole_change, judged.pack, judged.decisions
    moved = landed if landed and landed.dir != pack.dir else None
    if not any((moved or pack).keeps("decisions", path) or pack.keeps("decisions", path) for path in change.edits):
        return None
    if moved:
        decisions = Decisions(pack, judged.comparison.fork.base, read_decisions(change.after, moved), judged.at)
    earlier = read_decisions(change.before, pack)
    problems = []
    for path, decision in decisions.files.items():
        if path in change.edits and not (isinstance(decision, Decision) and decision in earlier.values()):
            problems += _unless_it_counts(decisions.standing(path))
    for path, decision in earlier.items():
        if path in change.edits and isinstance(decision, Decision) and decision not in decisions.files.values():
            problems += _unless_findings_are_gone(judged, decisions, path, decision)
    return problems


def _unless_it_counts(standing: Standing) -> list[Problem]:
    if standing.state == "valid":
        return []
    message, fix = f"this decision does not count: {standing.why}", "remove it, and have an approver decide again"
    problem = Problem(
        "decision-invalid", message, standing.path, id=standing.decision.rule if standing.decision else None, fix=fix
    )
    return [problem if standing.state == "invalid" else problem._replace(code="decision-stale").as_warning()]


def _unless_findings_are_gone(judged: JudgedChange, decisions: Decisions, path: str, waiver: Decision) -> list[Problem]:
    """Without its file, a waiver would never expire, and its findings would be old for good."""
    rule, waived = judged.pack.rules.get(waiver.rule or ""), waiver.already_old
    if rule is None or not waived or not rule.mechanical or judged.pack.status(rule) == "retired":
        return []
    subject = judged.subject
    names = {file for file, _, _ in waived}
    renamed = {new: old for new in subject.change.news(subject.change.edits) if (old := subject.origin(new)) in names}
    audit = replace(subject, audited=subject.change.after.find(names | renamed.keys()))
    outcome = evaluate([rule], audit)[rule.id]
    renewed = {
        identity
        for found in decisions.about(rule.id)
        if found.state == "valid" and found.decision
        for identity in found.decision.allowance
    }
    places = defaultdict(list)
    for finding in outcome.findings:
        if finding.identity not in renewed:
            places[renamed.get(finding.path, finding.path), finding.code, finding.mark].append(finding.place)
    remaining = [place for identity, old in waived.items() if len(places[identity]) > old for place in places[identity]]
    if not remaining and not outcome.error:
        return []
    message = (
        f"the change removes this waiver of {rule.id}, but its findings remain: {some(remaining) or outcome.error}"
    )
    return [Problem("waiver-removed", message, path, id=rule.id, fix="mend the findings, or keep the waiver")]
