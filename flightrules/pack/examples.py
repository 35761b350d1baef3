"""A rule's examples: the blocks in its body that are fenced as `bad` or `good`."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from flightrules.pack.frontmatter import split

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FENCE_HINT = re.compile(rb"(?:```|~~~)[^\n]*\b(?:bad|good)\b", re.IGNORECASE)
_MOST_SHOWN = 6
_MOST_BYTES_EACH = 2000
_MOST_BYTES_IN_ALL = 4000


class Example(NamedTuple):
    kind: str
    """`bad` or `good`."""
    info: str
    """All that follows the opening fence, as in `python bad path=src/a.py`."""
    text: str
    line: int
    further: tuple["Example", ...] = ()
    """The blocks after it that are marked `and` or `before`, and have a path. Each adds a file."""


def examples_in(data: bytes) -> list[Example]:
    """`data` is the whole of a rule's file."""
    if not _FENCE_HINT.search(data):
        return []
    document, examples, is_open = split(data), list[Example](), False
    for token in (token for token in _markdown().parse(document.body) if token.type == "fence"):
        marks = ("bad", "good", "and", "before") if is_open and "path=" in token.info else ("bad", "good")
        kind = next((word for word in token.info.lower().split()[:2] if word in marks), "")
        line = document.first_line + len(document.header) + 1 + (token.map or [0])[0]
        block, is_open = Example(kind, token.info.strip(), token.content, line), bool(kind)
        if kind in ("bad", "good"):
            examples.append(block)
        elif kind:
            examples[-1] = examples[-1]._replace(further=(*examples[-1].further, block))
    return examples


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def for_the_judge(examples: Iterable[Example]) -> list[Example]:
    """The first few that fit, bad and good in turn. None is cut, since the rest might be what makes it bad."""
    short = [example for example in examples if _size(example) <= _MOST_BYTES_EACH]
    bad, good = ([example for example in short if example.kind == kind] for kind in ("bad", "good"))
    shown: list[Example] = []
    room = _MOST_BYTES_IN_ALL
    for example in filter(None, chain.from_iterable(zip_longest(bad, good))):
        if len(shown) < _MOST_SHOWN and _size(example) <= room:
            shown.append(example)
            room -= _size(example)
    return shown


def _size(example: Example) -> int:
    return len((example.info + example.text).encode())
