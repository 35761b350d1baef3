"""Findings while they are being paired, and the file that each stands in."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property, lru_cache

from flightrules.model.content import END, START, Lines, merged
from flightrules.model.findings import Finding
from flightrules.policy.novelty.tokens import MARGIN, Tokens

ELSEWHERE = "elsewhere"
"""In place of an alignment: the old finding was paired without one, and can excuse nothing more."""
_MOST_ARGUMENT_LINES = 30
_IMPORT = re.compile(rb"\s*(?:import|from\s+\S+\s+import|use|using|#\s*include)\s")
_IMPORTED_NAME = re.compile(rb"\s+(?:type )?\w+(?: as \w+)?,?")
# Equal tokens have the same letters, but for the `u` and `f` that may stand before a string.
_NOT_LASTING = bytes(set(range(256)) - set(b"abcdeghijklmnopqrstvwxyz"))
_FEW = 50
_NO_TOKENS = Tokens("", {}, [])


def _letters(lines: Iterable[bytes]) -> bytes:
    return b"".join(lines).lower().translate(None, _NOT_LASTING)


class Source:
    """One version of one file."""

    def __init__(self, path: str, lines: Lines) -> None:
        self.path, self.lines = path, lines
        self._tokens = _NO_TOKENS
        self._wanted: list[range] = []
        self._unindented: dict[range, int] = {}
        self._paragraphs: dict[int, int | None] = {}

    def cover(self, spans: Iterable[range], margin: int = MARGIN) -> None:
        """See to it that `tokens` has the lines around these."""
        self._wanted += merged(filter(None, spans), margin)

    @property
    def tokens(self) -> Tokens:
        if self._wanted:
            self._tokens, self._wanted = self._tokens.covering(self.path, self.lines, self._wanted), []
        return self._tokens

    @cached_property
    def letters(self) -> bytes:
        return _letters(self.lines.values())

    def key(self, first: int, stop: int) -> int:
        """Equal for lines that are the same to the byte."""
        return hash(tuple(map(self.lines.get, range(first, stop))))

    def unindented(self, numbers: range) -> int:
        """Equal for lines that differ only in their indentation, or a last comma."""
        if numbers not in self._unindented:
            self._unindented[numbers] = hash(tuple([self.lines.get(n, b"").strip(b" \t,") for n in numbers]))
        return self._unindented[numbers]

    def text(self, number: int) -> str:
        return self.lines.get(number, b"")[:4000].decode(errors="replace")

    def end_of_call(self, number: int, column: int) -> int:
        """The last line of the arguments that open at a column, if any do. A block among them is not included."""
        text, depth = self.text(number)[column - 1 :], 0
        for last in range(number, number + _MOST_ARGUMENT_LINES) if text.startswith("(") else ():
            depth += text.count("(") - text.count(")")
            if depth <= 0 or text.rstrip().endswith("{"):
                return last
            text = self.text(last + 1)
        return number

    def is_import(self, number: int) -> bool:
        """Whether a line is an import, or one of the names in the brackets of one."""
        first = number
        while first > number - MARGIN and _IMPORTED_NAME.fullmatch(self.lines.get(first, b"")):
            first -= 1
        opening = self.lines.get(first, b"")
        return bool(_IMPORT.match(opening)) and (first == number or opening.rstrip().endswith((b"(", b"{")))

    def paragraph(self, number: int) -> int | None:
        """A key for the run of lines around this one, whatever their order. None for a lone, indented line."""
        if number not in self._paragraphs:
            first = last = number
            while self._has_text(first - 1):
                first -= 1
            while self._has_text(last + 1):
                last += 1
            lines = [self.lines.get(line, b"") for line in range(first, last + 1)]
            is_lone = len(lines) == 1 and not lines[0][:1].strip()
            key = None if is_lone else hash(tuple(sorted(line.strip(b" \t,") for line in lines)))
            self._paragraphs |= dict.fromkeys(range(first, last + 1), key)
        return self._paragraphs[number]

    def _has_text(self, number: int) -> bool:
        line = self.lines.get(number, END)
        return line not in (START, END) and bool(line.strip())


class Spot:
    __slots__ = ("alignment", "finding", "kind", "lines", "partner", "region", "source", "used_until", "wasted")

    def __init__(self, finding: Finding, source: Source) -> None:
        self.finding, self.source, self.lines = finding, source, finding.lines
        if finding.end_column and self.lines:
            self.lines = range(self.lines.start, source.end_of_call(self.lines[-1], finding.end_column) + 1)
        line = source.lines.get(finding.line or -1, b"")
        gist = finding.message if finding.is_import else _gist(finding.message)
        self.kind = finding.code, "" if _quotes_its_line(finding, line) else gist
        self.region = range(0)
        self.partner: Spot | None = None
        """Of a present finding: the earlier one that excuses it."""
        self.alignment: Hashable = None
        """Of an earlier finding: the one place that its code has gone to."""
        self.used_until = self.wasted = 0
        """Of an earlier finding: the token up to which it has excused others, and how many were compared for it."""


def _quotes_its_line(finding: Finding, line: bytes) -> bool:
    """`grep` gives the line itself as its message, which then says nothing that the comparison would not."""
    said, line = finding.message.encode(errors="surrogateescape"), line[:4000].strip()
    if finding.message.endswith("…"):
        return line.startswith(said.removesuffix("…".encode()))
    return line == said


@lru_cache(maxsize=4096)
def _gist(message: str) -> str:
    return re.sub(r"""[\d\s"'(),]+""", "", message)  # It may quote the code.


