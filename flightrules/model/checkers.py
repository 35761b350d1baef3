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
    effect: Literal["narrows", "widens", "caps", "other"] = "other"
    """What setting it does to the rule, which says whether an edit to it is weakening."""
    module: str = ""
    """Under `flightrules.checkers`. Its `check` adds to the outcome of a rule that sets this."""

    @property
    def default(self) -> object:
        return _DEFAULTS.get(self.form)


_DEFAULTS = {"list": (), "filter": (), "flag": False}


class Kind(NamedTuple):
    name: str
    by: Literal["built-in", "gate", "model", "person", "nobody"]
    """Who gives the verdict."""
    reads: Literal["files", "edits", "change", "messages"]
    """A checker of files is run on both sides of a change, and only its new findings count.

    One of edits judges each file's edit by itself. One of messages judges commits, and its waiver binds their messages.
    """
    module: str
    """Under `flightrules.checkers`. It has `find` if it reads files, and otherwise `check`."""
    arguments: tuple[Argument, ...] = ()
    validator: str = ""
    """A module under `flightrules` whose `problem_of` says why a rule's arguments cannot work, if they cannot."""
    reaches_further: bool = False
    """Whether an edit outside a rule's scope can break it. Its module's `reaches` then says whether one might."""
    judges_links: bool = False
    """Whether a symlink is judged even if what it leads to is too."""

    @property
    def is_quick(self) -> bool:
        """Whether it can judge one file by itself, and runs none of the change's code."""
        return self.by == "built-in" and self.reads in ("files", "edits")


_REGEX = Argument("pattern", "regex", required=True)
_WITHIN = Argument("within", "choice", choices=("code", "comments", "strings"))
_IMPORTS = (Argument("modules", "list", required=True), Argument("direct-only", "flag", effect="narrows"))
_SYNTAX = (
    *(Argument(key, "text") for key in ("pattern", "inside", "not-inside", "unless", "language")),
    Argument("pattern-file", "path"),
    Argument("pattern-digest", "derived"),
)
_EVERY_COMMIT = Argument("every-commit", "flag", effect="widens", module="every_commit")
_TEXT = Argument("pattern", "text", required=True)
_WHOLE_FILE = Argument("whole-file", "flag", effect="widens")
_COMPARE = Argument("compare", "choice", choices=("match",))
_WHEN_PATTERN = Argument("when-pattern", "regex", effect="narrows")
_COUNTERPART = (Argument("pattern", "glob", required=True), _WHEN_PATTERN)
_COMPANION = (_TEXT, Argument("containing", "regex"), Argument("linked", "flag", effect="widens"), _WHEN_PATTERN)
_MESSAGE = (_REGEX, Argument("of", "choice", choices=("title",)))
_LIMITS = (
    *(Argument(f"max-{unit}", "number", effect="caps") for unit in ("lines", "bytes")),
    *(Argument(f"max-changed-{unit}", "number", effect="caps", module="change_size") for unit in ("lines", "files")),
)

FILES = Argument("files", "choice", choices=("added", "existing"), effect="narrows")
"""Every kind takes this."""


def _of_files(
    name: str,
    module: str,
    arguments: tuple[Argument, ...],
    validator: str = "",
    *,
    reaches_further: bool = False,
    judges_links: bool = False,
) -> Kind:
    """A built-in checker of files. Each takes `whole-file`."""
    return Kind(name, "built-in", "files", module, (*arguments, _WHOLE_FILE), validator, reaches_further, judges_links)


KINDS = {
    kind.name: kind
    for kind in (
        _of_files("forbid-pattern", "patterns", (_REGEX, _WITHIN, _EVERY_COMMIT, _COMPARE)),
        _of_files("require-pattern", "patterns", (_REGEX, _WITHIN)),
        _of_files("forbid-syntax", "syntax", (*_SYNTAX, _EVERY_COMMIT), "syntax.rules"),
        _of_files("require-syntax", "syntax", _SYNTAX, "syntax.rules"),
        _of_files("forbid-import", "imports", _IMPORTS, "syntax.module_names", reaches_further=True),
        Kind("require-change", "built-in", "change", "require_change", _COUNTERPART),
        _of_files("require-name", "names", (_TEXT,), "pack.validators.names", judges_links=True),
        _of_files("require-companion", "companions", _COMPANION, "pack.validators.companions", reaches_further=True),
        Kind("forbid-edit", "built-in", "edits", "forbid_edit"),
        _of_files("limit", "file_size", _LIMITS, "pack.validators.limits"),
        Kind("require-message", "built-in", "messages", "messages", _MESSAGE, "pack.validators.messages"),
        Kind("forbid-message", "built-in", "messages", "messages", _MESSAGE, "pack.validators.messages"),
        Kind("forbid-merge", "built-in", "messages", "merges"),
        Kind("gate", "gate", "files", "gate", (Argument("codes", "filter"),)),
        Kind("agent-judgement", "model", "change", "judge"),
        Kind("manual-attestation", "person", "change", "unchecked"),
        Kind("none", "nobody", "change", "unchecked"),
    )
}

ARGUMENTS = {argument.key: argument for kind in KINDS.values() for argument in (*kind.arguments, FILES)}
"""Kinds that share a key must give it the same shape: text, a list, a number or a flag."""
