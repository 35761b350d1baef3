"""The pack's record of what each imported file stated. Import writes it, and export reads it.

A record is a file of JSON lines: the source, then one line for each statement. Statements are sorted by their mark,
which is a hash, so that what two branches add seldom lands in the same place.
"""

import json
import os
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from flightrules.model.json_text import parse_json, require_version
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused
from flightrules.model.scope import normalise_entries, normalise_path
from flightrules.model.text import UNSAFE, content_hash
from flightrules.pack.policy_files import IMPORTS, is_import_record
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import Workspace

VERSION = 1
MAX_RECORD_BYTES = 64 * 2**20


class Stated(NamedTuple):
    """A statement as its source had it."""

    mark: str
    """Also in the rule's file, which ties the two together whatever the rule's ID and wording become."""
    rule: str
    statement: str
    level: str
    paths: tuple[str, ...]
    on_request: bool


@dataclass
class Record:
    source: str
    outside: bool
    """Whether it is outside the repository, where only the person who imported it can find it."""
    header: str
    """The `header_hash` of its text."""
    statements: list[Stated]
    file: str = ""
    """Where it was read from, if it has been saved."""
    referrers: tuple[str, ...] = ()
    """The files whose references led to it."""
    inherited: tuple[tuple[str, ...], bool] | None = None
    """The paths that its rules have from those, and whether they are on request."""

    def path_in(self, pack: Pack) -> str:
        name = "-".join(re.findall(r"[a-z0-9]+", self.source.lower()))[-60:].strip("-") or "source"
        return self.file or pack.path(IMPORTS, f"{name}-{content_hash([self.source, self.outside])[:8]}.jsonl")

    def to_bytes(self) -> bytes:
        first: Json = {"source": self.source, "outside": self.outside, "header": self.header}
        if self.referrers:
            first |= {"referrers": self.referrers}
        if self.inherited:
            first |= {"paths": self.inherited[0], "on_request": self.inherited[1]}
        rows = [{"version": VERSION} | first, *(stated._asdict() for stated in sorted(set(self.statements)))]
        return "".join(json.dumps(row) + "\n" for row in rows).encode()


def wording_key(statement: str) -> str:
    """The same for two statements that differ only in what a formatter changes, or in case outside code."""
    parts = " ".join(statement.split()).rstrip(".;!*_ ").split("`")
    return "`".join(part if index % 2 else re.sub(r"[*_\\]", "", part).lower() for index, part in enumerate(parts))


def header_hash(text: str) -> str:
    """Of the frontmatter that says when a file is loaded, whatever its layout."""
    header = re.match(r"\s*---[^\S\n]*\n(.*?)^---", text, re.DOTALL | re.MULTILINE)
    fields = re.sub(r"(?m)^(?:description|title):.*\n(?:[ \t].*\n)*", "", header[1] if header else "")
    return content_hash(re.sub(r"""[\s"']""", "", fields))[:8]


def read_records(workspace: Workspace, pack: Pack) -> list[Record]:
    folder = workspace.on_disk(pack.path(IMPORTS))
    paths = [pack.path(IMPORTS, name) for name in sorted(os.listdir(folder))] if os.path.isdir(folder) else []
    return [
        _parse(path, read_bytes(workspace.on_disk(path), MAX_RECORD_BYTES))
        for path in paths
        if is_import_record(pack, path)
    ]


def _parse(path: str, data: bytes) -> Record:
    record, at_line = None, 1
    try:
        for number, line in enumerate(data.splitlines(), 1):
            at_line = number
            if not line.strip():
                continue
            if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
                raise ValueError("it has a merge conflict marker")
            row = parse_json(line)
            if record is None:
                record = _first_line(row, path)
            else:
                record.statements.append(_stated(row))
        if record is None:
            raise ValueError("it is empty")
    except ValueError as error:
        fix = "mend the line, or restore the file; after a merge, keep the lines of both sides"
        message = f"the record of an import cannot be read: {error}"
        raise Refused(Problem("bad-import-record", message, path, at_line, fix=fix)) from None
    return record


def _field(row: object, key: str, kind: type) -> Any:
    if not isinstance(row, dict) or not isinstance(row.get(key), kind):
        raise ValueError(f"`{key}` is missing, or of the wrong type")
    return row[key]


def _first_line(row: Any, path: str) -> Record:
    require_version(_field(row, "version", int), VERSION)
    record = Record(_field(row, "source", str), _field(row, "outside", bool), _field(row, "header", str), [], path)
    if "referrers" in row:
        record.referrers = tuple(_field(row, "referrers", list))
    if "paths" in row:
        record.inherited = _paths(row), _field(row, "on_request", bool)
    for name in (record.source, *record.referrers):
        # `fsencode` and `normalise_path` raise ValueError for what cannot be a file of the repository.
        if not isinstance(name, str) or b"\0" in os.fsencode(name) or not (record.outside or normalise_path(name)):
            raise ValueError("`source` and `referrers` must be paths")
    return record


def _stated(row: object) -> Stated:
    mark, rule, statement, level = (_field(row, key, str) for key in ("mark", "rule", "statement", "level"))
    return Stated(mark, rule, statement, level, _paths(row), _field(row, "on_request", bool))


def _paths(row: object) -> tuple[str, ...]:
    paths = _field(row, "paths", list)
    if not all(isinstance(entry, str) and not UNSAFE.search(entry) for entry in paths):
        raise ValueError("`paths` is not a list of paths")
    normalise_entries(paths)
    return tuple(paths)
