"""`limit`, for the change as a whole: `max-changed-lines` and `max-changed-files`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from flightrules.checkers.change_text import origins_among, pairs
from flightrules.checkers.subject import Subject
from flightrules.model.content import is_binary
from flightrules.model.findings import Outcome
from flightrules.model.records import Rule
from flightrules.model.text import count
from flightrules.model.tree import Blob
from flightrules.repo.lfs import size_in_lfs
from flightrules.repo.patches import changed_lines


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    return {rule.id: Outcome(failure=_excess(rule, subject)) for rule in rules}


def _excess(rule: Rule, subject: Subject) -> str | None:
    origins, excesses = _origins(subject.changed(rule), subject), []
    if (most := rule.argument("max-changed-files")) and len(origins) > most:
        excesses.append(f"{count(len(origins), 'file')}, over the limit of {most:,}")
    if (most := rule.argument("max-changed-lines")) and (lines := changed_lines(_texts(origins, subject))) > most:
        excesses.append(f"{count(lines, 'line')}, over the limit of {most:,}")
    return f"it changes {', and '.join(excesses)}; split it into smaller changes" if excesses else None


def _origins(paths: Sequence[str], subject: Subject) -> dict[str, str | None]:
    """A rename is one file, even if only one of its ends is in scope."""
    origin = subject.origin
    ends = (end for path in paths for end in (path, origin(path), origin.successors.get(path)) if end)
    return origins_among(origin, sorted(set(ends)))


def _texts(origins: Mapping[str, str | None], subject: Subject) -> Iterator[tuple[Iterable[bytes], Iterable[bytes]]]:
    for _, old, new in pairs(subject.change, origins):
        if not (old and new and old.oid == new.oid):
            yield _text(old), _text(new)


def _text(blob: Blob | None) -> Iterable[bytes]:
    """A file in LFS has no lines here, so that the count is the same whether or not it was fetched."""
    return () if blob is None or is_binary(blob) or size_in_lfs(blob) is not None else blob.chunks()
