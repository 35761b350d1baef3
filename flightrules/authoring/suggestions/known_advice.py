"""Advice that has only one opposite, so that "use this" forbids something that it does not name."""

import re

from flightrules.authoring.suggestions.constructs import Construct, call, whole
from flightrules.authoring.suggestions.known_bans import FIXED_PORT, LOCAL_IMPORT
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_GO, _PY = ("go",), ("python",)
_DISPLACED = [
    (re.compile(words, re.IGNORECASE), construct)
    for words, construct in (
        (r"`t\.Setenv(?:\(\))?`(?: which .*)?", call(_GO, "os.Setenv")),
        (r"`t\.TempDir(?:\(\))?`(?: which .*)?", call(_GO, "os.MkdirTemp")),
        (
            r"`errors\.Is(?:\(\))?`(?:(?: or | and |/)`errors\.As(?:\(\))?`)? (?:for|to) (?:\w+ )?errors?(?: \w+)?",
            Construct(_GO, r"\berr\s*[!=]=\s*(?:\w+\.)?Err[A-Z]\w*", "run(err == ErrGone)"),
        ),
        (
            r"(?:`fmt\.Errorf` with )?`%w` (?:to|for|when) (?:preserv|wrap)\w* (?:errors?|error chains?)",
            Construct(_GO, r'^[^/]*\bfmt\.Errorf\("[^"%]*%[vs]", err\)', 'fmt.Errorf("read: %v", err)', within=""),
        ),
        (r"top-level imports|(?:all )?imports at (?:the )?top(?: of (?:the |each )?(?:file|module))?", LOCAL_IMPORT),
        (
            r"`?interfaces?`? (?:over|instead of) `?types?`?(?: aliases)?(?: for objects?(?: shapes| types)?)?",
            whole(("typescript",), r"\btype\s+\w+\s*=\s*\{", "type Order = { id: string };"),
        ),
        (
            r"`?types?`?(?: aliases)?(?: over| instead of|, not) `?interfaces?`?",
            whole(("typescript",), r"\binterface\s+\w", "interface Order { id: string }"),
        ),
        (r"tabs(?: for indentation|,? not spaces){1,2}", whole((*JS, "php"), r"^ {2,}[^ *]", "  run();", within="")),
        (
            r"(?:\d[ -])?spaces?(?: for indentation| indentation|,? (?:not|never) tabs){1,2}",
            whole(tuple(name for name in PROGRAMMING if name != "go"), r"^\t", "\trun()", within=""),
        ),
        (r"random ports(?: to let .*)?", FIXED_PORT),
        (r"named exports(?: only| exclusively)?", whole(JS, r"\bexport\s+default\b", "export default 1;")),
        (r"absolute imports(?: only)?", Construct(_PY, r"^\s*from\s+\.", "from . import shop")),
        (
            r"file-scoped namespaces?(?: declarations)?(?: and [\w -]+ directives)?",
            whole(("csharp",), r"^namespace\s+[\w.]+\s*\{", "namespace Shop {}"),
        ),
    )
]


def displaced_by(advice: str) -> Construct | None:
    """`advice` is what follows "use" or "prefer"."""
    return next((construct for words, construct in _DISPLACED if words.fullmatch(advice)), None)
