"""A branch's history as a list of changes, from one git process."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from flightrules.model.problem import FlightRulesError
from flightrules.model.tree import SUBMODULE, Blob, Change, Edit, Entry, MemoryTree, only_links, read_from_either
from flightrules.repo.changes import RAW, raw_edit
from flightrules.repo.git import Git, fields
from flightrules.repo.repository import Repository
from flightrules.repo.trees import CommitTree, ObjectStore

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


def history(
    repository: Repository,
    commit: str,
    *,
    most: int = -1,
    folders: Sequence[str] = (),
    since: str | None = None,
    whole: bool = False,
) -> list[Commit]:
    """Newest first, along first parents and back to `since`, each with what it changed on the branch.

    Given `folders`, only the commits that edit them, and only those edits unless `whole`.
    """
    options = [*_PLAIN_LOG, *RAW, _FORMAT, f"--max-count={most}", *(["--full-diff"] if whole else [])]
    revisions = [commit, f"^{since}"] if since else [commit]
    listed = iter(fields(repository.git.run("log", *options, *revisions, "--", *folders)))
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

    def __init__(self, repository: Repository, edits: Iterable[Edit], most_bytes: int) -> None:
        wanted = {entry.oid: entry for edit in edits for entry in edit if entry and entry.mode != SUBMODULE}
        self.contents: dict[str, bytes] = {}
        with suppress(FlightRulesError):  # A missing blob matters only to whoever asks for it, who knows its path.
            for blob in repository.objects.read(wanted, most_bytes):
                if (most_bytes := most_bytes - blob.size) < 0:
                    break
                self.contents[blob.oid] = blob.data

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        for path, entry in entries.items():
            yield Blob(path, entry.oid, len(self.contents[entry.oid]), self.contents[entry.oid])


class CachedCommitTree(CommitTree):
    def __init__(self, git: Git, commit: str, cache: BlobCache, links: Mapping[str, Entry] | None = None) -> None:
        """`links` are the commit's symlinks, if those are known."""
        super().__init__(git, commit)
        self._cache, self._links = cache, links

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        contents = self._cache.contents
        cached = {
            path for path, entry in entries.items() if entry.oid in contents and len(contents[entry.oid]) <= limit
        }
        return read_from_either(entries, limit, ObjectStore(self._git), self._cache, cached)


def as_change(
    repository: Repository, commit: Commit, cache: BlobCache, links: Mapping[str, Entry] | None = None
) -> Change:
    """`links` are the symlinks of its parent, if those are known."""
    before = CachedCommitTree(repository.git, commit.parent, cache, links) if commit.parent else MemoryTree({})
    if links is not None:
        kept = {path: entry for path, entry in links.items() if path not in commit.edits}
        links = kept | only_links({path: edit.new for path, edit in commit.edits.items() if edit.new})
    return Change(before, CachedCommitTree(repository.git, commit.id, cache, links), commit.edits)
