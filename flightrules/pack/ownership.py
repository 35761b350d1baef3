"""Which files each gate depends on."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from fnmatch import fnmatchcase
from functools import cache

from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import Gate
from flightrules.model.scope import Scope
from flightrules.model.text import content_hash
from flightrules.model.tree import (
    HEAD_BYTES,
    Entry,
    MemoryTree,
    Tree,
    ancestors,
    is_within,
    join,
    lay,
    link_target,
    only_links,
    overlay,
    read_files,
)
from flightrules.pack.commands import files_run
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.imports import imported_names, imported_paths, package_of, workspace_packages
from flightrules.pack.locate import is_outside
from flightrules.pack.sections import parts, split_entry, with_parts
from flightrules.pack.shared import command_paths

OWN_FILES_VERSION = 3
"""Pins hash own files, so each definition of them stays. In version 1, `trustedPaths` replaced the recipe file.

Version 3 added presets, `dir`, and trust in one part of a file.
"""


def _anywhere(entries: Iterable[str]) -> Scope | None:
    """A linter reads a configuration file wherever it lies, so a bare name counts at any depth."""
    listed = [*entries]
    return (
        Scope((*listed, *("**/" + entry for entry in listed if "/" not in entry and entry[0] != "!")))
        if listed
        else None
    )


class OwnFiles:
    """The files that decide how a gate judges, and so always come from the base.

    A path counts whether or not it exists, or a change could supply a script that the base lacks.
    """

    def __init__(self, pack: Pack, gate: Gate, version: int = OWN_FILES_VERSION) -> None:
        start = posixpath.relpath(f"/{pack.home(gate)}", f"/{gate.dir}")
        self._gate = gate
        self._command = re.sub(r"\$\{?FLIGHTRULES_PACK_DIR\b\}?", lambda _: start, pack.command(gate))
        run = files_run(self._command, with_recipes=version > 1 or not gate.trusted_paths)
        paths = (posixpath.normpath(posixpath.join(gate.dir, path)) for path in run)
        self.scripts = {path for path in paths if path != "." and not is_outside(path)}
        self._folders = {join(pack.home(gate), "" if pack.is_shared(gate.name) else "checks")}
        # All of a shared pack may serve its gates, but for what it only declares.
        home = pack.declaring(gate.name)[0]
        declared = [home.root, "pack.toml", "ledger.json", "scenarios", *(p.text_file for p in home.prompts.values())]
        self._except = [home.path(name) for name in declared if name and home is not pack]
        self._folders |= {path.rpartition("/")[0] for path in self.scripts if path.endswith("/__main__.py")}
        entries = [
            (entry, None) if version < 3 else split_entry(entry) for entry in (*gate.trusted_paths, *self._of_preset())
        ]
        self.trusted = _anywhere(path for path, part in entries if part is None)
        self._parts = [(scope, part) for path, part in entries if part and (scope := _anywhere([path]))]
        # Naming a part of the recipe file, as in `package.json#scripts`, frees the rest of it.
        self.scripts = {path for path in self.scripts if not any(scope.matches(path) for scope, _ in self._parts)}

    @staticmethod
    def version_for(gate: Gate) -> int:
        """The oldest definition that is right for a gate, so that most pins need not name one."""
        if gate.preset or gate.dir or any(split_entry(entry)[1] for entry in gate.trusted_paths):
            return 3
        return 2 if gate.trusted_paths else 1

    def _of_preset(self) -> list[str]:
        """A tool looks for its configuration in its folder, below it and above it, but not in a sibling's."""
        gate = self._gate
        names = gate.tool.configuration if gate.tool else ()
        if not gate.dir:
            return list(names)
        folder = re.sub(r"[\[\]{}]", r"\\\g<0>", gate.dir)
        names = tuple(name.removeprefix("**/") for name in names)
        # The root's own is written as a glob, or its bare name would count at any depth.
        above = [f"{parent}/{name}" for parent in (*ancestors(folder), "{,}") for name in names]
        return [*(f"{folder}/**/{name}" for name in names), *above]

    def __contains__(self, path: str) -> bool:
        return self._is_whole(path) or bool(self.parts_of(path))

    def _is_whole(self, path: str) -> bool:
        named = path in self.scripts or (any(is_within(path, f) for f in self._folders) and not self._declares(path))
        return named or bool(self.trusted and self.trusted.matches(path))

    def parts_of(self, path: str) -> list[str]:
        """The parts that are the gate's own, of a file that is not wholly so."""
        named = [part for scope, part in self._parts if scope.matches(path)]
        return named if named and not self._is_whole(path) else []

    def _declares(self, path: str) -> bool:
        return any(is_within(path, place) for place in self._except)

    @property
    def scopes(self) -> list[Scope]:
        """Of its configuration."""
        return [*filter(None, [self.trusted]), *(scope for scope, _ in self._parts)]

    def among(self, paths: Iterable[str]) -> list[str]:
        listed = set(paths)
        scripts = self.scripts & listed
        # Where a folder has taken a script's place, its files have to go for the script to come back.
        below = tuple(f"{folder}/" for folder in (*self._folders, *scripts))
        found = {
            *scripts,
            *(self._folders & listed),
            *(path for path in listed if path.startswith(below) and not self._declares(path)),
        }
        return sorted(found.union(Paths(listed).select(self.scopes)))

    def named_among(self, paths: Iterable[str]) -> list[str]:
        """Those that a word of the command names, by itself or as a glob. Each may be a script, or only be checked."""
        words = {*command_paths(self._command), *self._gate.args}
        entered = re.findall(r"\bcd\s+[\"']?([^\s;&|()\"']+)", self._command)
        folders = {posixpath.join(self._gate.dir, folder) for folder in ("", *entered)}
        words |= {re.sub(r"^\$\{?\w+\}?/", "", word) for word in words}
        globs = {posixpath.normpath(posixpath.join(folder, word)) for folder in folders for word in words}
        return [
            path
            for path in paths
            if path not in self
            and any(path.count("/") == glob.count("/") and fnmatchcase(path, glob) for glob in globs)
        ]

    def _configuration(self, tree: Tree) -> Mapping[str, Entry]:
        texts = {glob.telling_text or glob.prefix for scope in self.scopes for glob in scope.added}
        found = tree.containing(texts) if texts else {}
        return {path: found[path] for path in Paths(found).select(self.scopes)}

    def within(self, tree: Tree) -> dict[str, Entry]:
        entries = {path: entry for folder in self._folders for path, entry in tree.entries(folder).items()}
        entries |= {**tree.find(self.scripts), **self._configuration(tree)}
        return {path: entries[path] for path in self.among(entries)}

    def widened(self, base: Tree, *, trusted_too: bool = True) -> "OwnFiles":
        """These files, what their symlinks lead to in the base, and what a preset's configuration imports there.

        Links among the trusted paths cost a listing of the whole tree to find.
        """
        wider, seen = copy(self), set[str]()
        wider.scripts, wider._folders = set(self.scripts), set(self._folders)
        if self._gate.tool and self._gate.tool.imports:
            wider._add_imports(base, self._gate.tool.imports)
        while True:
            on_the_way = base.find({step for path in (*wider.scripts, *wider._folders) for step in ancestors(path)})
            entries = {path: entry for folder in wider._folders for path, entry in base.entries(folder).items()}
            entries |= {**base.find(wider.scripts), **(base.links() if trusted_too and self.scopes else {})}
            entries = {**on_the_way, **{path: entries[path] for path in wider.among(only_links(entries))}}
            if not (links := {path: entry for path, entry in only_links(entries).items() if path not in seen}):
                return wider
            seen |= links.keys()
            for blob in base.read(links, HEAD_BYTES):
                wider.scripts.add(blob.path)
                if target := link_target(blob):
                    for group in (wider.scripts, wider._folders):
                        group |= {
                            target + path.removeprefix(blob.path) for path in group if path.startswith(blob.path + "/")
                        }
                    wider._folders |= {target} if blob.path not in on_the_way else set()

    def _add_imports(self, base: Tree, pattern: str) -> None:
        pending, packages = set(self._configuration(base)), cache(lambda: workspace_packages(base))
        while pending:
            imported = set()
            for blob in read_files(base, sorted(pending), MAX_FILE_BYTES):
                for name in imported_names(blob, pattern):
                    imported.update(paths := imported_paths(blob, name))
                    if not paths and (folder := packages().get(package_of(name))) and folder not in self._folders:
                        self._folders.add(folder)
                        imported.update(base.entries(folder))
            # What a configuration takes from package.json is a name or a version, and not how to judge.
            pending = {
                path
                for path in imported - self.scripts
                if not path.endswith("package.json") and not self.parts_of(path)
            }
            self.scripts |= pending

    def in_checkout(self, tree: Tree, paths: Collection[str]) -> Mapping[str, Entry]:
        """As `within`, for a tree such as the disk, of which only these paths count."""
        found: Mapping[str, Entry] = {}
        own, manifests = self, tree.find([path for path in paths if self._gate.tool and path.endswith("/package.json")])
        while (more := tree.find(own.among(paths))) != found:
            found = more
            own = self.widened(lay(MemoryTree({}), tree, {**manifests, **found}))
        return found

    def states(self, tree: Tree, paths: Collection[str]) -> dict[str, tuple[str, str]]:
        """For each of the paths that has anything of the gate's own, what changes whenever that does."""
        entries = tree.find(paths)
        states = {path: (entry.mode, entry.oid) for path, entry in entries.items()}
        for blob in read_files(tree, [path for path in entries if self.parts_of(path)], MAX_FILE_BYTES):
            if blob.whole:
                states[blob.path] = (
                    "part",
                    content_hash(named := parts(blob.path, blob.data, self.parts_of(blob.path))[0]),
                )
                if named == "{}":
                    del states[blob.path]
        return states

    def differing(self, first: Tree, second: Tree, paths: Iterable[str]) -> list[str]:
        """Those of some paths that may differ between two trees in what is the gate's own."""
        own = self.among(paths)
        partial = [path for path in own if self.parts_of(path)]
        ours, theirs = self.states(first, partial), self.states(second, partial)
        return [path for path in own if path not in partial or ours.get(path) != theirs.get(path)]

    def laid_over(self, tree: Tree, source: Tree, paths: Collection[str]) -> Tree:
        """`tree`, with what is the gate's own in the paths as `source` has it."""
        partial = [path for path in paths if self.parts_of(path)]
        ours, theirs = (
            {blob.path: blob.data for blob in read_files(side, partial, MAX_FILE_BYTES) if blob.whole}
            for side in (tree, source)
        )
        mixed = {path: with_parts(path, ours[path], theirs.get(path), self.parts_of(path)) for path in ours}
        files = {path: data for path, data in mixed.items() if data is not None}
        return overlay(overlay(tree, source, [path for path in paths if path not in files]), MemoryTree(files), files)

    def digest(self, commit: Tree) -> str:
        """This is a stored format."""
        wider = self.widened(commit)
        states = wider.states(commit, wider.within(commit))
        return content_hash([[path, *states[path]] for path in sorted(states)])
