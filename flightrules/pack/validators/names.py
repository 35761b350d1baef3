"""Whether a `require-name` pattern could match a file's name."""

import re

from flightrules.model.glob import expand_braces
from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.pack.arguments import always_matches, regex_fault

_CLASS = r"\[[^\]]+\]"
_ONLY_IN_A_REGEX = re.compile(r"[\^$\\()|+]")
_ONLY_IN_A_GLOB = re.compile(r"(?<![.\]])\*|^\?|\{[^{}]*[^\d,{}][^{}]*\}")
_AS_REGEX = {"*": ".*", "?": ".", ".": r"\."}


def problem_of(rule: Rule) -> Problem | None:
    pattern = rule.pattern or ""
    outside_classes = re.sub(_CLASS, "[]", pattern)
    cause, fix = regex_fault(pattern), None
    if _ONLY_IN_A_GLOB.search(outside_classes) and not _ONLY_IN_A_REGEX.search(outside_classes):
        cause, fix = "it looks like a glob, and must be a regular expression", _fix_for_glob(pattern)
    elif "/" in outside_classes:
        cause, fix = "a file's name has no `/`", "match the name alone, and choose the folders with `when-paths`"
    return (
        Problem("invalid-value", f"`pattern`: {cause}", field="pattern", fix=fix)
        if cause
        else always_matches(pattern, "^[a-z-]+\\.ts$")
    )


def _fix_for_glob(glob: str) -> str:
    try:
        names = dict.fromkeys(_as_regex(one.rpartition("/")[2]) for one in expand_braces(glob))
    except ValueError:
        return r"write it as in '^.*\.test\.ts$'"
    either = "|".join(names)
    return f"write pattern: '^({either})$'" if len(names) > 1 else f"write pattern: '^{either}$'"


def _as_regex(glob: str) -> str:
    pieces = re.findall(rf"{_CLASS}|.", re.sub(r"\*+", "*", glob))
    return "".join(_AS_REGEX.get(piece, piece.replace("[!", "[^")) for piece in pieces)
