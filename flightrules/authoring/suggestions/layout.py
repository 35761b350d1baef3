"""What the names of a repository's files say: its languages, and the paths that a rule may mean."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from flightrules.authoring.suggestions.languages import Language, language_of
from flightrules.model.glob import is_glob
from flightrules.model.reach import Paths
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.tree import ancestors, join

Entries = tuple[str, ...]

_LEAST_SHARE = 0.03
_PLAIN = re.compile(r"[\w@.][\w@./-]*", re.ASCII)
_ASIDE = re.compile(r"(?:^|/)(?:\.|vendor/|node_modules/|third.party/|standards/|examples?/|docs?/)|test|spec")


class Layout:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = Paths(paths)
        self.files = frozenset(paths)
        self.folders = frozenset(folder for path in paths for folder in ancestors(path) if folder)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files | self.folders):
            self._by_name[path.rpartition("/")[2]].append(path)
        self._selected: dict[Entries, list[str]] = {}
        self._narrowed: dict[tuple[Entries, Entries], Entries | None] = {}
        self._by_language: dict[Entries, dict[Language, list[str]]] = {}

    def select(self, scope: Entries) -> list[str]:
        """The files of a scope that can stand in an example, the most ordinary first."""
        if scope not in self._selected:
            plain = filter(_PLAIN.fullmatch, self._paths.select([Scope(scope)]))
            self._selected[scope] = sorted(plain, key=lambda path: (bool(_ASIDE.search(path)), path.count("/")))
        return self._selected[scope]

    def languages(self, scope: Entries) -> dict[Language, list[str]]:
        """The files of each language in a scope, the commonest language first."""
        if scope not in self._by_language:
            groups: dict[Language, list[str]] = defaultdict(list)
            for path in self.select(scope):
                if language := language_of(path):
                    groups[language].append(path)
            self._by_language[scope] = dict(sorted(groups.items(), key=lambda group: -len(group[1])))
        return self._by_language[scope]

    def main_languages(self, scope: Entries) -> list[Language]:
        """Without those of a few stray scripts, which a rule that names no language is unlikely to be about."""
        languages = self.languages(scope)
        total = sum(map(len, languages.values()))
        return [language for language, files in languages.items() if len(files) >= total * _LEAST_SHARE]

    def example_path(self, scope: Entries, language: Language) -> str:
        real = self.languages(scope)[language][0]
        folder, ending = real.rpartition("/")[0], real.rpartition(".")[2]
        marked = re.search(r"[._](?:test|spec)\.\w+$", real)
        made = join(folder, f"example{marked[0]}" if marked else f"example.{ending}")
        return made if Scope(scope).matches(made) else real

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def resolve(self, text: str, scope: Entries = ()) -> str | None:
        """The one file, folder or glob that a rule means. A nested rule file writes paths from its own folder."""
        path = text.removeprefix("./").removesuffix("/**").removesuffix("/*").removesuffix("/...").strip("/")
        if not re.fullmatch(r"[\w@.*/{},-]{1,200}", path, re.ASCII) or ".." in path:
            return None
        if is_glob(path):
            try:
                return path if self.select(tuple(normalise_entries([path]))) else None
            except ValueError:
                return None
        nested = [f"{entry.removesuffix('/**')}/{path}" for entry in scope]
        folders = {folder for entry in scope if "/" in path for folder in ancestors(entry) if folder}
        above = [f"{folder}/{path}" for folder in sorted(folders, reverse=True)]
        for whole in (*nested, path, *above):
            if whole in self.files or whole in self.folders:
                return whole
        for tail in (path, path.replace(".", "/")):
            below = [whole for whole in self.named(tail.rpartition("/")[2]) if f"/{whole}".endswith(f"/{tail}")]
            if len(below) == 1:
                return below[0]
        return None

    def narrowed(self, scope: Entries, wanted: Sequence[str]) -> Entries | None:
        """The part of a scope that `wanted` covers too, or None if that is empty or cannot be written."""
        key = (scope, tuple(wanted))
        if key not in self._narrowed:
            self._narrowed[key] = self._shared(scope, wanted)
        return self._narrowed[key]

    def _shared(self, scope: Entries, wanted: Sequence[str]) -> Entries | None:
        ours = [entry for entry in scope if entry[0] != "!"] or ["**"]
        pairs = [(one, other) for one in ours for other in wanted if self._overlap(one, other)]
        shared = [self._both(one, other) for one, other in pairs]
        if not shared or None in shared:
            return None
        return (*dict.fromkeys(filter(None, shared)), *(entry for entry in scope if entry[0] == "!"))

    def _overlap(self, one: str, other: str) -> bool:
        return not set(self.select((one,))).isdisjoint(self.select((other,)))

    def _both(self, one: str, other: str) -> str | None:
        if one == "**":
            return other
        for first, second in ((one, other), (other, one)):
            folder, name = first.removesuffix("/**"), second.removeprefix("**/")
            is_folder = folder in self.folders or first.endswith("/**")
            if is_folder and is_glob(second) and ("/" not in second or second.startswith("**/")):
                return f"{folder}/**/{name}"
        for first, second in ((one, other), (other, one)):
            if set(self.select((first,))) <= set(self.select((second,))):
                return first
        return None
