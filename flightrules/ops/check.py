"""`check`: judge a change by the base's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Progress, Runner
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused, errors, in_order
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.ops.floor import check_decisions, check_plans
from flightrules.ops.judged_change import JudgedChange, as_its_own_base, options_text
from flightrules.ops.lint import Linted, lint_change
from flightrules.ops.packs import left_out_by_class
from flightrules.ops.plan_file import Plan
from flightrules.pack.loader import Loaded
from flightrules.pack.ownership import policy_files
from flightrules.policy.repair import is_policy_only
from flightrules.policy.resolve import Selection
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, broken_base, moment
from flightrules.report.results import CheckResult, Disposition, RuleResult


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
    task_class: str | None = None,
    at: str | None = None,
    outputs: Sequence[StrPath] = (),
    progress: Progress | None = None,
) -> CheckResult:
    """Judge the working tree, or the index, by the base's policy. The checkout and the index are left as they are.

    `outputs` are the files that the caller will write reports to.
    """
    workspace, now = Workspace(repo, pack), moment(at)
    named = None if plan is None else Plan.read(plan)
    base = workspace.base(against)
    comparison = Comparison(workspace, base, staged=staged)
    comparison.require_merge_base()
    workspace.check_named(base.commit)
    at_base = workspace.pack_at(base.commit)
    head = _head(comparison, at_base)
    linted = lint_change(comparison, head, comparison.change.after)
    governing = at_base or (head if head and head.valid and head.pack.external else None)
    shared: dict[str, object] = {
        "pack": pack,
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
    with Runner(workspace.repository, progress) as runner:
        judge = _readable(governing, linted.old)
        judged = JudgedChange(
            comparison, judge, runner, now, workspace.name_of(plan) if plan else None, merge, all_files
        )
        landed = linted.landed.pack if linted.landed and linted.landed.valid else None
        judged = replace(judged, landed=landed, outputs={workspace.name_of(file) or "" for file in outputs})
        try:
            return _hear(judged, result, linted, governing, named, [task_class] if task_class else [], preview)
        except Refused as refusal:
            found = [problem for problem in linted.result.problems if problem.code != "base-broken"]
            return replace(result, problems=in_order([*result.problems, *found, *refusal.problems]))


def _head(comparison: Comparison, at_base: Loaded | None) -> Loaded | None:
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


def _readable(governing: Loaded | None, last_readable: Pack) -> Pack:
    """The pack that judges: of a broken base, the rules that are sound."""
    if governing is None or governing.valid:
        return governing.pack if governing else Pack(dir="standards")
    pack, unsound = governing.pack, {problem.id for problem in governing.problems}
    rules = {n: r for n, r in pack.rules.items() if n not in unsound and (r.gate is None or r.gate in pack.gates)}
    return replace(pack, rules=rules, root=pack.root or last_readable.root)


def _hear(
    judged: JudgedChange,
    result: CheckResult,
    linted: Linted,
    governing: Loaded | None,
    named: Plan | None,
    task_classes: list[str],
    preview: bool,
) -> CheckResult:
    landed, broken = judged.landed, governing is not None and not governing.valid
    policy_only = is_policy_only(
        judged.change, linted.policy, landed, base_is_lost=bool(governing and not governing.complete)
    )
    if governing and broken and (not policy_only or judged.audit):
        raise Refused(broken_base(result.base, governing))
    settings = judged.pack.settings
    # No plan can be approved against a base that does not load, or that lists nobody who could sign.
    if policy_only and settings.require_plan and (broken or not judged.decisions.can_be_made):
        judged = replace(judged, pack=replace(judged.pack, settings=settings._replace(require_plan=False)))
    plans = check_plans(judged, named)
    floor = {
        "flightrules:lint": list(linted.result.problems),
        "flightrules:plan": plans.problems,
        "flightrules:decisions": check_decisions(judged, landed),
        "flightrules:scenarios": None,
    }
    task_classes = [*task_classes, *plans.task_classes]
    selected = [found for found in judged.select(judged.pack, task_classes) if found.left_out_by != "status"]
    advisers = list(_unnamed_gates(judged))
    subject = replace(judged.subject, policy_only=policy_only and not judged.audit)
    outcomes = evaluate([found.rule for found in (*selected, *advisers) if not found.left_out_by], subject)
    rules = [_settle(judged, subject, found, outcomes.get(found.rule.id)) for found in selected]
    gates = [_settle(judged, subject, found, outcomes[found.rule.id]) for found in advisers]
    # What follows runs commands that the change itself declares, so it waits until the base's have answered.
    if landed and linted.landing.edits and not landed.external:
        from flightrules.ops.scenarios import floor_problems

        tree = linted.landing.after
        floor["flightrules:scenarios"] = floor_problems(
            judged.comparison, linted.old, landed, tree, judged.runner, judged.at
        )
    if preview and landed:
        rules = sorted([*rules, *_previewed(judged, landed, task_classes)], key=lambda found: found.rule.id)
    problems = [*result.problems, *(problem for found in floor.values() for problem in found or ())]
    problems += [*left_out_by_class(selected), *(found.problem() for found in rules if found.blocking)]
    if governing is None:
        message = f"{result.base} has no pack, so no rule governs this change"
        problems.append(Problem("no-pack", message, fix="see what the new rules would say with --preview").as_warning())
    return replace(
        result,
        problems=in_order(problems),
        rules=tuple(rules),
        gates=tuple(gates),
        floor=tuple((name, _floor_disposition(found)) for name, found in floor.items()),
        paths=tuple(judged.change.edits),
        approvals=tuple(plans.approvals),
    )


def _floor_disposition(problems: Sequence[Problem] | None) -> Disposition:
    return "not-applicable" if problems is None else "failed" if errors(problems) else "passed"


def _unnamed_gates(judged: JudgedChange) -> Iterator[Selection]:
    """A gate that no rule names runs by its own `whenPaths`, as if for an advisory rule."""
    pack = judged.pack
    named = {rule.checker for rule in pack.rules.values()}
    for gate in pack.gates.values():
        name, scope = f"gate:{gate.name}", Scope(gate.when_paths)
        if name not in named and (judged.subject.changed(scope) or judged.subject.examined([scope])):
            rule = Rule(
                name, 1, "", "should", "active", f"`{gate.command}` passes.", (), (), gate.when_paths, checker=name
            )
            yield Selection(rule, "approved", None)


def _settle(judged: JudgedChange, subject: Subject, selection: Selection, outcome: Outcome | None) -> RuleResult:
    rule, status = selection.rule, selection.status
    if outcome is None:
        return RuleResult(rule, status, "not-applicable", reason=selection.reason)
    if outcome.held:
        return RuleResult(rule, status, "passed", outcome=outcome)
    decisions, notes = judged.decisions.cover(rule, outcome, subject)
    if decisions:
        attested = any(found.decision and found.decision.kind == "attestation" for found in decisions)
        return RuleResult(rule, status, "passed" if attested else "waived", outcome=outcome, decisions=decisions)
    blocking = status == "enforced" and rule.level == "must"
    if blocking and outcome.broken_at_base:
        blocking = False
        notes.append("it fails on the base too, and this change touches only policy, so it does not block")
    else:
        notes += outcome.notes
    disposition: Disposition = "not-evaluated" if outcome.error else "failed" if blocking else "advisory"
    return RuleResult(rule, status, disposition, blocking, outcome, outcome.error or outcome.failure or "", notes=notes)


def _previewed(judged: JudgedChange, landed: Pack, task_classes: Sequence[str]) -> Iterator[RuleResult]:
    """The change's own draft and new rules, as advice."""
    from flightrules.ops.scenarios import with_base_secrets

    base = judged.pack
    rules = {
        name: rule
        for name, rule in landed.rules.items()
        if landed.status(rule) != "retired" and (name not in base.rules or base.status(base.rules[name]) == "draft")
    }
    pack = with_base_secrets(landed, base)
    selected = list(judged.select(replace(pack.with_drafts_approved(), rules=rules), task_classes))
    subject = as_its_own_base(judged.subject, pack)
    outcomes = evaluate([found.rule for found in selected if not found.left_out_by], subject)
    for found in selected:
        settled = _settle(judged, subject, found._replace(status="approved"), outcomes.get(found.rule.id))
        yield settled._replace(status=landed.status(found.rule), preview=True)
