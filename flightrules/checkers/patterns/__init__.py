"""`forbid-pattern` and `require-pattern`."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from flightrules.checkers.patterns.by_match import each_match
from flightrules.checkers.patterns.search import (
    PatternSet,
    RememberingSearch,
    Search,
    Window,
    names_cr_or_mark,
    occurs,
    spans_lines,
)
from flightrules.checkers.side import FILES_A_SHARE, PARSED_FILES_A_SHARE, Examiner, Found, Side
from flightrules.model.content import pieces, valid_utf8
from flightrules.model.findings import MAX_FINDINGS, Finding, Findings
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.text import unix_lines
from flightrules.model.tree import Blob

_OVERLAP_BYTES = 2**18
"""In a file that is read in pieces, this is how long a match over several lines may be."""


def find(rules: Sequence[Rule], side: Side) -> Found:
    runner, key = side.subject.runner, tuple(rules)
    searcher = runner.recall(key) if runner.remembers else None
    searcher = searcher or runner.remember(key, _searcher(rules, runner.remembers))
    parses = any(rule.needs_a_parse for rule in rules)
    return Found(side.examine(searcher, PARSED_FILES_A_SHARE if parses else FILES_A_SHARE))


def _searcher(rules: Sequence[Rule], remembers: bool) -> Examiner:
    anywhere = [rule for rule in rules if not rule.needs_a_parse]
    searchers: list[Examiner] = [_Searcher([rule for rule in anywhere if not rule.argument("compare")], remembers)]
    if by_match := [rule for rule in anywhere if rule.argument("compare")]:
        searchers.append(_MatchSearcher(by_match))
    if narrowed := [rule for rule in rules if rule.needs_a_parse]:
        from flightrules.checkers.patterns.within import WithinSearcher

        searchers.append(WithinSearcher(narrowed))
    if len(searchers) == 1:
        return searchers[0]
    return lambda blob: {key: listed for searcher in searchers for key, listed in searcher(blob).items()}


def found_in(blob: Blob, patterns: Collection[str]) -> set[str]:
    """Those that a file holds, as `require-pattern` reads it. Raises Unsearchable."""
    readings = _readings(tuple(sorted(patterns)))
    return {pattern for one in readings for _, wide in one.windows(blob) for pattern in one.present(wide, blob)}


class _Matches:
    """One pattern's findings in one file, held as numbers alone."""

    __slots__ = ("_message", "_numbers", "_path")

    def __init__(self, path: str, message: str, spans: Iterable[tuple[int, int]]) -> None:
        self._path, self._message, self._numbers = path, message, array("I", chain.from_iterable(spans))

    def __len__(self) -> int:
        return len(self._numbers) // 2

    def __iter__(self) -> Iterator[Finding]:
        for first, last in zip(self._numbers[::2], self._numbers[1::2], strict=True):
            yield Finding(self._path, first, self._message, "", "", "", "", last if last > first else 0)

    def joined(self, spans: Iterable[tuple[int, int]]) -> "_Matches":
        """With more matches, of which some may start on the same line as these."""
        ends = dict(sorted([*zip(self._numbers[::2], self._numbers[1::2], strict=True), *spans]))
        return _Matches(self._path, self._message, list(ends.items())[: MAX_FINDINGS + 1])


def _with_endings(piece: bytes) -> bytes:
    """A lone CR ends a line here too, so that lines have the same numbers either way."""
    return re.sub(rb"\r(?!\n)", b"\r\n", piece)


class _Reading:
    """Some patterns, and the form of a file's text that they are tried on."""

    def __init__(
        self, forbidden: Sequence[str], required: Sequence[str], form: Callable[[bytes], bytes], remembers: bool
    ) -> None:
        by_line = [pattern for pattern in forbidden if not spans_lines(pattern)]
        spanning = [pattern for pattern in forbidden if spans_lines(pattern)]
        most, self._form = MAX_FINDINGS + 1, form
        self.by_line = RememberingSearch(by_line, most) if remembers else Search(by_line, most, by_line=True)
        self.spanning = Search(spanning, most, by_line=False) if spanning else None
        self.required = PatternSet(required, by_line=False) if required else None

    def windows(self, blob: Blob) -> Iterator[tuple[Window, Window]]:
        """Each piece of a file: alone, and after the end of the piece before it."""
        # RE2's `.` does not match a byte that is not UTF-8, so a stray one could break up a match.
        texts = (valid_utf8(self._form(piece)) for piece in pieces(blob))
        text, number, tail = next(texts, b""), 1, b""
        for following in texts:
            wide = tail + text
            yield Window(text, number, False), Window(wide, number - tail.count(b"\n"), False)
            number += text.count(b"\n")
            tail = wide[wide.rfind(b"\n", 0, max(len(wide) - _OVERLAP_BYTES, 0)) + 1 :]
            text = following
        yield Window(text, number), Window(tail + text, number - tail.count(b"\n"))

    def present(self, wide: Window, blob: Blob) -> list[str]:
        """The required patterns that a window of a file holds."""
        matching = self.required.matching(wide.text) if self.required else ()
        return [pattern for pattern in matching if blob.whole or occurs(pattern, wide)]


