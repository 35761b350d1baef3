"""Which transitions a change may make.

Statuses are compared as declared, whatever `effective-at` says, so the lint does not depend on the clock.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.reach import Paths
from flightrules.model.records import IN_FORCE, Rule
from flightrules.pack.consistency import problem_at
from flightrules.pack.fields import NOT_WHAT_A_GATE_MEANS
from flightrules.policy.diff import Difference, FieldChange, show


def refusals(old: Pack, new: Pack, differences: Sequence[Difference], unread: Collection[str] = ()) -> list[Problem]:
    """`unread` are the new side's files that did not load: what they held is unknown, not removed."""
    by_kind = {kind: {d.id: d for d in differences if d.kind == kind} for kind in ("rfc", "rule", "gate")}
    found = [*_taken_over(old, new), *_rehashed(old, new)]
    for difference in (*by_kind["rfc"].values(), *by_kind["rule"].values()):
        # A shared pack answers to its own lifecycle, and has to be removable and able to roll back.
        if difference.action == "removed":
            found += () if old.is_shared(difference.id) else _removed(old, new, difference, unread)
        elif difference.kind == "rfc" and not new.is_shared(difference.id):
            found += _rfc_refusals(old, new, difference.id)
    refused_rfcs = {problem.id for problem in found}
    for rule in new.rules.values():
        changed = by_kind["rule"].get(rule.id)
        gate = by_kind["gate"].get(rule.gate or "") if by_kind["gate"] else None
        if not (changed or gate or rule.rfc in by_kind["rfc"]):
            continue
        if new.is_shared(rule.id):
            found += _unheld(old, new, rule)
            continue
        # An RFC that may not make its move is refused once, not again for each of its rules.
        if rule.rfc not in refused_rfcs:
            found += _status_refusals(old, new, rule)
        if was := old.rules.get(rule.id):
            found += _revision_refusals(old, new, was, rule, changed.fields if changed else (), gate)
    return found


def needs_hold(old: Pack, new: Pack, rule: Rule) -> bool:
    """Whether a shared rule arrives enforced without having been tried."""
    return _untried(old, new, rule) is not None


def _untried(old: Pack, new: Pack, rule: Rule) -> str | None:
    """What an enforced rule was at the base, if its checker has had no chance to advise there."""
    before = old.rules.get(rule.id)
    if new.status(rule) != "enforced":
        return None
    if before is None or old.status(before) not in IN_FORCE:
        return old.status(before) if before else "absent"
    return "guidance with no checker" if before.guidance and new.blocks(rule) else None


def _unheld(old: Pack, new: Pack, rule: Rule) -> Iterator[Problem]:
    if was := _untried(old, new, rule):
        message = f"the shared rule {rule.id} is enforced, but was {was} at the base"
        fix = f'land it with "{rule.id}" in `held` first, and lift the hold in a later change'
        yield Problem("enforced-too-soon", message, new.path("pack.toml"), field="held", id=rule.id, fix=fix)


def _taken_over(old: Pack, new: Pack) -> Iterator[Problem]:
    """Or a pack could shed its own rule `x.1` by requiring a pack named `x`, and then dropping that."""
    for name in sorted(old.sources) if new.requires.keys() - old.requires.keys() else ():
        if new.is_shared(name) and name in new.sources and not old.is_shared(name):
            message = f"{name} was this pack's own, and a shared pack now stands in for it"
            yield Problem(
                "id-removed", message, old.sources[name].path, id=name, fix="give the shared pack another name"
            )


def _rehashed(old: Pack, new: Pack) -> Iterator[Problem]:
    for name, now in new.requires.items():
        if (was := old.requires.get(name)) and name in old.shared and was.commit == now.commit and was.hash != now.hash:
            message = f"the shared pack `{name}` has other content, but is still commit {now.commit[:12]}"
            fix = "change it in its own repository, then run `flightrules pack update`"
            yield Problem("vendor-edited", message, new.path("pack.toml"), field="hash", fix=fix)


def _removed(old: Pack, new: Pack, difference: Difference, unread: Collection[str]) -> Iterator[Problem]:
    name, path = difference.id, old.sources[difference.id].path
    failed_to_load = name in new.sources and name not in new.rules and name not in new.rfcs
    if path not in unread and not failed_to_load:
        message = f"{'RFC' if difference.kind == 'rfc' else 'rule'} {name} is in the base and is now gone"
        fix = f"restore it, and retire it instead: flightrules standards retire {name}"
        yield Problem("id-removed", message, path, id=name, fix=fix)


def _rfc_refusals(old: Pack, new: Pack, name: str) -> Iterator[Problem]:
    was, now = old.rfcs[name].status if name in old.rfcs else "absent", new.rfcs[name].status
    if was == "retired" and now != "retired":
        message, fix = (
            f"{name} was retired and is now {now}",
            "leave it retired, and write a new RFC that supersedes it",
        )
        yield problem_at(new, name, "status", Problem("tombstone-revived", message, fix=fix))
    elif now == "enforced" and was in ("absent", "draft"):
        message = f"{name} is enforced, but was {was} at the base"
        fix = "land it as `status: approved` first, and enforce it in a later change"
        yield problem_at(new, name, "status", Problem("enforced-too-soon", message, fix=fix))


