"""`check`: judge a change by the base's rules."""

from collections.abc import Sequence
from dataclasses import replace

from flightrules.checkers.runner import Progress, Runner
from flightrules.model.problem import FlightRulesError, Problem, Refused, errors, in_order
from flightrules.model.secrets import masked
from flightrules.ops.change_plans import check_plans
from flightrules.ops.judged_change import JudgedChange, options_text
from flightrules.ops.lint import Linted, lint_change
from flightrules.ops.named_rules import check_named, not_a_verdict
from flightrules.ops.packs import left_out_by_class
from flightrules.ops.plan_file import Plan
from flightrules.ops.preview import draft_and_new, previewed
from flightrules.pack.loader import Loaded
from flightrules.pack.policy_files import policy_files
from flightrules.policy.governing import (
    governing_pack,
    needing_a_plan,
    refuses_everything,
    sound_rules,
)
from flightrules.policy.repair import is_policy_only
from flightrules.policy.resolve import Selection
from flightrules.policy.selection import unnamed_gates
from flightrules.policy.verdict import Disposition
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, broken_base, moment
from flightrules.report.results import CheckResult


def check(
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    plan: StrPath | None = None,
    staged: bool = False,
    merge: bool = False,
    all_files: bool = False,
    preview: bool = False,
    only: Sequence[str] = (),
    task_class: str | None = None,
    title: str | None = None,
    at: str | None = None,
    outputs: Sequence[StrPath] = (),
    progress: Progress | None = None,
) -> CheckResult:
    """Judge the working tree, or the index, by the base's policy. The checkout and the index are left as they are.

    `outputs` are the files that the caller will write reports to. `title` is the pull request's, and by default
    what the CI service says. Given `only`, just those rules run, and the result is no verdict on the change.
    """
    return check_in(
        Workspace(repo, pack),
        against=against,
        plan=plan,
        staged=staged,
        merge=merge,
        all_files=all_files,
        preview=preview,
        only=only,
        task_class=task_class,
        title=title,
        at=at,
        outputs=outputs,
        progress=progress,
    )


def check_in(
    workspace: Workspace,
    *,
    against: str | None = None,
    plan: StrPath | None = None,
    staged: bool = False,
    merge: bool = False,
    all_files: bool = False,
    preview: bool = False,
    only: Sequence[str] = (),
    task_class: str | None = None,
    title: str | None = None,
    at: str | None = None,
    outputs: Sequence[StrPath] = (),
    progress: Progress | None = None,
) -> CheckResult:
    """As `check`, for a caller that may have loaded the packs already."""
    if only and plan is not None:
        raise FlightRulesError(Problem("usage", "--rule does not verify a plan", fix="leave out --plan, or --rule"))
    now, named = moment(at), None if plan is None else Plan.read(plan)
    base = workspace.base(against)
    comparison = Comparison(workspace, base, staged=staged)
    comparison.require_merge_base()
    workspace.check_named(base.commit)
    at_base = workspace.pack_at(base.commit)
    comparison.list_early(every_file=all_files)
    head = own_pack(comparison, at_base)
    linted = lint_change(comparison, head, comparison.change.after)
    governing = governing_pack(at_base, head)
    shared: dict[str, object] = {
        "pack": workspace.pack_argument,
        "against": against,
        "plan": plan,
        "staged": staged,
        "merge": merge,
        "all": all_files,
    }
    result = CheckResult(
        (*base.notes, *([] if all_files else comparison.nothing_compared())),
        base,
        now,
        governing.pack if governing and governing.valid else None,
        changes=linted.result.changes if not (head and head.pack.external) else (),
        audit=all_files,
        command=f"flightrules check{options_text(shared | {'preview': preview, 'task-class': task_class})}",
        decision_options=options_text(shared),
    )
    if only:
        names = tuple(sorted(set(only)))
        result = replace(
            result, problems=(*result.problems, not_a_verdict(names, result.command)), only=names, changes=()
        )
    with Runner(workspace.repository, progress) as runner:
        judged = JudgedChange(
            comparison,
            sound_rules(governing, linted.old),
            runner,
            now,
            workspace.name_of(plan) if plan else None,
            merge,
            all_files,
            linted.proposed.pack if linted.proposed and linted.proposed.valid else None,
            {workspace.name_of(file) or "" for file in outputs},
            title,
        )
        task_classes = [task_class] if task_class else []
        try:
            if not only:
                return _judge(judged, result, linted, governing, named, task_classes, preview)
            if governing and refuses_everything(governing, is_repair=False):
                raise Refused(broken_base(base, governing))
            return check_named(judged, result, linted.proposed, task_classes)
        except Refused as refusal:
            found = [problem for problem in linted.result.problems if problem.code != "base-broken"]
            return replace(result, problems=in_order([*result.problems, *found, *refusal.problems]))


