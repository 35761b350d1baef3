"""Advice that has only one opposite, so that "use this" forbids something that it does not name."""

import re

from flightrules.authoring.suggestions.constructs import Construct, call, whole
from flightrules.authoring.suggestions.known_bans import FIXED_PORT, LOCAL_IMPORT, LOCAL_USE, constructs_named
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_GO, _PY = ("go",), ("python",)
_AT_THE_TOP = r"top-level imports|(?:all )?imports at (?:the )?top(?: of (?:the |each )?(?:file|module))?"
_OPPOSITES = {
    r"(?:es ?modules?|esm)(?: syntax| imports)?(?: only| exclusively)?": "commonjs",
    r"function(?:al)? (?:react )?components(?: (?:with|and) (?:react )?hooks| only| exclusively)?": "class components",
    r"strict equality|`===`(?: and `!==`)?": "loose equality",
    r"f-strings(?: for (?:string )?(?:formatting|interpolation))?": "str.format",
    r"single backticks(?: for [\w ]{1,40} in docstrings)?,? not double backticks": "double backticks",
    r"`[\w\[\]]{1,20} \| None`(?: syntax)?(?: for optional (?:types|values))?": "Optional",
}
"""The opposite by its name among the known bans."""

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
            r"(?:`fmt\.Errorf` with )?`%w` (?:to|for|when) (?:preserv|wrap)\w* (?:errors?|error chains?)"
            r"|`%w`(?: verb)? for error wrapping|errors (?:with|using) `(?:%w|fmt\.Errorf\([^`]{0,60}%w[^`]{0,20})`",
            Construct(_GO, r'^[^/]*\bfmt\.Errorf\("[^"%]*%[vs]", err\)', 'fmt.Errorf("read: %v", err)', within=""),
        ),
        (_AT_THE_TOP, LOCAL_IMPORT),
        (_AT_THE_TOP, LOCAL_USE),
        *((words, construct) for words, name in _OPPOSITES.items() for construct in constructs_named(name)),
        (
            r"(?:the )?`node:` (?:prefix|protocol)(?: (?:for|when importing) (?:node(?:\.js)? )?built-?in[\w ]{0,9})?",
            whole(
                JS,
                r"""\bfrom ["'](?:fs|path|os|crypto|url|util|http|https|stream|child_process)(?:/promises)?["']""",
                'import fs from "fs";',
                within="",
            ),
        ),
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


def displaced_by(advice: str) -> list[Construct]:
    """`advice` is what follows "use", "prefer" or "wrap"."""
    return [construct for words, construct in _DISPLACED if words.fullmatch(advice)]