def margin_for(spots: Iterable[Spot]) -> int:
    """How far from a finding to read: as many lines as the longest could have been spread over, and its neighbours."""
    longest = max(sum(len(spot.source.lines.get(number, b"")) + 6 for number in spot.lines) for spot in spots)
    return min(MARGIN, 12 + longest // 6)


def possibly_in(spots: list[Spot], sources: Collection[Source]) -> list[Spot]:
    """Leave out spots whose code is plainly in none of the sources. For a few, this is far quicker than tokens are."""
    if len(spots) > _FEW or len(sources) > _FEW:
        return spots

    def is_possible(spot: Spot) -> bool:
        letters = b"" if spot.finding.end_column else _letters(spot.source.lines.get(n, b"") for n in spot.lines)
        return any(letters in source.letters for source in sources)

    return list(filter(is_possible, spots))


Key = Callable[[Spot], Hashable]
"""Spots of one kind with the same key are the same finding. None is no key."""
Waiting = dict[Hashable, list[Spot]]
"""Each list is last first."""


def waiting_by(key: Key, earlier: list[Spot]) -> Waiting:
    waiting: Waiting = defaultdict(list)
    for old in reversed(earlier):
        if old.alignment is None and (value := key(old)) is not None:
            waiting[old.kind, value].append(old)
    return waiting


def take_from(waiting: Waiting, key: Key, present: list[Spot]) -> list[Spot]:
    """Pair each spot with the first that waits under its key. Returns those that are left."""
    for spot in present if waiting else ():
        olds = waiting.get((spot.kind, key(spot)))
        while olds and spot.partner is None:
            if (old := olds.pop()).alignment is None:
                spot.partner, old.alignment = old, ELSEWHERE
    return [spot for spot in present if spot.partner is None]


def pair_by(key: Key, present: list[Spot], earlier: list[Spot]) -> list[Spot]:
    return take_from(waiting_by(key, earlier), key, present) if present else present


def anchors(new: Source, old: Source, disputed: Iterable[bytes]) -> tuple[list[int], list[int]]:
    """The numbers, on each side, of lines that stayed: the longest run of unique lines that kept their order."""
    left_out = {b"", *map(bytes.strip, disputed)}

    def unique(source: Source) -> dict[bytes, int]:
        lines = list(map(bytes.strip, source.lines.values()))
        counts, numbered = Counter(lines), zip(source.lines, lines, strict=True)
        return {line: number for number, line in numbered if counts[line] == 1 and line not in left_out}

    old_numbers = unique(old)
    pairs = sorted((number, old_numbers[line]) for line, number in unique(new).items() if line in old_numbers)
    # Patience sorting. `tails[n]` is the lowest old number that ends a run of n + 1 lines.
    tails: list[int] = []
    lengths = []
    for _, old_number in pairs:
        length = bisect_left(tails, old_number)
        tails[length : length + 1] = [old_number]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - 1 - len(run):
            run.append(pair)
    return [number for number, _ in reversed(run)], [number for _, number in reversed(run)]
