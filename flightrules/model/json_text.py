"""JSON files that people also edit: reading them strictly, and changing one key without touching the rest."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from flightrules.model.problem import Refused
from flightrules.model.text import decode, encode_like


def parse_json(data: bytes) -> Any:
    """Raises ValueError for anything but UTF-8 JSON with no repeated key, since readers disagree on which one wins."""
    try:
        return json.loads(decode(data), object_pairs_hook=_without_repeats)
    except Refused as refusal:
        raise ValueError(refusal.problems[0].message) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def require_version(found: object, supported: int) -> None:
    """Of a stored format. Raises ValueError."""
    if found != supported:
        raise ValueError(f"it has version {found}, and this flightrules reads {supported}; upgrade")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key `{key}` appears twice in one object")
        found[key] = value
    return found


def with_json_keys(data: bytes, updates: Mapping[str, object]) -> bytes:
    """A valid JSON object with some keys set, and the rest exactly as its author wrote it."""
    text = decode(data)
    for key, value in updates.items():
        text = _with_key(text, key, value)
    return encode_like(text, data)


class Member(NamedTuple):
    key: str
    start: int
    end: int
    """Where its value stands in the text."""


def members(text: str) -> Iterator[Member]:
    """The top-level keys of a valid JSON object."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[^\s,:]")
    end = text.index("{") + 1
    while (following := gap.search(text, end)) and following[0] != "}":
        key, position = decoder.raw_decode(text, following.start())
        start = gap.search(text, position).start()  # type: ignore[union-attr]  # A key has a value.
        _, end = decoder.raw_decode(text, start)
        yield Member(key, start, end)


def _with_key(text: str, key: str, value: object) -> str:
    """Splice one top-level key into valid JSON. Writing it all out again would change `1.10`, and the layout."""
    first_key = re.match(r'\s*\{\s*?\n([ \t]+)"', text)
    indent = first_key[1] if first_key else "  "
    rendered = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", "\n" + indent)
    end, comma = text.index("{") + 1, ""
    for member in members(text):
        if member.key == key:
            return text[: member.start] + rendered + text[member.end :]
        end, comma = member.end, ","
    return f'{text[:end]}{comma}\n{indent}"{key}": {rendered}\n{text[text.rindex("}") :]}'
