"""Trees that are backed by git's objects or by the disk."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.tree import (
    CHUNK_BYTES,
    EXECUTABLE,
    FILE,
    HEAD_BYTES,
    SPECIAL,
    SUBMODULE,
    SYMLINK,
    Blob,
    Entry,
    blob_id,
    is_within,
    join,
    only_containing,
    only_links,
)
from flightrules.repo.files import unreadable
from flightrules.repo.git import Git, fields

_FOLDER = "040000"
MOST_PATHSPECS = 200  # Git tries every pathspec on every entry, so past a few a whole listing is quicker.


class ObjectStore:
    """Reads blobs by ID, through one process for any number of them."""

    def __init__(self, git: Git) -> None:
        self._git = git

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        pending = iter(entries.items())
        while batch := list(pending):
            pending = iter(batch)
            request = "".join([entry.oid + "\n" for _, entry in batch]).encode()
            with self._git.stream("cat-file", "--batch", "--buffer", stdin=request) as running:
                readline, read = running.stdout.readline, running.stdout.read
                for path, entry in pending:
                    header = readline().split()
                    if len(header) != 3 or header[1] != b"blob":
                        raise _missing(path, entry, running.stop())
                    size = int(header[2])
                    if size > limit:
                        head = read(min(limit, HEAD_BYTES))
                        yield Blob(path, entry.oid, size, head, partial(self._chunks, entry.oid))
                        break  # Starting again after it is quicker than draining it.
                    data = read(size)
                    if not read(1):
                        raise _missing(path, entry, running.stop())
                    yield Blob(path, entry.oid, size, data)

    def _chunks(self, oid: str) -> Iterator[bytes]:
        with self._git.stream("cat-file", "blob", oid) as running:
            while chunk := running.stdout.read(CHUNK_BYTES):
                yield chunk
            running.output()


def file_chunks(file: str) -> Iterator[bytes]:
    try:
        with open(file, "rb") as opened:
            while chunk := opened.read(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise _unreadable(file, error) from None


def _missing(path: str, entry: Entry, said: str) -> FlightRulesError:
    message = f"git cannot read this file's content ({entry.oid[:12]}); the clone is partial or damaged"
    fix = "make its remote reachable and run `git fetch --refetch`, or clone again"
    return FlightRulesError(Problem("unreadable", message, path, fix=fix, details=tuple(said.splitlines()[:5])))


class CommitTree(ObjectStore):
    def __init__(self, git: Git, commit: str) -> None:
        super().__init__(git)
        self.commit = commit
        self._folders: dict[str, dict[str, Entry]] = {}
        self._asked: dict[str, Entry | None] = {}
        self._links: Mapping[str, Entry] | None = None

    def entries(self, folder: str = "") -> Mapping[str, Entry]:
        if folder not in self._folders:
            if (listing := self._listing_with(folder)) is None:
                self._folders[folder] = self._list("-r", self.commit, "--", *filter(None, [folder]))
            else:
                return {path: entry for path, entry in listing.items() if is_within(path, folder)}
        return self._folders[folder]

    def find(self, paths: Collection[str]) -> Mapping[str, Entry]:
        unknown = [path for path in paths if path not in self._asked and self._listing_with(path) is None]
        if len(unknown) > MOST_PATHSPECS:
            self.entries()
        elif unknown:
            listed = self._list(self.commit, "--", *unknown)
            self._asked |= {path: listed.get(path) for path in unknown}
        found = {path: (self._listing_with(path) or self._asked).get(path) for path in paths}
        return {path: entry for path, entry in found.items() if entry}

    def links(self) -> Mapping[str, Entry]:
        if self._links is None and "" in self._folders:
            self._links = only_links(self._folders[""])
        if self._links is None:
            # Few of the rows are links, so picking them out costs far less than reading the listing.
            rows = re.findall(rb"\x00120000 blob (\w+)\t([^\x00]*)", self._rows)
            self._links = {os.fsdecode(path): Entry(SYMLINK, oid.decode()) for oid, path in rows}
        return self._links

    @cached_property
    def _rows(self) -> bytes:
        return b"\0" + self._git.run("ls-tree", "-rz", "--full-tree", self.commit)

    def containing(self, texts: Collection[str]) -> Mapping[str, Entry]:
        if "" in self._folders or "" in texts:
            return only_containing(self.entries(), texts)
        rows, found = self._rows, {}
        for text in map(os.fsencode, texts):
            position = 0
            while (position := rows.find(text, position)) >= 0:
                start, position = rows.rfind(b"\0", 0, position) + 1, rows.find(b"\0", position)
                details, _, path = os.fsdecode(rows[start:position]).partition("\t")
                found[path] = Entry(details[:6], details.rpartition(" ")[2])
        return only_containing(found, texts)

    def folders(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that are folders."""
        named = paths if len(paths) <= MOST_PATHSPECS else ()
        listed = (
            self._git.run("ls-tree", "-z", "--full-tree", "-rd", "--name-only", self.commit, "--", *named)
            if paths
            else b""
        )
        return set(fields(listed)).intersection(paths)

    def _listing_with(self, path: str) -> dict[str, Entry] | None:
        return next((listing for folder, listing in self._folders.items() if is_within(path, folder)), None)

    def _list(self, *arguments: str) -> dict[str, Entry]:
        listed = {}
        modes: dict[str, str] = {}
        for row in fields(self._git.run("ls-tree", "-z", "--full-tree", *arguments)):
            details, _, path = row.partition("\t")
            mode, _, oid = details.split(" ")
            if mode != _FOLDER:
                listed[path] = Entry(modes.setdefault(mode, mode), oid)
        return listed


