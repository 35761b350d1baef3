"""Checkouts of our own, for running a gate on a tree that the user's disk does not hold."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

from flightrules.model.tree import CHUNK_BYTES, REGULAR, SUBMODULE, Blob, Entry, Tree, layers, with_content
from flightrules.repo.attributes import CONVERTS, attribute_files, conversions, under_attributes
from flightrules.repo.borrowing import Lender, environments_that_see
from flightrules.repo.git import ISOLATED, Git, GitFailed, fields, quoted_lines, terminated
from flightrules.repo.kept import kept_folder, may_keep_things
from flightrules.repo.lfs import LfsStore
from flightrules.repo.merge import IDENTITY, update_index
from flightrules.repo.repository import Repository
from flightrules.repo.trees import CommitTree, ObjectStore

# This file outranks every .gitattributes, so the tree's own cannot transform a file.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !export-ignore !export-subst"
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "core.fsmonitor=false",
)
_DAY_ONE = {"GIT_AUTHOR_DATE": "2000-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2000-01-01T00:00:00Z"}


def _write_blob(file: str, blob: Blob) -> None:
    with open(file, "wb") as opened:
        opened.writelines(blob.chunks())


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


class Scratch:
    """A git work tree that can read all of the repository's history, and shares nothing that it can write."""

    def __init__(self, repository: Repository, folder: str) -> None:
        self._repository, self._folder = repository, folder
        self.root = f"{folder}/tree"
        self._git = Git(self.root, ISOLATED | IDENTITY | _DAY_ONE | {"GIT_CEILING_DIRECTORIES": folder}, _SETTINGS)

    def _prepare(self) -> None:
        """Start git's folder afresh, whatever an earlier gate did there. Only the index is worth keeping."""
        os.makedirs(f"{self.root}/.git", exist_ok=True)
        for name in set(os.listdir(f"{self.root}/.git")) - {"index"}:
            _remove(f"{self.root}/.git/{name}")
        self._git.run("init", "--quiet", "--template=", f"--object-format={self._repository.object_format}")
        self._write("objects/info/alternates", self._repository.objects_dir)
        if self._repository.is_shallow:
            shutil.copyfile(self._repository.shallow_file, f"{self.root}/.git/shallow")

    def _write(self, name: str, text: str) -> None:
        path = f"{self.root}/.git/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(os.fsencode(text))

    def checkout(self, tree: Tree, head: str | Tree, *, trusts_attributes: bool) -> str:
        """Make the index and the files exactly `tree`, touching only what differs from the last one.

        HEAD becomes `head`, or a commit of it if it is a tree, and is returned. Unless the tree's attributes are
        trusted, none can hide a file from `git grep`.
        """
        try:
            return self._checkout(tree, head, trusts_attributes)
        except (GitFailed, OSError):
            # An earlier run may have been cut short, or a partial clone may lack some of the files.
            shutil.rmtree(self.root, ignore_errors=True)
            fetch_missing(self._repository, tree)
            return self._checkout(tree, head, trusts_attributes)

    def _checkout(self, tree: Tree, head: str | Tree, trusts_attributes: bool) -> str:
        self._prepare()
        self._write("info/attributes", _ATTRIBUTES + ("\n" if trusts_attributes else " !diff\n"))
        if not isinstance(head, str):
            self._lay_out(head)
            head = self._git.text("commit-tree", "-m", "before", self._git.text("write-tree"))
        self._lay_out(tree)
        self._write("HEAD", f"{head}\n")
        return head

    def _lay_out(self, tree: Tree) -> None:
        bottom, laid = layers(tree)
        if isinstance(bottom, CommitTree):
            self._git.run("read-tree", "--reset", "-u", bottom.commit)
        else:
            self._git.run("read-tree", "--empty")
            laid = dict(tree.entries())
        laid |= self._store(tree, {path: entry for path, entry in laid.items() if entry and not entry.stored})
        if laid:
            update_index(self._git, laid, self._repository.id_length)
        self._git.run("clean", "-ffdxq")
        if written := [path for path, entry in laid.items() if entry]:
            self._git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=terminated(written))

    def convert(self, base: Tree) -> None:
        """Make the files what a checkout gives under the base's attributes: smudged, re-encoded or CRLF."""
        files = attribute_files(base)
        if not any(CONVERTS.search(blob.data) for blob in base.read(files, CHUNK_BYTES)):
            return
        rows = (row.partition("\t") for row in fields(self._git.run("ls-files", "--stage", "-z")))
        index = {path: Entry(details[:6], details[7:-2]) for details, _, path in rows if details[:6] in REGULAR}
        with under_attributes(self._repository, files, f"{self.root}/.git/objects") as git:
            converted = conversions(git, [path for path in index if not path.endswith(".gitattributes")])
            # The LFS filter would download what is missing, so those files are copied from its store instead.
            in_lfs = {path: index[path] for path, said in converted.items() if said.get("filter") == "lfs"}
            if others := {path: index[path] for path in converted if path not in in_lfs}:
                update_index(git, others, self._repository.id_length)
                git.run(
                    "checkout-index", "--force", f"--prefix={self.root}/", "-z", "--stdin", stdin=terminated(others)
                )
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

    def borrow(self, folders: Collection[str], env: Mapping[str, str]) -> dict[str, str]:
        """Lend it ignored folders of the checkout. Returns `env`, with no way left in it to the checkout's code."""
        checkout, beside = self._repository.root, f"{self._folder}/environments"
        _remove(beside)
        borrowed = {f"{checkout}/{folder}" for folder in folders}
        others = [one for one in environments_that_see(checkout, env.get("PATH", "")) if one not in borrowed]
        moves = {environment: f"{beside}/{number}" for number, environment in enumerate(others)}
        lender = Lender(checkout, self.root, moves)
        self._write("info/exclude", "".join(f"/{folder}\n" for folder in folders))
        for source, target in (*moves.items(), *((source, lender.moved(source)) for source in sorted(borrowed))):
            if os.path.realpath(os.path.dirname(target)) != os.path.dirname(target) or not os.path.exists(source):
                continue
            with suppress(OSError):
                os.rmdir(target)  # A submodule is checked out as an empty folder.
            if not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                lender.lend(source, target)

        def moved(path: str) -> str:
            return lender.moved(path) if os.path.lexists(lender.moved(path)) else path

        return {name: os.pathsep.join(map(moved, value.split(os.pathsep))) for name, value in env.items()}


