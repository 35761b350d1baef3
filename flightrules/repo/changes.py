"""What a change touches. Only listings are used, since attributes can hide content from `git diff`."""

import os
from collections.abc import Iterator, Mapping

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.tree import REGULAR, SUBMODULE, SYMLINK, Change, Edit, Entry, Tree, lay
from flightrules.repo.git import Git, fields, quoted_lines
from flightrules.repo.repository import Repository
from flightrules.repo.trees import disk_mode
from flightrules.repo.unstaged import UnstagedFiles

RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_STATUS = ("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
_LARGE_BYTES = 16 * 2**20


def raw_entry(mode: str, oid: str) -> Entry | None:
    return Entry(mode, oid) if mode.strip("0") else None


def raw_edit(row: str) -> Edit:
    """One `:oldmode newmode oldid newid status` row of a raw diff."""
    old_mode, new_mode, old_id, new_id, _ = row[1:].split(" ")
    return Edit(raw_entry(old_mode, old_id), raw_entry(new_mode, new_id))


def _rows(output: bytes) -> Iterator[tuple[str, str]]:
    listed = fields(output)
    return zip(listed[::2], listed[1::2], strict=True)


def commit_edits(git: Git, old: str, new: str) -> dict[str, Edit]:
    if old == new:
        return {}
    return {path: raw_edit(row) for row, path in _rows(git.run("diff-tree", "-r", *RAW, old, new, "--"))}


class LocalChanges:
    """What the index and the working tree change, from a commit. Git starts looking at once, in the background."""

    def __init__(self, repository: Repository, commit: str, before: Tree) -> None:
        self._repository, self._before = repository, before
        self._staged = repository.git.start("diff-index", "--cached", "--ita-invisible-in-index", *RAW, commit, "--")
        self._status = repository.git.start(*_STATUS)
        self.unstaged: dict[str, Edit] = {}
        """How the disk differs from the index. Known once a change was asked for."""

    def change(self, *, staged: bool = False) -> Change:
        rows = list(_rows(self._staged.output()))
        edits = {path: raw_edit(row) for row, path in rows}
        self.unstaged = self._unstaged_edits()
        if staged and (unmerged := [path for row, path in rows if row.endswith("U")]):
            problem = Problem("unmerged", "this file has an unresolved conflict", fix="resolve it, and `git add` it")
            raise FlightRulesError(*(problem._replace(file=path) for path in unmerged))
        after = lay(self._before, self._repository.objects, {path: edit.new for path, edit in edits.items()})
        if not staged:
            on_disk = self._on_disk(edits)
            after = lay(after, UnstagedFiles(self._repository), on_disk)
            edits |= {path: Edit(edits.get(path, self.unstaged[path]).old, new) for path, new in on_disk.items()}
        changed = {path: edit for path, edit in sorted(edits.items()) if not _same(edit.old, edit.new)}
        return Change(self._before, after, changed)

    def _unstaged_edits(self) -> dict[str, Edit]:
        """New entries have a mode but no ID yet."""
        edits = {}
        for row in fields(self._status.output()):
            if row[0] == "1" and row[3] != ".":
                _, _, _, _, index_mode, disk, _, index_id, path = row.split(" ", 8)
                edits[path] = Edit(raw_entry(index_mode, index_id), raw_entry(disk, ""))
            elif row[0] == "u":
                _, _, _, _, our_mode, _, disk, _, our_id, _, path = row.split(" ", 10)
                edits[path] = Edit(raw_entry(our_mode, our_id), raw_entry(disk, ""))
            elif row[0] == "?":
                path = row[2:].removesuffix("/")
                mode = SUBMODULE if row.endswith("/") else disk_mode(os.lstat(f"{self._repository.root}/{path}"))
                edits[path] = Edit(None, Entry(mode, ""))
        return edits

    def _on_disk(self, staged: Mapping[str, Edit]) -> dict[str, Entry | None]:
        """Each differing path under the ID that `git add` would give it, so that a CRLF checkout changes nothing."""
        repository = self._repository
        present = {path: edit.new for path, edit in self.unstaged.items() if edit.new}
        files = [path for path, entry in present.items() if entry.mode in REGULAR]
        # An untracked file differs whatever it holds, so a large one is left unread until a rule asks for it.
        large = {path for path in files if self._is_large_and_new(path, staged)}
        files = [path for path in files if path not in large]
        hashed = repository.git.text("hash-object", "--stdin-paths", stdin=quoted_lines(files)) if files else ""
        ids = dict(zip(files, hashed.split(), strict=True))
        links = {path: entry for path, entry in present.items() if entry.mode == SYMLINK}
        ids |= {blob.path: blob.oid for blob in repository.disk.read(links, 2**16)}
        for path in (path for path, entry in present.items() if entry.mode == SUBMODULE):
            ids[path] = Git(f"{repository.root}/{path}").text("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1, 128))
        known = {path: Entry(present[path].mode, oid, stored=False) for path, oid in ids.items() if oid}
        known |= {path: Entry(present[path].mode, "", stored=False) for path in large}
        return {path: known.get(path) for path in self.unstaged}

    def _is_large_and_new(self, path: str, staged: Mapping[str, Edit]) -> bool:
        is_new = not self.unstaged[path].old and path not in staged
        return is_new and os.path.getsize(f"{self._repository.root}/{path}") > _LARGE_BYTES


def _same(old: Entry | None, new: Entry | None) -> bool:
    return (old and old[:2]) == (new and new[:2])
