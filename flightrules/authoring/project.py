"""A project's own files, read leniently: one that is broken says nothing."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from flightrules.model.tree import Tree, at_and_above, join, read_files

_MOST_BYTES = 16 * 2**20
_STRING = r'("(?:[^"\\\n]|\\.)*")'


class Project:
    def __init__(self, tree: Tree, paths: Iterable[str]) -> None:
        self.tree = tree
        self.paths = dict.fromkeys(sorted(tree.find(list(paths))))

    def data(self, path: str) -> bytes:
        blobs = list(read_files(self.tree, [path], _MOST_BYTES)) if path in self.paths else []
        return blobs[0].data if blobs and blobs[0].whole else b""

    def text(self, path: str) -> str:
        return self.data(path).decode("utf-8-sig", errors="replace")

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """A table of a TOML, JSON, YAML or INI file; empty if there is none."""
        import yaml

        try:
            table = _parse(path, self.text(path))
        except (ValueError, RecursionError, configparser.Error, yaml.YAMLError):
            return {}
        for key in keys:
            table = table.get(key) if isinstance(table, dict) else None
        return table if isinstance(table, dict) else {}

    def folders_with(self, name: str) -> list[str]:
        return [path.rpartition("/")[0] for path in self.paths if path.rpartition("/")[2] == name]

    def upwards(self, folder: str, *names: str) -> Iterator[str]:
        """The files with these names in a folder and those above it, nearest first."""
        return (path for place in at_and_above(folder) for name in names if (path := join(place, name)) in self.paths)


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _parse(path: str, text: str) -> Any:
    if path.endswith(".json"):
        # tsconfig.json and pyrightconfig.json may have comments and trailing commas.
        for extra in (r"//[^\n]*|/\*.*?(?:\*/|\Z)", r",(?=\s*[\]}])"):
            text = re.sub(f"{_STRING}|{extra}", lambda found: found[1] or "", text, flags=re.DOTALL)
        return json.loads(text)
    if path.endswith((".yml", ".yaml")):
        import yaml

        return yaml.safe_load(text)
    if path.endswith((".ini", ".cfg")):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return {name: dict(parser[name]) for name in parser.sections()}
    return tomllib.loads(text)
