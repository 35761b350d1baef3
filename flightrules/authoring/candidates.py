"""A checker that is proposed for a rule, with the examples that are to prove it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flightrules.model.text import unix_lines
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
    """How many that commit has."""

    def as_scenario(self, rule: str, kind: str, place: str) -> Scenario:
        # A fenced block always ends its last line, and what is tried must be what is written.
        message = self.message and whole_lines(self.message)
        files = self.after or {"example.txt": ""}
        # A block's text is both its file and its message.
        files = {next(iter(files)): message} if message else files
        before, after = (
            {path: unix_lines(whole_lines(text).encode(errors="replace")) for path, text in side.items()}
            for side in (self.before, files)
        )
        return Scenario(rule, kind, place, None, before, after, message=message, parents=self.parents)


def whole_lines(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


class Candidate(NamedTuple):
    fields: Fields
    bad: Sequence[Example] = ()
    good: Sequence[Example] = ()
    why: str = ""
    """What in the rule it was made from, for the person who reviews it."""
