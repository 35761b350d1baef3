"""Records: one line of JSON for each run of `check`. They hold counts, never code or paths."""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from flightrules.model.json_text import require_version
from flightrules.model.problem import FlightRulesError, Json, Problem
from flightrules.repo.files import unreadable
from flightrules.repo.workspace import StrPath, Workspace
from flightrules.report.results import CheckResult

VERSION = 1
MAX_RECORD_BYTES = 16 * 2**20
_DISPOSITIONS = {"passed", "failed", "advisory", "waived", "not-evaluated"}
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class Observation(NamedTuple):
    """One applicable rule in one run."""

    id: str
    revision: int
    disposition: str
    findings: int
    old: int
    ms: int


class Record(NamedTuple):
    run: str
    at: str
    sequence: int
    """Orders the runs of one second."""
    repository: str
    change: str
    audit: bool
    ok: bool
    rules: list[Observation]
    not_applicable: Mapping[str, int]


def _record(result: CheckResult, workspace: Workspace) -> Json:
    repository, environ = workspace.repository, os.environ
    origin = re.sub(
        r"^\w+://|^[^/@]*@|\.git/?$", "", re.sub(r"(?<=://)[^/]*@", "", repository.config("remote.origin.url") or "")
    )
    head = next(iter(repository.heads()), "")
    # A run with nothing to compare says nothing about any rule.
    rules = (
        [found for found in result.rules if not (found.preview or found.rule.guidance)]
        if result.paths or result.audit
        else []
    )
    return {
        "version": VERSION,
        "run": os.urandom(12).hex(),
        "at": result.at,
        "sequence": time.time_ns() // 1000,
        "repository": os.path.basename(origin or workspace.root) if origin[:1] in "./" else origin.replace(":", "/"),
        "change": environ.get("GITHUB_HEAD_REF")
        or environ.get("CI_COMMIT_REF_NAME")
        or repository.branch()
        or repository.first_commit(result.base.commit)
        or head,
        "base": result.base.commit,
        "head": head,
        "digest": result.pack.digest if result.pack else None,
        "audit": result.audit,
        "ok": result.ok,
        "rules": [
            Observation(
                found.rule.id,
                found.rule.revision,
                found.disposition,
                len(found.outcome.findings),
                found.old_findings,
                round(found.outcome.seconds * 1000),
            )._asdict()
            for found in rules
            if found.disposition != "not-applicable"
        ],
        "notApplicable": {f.rule.id: f.rule.revision for f in rules if f.disposition == "not-applicable"},
    }


def append_record(file: StrPath, result: CheckResult, repo: StrPath | None = None) -> None:
    """Runs in parallel take turns, and a line that a crash cut short does not spoil the next."""
    if result.only:
        raise FlightRulesError(Problem("usage", "a check of only some rules is no verdict, so it cannot be recorded"))
    line = json.dumps(_record(result, Workspace(repo)), separators=(",", ":")).encode() + b"\n"
    try:
        if file == "-" or (os.path.exists(file) and not os.path.isfile(file)):
            raise OSError(0, "records go in a regular file")
        os.makedirs(os.path.dirname(os.path.abspath(file)), exist_ok=True)
        with open(file, "ab+") as records:
            fcntl.flock(records, fcntl.LOCK_EX)
            size = os.fstat(records.fileno()).st_size
            torn = size and os.pread(records.fileno(), 1, size - 1) != b"\n"
            records.write(b"\n" + line if torn else line)
    except OSError as error:
        message = f"the record cannot be written: {error.strerror}"
        raise FlightRulesError(Problem("unwritable", message, os.fspath(file), fix="check the path")) from None


def read_records(file: StrPath, problems: list[Problem]) -> Iterator[Record]:
    """A damaged line becomes a warning, and the rest still counts."""
    try:
        with open(file, "rb") as records:
            for number, line in enumerate(iter(lambda: records.readline(MAX_RECORD_BYTES), b""), 1):
                rest = line
                while len(rest) == MAX_RECORD_BYTES and not rest.endswith(b"\n"):
                    rest = records.readline(MAX_RECORD_BYTES)  # Too long to be a record, so it fails below.
                try:
                    if line.strip():
                        yield _parse(json.loads(line))
                except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                    cause = error if type(error) is ValueError else "it is not a whole record"
                    problems.append(
                        Problem("bad-record", f"this line was skipped: {cause}", os.fspath(file), number).as_warning()
                    )
    except OSError as error:
        raise unreadable(file, error) from None


def _parse(document: Any) -> Record:
    require_version(document["version"], VERSION)
    rules = [Observation(**rule) for rule in document["rules"]]
    facts = {key: document[key] for key in ("run", "at", "sequence", "repository", "change", "audit", "ok")}
    record = Record(**facts, rules=rules, not_applicable=document["notApplicable"])
    sound = (
        list(map(type, record)) == [str, str, int, str, str, bool, bool, list, dict]
        and _INSTANT.fullmatch(record.at)
        and all(
            list(map(type, rule)) == [str, int, str, int, int, int] and rule.disposition in _DISPOSITIONS
            for rule in rules
        )
        and all(0 <= number < 2**63 for rule in rules for number in rule[3:])
        and set(map(type, record.not_applicable.values())) <= {int}
    )
    if not sound:
        raise TypeError
    return record
