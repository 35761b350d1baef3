"""What a tool's output is read into. A reader raises ValueError rather than pass over something it cannot place."""

import os
import posixpath
from collections.abc import Callable, Collection, Container
from functools import cached_property

from flightrules.checkers.gate.codes import lists, stops_the_tool
from flightrules.model.findings import MAX_FINDINGS, TOO_MANY, Finding
from flightrules.model.records import Gate
from flightrules.model.text import shorten

_MOST_LINES = 10_000


class Reading:
    def __init__(self, gate: Gate, root: str, files: Callable[[], Container[str]], claimed: Collection[str]) -> None:
        """`claimed` are the codes that rules list."""
        self.gate, self.root, self._list_files, self._claimed = gate, root, files, tuple(claimed)
        self.findings: list[Finding] = []
        self.printed = 0
        """How many findings the tool gave, even those that are nobody's business."""
        self.unread: dict[str, str] = {}
        """The lines that name a file and are no finding, each with that file."""
        self.checked: set[str] | None = None
        """The files that the tool read, if it says."""
        self.stopped: str | None = None
        self.given = 0
        """How many files it was handed."""

    @cached_property
    def _files(self) -> Container[str]:
        return self._list_files()

    def path(self, printed: str) -> str:
        """As the tree names it."""
        if len(printed) > 1 and printed[0] == printed[-1] == '"' and printed not in self._files:  # As git quotes.
            printed = os.fsdecode(os.fsencode(printed[1:-1]).decode("unicode_escape").encode("latin-1"))
        return posixpath.normpath(posixpath.join(self.root, self.gate.dir, printed)).removeprefix(self.root + "/")

    def holds(self, printed: str) -> bool:
        return self.path(printed) in self._files

    def text(self, message: object) -> str:
        """Without the folder, in which the two sides of a change differ."""
        return shorten(str(message).strip().replace(self.root + "/", ""), 1000)

    def counts_warning(self, code: object) -> bool:
        """Of a tool that exits with 0 for a warning, which a team therefore does not take for a refusal."""
        words = " ".join([self.gate.command, *self.gate.args])
        return "--max-warnings" in words or "--warnings" in words or bool(code and lists(self._claimed, str(code)))

    def add(self, printed: str, line: object, message: object, code: object, *ends: object) -> None:
        """`ends` are the last line, the column and the end column, if the tool gives a range."""
        path = self.path(printed)
        self.printed += 1
        if code and stops_the_tool(str(code)):  # Wherever it is, even in a dependency.
            self.stopped = self.stopped or self.text(f"{path}:{line}: {message}")
        if path in self._files:
            finding = Finding(path, _number(line) or None, self.text(message), str(code or ""))
            self.findings.append(_with_range(finding, *map(_number, ends)))
            if len(self.findings) > MAX_FINDINGS:
                raise ValueError(f"is cut short, as {TOO_MANY}")
        elif not self._is_ignored_or_installed(path):
            fix = "" if self.gate.dir else "; if the tool runs in a subfolder, set the gate's `dir`"
            raise ValueError(f"reported `{shorten(printed)}`, which is not a file of the tree{fix}")

    def _is_ignored_or_installed(self, path: str) -> bool:
        """A finding there explains a failing exit, but is in no scope."""
        is_ours = not path.startswith("/") or "/node_modules/" in path or "/site-packages/" in path
        return is_ours and os.path.isfile(os.path.join(self.root, path))

    def add_placeless(self, message: object, code: object) -> None:
        self.printed += 1
        self.findings.append(Finding("", None, self.text(message), str(code or "")))


def _number(value: object) -> int:
    return value if type(value) is int and 0 < value < 2**31 else 0


def _with_range(finding: Finding, last_line: int = 0, column: int = 0, end_column: int = 0) -> Finding:
    if not finding.line:
        return finding
    if last_line > finding.line:
        last_line = min(last_line, finding.line + _MOST_LINES)
        return finding._replace(last_line=last_line, column=(column or 1) if end_column else 0, end_column=end_column)
    return finding._replace(column=column, end_column=end_column) if 0 < column < end_column else finding
