"""A branch's history as a list of changes, from one git process."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from flightrules.model.tree import SUBMODULE, Blob, Edit, Entry
from flightrules.repo.changes import RAW, raw_edit
from flightrules.repo.git import Git, fields
from flightrules.repo.repository import Repository
from flightrules.repo.trees import CommitTree

# These make the listing the same whatever the user has configured for `git log`.
_PLAIN_LOG = (
    "--first-parent",
    "--diff-merges=first-parent",
    "--root",
    "--no-show-signature",
    "--no-color",
    "--no-follow",
)
_FORMAT = "--format=%H %P%x00%cs%x00%an%x00%s"


class Commit(NamedTuple):
    id: str
    parent: str | None
    date: str
    author: str
    subject: str
    edits: dict[str, Edit]


def history(repository: Repository, commit: str, *, most: int = -1, folders: Sequence[str] = ()) -> list[Commit]:
    """Newest first, along first parents, each with what it changed on the branch."""
    listed = iter(
        fields(repository.git.run("log", *_PLAIN_LOG, *RAW, _FORMAT, f"--max-count={most}", commit, "--", *folders))
    )
    commits: list[Commit] = []
    for field in listed:
        if field.lstrip("\n").startswith(":"):
            commits[-1].edits[next(listed)] = raw_edit(field.lstrip("\n"))
        else:
            name, parent, *_ = (*field.split(), None)
            commits.append(Commit(name or "", parent, next(listed), next(listed), next(listed), {}))
    return commits


class BlobCache:
    """Blobs that were read ahead in one go, so that many small changes do not each start a process."""

    def __init__(self, repository: Repository, commits: Sequence[Commit], most_bytes: int) -> None:
        wanted = {
            e.oid: e for commit in commits for edit in commit.edits.values() for e in edit if e and e.mode != SUBMODULE
        }
        self.contents: dict[str, bytes] = {}
        for blob in repository.objects.read(wanted, most_bytes):
            if (most_bytes := most_bytes - blob.size) < 0:
                break
            self.contents[blob.oid] = blob.data


class CachedCommitTree(CommitTree):
    def __init__(self, git: Git, commit: str, cache: BlobCache) -> None:
        super().__init__(git, commit)
        self._contents = cache.contents

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        others = {}
        for path, entry in entries.items():
            data = self._contents.get(entry.oid)
            if data is None or len(data) > limit:
                others[path] = entry
            else:
                yield Blob(path, entry.oid, len(data), data)
        yield from super().read(others, limit)
