"""Following findings back through history, one change at a time, by the comparison that tells old from new.

No checker is run on the past. A line is followed as a whole where it can be, and otherwise word by word, so that
what became of it is known even after it was split, joined and edited.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from flightrules.model.content import END, START, WHOLE_FILE_BYTES, Lines, read_lines
from flightrules.model.findings import ByFile, Finding
from flightrules.model.tree import REGULAR, Blob, Change, Entry, Tree
from flightrules.policy.novelty import Comparing, Version, new_findings
from flightrules.policy.renames import Origins

_WORD = re.compile(r"\w+")
_MOST_BYTES = 2000  # Of a line, when it is followed word by word.
_OWNER = ""
WHOLE_FILE = 0

Place = tuple[str, int]
"""A path, and a line's number or WHOLE_FILE."""
Content = Callable[[Blob], Blob | None]
"""Gives what a stored file stands for, which differs if it is in LFS."""


def read_whole(tree: Tree, entries: Mapping[str, Entry], content: Content) -> dict[str, Lines]:
    regular = {path: entry for path, entry in entries.items() if entry.mode in REGULAR}
    return {blob.path: read_lines(content(blob), [range(2**32)]) for blob in tree.read(regular, WHOLE_FILE_BYTES)}


class Trail:
    """Where some findings' code stood in one version after another, starting from the newest."""

    def __init__(self, places: Iterable[Place], content: Content) -> None:
        self.at: dict[str, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        """By path and line, the findings that are traced there, by their number among `places`."""
        for number, (path, line) in enumerate(places):
            self.at[path][line].add(number)
        self.edited: set[int] = set()
        """The findings whose line had a word that was not followed."""
        self.born: dict[int, bytes] = {}
        """The findings whose trail ended in the latest step, each with its line there."""
        self._content = content

    def read(self, tree: Tree, entries: Mapping[str, Entry]) -> dict[str, Lines]:
        return read_whole(tree, entries, self._content)

    def step_back(self, change: Change) -> dict[str, Lines]:
        """Go from the version after a change to the one before it. Returns that one's files that hold a place."""
        self.born = {}
        if not (paths := [path for path in self.at if path in change.edits]):
            return {}
        origin, leaving = Origins(change), {path: self.at.pop(path) for path in paths}
        now = self.read(change.after, change.news(paths))
        then = self.read(change.before, change.olds(filter(None, map(origin, paths))))
        moves: dict[Place, set[Place]] = defaultdict(set)
        for path in paths:
            if WHOLE_FILE in leaving[path] and (was := origin(path)):
                moves[path, WHOLE_FILE].add((was, WHOLE_FILE))
        places = [(path, line) for path in paths for line in leaving[path] if line and line in now.get(path, ())]
        for place, earlier in _pair(change, origin, now, then, _same_lines({now[path][n] for path, n in places})):
            moves[place[:2]].add(earlier)
        if rest := [place for place in places if place not in moves]:
            for path, line in self._follow_words(change, origin, now, then, rest, moves):
                self.edited |= leaving[path][line]
        for path, lines in leaving.items():
            for line, findings in lines.items():
                for earlier_path, earlier_line in moves.get((path, line), ()):
                    self.at[earlier_path][earlier_line] |= findings
                if not moves.get((path, line)):
                    self.born |= dict.fromkeys(findings, now.get(path, {}).get(line, b"") if line else b"")
        return {path: lines for path, lines in then.items() if path in self.at}

    def _follow_words(
        self,
        change: Change,
        origin: Origins,
        now: dict[str, Lines],
        then: dict[str, Lines],
        places: list[Place],
        moves: dict[Place, set[Place]],
    ) -> set[Place]:
        """Add to `moves`, and return the places that have a word with no past."""
        words = {place: list(_WORD.finditer(_text(now[place[0]][place[1]]))) for place in places}
        occurrences = _same_words({word[0] for listed in words.values() for word in listed})
        # The code may have come from any file that the change edits. One that lacks a line's longest word is no source.
        longest = {max((word[0] for word in listed), key=len).encode() for listed in words.values() if listed}
        others = {
            path: old for path, (old, _) in change.edits.items() if old and old.mode in REGULAR and path not in then
        }
        for may_have_moved in (False, True):
            if may_have_moved:
                blobs = change.before.read(others, WHOLE_FILE_BYTES)
                sources = [blob.path for blob in blobs if not blob.whole or any(word in blob.data for word in longest)]
                if not sources:
                    break
                then |= self.read(change.before, change.olds(sources))
                now |= self.read(change.after, change.news(sources))
            pairs = dict(_pair(change, origin, now, then, occurrences))
            earlier = {
                place: [pairs.get((*place, word.start() + 1)) for word in listed] for place, listed in words.items()
            }
            if all(map(all, earlier.values())):
                break
        for place, listed in earlier.items():
            moves[place].update(filter(None, listed))
        return {place for place, listed in earlier.items() if not all(listed)}


def _text(line: bytes) -> str:
    return line[:_MOST_BYTES].decode(errors="replace")


_Occurrences = Callable[[str, Lines], list[Finding]]


def _same_lines(wanted: set[bytes]) -> _Occurrences:
    return lambda path, lines: [Finding(path, number, "") for number, line in lines.items() if line in wanted]


def _same_words(wanted: set[str]) -> _Occurrences:
    return lambda path, lines: [
        Finding(path, number, "", word[0], column=word.start() + 1, end_column=word.end() + 1)
        for number, line in lines.items()
        if line not in (START, END)
        for word in _WORD.finditer(_text(line))
        if word[0] in wanted
    ]


def _pair(
    change: Change, origin: Origins, now: Mapping[str, Lines], then: Mapping[str, Lines], occurrences: _Occurrences
) -> Iterator[tuple[tuple[str, int, int], Place]]:
    """Take each occurrence for a finding. Gives the place and column of each old one, and its earlier place."""

    def version(files: Mapping[str, Lines]) -> Version:
        findings: ByFile = {path: {_OWNER: occurrences(path, lines)} for path, lines in files.items()}
        return Version(findings, lambda wanted: map(files.__getitem__, wanted))

    pairs: list[tuple[Finding, Finding]] = []
    new_findings(Comparing(version(now), version(then), change.edits, origin, lambda *pair: pairs.append(pair)))
    return (((new.path, new.line or 0, new.column), (old.path, old.line or 0)) for new, old in pairs)
