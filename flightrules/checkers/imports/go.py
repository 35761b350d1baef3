"""Go's imports."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import normpath

from flightrules.checkers.imports.files import Settings
from flightrules.checkers.imports.records import Import, Mentions, Module, Place, Reference, Resolver, Target
from flightrules.checkers.imports.source import Uses, code_of, dotted, span, unescaped
from flightrules.model.tree import ancestors, at_and_above, join
from flightrules.syntax.module_names import path_of
from flightrules.syntax.parsed import Parsed, any_kind

_QUOTED = re.compile(r"""["`](?=([\w.\\][^"`\s]*+)["`])""")
_PACKAGE = re.compile(r"(\w+?)(?:[-.]go)?(?:[/.]v\d+)?\Z")
_MODULE_LINE = re.compile(r"""(?m)^[ \t]*module(?:[ \t]*\(\s*|[ \t]+)["`]?([^\s"`]+?)(?=["`\s]|//|\Z)""")


def mentions(path: str, text: str) -> Mentions:
    return Mentions({Reference(unescaped(quoted)) for quoted in _QUOTED.findall(text)})


def read(parsed: Parsed) -> Module:
    imports, uses = [], Uses.in_code(code_of(parsed))
    for specification in parsed.find_all(any_kind("import_spec")):
        if literal := specification.field("path"):
            (start, end), path = span(literal), unescaped(literal.text()[1:-1])
            alias = specification.field("name")
            # Only convention gives a package's name: `yaml` for `gopkg.in/yaml.v3`.
            name = alias.text() if alias else "".join(_PACKAGE.findall(path))
            reached = uses.every if name == "." else uses.through(name)
            imports.append(
                Import(Reference(path), start + 1, end - 1, uses=reached, kind="wildcard" if name == "." else "module")
            )
    return Module(imports)


def read_module_name(path: str, text: str) -> str:
    if not (line := _MODULE_LINE.search(text)):
        raise ValueError("it has no `module` line")
    return line[1]


class GoResolver(Resolver):
    @cached_property
    def _modules(self) -> Settings[str]:
        return Settings(self.files, read_module_name).load(self.files.named("go.mod"))

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path, name in self._modules.parsed.items():
            folders.setdefault(name, []).append(path.rpartition("/")[0])
        return folders

    def _nearest(self, path: str) -> str:
        candidates = (join(folder, "go.mod") for folder in at_and_above(path.rpartition("/")[0]))
        return next((one for one in candidates if one in self._modules.parsed or one in self._modules.doubts), "")

    def resolve(self, path: str, reference: Reference) -> Target:
        name, nearest = reference.start, self._nearest(path)
        if name.startswith("."):
            return Target(places=[Place(normpath(join(path, "..", name)))])
        module = next((prefix for prefix in (name, *ancestors(name)) if prefix in self._folders), "")
        folders = self._folders.get(module, [])
        if self._modules.parsed.get(nearest) == module:
            folders = [nearest.rpartition("/")[0]]
        paths = [join(folder, name[len(module) + 1 :]) for folder in folders]
        if not nearest:  # As in a scenario of one file, where the module could have any name.
            paths += [one for one in map(path_of, self.entries) if "/" in one and f"/{one}/" in name + "/"]
        names = [*dotted([name], reference.members), name]
        return Target(names, list(map(Place, paths)), doubt=self._modules.doubts.get(nearest, ""))

    def own_names(self, path: str) -> Sequence[str]:
        nearest = self._nearest(path)
        below = path.removeprefix(nearest.removesuffix("go.mod")).rpartition("/")[0]
        return [join(self._modules.parsed[nearest], below)] if nearest in self._modules.parsed else []
