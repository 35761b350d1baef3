"""A set of files: a commit, a folder on disk, the index, or a mix of them."""

import hashlib
import posixpath
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
SPECIAL = "special"  # A FIFO, socket or device. Git has no mode for these.
REGULAR = (FILE, EXECUTABLE)
KIND_NAMES = {SYMLINK: "a symlink", SUBMODULE: "a submodule", SPECIAL: "a FIFO, socket or device"}

HEAD_BYTES = 8000
CHUNK_BYTES = 2**20


class Entry(NamedTuple):
    mode: str
    oid: str
    """Git's ID for the content, or empty where only reading the file would tell."""
    stored: bool = True
    """Whether the repository's object store holds the content."""


class Blob(NamedTuple):
    path: str
    oid: str
    size: int
    data: bytes
    """All of the content or, for a file over the reader's limit, its first HEAD_BYTES at most."""
    stream: Callable[[], Iterator[bytes]] | None = None
    """For a file over the limit: all of its content, CHUNK_BYTES at a time."""

    def chunks(self) -> Iterator[bytes]:
        return self.stream() if self.stream else iter([self.data])

    @property
    def whole(self) -> bool:
        return len(self.data) == self.size


class Contents(Protocol):
    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        """The content of these entries, in their order and one at a time. A symlink's is its target."""


class Tree(Contents, Protocol):
    """Paths are relative and use `/`. Folders are implied. No symlink is ever followed."""

    def entries(self, folder: str = "") -> Mapping[str, Entry]:
        """Every file at or below `folder`."""

    def find(self, paths: Collection[str]) -> Mapping[str, Entry]:
        """Those of these exact paths that are files."""

    def links(self) -> Mapping[str, Entry]:
        """Every symlink."""

    def containing(self, texts: Collection[str]) -> Mapping[str, Entry]:
        """The files whose path holds any of the texts. For a few of many, this is far quicker than a listing."""


def only_containing(entries: Mapping[str, Entry], texts: Collection[str]) -> dict[str, Entry]:
    return {path: entry for path, entry in entries.items() if any(text in path for text in texts)}


