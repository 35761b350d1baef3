"""The languages that can be parsed, and how a file's name picks one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from flightrules.model.scope import Scope

HOLE = "\u00a7"


class Grammar(NamedTuple):
    """Lists of names are separated by spaces."""

    name: str
    """As ast-grep has it. It panics on any other."""
    endings: str
    comments: str
    strings: str
    code_in_strings: str = ""
    """These three list kinds of node."""
    contexts: tuple[str, ...] = (HOLE,)
    """Code that a pattern could be a part of, likeliest first. The first that it fits says what the pattern is."""
    other_contexts: tuple[str, ...] = ()
    """Where the same text can be another kind of node, as `a=1` is in a call."""
    aliases: str = ""
    family: str = ""
    line_comment: str = ""
    """What starts one, in a language whose names and calls are known to be spelt as in C."""


def _in(*contexts: str) -> tuple[str, ...]:
    return tuple(context.replace("~", HOLE) for context in contexts)


_JAVASCRIPT = Grammar(
    "javascript",
    "js jsx mjs cjs",
    "comment html_comment hash_bang_line",
    "string template_string regex jsx_text",
    "template_substitution",
    _in("~", "a = ~", "try {} ~", "if (a) {} ~", "switch (a) { ~ }", "class A { ~ }", "~ class A {}", "class A ~ {}"),
    _in("a = { ~ }", "<a ~ />", "~</a>"),
    aliases="js jsx",
    family="javascript",
    line_comment="//",
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="typescript",
    endings="ts mts cts",
    strings=_JAVASCRIPT.strings + " template_literal_type",
    code_in_strings="template_substitution template_type",
    contexts=(*_JAVASCRIPT.contexts, *_in("let a~", "interface A { ~ }")),
    other_contexts=(*_JAVASCRIPT.other_contexts, *_in("let a: ~")),
    aliases="ts",
)
_C = _in("void f() { ~; }", "void f() { ~ }", "~\n", "~;")
_IN_METHOD = _in("class A { void f() { ~; } }", "class A { void f() { ~ } }", "class A { void f() { try {} ~ } }")
_IN_CLASS = (*_IN_METHOD, *_in("class A { ~ }", "~", "~;", "class A { ~ void f() {} }", "class A { ~ a; }"))

GRAMMARS = {
    grammar.name: grammar
    for grammar in (
        _TYPESCRIPT,
        _TYPESCRIPT._replace(name="tsx", endings="tsx", aliases=""),
        _JAVASCRIPT,
        Grammar(
            "python",
            "py pyi py3 pyw bzl bazel",
            "comment",
            "string",
            "interpolation",
            _in("~", "try: pass\n~", "if a: pass\n~", "~\ndef f(): pass", "match a:\n  ~"),
            _in("f(~)", "{~}", "a: ~"),
            aliases="py",
            line_comment="#",
        ),
        Grammar(
            "go",
            "go",
            "comment",
            "raw_string_literal interpreted_string_literal rune_literal",
            contexts=_in("func f() {\n~\n}", "~\n", "var a ~\n", "type A struct {\n~\n}"),
            other_contexts=_in("var a = A{~}\n", "var a ~\n"),
            aliases="golang",
            line_comment="//",
        ),
        Grammar(
            "rust",
            "rs",
            "line_comment block_comment",
            "string_literal raw_string_literal char_literal",
            contexts=_in("fn f() { ~ }", "fn f() { ~; }", "~", "~ fn f() {}", "fn f() { match a { ~ } }"),
            other_contexts=_in("type A = ~;"),
            aliases="rs",
            line_comment="//",
        ),
        Grammar(
            "java",
            "java",
            "line_comment block_comment",
            "string_literal character_literal",
            "string_interpolation",
            _IN_CLASS,
            line_comment="//",
        ),
        Grammar("c", "c h", "comment", "string_literal char_literal system_lib_string", contexts=_C),
        Grammar(
            "cpp",
            "cc cpp cxx c++ hh hpp hxx cu ino",
            "comment",
            "string_literal raw_string_literal char_literal system_lib_string",
            contexts=(*_C, *_in("void f() { try {} ~ }", "class A { ~ };")),
            aliases="c++ cc cxx",
        ),
        Grammar(
            "csharp",
            "cs",
            "comment",
            "string_literal raw_string_literal character_literal verbatim_string_literal"
            " interpolated_string_expression",
            "interpolation",
            _IN_CLASS,
            _in("class A { ~ }"),
            aliases="cs c#",
        ),
        Grammar(
            "kotlin",
            "kt kts ktm",
            "line_comment multiline_comment",
            "string_literal character_literal",
            "interpolated_expression interpolated_identifier",
            _in("~", "try {} ~", "~ fun f() {}"),
            aliases="kt",
        ),
        Grammar(
            "swift",
            "swift",
            "comment multiline_comment",
            "raw_string_literal regex_literal line_string_literal multi_line_string_literal",
            "interpolated_expression",
        ),
        Grammar(
            "ruby",
            "rb rbw gemspec rake",
            "comment",
            "string heredoc_body regex bare_string",
            "interpolation",
            _in("begin\n~\nend"),
            _in("f(~)"),
            aliases="rb",
        ),
        Grammar(
            "php",
            "php",
            "comment",
            "string encapsed_string heredoc nowdoc",
            contexts=_in("~;", "~", "class A { ~ }", "try {} ~"),
        ),
        Grammar(
            "scala",
            "scala sc sbt",
            "comment block_comment",
            "string character_literal interpolated_string",
            "interpolation",
        ),
        Grammar(
            "dart",
            "dart",
            "comment block_comment documentation_block_comment",
            "string_literal",
            "template_substitution",
            _C,
        ),
        Grammar("elixir", "ex exs", "comment", "string charlist sigil char", "interpolation", aliases="ex"),
        Grammar("lua", "lua", "comment hash_bang_line", "string", contexts=_in("~", "a = ~")),
        Grammar("zig", "zig", "comment", "string multiline_string", contexts=_in("fn f() void { ~; }", "~", "~;")),
        Grammar(
            "solidity",
            "sol",
            "comment",
            "string_literal unicode_string_literal",
            contexts=_in("contract A { function f() { ~; } }", "contract A { ~ }", "~"),
            aliases="sol",
        ),
        Grammar("haskell", "hs", "comment haddock", "string char", contexts=_in("a = ~", "~"), aliases="hs"),
        Grammar("nix", "nix", "comment", "string_expression indented_string_expression", "interpolation"),
        Grammar(
            "hcl",
            "hcl tf tfvars nomad",
            "comment",
            "string_lit quoted_template heredoc_template",
            "template_interpolation template_directive",
            _in("~", "a = ~"),
            aliases="terraform",
        ),
        Grammar(
            "bash",
            "sh bash bats cgi command env fcgi ksh tmux tool zsh",
            "comment",
            "string raw_string ansi_c_string heredoc_body",
            "command_substitution expansion simple_expansion",
            aliases="sh shell",
        ),
        Grammar("css", "css", "comment js_comment", "string_value", contexts=_in("a { ~ }", "~", "a { b: ~ }")),
        Grammar("json", "json", "comment", "string", contexts=_in("~", "{~}")),
        Grammar(
            "yaml",
            "yml yaml",
            "comment",
            "double_quote_scalar single_quote_scalar block_scalar",
            aliases="yml",
        ),
        Grammar("html", "html htm xhtml", "comment", "quoted_attribute_value text"),
    )
}

BY_NAME = {name: grammar for grammar in GRAMMARS.values() for name in (grammar.name, *grammar.aliases.split())}
_BY_ENDING = {ending: grammar for grammar in GRAMMARS.values() for ending in grammar.endings.split()}

LENIENT = ("bash", "yaml", "html")
"""These take almost any text, so that a pattern is valid in one says little about what was meant."""

LACKING = frozenset(
    """
    vue svelte astro mdx erb haml jsp cshtml razor ejs hbs scss sass less sql toml xml md proto graphql gql
    groovy gradle pl pm r m mm fs vb erl clj ml jl nim ps1 bat coffee ipynb
    """.split()
)
"""Endings of languages that there is no grammar for."""


def ending_of(path: str) -> str:
    """Without the dot. Empty if there is none."""
    _, dot, ending = path.rpartition(".")
    return ending.lower() if dot and "/" not in ending else ""


def grammar_of(path: str) -> Grammar | None:
    return _BY_ENDING.get(ending_of(path))


def family_of(grammar: Grammar) -> list[Grammar]:
    """JavaScript, TypeScript and their JSX forms go together. Any other stands alone."""
    return [other for other in GRAMMARS.values() if other.family == grammar.family] if grammar.family else [grammar]


def named_endings(scope: Scope) -> Iterator[str]:
    """For each glob of a scope, the end of a file's name that it spells out, such as `.py`. Empty if it has none."""
    for glob in scope.added:
        tail = glob.parts[-1].tail
        yield tail if ending_of(tail) else ""


@lru_cache(maxsize=4096)
def could_name(scope: Scope, ending: str) -> bool:
    """False if `is_named_by` holds for no file that has the ending."""
    lasts = (glob.parts[-1] for glob in scope.added)
    return any(ending_of(last.tail) == ending and (ending or last.literal) for last in lasts)


def is_named_by(scope: Scope, path: str) -> bool:
    """Whether a scope reaches a file by its ending or its whole name, and not only as one of a folder's files."""
    name = path.rpartition("/")[2]
    lasts = (glob.parts[-1] for glob in scope.added if glob.matches(path))
    return any(last.matches(name) and (last.literal or ending_of(last.tail)) for last in lasts)
