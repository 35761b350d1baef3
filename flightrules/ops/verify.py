"""`plan verify`: is the pin genuine, does the change stay inside it, and is its policy still the base's?"""

from collections.abc import Collection
from dataclasses import dataclass

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused, envelope, errors, in_order
from flightrules.model.reach import Either, Paths
from flightrules.model.text import some
from flightrules.ops.pinning import authenticate, governing_for, make_pin, plan_query, touch_set, unpinned
from flightrules.ops.plan_file import Plan
from flightrules.ops.plans import ungoverned
from flightrules.policy.drift import drift, drifted
from flightrules.policy.exemptions import Exemptions
from flightrules.policy.pin import Inputs, pin_differences
from flightrules.repo.base import Base
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import Governing, StrPath, Workspace, moment


@dataclass(frozen=True)
class Verification:
    problems: tuple[Problem, ...]
    base: Base | None = None
    digest: str | None = None
    """The live base's."""
    pin: Json | None = None

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        base, pinned = self.base and self.base.to_json(), self.pin and self.pin["digest"]
        return envelope(self.problems, digest=self.digest, pinDigest=pinned, base=base)


def verify_plan(
    plan: StrPath,
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    at: str | None = None,
) -> Verification:
    """Whether the working tree's change may merge under this plan."""
    current, workspace, now = Plan.read(plan), Workspace(repo, pack), moment(at)
    try:
        pin = current.pin
        tracked = pin is not None and pin["source"] == "repo-tracked"
        governing = None if tracked else governing_for(workspace, against, pin)
        if not tracked and (governing is None or governing.base is None):
            return _without_tracked_pack(current, pin, governing, now)
    except Refused as refusal:
        return Verification(refusal.problems)
    base = workspace.base(against)
    comparison = Comparison(workspace, base)
    comparison.require_merge_base()
    workspace.check_named(base.commit)
    loaded = workspace.pack_at(base.commit)
    name, judge = workspace.name_of(current.name), loaded.pack if loaded else Pack()
    paths = [path for path in comparison.change.edits if path != name and not judge.is_paperwork(path)]
    problems = [*plan_problems(comparison, current, paths, now), *base.notes]
    if not paths:
        message = f"nothing but the plan differs from {base}, so all of its touch set was compared"
        problems.append(Problem("nothing-compared", message).as_warning())
    return Verification(in_order(problems), base, loaded.pack.digest if loaded and loaded.valid else None, pin)


def _without_tracked_pack(plan: Plan, pin: Json | None, external: Governing | None, at: str) -> Verification:
    if external is None:
        return Verification((plan.tampered("this repository has no pack"),) if pin else ungoverned(), pin=pin)
    if pin is None:
        return Verification(
            (unpinned(plan),) if external.pack.has_standards else ungoverned(), digest=external.pack.digest
        )
    differences = pin_differences(pin, make_pin(external, plan.inputs(), at).pin)
    message = "the pack is external, so its pin is advisory" + (", and it has changed" if differences else "")
    note = Problem("external-pin", message, plan.name, fix="commit the pack to enforce it", details=tuple(differences))
    return Verification((note.as_warning(),), digest=external.pack.digest, pin=pin)


def plan_problems(comparison: Comparison, plan: Plan, paths: Collection[str], at: str) -> list[Problem]:
    workspace, base = comparison.workspace, comparison.base
    live = workspace.pack_at(base.commit)
    try:
        if (pin := plan.pin) is None:
            return [unpinned(plan)] if live and (live.pack.has_standards or not live.valid) else []
        approved = authenticate(workspace, plan, pin, base)
    except Refused as refusal:
        return list(refusal.problems)
    if live is None or not live.valid:
        causes = ["the base's pack does not load:", *map(str, live.problems)] if live else ["the base has no pack"]
        return [drifted(pin, None, causes)._replace(file=plan.name, fix="restore the pack on the base")]
    pack, inputs, tree = live.pack, Inputs.of(pin), workspace.tree(base.commit)
    query = plan_query(inputs, tree, at)
    if paths:
        judged = set(paths) - Exemptions(pack, comparison.change).from_every_rule(paths)
        reach = Either(Paths(judged, comparison.change.submodules), touch_set(inputs.context_paths, tree))
        query = query._replace(reach=reach)
    if approved is None and pack.digest == pin["digest"]:
        approved = pack
    found = drift(pin, approved, pack, query, tree)
    admitted = touch_set(inputs.touch_set, tree)
    if strays := [path for path in paths if not admitted.admits(path)]:
        found.append(Problem("outside-touch-set", f"the plan's touch set does not admit {some(strays)}").as_warning())
    return [problem._replace(file=plan.name) for problem in found]
