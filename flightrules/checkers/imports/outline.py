"""What is kept of a file once it has been parsed."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from flightrules.checkers.imports.records import Language, Module, Span
from flightrules.model.content import Unsearchable
from flightrules.model.findings import Finding
from flightrules.model.tree import Blob
from flightrules.syntax.grammars import grammar_of
from flightrules.syntax.parsed import Parsed, source_of

SHARE = 150


class Outline(NamedTuple):
    path: str
    module: Module
    line_starts: "array[int]"
    unparsed: list[tuple[range, str]]
    """Lines, and their text."""

    def finding(self, span: Span, message: str, *, is_import: bool) -> Finding:
        first, last = (bisect_right(self.line_starts, offset) for offset in span)
        return Finding(
            self.path,
            first,
            message,
            last_line=last if last > first else 0,
            column=span[0] - self.line_starts[first - 1] + 1,
            end_column=span[1] - self.line_starts[last - 1] + 1,
            is_import=is_import,
        )


@dataclass(frozen=True)
class Outliner:
    language: Language

    def __call__(self, blob: Blob) -> Outline:
        grammar = grammar_of(blob.path)
        assert grammar
        parsed = Parsed(blob.path, source_of(blob), grammar)
        try:
            module = self.language.read(parsed)
        except RecursionError:
            raise Unsearchable(f"{blob.path} has an import that is nested too deeply; flatten it") from None
        lines = _without(parsed.text, module.understood).split("\n") if parsed.unparsed else []
        unparsed = [(numbers, "\n".join(lines[numbers.start - 1 : numbers.stop - 1])) for numbers in parsed.unparsed]
        return Outline(blob.path, module._replace(understood=()), array("I", parsed.line_starts), unparsed)


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Every line keeps its number."""
    kept, done = [], 0
    for start, end in spans:
        if start >= done:
            kept += [text[done:start], "\n" * text.count("\n", start, end)]
            done = end
    return "".join(kept) + text[done:]
