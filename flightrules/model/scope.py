"""Which paths a rule or a gate covers."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from flightrules.model.glob import Glob, alternatives, check_glob, is_glob, plain_path


def normalise_path(path: str) -> str:
    """Drop `.` parts and spare slashes. Raises ValueError for a path that is absolute or climbs."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/"):
        raise ValueError(f"`{path}` is absolute; drop the leading /")
    if ".." in parts:
        raise ValueError(f"`{path}` has a `..` part; write the path without it")
    return "/".join(parts)


def normalise_entries(entries: Iterable[str]) -> list[str]:
    """Validate the entries of a scope or touch set, keeping their order."""
    normal = []
    for entry in entries:
        sign = "!" * entry.startswith("!")
        path = normalise_path(entry[len(sign) :])
        if not path.strip():
            raise ValueError(f"`{entry}` names no path; to cover everything, write `**`")
        check_glob(path)
        normal.append(sign + path)
    if normal and all(entry[0] == "!" for entry in normal):
        raise ValueError("every entry subtracts, so nothing is left; add `**` or the paths to subtract from")
    return normal


@lru_cache(maxsize=32768)
def _scope_globs(entry: str) -> tuple[Glob, ...]:
    if not is_glob(entry):
        return (plain_path(entry, below=True),)
    globs = alternatives(entry if "/" in entry else "**/" + entry)
    if not set("*?\\").intersection(entry):
        globs.append(plain_path(entry, below=True))
    return tuple(globs)


class Scope(NamedTuple):
    """A `when-paths` list. No entries means everywhere."""

    entries: tuple[str, ...] = ()

    @property
    def added(self) -> Iterator[Glob]:
        for entry in self.entries or ("**",):
            if entry[0] != "!":
                yield from _scope_globs(entry)

    @property
    def subtracted(self) -> list[Glob]:
        return [glob for entry in self.entries if entry[0] == "!" for glob in _scope_globs(entry[1:])]

    def matches(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self.added) and not any(
            glob.matches(path) for glob in self.subtracted
        )

    def covers(self, other: "Scope") -> bool:
        """True only if this provably matches every path that `other` does."""
        ours, theirs = set(self.entries), set(other.entries)
        if any(entry[0] == "!" for entry in ours - theirs):
            return False
        added = list(self.added)
        return all(glob in added or any(holds(wide, glob) for wide in added) for glob in other.added)


def holds(wide: Glob, narrow: Glob) -> bool:
    """Whether `wide` is a whole folder, with all of `narrow` inside it."""
    if wide.rest == "**":
        return narrow.prefix.startswith(wide.prefix)
    return not wide.rest and wide.below and (narrow.prefix + "/").startswith(wide.prefix + "/")
