"""Lines as tokens, without what a formatter may change: layout, quote style, and the punctuation that it adds.

No grammar is needed, only that both sides of a change are read alike. Where the language is not known, spaces and
punctuation all count, as they do in a shell. A misreading can only make old code look new.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

Token = tuple[int, int, str]
"""Its line, its column from 0, and its text."""
Lexer = Callable[[Iterable[tuple[int, str]]], Iterator[Token]]

_SLASHES = r"(?<!:)//"
_COMMENT_MARKS = {
    _SLASHES: """js jsx mjs cjs ts tsx mts cts vue svelte astro html htm xml css scss less json jsonc json5
        c h cc cpp cxx hpp hh m mm cs java kt kts scala groovy go rs swift dart php zig proto sol""",
    "#": "py pyi pyx rb pl r ex exs jl toml tf hcl graphql gql bzl nix",
    "--": "sql lua hs elm",
}
_JOINS_STRINGS = ("py", "pyi")
_INTERPOLATES = ("", "sh", "bash", "zsh", "php", "pl", "rb")
_PROSE = ("md", "mdx", "markdown")

# A bracket after one of these groups an expression. After any other word it makes a call.
_KEYWORDS = frozenset(
    """
    and as assert async await case default del elif else except extends for from if import in instanceof is keyof
    lambda match new not of or raise return throw typeof void while with yield
    """.split()
)
_BEFORE_A_UNION = frozenset(["=", ":", "(", "<", "[", ">", ",", "?", "extends", "as"])

_PIECE = re.compile(r"\w+|[^\w\s]")
_STRING_PIECE = re.compile(r"\w+|\W")
_PLAIN_PIECE = re.compile(r"(?<!\S)#|[()\[\]{};|&<>]|[^\s()\[\]{};|&<>,]+")
_PROSE_PIECE = re.compile(r"[^\W_]+|[^\w\s*+|\\,;()-]")


def lexer_for(path: str) -> Lexer:
    ending = posixpath.splitext(path)[1][1:].lower()
    lexer: Lexer = _prose if ending in _PROSE else _plain
    for mark, endings in _COMMENT_MARKS.items():
        if ending in endings.split():
            lexer = partial(_code, _code_piece(mark))
    if ending == "rs":
        return lambda lines: _without_added_braces(lexer(lines))
    if ending in _JOINS_STRINGS:
        return lambda lines: _with_strings_apart(lexer(lines))
    return partial(_with_quotes_kept, lexer) if ending in _INTERPOLATES else lexer


def _with_strings_apart(tokens: Iterable[Token]) -> Iterator[Token]:
    """Each string as its words, so that `"a " "b"` is `"a b"`. Being an f-string changes only a brace."""
    for number, column, text in tokens:
        if '"' not in text[:-1] or text[0] == "\n":
            yield number, column, text
            continue
        prefix, _, inner = text.partition('"')
        for piece in _STRING_PIECE.finditer(inner):
            kind = prefix if piece[0] == "{" else prefix.replace("f", "")
            yield number, column + (piece.start() and piece.start() + len(prefix) + 1), f'{kind}"{piece[0]}'


def _without_added_braces(tokens: Iterable[Token]) -> Iterator[Token]:
    """rustfmt puts braces around the body of a closure or of a match's arm, if that has to be wrapped."""
    counted: list[bool] = []  # For each open brace.
    before = ("", "")
    for token in tokens:
        text = token[2]
        if text == "{":
            counted.append(before[1] != "|" and before != ("=", ">"))
        if text not in "{}" or not counted or (counted[-1] if text == "{" else counted.pop()):
            yield token
        before = before[1], text


def _with_quotes_kept(lexer: Lexer, lines: Iterable[tuple[int, str]]) -> Iterator[Token]:
    """Where double quotes expand a variable, a single quote beside one is no matter of style."""
    return lexer((n, line.replace("'", "\u2018") if "$" in line or "#{" in line else line) for n, line in lines)


