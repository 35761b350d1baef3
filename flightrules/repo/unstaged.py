"""Files of the working tree as git would store them, so that staging one changes no verdict."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from flightrules.model.tree import REGULAR, Blob, Entry, read_from_either
from flightrules.repo.git import Git, quoted_lines
from flightrules.repo.repository import Repository
from flightrules.repo.trees import ObjectStore


class UnstagedFiles:
    """A file is read from the disk if that gives the ID that git gave it, and otherwise through git's filters."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._filtered: dict[str, str] = {}
        """The ID of each file that has been put through the filters, into a store of our own."""

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        for done, blob in enumerate(self._repository.disk.read(entries, limit)):
            entry = entries[blob.path]
            if entry.mode in REGULAR and self._id_on_disk(blob) != entry.oid:
                # Where one file is filtered most are, so the rest go to git together.
                yield from self._read_filtered(dict(islice(entries.items(), done, None)), limit)
                return
            yield blob

    def _id_on_disk(self, blob: Blob) -> str:
        digest = hashlib.new(self._repository.object_format, b"blob %d\0" % blob.size, usedforsecurity=False)
        for chunk in blob.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def _read_filtered(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        if fresh := [path for path, entry in entries.items() if entry.mode in REGULAR and path not in self._filtered]:
            ids = self._git.text("hash-object", "-w", "--stdin-paths", stdin=quoted_lines(fresh))
            self._filtered |= zip(fresh, ids.split(), strict=True)
        stored = {path: entry._replace(oid=self._filtered.get(path, entry.oid)) for path, entry in entries.items()}
        return read_from_either(stored, limit, self._repository.disk, ObjectStore(self._git), self._filtered)

    @cached_property
    def _git(self) -> Git:
        import shutil
        import tempfile
        import weakref

        folder = tempfile.mkdtemp(prefix="flightrules-")
        git = self._repository.with_objects_in(folder, ["core.safecrlf=false", "core.compression=1"])
        weakref.finalize(git, shutil.rmtree, folder, ignore_errors=True)
        return git