def _status_refusals(old: Pack, new: Pack, rule: Rule) -> Iterator[Problem]:
    before = old.rules.get(rule.id)
    was, now = old.status(before) if before else "absent", new.status(rule)
    key = "rfc" if before and before.rfc != rule.rfc else "status"
    if was == "retired" and now != "retired" and rule.rfc in new.rfcs:
        message, fix = f"{rule.id} was retired and is now {now}", "leave it retired, and add a rule with a new ID"
        yield problem_at(new, rule.id, key, Problem("tombstone-revived", message, fix=fix))
    elif untried := _untried(old, new, rule):
        message = f"{rule.id} is enforced, but was {untried} at the base"
        fix = "land it as `status: trial` first, and make it active in a later change"
        yield problem_at(new, rule.id, key, Problem("enforced-too-soon", message, fix=fix))


def _revision_refusals(
    old: Pack, new: Pack, was: Rule, rule: Rule, changes: Sequence[FieldChange], gate: Difference | None
) -> Iterator[Problem]:
    meaning = [change for change in changes if change.meaning]
    keys = ", ".join(f"`{change.key}`" for change in meaning)
    bump = f"flightrules standards bump {rule.id}"
    if rule.revision < was.revision:
        message = f"{rule.id} went from revision {was.revision} down to {rule.revision}"
        fix = f"set `revision: {was.revision + bool(meaning)}`"
        yield problem_at(new, rule.id, "revision", Problem("revision-decreased", message, fix=fix))
    elif meaning and old.status(was) == "retired":
        message, fix = f"{rule.id} is retired, but changed {keys}", "undo the edit; a tombstone records what was"
        problem = Problem("tombstone-changed", message, fix=fix, details=_was_and_now(meaning))
        yield problem_at(new, rule.id, meaning[0].key, problem)
    elif meaning and rule.revision == was.revision:
        message = f"{rule.id} changed {keys} but is still revision {rule.revision}"
        problem = Problem("revision-not-bumped", message, fix=bump, details=_was_and_now(meaning))
        yield problem_at(new, rule.id, meaning[0].key, problem)
    elif (
        gate
        and (regated := [one for one in gate.fields if one.key not in NOT_WHAT_A_GATE_MEANS])
        and rule.revision == was.revision
        and _holds_to_gate(old.status(was), new.status(rule))
    ):
        message = f"the gate `{gate.id}` of enforced rule {rule.id} changed, but it is still revision {rule.revision}"
        problem = Problem("revision-not-bumped", message, fix=bump, details=_was_and_now(regated, named=True))
        yield problem_at(new, rule.id, "checker", problem)


def _holds_to_gate(was: str, now: str) -> bool:
    return "enforced" in (was, now) and now != "retired"


def _was_and_now(changes: Sequence[FieldChange], named: bool = False) -> tuple[str, ...]:
    lines = []
    for change in changes:
        label = f"{change.key} " if named or len(changes) > 1 else ""
        lines += [f"{label}was: {show(change.old)}", f"{label}now: {show(change.new)}"]
    return tuple(lines)


def warnings(pack: Pack) -> Iterator[Problem]:
    """What is valid, but probably not what its author meant."""
    for rfc in pack.rfcs.values():
        for name in rfc.supersedes:
            if name not in pack.rfcs:
                message = f"{rfc.id} supersedes {name}, and no RFC has that ID"
                problem = Problem("unknown-supersedes", message, fix="correct the ID, or remove it")
                yield problem_at(pack, rfc.id, "supersedes", problem.as_warning())
    for rule in pack.rules.values():
        if rule.stages == ("planning",) and pack.blocks(rule):
            message = f"{rule.id} is an enforced MUST with only the planning stage, so no check will ever block on it"
            problem = Problem("planning-only", message, fix="add the implementation, validation or merge stage")
            yield problem_at(pack, rule.id, "stages", problem.as_warning())


def empty_scopes(pack: Pack, rules: Iterable[Rule], files: Paths) -> Iterator[Problem]:
    for rule in rules:
        if pack.status(rule) == "retired" or pack.is_shared(rule.id):
            continue
        if rule.needs_a_parse:
            from flightrules.policy.languages import language_warnings

            yield from language_warnings(pack, rule, files)
        if rule.when_paths and files.witness(rule.scope) is None:
            message = f"the scope of {rule.id}, {show(rule.when_paths)}, matches no tracked file"
            problem = Problem("scope-matches-nothing", message, fix="check its spelling; case matters")
            yield problem_at(pack, rule.id, "when-paths", problem.as_warning())
