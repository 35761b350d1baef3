"""Parsers for single values. Each returns the normal form, or raises ValueError saying what is wrong."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from flightrules.model.checkers import KINDS
from flightrules.model.records import Exclusion
from flightrules.model.scope import normalise_entries, normalise_path
from flightrules.model.text import UNSAFE, nearest

Parser = Callable[[Any], Any]

RESERVED_GATES = ("vacuous-filter", "wrong-polarity", "passes-on-base", "env-sensitive", "merge-gate-suite")
_IDENTIFIER = re.compile(r"[A-Za-z0-9._-]+")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("is blank; give it a value")
    return value


def one_line(value: str) -> str:
    if found := UNSAFE.search(value):
        raise ValueError(f"must be one line of plain text; remove the character U+{ord(found[0]):04X}")
    return not_blank(value)


def identifier(value: str) -> str:
    if not _IDENTIFIER.fullmatch(value):
        raise ValueError(f"`{value}` is not an ID; use only ASCII letters, digits, `.`, `_` and `-`")
    return value


def word(*allowed: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value.lower() not in allowed:
            close = nearest(value, allowed)
            hint = f"; did you mean `{close}`?" if close else ""
            raise ValueError(f"`{value}` is not one of {', '.join(allowed)}{hint}")
        return value.lower()

    return parse


def boolean(value: str) -> bool:
    return _BOOLEANS[word(*_BOOLEANS)(value)]


def whole_number(value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,19}", value) or not int(value):
        raise ValueError(f"`{value}` is not a whole number from 1")
    return int(value)


def between(least: int, most: int) -> Callable[[int], int]:
    def parse(value: int) -> int:
        if not least <= value <= most:
            raise ValueError(f"must be from {least:,} to {most:,}")
        return value

    return parse


def checker(value: str) -> str:
    kind, colon, name = value.partition(":")
    if colon and kind.strip().lower() == "gate":
        if not name.strip():
            raise ValueError("names no gate; write gate:<name>")
        return f"gate:{name.strip()}"
    return word(*(name for name in KINDS if name != "gate"), "gate:<name>")(
        value.lower().replace("judgment", "judgement")
    )


def gate_name(value: str) -> str:
    if value in RESERVED_GATES or value.startswith("flightrules:"):
        raise ValueError(f"`{value}` is reserved for a built-in check; choose another name")
    return one_line(value)


def gate_kind(value: str) -> str:
    if value != "deterministic":
        raise ValueError(f"`{value}` is not `deterministic`; for a model's verdict, use `checker: agent-judgement`")
    return value


def variable_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value):
        raise ValueError(f"`{value}` is not the name of an environment variable; list names, without values")
    return value


def inner_path(value: str) -> str:
    if not (path := normalise_path(one_line(value))):
        raise ValueError(f"`{value}` names nothing inside the folder; give a relative path")
    return path


def set_of(parse: Parser = str) -> Callable[[Iterable[str]], tuple[str, ...]]:
    return lambda values: tuple(sorted(set(map(parse, values))))


def at_least_one(parse: Parser) -> Parser:
    def parse_list(values: list[str]) -> Any:
        if not values:
            raise ValueError("is empty; list at least one")
        return parse(values)

    return parse_list


def scope(entries: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(normalise_entries(entries))))


def toml_scope(entries: list[str]) -> tuple[str, ...]:
    return scope(list(map(one_line, entries)))


def ordered_scope(entries: list[str]) -> tuple[str, ...]:
    return tuple(normalise_entries(map(one_line, entries)))


def shared_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", value):
        raise ValueError(f"`{value}` cannot prefix an ID; use only ASCII letters, digits, `_` and `-`")
    return value


def hexadecimal(value: str) -> str:
    if not re.fullmatch(r"[0-9a-f]+", value):
        raise ValueError(f"`{value}` is not lower-case hexadecimal; let `flightrules pack update` write it")
    return value


def exclusions(tables: list[Any]) -> tuple[Exclusion, ...]:
    found = []
    for table in tables:
        paths = table.get("paths") if isinstance(table, dict) and table.keys() == {"paths", "reason"} else None
        if not (paths and isinstance(paths, list) and all(isinstance(text, str) for text in (*paths, table["reason"]))):
            raise ValueError('has a malformed entry; write { paths = ["legacy"], reason = "Why" }')
        if not table["reason"].strip() or any(path.startswith("!") for path in paths):
            raise ValueError("has an entry with a blank reason, or a path that starts with `!`; mend that entry")
        found.append(Exclusion(ordered_scope(paths), one_line(table["reason"])))
    return tuple(found)
