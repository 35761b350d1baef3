"""What the history of a branch says of its decisions."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

from flightrules.decisions.format import MAX_DECISION_BYTES, Decision, Waived
from flightrules.model.content import WHOLE_FILE_BYTES, read_lines
from flightrules.model.findings import line_mark
from flightrules.model.pack import Pack
from flightrules.model.tree import REGULAR, Entry, read_files
from flightrules.policy.following import Step
from flightrules.repo.changes import commit_edits
from flightrules.repo.history import BlobCache, Commit, as_change, history
from flightrules.repo.repository import Repository
from flightrules.repo.trees import MOST_PATHSPECS

_READ_AHEAD_BYTES = 16 * 2**20


class LandedDecisions:
    def __init__(self, repository: Repository, commit: str, pack: Pack) -> None:
        self._repository, self._commit, self._pack = repository, commit, pack

    @cached_property
    def _landings(self) -> dict[bytes, Commit]:
        """The commit that first brought each decision, deleted or not, by what was signed."""
        landings: dict[bytes, Commit] = {}
        folder: str | None = self._pack.path("decisions")
        start: str | None = self._commit
        while folder and start:
            commits = history(self._repository, start, folders=[folder])
            first: dict[Entry, Commit] = {}
            for commit in commits:
                for edit in commit.edits.values():
                    if edit.new and edit.new.mode in REGULAR:
                        first.pop(edit.new, None)  # So that the oldest come last.
                        first[edit.new] = commit
            blobs = self._repository.objects.read({entry.oid: entry for entry in first}, MAX_DECISION_BYTES)
            by_id = {entry.oid: commit for entry, commit in first.items()}
            for blob in blobs:
                with suppress(ValueError):
                    landings[Decision.parse(blob.data).signed_bytes] = by_id[blob.oid]
            folder, start = (self._moved_from(commits[-1]), commits[-1].parent) if commits else (None, None)
        return landings

    def _moved_from(self, commit: Commit) -> str | None:
        """Where the decisions were, if the commit that made their folder moved the pack."""
        if commit.parent is None:
            return None
        arrived = {edit.new for edit in commit.edits.values()}
        edits = commit_edits(self._repository.git, commit.parent, commit.id)
        gone = (path for path, (old, new) in edits.items() if old in arrived and not new)
        return next((folder for folder in map(posixpath.dirname, gone) if folder.endswith("decisions")), None)

    def has_landed(self, decision: Decision) -> bool:
        return decision.signed_bytes in self._landings

    def is_spent(self, decision: Decision, waived: Waived) -> bool:
        """Whether a waived line was in its file when the waiver landed, and has left it since."""
        landing = self._landings.get(decision.signed_bytes)
        return bool(landing and self._has_line(landing.id, waived) and not self._has_line(self._commit, waived))

    def _has_line(self, commit: str, waived: Waived) -> bool:
        for blob in read_files(self._repository.tree(commit), [waived.path], WHOLE_FILE_BYTES):
            return not waived.mark or waived.mark in map(line_mark, read_lines(blob, [range(2**32)]).values())
        return False

    def is_cut_short(self, waiver: Decision) -> bool:
        """Whether the clone is too shallow to say where a waiver's code has gone."""
        landing = self._landings.get(waiver.signed_bytes) if self._repository.is_shallow else None
        if not (landing and landing.parent is None):
            return False
        return not all(self._has_line(landing.id, waived) for waived in waiver.findings)

    def steps(self, waivers: Collection[Decision], paths: Collection[str], start: str | None) -> Iterator[Step]:
        landed: dict[str, set[bytes]] = defaultdict(set)
        for waiver in waivers:
            if landing := self._landings.get(waiver.signed_bytes):
                landed[landing.id].add(waiver.signed_bytes)
        if not landed:
            return
        # Of commits along one line of first parents, the merge base is the oldest.
        oldest = self._repository.git.text("merge-base", "--octopus", *landed)
        by_commit = {commit.id: commit for commit in self._landings.values()}
        folders = {*paths, *(posixpath.dirname(path) for commit in by_commit.values() for path in commit.edits)}
        commits = history(
            self._repository,
            start or self._commit,
            folders=sorted(folders) if len(folders) <= MOST_PATHSPECS else (),
            since=by_commit[oldest].parent,
            whole=True,
        )
        edits = (edit for commit in commits for path, edit in commit.edits.items() if path in paths)
        cache = BlobCache(self._repository, edits, _READ_AHEAD_BYTES)
        for commit in commits:
            yield Step(as_change(self._repository, commit, cache), commit.parent, landed.get(commit.id, ()))
