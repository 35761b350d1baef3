"""The plans of a change: the one that the user named, and those that it adds or edits in the pack's plans/."""

from collections.abc import Sequence
from typing import NamedTuple

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.tree import read_files
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.plan_file import MAX_PLAN_BYTES, Plan
from flightrules.policy.decisions import Standing


class Plans(NamedTuple):
    problems: list[Problem] | None
    """None if there is no plan, and none is required."""
    task_classes: list[str]
    approvals: list[Standing]


def check_plans(judged: JudgedChange, named: Plan | None, needing: Sequence[str]) -> Plans:
    """`needing` are the changed paths that the base wants a signed plan for."""
    change = judged.stored
    paths = [path for path in change.news(change.edits) if judged.pack.keeps("plans", path) and path != judged.plan]
    if not (named or paths or needing):
        return Plans(None, [], [])

    from flightrules.ops.pinning import touch_set
    from flightrules.ops.verify import plan_problems
    from flightrules.policy.floor import VerifiedPlan, plan_approvals, problems_of_plans

    contents = {blob.path: blob.data for blob in read_files(change.after, paths, MAX_PLAN_BYTES)}
    plans, unreadable = [named] if named else [], list[Problem]()
    for path in paths:
        try:
            plans.append(Plan.parse(path, contents.get(path, b"")))
        except FlightRulesError as error:
            unreadable += error.problems
    verified, task_classes, excuses = [], [], judged.excuses
    base_tree = judged.comparison.workspace.tree(judged.comparison.base.commit)
    for plan in plans:
        admitted = touch_set((), None)
        try:
            inputs = plan.inputs()
            task_classes += inputs.classes
            admitted = touch_set(inputs.touch_set, base_tree)
            problems = plan_problems(judged.comparison, plan, judged.work.edits, judged.at)
        except FlightRulesError as error:
            problems = list(error.problems)
        approvals = plan_approvals(plan.document, excuses.decisions, excuses.on_base.has_landed, named=plan is named)
        verified.append(VerifiedPlan(plan.name, problems, approvals, admitted.admits))
    problems = [*unreadable, *problems_of_plans(judged.pack, verified, needing)]
    return Plans(problems, task_classes, [approval for plan in verified for approval in plan.approvals])
