"""Advice that has only one opposite, so that "use this" forbids something that it does not name."""

import re

from flightrules.authoring.suggestions.constructs import Construct, call, whole
from flightrules.authoring.suggestions.known_bans import FIXED_PORT, LOCAL_IMPORT, LOCAL_USE, constructs_named
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_GO, _PY = ("go",), ("python",)
_AT_THE_TOP = (
    r"(?:top|module)-level imports|(?:all )?imports (?:(?:must|should) (?:always )?(?:be|go) |go |belong )?(?:placed )?"
    r"at (?:the )?(?:top(?: of (?:the |each |a )?(?:file|module)s?)?|module (?:level|scope))"
)
_VERB = re.compile(r"^(?:always |we )?(?:use|prefer|favou?r|put|keep|place|wrap|write) ", re.IGNORECASE)
_ASIDE = re.compile(r" \((?:[^()`]|`[^`]{0,80}`){0,200}\)")
_CONTRAST = re.compile(r",? (?:rather than|instead of|not|over) (?!.*\b(?:when|if|for)\b).*", re.IGNORECASE)
_FLATTENED = r'^[^/]*\bfmt\.Errorf\("(?:[^"%]|%[^w"])*%[vs]",(?:[^"]*,)? err(?:\.Error\(\))?\)'
_BUT_IN_TEST_MAIN = (("not-inside", "func TestMain($$$) { $$$ }"),)
_GO_LOG = r'\b(?:s?log|[lL]ogger)\.(?:Debug|Info|Warn|Error)f?\("'
_TABS = whole(tuple(name for name in PROGRAMMING if name != "go"), r"^\t", "\trun()", within="")
_OPPOSITES = {
    r"(?:es ?modules?|esm)(?: syntax| imports)?(?: only| exclusively)?": "commonjs",
    r"function(?:al)? (?:react )?components(?: (?:with|and) (?:react )?hooks| only| exclusively)?": "class components",
    r"strict equality|`===`(?: and `!==`)?": "loose equality",
    r"f-strings(?: for (?:string )?(?:formatting|interpolation))?": "str.format",
    r"single backticks(?: for [\w ]{1,40} in docstrings)?,? not double backticks": "double backticks",
    r"arrow functions(?: for (?:all )?functions)?": "function declarations",
    r"(?:curly )?braces (?:for|with|in|around) (?:all )?(?:`?if`? statements|conditionals)": "one-line if",
    r"(?:path aliases|absolute imports)(?: with (?:the )?`[@~]/?`(?: prefix| alias)?)?": "parent imports",
    r"`?pathlib(?:\.Path)?`?(?: for (?:all )?(?:file ?)?(?:paths|path handling|path operations))?": "os.path.join",
    r"(?:modern|built-?in) (?:python )?(?:type hints|generics|generic types|typing)(?: syntax)?": "typing generics",
    r"constructor injection": "field injection",
    r"(?:`#pragma once`|pragma once)(?: for (?:header|include) guards)?": "include guards",
    r"tests as (?:plain |standalone )?functions|function-based tests|(?:plain|flat) test functions": "test classes",
    r"(?:lazy )?`%s?`(?:-style)? formatting (?:in|for) log(?:ging| messages| calls)": "f-strings in logging",
    r"`[\w\[\]]{1,20} \| None`(?: syntax)?(?: for optional (?:types|values))?": "Optional",
}
"""The opposite by its name among the known bans."""

