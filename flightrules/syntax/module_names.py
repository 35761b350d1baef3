"""What the entries of a rule's `modules` can name. It runs whenever a pack loads, so it parses nothing."""

import re

from flightrules.model.problem import Problem
from flightrules.model.records import Rule

GRAMMARS_WITH_IMPORTS = frozenset(["python", "javascript", "typescript", "tsx", "go", "rust", "java"])
SETTINGS_OF_IMPORTS = (".json", "pnpm-workspace.yaml", "go.mod", "Cargo.toml")
"""How the names end of the other files that a scope may name."""

_FAULTS = (
    (r"\A!", "subtracts, and no module can be excepted", "list only what is forbidden, or narrow `when-paths`"),
    (r"[*?{]", "is a glob, and an entry already covers all below it", "name each one, as in `src/db` or `app.db`"),
    (r"\\", "has a backslash", "separate folders with `/`, as in `src/db`"),
    (r"""["'`,;()]|\A(?!\./)[^/]*\s""", "is not one name", "give each name alone, as in `[requests, app.db]`"),
    (r"\A/", "is absolute", "write the path from the repository's root, as in `src/db`"),
    (
        r"(?:\A|/)\.\.(?:/|\Z)|\A\.+[^/.][^/]*\Z|\A(?:self|super)(?:::|\Z)",
        "is relative, and so would mean something else in each file",
        "write the whole name or the path from the root, as in `app.db`, `crate::db`, `src/db` or `./.hidden`",
    ),
    (r"\A[./]*\Z", "names no module", "write a name such as `app.db`, or a path such as `src/db`"),
    (r"[.:]\Z|\A:|//|/\./|:::|\A[^/]*\.\.", "has an empty part", "write it as in `app.db`, `std::fs` or `src/db`"),
    (r"\A(?:\./)?[^./]+/.*\.go\Z", "is a file, and Go imports whole packages", "name its folder, as in `internal/db`"),
)
_ANY_FAULT = re.compile("|".join(pattern for pattern, _, _ in _FAULTS))
_ENDING = re.compile(r"(?<=[^/])(?:/__init__\.pyi?|/mod\.rs|(?:\.d)?\.[cm]?[jt]sx?|\.pyi?|\.rs|\.java)\Z")


def stem(path: str) -> str:
    return _ENDING.sub("", path)


def path_of(entry: str) -> str:
    return stem(entry.removeprefix("./").rstrip("/"))


def problem_of(rule: Rule) -> Problem | None:
    for entry in filter(_ANY_FAULT.search, rule.argument("modules")):
        cause, fix = next((cause, fix) for pattern, cause, fix in _FAULTS if re.search(pattern, entry))
        return Problem("invalid-value", f"`modules`: `{entry}` {cause}", field="modules", fix=fix)
    return None
