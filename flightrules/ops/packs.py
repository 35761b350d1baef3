"""`pack lint`, `standards manifest` and `standards resolve`: what a pack says."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope, errors
from flightrules.model.reach import Paths
from flightrules.model.records import STAGES, Rfc
from flightrules.model.scope import normalise_path
from flightrules.model.tree import Tree, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.frontmatter import split
from flightrules.pack.loader import Loaded
from flightrules.pack.locate import is_outside
from flightrules.pack.ownership import OwnFiles
from flightrules.policy.pin import gate_json, rule_json
from flightrules.policy.resolve import Query, Selection, only_selected, selections
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import StrPath, Workspace, listed, moment, no_pack


def _load(workspace: Workspace, ref: str | None) -> Loaded | None:
    if ref is None:
        workspace.check_named()
        return workspace.working
    commit = workspace.base(ref).commit
    workspace.check_named(commit)
    return workspace.pack_at(commit)


def load_pack(repo: StrPath | None = None, *, pack: StrPath | None = None, ref: str | None = None) -> Pack | None:
    """The pack in the working tree, or at `ref`. None if there is none; raises Refused if it is invalid."""
    loaded = _load(Workspace(repo, pack), ref)
    return loaded.require() if loaded else None


def require_pack(workspace: Workspace, ref: str | None = None) -> Pack:
    if (loaded := _load(workspace, ref)) is None:
        raise no_pack(f"{ref} has") if ref else workspace.no_working_pack()
    return loaded.require()


class Readable(NamedTuple):
    pack: Pack
    tree: Tree
    """The one that holds its files."""
    notes: tuple[Problem, ...] = ()


def readable_pack(workspace: Workspace, ref: str | None = None) -> Readable:
    """For a reader. On a branch that is older than the pack it is the base's, which is what will judge that branch."""
    if ref is not None:
        return Readable(require_pack(workspace, ref), workspace.tree(workspace.base(ref).commit))
    if workspace.working is None and (base := workspace.base_with_pack()):
        note = Problem("no-pack", f"this checkout has no pack, so these are the rules of {base}").as_warning()
        return Readable(require_pack(workspace, base.commit), workspace.tree(base.commit), (note,))
    return Readable(require_pack(workspace), workspace.disk)


