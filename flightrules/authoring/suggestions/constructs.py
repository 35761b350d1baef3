"""A piece of code that a rule may forbid, and how to find it."""

import re
from typing import NamedTuple


class Construct(NamedTuple):
    languages: tuple[str, ...]
    regex: str
    """RE2, and also valid in Python. If there is a `syntax` too, this serves where several bans share one checker."""
    bad: str
    """A statement, or with `is_whole` a file."""
    syntax: str = ""
    within: str = "code"
    is_whole: bool = False
    narrowing: tuple[tuple[str, str], ...] = ()
    """More fields for `forbid-syntax`."""
    belongs_in: tuple[str, ...] = ()
    """Scope entries for the files that cannot do without it, such as those that a generator writes."""


def whole(languages: tuple[str, ...], regex: str, bad: str, syntax: str = "", within: str = "code") -> Construct:
    return Construct(languages, regex, bad, syntax, within, is_whole=True)


def call(languages: tuple[str, ...], name: str) -> Construct:
    start = r"\b" if "." in name or "::" in name else r"(?:^|[^\w.])"
    return Construct(languages, rf"{start}{re.escape(name)}\(", f"{name}(value)", f"{name}($$$)")
