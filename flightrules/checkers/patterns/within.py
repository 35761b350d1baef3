"""Patterns that look only at code, at comments or at strings. A match must lie wholly in one stretch of it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice

from flightrules.checkers.patterns.by_match import each_match
from flightrules.checkers.patterns.search import PatternSet, Window, compiled, matches, spans_lines
from flightrules.checkers.syntax.doubts import UNPARSED, cannot_check, past_a_limit
from flightrules.model.content import Unsearchable
from flightrules.model.findings import MAX_FINDINGS, Finding, Findings, doubts_of
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import Blob
from flightrules.syntax.grammars import grammar_of, is_named_by
from flightrules.syntax.parsed import Parsed, source_of, sources_of


def _is_by_line(rule: Rule) -> bool:
    return rule.checker == "forbid-pattern" and not spans_lines(rule.pattern or "")


class WithinSearcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._index = RuleIndex(rules)
        self._sets = {
            by_line: PatternSet(sorted({r.pattern or "" for r in rules if _is_by_line(r) == by_line}), by_line=by_line)
            for by_line in set(map(_is_by_line, rules))
        }

    def __call__(self, blob: Blob) -> dict[str, Findings]:
        path, rules, grammar = blob.path, self._index.covering(blob.path), grammar_of(blob.path)
        if not (grammar and rules):
            return {doubts_of(rule.id): [cannot_check(path)] for rule in rules if is_named_by(rule.scope, path)}
        # Only a file that matches somewhere is worth parsing.
        present = {
            (pattern, by_line)
            for source in sources_of(blob)
            for by_line, patterns in self._sets.items()
            for pattern in patterns.matching(source)
        }
        found: dict[str, Findings] = {}
        text = None
        for rule in rules:
            try:
                spans: list[tuple[int, int]] = []
                if (rule.pattern, _is_by_line(rule)) in present:
                    text = text or _Parts(Parsed(path, source_of(blob), grammar))
                    spans = list(islice(text.matches(rule), MAX_FINDINGS + 1))
                    found[doubts_of(rule.id)] = list(text.doubts(rule, spans))
                if text and spans and rule.argument("compare"):
                    found[rule.id] = list(islice(text.each_match(rule), MAX_FINDINGS + 1))
                else:
                    found[rule.id] = list(_findings(rule, path, spans))
            except Unsearchable as cause:
                found[doubts_of(rule.id)] = [past_a_limit(path, cause)]
        return {key: listed for key, listed in found.items() if listed}


def _message(rule: Rule) -> str:
    fault = "matches the forbidden" if rule.checker == "forbid-pattern" else "lacks the required"
    return f"{fault} pattern {rule.pattern} in {rule.argument('within')}"


def _findings(rule: Rule, path: str, spans: list[tuple[int, int]]) -> Iterator[Finding]:
    message = _message(rule)
    if rule.checker == "forbid-pattern":
        for first, last in spans:
            yield Finding(path, first, message, last_line=last if last > first else 0)
    elif not spans:
        yield Finding(path, None, message)


class _Parts:
    """A parsed file in bytes, which is what RE2 searches."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed, self._source = parsed, parsed.text.encode()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._source.split(b"\n"))]

    @cached_property
    def _stretches(self) -> dict[str, list[range]]:
        """A comment takes in its indentation, and the comments that follow it with only blank space between."""
        by_part: dict[str, list[range]] = defaultdict(list)
        start, blank_from = 0, 0
        for stretch in self._parsed.stretches:
            text = self._parsed.text[stretch.start : stretch.end].encode()
            listed, first, end = by_part[stretch.part], start, start + len(text)
            if stretch.part == "comments":
                line_start = self._line_starts[self._line_at(start) - 1]
                if listed and listed[-1].stop >= blank_from:
                    first = listed.pop().start
                elif line_start >= blank_from:
                    first = line_start
            listed.append(range(first, end))
            start, blank_from = end, start + len(text.rstrip()) if text.strip() else blank_from
        return by_part

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def matches(self, rule: Rule) -> Iterator[tuple[int, int]]:
        """The first and last line of each match. A line is given once."""
        search, position = compiled(rule.pattern or "", _is_by_line(rule)).search, 0
        for stretch in self._stretches[rule.argument("within")]:
            # RE2 still sees what lies around the stretch, so `^`, `$` and `\b` keep their meaning.
            while (position := max(position, stretch.start)) < stretch.stop:
                if not (match := search(self._source, position, stretch.stop)) or match.start() == stretch.stop:
                    break
                first, last = self._line_at(match.start()), self._line_at(max(match.start(), match.end() - 1))
                yield first, last
                position = match.end() if last > first else self._line_starts[first]

    def each_match(self, rule: Rule) -> Iterator[Finding]:
        stretches = self._stretches[rule.argument("within")]
        return each_match(rule.pattern or "", Window(self._source), self._parsed.path, _message(rule), stretches)

    def doubts(self, rule: Rule, spans: list[tuple[int, int]]) -> Iterator[Finding]:
        """Near an error, code may have been taken for a string or a comment, or the reverse."""
        reported = {first for first, _ in spans}
        for numbers in self._parsed.unparsed if rule.checker == "forbid-pattern" else ():
            window = Window(self._parsed.text_of(numbers).encode(), numbers.start)
            for first, _ in matches(rule.pattern or "", window, by_line=_is_by_line(rule)):
                if first not in reported:
                    yield Finding(self._parsed.path, first, UNPARSED)