def own_pack(comparison: Comparison, at_base: Loaded | None) -> Loaded | None:
    """The change's own pack."""
    workspace, change = comparison.workspace, comparison.change
    if at_base is None:
        on_disk = workspace.working
        return (
            on_disk
            if on_disk is None or on_disk.pack.external
            else workspace.load_moved(change.after, on_disk.pack.dir)
        )
    if at_base.valid:
        policy = policy_files(at_base.pack)
        if not any(policy.could_alter_loading(path) for path in (*change.edits, *comparison.fork.upstream)):
            return at_base
    return workspace.load_moved(change.after, at_base.pack.dir)


def _judge(
    judged: JudgedChange,
    result: CheckResult,
    linted: Linted,
    governing: Loaded | None,
    named: Plan | None,
    task_classes: list[str],
    preview: bool,
) -> CheckResult:
    """Select the rules, run their checkers, and decide."""
    proposed, is_lost = judged.proposed, bool(governing and not governing.complete)
    is_repair = is_policy_only(judged.work, linted.policy, proposed, base_is_lost=is_lost)
    if governing and refuses_everything(governing, is_repair=is_repair and not judged.audit):
        raise Refused(broken_base(result.base, governing))
    needing = needing_a_plan(
        judged.pack,
        judged.work.edits,
        is_repair=is_repair,
        can_be_approved=lambda: bool(governing and governing.valid) and judged.excuses.decisions.can_be_made,
    )
    plans = check_plans(judged, named, needing)
    task_classes = [*task_classes, *plans.task_classes]
    selected = [one for one in judged.select(judged.pack, task_classes) if one.left_out_by != "status"]
    advisers = _unnamed_gates(judged)
    applying = [one.rule for one in (*selected, *advisers) if not one.left_out_by]
    outcomes = judged.evaluate(applying, probe_base=is_repair and not judged.audit)
    rules = [judged.result(one, outcomes.get(one.rule.id)) for one in selected]
    gates = [judged.result(one, outcomes[one.rule.id]) for one in advisers]
    floor = {
        "flightrules:lint": [*linted.result.problems, *_weakening_problems(judged, linted, result)],
        "flightrules:plan": plans.problems,
        "flightrules:decisions": judged.excuses.floor_problems() if judged.touches_decisions else None,
        # This runs commands that the change itself declares, so it waits until the base's have answered.
        "flightrules:scenarios": _scenario_problems(judged, linted),
    }
    if preview and proposed:
        rules += previewed(judged, proposed, draft_and_new(judged.pack, proposed), task_classes)
        rules.sort(key=lambda one: one.rule.id)
    if applying and not judged.stored.edits:  # Its commits or its title were judged.
        result = replace(result, problems=tuple(one for one in result.problems if one.code != "nothing-compared"))
    if any(rule.argument("of") for rule in applying):
        # The commands that the report suggests are run where no CI service says what the title is.
        option = options_text({"title": masked(judged.subject.title() or "")})
        result = replace(result, command=result.command + option, decision_options=result.decision_options + option)
    problems = [*result.problems, *(problem for listed in floor.values() for problem in listed or ())]
    problems += [*left_out_by_class(selected), *(one.problem() for one in rules if one.blocking)]
    if governing is None:
        message = f"{result.base} has no pack, so no rule governs this change"
        problems.append(Problem("no-pack", message, fix="see what the new rules would say with --preview").as_warning())
    return replace(
        result,
        problems=in_order(problems),
        rules=tuple(rules),
        gates=tuple(gates),
        floor=tuple((name, _floor_disposition(listed)) for name, listed in floor.items()),
        paths=tuple(judged.work.edits),
        approvals=tuple(plans.approvals),
        reports=tuple(judged.reports),
    )


def _weakening_problems(judged: JudgedChange, linted: Linted, result: CheckResult) -> list[Problem]:
    if not (judged.pack.settings.sign_weakening and any(change.weakening for change in result.changes)):
        return []

    from flightrules.ops.weakening import weakening_problems

    return weakening_problems(judged, linted, result.decision_options)


def _scenario_problems(judged: JudgedChange, linted: Linted) -> list[Problem] | None:
    if not (judged.proposed and linted.landing.edits) or judged.proposed.external:
        return None

    from flightrules.ops.scenarios import floor_problems

    return floor_problems(
        judged.comparison, linted.old, judged.proposed, linted.landing.after, judged.runner, judged.at
    )


def _floor_disposition(problems: Sequence[Problem] | None) -> Disposition:
    return "not-applicable" if problems is None else "failed" if errors(problems) else "passed"


def _unnamed_gates(judged: JudgedChange) -> list[Selection]:
    subject = judged.subject
    rules = (
        rule
        for rule in unnamed_gates(judged.pack)
        if subject.changed(rule) or (judged.audit and subject.examined([rule.scope]))
    )
    return [Selection(rule, "approved", None) for rule in rules]
