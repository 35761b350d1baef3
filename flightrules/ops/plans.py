"""`plan seed`, `plan approve` and `plan prompt`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.records import ROLES
from flightrules.model.text import some
from flightrules.ops.packs import left_out_by_class
from flightrules.ops.pinning import Pinned, authenticate, governing_for, make_pin, unpinned
from flightrules.ops.plan_file import Plan, overrides
from flightrules.policy.drift import REAPPROVE
from flightrules.policy.pin import (
    PIN_KEY,
    SEED_KEY,
    Inputs,
    is_from_kranz,
    pin_differences,
    require_budget,
    rule_json,
    substance,
)
from flightrules.policy.projection import ROLE_STAGES, project, role_prompt
from flightrules.repo.base import Base
from flightrules.repo.workspace import Governing, StrPath, Workspace, moment

MAX_REVISION_ROUNDS = 3


@dataclass(frozen=True)
class Projection:
    """Text to add to an agent's prompt. It is empty where there is no pack, or nothing new to say."""

    text: str = ""
    rules: tuple[Json, ...] = ()
    digest: str | None = None
    problems: tuple[Problem, ...] = ()

    def to_json(self) -> Json:
        return envelope(self.problems, digest=self.digest, rules=list(self.rules), text=self.text)


@dataclass(frozen=True)
class Approval:
    pin: Json | None = None
    """None where there is no pack, and the plan was left as it was."""
    base: Base | None = None
    differences: tuple[str, ...] = ()
    """From the pin that this one replaces."""
    problems: tuple[Problem, ...] = ()
    decision: str | None = None
    """The file that holds the signature, where the base requires one."""
    self_approved: bool = False

    def to_json(self) -> Json:
        pin = self.pin or {}
        return envelope(
            self.problems,
            digest=pin.get("digest"),
            base=self.base and self.base.to_json(),
            rules=pin.get("rules", []),
            pin=self.pin,
            differences=list(self.differences),
            decision=self.decision,
        )


def ungoverned() -> tuple[Problem, ...]:
    return (Problem("no-pack", "the base has no pack with standards, so no rule governs this plan").as_warning(),)


def governing_standards(workspace: Workspace, against: str | None) -> Governing | None:
    """As `Workspace.governing`, but a pack of declarations alone has nothing to pin."""
    governing = workspace.governing(against)
    return None if governing is None or (governing.loaded.valid and not governing.pack.has_standards) else governing


def _delivered(plan: Plan) -> tuple[int, dict[str, int]] | None:
    """How many revision rounds a seeded plan has had, and the revision of each rule that its planner has seen."""
    if (seed := plan.document.get(SEED_KEY)) is None:
        return None
    if not (isinstance(seed, dict) and type(seed.get("rounds")) is int and isinstance(seed.get("delivered"), dict)):
        raise FlightRulesError(
            Problem("bad-plan", f"`{SEED_KEY}` is malformed", plan.name, fix="remove it, and seed again")
        )
    return seed["rounds"], seed["delivered"]


def _undelivered(pinned: Pinned, delivered: dict[str, int]) -> list[Json]:
    return [r for r in pinned.pin["rules"] if "planning" in r["stages"] and delivered.get(r["id"]) != r["revision"]]


def seed_plan(
    plan: StrPath,
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    touch: Sequence[str] | None = None,
    task_class: str | None = None,
    context: Sequence[str] | None = None,
    at: str | None = None,
) -> Projection:
    """The planning rules that this plan's author has not seen yet. Notes in the plan that they were delivered."""
    given, now = overrides(touch, task_class, context), moment(at)
    current = Plan.read(plan, may_start=bool(given))
    if (governing := governing_standards(Workspace(repo, pack), against)) is None:
        return Projection(problems=ungoverned())
    pinned = make_pin(governing, current.inputs(given), now)
    require_budget(governing.pack, [found.rule for found in pinned.selected if "planning" in found.rule.stages])
    earlier = _delivered(current)
    rounds, delivered = earlier or (0, {})
    fresh = _undelivered(pinned, delivered)
    rounds += bool(earlier and fresh)
    if rounds > MAX_REVISION_ROUNDS:
        message = (
            f"after {MAX_REVISION_ROUNDS} revisions the plan still reaches new rules: {some(r['id'] for r in fresh)}"
        )
        fix = "settle the touch set, or split the work, and start a new plan"
        raise Refused(Problem("seed-exhausted", message, current.name, fix=fix))
    delivered = dict(sorted((delivered | {rule["id"]: rule["revision"] for rule in fresh}).items()))
    current.write(given | {SEED_KEY: {"rounds": rounds, "delivered": delivered}})
    text = project(fresh, pack_name=governing.pack.name, digest=governing.pack.digest, stage="planning")
    return Projection(text, tuple(fresh), governing.pack.digest, governing.notes)


