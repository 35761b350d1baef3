"""The files that a heading such as "Python" or "Frontend (TypeScript)" limits its rules to."""

import re

from flightrules.model.glob import is_glob
from flightrules.pack.values import scope

_TYPESCRIPT, _JAVASCRIPT = "ts tsx mts cts", "js jsx mjs cjs"
_ENDINGS = {
    "python": "py pyi",
    "go": "go",
    "golang": "go",
    "rust": "rs",
    "typescript": _TYPESCRIPT,
    "ts": _TYPESCRIPT,
    "javascript": _JAVASCRIPT,
    "js": _JAVASCRIPT,
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala",
    "swift": "swift",
    "ruby": "rb rake",
    "php": "php",
    "c": "c h",
    "c++": "cc cpp cxx h hh hpp",
    "c#": "cs",
    "dart": "dart",
    "elixir": "ex exs",
    "lua": "lua",
    "terraform": "tf",
    "protobuf": "proto",
}
# Any other word may change what the heading means: "Go to production", "Migrating from Java", "Python dependencies".
_NEUTRAL = frozenset(
    """
    and backend best code coding convention conventions development error errors file files for formatting frontend
    general guide guidelines handling idioms imports in language naming patterns practices quality rules source
    specific specifics standards style styles test testing tests types typing
    """.split()
)
_NOT_ABOUT_FILES = re.compile(r"\b(commits?|pull requests?|prs?|git|branch\w*|dependenc\w+|ci|releases?)\b", re.I)


def endings_named(heading: str) -> tuple[str, ...] | None:
    """None if the heading does not say, so that the one above it decides."""
    if _NOT_ABOUT_FILES.search(heading):
        return ()
    words = set(re.findall(r"[^\W\d_]+(?:\+\+|#)?", heading.lower())) - _NEUTRAL
    if not words or not words <= _ENDINGS.keys():
        return None
    # A lone C may number a section.
    if words == {"c"} and not re.search(r"\bC (code|files|style)\b", heading, re.IGNORECASE):
        return None
    return tuple(sorted({ending for word in words for ending in _ENDINGS[word].split()}))


def narrowed(when_paths: tuple[str, ...], endings: tuple[str, ...]) -> tuple[str, ...]:
    """If the two have no file in common, the scope that was written down holds."""
    if not endings:
        return when_paths
    subtracted = [entry for entry in when_paths if entry[0] == "!"]
    added = [kept for entry in when_paths or ("**",) if entry[0] != "!" if (kept := _narrowed(entry, endings))]
    return scope([*added, *subtracted]) if added else when_paths


def _narrowed(entry: str, endings: tuple[str, ...]) -> str | None:
    name = entry.rpartition("/")[2]
    if name == "**":
        return f"{entry}/*.{_either(endings)}"
    if not is_glob(entry):
        return entry if "." in name[1:] else f"{entry}/**/*.{_either(endings)}"
    if re.fullmatch(r"[^.]*\*", name):
        return f"{entry}.{_either(endings)}"
    if own := re.fullmatch(r"(.*)\.(\w+|\{[\w,]+\})", entry):
        shared = tuple(ending for ending in own[2].strip("{}").split(",") if ending in endings)
        return f"{own[1]}.{_either(shared)}" if shared else None
    return entry


def _either(endings: tuple[str, ...]) -> str:
    return endings[0] if len(endings) == 1 else "{" + ",".join(endings) + "}"
