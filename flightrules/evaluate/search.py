"""Searching many files for many RE2 patterns, in one pass over each file."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

_SET_SIZE = 1000
_SET_MEMORY = 16 * 2**20


def _options(by_line: bool, memory: int = 8 * 2**20) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl, options.max_mem = False, True, by_line, memory
    return options


def _source(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode()


@lru_cache(maxsize=1024)
def _compiled(pattern: str, by_line: bool) -> Any:
    return re2.compile(_source(pattern), _options(by_line))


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
                combined.Add(_source(pattern))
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
