"""A change as hunks."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.content import Unsearchable, is_binary, is_wide, pieces, valid_utf8
from flightrules.model.hunks import FileChange
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.text import unix_lines
from flightrules.model.tree import SUBMODULE, Blob, Change, with_content
from flightrules.policy.renames import Origins
from flightrules.repo.patches import hunks

MAX_DIFFED_BYTES = 16 * 2**20

Reader = Callable[[Blob], bytes | None]
"""Gives a file's text, or None if it is binary. It may raise Unsearchable."""


def exact_text(blob: Blob) -> bytes | None:
    """Only CRLF is changed, since a checkout may add that."""
    if is_binary(blob):
        return None
    if not blob.whole:
        raise Unsearchable(f"{blob.path} is over the limit of 16 MiB; take it out of the scope")
    return b"".join(pieces(blob)).replace(b"\r\n", b"\n")


def file_changes(
    change: Change, origin: Origins, paths: Sequence[str], context: int, read: Reader = exact_text
) -> list[FileChange]:
    """In order of path. A rename among `paths` is one change; a file that comes from elsewhere is new."""
    origins = origins_among(origin, paths)
    described: dict[str, FileChange] = {}

    def texts() -> Iterator[tuple[str, bytes, bytes]]:
        for path, old, new in pairs(change, origins):
            facts, unreadable = list(_facts(change, path, origins[path])), None
            try:
                before, after = read(old) if old else b"", read(new) if new else b""
            except Unsearchable as cause:
                before, after, unreadable = None, None, str(cause) if new else None
            if before is None or after is None:
                facts.append(f"not text: {old.oid if old else 'absent'} -> {new.oid if new else 'absent'}")
            described[path] = FileChange(path, tuple(facts), (), unreadable)
            if after is not None:
                yield path, before or b"", after

    for path, found in hunks(texts(), context):
        described[path] = described[path]._replace(hunks=found)
    return sorted(described.values(), key=lambda one: one.path)


def origins_among(origin: Origins, paths: Sequence[str]) -> dict[str, str | None]:
    """What each path was called before, if that is among them. The old name of a renamed file is left out."""
    within = set(paths)
    origins = {path: source if (source := origin(path)) in within else None for path in paths}
    renamed = {source for path, source in origins.items() if source != path}
    return {path: source for path, source in origins.items() if path not in renamed}


def pairs(change: Change, origins: Mapping[str, str | None]) -> Iterator[tuple[str, Blob | None, Blob | None]]:
    """Each path with its content before, at its origin, and after. Two files are held at a time."""
    olds, news = with_content(change.olds(filter(None, origins.values()))), with_content(change.news(origins))
    before, after = change.before.read(olds, MAX_DIFFED_BYTES), change.after.read(news, MAX_DIFFED_BYTES)
    for path, origin in origins.items():
        yield path, next(before) if origin in olds else None, next(after) if path in news else None


def _facts(change: Change, path: str, origin: str | None) -> Iterator[str]:
    old, new = change.edits[origin].old if origin else None, change.edits[path].new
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


def changes_in_scope(rule: Rule, subject: Subject, context: int = 1, read: Reader = exact_text) -> list[FileChange]:
    changes = file_changes(subject.change, subject.origin, subject.changed(rule), context, read)
    real = subject.linked.real_after
    return [
        one._replace(facts=(*one.facts, f"a link to {real[one.path]}"))
        if one.path in real and one.path in subject.stored.edits
        else one
        for one in changes
    ]


def changes_as_version_1(rule: Rule, subject: Subject) -> list[FileChange]:
    """The hunks that a decision of version 1 was signed for: links unfollowed, and any line ending as good as any."""

    def read(blob: Blob) -> bytes | None:
        if is_wide(blob) and not is_binary(blob):
            raise Unsearchable
        text = exact_text(blob)
        return text and valid_utf8(unix_lines(blob.data))

    edits = subject.stored.edits
    judged = [path for path in edits if not subject.exemptions.is_paperwork(path) and path not in subject.reports]
    change = subject.stored._replace(edits={path: edits[path] for path in judged})
    reached = [path for path in change.submodules if Paths((), [path]).witness(rule.scope)]
    return file_changes(change, Origins(change), sorted({*Paths(judged).select([rule.scope]), *reached}), 0, read)
