"""Searching many files for many RE2 patterns, in one pass over each file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, islice
from typing import Any

import re2

_SET_SIZE = 1000
_SET_MEMORY = 16 * 2**20
_MOST_REMEMBERED_BYTES = 8 * 2**20


def _options(by_line: bool, memory: int = 8 * 2**20) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl, options.max_mem = False, True, by_line, memory
    return options


def _source(pattern: str, by_line: bool) -> bytes:
    """Line by line, the start and the end of the text are a line's."""
    anchors = {r"\A": "^", r"\z": "$"} if by_line else {}
    return b"(?m)" + re.sub(r"\\Q.*?(?:\\E|$)|\\.", lambda escape: anchors.get(escape[0], escape[0]), pattern).encode()


@lru_cache(maxsize=1024)
def _compiled(pattern: str, by_line: bool) -> Any:
    return re2.compile(_source(pattern, by_line), _options(by_line))


def matching_lines(pattern: str, text: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and content of the line of each match. No match spans two lines."""
    number, start, end, last = 1, 0, -1, (-1, -1)
    line = b""
    for match in _compiled(pattern, True).finditer(text):
        position, stop = match.span()
        # An empty match counts once a line, and the end of a file's last line does not begin another.
        if position == stop and (position <= end or (position == len(text) and text[-1:] in (b"", b"\n"))):
            continue
        if position > end:
            number += text.count(b"\n", start, position)
            start, end = text.rfind(b"\n", 0, position) + 1, text.find(b"\n", position)
            end = len(text) if end < 0 else end
            line = text[start:end]
        if (position, stop) != last:
            yield number, line
        last = position, stop


class PatternSet:
    """Says which of many patterns match a text."""

    def __init__(self, patterns: Sequence[str], *, by_line: bool) -> None:
        self._by_line = by_line
        chunks = [patterns[start : start + _SET_SIZE] for start in range(0, len(patterns), _SET_SIZE)]
        self._sets = [(chunk, self._compile(chunk)) for chunk in chunks]

    def _compile(self, patterns: Sequence[str]) -> Callable[[bytes], list[int] | None]:
        combined = re2.Set.SearchSet(_options(self._by_line, _SET_MEMORY))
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
                found += [pattern for pattern in patterns if _compiled(pattern, self._by_line).search(text)]
            elif len(indexes) > 1:
                found += [patterns[index] for index in indexes if index < len(patterns)]
        return found


Hits = dict[str, list[tuple[int, bytes]]]


class LineSearch:
    """The number and content of each line that each pattern matches."""

    def __init__(self, patterns: Sequence[str], most: int) -> None:
        """`most` bounds the matches of one pattern in one text."""
        self._set, self._most = PatternSet(patterns, by_line=True), most

    def hits(self, text: bytes, wanted: Callable[[str], object]) -> Hits:
        patterns = filter(wanted, self._set.matching(text))
        return {pattern: list(islice(matching_lines(pattern, text), self._most)) for pattern in patterns}


class RememberingLineSearch(LineSearch):
    """For the many versions of a file in a history, which share most lines: only a line not seen before is searched."""

    def __init__(self, patterns: Sequence[str], most: int) -> None:
        super().__init__(patterns, most)
        self._seen: set[bytes] = set()
        self._seen_bytes = 0
        self._matched: dict[bytes, list[str]] = defaultdict(list)

    def hits(self, text: bytes, wanted: Callable[[str], object]) -> Hits:
        if len(text) > self._most:
            return super().hits(text, wanted)  # It could have more matches than are kept, which would spoil the memory.
        if self._seen_bytes > _MOST_REMEMBERED_BYTES:
            self._seen, self._seen_bytes, self._matched = set(), 0, defaultdict(list)
        lines = text.splitlines()
        distinct = set(lines)
        fresh = distinct - self._seen
        unseen = b"\n".join([*fresh, b""])
        self._seen |= fresh
        self._seen_bytes += len(unseen)
        for pattern, matches in super().hits(unseen, bool).items():
            for _, line in matches:
                self._matched[line].append(pattern)
        found: Hits = defaultdict(list)
        if matched := distinct & self._matched.keys():
            for number in compress(count(1), map(matched.__contains__, lines)):
                for pattern in self._matched[lines[number - 1]]:
                    found[pattern].append((number, lines[number - 1]))
        return {pattern: matches for pattern, matches in found.items() if wanted(pattern)}
