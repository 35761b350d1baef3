"""Which entries of `modules` cover a target. Each is tried as a name and as a path, since `db` could be either."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from flightrules.checkers.imports.records import Place, Resolver, Target

_ENDING = re.compile(r"(?<=[^/])(?:/__init__\.pyi?|/mod\.rs|(?:\.d)?\.[cm]?[jt]sx?|\.pyi?|\.rs|\.java)\Z")


def stem(path: str) -> str:
    return _ENDING.sub("", path)


def path_of(entry: str) -> str:
    return stem(entry.removeprefix("./").rstrip("/"))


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

    def covering(self, target: Target) -> dict[str, str]:
        """Each entry, with the name or the path that it covers."""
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
        return {entry: covered for entry, covered in covering.items() if entry not in own}

    def _of_names(self, names: Iterable[str]) -> dict[str, str]:
        separator = self._resolver.separator
        return {entry: name for name in names for entry in self._above(name, separator, self._by_name)}

    def _of_places(self, places: Iterable[Place]) -> dict[str, str]:
        return {
            entry: place.path.removesuffix("/index")
            for place in places
            for entry in self._above(place.path, "/", self._by_path, len(place.root))
        }

    def _above(self, name: str, separator: str, index: Mapping[str, list[str]], start: int = 0) -> Iterator[str]:
        name += separator
        while 0 < (start := name.find(separator, start + 1)) <= self._longest:
            yield from index.get(name[:start], ())
