"""Following a name through the files that re-export it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from flightrules.checkers.imports.entries import Entries
from flightrules.checkers.imports.files import examined
from flightrules.checkers.imports.outline import SHARE, Outline, Outliner
from flightrules.checkers.imports.records import EVERY_NAME, Members, Reference, Resolver, Target
from flightrules.checkers.imports.screen import Screen

_MOST_BARRELS = 32
_MOST_STEPS = 20_000


class Source(NamedTuple):
    """Where a name comes from."""

    entries: frozenset[str] = frozenset()
    """Those that cover a module on the way."""
    doubt: str = ""
    is_there: bool | None = True
    """Whether the module that was asked has the name. None if that cannot be told."""


_Sources = dict[tuple[str, Members], Source]
"""By file and name."""


class _Barrel(NamedTuple):
    exports: dict[str, list[Reference]]
    defined: Collection[str]
    possible: Collection[str]
    is_open: bool
    doubt: str


def _joined(sources: Collection[Source], is_there: bool | None) -> Source:
    entries = frozenset(entry for source in sources for entry in source.entries)
    return Source(entries, max((source.doubt for source in sources), default=""), is_there)


def _either(sources: list[Source]) -> Source:
    """Of modules that may each have a name. One that is known to have it clears those that cannot be seen into."""
    for is_there in (True, None):
        if having := [source for source in sources if source.is_there is is_there]:
            return _joined(having, is_there)
    return Source(is_there=False)


class Barrels:
    def __init__(self, outliner: Outliner, resolver: Resolver, entries: Entries, screen: Screen) -> None:
        self._outliner, self._resolver, self._entries, self._screen = outliner, resolver, entries, screen
        self._barrels: dict[str, _Barrel] = {}
        self._sources: _Sources = {}

    def behind(self, target: Target) -> Source:
        leaking = self._screen.leaking([file for file, members in target.files if members])
        sources = [self._traced(file, members) for file, members in target.files if file in leaking]
        return _joined(sources, True) if sources else Source()

    def load(self, paths: Iterable[str]) -> None:
        if not (wanted := {path for path in paths if path not in self._barrels}):
            return
        side = self._resolver.files.aside(wanted)
        outlines = examined(side, self._outliner, SHARE)
        for path in sorted(wanted):
            doubt = f"cannot be followed, as {side.unreadable.get(path, path + ' has no text')}"
            self._barrels[path] = self._barrel(outlines[path]) if path in outlines else _Barrel({}, (), (), True, doubt)

    def _barrel(self, outline: Outline) -> _Barrel:
        path, module, exports, doubt = outline.path, outline.module, defaultdict(list), ""
        for name, reference in module.exports:
            exports[name].append(reference)
        if any(self._screen.could_match(path, text) for _, text in outline.unparsed):
            doubt = f"cannot be followed, as {path} does not parse; mend that file"
        return _Barrel(dict(exports), module.defined, module.possible, module.is_open or bool(outline.unparsed), doubt)

    def _traced(self, path: str, members: Members) -> Source:
        if (path, members) not in self._sources:
            self._sources[path, members] = self._in_file(path, members, {}, 0)
        return self._sources[path, members]

    def _in_file(self, path: str, members: Members, visited: _Sources, depth: int) -> Source:
        if not members:
            return Source()
        if (path, members) not in visited:
            visited[path, members] = Source(is_there=False)  # For a cycle that comes back here.
            if depth >= _MOST_BARRELS or len(visited) > _MOST_STEPS:
                return Source(doubt="passes through too many re-exports; import it from its own module", is_there=None)
            self.load([path])
            visited[path, members] = self._looked_up(path, members, visited, depth)
        return visited[path, members]

    def _looked_up(self, path: str, members: Members, visited: _Sources, depth: int) -> Source:
        barrel, name = self._barrels[path], members[0]

        def sources(references: Iterable[Reference], rest: Members) -> list[Source]:
            targets = [self._resolver.resolve(path, reference.plus(rest)) for reference in references]
            self.load(file for target in targets for file, left in target.files if left)
            return [self._of_target(target, visited, depth + 1) for target in targets]

        if name == EVERY_NAME:
            every = [reference for listed in barrel.exports.values() for reference in listed]
            stars = barrel.exports.get(EVERY_NAME, ())
            return _joined([*sources(every, ()), *sources(stars, members), Source(doubt=barrel.doubt)], True)
        if name in barrel.exports:
            return _joined(sources(barrel.exports[name], members[1:]), True)
        if name in barrel.defined:
            return Source()
        unseen = Source(doubt=barrel.doubt, is_there=None if barrel.is_open or name in barrel.possible else False)
        return _either([*sources(barrel.exports.get(EVERY_NAME, ()), members), unseen])

    def _of_target(self, target: Target, visited: _Sources, depth: int) -> Source:
        further = _either([self._in_file(file, members, visited, depth) for file, members in target.files])
        here = Source(frozenset(self._entries.covering(target)), target.doubt)
        return _joined([here, further], further.is_there if target.files else None)
