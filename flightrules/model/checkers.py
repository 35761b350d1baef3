"""The one table of checkers. A new kind takes a line here, a module in `flightrules.checkers`, and its docs.

The loader, the digest, the lint, pins, backtests, the hook, scenarios and the site all read this table.
"""

from typing import Literal, NamedTuple


class Argument(NamedTuple):
    """A field of a rule that belongs to its checker. At its default it is never hashed."""

    key: str
    form: Literal["regex", "glob", "text", "list", "filter", "number", "flag", "choice", "path", "derived"]
    """A `filter` is a list that lets everything through when it is empty. The loader works out what is `derived`."""
    required: bool = False
    choices: tuple[str, ...] = ()

    @property
    def default(self) -> object:
        return _DEFAULTS.get(self.form)


_DEFAULTS = {"list": (), "filter": (), "flag": False}


class Kind(NamedTuple):
    name: str
    by: Literal["built-in", "gate", "model", "person", "nobody"]
    """Who gives the verdict."""
    reads: Literal["files", "change"]
    """A checker of files is run on both sides of a change, and only its new findings count."""
    module: str
    """Under `flightrules.checkers`. It has `find` if it reads files, and `check` if it reads the change."""
    arguments: tuple[Argument, ...] = ()
    validator: str = ""
    """A module under `flightrules` whose `problem_of` says why a rule's arguments cannot work, if they cannot."""

    @property
    def is_quick(self) -> bool:
        """Whether it can judge one file by itself, and runs none of the change's code."""
        return self.by == "built-in" and self.reads == "files"


_REGEX = Argument("pattern", "regex", required=True)
_WITHIN = Argument("within", "choice", choices=("code", "comments", "strings"))
_MODULES = Argument("modules", "list", required=True)
_SYNTAX = (
    *(Argument(key, "text") for key in ("pattern", "inside", "unless", "language")),
    Argument("pattern-file", "path"),
    Argument("pattern-digest", "derived"),
)

KINDS = {
    kind.name: kind
    for kind in (
        Kind("forbid-pattern", "built-in", "files", "patterns", (_REGEX, _WITHIN)),
        Kind("require-pattern", "built-in", "files", "patterns", (_REGEX, _WITHIN)),
        Kind("forbid-syntax", "built-in", "files", "syntax", _SYNTAX, "syntax.rules"),
        Kind("require-syntax", "built-in", "files", "syntax", _SYNTAX, "syntax.rules"),
        Kind("forbid-import", "built-in", "files", "imports", (_MODULES,), "syntax.module_names"),
        Kind("require-change", "built-in", "change", "require_change", (Argument("pattern", "glob", required=True),)),
        Kind("gate", "gate", "files", "gate", (Argument("codes", "filter"),)),
        Kind("agent-judgement", "model", "change", "judge"),
        Kind("manual-attestation", "person", "change", "unchecked"),
        Kind("none", "nobody", "change", "unchecked"),
    )
}

ARGUMENTS = {argument.key: argument for kind in KINDS.values() for argument in kind.arguments}
"""Kinds that share a key must give it the same shape: text, a list, a number or a flag."""
