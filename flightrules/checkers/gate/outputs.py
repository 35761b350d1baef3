"""Reading a linter's findings. Each reader raises ValueError rather than pass over something it cannot place."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Container, Iterator
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from flightrules.checkers.process import Finished
from flightrules.model.findings import Finding
from flightrules.model.text import shorten

SYNTAX_ERROR = "syntax-error"

_MOST_LINES = 10_000
_LOCATION = re.compile(r":(\d{1,9})(?::\d+)?:")
_LEADING_CODE = re.compile(
    r"\s*(?:\[([^\]\s]+)\]|([A-Z]+\d+)\b|([a-z]+(?:-[a-z]+)+):|(?:error|warning|note|help)\[([^\]\s]+)\]):?\s*"
)
_TRAILING_CODE = re.compile(r"\s\[([\w./@-]+)\]$")
_BINARY_MATCH = re.compile(r"Binary file (.+) matches|grep: (.+): binary file matches")
_LOOKS_LIKE_A_PATH = re.compile(r"\S*(/|\.[A-Za-z])\S*")


class Locator:
    """Turns the paths that a tool prints into the tree's."""

    def __init__(self, root: str, files: Container[str]) -> None:
        self.root, self._files = root, files

    def _relative(self, printed: str) -> str:
        if len(printed) > 1 and printed[0] == printed[-1] == '"' and printed not in self._files:
            printed = os.fsdecode(
                os.fsencode(printed[1:-1]).decode("unicode_escape").encode("latin-1")
            )  # As git quotes.
        return posixpath.normpath(printed).removeprefix(self.root + "/")

    def holds(self, printed: str) -> bool:
        return self._relative(printed) in self._files

    def place(self, printed: str, line: object, message: object, code: object, *ends: object) -> Iterator[Finding]:
        """`ends` are the last line, the column and the end column, if the tool gives a range."""
        path = self._relative(printed)
        if path in self._files:
            # The two sides of a change are checked in different folders.
            text = shorten(str(message).strip().replace(self.root + "/", ""), 1000)
            yield _with_range(Finding(path, _number(line) or None, text, str(code or "")), *map(_number, ends))
        elif path.startswith(("/", "../")) or not os.path.isfile(f"{self.root}/{path}"):
            raise ValueError(f"reported `{shorten(printed)}`, which is not a file of the tree")
        else:
            yield Finding("", None, "")  # Git ignores the file, so it explains a failing exit but is in no scope.


def _number(value: object) -> int:
    return value if type(value) is int and 0 < value < 2**31 else 0


def _with_range(finding: Finding, last_line: int = 0, column: int = 0, end_column: int = 0) -> Finding:
    if not finding.line:
        return finding
    if last_line > finding.line:
        last_line = min(last_line, finding.line + _MOST_LINES)
        return finding._replace(last_line=last_line, column=(column or 1) if end_column else 0, end_column=end_column)
    return finding._replace(column=column, end_column=end_column) if 0 < column < end_column else finding


def _lines(finished: Finished, locator: Locator) -> Iterator[Finding]:
    for line in f"{finished.stdout}\n{finished.stderr}".split("\n"):
        if binary := _BINARY_MATCH.fullmatch(line):
            yield from locator.place(binary[1] or binary[2], None, "matches, and the tool takes it for binary", "")
        elif ":" in line and (splits := list(_LOCATION.finditer(line[:5000]))[:20]):
            # A file's name may itself hold `:1:`, so the longest name that exists is the one meant.
            split = next((split for split in reversed(splits) if locator.holds(line[: split.start()])), None)
            if split is None and not _LOOKS_LIKE_A_PATH.fullmatch(line[: splits[0].start()][:300]):
                continue  # Chatter, such as a time of day.
            split = split or splits[0]
            yield from locator.place(line[: split.start()], int(split[1]), *_message_and_code(line[split.end() :]))


def _message_and_code(text: str) -> tuple[str, str]:
    if leading := _LEADING_CODE.match(text):
        return text[leading.end() :], next(filter(None, leading.groups()))
    trailing = _TRAILING_CODE.search(text.rstrip()[-200:])
    return text, trailing[1] if trailing else ""


def _sarif(finished: Finished, locator: Locator) -> Iterator[Finding]:
    runs = json.loads(finished.stdout)["runs"]
    if not runs:
        raise ValueError("printed SARIF with no run")
    for run in runs:
        if any(invocation.get("executionSuccessful") is False for invocation in run.get("invocations", [])):
            raise ValueError("says in its SARIF that it did not finish")
        # Suppressed results count too: a comment in the change must not turn a rule off.
        for result in run["results"]:
            if result.get("kind", "fail") not in ("pass", "notApplicable", "informational"):
                location = result["locations"][0]["physicalLocation"]
                path = _sarif_path(run, location["artifactLocation"], locator)
                line, *ends = map(location.get("region", {}).get, ("startLine", "endLine", "startColumn", "endColumn"))
                yield from locator.place(path, line, result["message"].get("text", ""), _sarif_code(run, result), *ends)


def _sarif_path(run: Any, artifact: Any, locator: Locator) -> str:
    if "uri" not in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri: str = urljoin(base, artifact["uri"]) if base else artifact["uri"]
    decoded = unquote(urlsplit(uri).path if uri.startswith("file:") else uri, errors="surrogateescape")
    return uri if locator.holds(uri) and not locator.holds(decoded) else decoded  # Some tools do not encode.


def _sarif_code(run: Any, result: Any) -> object:
    if "ruleId" not in result and "ruleIndex" in result:
        return run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
    return result.get("ruleId") or result.get("rule", {}).get("id")


def _eslint(finished: Finished, locator: Locator) -> Iterator[Finding]:
    files = json.loads(finished.stdout)
    if not isinstance(files, list):
        raise TypeError("not a list")
    for file in files:
        for message in (*file["messages"], *file.get("suppressedMessages", [])):
            code = SYNTAX_ERROR if message.get("fatal") else message.get("ruleId")
            line, *ends = map(message.get, ("line", "endLine", "column", "endColumn"))
            yield from locator.place(file["filePath"], line, message["message"], code, *ends)


_READERS: dict[str, Callable[[Finished, Locator], Iterator[Finding]]] = {
    "lines": _lines,
    "sarif": _sarif,
    "eslint-json": _eslint,
}


def read_findings(output: str, finished: Finished, locator: Locator) -> list[Finding]:
    try:
        return list(_READERS[output](finished, locator))
    except (json.JSONDecodeError, UnicodeError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"exited with {finished.status}, and its output is not readable as {output}") from None