def fetch_missing(repository: Repository, tree: Tree) -> None:
    """Have a partial clone fetch a tree's files in one go, as a checkout there would."""
    git, (bottom, laid) = repository.git, layers(tree)
    promisors = git.text("config", "--get-regexp", r"^remote\..*\.promisor$", "true", ok=(0, 1)).splitlines()
    if promisors and isinstance(bottom, CommitTree):
        listed = git.text("rev-list", "--objects", "--missing=print", f"{bottom.commit}^{{tree}}").splitlines()
        if missing := "".join(f"{row[1:]}\n" for row in listed if row.startswith("?")):
            remote = promisors[0].removeprefix("remote.").rpartition(".promisor")[0]
            options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
            git.run("-c", "fetch.negotiationAlgorithm=noop", "fetch", remote, *options, stdin=missing.encode())
        stored = "".join(
            f"{entry.oid}\n" for entry in laid.values() if entry and entry.stored and entry.mode != SUBMODULE
        )
        git.run("cat-file", "--batch-check", stdin=stored.encode())


class ScratchPool:
    """Scratch trees, each used by one job at a time. Closing the pool removes all but those kept for a later run."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._idle: list[Scratch] = []
        self._home = tempfile.TemporaryDirectory(prefix="flightrules-", ignore_cleanup_errors=True)

    def folder(self) -> str:
        """A new empty folder that lasts as long as the pool."""
        return os.path.realpath(tempfile.mkdtemp(dir=self._home.name))

    @contextmanager
    def scratch(self, *, worth_keeping: bool) -> Iterator[Scratch]:
        with ExitStack() as stack:
            if worth_keeping and may_keep_things(self.repository) and (folder := self._lock_kept_folder(stack)):
                yield Scratch(self.repository, folder)
                return
        scratch = None
        with suppress(IndexError):
            scratch = self._idle.pop()
        scratch = scratch or Scratch(self.repository, self.folder())
        yield scratch
        self._idle.append(scratch)

    def _lock_kept_folder(self, stack: ExitStack) -> str | None:
        """None if the cache cannot be written to."""
        with suppress(OSError):
            home = kept_folder(self.repository, "scratch")
            for number in count():
                os.makedirs(f"{home}/{number}", exist_ok=True)
                lock = os.open(f"{home}/{number}", os.O_RDONLY)
                stack.callback(os.close, lock)
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return f"{home}/{number}"
        return None

    def close(self) -> None:
        self._home.cleanup()
