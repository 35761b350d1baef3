"""Small helpers for text that users wrote, or will read."""

import hashlib
import json
import re
from collections.abc import Iterable

from flightrules.model.problem import Problem, Refused

# Characters that can move a cursor, end a line or reorder what a reviewer sees, and bytes that were not UTF-8.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that shows every unsafe character as an escape."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, most: int = 200) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def nearest(word: str, known: Iterable[str]) -> str | None:
    import difflib

    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower()[:100], by_lower, n=1)
    return by_lower[close[0]] if close else None


def unix_lines(data: bytes) -> bytes:
    """The same text whichever line ending and byte-order mark it was saved with."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def decode(data: bytes) -> str:
    try:
        return unix_lines(data).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refused(Problem("not-utf8", "the file is not UTF-8 text", line=line, fix="save it as UTF-8")) from None


def encode_like(text: str, original: bytes) -> bytes:
    """Edited text, with the line endings and the byte-order mark that the file was saved with."""
    text = text.replace("\n", "\r\n") if b"\r\n" in original else text
    return text.encode("utf-8-sig" if original.startswith(b"\xef\xbb\xbf") else "utf-8", "backslashreplace")


def canonical_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def content_hash(value: object) -> str:
    """SHA-256 of a JSON value, whatever its layout and key order."""
    return hashlib.sha256(canonical_json(value)).hexdigest()
