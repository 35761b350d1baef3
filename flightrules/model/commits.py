"""The commits that a change is made of."""

from collections.abc import Mapping
from typing import NamedTuple

from flightrules.model.tree import Entry

IN_HISTORY = "in-history"
"""The code of a finding that a commit of the change added, and that is gone from its result."""


class Written(NamedTuple):
    olds: tuple[Entry | None, ...]
    """In each parent."""
    new: Entry | None


class OwnCommit(NamedTuple):
    id: str
    """Empty for a scenario's."""
    message: str
    files: Mapping[str, Written]
    """Those in which it differs from all of its parents."""
    parents: tuple[str, ...] = ()
    is_cut_off: bool = False
    """Whether a shallow clone ends here, so that nothing is known of it or of the commits before it."""

    @property
    def name(self) -> str:
        return f"commit {self.id[:12]}" if self.id else "the commit"
