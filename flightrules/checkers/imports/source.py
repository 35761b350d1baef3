"""What the languages' readers share."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ast_grep_py import SgNode

from flightrules.checkers.imports.records import Members, Span, Use
from flightrules.syntax.parsed import Parsed

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|([0-7]{3})|\n|(.))")
_CHAIN = re.compile(r"(?<![\w$])(?<![\w$)\]]\.)[\w$]++(?:\s*+[?!]?\.\s*+[\w$]++)*+")
_IN_CALL = re.compile(r"[()]|\{[ \t]*$", re.MULTILINE)
_LONGEST_CALL = 4000
WORD = re.compile(r"[\w$]+")

MOST_MEMBERS = 32
"""No module lies deeper, and a chain of attributes may be of any length."""


def span(node: SgNode) -> tuple[int, int]:
    extent = node.range()
    return extent.start.index, extent.end.index


def parts_of(node: SgNode | None) -> list[SgNode]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"] if node else []


def unescaped(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if digits := escape[1] or escape[2] or escape[3]:
            return chr(int(digits, 16))
        return chr(int(escape[4], 8)) if escape[4] else escape[5] or ""

    return _ESCAPE.sub(character, literal) if "\\" in literal else literal


def code_of(parsed: Parsed) -> str:
    """The text with its comments and strings blanked, so that offsets still hold."""
    text = parsed.text
    return "".join(
        [text[start:end] if part == "code" else " " * (end - start) for start, end, part in parsed.stretches]
    )


def chains(code: str) -> Iterable[re.Match[str]]:
    """Each name with the attributes that follow it, as in `a.b.c`."""
    return _CHAIN.finditer(code)


def members_of(chain: str) -> Members:
    return tuple(WORD.findall(chain)[:MOST_MEMBERS])


def with_arguments(code: str, start: int, end: int) -> Span:
    """A waiver binds a finding's lines, so they include a call's arguments. A block among those is left out."""
    depth = 0
    for mark in _IN_CALL.finditer(code, end, end + _LONGEST_CALL) if code.startswith("(", end) else ():
        depth += 1 if mark[0] == "(" else -1
        if not depth or mark[0][0] == "{":
            return start, mark.start() + 1 if code.find("\n", end, mark.start()) >= 0 else end
    return start, end


class Uses:
    """The chains of names in a file."""

    def __init__(self, code: str, written: Iterable[Use]) -> None:
        self._code = code
        self.by_first: dict[str, dict[Members, list[Span]]] = defaultdict(dict)
        for members, spans in written:
            self.by_first[members[0]].setdefault(members, []).extend(spans)

    @classmethod
    def in_code(cls, code: str) -> "Uses":
        spans = defaultdict(list)
        for chain in chains(code):
            spans[chain[0]].append(chain.span())
        return cls(code, (Use(members_of(chain), listed) for chain, listed in spans.items()))

    @cached_property
    def every(self) -> list[Use]:
        return [self._use(members, spans) for some in self.by_first.values() for members, spans in some.items()]

    def through(self, name: str) -> list[Use]:
        return [self._use(members[1:], spans) for members, spans in self.by_first.get(name, {}).items() if members[1:]]

    def _use(self, members: Members, spans: list[Span]) -> Use:
        return Use(members, [with_arguments(self._code, *one) for one in spans])


def dotted(names: Iterable[str], members: Members) -> list[str]:
    """How an entry names a member in a language whose modules have slashes: `fs.readFileSync`, `net/http.Get`."""
    return [".".join((name, *members[: count + 1])) for name in names for count in range(len(members))]
