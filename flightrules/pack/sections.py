"""One part of a configuration file, as in `pyproject.toml#tool.ruff`."""

import io
import json
import re
import tomllib
from collections.abc import Collection
from typing import Any

from flightrules.model.json_text import parse_json
from flightrules.model.problem import Refused
from flightrules.model.text import decode

_ENTRY = re.compile(r"(.+\.(?:toml|json|cfg|ini))#(.+)")


def split_entry(entry: str) -> tuple[str, str | None]:
    """An entry of `trustedPaths` as its path, and the part that it names if it names one."""
    named = _ENTRY.fullmatch(entry)
    return (named[1], named[2]) if named else (entry, None)


def _ini_sections(text: str) -> dict[str, Any]:
    """Read as the tools read it, or a change could hide a section in what we take for a value."""
    import configparser

    parser = configparser.RawConfigParser(default_section="")
    try:
        parser.read_file(io.StringIO(text, newline=None))
    except configparser.Error as error:
        raise ValueError(str(error)) from None
    sections = {}
    for name in parser.sections():
        options = (f"{key} = {value}".replace("\n", "\n\t") for key, value in parser.items(name))
        sections[name] = "\n".join([f"[{name}]", *options, ""])
    return sections


def _parse(path: str, data: bytes | None) -> dict[str, Any]:
    """Raises ValueError. An INI file is its sections' text, by name."""
    if data is None:
        return {}
    try:
        if path.endswith((".cfg", ".ini")):
            return _ini_sections(decode(data))
        document = tomllib.loads(decode(data)) if path.endswith(".toml") else parse_json(data)
    except (Refused, RecursionError) as error:
        raise ValueError(str(error)) from None
    if not isinstance(document, dict):
        raise ValueError("it is not an object")
    return document


def _take(path: str, document: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """Remove the parts from a document, and return them."""
    if path.endswith((".cfg", ".ini")):
        # `mypy` stands for `[mypy-tests.*]` too, and every section inherits from `[DEFAULT]`.
        names = [
            name
            for name in document
            if name == "DEFAULT" or any(re.match(rf"{re.escape(key)}\b", name) for key in keys)
        ]
        return {name: document.pop(name) for name in names}
    taken = {}
    for key in sorted(keys):
        *above, last = key.split(".")
        table: Any = document
        for name in above:
            table = table.get(name) if isinstance(table, dict) else None
        if isinstance(table, dict) and last in table:
            taken[key] = table.pop(last)
    return taken


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: inner for key, item in value.items() if (inner := _pruned(item)) != {}}


def parts(path: str, data: bytes | None, keys: Collection[str]) -> tuple[str, str]:
    """The named parts of a file, and the rest, each in one form whatever its layout. A broken file is all both."""
    try:
        document = _parse(path, data)
    except ValueError:
        return repr(data), repr(data)
    named = _take(path, document, keys)
    return json.dumps(named, sort_keys=True, default=str), json.dumps(_pruned(document), sort_keys=True, default=str)


def with_parts(path: str, data: bytes | None, other: bytes | None, keys: Collection[str]) -> bytes | None:
    """A file with the named parts as `other` has them. If either is broken or absent, `other` stands in whole."""
    try:
        document, theirs = _parse(path, data), _take(path, _parse(path, other), keys)
        _take(path, document, keys)
        if data is None:
            return other
        if path.endswith((".cfg", ".ini")):
            return "\n".join((document | theirs).values()).encode()
        for key, value in theirs.items():
            *above, last = key.split(".")
            table = document
            for name in above:
                table = table.setdefault(name, {})
            table[last] = value
    except (ValueError, TypeError, AttributeError):
        return other
    if path.endswith(".json"):
        return json.dumps(document, indent=2).encode()

    import tomlkit

    return tomlkit.dumps(document).encode()