_UNREAD_FILE = Entry(FILE, "", stored=False)


def disk_mode(status: os.stat_result) -> str:
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return SYMLINK if stat.S_ISLNK(status.st_mode) else SPECIAL


class DiskTree:
    """A folder as it is, whatever git ignores. A nested repository is a submodule. Listings show no execute bit."""

    def __init__(self, root: str, object_format: str = "sha1") -> None:
        self._root, self._object_format = root.rstrip("/") + "/", object_format

    def entries(self, folder: str = "") -> Mapping[str, Entry]:
        if folder and (mode := self._mode(folder, {})) != _FOLDER:
            return {folder: Entry(mode, "", stored=False)} if mode else {}
        listed: dict[str, Entry] = {}
        pending = [folder]
        while pending:
            current = pending.pop()
            try:
                with os.scandir(self._root + current) as scan:
                    children = {child.name: child for child in scan}
            except OSError as error:
                raise _unreadable(current, error) from None
            if children.pop(".git", None) and current:
                listed[current] = Entry(SUBMODULE, "", stored=False)
                continue
            start = join(current, "") + "/" * bool(current)
            for name, child in children.items():
                if child.is_file(follow_symlinks=False):
                    listed[start + name] = _UNREAD_FILE
                elif child.is_dir(follow_symlinks=False):
                    pending.append(start + name)
                else:
                    listed[start + name] = Entry(SYMLINK if child.is_symlink() else SPECIAL, "", stored=False)
        return listed

    def find(self, paths: Collection[str]) -> Mapping[str, Entry]:
        known: dict[str, str | None] = {}
        modes = {path: self._mode(path, known) for path in paths}
        return {path: Entry(mode, "", stored=False) for path, mode in modes.items() if mode and mode != _FOLDER}

    def _mode(self, path: str, known: dict[str, str | None]) -> str | None:
        """None for what is absent, or could only be reached through a symlink or a submodule."""
        if path not in known:
            parent = path.rpartition("/")[0]
            known[path] = self._own_mode(path) if not parent or self._mode(parent, known) == _FOLDER else None
        return known[path]

    def _own_mode(self, path: str) -> str | None:
        try:
            mode = disk_mode(os.lstat(self._root + path))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _unreadable(path, error) from None
        return SUBMODULE if mode == _FOLDER and os.path.lexists(f"{self._root}{path}/.git") else mode

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        for path, entry in entries.items():
            try:
                size, data = self._content(self._root + path, entry, limit)
            except OSError as error:
                raise _unreadable(path, error) from None
            if len(data) == size:
                yield Blob(path, entry.oid or blob_id(data, self._object_format), size, data)
            else:
                yield Blob(path, entry.oid, size, data, partial(file_chunks, self._root + path))

    def links(self) -> Mapping[str, Entry]:
        return only_links(self.entries())

    def containing(self, texts: Collection[str]) -> Mapping[str, Entry]:
        return only_containing(self.entries(), texts)

    @staticmethod
    def _content(file: str, entry: Entry, limit: int) -> tuple[int, bytes]:
        if entry.mode == SYMLINK:
            target = os.fsencode(os.readlink(file))
            return len(target), target
        # The flags hold even if the file became a symlink or a FIFO since it was listed.
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(0, "it is not a regular file")
            if status.st_size > limit:
                return status.st_size, os.read(descriptor, min(limit, HEAD_BYTES))
            data = os.read(descriptor, status.st_size)
            if len(data) != status.st_size:
                raise OSError(0, "it changed while it was read")
            return len(data), data
        finally:
            os.close(descriptor)


def _unreadable(path: str, error: OSError) -> FlightRulesError:
    return unreadable(path or ".", error, "check its permissions, and run again")
