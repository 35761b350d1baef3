"""Which added file is a deleted one, renamed.

Git can only answer for files that it stores, and by a limit that the user configures. This answers for any two trees.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from zlib import crc32

from flightrules.model.tree import CHUNK_BYTES, SUBMODULE, Change, Entry, Tree

Phrases = Sequence[int]

_THRESHOLD = 0.5
_MOST_SEGMENTS = 6
_COMMONPLACE = 50  # A phrase in more files than this says nothing about which one a file came from.
_MOST_PHRASES = 256
_SPACES = bytes(byte if chr(byte).isalnum() or byte > 127 or byte == ord("_") else 32 for byte in range(256))


def find_renames(change: Change) -> dict[str, str]:
    """The old path of each renamed file. A deleted file has one successor, so a copy never inherits old findings."""
    added = {path: new for path, (old, new) in change.edits.items() if new and not old and new.mode != SUBMODULE}
    deleted = {path: old for path, (old, new) in change.edits.items() if old and not new and old.mode != SUBMODULE}
    renames: dict[str, str] = {}
    if not (added and deleted):
        return renames
    # Among files with the same content, or much the same, the one that kept most of its path is the one meant.
    for path, source in _by_path_ending(added, deleted, lambda entry: entry.oid):
        renames[path] = source
        del added[path], deleted[source]
    if not (added and deleted):
        return renames
    phrases_before, phrases_after = dict(_phrases(change.before, deleted)), dict(_phrases(change.after, added))
    for path, source in _by_path_ending(added, deleted, lambda _: "", least=1):
        ours, theirs = phrases_after[path], phrases_before[source]
        if len(set(ours).intersection(theirs)) >= _THRESHOLD * max(len(ours), len(theirs)):
            renames[path] = source
            del phrases_after[path], phrases_before[source]
    taken = set()
    for _, path, source in sorted(_similar(phrases_after, phrases_before)):
        if path not in renames and source not in taken:
            renames[path] = source
            taken.add(source)
    return renames


def _by_path_ending(
    added: Mapping[str, Entry], deleted: Mapping[str, Entry], sort: Callable[[Entry], str], least: int = 0
) -> list[tuple[str, str]]:
    """Pair files of one sort, those that share the longest ending first. They share `least` segments or more."""
    pairs: dict[str, str] = {}
    taken: set[str] = set()
    for length in range(_MOST_SEGMENTS, least - 1, -1):
        waiting = defaultdict(list)
        for source in sorted(deleted.keys() - taken, reverse=True):
            waiting[sort(deleted[source]), *source.split("/")[::-1][:length]].append(source)
        for path in sorted(added.keys() - pairs.keys()):
            if sources := waiting.get((sort(added[path]), *path.split("/")[::-1][:length])):
                pairs[path] = sources.pop()
                taken.add(pairs[path])
    return list(pairs.items())


def _similar(added: Mapping[str, Phrases], deleted: Mapping[str, Phrases]) -> Iterator[tuple[float, str, str]]:
    holders: dict[int, list[str]] = defaultdict(list)
    for path, phrases in deleted.items():
        for phrase in phrases:
            holders[phrase].append(path)
    for path, phrases in added.items():
        sources = [holders.get(phrase, ()) for phrase in phrases]
        common = sum(len(found) > _COMMONPLACE for found in sources)
        shared = Counter(source for found in sources if len(found) <= _COMMONPLACE for source in found)
        for source, number in shared.items():
            if (score := (number + common) / max(len(phrases), len(deleted[source]))) >= _THRESHOLD:
                yield -score, path, source


def _phrases(tree: Tree, entries: Mapping[str, Entry]) -> Iterator[tuple[str, Phrases]]:
    """A sample of each file's pairs of neighbouring words, which reformatting leaves alone."""
    for blob in tree.read(entries, CHUNK_BYTES):
        words = blob.data.translate(_SPACES).split()
        phrases = {crc32(second, crc32(first)) for first, second in pairwise([b"", *words])}
        yield blob.path, array("L", sorted(phrases)[:_MOST_PHRASES])


class Origins:
    """What each file was called before a change. Renames are looked for only when a new file is asked about."""

    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _renames(self) -> dict[str, str]:
        return find_renames(self._change)

    @cached_property
    def successors(self) -> dict[str, str]:
        """The new path of each file that was renamed."""
        return {source: path for path, source in self._renames.items()}

    def __call__(self, path: str) -> str | None:
        """None for a file that is new."""
        edit = self._change.edits.get(path)
        return path if edit is None or edit.old else self._renames.get(path)
