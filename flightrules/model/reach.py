"""Which scopes some paths fall in: real paths, or all that a plan's touch set admits."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Generic, NamedTuple, Protocol, TypeVar

from flightrules.model.glob import Glob, alternatives, plain_path
from flightrules.model.records import Rule
from flightrules.model.scope import Scope, holds
from flightrules.model.tree import ancestors

Name = TypeVar("Name")

_LAST_CHARACTER = chr(0x10FFFF)


class Reach(Protocol):
    """Paths that are, or might be, part of a change."""

    def witness(self, scope: Scope) -> str | None:
        """A path or pattern that falls in the scope, if any does."""


def _starting_with(ordered: Sequence[str], start: str) -> range:
    return range(bisect_left(ordered, start), bisect_left(ordered, start + _LAST_CHARACTER))


def within(ordered: Sequence[str], folder: str) -> Sequence[str]:
    """Those of some sorted paths that lie below a folder."""
    span = _starting_with(ordered, f"{folder}/" if folder else "")
    return ordered[span.start : span.stop]


class _NameIndex:
    """Paths, looked up by how one of their segments starts."""

    def __init__(self, paths_by_name: dict[str, list[str]]) -> None:
        self._names = sorted(paths_by_name)
        self._paths = [paths_by_name[name] for name in self._names]
        self._totals = [0, *accumulate(map(len, self._paths))]

    def lookup(self, start: str) -> tuple[int, Iterable[str]]:
        span = _starting_with(self._names, start)
        paths = chain.from_iterable(map(self._paths.__getitem__, span))
        return self._totals[span.stop] - self._totals[span.start], paths


class Paths:
    """Real paths, indexed so that a scope is tried only against those that its literal text allows."""

    _FEW = 200
    _SCAN_SPEED = 100  # How many paths can be searched for a text in the time that one is matched against a glob.

    def __init__(self, paths: Iterable[str], folders: Collection[str] = (), scopes: int = 0) -> None:
        """`folders` are paths whose content is unknown, as a submodule's is: they reach every scope below them.

        `scopes` is about how many will be asked about, if that is known. It only chooses the quicker way.
        """
        self._paths = sorted(paths)
        self._folders = TouchSet.of_folders(folders)
        self._witnesses: dict[Scope, str | None] = {}
        self._tried = scopes * len(self._paths) // self._SCAN_SPEED // 2

    def witness(self, scope: Scope) -> str | None:
        if scope not in self._witnesses:
            self._witnesses[scope] = next(self._matching(scope, ()), None) or self._folders.witness(scope)
        return self._witnesses[scope]

    def select(self, scopes: Iterable[Scope]) -> list[str]:
        """The paths that fall in any of the scopes, sorted."""
        distinct = set(scopes)
        if Scope() in distinct:
            return list(self._paths)
        found: set[str] = set()
        for scope in distinct:
            if len(found) < len(self._paths):
                found.update(self._matching(scope, found))
        return sorted(found)

    def has(self, glob: Glob) -> bool:
        return any(map(glob.matches, self._candidates(glob)))

    def matching(self, glob: Glob) -> list[str]:
        return sorted(filter(glob.matches, self._candidates(glob)))

    def within(self, scope: Scope) -> Iterator[str]:
        """For a caller that needs only some of them. A path may come twice."""
        return self._matching(scope, ())

    def _matching(self, scope: Scope, known: Collection[str]) -> Iterator[str]:
        subtracted = None
        for glob in scope.added:
            for path in self._candidates(glob):
                if path not in known and glob.matches(path):
                    subtracted = scope.subtracted if subtracted is None else subtracted
                    if not any(minus.matches(path) for minus in subtracted):
                        yield path

    def _candidates(self, glob: Glob) -> Iterable[str]:
        span = _starting_with(self._paths, glob.prefix)
        best: tuple[int, Iterable[str]] = (len(span), map(self._paths.__getitem__, span))
        if len(span) <= self._FEW or not glob.rest:
            return best[1]
        # The indexes cost a few passes over the paths, so they are built only once that much was spent without them.
        if self._tried > 2 * len(self._paths):
            by_start, by_end = self._indexes
            options = [by_start.lookup(part.head) for part in glob.parts if part.head]
            options += [by_end.lookup(part.tail[::-1]) for part in glob.parts if part.tail and not part.literal]
            best = min([best, *options], key=lambda option: option[0])
            if best[0] < len(span) // 10:
                return best[1]
        return self._holding(glob.telling_text, span)

    def _holding(self, text: str, span: range) -> Iterator[str]:
        """Those of a span of the paths that hold a text, found by one search of them all."""
        joined, starts = self._joined
        self._tried += len(span) // self._SCAN_SPEED
        position, end = starts[span.start], starts[span.stop] - 1
        while (position := joined.find(text, position, end)) >= 0:
            index = bisect_right(starts, position)
            self._tried += 1
            yield self._paths[index - 1]
            position = starts[index]

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        return "\0".join(self._paths), list(accumulate((len(path) + 1 for path in self._paths), initial=0))

    @cached_property
    def _indexes(self) -> tuple[_NameIndex, _NameIndex]:
        by_name = defaultdict(list)
        for path in self._paths:
            for name in path.split("/"):
                by_name[name].append(path)
        return _NameIndex(by_name), _NameIndex({name[::-1]: paths for name, paths in by_name.items()})


class ScopeIndex(Generic[Name]):
    """Many scopes, looked up by path: the reverse of `Paths`, for asking about a few paths again and again."""

    def __init__(self, scopes: Mapping[Name, Scope]) -> None:
        self._by_folder: dict[str, list[Name]] = defaultdict(list)
        self._by_name: dict[str, list[Name]] = defaultdict(list)
        self._by_ending: dict[str, list[Name]] = defaultdict(list)
        for name, scope in scopes.items():
            for glob in scope.added:
                # The deepest literal name is the likeliest to set it apart, as in `src/**/billing/*.py`.
                after_prefix = glob.parts[glob.prefix.count("/") :] if glob.rest else ()
                literals = [part.head for part in after_prefix if part.literal]
                if literals:
                    self._by_name[literals[-1]].append(name)
                elif glob.prefix or not glob.parts[-1].tail:
                    self._by_folder[glob.prefix.rstrip("/")].append(name)
                else:
                    self._by_ending[glob.parts[-1].tail].append(name)

    def candidates(self, path: str) -> set[Name]:
        """The names of all the scopes that match the path, and of a few that do not."""
        found = {name for folder in (path, *ancestors(path), "") for name in self._by_folder.get(folder, ())}
        for segment in path.split("/"):
            found.update(self._by_name.get(segment, ()))
            found.update(name for start in range(len(segment)) for name in self._by_ending.get(segment[start:], ()))
        return found


class RuleIndex:
    """Rules, looked up by path."""

    _FEW = 4

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_scope: dict[tuple[str, ...], list[Rule]] = defaultdict(list)
        for rule in rules:
            self._by_scope[rule.when_paths].append(rule)

    @cached_property
    def _index(self) -> "ScopeIndex[tuple[str, ...]]":
        return ScopeIndex({entries: Scope(entries) for entries in self._by_scope})

    def covering(self, path: str) -> list[Rule]:
        scopes = self._by_scope if len(self._by_scope) <= self._FEW else sorted(self._index.candidates(path))
        matching = [entries for entries in scopes if not entries or Scope(entries).matches(path)]
        return [rule for entries in matching for rule in self._by_scope[entries]]


class TouchSet:
    """The globs that a plan means to write to. It reaches every scope that a path it admits could fall in."""

    def __init__(self, entries: Sequence[str], files: Collection[str] = (), folders: Collection[str] = ()) -> None:
        """A plain entry that is not among the known `files` or `folders` is a file only if it has a file extension."""
        self._globs: list[tuple[str, Glob]] = []
        for entry in entries:
            path = entry.removeprefix("!")
            if path in files or path in folders:
                self._globs.append((entry, plain_path(path, below=path in folders)))
            else:
                self._globs += [(entry, glob) for glob in alternatives(path)]

    @classmethod
    def of_folders(cls, folders: Iterable[str]) -> "TouchSet":
        touch_set = cls(())
        globs = {name: plain_path(name, below=True) if name else alternatives("**")[0] for name in sorted(folders)}
        touch_set._globs = [(f"./{name}", glob) for name, glob in globs.items()]
        return touch_set

    def admits(self, path: str) -> bool:
        """The last entry that matches decides."""
        return next((entry[0] != "!" for entry, glob in reversed(self._globs) if glob.matches(path)), False)

    @cached_property
    def _index(self) -> tuple[Paths | None, dict[str, list[tuple[str, Glob]]], list[str]]:
        """The entries that name one file; and the others by the literal folder that they start with."""
        files, by_folder = [], defaultdict(list)
        for entry, glob in self._globs:
            if entry[0] != "!" and (glob.rest or glob.below):
                by_folder[glob.prefix.rstrip("/")].append((entry, glob))
            elif entry[0] != "!":
                files.append(glob.prefix)
        return Paths(files) if files else None, by_folder, sorted(by_folder)

    def witness(self, scope: Scope) -> str | None:
        files, by_folder, folders = self._index
        if files and (found := files.witness(scope)):
            return found
        for theirs in scope.added if folders else ():
            start = theirs.prefix.rstrip("/")
            around = chain(ancestors(start), [""], map(folders.__getitem__, _starting_with(folders, start)))
            for entry, ours in chain.from_iterable(by_folder.get(folder, ()) for folder in around):
                if ours.could_meet(theirs) and not any(holds(minus, ours) for minus in scope.subtracted):
                    return entry
        return None


class Either(NamedTuple):
    first: Reach
    second: Reach

    def witness(self, scope: Scope) -> str | None:
        return self.first.witness(scope) or self.second.witness(scope)
