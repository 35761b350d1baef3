"""What a checker answers."""

import hashlib
import io
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from flightrules.model.problem import Json
from flightrules.model.secrets import masked
from flightrules.model.text import shorten, unix_lines

MAX_FINDINGS = 100_000
TOO_MANY = f"it has more than {MAX_FINDINGS:,} findings; narrow its pattern or scope"
_LAYOUT = b" \t\f\v"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')

Identity = tuple[str, str, str]
"""A finding's path, code and mark."""


@lru_cache(maxsize=4)
def describe_line(line: bytes) -> tuple[str, str]:
    """Its `text` and `mark`. The cache keeps a long line with many matches from being hashed for each."""
    mark = hashlib.sha256(line.translate(_ONE_QUOTE, _LAYOUT)).hexdigest()[:32]
    return shorten(line.strip()[:800].decode(errors="replace")), mark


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
    """What identifies the line wherever it moves to: a hash of it, blind to spacing and quote style."""

    @property
    def identity(self) -> Identity:
        return self.path, self.code, self.mark

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    def to_json(self) -> Json:
        extras = {key: value for key, value in (("code", self.code), ("text", self.text)) if value}
        return {"path": self.path, "line": self.line, "message": self.message} | extras


def with_lines(findings: Sequence[Finding], data: bytes) -> list[Finding]:
    """Findings in one file, each with its line of code."""
    wanted = {finding.line for finding in findings}
    numbered = zip(range(1, max(filter(None, wanted), default=0) + 1), io.BytesIO(unix_lines(data)), strict=False)
    lines = {number: describe_line(line.removesuffix(b"\n")) for number, line in numbered if number in wanted}
    return [Finding(*found[:4], *lines.get(found.line or 0, ("", ""))) for found in findings]


def by_place(finding: Finding) -> tuple[str, int, str, str]:
    return finding.path, finding.line or 0, finding.code, finding.message


class Outcome(NamedTuple):
    """What a checker made of one rule."""

    findings: tuple[Finding, ...] = ()
    """The new ones. A line that breaks the rule twice is here twice."""
    old: tuple[Finding, ...] = ()
    failure: str | None = None
    """Why it failed as a whole, with no finding to show."""
    error: str | None = None
    """Why it could not be evaluated."""
    output: str = ""
    """The end of what a failing command printed."""
    skipped: tuple[str, ...] = ()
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

    @property
    def distinct(self) -> list[Finding]:
        """The new findings, each once."""
        return list(dict.fromkeys(self.findings))

    def without_secrets(self) -> "Outcome":
        findings = tuple(f._replace(message=masked(f.message), text=masked(f.text)) for f in self.findings)
        return self._replace(findings=findings, output=masked(self.output), error=self.error and masked(self.error))
