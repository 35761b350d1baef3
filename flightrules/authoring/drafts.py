"""From one source file to the rules that it states."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from flightrules.authoring.activation import Reach, is_switched_off, one_value, reach, split_source
from flightrules.authoring.asciidoc import ASCIIDOC, extract_asciidoc, marks_its_rules
from flightrules.authoring.extract import extract
from flightrules.authoring.heading_scope import narrowed
from flightrules.authoring.sources import SourceFile, is_agent_file, read_source
from flightrules.authoring.statements import Statement
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import content_hash, printable, shorten

_NO_LONGER_HELD = re.compile(r"supers[ec]ded|rejected|deprecated|withdrawn|obsolete", re.IGNORECASE)
_STATUS_SECTION = re.compile(
    rf"^[#=*\- ]*status[*: ]*\s{{0,4}}[*_]*(?:{_NO_LONGER_HELD.pattern})", re.IGNORECASE | re.MULTILINE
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
    """Raises FlightRulesError if a required source cannot be read. Any other gets a warning."""
    try:
        text = read_source(source.file)
        metadata, body = split_source(text or "")
        own = _reach(source, metadata)
    except (FlightRulesError, ValueError) as error:
        cause = error.problems[0] if isinstance(error, FlightRulesError) else Problem("invalid-value", str(error))
        problem = cause._replace(file=source.origin, message=f"not imported: {cause.message}")
        if source.required:
            raise FlightRulesError(problem) from None
        result.problems.append(problem.as_warning())
        result.left_out.append(LeftOut(source.origin, None, "could not be read"))
        return []
    if reason := "exported by flightrules" if text is None else _reason_against(source, metadata, body):
        result.left_out.append(LeftOut(source.origin, None, reason))
        return []
    result.sources += 1
    extraction = extract_asciidoc(body) if source.home.lower().endswith(ASCIIDOC) else extract(body)
    result.left_out += [LeftOut(source.origin, line, why, shorten(part)) for line, why, part in extraction.left_out]
    if not extraction.statements:
        result.left_out.append(LeftOut(source.origin, None, "a file with no statement"))
    title = one_value(metadata, "title") or extraction.title or one_value(metadata, "description")
    title = printable(shorten(title.strip() or os.path.basename(source.origin)))
    where = source.inherited if source.inherited and not own.when_paths else own
    reaches = {
        endings: where._replace(when_paths=narrowed(where.when_paths, endings))
        for endings in {statement.endings for statement in extraction.statements}
    }
    # Marks are stored, so they depend on this file alone, and not on its headings or on what refers to it.
    return [
        Draft(
            source,
            title,
            statement,
            reaches[statement.endings],
            [f"{source.origin}:{statement.line}"],
            [mark_of(statement_key(statement.text), own)],
        )
        for statement in extraction.statements
    ]


def _reach(source: SourceFile, metadata: dict[str, list[str]]) -> Reach:
    try:
        return reach(source.home, metadata)
    except ValueError as error:
        raise ValueError(f"its scope: {error}") from None


def _reason_against(source: SourceFile, metadata: dict[str, list[str]], body: str) -> str | None:
    if is_switched_off(source.home, metadata):
        return "switched off by `paths: []`"
    # In a file of rules, "status: deprecated" is more likely an example than the state of the file.
    has_rules = is_agent_file(source.home) or (source.home.lower().endswith(ASCIIDOC) and marks_its_rules(body))
    if _NO_LONGER_HELD.match(one_value(metadata, "status")) or (not has_rules and _STATUS_SECTION.search(body)):
        return "a decision that was superseded or rejected"
    return None
