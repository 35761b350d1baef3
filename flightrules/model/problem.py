"""What went wrong, where, and how to mend it."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]


class Problem(NamedTuple):
    """An error or a warning. `code` is stable; the wording is not."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    field: str | None = None
    id: str | None = None
    fix: str | None = None
    details: tuple[str, ...] = ()
    severity: Literal["error", "warning"] = "error"

    def as_warning(self) -> "Problem":
        return self._replace(severity="warning")

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    def to_json(self) -> Json:
        known = {key: value for key, value in self._asdict().items() if value}
        return {"code": self.code, "severity": self.severity} | known | _listed("details", self.details)

    def __str__(self) -> str:
        text = ": ".join(filter(None, (self.place, self.code, self.message)))
        return f"{text} (fix: {self.fix})" if self.fix else text


def _listed(key: str, values: tuple[str, ...]) -> Json:
    return {key: list(values)} if values else {}


def errors(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def in_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Errors before warnings, each by place, and none twice."""
    return tuple(sorted(set(problems), key=lambda p: (p.severity, p.file or "", p.line or 0, str(p), p.details)))


def envelope(problems: Iterable[Problem], **more: Any) -> Json:
    """The JSON object that every command prints. Keys whose value is None are left out."""
    listed = list(problems)
    common = {"ok": not errors(listed), "problems": [problem.to_json() for problem in listed]}
    return common | {key: value for key, value in more.items() if value is not None}


class FlightRulesError(Exception):
    """The operation could not decide: bad usage, no such ref, no pack."""

    exit_code = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = in_order(problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Refused(FlightRulesError):
    """The operation was understood, and policy or an invalid pack forbids it."""

    exit_code = 1