_DISPLACED = [
    (re.compile(words, re.IGNORECASE), construct)
    for words, construct in (
        (
            r"(?:.*, )?`t\.Setenv(?:\(\))?`(?: (?:which|to set|for env).*)?",
            call(_GO, "os.Setenv")._replace(narrowing=_BUT_IN_TEST_MAIN),
        ),
        (
            r"`t\.TempDir(?:\(\))?`(?: (?:which|for temp|when .*temp).*)?",
            call(_GO, "os.MkdirTemp")._replace(narrowing=_BUT_IN_TEST_MAIN),
        ),
        (
            r"`errors\.Is(?:\(\))?`(?:(?: or | and |/)`errors\.As(?:\(\))?`)? (?:for|to) (?:\w+ )?errors?(?: \w+)?",
            Construct(_GO, r"[eE]rr\s*[!=]=\s*(?:(?:\w+\.)?Err[A-Z]|context\.[CD])", "run(err == ErrGone)"),
        ),
        (
            r"(?:`fmt\.Errorf` with )?`%w` (?:to|for|when) (?:preserv|wrap)\w* (?:errors?|error chains?)"
            r"|`%w`(?: verb)? for error wrapping"
            r"|errors (?:with context )?(?:with|using) `(?:%w|fmt\.Errorf\([^`]{0,60}%w[^`]{0,20})`",
            Construct(_GO, _FLATTENED, 'fmt.Errorf("read: %v", err)', within=""),
        ),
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
            r"`?interfaces?`?(?: (?:over|instead of) `?types?`?(?: aliases)?| for object (?:shapes|types)){1,2}"
            r"(?: for objects)?",
            whole(("typescript",), r"\btype\s+\w+\s*=\s*\{", "type Order = { id: string };"),
        ),
        (
            r"`?types?`?(?: aliases)?(?: over| instead of|, not) `?interfaces?`?",
            whole(("typescript",), r"\binterface\s+\w", "interface Order { id: string }"),
        ),
        (r"tabs(?: for indentation|,? not spaces){1,2}", whole((*JS, "php"), r"^ {2,}[^ *]", "  run();", within="")),
        (
            r"(?:\d[ -])?spaces?(?: for indentation| indentation|,? (?:not|never) tabs){1,2}",
            _TABS,
        ),
        (
            r"snake_case for json (?:field names|tags|fields|keys)",
            whole(_GO, r'`json:"[a-z]+[A-Z]', 'type A struct { B int `json:"cartId"` }', within=""),
        ),
        (
            r"camelCase for json (?:field names|tags|fields|keys)",
            whole(_GO, r'`json:"[a-z]+_[a-z]', 'type A struct { B int `json:"cart_id"` }', within=""),
        ),
        (r"(?:two|four|2|4)[ -]space(?:s for)? indent(?:ation|s)?", _TABS),
        (r"random ports(?: to let .*)?", FIXED_PORT),
        (r"named exports(?: only| exclusively)?", whole(JS, r"\bexport\s+default\b", "export default 1;")),
        (r"absolute imports(?: only)?", Construct(_PY, r"^\s*from\s+\.", "from . import shop")),
        (
            r"file-scoped namespaces?(?: declarations)?(?: and [\w -]+ directives)?",
            whole(("csharp",), r"^namespace\s+[\w.]+\s*\{", "namespace Shop {}"),
        ),
    )
]


_STATED = [
    (re.compile(words, re.IGNORECASE), construct)
    for words, constructs in (
        (_AT_THE_TOP, (LOCAL_IMPORT, LOCAL_USE)),
        (r"declare test(?:s| suites) flat(?: in (?:the )?file)?", constructs_named("test classes")),
        (r"catch (?:the |only )?specific exceptions?(?: types)?", constructs_named("catch Exception")),
        (
            r"(?:go )?error (?:strings|messages) (?:should|must) (?:be lower-?case|not be capitali[sz]ed"
            r"|start with a lower-?case letter)",
            (Construct(_GO, r'\b(?:errors\.New|fmt\.Errorf)\("[A-Z][a-z]+ ', 'errors.New("Not found")', within=""),),
        ),
        (
            r"log messages (?:should|must) (?:start|begin) with an? (?:capital|upper-?case) letter",
            (Construct(_GO, rf"{_GO_LOG}[a-z]+ ", 'slog.Info("cart saved")', within=""),),
        ),
        (
            r"log messages (?:should|must) (?:be lower-?case|(?:start|begin) with a lower-?case letter)",
            (Construct(_GO, rf"{_GO_LOG}[A-Z][a-z]+ ", 'slog.Info("Cart saved")', within=""),),
        ),
    )
    for construct in constructs
]
"""What is said with no "use" before it."""


def displaced_by(clause: str) -> list[Construct]:
    clause = _ASIDE.sub("", clause)
    advice = _VERB.sub("", clause)
    table = [*_STATED, *(_DISPLACED if advice != clause else ())]
    # "Use A instead of B" still asks for A, and "catch A, never B" too.
    wordings = (advice, _CONTRAST.sub("", advice.replace(", never ", ", not ")))
    return [construct for words, construct in table if any(map(words.fullmatch, wordings))]
