"""Which names, paths and files a Python import may stand for.

Nothing in a repository has to say where its packages start. So any folder that is not itself a package may be a root.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

from flightrules.checkers.imports.entries import last_word
from flightrules.checkers.imports.files import Files
from flightrules.checkers.imports.records import Members, Place, Reference, Resolver, Target
from flightrules.model.tree import ancestors, at_and_above, is_within, join
from flightrules.syntax.module_names import path_of, stem

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def _dotted(path: str, root: str) -> str:
    return path[len(root) :].lstrip("/").replace("/", ".")


class PythonResolver(Resolver):
    separator = "."

    def __init__(self, files: Files, entries: Collection[str]) -> None:
        super().__init__(files, entries)
        self._roots = cache(self._roots_of)
        self._certain_roots = cache(self._certain_roots_of)

    def words(self) -> Iterable[str]:
        return [word for entry in self.entries for word in last_word(entry)]

    def own_names(self, path: str) -> Sequence[str]:
        roots = self._certain_roots(path.rpartition("/")[0])
        return [_dotted(stem(path), root) for root in roots if is_within(path, root)]

    def resolve(self, path: str, reference: Reference) -> Target:
        folder, members = path.rpartition("/")[0], reference.members
        if reference.start:
            return self._relative(folder, len(reference.start), members)
        roots = self._roots(folder)
        files = [file for root in roots for file in self._file(root, members)]
        # Projects in one repository often have packages of the same name, and each means its own.
        if not any(len(members) - len(left) > 1 or not file.endswith("__init__.py") for file, left in files):
            others = [root for root in self._roots_of_entries if root not in roots]
            files += [file for root in others for file in self._file(root, members)]
            roots = [*roots, *others]
        places = [Place(stem(file)) for file, _ in files] + [Place(join(root, *members), root) for root in roots]
        return Target([".".join(members)], places, files)

    def _relative(self, folder: str, dots: int, members: Members) -> Target:
        above = at_and_above(folder)
        if dots > len(above):
            return Target()
        package = above[dots - 1]
        place = join(package, *members)
        roots = [root for root in self._roots(package) if is_within(package, root) and (root != package or not root)]
        own = [(file, members) for ending in _ENDINGS[::2] if (file := (package + ending).lstrip("/")) in self.files]
        return Target([_dotted(place, root) for root in roots], [Place(place)], self._file(package, members) or own[:1])

    def _file(self, root: str, members: Members) -> list[tuple[str, Members]]:
        """The deepest module on the way to a name, if there is one."""
        found: list[tuple[str, Members]] = []
        path = root
        for count, member in enumerate(members, 1):
            if (path := join(path, member)) not in self._stems:
                break
            found = [(path + end, members[count:]) for end in _ENDINGS if path + end in self.files][:1] or found
        return found

    @cached_property
    def _stems(self) -> set[str]:
        modules = {path.rpartition(".")[0] for path in self.files.entries if path.endswith(_ENDINGS)}
        return modules.union(*map(at_and_above, {module.rpartition("/")[0] for module in modules}))

    def _certain_roots_of(self, folder: str) -> list[str]:
        projects = [
            above
            for above in at_and_above(folder)
            if not above or any(join(above, name) in self.files for name in _PROJECT_FILES)
        ]
        return [join(project, below) for project in projects for below in ("src", "lib", "")]

    def _roots_of(self, folder: str) -> list[str]:
        return list(dict.fromkeys([*self._outside_packages(at_and_above(folder)), *self._certain_roots(folder)]))

    @cached_property
    def _roots_of_entries(self) -> list[str]:
        paths = [path for path in map(path_of, self.entries) if "/" in path or path in self._stems]
        folders = {folder for path in paths for folder in ancestors(path)}
        return sorted({*self._outside_packages(folders), *(root for one in paths for root in self._certain_roots(one))})

    def _outside_packages(self, folders: Iterable[str]) -> list[str]:
        return [folder for folder in folders if join(folder, "__init__.py") not in self.files]
