"""Files that Git LFS keeps outside git. Nothing here downloads one."""

import os
import re
from collections.abc import Collection
from functools import cached_property

from flightrules.model.tree import FILE, Blob, Entry, Tree
from flightrules.repo.repository import Repository
from flightrules.repo.trees import DiskTree

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\n(?:ext-\d-\w+ sha256:\w{64}\n)*"
    rb"oid sha256:([0-9a-f]{64})\nsize (\d+)\n"
)


def _pointer(blob: Blob) -> re.Match[bytes] | None:
    return _POINTER.fullmatch(blob.data) if blob.size < 1024 else None


def size_in_lfs(blob: Blob) -> int | None:
    """The size of what a pointer stands for, which need not be here. None for any other blob."""
    return int(pointer[2]) if (pointer := _pointer(blob)) else None


class LfsStore:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    @cached_property
    def _objects(self) -> DiskTree:
        shared = self._repository.git.text("rev-parse", "--path-format=absolute", "--git-common-dir")
        return DiskTree(os.path.join(shared, self._repository.config("lfs.storage") or "lfs", "objects"))

    def content(self, blob: Blob, limit: int) -> Blob | None:
        """What a pointer stands for, or None if that is not here. Any other blob stands for itself."""
        if not (pointer := _pointer(blob)):
            return blob
        name = pointer[1].decode()
        place = f"{name[:2]}/{name[2:4]}/{name}"
        if not self._objects.find([place]):
            return None
        (stored,) = self._objects.read({place: Entry(FILE, blob.oid)}, limit)
        return stored._replace(path=blob.path) if stored.size == int(pointer[2]) else None

    def expected(self, base: Tree, paths: Collection[str]) -> set[str]:
        """Those of the paths that the base's attributes put in LFS."""
        from flightrules.repo.attributes import attribute_files, conversions, under_attributes

        if not (files := attribute_files(base)):
            return set()
        with under_attributes(self._repository, files) as git:
            return {path for path, said in conversions(git, paths).items() if said.get("filter") == "lfs"}
