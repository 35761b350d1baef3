"""Which entries of `modules` cover a target. Each is tried as a name and as a path, since `db` could be either."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from flightrules.checkers.imports.records import Place, Resolver, Target
from flightrules.syntax.module_names import path_of, stem


def last_word(entry: str) -> Iterator[str]:
    """Of the entry as a name and as a path: `org.python.java` has no ending."""
    for form in (entry, path_of(entry)):
        yield from re.findall(r"\w+", form.replace("-", "_"))[-1:]


class Entries:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        for entry in resolver.entries:
            self._by_name[resolver.spelling(entry.rstrip("/"))].append(entry)
            self._by_path[path_of(entry)].append(entry)
        self._longest = max(map(len, [*self._by_name, *self._by_path]))
        # Where a dot is not the separator, it may set off a member.
        dotted = self._by_name if resolver.separator == "/" else ()
        self._with_members = {name[: dot.start()] for name in dotted for dot in re.finditer(r"\.", name)}

    def may_cover(self, target: Target) -> bool:
        """Whether one covers the target, or names a member of it."""
        return bool(self.covering(target)) or not self._with_members.isdisjoint(target.names)

    def covering(self, target: Target) -> dict[str, str]:
        """Each entry, with the part of the target that lies below it."""
        return self._of_places(target.places) | self._of_names(target.names)

    def around(self, path: str) -> set[str]:
        """The entries that a file is itself a part of."""
        return set(self.covering(Target(self._resolver.own_names(path), [Place(stem(path))])))

    def forbidding(self, path: str, target: Target) -> dict[str, str]:
        """As `covering`, but a module may import its own parts. A folder named `crypto` is no part of the library."""
        if not (covering := self.covering(target)):
            return covering
        own = self._of_places([Place(stem(path))]).keys() & self._of_places(target.places).keys()
        own.update(self._of_names(self._resolver.own_names(path)))
        return {entry: below for entry, below in covering.items() if entry not in own}

    def _of_names(self, names: Iterable[str]) -> dict[str, str]:
        separator = self._resolver.separator
        return {entry: below for name in names for entry, below in self._above(name, separator, self._by_name)}

    def _of_places(self, places: Iterable[Place]) -> dict[str, str]:
        return {
            entry: f"/{below}".removesuffix("/index")[1:].replace("/", self._resolver.separator)
            for place in places
            for entry, below in self._above(place.path, "/", self._by_path, len(place.root))
        }

    def _above(
        self, name: str, separator: str, index: Mapping[str, list[str]], start: int = 0
    ) -> Iterator[tuple[str, str]]:
        closed = name + separator
        while 0 < (start := closed.find(separator, start + 1)) <= self._longest:
            for entry in index.get(name[:start], ()):
                yield entry, name[start + len(separator) :]
