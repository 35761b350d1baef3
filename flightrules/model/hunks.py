"""A change to one file as hunks, for a model to read and for a decision to bind."""

from collections.abc import Sequence
from typing import NamedTuple


class Hunk(NamedTuple):
    old: range
    new: range
    lines: list[bytes]
    """Each starts with `-`, `+` or a space."""


class FileChange(NamedTuple):
    path: str
    facts: tuple[str, ...]
    """What the hunks do not show: that it is new, renamed, binary, or has another mode."""
    hunks: Sequence[Hunk]
    unreadable: str | None
