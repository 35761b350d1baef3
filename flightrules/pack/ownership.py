"""Which files are policy, and which of them each gate depends on."""

import re
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from functools import lru_cache

from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import Gate
from flightrules.model.scope import Scope
from flightrules.model.text import content_hash
from flightrules.model.tree import (
    HEAD_BYTES,
    SYMLINK,
    Entry,
    MemoryTree,
    Tree,
    ancestors,
    is_within,
    join,
    lay,
    link_target,
)
from flightrules.pack.commands import files_run
from flightrules.pack.locate import CONFIG, is_outside

OWN_FILES_VERSION = 2
"""Pins hash own files, so each definition of them stays. In version 1, `trustedPaths` replaced the recipe file."""


class OwnFiles:
    """The files that decide how a gate judges, and so always come from the base.

    A path counts whether or not it exists, or a change could supply a script that the base lacks.
    """

    def __init__(self, pack: Pack, gate: Gate, version: int = OWN_FILES_VERSION) -> None:
        command = re.sub(r"\$\{?FLIGHTRULES_PACK_DIR\b\}?", lambda _: pack.home(gate) or ".", pack.command(gate))
        run = files_run(command, with_recipes=version > 1 or not gate.trusted_paths)
        self.scripts = {path for path in run if path != "." and not is_outside(path)}
        self._folders = {join(pack.home(gate), "" if pack.is_shared(gate.name) else "checks")}
        # All of a shared pack may serve its gates, but for what it only declares.
        home = pack.declaring(gate.name)[0]
        declared = [home.root, "pack.toml", "ledger.json", "scenarios", *(p.text_file for p in home.prompts.values())]
        self._except = [home.path(name) for name in declared if name and home is not pack]
        self._folders |= {path.rpartition("/")[0] for path in self.scripts if path.endswith("/__main__.py")}
        # A linter reads a configuration file wherever it lies, so a bare name counts at any depth.
        anywhere = ["**/" + entry for entry in gate.trusted_paths if "/" not in entry and entry[0] != "!"]
        self.trusted = Scope((*gate.trusted_paths, *anywhere)) if gate.trusted_paths else None

    def __contains__(self, path: str) -> bool:
        named = path in self.scripts or (any(is_within(path, f) for f in self._folders) and not self._declares(path))
        return named or bool(self.trusted and self.trusted.matches(path))

    def _declares(self, path: str) -> bool:
        return any(is_within(path, place) for place in self._except)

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
        return sorted(found.union(Paths(listed).select([self.trusted]) if self.trusted else ()))

    def within(self, tree: Tree) -> dict[str, Entry]:
        folders = [""] if self.trusted else self._folders
        entries = {path: entry for folder in folders for path, entry in tree.entries(folder).items()}
        entries |= tree.find(self.scripts)
        return {path: entries[path] for path in self.among(entries)}

    def following_links(self, base: Tree, *, trusted_too: bool = True) -> "OwnFiles":
        """These files, and whatever the symlinks among them, or on the way to them, lead to in the base.

        Links among the trusted paths cost a listing of the whole tree to find.
        """
        wider, seen = copy(self), set[str]()
        wider.scripts, wider._folders = set(self.scripts), set(self._folders)
        wider.trusted = self.trusted if trusted_too else None
        while True:
            on_the_way = base.find({step for path in (*wider.scripts, *wider._folders) for step in ancestors(path)})
            entries = {**on_the_way, **wider.within(base)}
            links = {path: entry for path, entry in entries.items() if entry.mode == SYMLINK and path not in seen}
            if not links:
                wider.trusted = self.trusted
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

    def in_checkout(self, tree: Tree, paths: Collection[str]) -> Mapping[str, Entry]:
        """As `within`, for a tree such as the disk, of which only these paths count."""
        found: Mapping[str, Entry] = {}
        own = self
        while (more := tree.find(own.among(paths))) != found:
            found = more
            own = own.following_links(lay(MemoryTree({}), tree, found))
        return found

    def digest(self, commit: Tree) -> str:
        """This is a stored format."""
        entries = self.following_links(commit).within(commit)
        return content_hash([[path, entry.mode, entry.oid] for path, entry in entries.items()])


class PolicyFiles:
    """Everything whose change is a change of policy."""

    def __init__(self, pack: Pack, base: Tree | None = None) -> None:
        """Given the `base`, a script behind a symlink is policy too."""
        self.pack = pack
        self.own = {name: OwnFiles(pack, gate) for name, gate in pack.gates.items()}
        if base:
            self.own = {name: own.following_links(base, trusted_too=False) for name, own in self.own.items()}
        family = [member for _, member in pack.family()]
        self._declarations = {CONFIG, *(member.path("pack.toml") for member in family)}
        self._declarations |= {m.path(p.text_file) for m in family for p in m.prompts.values() if p.text_file}
        self._corpora = [member.path(member.root) for member in family if member.root]
        self._vendored = [pack.path("vendor", name) for name in pack.requires]
        self._others = [*self._vendored, *map(pack.path, ("checks", "scenarios", "approvers", "ledger.json"))]

    def is_declaration(self, path: str) -> bool:
        return path in self._declarations

    def is_loaded(self, path: str) -> bool:
        """Whether the loader reads it, so that comparing two packs already shows what changed in it."""
        return path in self._declarations or any(is_within(path, corpus) for corpus in self._corpora)

    def is_vendored(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._vendored)

    def could_alter_loading(self, path: str) -> bool:
        """False only if a change to this path leaves the tree with the same pack, in the same place."""
        places = (*self._declarations, *self._corpora, "standards/pack.toml")
        loaded = self.is_loaded(path) or self.is_vendored(path) or path.endswith("pack.toml")
        return loaded or any(is_within(place, path) for place in places)

    def gates_owning(self, path: str) -> list[str]:
        return [name for name, own in self.own.items() if path in own]

    def __contains__(self, path: str) -> bool:
        return (
            self.is_loaded(path)
            or any(is_within(path, other) for other in self._others)
            or any(path in own for own in self.own.values())
        )


@lru_cache(maxsize=4)
def policy_files(pack: Pack) -> PolicyFiles:
    """Scenarios and backtests ask about one pack many times."""
    return PolicyFiles(pack)
