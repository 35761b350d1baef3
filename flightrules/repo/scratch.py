"""Throwaway checkouts, for running a gate on a tree that the user's disk does not hold."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from flightrules.model.tree import CHUNK_BYTES, REGULAR, Blob, Entry, Tree, with_content
from flightrules.repo.attributes import attribute_files, conversions, under_attributes
from flightrules.repo.git import ISOLATED, Git, fields, quoted_lines
from flightrules.repo.lfs import LfsStore
from flightrules.repo.merge import IDENTITY, update_index
from flightrules.repo.repository import Repository
from flightrules.repo.trees import ObjectStore

# This file outranks every .gitattributes, so the tree's own cannot transform a file or hide it from `git grep`.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff !export-ignore !export-subst\n"
_SETTINGS = ("core.hooksPath=/dev/null", "core.excludesFile=/dev/null", "core.fsmonitor=false")
_DAY_ONE = {"GIT_AUTHOR_DATE": "2000-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2000-01-01T00:00:00Z"}


def _write_blob(file: str, blob: Blob) -> None:
    with open(file, "wb") as opened:
        opened.writelines(blob.chunks())


class Scratch:
    """A git work tree that can read all of the repository's history, and shares nothing that it can write."""

    def __init__(self, repository: Repository, folder: str) -> None:
        self._repository, self._folder = repository, folder
        self.root = f"{folder}/tree"
        self._index: dict[str, Entry] = {}
        os.makedirs(self.root)
        self._git = Git(self.root, ISOLATED | IDENTITY | _DAY_ONE, _SETTINGS)
        self._git.run("init", "--quiet", "--template=", f"--object-format={repository.object_format}")
        self._write("objects/info/alternates", repository.objects_dir)
        self._write("info/attributes", _ATTRIBUTES)
        if repository.is_shallow:
            shutil.copyfile(repository.shallow_file, f"{self.root}/.git/shallow")

    def _write(self, name: str, text: str) -> None:
        path = f"{self.root}/.git/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(os.fsencode(text))

    def checkout(self, tree: Tree, head: str | None, borrow: Collection[str] = ()) -> None:
        """Make the index and the files exactly `tree`, touching only what differs from the last one."""
        wanted = dict(tree.entries())
        wanted |= self._store(tree, {path: entry for path, entry in wanted.items() if not entry.stored})
        rows = (row.partition("\t") for row in fields(self._git.run("ls-files", "--stage", "-z")))
        present = {path: Entry(details[:6], details[7:-2]) for details, _, path in rows}
        updates: dict[str, Entry | None] = dict.fromkeys(present.keys() - wanted.keys())
        updates |= {path: entry for path, entry in wanted.items() if present.get(path) != entry}
        update_index(self._git, updates, self._repository.id_length)
        self._index = wanted
        self._git.run("clean", "-ffdxq")
        self._git.run("checkout-index", "--all", "--force", "--index")
        if head:
            self._git.run("update-ref", "--no-deref", "HEAD", head)
        self._link(borrow)

    def convert(self, base: Tree) -> None:
        """Make the files what a checkout gives under the base's attributes: smudged, re-encoded or CRLF."""
        paths = [path for path, entry in self._index.items() if entry.mode in REGULAR]
        if not (files := attribute_files(base, paths)):
            return
        with under_attributes(self._repository, files, f"{self.root}/.git/objects") as git:
            converted = conversions(git, [path for path in paths if not path.endswith(".gitattributes")])
            # The LFS filter would download what is missing, so those files are copied from its store instead.
            in_lfs = {path: self._index[path] for path, said in converted.items() if said.get("filter") == "lfs"}
            if others := {path: self._index[path] for path in converted if path not in in_lfs}:
                update_index(git, others, self._repository.id_length)
                request = os.fsencode("".join(f"{path}\0" for path in others))
                git.run("checkout-index", "--force", f"--prefix={self.root}/", "-z", "--stdin", stdin=request)
        store = LfsStore(self._repository)
        for pointer in ObjectStore(self._git).read(in_lfs, CHUNK_BYTES):
            if content := store.content(pointer, CHUNK_BYTES):
                _write_blob(f"{self.root}/{pointer.path}", content)

    def _store(self, tree: Tree, loose: Mapping[str, Entry]) -> dict[str, Entry]:
        files = {}
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            for number, blob in enumerate(tree.read(with_content(loose), CHUNK_BYTES)):
                files[blob.path] = f"{folder}/{number}"
                _write_blob(files[blob.path], blob)
            request = quoted_lines(files.values())
            ids = self._git.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=request) if files else ""
        stored = dict(zip(files, ids.split(), strict=True))
        return {path: Entry(entry.mode, stored.get(path, entry.oid)) for path, entry in loose.items()}

    def _link(self, borrow: Collection[str]) -> None:
        self._write("info/exclude", "".join(f"/{folder}\n" for folder in borrow))
        for folder in borrow:
            source, link = f"{self._repository.root}/{folder}", f"{self.root}/{folder}"
            inside = os.path.realpath(os.path.dirname(link)) == os.path.dirname(link)
            if not (inside and os.path.exists(source)):
                continue
            with suppress(OSError):
                os.rmdir(link)  # A submodule is checked out as an empty folder.
            if not os.path.lexists(link):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(source, link)

    def commit(self) -> str:
        """Commit the index, with no parent."""
        return self._git.text("commit-tree", "-m", "before", self._git.text("write-tree"))


class ScratchPool:
    """Scratch trees, each used by one job at a time and then by the next. Closing the pool removes them all."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._idle: list[Scratch] = []
        self._home = tempfile.TemporaryDirectory(prefix="flightrules-", ignore_cleanup_errors=True)

    def folder(self) -> str:
        """A new empty folder that lasts as long as the pool."""
        return os.path.realpath(tempfile.mkdtemp(dir=self._home.name))

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        scratch = None
        with suppress(IndexError):
            scratch = self._idle.pop()
        scratch = scratch or Scratch(self.repository, self.folder())
        yield scratch
        self._idle.append(scratch)

    def close(self) -> None:
        self._home.cleanup()
