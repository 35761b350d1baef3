"""Seeing through symlinks. An edit to a file is an edit to every tracked link that leads to it.

A link can bring into a rule's scope what lies outside it. One that leaves the repository is never followed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.reach import within
from flightrules.model.tree import (
    HEAD_BYTES,
    REGULAR,
    Blob,
    Change,
    Contents,
    Edit,
    Entry,
    Tree,
    ancestors,
    is_within,
    join,
    lay,
)

MAX_LINKED_FILES = 200_000
_MOST_HOPS = 40  # As in Linux.


class Links:
    """The symlinks of one tree."""

    def __init__(self, tree: Tree, known: dict[str, str]) -> None:
        """`known` holds the text of each link that has been read, by its ID."""
        entries = tree.links()
        self.tree, self._texts = tree, {path: known[entry.oid] for path, entry in entries.items() if entry.oid in known}
        for blob in tree.read({path: entry for path, entry in entries.items() if path not in self._texts}, HEAD_BYTES):
            self._texts[blob.path] = known[blob.oid] = blob.data.decode(errors="surrogateescape")
        self._leading_to: dict[str, list[str]] = defaultdict(list)
        for link in sorted(self._texts):
            if (target := self.resolve(link)) is not None:
                self._leading_to[target].append(link)

    def __contains__(self, path: str) -> bool:
        return path in self._texts

    def resolve(self, path: str) -> str | None:
        """The path with no link left in it. None if it leaves the repository, or goes round in a circle."""
        done: list[str] = []
        pending, hops = path.split("/")[::-1], 0
        while pending:
            name = pending.pop()
            if name == "..":
                if not done:
                    return None
                done.pop()
            elif (text := self._texts.get("/".join([*done, name]))) is not None:
                if text.startswith("/") or (hops := hops + 1) > _MOST_HOPS:
                    return None
                pending += text.split("/")[::-1]
            elif name not in ("", "."):
                done.append(name)
        return "/".join(done)

    def aliases(self, path: str, passed: tuple[str, ...] = ()) -> Iterator[str]:
        """The other paths that lead to this one."""
        for place in (path, *ancestors(path), "") if self._leading_to else ():
            for link in self._leading_to.get(place, ()):
                # A link to a folder that holds it would give paths with no end, so it counts only by itself.
                is_circle = is_within(link, place)
                if link in passed or (is_circle and passed):
                    continue
                alias = join(link, path[len(place) :].lstrip("/"))
                yield alias
                if not is_circle:
                    yield from self.aliases(alias, (*passed, link))

    def behind(self, paths: Iterable[str]) -> set[str]:
        """The files that those of the paths that are links lead to."""
        files: set[str] = set()
        while targets := {target for path in paths if path in self and (target := self.resolve(path)) is not None}:
            reached = set(self.tree.find(targets - {""}))
            if folders := targets - reached:
                everything = sorted(self.tree.entries())
                reached.update(path for folder in folders for path in within(everything, folder))
            paths = reached - files
            files |= reached
        return files


class _Aliases:
    """Reads each alias as the file that it leads to. What git has stored is read from there, all at once."""

    def __init__(self, tree: Tree, real: Mapping[str, str], objects: Contents) -> None:
        self._tree, self._real, self._objects = tree, real, objects

    def read(self, entries: Mapping[str, Entry], limit: int) -> Iterator[Blob]:
        stored = self._objects.read({path: entry for path, entry in entries.items() if entry.stored}, limit)
        for path, entry in entries.items():
            blobs = stored if entry.stored else self._tree.read({self._real[path]: entry}, limit)
            yield next(blobs)._replace(path=path)


class Linked(NamedTuple):
    """A change in whose trees each link that it bears on is the file, or the folder of files, that it leads to."""

    change: Change
    real_before: Mapping[str, str] = {}
    real_after: Mapping[str, str] = {}
    """For each path that goes through a link, where its content lies."""


def through_links(change: Change, objects: Contents, known: dict[str, str], *, every_link: bool = False) -> Linked:
    """`objects` reads what git has stored. An audit needs `every_link`, not only those that the change bears on."""
    if not (change.after.links() or change.before.links()):
        return Linked(change)
    sides = Links(change.before, known), Links(change.after, known)
    touched = {*change.edits, *(change.after.links() if every_link else ())}
    reached = touched.union(*(links.behind(touched) for links in sides))
    aliases = (alias for links in sides for path in sorted(reached) for alias in links.aliases(path))
    if len(listed := list(islice(aliases, MAX_LINKED_FILES + 1))) > MAX_LINKED_FILES:
        message = f"symlinks lead to more than {MAX_LINKED_FILES:,} files"
        raise FlightRulesError(Problem("limit-exceeded", message, fix="link to smaller folders, or to fewer"))
    paths = set(listed)
    (before, real_before), (after, real_after) = (_resolved(links, paths, objects) for links in sides)
    olds, news = before.find(paths), after.find(paths)
    edits = dict(change.edits)
    for path in paths:
        old, new = olds.get(path), news.get(path)
        if stored := edits.get(path):
            edits[path] = Edit(old or stored.old, new or stored.new)  # A link to a folder stays an edit of its own.
        elif (old and old[:2]) != (new and new[:2]):
            edits[path] = Edit(old, new)
    return Linked(Change(before, after, dict(sorted(edits.items()))), real_before, real_after)


def _resolved(links: Links, paths: Collection[str], objects: Contents) -> tuple[Tree, dict[str, str]]:
    targets = {path: target for path in paths if (target := links.resolve(path)) and target != path}
    files = {path: entry for path, entry in links.tree.find(set(targets.values())).items() if entry.mode in REGULAR}
    real = {path: target for path, target in targets.items() if target in files}
    laid = {path: files[target] for path, target in real.items()}
    return lay(links.tree, _Aliases(links.tree, real, objects), laid), real
