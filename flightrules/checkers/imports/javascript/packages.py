"""The repository's own packages, from package.json."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from flightrules.checkers.imports.files import Files, Settings, table, texts
from flightrules.checkers.imports.javascript.settings import beside, json_object, substituted
from flightrules.model.reach import Paths
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.tree import at_and_above, join

_NAMES = ("package.json", "pnpm-workspace.yaml")


class Package(NamedTuple):
    path: str
    name: str
    imports: dict[str, list[str]]
    exports: dict[str, list[str]]
    dependencies: frozenset[str]
    workspaces: Scope | None

    def paths(self, subpath: str) -> list[str]:
        """What it exports is often built, and then not in the repository. Its source usually is."""
        exported = substituted(self.exports, join(".", subpath))[1]
        return [beside(self.path, path) for path in (*exported, subpath, join("src", subpath))]


def split_name(specifier: str) -> tuple[str, str]:
    """A package's name, and the path in it."""
    parts, count = specifier.split("/"), 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join(parts[count:])


def _leaves(value: object) -> Iterator[str]:
    """Under every condition."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)


def _members(path: str, globs: list[str]) -> Scope | None:
    signed = [("!" * glob.startswith("!"), glob.removeprefix("!")) for glob in globs]
    entries = [sign + "./" + beside(path, join(glob, "package.json")) for sign, glob in signed if ".." not in glob]
    return Scope(tuple(normalise_entries(entries))) if entries else None


def _package(path: str, text: str) -> Package:
    data = json_object(text)
    exports = table(data.get("exports"))
    if not any(key.startswith(".") for key in exports):
        exports = {".": [data.get(key) for key in ("exports", "source", "types", "module", "main")]}
    workspaces = data.get("workspaces")
    return Package(
        path,
        "".join(texts(data.get("name"))),
        {key: list(_leaves(value)) for key, value in table(data.get("imports")).items()},
        {key: list(_leaves(value)) for key, value in exports.items()},
        frozenset(name for key in data if key.lower().endswith("dependencies") for name in table(data[key])),
        _members(path, texts(table(workspaces).get("packages", workspaces))),
    )


def read_aliases(path: str, text: str) -> Package:
    return _package(path, text)._replace(dependencies=frozenset())


def read_pnpm_members(path: str, text: str) -> Scope | None:
    import yaml

    try:
        return _members(path, texts(table(yaml.load(text, yaml.BaseLoader)).get("packages")))
    except yaml.YAMLError:
        raise ValueError("it is not valid YAML") from None


class Surroundings(NamedTuple):
    """The packages that matter to the files of one folder."""

    above: list[Package]
    """Nearest first."""
    by_name: dict[str, Package]
    doubt: str


class Packages:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._paths = [path for path in files.named("package.json") if "node_modules/" not in path]
        self._packages = Settings(files, _package).load(self._paths)
        self._pnpm = Settings(files, read_pnpm_members).load(files.named("pnpm-workspace.yaml"))
        self.around = cache(self._around)
        self._members = cache(self._members_of)

    def home(self, folder: str) -> str:
        """The nearest folder that has the same surroundings and settings of its own."""
        return next(iter(self._settings_above(folder)), "").rpartition("/")[0]

    def _settings_above(self, folder: str) -> list[str]:
        return [path for one in at_and_above(folder) for name in _NAMES if (path := join(one, name)) in self._files]

    def _around(self, folder: str) -> Surroundings:
        paths = self._settings_above(folder)
        above = [self._packages.parsed[path] for path in paths if path in self._packages.parsed]
        scopes = tuple(filter(None, [*(package.workspaces for package in above), *map(self._pnpm.parsed.get, paths)]))
        members, doubts = self._members(scopes)
        doubts = [self._packages.doubts.get(path) or self._pnpm.doubts.get(path, "") for path in paths] + doubts
        return Surroundings(above, members, next(filter(None, doubts), ""))

    def _members_of(self, scopes: tuple[Scope, ...]) -> tuple[dict[str, Package], list[str]]:
        paths, parsed, doubts = Paths(self._paths).select(scopes), self._packages.parsed, self._packages.doubts
        members = {parsed[path].name: parsed[path] for path in paths if path in parsed}
        return members, [doubts[path] for path in paths if path in doubts]