@cache
def _code_piece(comment_mark: str) -> re.Pattern[str]:
    # A string's length is bounded, or a line of quotes that are never closed would take quadratic time.
    def quoted(quote: str) -> str:
        return rf"{quote}(?:\\.|[^{quote}\\]){{0,2000}}+{quote}"

    prefix, single, double = "[rbfuRBFU]{0,2}", quoted("'"), quoted('"')
    return re.compile(
        rf"""(?P<comment>{comment_mark}.*)|(?P<layout>\{{["'] ["']\}}|\\$)|(?P<fence>{prefix}(?:"{{3}}|'{{3}}))"""
        rf"""|(?P<string>{prefix}{double}|(?<!\w)(?:{prefix}{single}|{quoted("`")}))"""
        r"|(?P<number>(?<![\w.)\]])(?:0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)))|(?P<word>\w+)|(?P<mark>\\/|\S)"
    )


def _code(piece: re.Pattern[str], lines: Iterable[tuple[int, str]]) -> Iterator[Token]:
    calls: list[bool] = []  # For each open parenthesis, whether it is a call's.
    previous = ""
    for number, line in lines:
        may_be_called = False
        for match in piece.finditer(line):
            kind, text = match.lastgroup, match[0]
            if kind == "comment":
                yield from _comment(number, line, match.start())
                continue
            if text == "(":
                # `new Date` may be given empty parentheses.
                counts = may_be_called and not (
                    line.startswith(")", match.end()) and _is_constructed(line, match.start())
                )
                calls.append(counts)
            elif text == ")":
                counts = calls.pop() if calls else True
            else:
                counts = (
                    kind != "layout" and text not in (",", ";") and (text != "|" or previous not in _BEFORE_A_UNION)
                )
            if counts:
                yield number, match.start(), text if kind == "word" else _spelling(match, previous)
            previous = text
            may_be_called = text not in _KEYWORDS if kind == "word" else text in (")", "]")


def _is_constructed(line: str, end: int) -> bool:
    return bool(re.search(r"\bnew [\w.]+\Z", line[max(end - 80, 0) : end]))


def _spelling(match: re.Match[str], previous: str) -> str:
    """One form for the ways that a string or a number can be written."""
    kind, text = match.lastgroup, match[0]
    if kind == "number":
        digits, e, exponent = text.lower().partition("e")
        if "." in digits:
            digits = digits.lstrip("0").rstrip("0").rstrip(".") or "0"
        return digits + e + exponent.removeprefix("+")
    if kind != "string":
        return text.lower().replace("'", '"')
    prefix, _, inner = text[:-1].partition(text[-1])
    if text[-1] == "`" and "${" in inner:
        prefix, inner = "$", re.sub(r"\$\{[^}]*\}", lambda code: re.sub(r"[\s()]", "", code[0]), inner)
    elif inner.isidentifier() and previous != "?" and match.string.startswith(":", match.end()):
        return inner  # A key, which needs no quotes.
    return prefix.lower().replace("u", "") + '"' + re.sub(r"""\\?["']""", '"', inner)


def _comment(number: int, line: str, start: int) -> Iterator[Token]:
    """A comment's words differ from the same words as code, so that no line break can bring them to life."""
    for match in _PIECE.finditer(line, start):
        if match[0] not in "#/-,;()":
            yield number, match.start(), "\n" + match[0].replace("'", '"')


def _plain(lines: Iterable[tuple[int, str]]) -> Iterator[Token]:
    for number, line in lines:
        for match in _PLAIN_PIECE.finditer(line.removesuffix("\\")):
            if match[0] == "#":
                yield from _comment(number, line, match.start())
                break
            yield number, match.start(), match[0].replace("'", '"')


def _prose(lines: Iterable[tuple[int, str]]) -> Iterator[Token]:
    for number, line in lines:
        for match in _PROSE_PIECE.finditer(line):
            yield number, match.start(), match[0].replace("'", '"')
