"""What every change is held to for its plans and its decisions, whatever the pack says."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from flightrules.decisions.format import Decision
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem
from flightrules.model.text import content_hash, some
from flightrules.policy.authority import why_not_theirs
from flightrules.policy.decisions import Decisions, Standing


class VerifiedPlan(NamedTuple):
    name: str
    problems: Sequence[Problem]
    approvals: Sequence[Standing]
    admits: Callable[[str], bool]
    """Whether a path is in its touch set."""


def plan_approvals(
    document: Json, decisions: Decisions, has_landed: Callable[[Decision], bool], *, named: bool
) -> list[Standing]:
    """Touching a plan that has landed must not lend its old approval to another change. Naming it may."""
    return [
        decisions.standing(path)
        for path, decision in decisions.about(content_hash(document)).items()
        if decisions.counts(path) and (named or not has_landed(decision))
    ]


def problems_of_plans(pack: Pack, plans: Sequence[VerifiedPlan], needing: Sequence[str]) -> list[Problem]:
    """`needing` are the changed paths that the base wants a signed plan for."""
    required = bool(needing)
    weighed_here = ("envelope-escaped", "outside-touch-set") if required else ("envelope-escaped",)
    problems = [problem for plan in plans for problem in plan.problems if problem.code not in weighed_here]
    if any(plan.approvals for plan in plans):
        problems += _beyond_the_plans(pack, plans, needing)
    if required and not any(plan.approvals for plan in plans):
        fix = f"flightrules plan approve {plans[0].name if plans else pack.path('plans/NAME.json')}"
        fix += "; for a plan that has already landed, pass it to check with --plan"
        cause = "no plan has a valid, signed approval" if plans else "this change has none"
        problems.append(Problem("plan-required", f"the base requires an approved plan, and {cause}", fix=fix))
    # With several plans, a rule is outside the envelope only if it is outside every one that counts.
    escapes = [
        {problem.id: problem for problem in plan.problems if problem.code == "envelope-escaped"}
        for plan in plans
        if plan.approvals or not required
    ]
    return problems + [
        problem for own in escapes for name, problem in own.items() if all(name in other for other in escapes)
    ]


def _beyond_the_plans(pack: Pack, plans: Sequence[VerifiedPlan], paths: Sequence[str]) -> Iterator[Problem]:
    """Each path needs a plan that admits it, signed by someone who may decide there."""
    beyond: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        approvals = [approval for plan in plans if plan.admits(path) for approval in plan.approvals]
        faults = [why_not_theirs(pack, approval.names, (), [path]) for approval in approvals]
        if all(faults):
            beyond[next(filter(None, faults), "")].append(path)
    for why, strays in beyond.items():
        message = f"no signed plan admits {some(strays)}" + f": {why}" * bool(why)
        fix = "have them approve it" if why else "leave that out, or widen the plan with `plan approve --reapprove`"
        yield Problem("outside-touch-set", message, fix=fix)


def added_decisions(
    decisions: Decisions, earlier: Mapping[str, Decision | str], edited: Container[str]
) -> list[Problem]:
    """Each decision that a change adds must count. One that it only moves or reformats is not added."""
    known, problems = _contents(earlier), []
    for path, decision in decisions.files.items():
        if path not in edited or (isinstance(decision, Decision) and _content(decision) in known):
            continue
        standing = decisions.standing(path)
        message, fix = f"this decision does not count: {standing.why}", "remove it, and have an approver decide again"
        problem = Problem(
            "decision-invalid", message, path, id=standing.decision.rule if standing.decision else None, fix=fix
        )
        if standing.state == "requested" and standing.decision:
            fix = f"an approver can run: flightrules standards grant {standing.decision.request_id}"
            problems.append(Problem("request-open", "this request has not been granted", path, fix=fix).as_warning())
        elif standing.state == "invalid":
            problems.append(problem)
        elif standing.state != "valid":
            problems.append(problem._replace(code="decision-stale").as_warning())
    return problems


def removed_waivers(
    pack: Pack,
    proposed: Pack | None,
    decisions: Decisions,
    earlier: Mapping[str, Decision | str],
    edited: Container[str],
) -> dict[str, dict[str, Decision]]:
    """By rule and path, the waivers of findings that a change removes while their rule can still find any."""
    kept = _contents(decisions.files)
    removed: dict[str, dict[str, Decision]] = defaultdict(dict)
    for path, decision in earlier.items():
        if path in edited and isinstance(decision, Decision) and decision.findings and _content(decision) not in kept:
            rule = pack.rules.get(decision.rule or "")
            if rule and rule.kind.reads == "files" and not any(_retires(side, rule.id) for side in (pack, proposed)):
                removed[rule.id][path] = decision
    return removed


def _retires(pack: Pack | None, name: str) -> bool:
    """Retiring is final, so the change's own word for it will do."""
    return pack is not None and name in pack.rules and pack.status(pack.rules[name]) == "retired"


def _content(decision: Decision) -> tuple[bytes, str | None]:
    return decision.signed_bytes, decision.signature


def _contents(files: Mapping[str, Decision | str]) -> set[tuple[bytes, str | None]]:
    return {_content(decision) for decision in files.values() if isinstance(decision, Decision)}
