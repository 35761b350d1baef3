"""Where an operation runs: the repository, its pack on disk, and the pack at a base."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from flightrules.model import clock
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused, errors, in_order
from flightrules.model.tree import KIND_NAMES, Tree, ancestors, join
from flightrules.pack.loader import Loaded, Loader, as_external
from flightrules.pack.locate import CONFIG, Location, is_outside, locate
from flightrules.repo.base import Base, find_base
from flightrules.repo.repository import Repository, discover
from flightrules.repo.trees import CommitTree, DiskTree

StrPath = str | os.PathLike[str]


def listed(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """One path where several are due is that path, not its characters."""
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def moment(at: str | None) -> str:
    """The instant that an operation takes as now."""
    try:
        if at is not None and clock.parse_instant(at) >= "9000":
            raise ValueError(f"`{at}` is too far in the future")
        return clock.now() if at is None else clock.parse_instant(at)
    except ValueError as error:
        raise FlightRulesError(Problem("usage", f"--at: {error}")) from None


class Workspace:
    """Everything is looked up when first needed, and once: one operation sees one state."""

    def __init__(self, repo: StrPath | None = None, pack: StrPath | None = None, loader: Loader | None = None) -> None:
        self._start = None if repo is None else os.fspath(repo)
        self.pack_argument = None if pack is None else os.fspath(pack)
        self.loader = loader or Loader()
        self._trees: dict[str, CommitTree] = {}
        self._packs: dict[str, Loaded | None] = {}

    @cached_property
    def optional_repository(self) -> Repository | None:
        found = discover(self._start)
        if found is None and self.pack_argument and os.path.isdir(self.pack_argument) and not self._start:
            return discover(self.pack_argument)
        return found

    @property
    def repository(self) -> Repository:
        if self.optional_repository is None:
            fix = "run this inside one, or name one with --repo PATH"
            raise FlightRulesError(Problem("no-repository", f"{self.root} is not in a git repository", fix=fix))
        return self.optional_repository

    @cached_property
    def root(self) -> str:
        return self.optional_repository.root if self.optional_repository else os.path.abspath(self._start or ".")

    @cached_property
    def disk(self) -> Tree:
        return self.optional_repository.working_tree if self.optional_repository else DiskTree(self.root)

    def on_disk(self, path: str) -> str:
        """The absolute form of a path as a pack or a problem names it."""
        return os.path.join(self.root, path)

    def name_of(self, path: StrPath) -> str | None:
        """The repository's name for a path that the user gave, or None if it lies outside.

        A relative path starts from the current folder or, if that is outside the repository, from its root.
        """
        if (repository := self.optional_repository) is None:
            relative = os.path.relpath(path, self.root)
            return None if is_outside(relative) else "" if relative == "." else relative
        inside = repository.relative(os.curdir) is not None
        if (name := repository.relative(os.fspath(path))) is not None or inside or os.path.isabs(path):
            return name
        return repository.relative(self.on_disk(os.fspath(path)))

    @cached_property
    def named(self) -> str | None:
        """The pack folder that the user named: from the root, or absolute if it lies outside."""
        if (given := self.pack_argument) is None:
            return None
        if os.path.basename(given) == "pack.toml":
            given = os.path.dirname(given) or "."
        name = self.name_of(given)
        if not os.path.lexists(os.path.join(given, "pack.toml")) and os.path.lexists(
            self.on_disk(f"{given}/pack.toml")
        ):
            name = self.name_of(self.on_disk(given))
        elif name is not None and self.name_of(os.path.abspath(given)) is None and os.path.exists(f"{given}/pack.toml"):
            name = None
        return os.path.abspath(given) if name is None else name

    def base(self, against: str | None) -> Base:
        return find_base(self.repository, against)

    def base_or_head(self, against: str | None) -> Base | None:
        """With no default branch, HEAD. With no commit, nothing."""
        try:
            return self.base(against)
        except FlightRulesError as error:
            if against is not None or error.problems[0].code not in ("no-base", "no-repository"):
                raise
        heads = self.repository.heads() if self.optional_repository else []
        return Base("HEAD", heads[0]) if heads else None

    def tree(self, commit: str) -> CommitTree:
        return self._trees.setdefault(commit, self.repository.tree(commit))

    def locate_in(self, tree: Tree) -> Location:
        return locate(tree, None if self.named is None or is_outside(self.named) else self.named)

    def load_from(self, tree: Tree, location: Location | None = None) -> Loaded | None:
        """The pack of any tree, with every problem. None if it has none."""
        location = location or self.locate_in(tree)
        if location.configured is not None and not self._is_external(location.configured):
            message, fix = f"`packDir` names {location.configured}, which has no pack.toml", "correct it, or remove it"
            location = location._replace(
                problems=(*location.problems, Problem("bad-config", message, CONFIG, field="packDir", fix=fix))
            )
        if location.dir is None:
            return Loaded(Pack(), location.problems, complete=False) if location.problems else None
        if any(problem.file != CONFIG for problem in location.problems):
            return Loaded(Pack(dir=location.dir), location.problems, complete=False)
        loaded = self.loader.load(tree, location.dir)
        return loaded._replace(problems=in_order([*loaded.problems, *location.problems]))

    def _is_external(self, folder: str) -> bool:
        """Whether a folder holds a pack on disk that no commit is meant to."""
        contract = join(folder, "pack.toml")
        if not os.path.lexists(self.on_disk(contract)):
            return False
        return is_outside(folder) or not (self.optional_repository and self.repository.tracked(contract))

    def load_moved(self, tree: Tree, last_seen: str) -> Loaded | None:
        """The pack of a tree, which is still at `last_seen` if only a configuration that git ignores names it."""
        return self.load_from(tree) or self.load_from(tree, locate(tree, last_seen))

    def require_plain_folder(self, folder: str) -> None:
        """Before writing into a folder of the repository: a checkout must not be able to redirect that elsewhere."""
        for path, entry in self.disk.find([folder, *ancestors(folder)]).items():
            what = KIND_NAMES.get(entry.mode, "a file")
            raise FlightRulesError(Problem("unwritable", f"this is {what}, not a folder", path, fix="make it a folder"))

    def pack_at(self, commit: str) -> Loaded | None:
        if commit not in self._packs:
            tree = self.tree(commit)
            location = self.locate_in(tree)
            if (
                location == Location(None)
                and (folder := self.working_location.dir) is not None
                and not is_outside(folder)
            ):
                # The configuration that names the pack's folder may be one that git ignores.
                location = locate(tree, folder)
            self._packs[commit] = self.load_from(tree, location)
        return self._packs[commit]

    @cached_property
    def working_location(self) -> Location:
        if self.named is not None and is_outside(self.named):
            return Location(self.named if os.path.lexists(f"{self.named}/pack.toml") else None)
        location = self.locate_in(self.disk)
        if location.configured is None:
            return location
        elsewhere = os.path.normpath(self.on_disk(location.configured))
        if os.path.lexists(f"{elsewhere}/pack.toml"):
            inside = self.name_of(elsewhere)
            return Location(elsewhere if inside is None else inside)
        return location

    @cached_property
    def working(self) -> Loaded | None:
        """The pack on disk."""
        location, repository = self.working_location, self.optional_repository
        if location.dir is not None and is_outside(location.dir):
            return as_external(_moved(self.loader.load(DiskTree(location.dir), ""), location.dir))
        loaded = self.load_from(self.disk, location)
        if loaded is None or not loaded.complete:
            return loaded
        tracked = repository is not None and repository.tracked(join(loaded.pack.dir, "pack.toml"))
        return loaded if tracked else as_external(loaded)

    def check_named(self, *commits: str) -> None:
        """A folder that the user named must hold a pack, on disk or in one of the commits."""
        if self.named is None or self.working_location.dir == self.named:
            return
        if not any(self.locate_in(self.tree(commit)).dir == self.named for commit in commits):
            message = f"`{self.pack_argument}` is not a pack: it has no pack.toml"
            raise FlightRulesError(Problem("no-pack", message, fix="name the folder that holds pack.toml"))

    def require_working(self) -> Loaded:
        self.check_named()
        if self.working is None:
            raise self.no_working_pack()
        return self.working

    def base_with_pack(self) -> Base | None:
        """The usual base, if there is one and it has a pack."""
        try:
            base = self.base(None)
        except FlightRulesError:
            return None
        return base if self.pack_at(base.commit) else None

    def no_working_pack(self) -> FlightRulesError:
        """On a branch that is older than the pack, `init` would make a second one."""
        if (base := self.base_with_pack()) is None:
            return no_pack()
        fix = f"merge or rebase onto {base.name}; or restore the pack, if you deleted it"
        return FlightRulesError(Problem("no-pack", f"this checkout has no pack, but {base} has one", fix=fix))

    def governing(self, against: str | None) -> "Governing | None":
        """The policy that a change is held to: the base's pack or, failing that, an external one. None if neither."""
        try:
            base = self.base(against)
        except FlightRulesError:
            if against is not None or (self.working is not None and not self._only_external()):
                raise
            base = None
        self.check_named(*([base.commit] if base else []))
        if base and (loaded := self.pack_at(base.commit)):
            return Governing(loaded, base, self.tree(base.commit))
        if self.working is not None and self._only_external():
            return Governing(self.working, None, None)
        return None

    def require_governing(self, against: str | None) -> "Governing":
        if (governing := self.governing(against)) is None:
            raise no_pack("the base has")
        return governing

    def _only_external(self) -> bool:
        return self.working is not None and self.working.pack.external


