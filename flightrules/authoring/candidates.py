"""A checker that is proposed for a rule, with the examples that are to prove it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from flightrules.model.problem import Json
from flightrules.scenarios.collect import Scenario

Fields = Mapping[str, str | int | bool | Sequence[str]]
"""By their keys in a rule's frontmatter: `checker`, its own fields, and perhaps `when-paths`."""


class Example(NamedTuple):
    """A small change."""

    after: Mapping[str, str]
    """The text of each file, by path."""
    before: Mapping[str, str] = {}
    message: str | None = None
    """For a rule about messages, the commit's or the title."""
    parents: int = 1

    def as_scenario(self, rule: str, kind: Literal["bad", "good"], place: str) -> Scenario:
        # A fenced block always ends its last line, and what is tried must be what is written.
        before, after = (
            {path: _whole_lines(text).encode(errors="replace") for path, text in side.items()}
            for side in (self.before, self.after)
        )
        return Scenario(rule, kind, place, None, before, after, message=self.message, parents=self.parents)

    def to_json(self) -> Json:
        parts = {"before": dict(self.before), "after": dict(self.after), "message": self.message}
        return {key: value for key, value in parts.items() if value}


def _whole_lines(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


class Candidate(NamedTuple):
    fields: Fields
    bad: Sequence[Example] = ()
    good: Sequence[Example] = ()
    why: str = ""
    """What in the rule it was made from, for the person who reviews it."""
