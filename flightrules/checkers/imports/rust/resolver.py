"""Which names, paths and files a Rust path may stand for."""

import tomllib
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from flightrules.checkers.imports.entries import last_word
from flightrules.checkers.imports.files import Files, Settings, table, texts
from flightrules.checkers.imports.records import Members, Place, Reference, Resolver, Target
from flightrules.model.tree import at_and_above, join
from flightrules.syntax.module_names import stem

_ROOT_FILES = ("lib.rs", "main.rs")
_PROGRAM_FOLDERS = ("bin", "tests", "examples", "benches")


class _Manifest(NamedTuple):
    names: list[str]
    """Of its package and its library."""
    renamed: dict[str, str]
    """The package that each of these dependencies really is."""


class _Home(NamedTuple):
    """The crate that a file is in."""

    root: str
    module: Members
    renamed: dict[str, str]
    doubt: str


def read_manifest(path: str, text: str) -> _Manifest:
    data = tomllib.loads(text)
    holders = [data, table(data.get("workspace")), *map(table, table(data.get("target")).values())]
    lists = [table(listed) for holder in holders for key, listed in holder.items() if key.endswith("dependencies")]
    renamed = {
        _as_code(name): _as_code(package)
        for listed in lists
        for name, dependency in listed.items()
        for package in texts(table(dependency).get("package"))
    }
    names = texts([table(data.get(key)).get("name") for key in ("package", "lib")])
    return _Manifest(list(map(_as_code, names)), renamed)


def _as_code(name: str) -> str:
    return name.replace("-", "_")


class RustResolver(Resolver):
    separator = "::"

    def __init__(self, files: Files, entries: Collection[str]) -> None:
        super().__init__(files, entries)
        self._manifests = Settings(files, read_manifest).load(files.named("Cargo.toml"))
        self._crates = {
            path.removesuffix("Cargo.toml") + "src": one.names for path, one in self._manifests.parsed.items()
        }
        self._roots: dict[str, list[str]] = {}
        for root, names in self._crates.items():
            for name in names:
                self._roots.setdefault(name, []).append(root)
        self._home = cache(self._home_of)

    def spelling(self, entry: str) -> str:
        return _as_code(entry)

    def words(self) -> Iterable[str]:
        return [word for entry in self.entries for word in last_word(entry)]

    def own_names(self, path: str) -> Sequence[str]:
        home = self._home(path)
        return self._within(home.root, home.module, home).names

    def resolve(self, path: str, reference: Reference) -> Target:
        home, (start, members) = self._home(path), reference
        if start == "crate":
            return self._within(home.root, members, home)
        if start:
            return self._within(
                home.root, home.module[: max(len(home.module) - start.count("super"), 0)] + members, home
            )
        if not members:
            return Target()
        crate, rest = home.renamed.get(members[0], members[0]), members[1:]
        ours = [self._within(root, rest, home) for root in self._roots.get(crate, ())]
        names = [name for target in ours for name in target.names] + [
            "::".join((one, *rest)) for one in (members[0], crate)
        ]
        places, files = (
            [one for target in ours for one in target.places],
            [one for target in ours for one in target.files],
        )
        return Target(names, places, files, home.doubt)

    def _within(self, root: str, members: Members, home: _Home) -> Target:
        # Seen from a package's tests and programs, `crate::db` still means the library's.
        is_ours = root == home.root or (
            home.root.startswith(root.removesuffix("src")) and home.root not in self._crates
        )
        crates = [*self._crates.get(root, ()), *(["crate"] if is_ours else [])]
        files = [(file, members) for name in _ROOT_FILES if (file := join(root, name)) in self.files][:1]
        for count in range(1, len(members) + 1):
            path = join(root, *members[:count])
            if not (deeper := [path + ending for ending in (".rs", "/mod.rs") if path + ending in self.files]):
                break
            files = [(deeper[0], members[count:])]
        return Target(["::".join((crate, *members)) for crate in crates], [Place(join(root, *members))], files)

    def _home_of(self, path: str) -> _Home:
        above = at_and_above(path.rpartition("/")[0])
        root = next(filter(self._is_root, above), above[0])
        module = tuple(filter(None, stem(path)[len(root) :].split("/")))
        if root == above[0] and (path.rpartition("/")[2] in _ROOT_FILES or root.rpartition("/")[2] in _PROGRAM_FOLDERS):
            module = ()
        manifests = [join(folder, "Cargo.toml") for folder in above]
        renamed: dict[str, str] = {}
        for manifest in filter(None, map(self._manifests.parsed.get, reversed(manifests))):
            renamed |= manifest.renamed
        return _Home(root, module, renamed, next(filter(None, map(self._manifests.doubts.get, manifests)), ""))

    def _is_root(self, folder: str) -> bool:
        """A `main.rs` deep in `src` is only a module, and so is a folder of `tests` there."""
        outside, _, name = folder.rpartition("/")
        if name == "src" or folder.endswith("src/bin"):
            return True
        if "/src/" in "/" + folder and not outside.endswith("src/bin"):
            return False
        return name in _PROGRAM_FOLDERS or any(join(folder, file) in self.files for file in _ROOT_FILES)
