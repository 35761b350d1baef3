"""The tokens around a file's findings, held so that any two stretches are quick to compare."""

from array import array
from bisect import bisect_left, bisect_right

from flightrules.model.content import END, START, Lines, merged
from flightrules.model.findings import Finding
from flightrules.policy.novelty.lexers import lexer_for

NEIGHBOURS = 4
MARGIN = 100
"""The most lines that are read on each side of a finding. A statement is taken to be no longer than this."""

LONG_LINE_BYTES = 100_000
"""A longer line is one token. No formatter makes such a line, and few are run on one."""

_CLOSERS = frozenset(map(hash, ")]}"))
_OPEN, _CLOSE = hash("("), hash(")")
_MOST_CLOSERS = 40
_MOST_READINGS = 3
_LONG_STRETCH = 64


def _readable(line: bytes) -> str:
    return line.decode(errors="replace") if len(line) <= LONG_LINE_BYTES else f"line{abs(hash(line))}"


class Tokens:
    """Each token is held as its hash, which has 64 bits and a key that differs from run to run."""

    def __init__(self, path: str, lines: Lines, windows: list[range]) -> None:
        self._lines, self._windows = lines, windows
        self._ids, self._places = array("q"), array("q")
        self._readings = 0
        self._keys: dict[tuple[int, int], int] = {}
        lexer = lexer_for(path)
        for window in self._windows:
            numbers = [number for number in window if lines.get(number, END) not in (START, END)]
            # A file's start and end are neighbours like any other. A window's are like nothing else.
            edge = hash((id(self), window.start))
            self._pad(hash(START) if window.start <= 1 else edge, window.start << 32)
            for number, column, text in lexer((number, _readable(lines[number])) for number in numbers):
                self._ids.append(hash(text))
                self._places.append(number << 32 | column + 1)
            is_last = not numbers or lines.get(numbers[-1] + 1) == END
            self._pad(hash(END) if is_last else edge, window.stop << 32)

    def covering(self, path: str, lines: Lines, spans: list[range]) -> "Tokens":
        """These if they have all of the spans, and otherwise tokens that do."""
        end = max(lines, default=0) + 1  # A tool may give any number.
        windows = merged([*self._windows, *(range(min(span.start, end), min(span.stop, end + 1)) for span in spans)], 0)
        if windows == self._windows:
            return self
        if self._readings >= _MOST_READINGS:
            windows = [range(end + 1)]  # Or each of many rules might ask for a little more.
        wider = Tokens(path, lines, windows)
        wider._readings = self._readings + 1
        return wider

    def _pad(self, token: int, place: int) -> None:
        self._ids.extend([token] * (NEIGHBOURS + 1))
        self._places.extend([place] * (NEIGHBOURS + 1))

    def region(self, finding: Finding, lines: range) -> range | None:
        """A finding's tokens, or None if they were not read. `lines` are its own, and those of its arguments."""
        first, last = lines[0], lines[-1]
        index = bisect_right(self._windows, first, key=lambda window: window.start) - 1
        if index < 0 or last not in self._windows[index] or self._lines.get(first, END) == END:
            return None
        start = bisect_left(self._places, first << 32 | 1)
        stop = bisect_left(self._places, last + 1 << 32)
        if finding.end_column:
            # The range may start inside a token, such as a string.
            start = max(start, bisect_right(self._places, first << 32 | finding.column) - 1)
            own_stop = bisect_left(self._places, finding.lines[-1] << 32 | finding.end_column)
            stop = self._past_arguments(max(start, min(stop, own_stop)), stop)
        return range(start, stop)

    def _past_arguments(self, stop: int, line_stop: int) -> int:
        """A tool that marks a function's name means the call, so new arguments make it another finding."""
        depth = 0
        for position in range(stop, line_stop):
            depth += (self._ids[position] == _OPEN) - (self._ids[position] == _CLOSE)
            if depth <= 0:
                return stop if position == stop else position + 1
        return line_stop

    def key(self, start: int, stop: int) -> int:
        """Equal for equal stretches, in this file or another."""
        if stop - start < _LONG_STRETCH:
            return hash(self._ids[max(start, 0) : stop].tobytes())
        if (start, stop) not in self._keys:
            self._keys[start, stop] = hash(self._ids[max(start, 0) : stop].tobytes())
        return self._keys[start, stop]

    def left(self, start: int, neighbours: int) -> int:
        """A key for the neighbours before a stretch."""
        return self.key(self._reach(start - 1, -1, neighbours), start) if neighbours else 0

    def right(self, stop: int, neighbours: int) -> int:
        return self.key(stop, self._reach(stop, 1, neighbours) + 1) if neighbours else 0

    def _reach(self, position: int, step: int, wanted: int) -> int:
        """Where the last neighbour is. Closing brackets are not counted, since so much code has the same ones."""
        for _ in range(wanted + _MOST_CLOSERS):
            if not 0 <= position < len(self._ids):
                break
            if self._ids[position] not in _CLOSERS and not (wanted := wanted - 1):
                break
            position += step
        return position
