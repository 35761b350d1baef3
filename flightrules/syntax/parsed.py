"""One file as a tree: where its nodes are, which of it is comments and strings, and which of it did not parse."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from ast_grep_py import SgNode, SgRoot

from flightrules.model.content import Unsearchable, merged, pieces, valid_utf8
from flightrules.model.findings import Finding
from flightrules.model.text import unix_lines
from flightrules.model.tree import Blob
from flightrules.syntax.grammars import GRAMMARS, Grammar, grammar_of

MAX_TOKENS = 300_000
"""A tree takes about 200 bytes a token."""
_DEEPEST_BODY = 8
# Some way past these, the parser aborts the process.
_TOO_DEEP = {
    "yaml": (rb"(?m)^[ ?:-]{120}(?<= )", "is indented past the limit of 120 columns"),
    "kotlin": (rb"\$\{(?:[^{}]*+\{){100}", "nests strings past the limit of 100 levels"),
}
_MAX_COLUMN_WORK = 10**9  # The parser counts each node's column from the start of its line.
_WORD_OR_SIGN = bytes(
    32 if byte <= 32 else 97 if chr(byte).isalnum() or byte > 127 or byte == 95 else 46 for byte in range(256)
)
_BODY = re.compile(r"(?:^|_)(?:block|body)$|^(?:compound_statement|body_statement|statements)$|declaration_list$")

Part = Literal["code", "comments", "strings"]


class Stretch(NamedTuple):
    """Offsets in characters."""

    start: int
    end: int
    part: Part


def sources_of(blob: Blob) -> Iterator[bytes]:
    """A file's text as the parser is given it, in runs of whole lines. Raises Unsearchable."""
    return (valid_utf8(unix_lines(piece)) for piece in pieces(blob))


def source_of(blob: Blob) -> bytes:
    """The same in one piece."""
    if not blob.whole:
        raise Unsearchable(f"{blob.path} is over the limit of 4 MiB for parsing; take it out of the scope")
    return b"".join(sources_of(blob))


def _require_within_limits(path: str, source: bytes, grammar: Grammar) -> None:
    if len(source) > MAX_TOKENS:
        classes = source.translate(_WORD_OR_SIGN)
        if classes.count(b".") + classes.count(b" a") + classes.count(b".a") > MAX_TOKENS:
            limit = f"the limit of {MAX_TOKENS:,} words and signs for parsing"
            raise Unsearchable(f"{path} is over {limit}; split it, or take it out of the scope")
    if (depth := _TOO_DEEP.get(grammar.name)) and re.search(depth[0], source):
        raise Unsearchable(f"{path} {depth[1]}; take it out of the scope")


def any_kind(kinds: str) -> Any:
    return {"rule": {"any": [{"kind": kind} for kind in kinds.split()]}}


ERRORS = any_kind("ERROR")