def approve_plan(
    plan: StrPath,
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    touch: Sequence[str] | None = None,
    task_class: str | None = None,
    context: Sequence[str] | None = None,
    reapprove: bool = False,
    at: str | None = None,
    key: StrPath | None = None,
    review: Callable[[Approval, bool], None] | None = None,
) -> Approval:
    """Pin the base's applicable rules into a plan. Raises Refused, with the plan unchanged, if it may not be.

    `review` is shown the approval, and told whether it will be signed, before anything is written. It may raise.
    """
    given, now = overrides(touch, task_class, context), moment(at)
    current, workspace = Plan.read(plan, may_start=bool(given)), Workspace(repo, pack)
    if (governing := governing_standards(workspace, against)) is None:
        return Approval(problems=ungoverned())
    inputs = current.inputs(given)
    pinned = make_pin(governing, inputs, now)
    require_budget(governing.pack, [found.rule for found in pinned.selected])
    if (seeded := _delivered(current)) and (missed := _undelivered(pinned, seeded[1])):
        message = f"the planner has not been shown {some(rule['id'] for rule in missed)}"
        raise Refused(Problem("seed-incomplete", message, current.name, fix="run `flightrules plan seed`, and revise"))
    pin, differences = _settle(workspace, current, pinned.pin, governing, reapprove)
    notes = [*governing.notes, *left_out_by_class(pinned.selections)]
    if not inputs.touch_set:
        message = "the plan has no `touchSet`, so it holds no rule that has a scope"
        notes.append(Problem("empty-touch-set", message, current.name, fix="pass --touch 'src/**'").as_warning())
    approval = Approval(pin, governing.base, tuple(differences), tuple(notes))
    updates = given | {PIN_KEY: pin}
    signed = governing.pack.settings.require_plan and governing.base is not None
    if review:
        review(approval, signed)
    if not signed:
        current.write(updates)
        return approval

    from flightrules.ops.signing import Signer, save

    signer = Signer(workspace, governing, key)
    decision = signer.sign_approval(current.document | updates, now)
    current.write(updates)
    save(workspace, decision)
    return replace(approval, decision=decision.path, self_approved=decision.self_approved)


def _settle(
    workspace: Workspace, plan: Plan, fresh: Json, governing: Governing, reapprove: bool
) -> tuple[Json, list[str]]:
    """The pin to write, and how it differs from the one that the plan carries."""
    try:
        carried = plan.pin
    except Refused:
        if not reapprove:
            raise
        return fresh, ["the earlier pin was malformed"]
    if carried is None:
        return fresh, []
    from_kranz = is_from_kranz(carried)
    comparable = make_pin(governing, Inputs.of(fresh), fresh["approvedAt"], carried).pin
    old, new = substance(carried), substance(comparable, as_kranz=from_kranz)
    if old != new and not reapprove:
        message = f"the plan's pin (digest {carried['digest']}) is not the base's (digest {fresh['digest']})"
        raise Refused(Problem("pin-stale", message, plan.name, fix=REAPPROVE, details=tuple(pin_differences(old, new))))
    if reapprove or from_kranz or governing.base is None:
        return fresh, pin_differences(old, new)
    try:
        authenticate(workspace, plan, carried, governing.base)
    except Refused:
        return fresh, []
    return carried, []  # Approving twice changes nothing.


def plan_prompt(
    plan: StrPath, repo: StrPath | None = None, *, role: str, pack: StrPath | None = None, against: str | None = None
) -> Projection:
    """What to add to the prompt of an agent in `role`: the base pack's prompts, and the pinned rules of its stage."""
    if role not in ROLES:
        raise FlightRulesError(Problem("usage", f"`{role}` is not a role", fix=f"use one of {', '.join(ROLES)}"))
    current, workspace = Plan.read(plan), Workspace(repo, pack)
    pin = current.pin
    governing = governing_for(workspace, against, pin)
    if governing is None:
        if pin:
            raise Refused(current.tampered("this repository has no pack"))
        return Projection(problems=ungoverned())
    source = governing.pack
    if pin is None and source.has_standards:
        raise Refused(unpinned(current))
    approved = authenticate(workspace, current, pin, governing.base) if pin and governing.base else None
    if pin and approved is None:
        _require_current(current, pin, governing)
    pin = pin or {"rules": [], "packName": source.name, "digest": source.digest}
    text = role_prompt(pin, role, (approved or source).prompts.values())
    shown = tuple(rule for rule in pin["rules"] if ROLE_STAGES[role] in rule.get("stages", []))
    return Projection(text, shown, pin["digest"], governing.notes)


def _require_current(plan: Plan, pin: Json, governing: Governing) -> None:
    """A pin that names no commit can only be checked against the pack as it is now."""
    pack, now = governing.pack, moment(None)
    live = {found.rule.id: found for found in make_pin(governing, plan.inputs(), now).selected}
    names = sorted(live.keys() | {rule["id"] for rule in pin["rules"]} & pack.rules.keys())
    rules = [rule_json(pack.rules[name], pack.status(pack.rules[name], now)) for name in names]
    if differences := pin_differences({"rules": pin["rules"]}, {"rules": rules}):
        message = f"the pin, with digest {pin['digest']}, names no commit and differs from the pack, with {pack.digest}"
        raise Refused(Problem("pin-stale", message, plan.name, fix=REAPPROVE, details=tuple(differences)))
