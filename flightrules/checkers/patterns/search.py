"""Searching many files for many RE2 patterns, in one pass over each file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, islice
from typing import Any, NamedTuple

import re2

_SET_SIZE = 1000
_SET_MEMORY = 16 * 2**20
_MOST_REMEMBERED_BYTES = 8 * 2**20


def _options(by_line: bool, memory: int = 8 * 2**20, bytewise: bool = False) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1 if bytewise else re2.Options.Encoding.UTF8
    options.log_errors, options.never_capture, options.never_nl, options.max_mem = False, True, by_line, memory
    return options


_ATOM = re.compile(r"\\Q.*?(?:\\E|$)|\\x\{\w+\}|\\x\w\w|\\0\d\d|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]|\ufeff")
_CR_OR_MARK = re.compile(r"\\r|\\015|\\x(?i:0d|\{0*(?:d|feff)\})|\ufeff")


@lru_cache(maxsize=16384)
def spans_lines(pattern: str) -> bool:
    """Whether it has a `\\n` outside a character class."""
    return "\\n" in pattern and "\\n" in _ATOM.findall(pattern)


def names_cr_or_mark(pattern: str) -> bool:
    """Whether it looks for a carriage return or a byte-order mark, which other patterns never see."""
    if not _CR_OR_MARK.search(pattern):
        return False
    atoms = (atom for atom in _ATOM.findall(pattern) if not atom.startswith(("[^", "\\Q")))
    return any(_CR_OR_MARK.search(atom.replace("\\\\", "")) for atom in atoms)


def _source(pattern: str, by_line: bool) -> bytes:
    """Line by line, the start and the end of the text are a line's."""
    anchors = {r"\A": "^", r"\z": "$"} if by_line else {}
    return b"(?m)" + re.sub(r"\\Q.*?(?:\\E|$)|\\.", lambda escape: anchors.get(escape[0], escape[0]), pattern).encode()


@lru_cache(maxsize=1024)
def compiled(pattern: str, by_line: bool, bytewise: bool = False) -> Any:
    return re2.compile(_source(pattern, by_line), _options(by_line, bytewise=bytewise))


class Window(NamedTuple):
    """Whole lines of a file."""

    text: bytes
    first_line: int = 1
    is_last: bool = True


def matches(pattern: str, window: Window, *, by_line: bool) -> Iterator[tuple[int, int]]:
    """The first and last line of each match. A line is given once, so its length costs nothing more."""
    search, text = compiled(pattern, by_line).search, window.text
    number, counted = window.first_line, 0
    # Windows overlap for a match that may span lines, so a window's own edges are not taken for the file's.
    position = 1 if not by_line and window.first_line > 1 else 0
    while position < len(text) and (match := search(text, position)):
        start, end = match.span()
        if start == len(text) and text.endswith(b"\n"):
            return  # The end of a file's last line does not begin another.
        if end == len(text) and not (by_line or window.is_last):
            return
        number, counted = number + text.count(b"\n", counted, start), start
        further = 0 if by_line else text.count(b"\n", start, max(start, end - 1))
        yield number, number + further
        position = end if further else text.find(b"\n", start) + 1 or len(text)


def occurs(pattern: str, window: Window) -> bool:
    """Of a pattern that `PatternSet` found in the window, where the file has other windows too."""
    return any(matches(pattern, window, by_line=False))


class PatternSet:
    """Says which of many patterns match a text."""

    def __init__(self, patterns: Sequence[str], *, by_line: bool, bytewise: bool = False) -> None:
        """One that is `bytewise` takes each byte for a character, so the text need not be valid UTF-8."""
        self._by_line, self._bytewise = by_line, bytewise
        chunks = [patterns[start : start + _SET_SIZE] for start in range(0, len(patterns), _SET_SIZE)]
        self._sets = [(chunk, self._compile(chunk)) for chunk in chunks]

    def _compile(self, patterns: Sequence[str]) -> Callable[[bytes], list[int] | None]:
        combined = re2.Set.SearchSet(_options(self._by_line, _SET_MEMORY, self._bytewise))
        try:
            for pattern in patterns:
                combined.Add(_source(pattern, self._by_line))
            # RE2 reports running out of memory as "no match". This always matches, so its absence shows a failure.
            combined.Add(rb"\z")
            combined.Compile()
        except re2.error:
            return lambda _: None
        match: Callable[[bytes], list[int] | None] = combined.Match
        return match

    def matching(self, text: bytes) -> list[str]:
        found = []
        for patterns, match in self._sets:
            indexes = match(text)
            if not indexes or len(patterns) not in indexes:
                found += [
                    pattern for pattern in patterns if compiled(pattern, self._by_line, self._bytewise).search(text)
                ]
            elif len(indexes) > 1:
                found += [patterns[index] for index in indexes if index < len(patterns)]
        return found


Hits = dict[str, list[tuple[int, int]]]


class Search:
    """The lines that each pattern matches."""

    def __init__(self, patterns: Sequence[str], most: int, *, by_line: bool) -> None:
        """`most` bounds the matches of one pattern in one window."""
        self.patterns, self._most, self._by_line = PatternSet(patterns, by_line=by_line), most, by_line

    def hits(self, window: Window, wanted: Callable[[str], object]) -> Iterator[tuple[str, Iterable[tuple[int, int]]]]:
        for pattern in filter(wanted, self.patterns.matching(window.text)):
            yield pattern, islice(matches(pattern, window, by_line=self._by_line), self._most)


class RememberingSearch(Search):
    """For the many versions of a file in a history, which share most lines: only a line not seen before is searched."""

    def __init__(self, patterns: Sequence[str], most: int) -> None:
        super().__init__(patterns, most, by_line=True)
        self._seen: set[bytes] = set()
        self._seen_bytes = 0
        self._matched: dict[bytes, list[str]] = defaultdict(list)

    def hits(self, window: Window, wanted: Callable[[str], object]) -> Iterator[tuple[str, Iterable[tuple[int, int]]]]:
        if len(window.text) > self._most:
            # It could have more matches than are kept, which would spoil the memory.
            yield from super().hits(window, wanted)
            return
        if self._seen_bytes > _MOST_REMEMBERED_BYTES:
            self._seen, self._seen_bytes, self._matched = set(), 0, defaultdict(list)
        lines = window.text.splitlines()
        distinct = set(lines)
        fresh = list(distinct - self._seen)
        unseen = b"\n".join([*fresh, b""])
        self._seen.update(fresh)
        self._seen_bytes += len(unseen)
        for pattern, spans in super().hits(Window(unseen), bool):
            for number, _ in spans:
                self._matched[fresh[number - 1]].append(pattern)
        found: Hits = defaultdict(list)
        if matched := distinct & self._matched.keys():
            for number in compress(count(window.first_line), map(matched.__contains__, lines)):
                for pattern in self._matched[lines[number - window.first_line]]:
                    found[pattern].append((number, number))
        yield from ((pattern, spans) for pattern, spans in found.items() if wanted(pattern))
