"""Java's imports, and the qualified names that need none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from flightrules.checkers.imports.entries import last_word
from flightrules.checkers.imports.records import Import, Mentions, Module, Place, Reference, Resolver, Target, Use
from flightrules.checkers.imports.source import Uses, chains, code_of, members_of, with_arguments
from flightrules.model.tree import ancestors, join
from flightrules.syntax.module_names import path_of, stem
from flightrules.syntax.parsed import Parsed

_WILDCARD = re.compile(r"\s*\.\s*\*")
_SOURCE_ROOT = re.compile(r"(?:.*?/)??src/(?:[^/]+/java/)?|(?:.*?/)??java/|")


def mentions(path: str, text: str) -> Mentions:
    """Java has no alias and no re-export, so the resolver's words are enough."""
    return Mentions()


def read(parsed: Parsed) -> Module:
    code, imports, wildcards = code_of(parsed), [], []
    keyword, imported_names, bodily = "", set(), []
    for chain in chains(code):
        members = members_of(chain[0])
        found = Import(Reference("", members), *with_arguments(code, *chain.span()))
        if chain[0] in ("import", "package") or (keyword and chain[0] == "static"):
            keyword = keyword or chain[0]
            continue
        if keyword == "import" and _WILDCARD.match(code, chain.end()):
            wildcards.append(found)
        elif keyword == "import":
            imported_names.add(members[-1])
            imports.append((found, members[-1]))
        elif not keyword:
            bodily.append(Use(members, [chain.span()]))
            # Only convention tells a package's class from a variable's field.
            if members[0][0].islower() and any(member[0].isupper() for member in members):
                imports.append((found, ""))
        keyword = ""
    uses = Uses(code, bodily)
    unbound = [use for use in uses.every if use.members[0] not in imported_names] if wildcards else []
    named = [found._replace(uses=uses.through(name)) for found, name in imports]
    return Module([*named, *(found._replace(uses=unbound, kind="wildcard") for found in wildcards)])


def _root_of(path: str) -> str:
    root = _SOURCE_ROOT.match(path + "/")
    return root[0].rstrip("/") if root else ""


class JavaResolver(Resolver):
    separator = "."

    @cached_property
    def _roots(self) -> list[str]:
        return sorted({_root_of(path_of(entry)) for entry in self.entries})

    @cached_property
    def _forbidden_classes(self) -> dict[str, list[str]]:
        """By simple name. An entry may be a whole project's folder, which says nothing of its packages."""
        paths, classes = set(map(path_of, self.entries)), defaultdict(list)
        for path in (stem(path) for path in self.files.entries if path.endswith(".java")):
            if not paths.isdisjoint([path, *ancestors(path)]):
                classes[path.rpartition("/")[2]].append(path)
        return classes

    def words(self) -> Iterable[str]:
        folders = {path.rpartition("/")[0] for paths in self._forbidden_classes.values() for path in paths}
        return [word for name in (*self.entries, *folders) for word in last_word(name)]

    def resolve(self, path: str, reference: Reference) -> Target:
        members = reference.members
        places = [Place(join(root, *members), root) for root in sorted({*self._roots, _root_of(path)})]
        for count, member in enumerate(members[1:], 2):
            ending = "/".join(("", *members[:count]))
            places += [Place(file) for file in self._forbidden_classes.get(member, ()) if file.endswith(ending)]
        return Target([".".join(members)], places)

    def own_names(self, path: str) -> Sequence[str]:
        return [stem(path).removeprefix(_root_of(path)).lstrip("/").replace("/", ".")]
