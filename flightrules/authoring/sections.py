"""Which sections of a source can go, because the export says all that they say.

A section goes whole or not at all. Its parts lean on one another in ways that no test of wording can follow: a list on
its lead-in, "Instead" on what it answers, a rule on its example.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from flightrules.authoring import wording
from flightrules.authoring.blocks import blocks_of, lines_of
from flightrules.exports.import_records import wording_key

# An export has no form for code, a table, a comment or the order of numbered steps.
_PLAIN = ("heading", "paragraph", "inline", "bullet_list", "list_item")
_SAYS_NO_TOPIC = "and best code coding conventions general guidelines key other practices rules standards style"


class Exported(NamedTuple):
    statement: str
    title: str
    """That of its RFC, which the export puts above it."""


ExportedFrom = Callable[[range], Sequence[Exported] | None]
"""What is exported for the statements on these lines. None if any of them is not."""


def removable(markdown: str, exported_from: ExportedFrom) -> list[range]:
    """The lines, from 1, of each section under the title that can go with its subsections, or of the whole text."""
    blocks, lines = blocks_of(markdown), markdown.split("\n")
    if not blocks:
        return []

    def can_go(part: Sequence[SyntaxTreeNode], span: range) -> bool:
        exported = exported_from(span)
        return bool(exported and _is_all_in(part, lines, span) and _is_said_by(part, exported))

    def is_led_in_to(start: int) -> bool:
        return start > 0 and lines[lines_of(blocks[start - 1]).stop - 2].rstrip("*_ \r").endswith(":")

    first, end = next(number for number, line in enumerate(lines, 1) if line.strip()), len(lines) + 1
    starts = _section_starts(blocks)
    opening = blocks[: starts[0]] if starts else blocks
    spans = pairwise([*(lines_of(blocks[start]).start for start in starts), end])
    going = [
        range(*span)
        for (start, stop), span in zip(pairwise([*starts, len(blocks)]), spans, strict=True)
        if not is_led_in_to(start) and can_go(blocks[start:stop], range(*span))
    ]
    if len(going) == len(starts):
        if can_go(blocks, range(first, end)):
            return [range(first, end)]
        if all(block.type == "heading" for block in opening):
            return []
    return [] if starts and is_led_in_to(starts[0]) else going


def _section_starts(blocks: Sequence[SyntaxTreeNode]) -> list[int]:
    """The index of each heading that is under no other but the title."""
    depths = {index: int(block.tag[1]) for index, block in enumerate(blocks) if block.type == "heading"}
    if [index for index, depth in depths.items() if depth == 1] == list(depths)[:1]:
        depths = dict(list(depths.items())[1:])
    starts: list[int] = []
    for index, depth in depths.items():
        if not starts or depth <= depths[starts[-1]]:
            starts.append(index)
    return starts


def _is_all_in(blocks: Sequence[SyntaxTreeNode], lines: Sequence[str], span: range) -> bool:
    """The parser passes over some lines, such as the definition of a link."""
    parsed = {number for block in blocks for number in lines_of(block)}
    return all(number in parsed or not lines[number - 1].strip() for number in span)


def _is_said_by(blocks: Sequence[SyntaxTreeNode], exported: Sequence[Exported]) -> bool:
    texts = {text for one in exported for text in one}
    said, stems = {clause for text in texts for clause in _clauses(text)}, _stems([*texts, _SAYS_NO_TOPIC])
    for node in (node for block in blocks for node in block.walk()):
        if node.type not in _PLAIN:
            return False
        if node.type not in ("heading", "paragraph"):
            continue
        text = node.children[0].content
        # Without Markdown's blank lines, a file of one instruction a line is one paragraph.
        readings = ([text], text.split("\n"))
        is_said = any(all(said.issuperset(_clauses(piece)) for piece in pieces) for pieces in readings)
        only_names_them = node.type == "heading" and not wording.is_normative(text) and _stems([text]) <= stems
        if not (is_said or only_names_them):
            return False
    return True


def _clauses(text: str) -> Iterator[str]:
    return filter(None, re.split(r"[.:;!](?: |$)", wording_key(text)))


def _stems(texts: Iterable[str]) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:ing|s)$", "", word) for text in texts for word in re.findall(r"\w+", text.lower())}
