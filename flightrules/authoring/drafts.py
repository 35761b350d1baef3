"""From one source file to the rules that it states."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from flightrules.authoring.extract import Statement, extract
from flightrules.authoring.sources import Reach, SourceFile, one_value, reach, split_source
from flightrules.model.exports import without_exports
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import content_hash, decode, printable, shorten
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes

_NO_LONGER_HELD = re.compile(r"supers[ec]ded|rejected|deprecated|withdrawn|obsolete", re.IGNORECASE)
_STATUS_SECTION = re.compile(
    rf"^[#*\- ]*status[*: ]*\s{{0,4}}[*_]*(?:{_NO_LONGER_HELD.pattern})", re.IGNORECASE | re.MULTILINE
)


class LeftOut(NamedTuple):
    file: str
    line: int | None
    reason: str
    text: str = ""


@dataclass
class Reading:
    """What is to be said of the files that were read."""

    sources: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass
class Draft:
    source: SourceFile
    title: str
    statement: Statement
    reach: Reach
    origins: list[str]
    marks: list[str]


def statement_key(statement: str) -> str:
    """The same for two statements that differ only in case, emphasis or closing punctuation. Code keeps its case."""
    parts = statement.rstrip(".;!* ").split("`")
    return "`".join(
        part if index % 2 else " ".join(re.sub(r"\*+", "", part).lower().split()) for index, part in enumerate(parts)
    )


def mark_of(*identity: object) -> str:
    """Left in an imported file, so that it is known again after its statement has been reworded."""
    return content_hash(identity)[:16]


def drafts_in(source: SourceFile, result: Reading) -> list[Draft]:
    try:
        text = without_exports(decode(read_bytes(source.file, MAX_FILE_BYTES)))
        if text is None or "\0" in text:
            result.left_out.append(
                LeftOut(source.origin, None, "exported by flightrules" if text is None else "not text")
            )
            return []
        metadata, body = split_source(text.replace("\u00a0", " "))  # As pasted from a web page.
        where = reach(source, metadata)
    except (FlightRulesError, ValueError) as error:
        cause = (
            error.problems[0]
            if isinstance(error, FlightRulesError)
            else Problem("invalid-value", f"its scope: {error}")
        )
        result.problems.append(
            cause._replace(file=source.origin, message=f"not imported: {cause.message}").as_warning()
        )
        result.left_out.append(LeftOut(source.origin, None, "could not be read"))
        return []
    if _NO_LONGER_HELD.match(one_value(metadata, "status")) or _STATUS_SECTION.search(body):
        result.left_out.append(LeftOut(source.origin, None, "a decision that was superseded or rejected"))
        return []
    result.sources += 1
    found = extract(body)
    result.left_out += [LeftOut(source.origin, line, reason, shorten(text)) for line, reason, text in found.left_out]
    result.left_out += [LeftOut(source.origin, None, "a file with no statement")] * (not found.statements)
    title = one_value(metadata, "title") or found.title or one_value(metadata, "description")
    title = printable(shorten(title.strip() or os.path.basename(source.origin)))
    return [
        Draft(
            source,
            title,
            statement,
            where,
            [f"{source.origin}:{statement.line}"],
            [mark_of(statement_key(statement.text), where)],
        )
        for statement in found.statements
    ]