@lru_cache(maxsize=64)
def _readings(patterns: tuple[str, ...]) -> list[_Reading]:
    """One for each form of a file's text that the patterns are tried on."""
    forms = ((patterns, unix_lines), (tuple(filter(names_cr_or_mark, patterns)), _with_endings))
    return [_Reading((), some, form, False) for some, form in forms if some]


class _MatchSearcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._index = RuleIndex(rules)

    def __call__(self, blob: Blob) -> dict[str, Findings]:
        found = {rule.id: self._findings(rule.pattern or "", blob) for rule in self._index.covering(blob.path)}
        return {name: listed for name, listed in found.items() if listed}

    @staticmethod
    def _findings(pattern: str, blob: Blob) -> list[Finding]:
        message, by_start = f"matches the forbidden pattern {pattern}", dict[tuple[int, int], Finding]()
        for reading in _readings((pattern,)):
            for piece, wide in reading.windows(blob):
                findings = each_match(pattern, wide if spans_lines(pattern) else piece, blob.path, message)
                by_start |= {(one.line or 0, one.column): one for one in islice(findings, MAX_FINDINGS + 1)}
                if len(by_start) > MAX_FINDINGS:
                    break
        return [by_start[start] for start in sorted(by_start)]


class _Searcher:
    def __init__(self, rules: Sequence[Rule], remembers: bool) -> None:
        requiring = [rule for rule in rules if rule.checker == "require-pattern"]
        forbidding = defaultdict(list)
        for rule in rules:
            if rule.checker == "forbid-pattern":
                forbidding[rule.pattern or ""].append(rule)
        self._forbidding = forbidding
        self._indexes: dict[str, tuple[RuleIndex, str]] = {}
        self._requiring = RuleIndex(requiring) if requiring else None
        forbidden, required = list(forbidding), sorted({rule.pattern or "" for rule in requiring})
        self._plain = _Reading(forbidden, required, unix_lines, remembers)
        forbidden, required = list(filter(names_cr_or_mark, forbidden)), list(filter(names_cr_or_mark, required))
        self._as_saved = _Reading(forbidden, required, _with_endings, False) if forbidden or required else None
        is_simple = not (remembers or requiring or self._as_saved or self._plain.spanning)
        self._forbidden = self._plain.by_line.patterns if is_simple else None

    def _index(self, pattern: str) -> tuple[RuleIndex, str]:
        """The rules that forbid a pattern, and the message of its findings."""
        if pattern not in self._indexes:
            self._indexes[pattern] = RuleIndex(self._forbidding[pattern]), f"matches the forbidden pattern {pattern}"
        return self._indexes[pattern]

    def __call__(self, blob: Blob) -> dict[str, Findings]:
        # Most files are small, plain and clean, and one pass of all the patterns shows it.
        if (
            self._forbidden
            and blob.whole
            and b"\0" not in blob.data
            and not self._forbidden.matching(valid_utf8(unix_lines(blob.data)))
        ):
            return {}
        path, hits, present = blob.path, dict[str, _Matches](), set[str]()
        self._search(self._plain, blob, hits, present)
        if self._as_saved:
            self._search(self._as_saved, blob, hits, present)
        findings: dict[str, Findings] = {}
        for pattern, matches in hits.items():
            for rule in self._index(pattern)[0].covering(path) if matches else ():
                findings[rule.id] = matches
        for rule in self._requiring.covering(path) if self._requiring else ():
            if rule.pattern not in present:
                findings[rule.id] = [Finding(path, None, f"lacks the required pattern {rule.pattern}")]
        return findings

    def _search(self, reading: _Reading, blob: Blob, hits: dict[str, _Matches], present: set[str]) -> None:
        def is_in_scope(pattern: str) -> object:
            return self._index(pattern)[0].covering(blob.path)

        for piece, wide in reading.windows(blob):
            spanning = reading.spanning.hits(wide, is_in_scope) if reading.spanning else ()
            for pattern, spans in chain(reading.by_line.hits(piece, is_in_scope), spanning):
                earlier = hits.get(pattern)
                hits[pattern] = (
                    earlier.joined(spans) if earlier else _Matches(blob.path, self._index(pattern)[1], spans)
                )
            present.update(reading.present(wide, blob))
