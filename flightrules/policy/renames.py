"""Which added file is a deleted one, renamed.

Git can only answer for files that it stores, and by a limit that the user configures. This answers for any two trees.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from flightrules.model.content import MAX_SEARCHED_BYTES
from flightrules.model.tree import SUBMODULE, Change, Entry, Tree

_THRESHOLD = 0.5
_COMMONPLACE = 50  # A phrase in more files than this says nothing about which one a file came from.
_MOST_PHRASES = 256
_SPACES = bytes(byte if chr(byte).isalnum() or byte > 127 or byte == ord("_") else 32 for byte in range(256))


def find_renames(change: Change) -> dict[str, str]:
    """The old path of each renamed file. A deleted file has one successor, so a copy never inherits old findings."""
    added = {path: new for path, (old, new) in change.edits.items() if new and not old and new.mode != SUBMODULE}
    deleted = {path: old for path, (old, new) in change.edits.items() if old and not new and old.mode != SUBMODULE}
    by_content = defaultdict(list)
    for path, entry in sorted(deleted.items(), reverse=True):
        by_content[entry.oid].append(path)
    renames = {path: by_content[entry.oid].pop() for path, entry in sorted(added.items()) if by_content.get(entry.oid)}
    taken = set(renames.values())
    added = {path: entry for path, entry in added.items() if path not in renames}
    deleted = {path: entry for path, entry in deleted.items() if path not in taken}
    for _, path, source in sorted(_similar(change, added, deleted)) if added and deleted else ():
        if path not in renames and source not in taken:
            renames[path] = source
            taken.add(source)
    return renames


def _similar(
    change: Change, added: Mapping[str, Entry], deleted: Mapping[str, Entry]
) -> Iterator[tuple[float, str, str]]:
    holders: dict[int, list[str]] = defaultdict(list)
    sizes = {}
    for path, phrases in _phrases(change.before, deleted):
        sizes[path] = len(phrases)
        for phrase in phrases:
            holders[phrase].append(path)
    for path, phrases in _phrases(change.after, added):
        sources = [holders.get(phrase, ()) for phrase in phrases]
        common = sum(len(found) > _COMMONPLACE for found in sources)
        shared = Counter(source for found in sources if len(found) <= _COMMONPLACE for source in found)
        for source, number in shared.items():
            if (score := (number + common) / max(len(phrases), sizes[source])) >= _THRESHOLD:
                yield -score, path, source


def _phrases(tree: Tree, entries: Mapping[str, Entry]) -> Iterator[tuple[str, list[int]]]:
    """A sample of each file's pairs of neighbouring words, which reformatting leaves alone."""
    from zlib import crc32

    for blob in tree.read(entries, MAX_SEARCHED_BYTES):
        words = blob.data[: 2**20].translate(_SPACES).split()
        yield (
            blob.path,
            sorted({crc32(second, crc32(first)) for first, second in zip([b"", *words], words, strict=False)})[
                :_MOST_PHRASES
            ],
        )
