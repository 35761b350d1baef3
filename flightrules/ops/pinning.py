"""Making a pin, and making it again to see whether a plan's is genuine."""

from collections.abc import Sequence
from typing import NamedTuple

from flightrules.model import clock
from flightrules.model.glob import is_glob, names_a_file
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused
from flightrules.model.reach import Either, TouchSet
from flightrules.model.scope import normalise_entries
from flightrules.model.tree import REGULAR
from flightrules.ops.plan_file import Plan
from flightrules.pack.loader import as_external
from flightrules.policy.pin import Inputs, build_pin, files_json, is_from_kranz, pin_differences
from flightrules.policy.resolve import Query, Selection, only_selected, selections
from flightrules.repo.base import UNSHALLOW, Base
from flightrules.repo.trees import CommitTree
from flightrules.repo.workspace import Governing, Workspace

_MOST_EARLIER_PACKS = 20


class Pinned(NamedTuple):
    pin: Json
    selections: Sequence[Selection]
    """Every rule of the pack."""

    @property
    def selected(self) -> list[Selection]:
        return only_selected(self.selections)


def touch_set(entries: Sequence[str], base: CommitTree | None) -> TouchSet:
    """The base tells a file like `Makefile` from a folder like `App.Web`, and so does a trailing slash."""
    normal = normalise_entries(entries)
    plain = [entry.removeprefix("!") for entry in normal if not is_glob(entry)]
    folders = {path.removeprefix("!") for path, entry in zip(normal, entries, strict=True) if entry.endswith("/")}
    folders = folders.intersection(plain) | (base.folders(list(filter(names_a_file, plain))) if base else set())
    found = base.find([path for path in plain if not names_a_file(path)]) if base else {}
    return TouchSet(normal, {path for path, entry in found.items() if entry.mode in REGULAR} - folders, folders)


def plan_query(inputs: Inputs, base: CommitTree | None, at: str) -> Query:
    reach = Either(touch_set(inputs.touch_set, base), touch_set(inputs.context_paths, base))
    return Query(reach, at, task_classes=inputs.classes)


def make_pin(governing: Governing, inputs: Inputs, at: str, like: Json | None = None) -> Pinned:
    """`like` is an earlier pin to compare this one with."""
    pack, tree = governing.pack, governing.tree
    found = list(selections(pack, plan_query(inputs, tree, at)))
    files = {name: files_json(pack, gate, tree, like) for name, gate in pack.gates.items()} if tree else {}
    return Pinned(build_pin(pack, inputs, only_selected(found), files, tree.commit if tree else None, at), found)


def authenticate(workspace: Workspace, plan: Plan, pin: Json, base: Base) -> Pack | None:
    """The pack that a pin was made from; None for kranz's, which does not say. Raises Refused for a forgery."""
    if Inputs.of(pin) != plan.inputs():
        message = "the plan's `touchSet`, `taskClass` or `contextPaths` are not those that were approved"
        raise Refused(plan.tampered(message))
    if pin["source"] != "repo-tracked":
        raise Refused(plan.tampered(f"its source is `{pin['source']}`, but {base} has a pack of its own"))
    if is_from_kranz(pin):
        return None
    commit, at = pin.get("baseSha", ""), pin.get("approvedAt", "")
    try:
        if not commit.isalnum() or clock.parse_instant(at) != at:
            raise ValueError
    except ValueError:
        raise Refused(plan.tampered("its `baseSha` or `approvedAt` is missing or malformed")) from None
    if not workspace.repository.is_ancestor(commit, base.commit):
        if same := _given_by_the_base(workspace, pin, base):
            return same
        problem = plan.tampered(f"its commit {commit[:12]} is not in the history of {base}")
        raise Refused(problem._replace(fix=UNSHALLOW) if workspace.repository.is_shallow else problem)
    loaded = workspace.pack_at(commit)
    if loaded is None or not loaded.valid:
        raise Refused(plan.tampered(f"its commit {commit[:12]} has no pack that loads"))
    genuine = make_pin(Governing(loaded, base, workspace.tree(commit)), Inputs.of(pin), at, pin).pin
    if (differences := pin_differences(genuine, pin)) or genuine != pin:
        raise Refused(plan.tampered(f"it is not what commit {commit[:12]} gives for this plan", differences))
    return loaded.pack


def _given_by_the_base(workspace: Workspace, pin: Json, base: Base) -> Pack | None:
    """The pack of a commit of the base that gives this very pin. A squash takes the pin's own commit away.

    Only where plans are signed, since nothing else would show that `baseSha` was not edited.
    """
    live = workspace.pack_at(base.commit)
    if not (live and live.pack.settings.require_plan):
        return None
    earlier = workspace.repository.commits_before_edits(base.commit, [live.pack.dir or "."])
    for name in (base.commit, *earlier[:_MOST_EARLIER_PACKS]):
        commit = workspace.repository.git.text("rev-parse", name)
        loaded = workspace.pack_at(commit)
        if loaded and loaded.valid and loaded.pack.digest == pin["digest"]:
            given = make_pin(Governing(loaded, base, workspace.tree(commit)), Inputs.of(pin), pin["approvedAt"], pin)
            if given.pin | {"baseSha": pin["baseSha"]} == pin:
                return loaded.pack
    return None


def unpinned(plan: Plan) -> Problem:
    return Problem(
        "pin-missing", "the plan has not been approved", plan.name, fix="run `flightrules plan approve PLAN`"
    )


def governing_for(workspace: Workspace, against: str | None, pin: Json | None) -> Governing | None:
    """An external pin stays advice while its pack is on the way to the base, committed but not landed."""
    governing = workspace.governing(against)
    if governing is None and pin and pin["source"] == "external-pinned" and workspace.working:
        return Governing(as_external(workspace.working), None, None)
    return governing
