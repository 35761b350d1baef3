"""What tsconfig.json and package.json share: their syntax, and patterns with a star."""

import json
import re
from collections.abc import Mapping, Sequence
from posixpath import normpath
from typing import Any

from flightrules.model.tree import join

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")


def json_object(text: str) -> dict[str, Any]:
    """With comments and trailing commas allowed. Raises ValueError."""
    try:
        value = _loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def _loads(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        return json.loads(_LAST_COMMA.sub(r"\1", text).rstrip() or "{}")


def beside(path: str, relative: str) -> str:
    """A path that is written in a file, from the root."""
    return normal(join(path.rpartition("/")[0], relative))


def normal(path: str) -> str:
    return "" if (path := normpath(path)) == "." else path


def substituted(patterns: Mapping[str, Sequence[str]], specifier: str) -> tuple[str, list[str]]:
    """The pattern that fits a specifier best, and what it makes of it."""
    if specifier in patterns:
        return specifier, list(patterns[specifier])
    best, filling = "", ""
    for pattern in [pattern for pattern in patterns if "*" in pattern]:
        head, _, tail = pattern.partition("*")
        fits = specifier.startswith(head) and specifier[len(head) :].endswith(tail)
        if fits and len(head) > best.find("*"):
            best, filling = pattern, specifier[len(head) : len(specifier) - len(tail)]
    return best, [target.replace("*", filling) for target in patterns[best]] if best else []
