"""Edits to a pack, which are tried in memory and written only if the pack would still lint."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import tomlkit

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope, errors
from flightrules.model.text import decode, encode_like
from flightrules.model.tree import MemoryTree, overlay
from flightrules.pack.consistency import unknown_id
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.policy.diff import Difference, diff
from flightrules.policy.lifecycle import refusals
from flightrules.repo.base import Base
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.last_readable import as_last_readable
from flightrules.repo.workspace import StrPath, Workspace, require_inside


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

    @cached_property
    def _base(self) -> Base | None:
        """With no default branch, HEAD. With no commit, nothing."""
        workspace = self.workspace
        try:
            return workspace.base(self._against)
        except FlightRulesError as error:
            if self._against is not None or error.problems[0].code not in ("no-base", "no-repository"):
                raise
        heads = workspace.repository.heads() if workspace.optional_repository else []
        return Base("HEAD", heads[0]) if heads else None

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

    def read(self, path: str) -> bytes:
        return self.files.get(path) or read_bytes(self.workspace.on_disk(path), MAX_FILE_BYTES)

    def set_word(self, name: str, key: str, word: str) -> None:
        """Change a one-word field where it stands, keeping quotes, comments, line endings and every other byte."""
        self.require_known(name)
        if self.pack.is_shared(name):
            fix = "change it in its own repository, or `exclude` paths from it in pack.toml"
            raise FlightRulesError(Problem("usage", f"{name} belongs to a shared pack", id=name, fix=fix))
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

    def preview(self) -> Pack:
        """The pack with the pending edits. Raises Refused if it would not load."""
        edited = MemoryTree({path: data for path, data in self.files.items() if data is not None})
        return self.workspace.loader.load(
            overlay(self.workspace.disk, edited, list(self.files)), self.pack.dir
        ).require()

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
        write_all(self.workspace, {path: data for path, data in self.files.items() if data is not None}, set(new))

    def write(self, edited: Pack, next_steps: Iterable[str] = (), new: Iterable[str] = ()) -> Authored:
        self.save(new)
        return self.summary(edited, next_steps)

    def summary(self, edited: Pack, next_steps: Iterable[str] = ()) -> Authored:
        return Authored(tuple(self.files), tuple(diff(self.pack, edited)), (), tuple(next_steps), edited.digest)


def write_all(workspace: Workspace, files: Mapping[str, bytes], new: set[str]) -> None:
    """All of the files or, if one cannot be written or this is interrupted, none."""
    for folder in {os.path.dirname(path) for path in files} - {""}:
        workspace.require_plain_folder(folder)
    undo: list[tuple[str, bytes | None]] = []
    try:
        for path, data in files.items():
            file = workspace.on_disk(path)
            earlier = None if path in new else read_bytes(file, MAX_FILE_BYTES)
            write_atomically(file, data, replace=path not in new)
            undo.append((file, earlier))
    except BaseException:
        for file, earlier in undo:
            os.unlink(file) if earlier is None else write_atomically(file, earlier)
        raise


def default_owner(workspace: Workspace) -> str:
    repository = workspace.optional_repository
    return (repository and repository.config("user.name")) or "maintainers"
