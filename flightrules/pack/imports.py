"""What a linter's configuration takes more configuration from."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from flightrules.model.json_text import parse_json
from flightrules.model.tree import Blob, Tree, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.locate import is_outside

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
_GUESSES = ("", ".json", *_SCRIPTS, *(f"/index{ending}" for ending in _SCRIPTS))


def imported_names(blob: Blob, pattern: str) -> Iterator[str]:
    for match in re.finditer(pattern, blob.data.decode(errors="replace")):
        yield from re.findall(r"""[^\s"',:]+""", " ".join(filter(None, match.groups())))


def imported_paths(blob: Blob, name: str) -> list[str]:
    """The paths that a name may stand for. Each counts whether or not it exists, or a change could supply it."""
    is_javascript = blob.path.endswith((*_SCRIPTS, ".json")) and "pyright" not in blob.path
    if is_javascript and not name.startswith("."):
        return []
    path = posixpath.normpath(posixpath.join(posixpath.dirname(blob.path), name))
    if is_outside(path):
        return []
    if is_javascript:
        return [path + guess for guess in _GUESSES] + [re.sub(r"js$", "ts", path)]
    # A mypy plugin may be named as a module.
    module = posixpath.join(posixpath.dirname(blob.path), name.replace(".", "/"))
    return [path] if name.endswith((".py", ".toml", ".json")) else [f"{module}.py", f"{module}/__init__.py"]


def workspace_packages(tree: Tree) -> dict[str, str]:
    """The folder of each npm package below the root, by its name."""
    manifests = [path for path in tree.containing(["/package.json"]) if path.endswith("/package.json")]
    folders = {}
    for blob in read_files(tree, manifests, MAX_FILE_BYTES):
        with suppress(ValueError, TypeError, KeyError):
            folders[str(parse_json(blob.data)["name"])] = posixpath.dirname(blob.path)
    return folders


def package_of(name: str) -> str:
    return "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
