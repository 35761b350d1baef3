"""Edits to a pack, which are tried in memory and written only if the pack would still lint."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import tomlkit

from flightrules.authoring.upkeep import exports_kept, ledger_after, refresh_exports
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope, errors
from flightrules.model.records import Rule
from flightrules.model.text import decode, encode_like
from flightrules.model.tree import MemoryTree, Tree, overlay
from flightrules.pack.consistency import unknown_id
from flightrules.pack.corpus import MAX_FILE_BYTES, MAX_TOTAL_BYTES
from flightrules.policy.diff import Difference, diff
from flightrules.policy.lifecycle import refusals
from flightrules.repo.base import Base
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.last_readable import as_last_readable
from flightrules.repo.workspace import StrPath, Workspace, require_inside
from flightrules.scenarios import ledger
from flightrules.scenarios.play import Played


@dataclass(frozen=True)
class Authored:
    """What an authoring command did."""

    files: tuple[str, ...] = ()
    changes: tuple[Difference, ...] = ()
    problems: tuple[Problem, ...] = ()
    next_steps: tuple[str, ...] = ()
    digest: str | None = None

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        changes = [change.to_json() for change in self.changes]
        return envelope(
            self.problems, digest=self.digest, files=list(self.files), changes=changes, next=list(self.next_steps)
        )


class Editor:
    def __init__(
        self, repo: StrPath | None, pack: StrPath | None, against: str | None, *, may_be_broken: bool = False
    ) -> None:
        self.workspace, self._against = Workspace(repo, pack), against
        self.loaded = self.workspace.require_working()
        self.pack = self.loaded.pack if may_be_broken and self.loaded.complete else self.loaded.require()
        require_inside(self.pack)
        self.files: dict[str, bytes | None] = {}
        """The pending edits. None removes a file."""
        self._refreshed: tuple[list[str], list[Problem]] = [], []

    @cached_property
    def _base(self) -> Base | None:
        return self.workspace.base_or_head(self._against)

    @cached_property
    def base(self) -> Pack:
        """The pack that a lint would compare with."""
        workspace, commit = self.workspace, self._base.commit if self._base else ""
        loaded = workspace.pack_at(commit) if commit else None
        if loaded is None or loaded.valid:
            return loaded.pack if loaded else Pack()
        return as_last_readable(workspace, commit, loaded, self.loaded, workspace.disk)

    def require_known(self, name: str) -> None:
        if name not in self.pack.sources:
            raise unknown_id(name, self.pack.sources, "the pack has no RFC or rule")

    def _require_own(self, name: str) -> None:
        self.require_known(name)
        if self.pack.is_shared(name):
            fix = "change it in its own repository, or `exclude` paths from it in pack.toml"
            raise FlightRulesError(Problem("usage", f"{name} belongs to a shared pack", id=name, fix=fix))

    def own_rule(self, name: str) -> Rule:
        """One that may be edited."""
        self._require_own(name)
        if (rule := self.pack.rules.get(name)) is None or self.pack.status(rule) == "retired":
            raise FlightRulesError(
                Problem("usage", f"{name} is {'retired' if rule else 'an RFC'}", fix="name a live rule")
            )
        return rule

    def chosen(self, names: Collection[str]) -> list[Rule]:
        """This pack's own live rules that are named, or whose RFC is. With no name, all of them."""
        for name in names:
            self._require_own(name)
        pack = self.pack
        live = (rule for rule in pack.rules.values() if pack.status(rule) != "retired" and not pack.is_shared(rule.id))
        return [rule for rule in live if not names or rule.id in names or rule.rfc in names]

    def read(self, path: str) -> bytes:
        return self.files.get(path) or read_bytes(self.workspace.on_disk(path), MAX_FILE_BYTES)

    def set_word(self, name: str, key: str, word: str) -> None:
        """Change a one-word field where it stands, keeping quotes, comments, line endings and every other byte."""
        self._require_own(name)
        source = self.pack.sources[name]
        lines = self.read(source.path).splitlines(keepends=True)
        before, rest = b"".join(lines[: source.line(key) - 1]), b"".join(lines[source.line(key) - 1 :])
        value = rb"""\A([^:]*:(?:\s|\xc2\xa0|#[^\r\n]*|[>|][-+0-9]*)*+["']?)\w+"""
        if (edited := re.sub(value, lambda found: found[1] + word.encode(), rest)) != rest:
            self.files[source.path] = before + edited

    def edit_contract(self, edit: Callable[[tomlkit.TOMLDocument], object]) -> None:
        path = self.pack.path("pack.toml")
        data = self.read(path)
        document = tomlkit.parse(decode(data))
        edit(document)
        self.files[path] = encode_like(tomlkit.dumps(document), data)

    @property
    def tree(self) -> Tree:
        """The disk, with the pending edits."""
        edited = MemoryTree({path: data for path, data in self.files.items() if data is not None})
        return overlay(self.workspace.disk, edited, list(self.files))

    def preview(self) -> Pack:
        """The pack with the pending edits. Raises Refused if it would not load."""
        return self.workspace.loader.load(self.tree, self.pack.dir).require()

    def adopt(self, edited: Pack, names: Collection[str], played: Sequence[Played]) -> None:
        """Bring the ledger up to date, given all the scenarios of the named rules."""
        rows = ledger.read_ledger(edited, self.workspace.disk)
        if (fresh := ledger_after(edited, rows, names, played)) != rows:
            self.files[edited.path(ledger.LEDGER)] = ledger.render(fresh)

    def lint_refusals(self, pack: Pack) -> list[Problem]:
        return refusals(self.base, pack, diff(self.base, pack))

    def checked(self, edited: Pack) -> Pack:
        """A `preview`, unless it would give the lint something new to refuse."""
        known = {(problem.code, problem.id) for problem in self.lint_refusals(self.pack)}
        if new := [problem for problem in self.lint_refusals(edited) if (problem.code, problem.id) not in known]:
            note = f"the base is {self._base}" if self._base else "nothing has been committed yet"
            raise Refused(*(problem._replace(details=(*problem.details, note)) for problem in new))
        return edited

    def save(self, new: Iterable[str] = ()) -> None:
        """Write the pending edits. The `new` files must not exist yet."""
        if self.files:
            with self.keeping_exports():
                write_all(self.workspace, self.files, set(new))

    @contextmanager
    def keeping_exports(self) -> Iterator[None]:
        """Around a write to the pack."""
        at_base = self.workspace.pack_at(self._base.commit) if self._base else None
        # A change that repairs a broken base may touch only policy.
        targets = exports_kept(self.workspace) if at_base is None or at_base.valid else None
        yield
        if targets is not None:
            self._refreshed = refresh_exports(self.workspace, targets)

    def write(self, edited: Pack, next_steps: Iterable[str] = (), new: Iterable[str] = ()) -> Authored:
        self.save(new)
        return self.summary(edited, next_steps)

    def summary(self, edited: Pack, next_steps: Iterable[str] = ()) -> Authored:
        (exported, problems), changes = self._refreshed, tuple(diff(self.pack, edited))
        return Authored((*self.files, *exported), changes, tuple(problems), tuple(next_steps), edited.digest)


def write_all(workspace: Workspace, files: Mapping[str, bytes | None], new: set[str]) -> None:
    """All of the files or, if one cannot be written or this is interrupted, none. None removes a file."""
    for folder in {os.path.dirname(path) for path in files} - {""}:
        workspace.require_plain_folder(folder)
    undo: list[tuple[str, bytes | None]] = []
    try:
        for path, data in files.items():
            file = workspace.on_disk(path)
            earlier = read_bytes(file, MAX_TOTAL_BYTES) if path not in new and os.path.lexists(file) else None
            if data is not None:
                write_atomically(file, data, replace=path not in new)
            elif earlier is not None:
                os.unlink(file)
            undo.append((file, earlier))
    except BaseException:
        for file, earlier in undo:
            if earlier is not None:
                write_atomically(file, earlier)
            elif os.path.lexists(file):
                os.unlink(file)
        raise


def default_owner(workspace: Workspace) -> str:
    repository = workspace.optional_repository
    return (repository and repository.config("user.name")) or "maintainers"