def only_links(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    return {path: entry for path, entry in entries.items() if entry.mode == SYMLINK}


def read_from_either(
    entries: Mapping[str, Entry], limit: int, usual: Contents, other: Contents, in_other: Container[str]
) -> Iterator[Blob]:
    """Read from two sources, each asked once, keeping the order of `entries`."""
    theirs = {path: entry for path, entry in entries.items() if path in in_other}
    if not theirs:
        return usual.read(entries, limit)
    ours = {path: entry for path, entry in entries.items() if path not in theirs}
    usual_blobs, other_blobs = usual.read(ours, limit), other.read(theirs, limit)
    return (next(other_blobs if path in theirs else usual_blobs) for path in entries)


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def at_and_above(folder: str) -> list[str]:
    return [folder, *ancestors(folder), ""] if folder else [""]


def link_target(link: Blob) -> str | None:
    """The path that a symlink names, or None if that is the root or lies outside it."""
    target = posixpath.normpath(
        posixpath.join(posixpath.dirname(link.path), link.data.decode(errors="surrogateescape"))
    )
    return None if target.split("/")[0] in ("", ".", "..") else target


def with_content(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """All but submodules, which have nothing to read."""
    return {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}


def read_files(tree: Tree, paths: Collection[str], limit: int) -> Iterator[Blob]:
    """The content of those paths that are regular files."""
    return tree.read({path: entry for path, entry in tree.find(paths).items() if entry.mode in REGULAR}, limit)


class MemoryTree:
    def __init__(self, files: Mapping[str, bytes], modes: Mapping[str, str] | None = None) -> None:
        self._files = files
        self._entries = {
            path: Entry((modes or {}).get(path, FILE), blob_id(data), stored=False) for path, data in files.items()
        }

    def entries(self, folder: str = "") -> Mapping[str, Entry]:
        return {path: entry for path, entry in self._entries.items() if is_within(path, folder)}

    def find(self, paths: Collection[str]) -> Mapping[str, Entry]:
        return {path: self._entries[path] for path in paths if path in self._entries}

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        for path, entry in entries.items():
            data = self._files[path]
            if len(data) <= limit:
                yield Blob(path, entry.oid, len(data), data)
            else:
                yield Blob(path, entry.oid, len(data), data[:HEAD_BYTES], [data].__iter__)

    def links(self) -> Mapping[str, Entry]:
        return only_links(self._entries)

    def containing(self, texts: Collection[str]) -> Mapping[str, Entry]:
        return only_containing(self._entries, texts)


class _Overlay:
    def __init__(self, tree: Tree, other: Contents, laid: Mapping[str, Entry | None]) -> None:
        self._tree, self._other = tree, other
        self._laid = {path: entry for path, entry in laid.items() if entry}
        # A file or symlink that stands where a laid file needs a folder has to give way.
        self._hidden = {folder for path in self._laid for folder in ancestors(path)}.union(laid)

    def entries(self, folder: str = "") -> Mapping[str, Entry]:
        kept = {path: entry for path, entry in self._tree.entries(folder).items() if path not in self._hidden}
        return kept | {path: entry for path, entry in self._laid.items() if is_within(path, folder)}

    def find(self, paths: Collection[str]) -> Mapping[str, Entry]:
        kept = self._tree.find([path for path in paths if path not in self._hidden])
        return {**kept, **{path: self._laid[path] for path in paths if path in self._laid}}

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        return read_from_either(entries, limit, self._tree, self._other, self._laid)

    def links(self) -> Mapping[str, Entry]:
        kept = {path: entry for path, entry in self._tree.links().items() if path not in self._hidden}
        return kept | only_links(self._laid)

    def containing(self, texts: Collection[str]) -> Mapping[str, Entry]:
        kept = {path: entry for path, entry in self._tree.containing(texts).items() if path not in self._hidden}
        return kept | only_containing(self._laid, texts)


def layers(tree: Tree) -> tuple[Tree, dict[str, Entry | None]]:
    """The tree at the bottom of any overlays, and all that they lay on it."""
    if not isinstance(tree, _Overlay):
        return tree, {}
    bottom, laid = layers(tree._tree)
    return bottom, laid | dict.fromkeys(tree._hidden) | tree._laid


def lay(tree: Tree, other: Contents, entries: Mapping[str, Entry | None]) -> Tree:
    """`tree`, but with these entries, whose content `other` has. None takes a path away."""
    return _Overlay(tree, other, entries) if entries else tree


def overlay(tree: Tree, other: Tree, paths: Collection[str]) -> Tree:
    """`tree`, but with `paths` as `other` has them; one that `other` lacks is absent."""
    found = other.find(paths) if paths else {}
    return lay(tree, other, {path: found.get(path) for path in paths})


class Edit(NamedTuple):
    old: Entry | None
    new: Entry | None


class Change(NamedTuple):
    """Two trees and every path at which they differ. A rename is a deletion and an addition."""

    before: Tree
    after: Tree
    edits: Mapping[str, Edit]

    def olds(self, paths: Iterable[str]) -> dict[str, Entry]:
        return {path: old for path in paths if (old := self.edits[path].old)}

    def news(self, paths: Iterable[str]) -> dict[str, Entry]:
        return {path: new for path in paths if (new := self.edits[path].new)}

    @property
    def submodules(self) -> list[str]:
        return [path for path, edit in self.edits.items() if any(side and side.mode == SUBMODULE for side in edit)]


def edits_between(old: Mapping[str, Entry], new: Mapping[str, Entry]) -> dict[str, Edit]:
    paths = sorted(old.keys() | new.keys())
    return {path: Edit(old.get(path), new.get(path)) for path in paths if old.get(path) != new.get(path)}
