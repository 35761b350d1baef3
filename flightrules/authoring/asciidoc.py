"""Taking the statements out of an AsciiDoc document."""

import re
from itertools import pairwise
from typing import NamedTuple

from flightrules.authoring.extract import extract
from flightrules.authoring.statements import MAX_STATEMENT, Extraction, Statement, as_prose, fence_for, language_of
from flightrules.authoring.wording import Level
from flightrules.model.text import UNSAFE, shorten

ASCIIDOC = (".adoc", ".asciidoc")
_HEADING = re.compile(r"(={1,6}) +(\S.*)")
_KEYWORD = r"(?:MUST|SHALL|SHOULD|MAY)"
_LEVEL = re.compile(rf"(?i:\{{({_KEYWORD}(?:-(?:NOT|{_KEYWORD}))*)\}}):? +|\*?({_KEYWORD})\*?:? +")
_NUMBER = re.compile(r"\[(?:#|\[)(\d{1,9})[\],.]")
_DELIMITER = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}|\|={3,}|(```)[^`]*")
_SOURCE = re.compile(r"\[(?:source)?, *([^\],]*)")
_NOT_TEXT = re.compile(
    r"\[[^\[\]]*\]|\[\[[^\[\]]*\]\]|//.*|:!?[\w-]+!?:(?: .*)?|\+|--|([=*_])\1{3,}|(?:if\w+|endif)::.*"
)
_INCLUDE = re.compile(r"include::([^\[]+)\[.*")
_BULLET = re.compile(r"^(\*{1,5}|\.{1,5}) +")
_CROSS_REFERENCE = re.compile(r"<<(?:[^<>,]*, *)?([^<>]*)>>")


class _Heading(NamedTuple):
    offset: int
    depth: int
    text: str
    number: int | None


class _Document(NamedTuple):
    lines: list[str]
    """As Markdown, line for line, so that line numbers hold."""
    headings: list[_Heading]
    left_out: list[tuple[int, str, str]]


def marks_its_rules(text: str) -> bool:
    return any(_LEVEL.match(heading.text) for heading in _convert(text).headings)


def extract_asciidoc(text: str) -> Extraction:
    """Where headings start with a level, they are the rules. Any other document is read as Markdown is."""
    document = _convert(text)
    if any(_LEVEL.match(heading.text) for heading in document.headings):
        result = _marked_rules(document)
    else:
        result = extract("\n".join(document.lines))
    result.left_out += document.left_out
    return result


def _marked_rules(document: _Document) -> Extraction:
    result = Extraction(next((heading.text for heading in document.headings if heading.depth == 1), None))
    starts = [_Heading(-1, 0, "", None)]
    for heading in document.headings:
        is_part_of_a_rule = _LEVEL.match(starts[-1].text) and heading.depth > starts[-1].depth
        if _LEVEL.match(heading.text) or not is_part_of_a_rule:
            starts.append(heading)
    section = ""
    for heading, following in pairwise([*starts, _Heading(len(document.lines), 0, "", None)]):
        body = "\n".join(document.lines[heading.offset + 1 : following.offset]).rstrip()
        line, marked = heading.offset + 1, _LEVEL.match(heading.text)
        if marked and len(heading.text) <= MAX_STATEMENT:
            keyword = (marked[1] or marked[2]).upper().replace("-NOT", " NOT").replace("-", "/")
            level: Level = "should" if "SHOULD" in keyword or "MAY" in keyword else "must"
            context = [re.sub(r"\A\n+", "", body)] if body else []
            lines = range(line, line + 1 + (body.count("\n") + 1 if body else 0))
            text = f"{keyword} {heading.text[marked.end() :]}"
            result.statements.append(Statement(text, level, line, section, context, lines, heading.number))
        elif marked:
            result.left_out.append((line, f"a sentence of more than {MAX_STATEMENT:,} characters", heading.text))
        else:
            section = shorten(heading.text)
            if body:
                result.left_out.append((max(line, 1), "a section with no level", heading.text or body.strip()))
    return result


def _convert(text: str) -> _Document:
    source = [line.rstrip() for line in re.split(r"\r\n?|\n", text)]
    document = _Document([], [], [])
    number, language = None, ""
    while (index := len(document.lines)) < len(source):
        line = source[index]
        if anchor := _NUMBER.match(line):
            number = int(anchor[1])
        elif attributes := _SOURCE.match(line):
            language = attributes[1]
        if delimiter := _DELIMITER.fullmatch(line):
            _add_block(document, source, delimiter[1] or line, line[3:] if delimiter[1] else language)
        elif not line or _NOT_TEXT.fullmatch(line) or _INCLUDE.match(line):
            document.lines.append("")
            continue
        elif heading := _HEADING.match(line):
            title = " ".join(UNSAFE.sub(" ", _CROSS_REFERENCE.sub(r"\1", heading[2])).split())
            document.headings.append(_Heading(index, len(heading[1]), title, number))
            document.lines.append(f"{'#' * len(heading[1])} {title}")
        else:
            line = _BULLET.sub(lambda bullet: "  " * (len(bullet[1]) - 1) + "- ", line)
            document.lines.append(as_prose(_CROSS_REFERENCE.sub(r"\1", line)))
        number, language = None, ""
    for index, line in enumerate(source):
        if include := _INCLUDE.match(line):
            document.left_out.append((index + 1, "an include, which is not followed", include[1]))
    return document


def _add_block(document: _Document, source: list[str], closing: str, language: str) -> None:
    start = len(document.lines)
    end = next((index for index in range(start + 1, len(source)) if source[index] == closing), len(source))
    inside = source[start + 1 : end]
    if closing.startswith("/"):
        document.left_out.append((start + 1, "a comment", " ".join(inside).strip()))
        document.lines.extend([""] * (len(inside) + 2))
    else:
        fence = fence_for("\n".join(inside))
        document.lines.extend([fence + language_of(language), *inside, fence])
    if end == len(source):
        document.left_out.append((start + 1, "a block that is never closed", closing))
