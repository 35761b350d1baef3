"""What a checker answers."""

import hashlib
import marshal
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, Protocol

from flightrules.model.content import END, Lines, valid_utf8
from flightrules.model.problem import Json
from flightrules.model.secrets import masked
from flightrules.model.text import shorten

MAX_FINDINGS = 100_000
TOO_MANY = f"it has more than {MAX_FINDINGS:,} findings; narrow its pattern or scope"
_LAYOUT = b" \t\f\v"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')


class Finding(NamedTuple):
    path: str
    line: int | None
    """None for a finding about the whole file."""
    message: str
    code: str = ""
    """The tool's own name for the kind of finding."""
    text: str = ""
    """The line of code, for showing."""
    mark: str = ""
    """See `line_mark`."""
    exact: str = ""
    """A hash of the very bytes of all its lines. Only a rule that can be waived needs it."""
    last_line: int = 0
    """0 if it ends on the line where it starts."""
    column: int = 0
    end_column: int = 0
    """Both count characters from 1, and the end is just past the last. Both are 0 for a finding about whole lines."""
    whole_file: bool = False
    """Whether it is about the whole file although its tool printed it at a line."""
    node_end: tuple[int, int] | None = None
    """The line and column where its node ends, which is past its region if the node has a body."""
    is_import: bool = False
    """Whether its message and `exact` say all that it is, so that it is the same however and wherever it is written.

    That is so of an import, and of a match under `compare: match`.
    """
    underline: tuple[int, int] | None = None
    """The slice of `text` that it is about."""

    @property
    def lines(self) -> range:
        """Empty for a finding about the whole file."""
        if self.whole_file or not self.line:
            return range(0)
        return range(self.line, (self.last_line or self.line) + 1)

    @property
    def end(self) -> tuple[int, int] | None:
        """The line and column just past it, if it is about less than whole lines."""
        return self.node_end or ((self.lines[-1], self.end_column) if self.end_column and self.lines else None)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def to_json(self) -> Json:
        extras = {key: value for key, value in (("code", self.code), ("text", self.text)) if value}
        place: Json = {"path": self.path, "line": self.line}
        if self.end:
            place |= {"column": self.column, "endLine": self.end[0], "endColumn": self.end[1]}
        return place | {"message": self.message} | extras


class Findings(Protocol):
    """A list, or a more compact way to hold many findings."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Finding]: ...


ByFile = dict[str, dict[str, Findings]]
"""Findings by path, and then by the ID of their rule."""


def doubts_of(rule_id: str) -> str:
    """The key under which a checker lists places where it cannot tell, each with the cause as its message.

    They are compared as findings are, and a new one leaves the rule not evaluated. One with no line is always new.
    """
    return f"{rule_id}?"


def rule_of(key: str) -> str:
    return key.removesuffix("?")


def by_place(finding: Finding) -> tuple[str, int, str, str, int]:
    return finding.path, finding.line or 0, finding.code, finding.message, finding.column


@lru_cache(maxsize=4)  # So that a long line with many findings is hashed once.
def line_mark(line: bytes) -> str:
    """What names a line in a waiver: a hash of it, blind to spacing and quote style. This is a stored format."""
    return hashlib.sha256(valid_utf8(line).translate(_ONE_QUOTE, _LAYOUT)).hexdigest()[:32]


@lru_cache(maxsize=4)
def _exact(lines: tuple[bytes, ...]) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:32]


def described(findings: Iterable[Finding], lines: Lines, *, exact: bool) -> Iterator[Finding]:
    """Findings in one file, each with its line of code and the hashes of it."""
    for finding in findings:
        line = lines.get(finding.line or -1, END)
        if line == END:
            yield finding
            continue
        text = shorten(line[:4000].strip()[:800].decode(errors="replace"))
        bound = ""
        if exact and finding.lines:
            # What a name is imported from may stand on another line.
            named = [finding.message.encode(errors="replace")] if finding.is_import else []
            bound = _exact(tuple([lines[number] for number in finding.lines if number in lines] + named))
        yield Finding._make(
            (*finding[:4], text, line_mark(line), bound, *finding[7:-1], _underline(finding, line, text))
        )


def _underline(finding: Finding, line: bytes, text: str) -> tuple[int, int] | None:
    if not (end := finding.end):
        return None
    indent = len(line[:4000]) - len(line[:4000].lstrip())
    start, stop = finding.column - 1 - indent, end[1] - 1 - indent if end[0] == finding.line else len(text)
    return (start, min(stop, len(text))) if 0 <= start < min(stop, len(text)) else None


class PackedFindings:
    """A list that can only grow, and that takes a tenth of the memory: an audit can have a great many findings."""

    _BATCH = 200

    def __init__(self, findings: Iterable[Finding] = ()) -> None:
        self._packed: list[bytes] = []
        self._latest: list[Finding] = []
        self.extend(findings)

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._latest.append(finding)
            if len(self._latest) == self._BATCH:
                self._packed.append(zlib.compress(marshal.dumps(list(map(tuple, self._latest))), 1))
                self._latest = []

    def __len__(self) -> int:
        return len(self._packed) * self._BATCH + len(self._latest)

    def __iter__(self) -> Iterator[Finding]:
        for batch in self._packed:
            yield from map(Finding._make, marshal.loads(zlib.decompress(batch)))
        yield from self._latest


class Outcome(NamedTuple):
    """What a checker made of one rule."""

    findings: Findings = ()
    """The new ones, in order of place."""
    old: Mapping[str, Findings] = {}
    """By path."""
    failure: str | None = None
    """Why it failed as a whole, with no finding to show."""
    error: str | None = None
    """Why it could not be evaluated."""
    output: str = ""
    """The end of what a failing command printed."""
    skipped: Collection[str] = ()
    """Files in scope with no text to search."""
    broken_at_base: bool = False
    """Whether the checker fails like this without the change too. Known only for a change to policy alone."""
    output_at_base: str = ""
    notes: tuple[str, ...] = ()
    """What would help someone to understand a failure."""
    seconds: float = 0.0

    @property
    def violated(self) -> bool:
        return bool(self.findings or self.failure)

    @property
    def held(self) -> bool:
        return not (self.violated or self.error)

    def old_beside_new(self) -> Iterator[Finding]:
        """The old findings of the files that also have new ones. Only these come with their lines of code."""
        paths = {finding.path for finding in self.findings}
        return (finding for path in paths for finding in self.old.get(path, ()))

    def without_secrets(self) -> "Outcome":
        """As it may be shown or stored."""
        if self.held:
            return self
        error, notes = self.error and masked(self.error), tuple(map(masked, self.notes))
        return self._replace(findings=_Masked(self.findings), output=masked(self.output), error=error, notes=notes)


class _Masked:
    """Masks each finding as it is read, since a report may show only a few of them."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def __len__(self) -> int:
        return len(self._findings)

    def __iter__(self) -> Iterator[Finding]:
        for one in self._findings:
            text = masked(one.text)
            yield one._replace(
                message=masked(one.message), text=text, underline=one.underline if text == one.text else None
            )
