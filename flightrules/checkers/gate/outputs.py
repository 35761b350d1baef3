"""The reader of each output that a gate or a preset may name."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from flightrules.checkers.gate.codes import NOT_READ, SYNTAX_ERROR
from flightrules.checkers.gate.lines import read_each, read_lines_output
from flightrules.checkers.gate.reading import Reading
from flightrules.checkers.gate.sarif import read_sarif
from flightrules.checkers.process import Finished
from flightrules.model.tree import at_and_above

_GO_PACKAGE = re.compile(r"\[loader\] Loaded pkg #.*? GoFiles=\[(.*?)\] CompiledGoFiles=")
_TSC_OBJECT_TYPE = re.compile(r"'\{ [^']*\}'")
_GO_COMPILER = re.compile(r"\n(.+?\.go):(\d{1,9}):\d+: (.*)")
_TSC_STATISTIC = re.compile(r"[\w /]+: +[\d.]+[sK]?")


def _listed(text: str) -> list[dict[str, Any]]:
    if not isinstance(document := json.loads(text), list):
        raise TypeError("not a list")
    return document


def _eslint(finished: Finished, reading: Reading) -> None:
    for file in _listed(finished.stdout):
        suppressed = file.get("suppressedMessages", []) if reading.gate.suppressions == "refuse" else []
        for said in (*file["messages"], *suppressed):
            code = SYNTAX_ERROR if said.get("fatal") else said.get("ruleId")
            # A file that the base's configuration lists as ignored is another matter: the team chose that.
            if not code and re.match(r"File ignored because (?:no matching|outside)", said["message"]):
                reading.add(file["filePath"], None, said["message"], NOT_READ)
            elif said.get("severity") != 1 or (code and reading.counts_warning(code)):
                line, *ends = map(said.get, ("line", "endLine", "column", "endColumn"))
                reading.add(file["filePath"], line, said["message"], code, *ends)
            elif reading.counts_warning(None):  # Its warning about an ignored file then explains a failing exit.
                reading.printed += 1


def _ruff(finished: Finished, reading: Reading) -> None:
    for said in _listed(finished.stdout):
        start, end = said["location"], said["end_location"]
        line = None if said.get("cell") else start["row"]
        ends = end["row"], start["column"], end["column"]
        reading.add(said["filename"], line, said["message"], said["code"] or said.get("name") or SYNTAX_ERROR, *ends)


def _mypy(finished: Finished, reading: Reading) -> None:
    for line in finished.stdout.split("\n"):
        if not line.startswith("{"):
            read_each([line], reading)  # What stops mypy is not always printed as JSON.
        elif (said := json.loads(line))["severity"] != "note":
            reading.add(said["file"], said["line"], said["message"], said["code"])
        else:
            reading.printed += 1  # When it prints JSON, mypy exits with 1 for a note too.
    if finished.status == 2 and reading.findings:  # Such as two modules of one name, which nothing else would show.
        reading.stopped = f"{reading.findings[-1].place}: {reading.findings[-1].message}"


def _pyright(finished: Finished, reading: Reading) -> None:
    document = json.loads(finished.stdout[finished.stdout.find("{") :])
    for said in document["generalDiagnostics"]:
        if said["severity"] == "error" or reading.counts_warning(said.get("rule")):
            start, end = (said.get("range", {}).get(key, {"line": -1, "character": -1}) for key in ("start", "end"))
            ends = end["line"] + 1, start["character"] + 1, end["character"] + 1
            reading.add(said["file"], start["line"] + 1, said["message"], said.get("rule"), *ends)
    if (analysed := document["summary"]["filesAnalyzed"]) < reading.given:
        reading.stopped = (
            f"it read {analysed} of its {reading.given} files; leave what it excludes out of the rule's scope"
            " (by default, that includes every name that starts with a dot)"
        )


def _tsc(finished: Finished, reading: Reading) -> None:
    lines = finished.stdout.split("\n")
    reading.checked = {reading.path(line) for line in lines if line.startswith("/")}
    reading.stopped = next((reading.text(line) for line in lines if line.startswith("error TS")), None)
    said = (line for line in lines if not (line.startswith(("/", " ")) or _TSC_STATISTIC.fullmatch(line)))
    # An old error would become new whenever an object type that it spells out gains a member.
    read_each((_TSC_OBJECT_TYPE.sub("'{…}'", line) for line in said), reading)
    # No list of codes is complete, and some come from the parser as well as from the checker.
    if not any(line.startswith("Check time:") for line in lines):
        first = next((f", after {one.place}: {one.message}" for one in reading.findings), "")
        reading.stopped = reading.stopped or f"it checked no types{first}"


def _golangci(finished: Finished, reading: Reading) -> None:
    packages = _GO_PACKAGE.findall(finished.stderr)
    reading.checked = {reading.path(path) for files in packages for path in re.split(" (?=/)", files)}
    document = json.loads(finished.stdout.strip().rpartition("\n")[2])
    for said in document["Issues"] or []:
        # What the compiler says of a package is put at line 1 of its first file, with the real places in the text.
        quoted = _GO_COMPILER.findall(said["Text"]) if said["FromLinter"] == "typecheck" else []
        places = [(path, int(line), text) for path, line, text in quoted if reading.holds(path)]
        for path, line, text in places or [(said["Pos"]["Filename"], said["Pos"]["Line"], said["Text"])]:
            reading.add(path, line, text, said["FromLinter"])
    reading.stopped = reading.stopped or document["Report"].get("Error")


def _cargo(finished: Finished, reading: Reading) -> None:
    events = [json.loads(line) for line in finished.stdout.split("\n") if line.startswith("{")]
    # Code is compiled once for each target that has it, and reported each time.
    messages = {
        json.dumps(event["message"]): event["message"] for event in events if event["reason"] == "compiler-message"
    }
    folders = [f"{reading.root}/{folder}" for folder in at_and_above(reading.gate.dir)]
    for said in messages.values():
        span = next((span for span in said["spans"] if span["is_primary"]), None)
        while span and span["expansion"]:  # A macro's lint belongs where the macro is used.
            span = span["expansion"]["span"]
        if span:
            # Paths are from the workspace's root, which may be above the gate's folder.
            paths = [posixpath.join(folder, span["file_name"]) for folder in folders]
            ends = span["line_end"], span["column_start"], span["column_end"]
            code = said["code"] and said["code"]["code"]
            reading.add(next(filter(reading.holds, paths), paths[0]), span["line_start"], said["message"], code, *ends)
    if not any(event["reason"] == "build-finished" and event["success"] for event in events):
        errors = (said["rendered"].split("\n")[:2] for said in messages.values() if said["level"] == "error")
        first = " ".join(map(str.strip, next(errors, [])))
        reading.stopped = reading.text(f"the code does not compile: {first}".removesuffix(": "))
        return
    built = (event for event in events if event["reason"] == "compiler-artifact")
    ours = (artifact for artifact in built if reading.holds(artifact["target"]["src_path"]))
    reading.checked = {reading.path(path) for artifact in ours for path in _compiled(artifact, folders)}


def _compiled(artifact: dict[str, Any], folders: list[str]) -> Iterator[str]:
    """The files of one target, from the list that rustc leaves beside it. Cargo passes over one in no module."""
    target = artifact["target"]
    folder, name = posixpath.split(artifact["filenames"][0])
    # A build script's own name lacks the hash, which its folder has.
    fingerprint = (folder if target["kind"] == ["custom-build"] else name).rpartition("-")[2].partition(".")[0]
    listing = f"{folder}/{target['name'].replace('-', '_')}-{fingerprint}.d"
    with open(listing, encoding="utf-8", errors="surrogateescape") as file:
        names = [line[:-2].replace("\\ ", " ") for line in file if line.endswith(":\n")]
    for workspace in folders:
        paths = [posixpath.normpath(posixpath.join(workspace, name)) for name in names]
        if posixpath.normpath(target["src_path"]) in paths:
            yield from paths


def _shellcheck(finished: Finished, reading: Reading) -> None:
    for said in json.loads(finished.stdout)["comments"]:
        ends = said["endLine"], said["column"], said["endColumn"]
        reading.add(said["file"], said["line"], said["message"], f"SC{said['code']}", *ends)


def _semgrep(finished: Finished, reading: Reading) -> None:
    document = json.loads(finished.stdout)
    for said in document["results"]:
        start, end = said["start"], said["end"]
        ends = end["line"], start["col"], end["col"]
        reading.add(said["path"], start["line"], said["extra"]["message"], said["check_id"], *ends)
    for error in document["errors"]:
        if error.get("path") and reading.holds(error["path"]):
            reading.add(error["path"], None, error.get("message", ""), NOT_READ)
        elif error["level"] == "error":
            reading.stopped = reading.text(error.get("message") or error["type"])


_READERS: dict[str, Callable[[Finished, Reading], None]] = {
    "lines": read_lines_output,
    "sarif": read_sarif,
    "eslint-json": _eslint,
    "ruff-json": _ruff,
    "mypy-json": _mypy,
    "pyright-json": _pyright,
    "tsc": _tsc,
    "golangci-json": _golangci,
    "cargo-json": _cargo,
    "shellcheck-json": _shellcheck,
    "semgrep-json": _semgrep,
}


def read_output(output: str, finished: Finished, reading: Reading) -> None:
    try:
        _READERS[output](finished, reading)
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError, RecursionError, OSError):
        raise ValueError(f"exited with {finished.status}, and its output is not readable as {output}") from None