def _moved(loaded: Loaded, folder: str) -> Loaded:
    """A pack that was loaded from a tree of its own, with its files named from outside."""
    sources = {name: source._replace(path=join(folder, source.path)) for name, source in loaded.pack.sources.items()}
    problems = tuple(problem._replace(file=join(folder, problem.file or "")) for problem in loaded.problems)
    return Loaded(replace(loaded.pack, dir=folder, sources=sources), problems, loaded.complete)


@dataclass(frozen=True)
class Governing:
    loaded: Loaded
    base: Base | None
    """None for an external pack."""
    tree: CommitTree | None

    @property
    def pack(self) -> Pack:
        """Raises Refused if it does not load: part of a policy is no policy."""
        if self.loaded.valid or self.base is None:
            return self.loaded.require()
        raise Refused(broken_base(self.base, self.loaded))

    @property
    def notes(self) -> tuple[Problem, ...]:
        return self.base.notes if self.base else ()


def broken_base(base: Base, loaded: Loaded) -> Problem:
    fix = "repair it in a change that touches only policy files"
    details = tuple(map(str, errors(loaded.problems)))
    return Problem("base-broken", f"the pack at {base} does not load", fix=fix, details=details)


def no_pack(subject: str = "there is") -> FlightRulesError:
    message = f"{subject} no pack: no standards/pack.toml, no pack.toml at the root, and no `packDir` in {CONFIG}"
    return FlightRulesError(Problem("no-pack", message, fix="run `flightrules init`, or name the pack's folder"))


def require_inside(pack: Pack) -> None:
    """For the commands that write to a pack, or run its gates on its own files."""
    if is_outside(pack.dir):
        fix = "run this in the repository that holds the pack"
        raise FlightRulesError(Problem("usage", f"the pack at {pack.dir} is outside this repository", fix=fix))