class Parsed:
    """Raises Unsearchable past a limit."""

    def __init__(self, path: str, source: bytes, grammar: Grammar) -> None:
        _require_within_limits(path, source, grammar)
        self.path, self.grammar, self.text = path, grammar, source.decode()
        self._parse(self.text)
        # The grammar fails on an ampersand in the text of JSX, as in `<p>Q&A</p>`.
        in_text = [
            one for one in self._errors if one.text()[:1] == "&" and _kind_above(one) in ("jsx_element", "string")
        ]
        if in_text and grammar.family == "javascript":
            self._parse(_replaced(self.text, in_text, lambda text: re.sub(r"\A[^<{]*", _no_ampersand, text)))

    def _parse(self, text: str) -> None:
        self.root = SgRoot(text, self.grammar.name).root()
        self._errors = self.find_all(ERRORS)

    def without_comments(self) -> bytes | None:
        """The source with everything else in its place. None if it has no comment."""
        comments = self.find_all(any_kind(self.grammar.comments))
        return _replaced(self.text, comments, _blank).encode() if comments else None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def find_all(self, config: Any) -> list[SgNode]:
        nodes = self.root.find_all(config)
        if len(nodes) * len(self.text) > _MAX_COLUMN_WORK < len(nodes) * max(map(len, self.lines)):
            raise Unsearchable(f"{self.path} has too much on one line, as minified code does; take it out of the scope")
        return nodes

    def finding(self, node: SgNode, message: str, code: str = "") -> Finding:
        """Its region stops at the node's first body, so that work inside an old function or class stays old."""
        span = node.range()
        start, end = span.start, span.end
        head_end = end if start.line == end.line else (_before_body(node) or node).range().end
        last = head_end.line + 1 if head_end.line > start.line else 0
        return Finding(
            self.path,
            start.line + 1,
            message,
            code,
            last_line=last,
            column=start.column + 1,
            end_column=head_end.column + 1,
            node_end=(end.line + 1, end.column + 1),
        )

    @cached_property
    def stretches(self) -> list[Stretch]:
        """All of the text, in order. What is interpolated in a string is code."""
        grammar = self.grammar
        kinds: dict[Part, str] = {
            "comments": grammar.comments,
            "strings": grammar.strings,
            "code": grammar.code_in_strings,
        }
        part_of = {kind: part for part, listed in kinds.items() for kind in listed.split()}
        stretches: list[Stretch] = []
        around = [Stretch(0, len(self.text), "code")]

        def reach(end: int, part: Part) -> None:
            start = stretches[-1].end if stretches else 0
            if start < end:
                joins = stretches and stretches[-1].part == part
                stretches.append(Stretch(stretches.pop().start if joins else start, end, part))

        for node in self.find_all(any_kind(" ".join(part_of))):
            # TypeScript's keyword `string` has the same name as its strings.
            if node.is_named():
                span = node.range()
                while len(around) > 1 and around[-1].end <= span.start.index:
                    reach(*around.pop()[1:])
                reach(span.start.index, around[-1].part)
                around.append(Stretch(span.start.index, span.end.index, part_of[node.kind()]))
        while around:
            reach(*around.pop()[1:])
        return stretches

    def part_at(self, offset: int) -> Part:
        return self.stretches[bisect_right(self.stretches, offset, key=lambda stretch: stretch.start) - 1].part

    @cached_property
    def unparsed(self) -> Sequence[range]:
        """The numbers of the lines around each error: a match there may have been missed."""
        return merged(map(_lines_around, self._errors), 0)

    def text_of(self, numbers: range) -> str:
        return "\n".join(self.lines[numbers.start - 1 : numbers.stop - 1])


def parse(path: str, source: bytes, grammar: Grammar) -> Parsed:
    """As `Parsed`, but of a page it takes the scripts or the styles if the grammar is theirs, each in its place."""
    html = GRAMMARS["html"]
    if grammar is html or grammar_of(path) is not html:
        return Parsed(path, source, grammar)
    page, kept, position = Parsed(path, source, html), [], 0
    element = "style_element" if grammar.name == "css" else "script_element"
    for node in page.find_all({"rule": {"kind": "raw_text", "inside": {"kind": element}}}):
        span = node.range()
        kept += [_blank(page.text[position : span.start.index]), node.text()]
        position = span.end.index
    return Parsed(path, "".join(kept).encode(), grammar)


def _blank(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")])


def _no_ampersand(found: re.Match[str]) -> str:
    return found[0].replace("&", "+")


def _kind_above(node: SgNode) -> str:
    parent = node.parent()
    return parent.kind() if parent else ""


def _replaced(text: str, nodes: Sequence[SgNode], edit: Callable[[str], str]) -> str:
    """The text with each outermost node edited."""
    kept, position = [], 0
    for span in (node.range() for node in nodes):
        if span.start.index >= position:
            kept += [text[position : span.start.index], edit(text[span.start.index : span.end.index])]
            position = span.end.index
    return "".join([*kept, text[position:]])


def _before_body(node: SgNode) -> SgNode | None:
    """The last node before the first block of statements or members that a node holds."""
    previous, pending = None, [(child, 0) for child in reversed(node.children())]
    while pending:
        child, depth = pending.pop()
        if _BODY.search(kind := child.kind()):
            return previous
        if kind == "jsx_opening_element":
            return child
        span = child.range()
        if span.start.line < span.end.line and depth < _DEEPEST_BODY and not child.is_leaf():
            pending += [(inner, depth + 1) for inner in reversed(child.children())]
        elif "comment" not in kind:
            previous = child
    return None


def _lines_around(error: SgNode) -> range:
    """The statement that an error is in or, between statements, its own lines and the nearest of theirs."""
    statement = error
    for ancestor in error.ancestors()[:-1]:
        if _BODY.search(ancestor.kind()) or ancestor.kind() == "statement_list":
            break
        statement = ancestor
    span = statement.range()
    first, last = span.start.line, span.end.line
    if statement is error:
        before, after = error.prev(), error.next()
        first, last = before.range().end.line if before else first, after.range().start.line if after else last
    return range(first + 1, last + 2)