def bodies(pack: Pack, tree: Tree, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The Markdown below the frontmatter of each RFC or rule, from the tree that the pack came from."""
    by_path = {pack.sources[name].path: name for name in names}
    if is_outside(pack.dir):
        return ((name, split(read_bytes(path, MAX_FILE_BYTES)).body.strip()) for path, name in by_path.items())
    return ((by_path[blob.path], split(blob.data).body.strip()) for blob in read_files(tree, by_path, MAX_FILE_BYTES))


def manifest(pack: Pack, at: str | None = None) -> Json:
    """The normalised manifest, as JSON."""
    now = moment(at)
    rfcs = [rfc_json(pack, rfc) for rfc in pack.rfcs.values()]
    rules = [
        rule_json(rule, pack.status(rule, now)) | {"status": rule.status, "file": pack.sources[rule.id].path}
        for rule in pack.rules.values()
    ]
    gates = [gate_json(gate) for gate in pack.gates.values()]
    return envelope((), digest=pack.digest, pack=_identity(pack), rfcs=rfcs, rules=rules, gates=gates)


def rfc_json(pack: Pack, rfc: Rfc) -> Json:
    identity: Json = {"id": rfc.id, "title": rfc.title, "owner": rfc.owner, "status": rfc.status}
    return identity | {
        "effectiveAt": rfc.effective_at,
        "supersedes": list(rfc.supersedes),
        "file": pack.sources[rfc.id].path,
    }


def _identity(pack: Pack) -> Json:
    return {
        "name": pack.name,
        "schema": pack.schema,
        "dir": pack.dir or ".",
        "root": pack.root,
        "external": pack.external,
    }


@dataclass(frozen=True)
class PackDescription:
    problems: tuple[Problem, ...]
    pack: Pack | None
    own_files: dict[str, list[str]]
    """For each gate, the files that always come from the base."""

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        if (pack := self.pack) is None:
            return envelope(self.problems)
        return envelope(
            self.problems,
            digest=pack.digest,
            pack=_identity(pack) | {"rfcs": len(pack.rfcs), "rules": len(pack.rules)},
            gates=[gate_json(gate) | {"ownFiles": self.own_files[name]} for name, gate in pack.gates.items()],
            prompts=[{"name": prompt.name, "role": prompt.role} for prompt in pack.prompts.values()],
            checklists=[checklist._asdict() for checklist in pack.checklists.values()],
            artefactStores=[store._asdict() for store in pack.artefact_stores.values()],
            requires=[r._asdict() | {"exclude": [one._asdict() for one in r.exclude]} for r in pack.requires.values()],
            settings=pack.settings.options,
            authority=[one._asdict() for one in pack.authorities.values()] or None,
        )


def describe_pack(repo: StrPath | None = None, *, pack: StrPath | None = None) -> PackDescription:
    """What the working tree's pack registers."""
    workspace = Workspace(repo, pack)
    loaded = workspace.require_working()
    if not loaded.valid:
        return PackDescription(loaded.problems, None, {})
    found = loaded.pack
    files: set[str] = set()
    if workspace.optional_repository and found.gates and not is_outside(found.dir):
        files = set(workspace.repository.unignored())
    listed = {}
    for name, gate in found.gates.items():
        own = OwnFiles(found, gate)
        paths = own.in_checkout(workspace.disk, files)
        listed[name] = [
            entry for path in paths for entry in [f"{path}#{part}" for part in own.parts_of(path)] or [path]
        ]
    return PackDescription(loaded.problems, found, listed)


@dataclass(frozen=True)
class Resolution:
    pack: Pack
    selections: tuple[Selection, ...]
    """Every rule of the pack, selected or not, with the reason."""
    at: str
    notes: tuple[Problem, ...] = ()

    @property
    def selected(self) -> list[Selection]:
        return only_selected(self.selections)

    @property
    def problems(self) -> list[Problem]:
        return [*self.notes, *left_out_by_class(self.selections)]

    def rule_json(self, selection: Selection) -> Json:
        since = self.pack.enforced_from(selection.rule, self.at)
        return rule_json(selection.rule, selection.status) | ({"enforcedFrom": since} if since else {})

    def to_json(self, *, why: bool = False) -> Json:
        rules = [self.rule_json(s) | ({"reason": s.reason} if why else {}) for s in self.selected]
        others = [{"id": s.rule.id, "reason": s.reason} for s in self.selections if why and s.left_out_by]
        return envelope(self.problems, digest=self.pack.digest, rules=rules, leftOut=others if why else None)


def left_out_by_class(found: Iterable[Selection]) -> list[Problem]:
    return [
        Problem("left-out-by-class", f"enforced rule {s.rule.id} does not apply: {s.reason}", id=s.rule.id).as_warning()
        for s in found
        if s.left_out_by == "task-class" and s.status == "enforced"
    ]


def resolve(
    pack: Pack,
    paths: StrPath | Iterable[StrPath],
    *,
    stage: str | None = None,
    task_class: str | None = None,
    at: str | None = None,
    folders: Sequence[str] = (),
) -> Resolution:
    """The rules for these paths, given from the repository's root. Each of `folders` stands for all below it."""
    if stage not in (None, *STAGES):
        raise FlightRulesError(Problem("usage", f"`{stage}` is not a stage", fix=f"use one of {', '.join(STAGES)}"))
    reach = Paths(map(_normal, listed(paths)), list(map(_normal, folders)), len(pack.rules))
    query = Query(reach, moment(at), [stage] if stage else STAGES, [task_class] if task_class else ())
    return Resolution(pack, tuple(selections(pack, query)), query.at)


def _normal(path: str) -> str:
    if path[:1] not in "./" and "/." not in path and "//" not in path and path[-1] != "/":
        return path
    try:
        return normalise_path(path)
    except ValueError as error:
        raise FlightRulesError(Problem("usage", f"{error}", fix="give paths from the repository's root")) from None


def repository_paths(workspace: Workspace, given: Iterable[str]) -> tuple[list[str], list[str]]:
    """Paths as typed in a shell, as the repository names them: all of them, and those that are folders."""
    paths, folders = [], []
    for path in given:
        if (name := workspace.name_of(path)) is None:
            raise FlightRulesError(Problem("usage", f"`{path}` is outside the repository", fix="name a path inside it"))
        paths.append(name)
        if path.endswith("/") or os.path.isdir(workspace.on_disk(name)):
            folders.append(name)
    return paths, folders
