"""What the languages' readers share."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ast_grep_py import SgNode

from flightrules.checkers.imports.records import Members
from flightrules.syntax.parsed import Parsed

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|([0-7]{3})|\n|(.))")
_CHAIN = re.compile(r"(?<![\w$])(?<![\w$)\]]\.)[\w$]++(?:\s*+[?!]?\.\s*+[\w$]++)*+")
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


class Uses:
    """The chains of names in a file."""

    def __init__(self, every: Iterable[Members]) -> None:
        self.every = sorted(set(every))
        self._by_first: dict[str, list[Members]] = defaultdict(list)
        for members in self.every:
            if len(members) > 1:
                self._by_first[members[0]].append(members[1:])

    @classmethod
    def in_code(cls, code: str) -> "Uses":
        return cls(map(members_of, set(_CHAIN.findall(code))))

    def through(self, name: str) -> list[Members]:
        return self._by_first.get(name, [])
