"""A change as hunks, for a model to read and for a decision to bind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flightrules.checkers.subject import Subject
from flightrules.model.content import Unsearchable, searchable
from flightrules.model.tree import SUBMODULE, Blob
from flightrules.repo.patches import Hunk, hunks


class FileChange(NamedTuple):
    path: str
    facts: tuple[str, ...]
    """What the hunks do not show: that it is new, renamed, binary, or has another mode."""
    hunks: Sequence[Hunk]
    unreadable: str | None


def file_changes(subject: Subject, paths: Sequence[str], context: int) -> Iterator[FileChange]:
    """In no particular order. A rename among `paths` is one change; a file that comes from elsewhere is new."""
    within = set(paths)
    origins = {path: origin if (origin := subject.origin(path)) in within else None for path in paths}
    sources = {origin for path, origin in origins.items() if origin != path}
    described: dict[str, FileChange] = {}

    def texts() -> Iterator[tuple[str, bytes, bytes]]:
        for path, old, new in subject.read_pairs({path: origins[path] for path in paths if path not in sources}):
            facts, unreadable = list(_facts(subject, path, origins[path])), None
            try:
                before, after = _text(old), _text(new)
            except Unsearchable as cause:
                before, after, unreadable = None, None, str(cause) if new else None
            if before is None or after is None:
                facts.append(f"not text: {old.oid if old else 'absent'} -> {new.oid if new else 'absent'}")
            described[path] = FileChange(path, tuple(facts), (), unreadable)
            if after is not None:
                yield path, before or b"", after

    for path, found in hunks(texts(), context):
        yield described.pop(path)._replace(hunks=found)
    yield from described.values()


def _text(blob: Blob | None) -> bytes | None:
    return searchable(blob) if blob else b""


def _facts(subject: Subject, path: str, origin: str | None) -> Iterator[str]:
    edits = subject.change.edits
    old, new = edits[origin].old if origin else None, edits[path].new
    if new is None:
        yield "deleted"
    elif old is None:
        yield f"added with mode {new.mode}"
    elif old.mode != new.mode:
        yield f"mode {old.mode} -> {new.mode}"
    if origin and origin != path:
        yield f"renamed from {origin}"
    if new and new.mode == SUBMODULE:
        yield f"submodule now at {new.oid}"
