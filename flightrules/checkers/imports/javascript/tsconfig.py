"""The aliases that tsconfig.json and jsconfig.json give the files of a folder."""

import re
from functools import cache
from typing import Any, NamedTuple

from flightrules.checkers.imports.files import Files, Settings, table, texts
from flightrules.checkers.imports.javascript.packages import Packages, split_name
from flightrules.checkers.imports.javascript.settings import beside, json_object, normal
from flightrules.model.tree import at_and_above, join

_NAMES = ("tsconfig.json", "jsconfig.json")
_USUAL_NAME = re.compile(r"(?:\A|/)[tj]sconfig[^/]*\.json\Z")
_OWN_FOLDER = "${configDir}"


class Config(NamedTuple):
    paths: dict[str, list[str]]
    base: str | None
    """These are from the repository's root."""
    doubt: str = ""
    is_generated: bool = False
    """Whether the doubt is only that it extends a file which is not in the repository."""


class _Option(NamedTuple):
    value: Any
    path: str
    """Of the file that sets it."""


def read_config(path: str, text: str) -> dict[str, Any]:
    data = json_object(text)
    options = table(data.get("compilerOptions"))
    kept = {key: options[key] for key in ("paths", "baseUrl") if key in options}
    if not isinstance(kept.get("paths"), dict | None) or not isinstance(kept.get("baseUrl"), str | None):
        raise ValueError("`paths` must be an object, and `baseUrl` a string")
    references = data.get("references")
    listed = [table(one).get("path") for one in references] if isinstance(references, list) else []
    return {"options": kept, "extends": texts(data.get("extends")), "references": texts(listed)}


class Configs:
    def __init__(self, files: Files, packages: Packages) -> None:
        self._files, self._packages = files, packages
        usual = [path for path in files.entries if "sconfig" in path and _USUAL_NAME.search(path)]
        self._settings = Settings(files, read_config).load(usual)
        self._config = cache(self._config_of)
        self.groups = cache(self._groups)

    def above(self, folder: str) -> tuple[str, ...]:
        return tuple(
            path for one in at_and_above(folder) for name in _NAMES if (path := join(one, name)) in self._files
        )

    def _groups(self, above: tuple[str, ...]) -> list[list[Config]]:
        """The configurations of each folder, nearest first. Last come those that are only referred to."""
        groups: dict[str | None, list[Config]] = {path.rpartition("/")[0]: [] for path in above} | {None: []}
        pending, seen = list(above), set(above)
        for path in pending:
            folder = path.rpartition("/")[0]
            groups[folder if folder in groups else None].append(self._config(path))
            for written in self._settings.parsed.get(path, {}).get("references", ()):
                referred = beside(path, written)
                home = referred.rpartition("/")[0]
                # A folder with a configuration of its own is another project, and its aliases are its own.
                is_ours = home in groups or join(home, _NAMES[0]) not in self._files
                if referred in self._files and is_ours and referred not in seen:
                    seen.add(referred)
                    pending.append(referred)
        return list(groups.values())

    def _config_of(self, path: str) -> Config:
        options: dict[str, _Option] = {}
        pending, seen, missing = [path], set(), ""
        # Each option comes from the first file to set it, so what is extended last is looked at first.
        while pending and len(options) < 2:
            if (current := pending.pop()) in seen:
                continue
            seen.add(current)
            if current not in self._files:
                missing = missing or ("" if "paths" in options else current)
                continue
            if doubt := self._settings.load([current]).doubts.get(current):
                return Config({}, None, doubt)
            data = self._settings.parsed[current]
            options = {key: _Option(value, current) for key, value in data["options"].items()} | options
            pending += filter(None, (self._extended(current, written) for written in data["extends"]))
        config = _resolved(path, options)
        doubt = (
            f"cannot be resolved, as {path} extends {missing}, which is not in the repository; set `paths` in {path}"
        )
        return config._replace(doubt=doubt, is_generated=True) if missing else config

    def _extended(self, path: str, written: str) -> str | None:
        """None for an installed package, whose aliases would lead into itself."""
        name, subpath = split_name(written)
        if written.startswith((".", "/")):
            stems = [beside(path, written)]
        elif package := self._packages.around(path.rpartition("/")[0]).by_name.get(name):
            stems = package.paths(subpath)
        else:
            return None
        candidates = (stem + ending for stem in stems for ending in ("", ".json", "/tsconfig.json"))
        return next((one for one in candidates if one.endswith(".json") and one in self._files), stems[0])


def _resolved(path: str, options: dict[str, _Option]) -> Config:
    def placed(folder: str, written: str) -> str:
        if written.startswith(_OWN_FOLDER):
            return beside(path, "." + written.removeprefix(_OWN_FOLDER))
        return normal(join(folder, written.replace("\\", "/")))

    base_url, paths = (options.get(key, _Option(None, path)) for key in ("baseUrl", "paths"))
    base = None if base_url.value is None else placed(base_url.path.rpartition("/")[0], base_url.value)
    start = paths.path.rpartition("/")[0] if base is None else base
    return Config(
        {key: [placed(start, one) for one in texts(value)] for key, value in table(paths.value).items()}, base
    )
