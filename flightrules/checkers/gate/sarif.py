"""Reading SARIF."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from flightrules.checkers.gate.codes import NOT_READ
from flightrules.checkers.gate.reading import Reading
from flightrules.checkers.process import Finished

_MOST_BASES = 20


def read_sarif(finished: Finished, reading: Reading) -> None:
    runs = json.loads(finished.stdout)["runs"]
    if not runs:
        raise ValueError("printed SARIF with no run")
    for run in runs:
        for invocation in run.get("invocations", []):
            _read_invocation(run, invocation, reading)
        # Suppressed results count too: a comment in the change must not turn a rule off.
        for result in run["results"]:
            if result.get("kind", "fail") not in ("pass", "notApplicable", "informational"):
                _read_result(run, result, reading)


def _read_invocation(run: Any, invocation: Any, reading: Reading) -> None:
    if invocation.get("executionSuccessful") is False:
        raise ValueError("says in its SARIF that it did not finish")
    for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
        for notice in (notice for notice in invocation.get(key, []) if notice.get("level") == "error"):
            said = notice.get("message", {}).get("text", "")
            paths = [path for path, _ in _places(run, notice, reading)]
            for path in paths:
                reading.add(path, None, said, NOT_READ)
            reading.stopped = reading.stopped if paths else reading.text(said) or "its SARIF has an error"


def _read_result(run: Any, result: Any, reading: Reading) -> None:
    message, code = result["message"].get("text", ""), _code(run, result)
    if (place := next(_places(run, result, reading), None)) is None:
        reading.add_placeless(message, code)
        return
    path, region = place
    # In a notebook, a tool counts the lines of the cells and not of the file.
    numbers = () if path.endswith(".ipynb") else ("startLine", "endLine", "startColumn", "endColumn")
    line, *ends = [region.get(key) for key in numbers] or [None]
    reading.add(path, line, message, code, *ends)


def _places(run: Any, item: Any, reading: Reading) -> Iterator[tuple[str, Any]]:
    for location in item.get("locations") or []:
        if physical := location.get("physicalLocation"):
            yield _path(run, physical["artifactLocation"], reading), physical.get("region", {})


def _path(run: Any, artifact: Any, reading: Reading) -> str:
    if "uri" not in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    uri: str = artifact["uri"]
    for _ in range(_MOST_BASES):
        artifact = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {})
        if base := artifact.get("uri"):
            uri = urljoin(base.removesuffix("/") + "/", uri)
    decoded = unquote(urlsplit(uri).path if uri.startswith("file:") else uri, errors="surrogateescape")
    return uri if reading.holds(uri) and not reading.holds(decoded) else decoded  # Some tools do not encode.


def _code(run: Any, result: Any) -> object:
    if "ruleId" not in result and "ruleIndex" in result:
        return run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
    return result.get("ruleId") or result.get("rule", {}).get("id")
