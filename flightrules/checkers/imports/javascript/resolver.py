"""Which names, paths and files a specifier may stand for."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from flightrules.checkers.imports.files import Files
from flightrules.checkers.imports.javascript.packages import Packages, split_name
from flightrules.checkers.imports.javascript.settings import beside, normal, substituted
from flightrules.checkers.imports.javascript.tsconfig import Configs
from flightrules.checkers.imports.records import Place, Reference, Resolver, Target
from flightrules.checkers.imports.source import dotted
from flightrules.model.tree import is_within, join
from flightrules.syntax.module_names import stem

_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
_RELATIVE = re.compile(r"\.\.?(?:/|\Z)")


class _Context(NamedTuple):
    """What decides the meaning of a specifier that is not relative. Many folders share one."""

    configs: tuple[str, ...]
    package: str
    """The nearest folder with a package's settings."""


class JavaScriptResolver(Resolver):
    def __init__(self, files: Files, entries: Collection[str]) -> None:
        super().__init__(files, entries)
        self._packages = Packages(files)
        self._configs = Configs(files, self._packages)
        self._context = cache(self._context_of)
        self._homes = cache(self._homes_of)
        self._target = lru_cache(maxsize=8192)(self._target_of)

    def spelling(self, entry: str) -> str:
        return entry.removeprefix("node:")

    def own_names(self, path: str) -> Sequence[str]:
        return self._names_of(self._context(path.rpartition("/")[0]), [Place(stem(path))])

    def resolve(self, path: str, reference: Reference) -> Target:
        specifier = reference.start.partition("?")[0]
        if is_relative := bool(_RELATIVE.match(specifier)):
            # `..` and `db/` are folders, whatever file stands beside them.
            specifier = beside(path, specifier + "/index" if specifier.endswith(("/", ".")) else specifier)
        target = self._target(self._context(path.rpartition("/")[0]), specifier, is_relative)
        if reference.members:
            # The default export of a CommonJS module is the module.
            members = reference.members[1:] if reference.members[0] == "default" else reference.members
            names = [*dotted(target.names, members), *target.names]
            return target._replace(names=names, files=[(file, reference.members) for file, _ in target.files])
        return target

    def _context_of(self, folder: str) -> _Context:
        return _Context(self._configs.above(folder), self._packages.home(folder))

    def _target_of(self, context: _Context, specifier: str, is_relative: bool) -> Target:
        found = Target(places=[Place(specifier)]) if is_relative else self._bare(context, specifier)
        names, places, files = list(found.names), [], []
        for place in found.places:
            existing = self._existing(place.path)
            files += existing
            # With no file to say which, it could be a folder's index, and that lies below the other reading.
            places += [Place(stem(file)) for file in existing] or [Place(join(stem(place.path), "index"), place.root)]
            names += place.path.split("node_modules/")[1:][-1:]
        names = [*self._names_of(context, places), *names]
        names += [stem(name) for name in names if split_name(name)[1]]
        return Target(names, places, [(file, ()) for file in dict.fromkeys(files)], found.doubt)

    def _existing(self, path: str) -> list[str]:
        """All that it could be, since tools differ on which ending comes first."""
        for start in (stem(path), path + "/index" if path else "index"):
            if found := [start + ending for ending in _ENDINGS if start + ending in self.files]:
                return found
        return []

    def _bare(self, context: _Context, specifier: str) -> Target:
        if specifier.startswith("node:"):
            return Target([self.spelling(specifier)])
        around, (name, subpath) = self._packages.around(context.package), split_name(specifier)
        places, doubt = self._by_config(context, specifier)
        names = [specifier]
        for package in around.above[:1] if specifier.startswith("#") else ():
            mapped = substituted(package.imports, specifier)[1]
            places += [Place(beside(package.path, one)) for one in mapped if _RELATIVE.match(one)]
            names += [self.spelling(one) for one in mapped if not _RELATIVE.match(one)]
        for member in filter(None, [around.by_name.get(name), *(one for one in around.above[:1] if one.name == name)]):
            places += map(Place, member.paths(subpath))
        if specifier.startswith("/"):  # From the project's root, as bundlers have it.
            places.append(Place(normal(join(context.package, specifier[1:])), context.package))
        return Target(names, places, doubt=doubt or around.doubt)

    def _by_config(self, context: _Context, specifier: str) -> tuple[list[Place], str]:
        """A folder's configurations all count, since which of them takes a file is for the build to say."""
        name, doubt, places = split_name(specifier)[0], "", []
        is_installed = any(name in package.dependencies for package in self._packages.around(context.package).above)
        for group in self._configs.groups(context.configs):
            is_settled = False
            for config in group:
                doubt = doubt or ("" if config.is_generated and is_installed else config.doubt)
                pattern, paths = substituted(config.paths, specifier)
                if pattern and not pattern.startswith("*"):
                    places += [Place(normal(path)) for path in paths]
                    is_settled = True
                    continue
                paths += [] if config.base is None else [join(config.base, specifier)]
                places += [
                    Place(normal(path), path.rpartition(specifier)[0].rstrip("/")) for path in paths if specifier
                ]
                is_settled = is_settled or any(self._existing(normal(path)) for path in paths)
            if is_settled:
                break
        return places, doubt

    def _names_of(self, context: _Context, places: Sequence[Place]) -> list[str]:
        """An entry may be an alias or a package, and what lies there is forbidden by whatever way it is reached."""
        paths = [place.path for place in places if not place.root]
        return [
            self.spelling(entry.rstrip("/")) + path[len(home) :].removesuffix("/index")
            for entry, home in (self._homes(context) if paths else ())
            for path in paths
            if is_within(path, home)
        ]

    def _homes_of(self, context: _Context) -> list[tuple[str, str]]:
        homes = []
        for entry in self.entries:
            if not _RELATIVE.match(entry):
                name = entry.rstrip("/")
                places = [*self._bare(context, name).places, *self._bare(context, name + "/").places]
                homes += [(entry, stem(place.path)) for place in places if not place.root and place.path != name]
        return [(entry, home) for entry, home in dict.fromkeys(homes) if home]
