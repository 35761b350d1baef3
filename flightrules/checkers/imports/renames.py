"""What a change renamed, so that an earlier import is described by the name that its module has now."""

from functools import cached_property
from posixpath import commonpath, dirname

from flightrules.checkers.imports.records import Target
from flightrules.checkers.side import Side
from flightrules.model.tree import ancestors
from flightrules.syntax.module_names import stem


def _module(path: str) -> str:
    return path.removesuffix("/index")


class Renames:
    def __init__(self, side: Side, separator: str) -> None:
        self._side, self._separator = side, separator

    @cached_property
    def _successors(self) -> dict[str, str]:
        """Of modules and of folders. One that is still there was not renamed, whatever has moved out of it."""
        subject = self._side.subject
        if not self._side.is_before or not (files := sorted(subject.origin.successors.items())):
            return {}
        moved = {dirname(old): dirname(new) for old, new in files}
        moved |= {_module(stem(old)): _module(stem(new)) for old, new in files}
        present = subject.change.after.entries()
        remaining = {*map(stem, present), *map(dirname, present)}
        return {old: new for old, new in moved.items() if old and old not in remaining}

    def followed(self, below: str, target: Target) -> str:
        """`below` is the part of the target that lies below an entry."""
        if not below or not self._successors:
            return below
        for path in sorted((_module(place.path) for place in target.places), key=len, reverse=True):
            for old in sorted(self._successors.keys() & {path, *ancestors(path)}, key=len, reverse=True):
                new = self._successors[old] + path[len(old) :]
                shared = len(commonpath([old, self._successors[old]]))
                was, now = (one[shared:].lstrip("/").replace("/", self._separator) for one in (path, new))
                if was and below.endswith(was):
                    return below.removesuffix(was) + now
        return below
