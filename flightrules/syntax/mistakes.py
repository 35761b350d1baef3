"""Why a pattern cannot work, and a form of it that does. Each text is `what is wrong; how to mend it`."""

import re
from collections.abc import Iterator, Sequence

from flightrules.syntax.grammars import GRAMMARS, LENIENT, Grammar
from flightrules.syntax.patterns import VARIABLE, meaning

MAX_PATTERN_CHARACTERS = 1000
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_ELLIPSIS = re.compile(r"(?<=[(,{\[:])(\s*)(?:\$\.\.\.[A-Z_]+|\.\.\.)(?=\s*(?:[,)}\]]|$))")
_MISSPELT_VARIABLE = re.compile(r"(?:(?<=\()|(?<=, ))(?:\$\$|\$(?:\$\$)?[a-z]\w*)(?=[,)])")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def slip_in(pattern: str, meant: Sequence[Grammar]) -> str | None:
    """What some grammar would accept, although it is surely not what was meant."""
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        return f"is over the limit of {MAX_PATTERN_CHARACTERS:,} characters; use `$$$` for some of it"
    if pattern.startswith(("//", "/*", "# ", "<!--")):
        return "is a comment, which would match only its very words; use forbid-pattern with `within: comments`"
    code = _STRING.sub('""', pattern)
    if not VARIABLE.sub("", code).strip():
        return "is only a variable, which matches all code; write some of the code, as in `eval($A)`"
    if _ELLIPSIS.search(code):
        mended = _ELLIPSIS.sub(r"\1$$$", pattern)
        return f"has `...`, which stands for nothing else here; write `{mended}`, or match the dots in a `pattern-file`"
    if re.search(r"\\[().\[bsw]", code) and [grammar.name for grammar in meant] != ["bash"]:
        plain = re.sub(r"\\b|\\s[*+]?|\\(?=\W)|\.\*", "", pattern)
        return f"is a regular expression, and not code; write {_working_form(plain, meant)}"
    if meant[0].name not in ("bash", "php") and _MISSPELT_VARIABLE.search(code):
        mended = _MISSPELT_VARIABLE.sub(lambda name: name[0].upper() if name[0] != "$$" else "$$$", pattern)
        return f"has a name that is taken literally, as a variable has capitals or three `$`; write `{mended}`"
    if re.search(r"(?<![$\w])[A-Za-z]\w*\$[A-Z]|\$[A-Z][A-Z_0-9]*[a-z]", code) and meant[0].name not in ("bash", "php"):
        fix = "write `$NAME` for all of it, and narrow that with `constraints` in a `pattern-file`"
        return f"has a variable for part of a name, which ast-grep takes literally; {fix}"
    return None


def why_not_valid(pattern: str, meant: Sequence[Grammar]) -> str:
    where = "any language" if len(meant) == len(GRAMMARS) else " or ".join(grammar.name for grammar in meant)
    return f"is not one whole piece of code in {where}, so it could never match; write {_working_form(pattern, meant)}"


def _working_form(pattern: str, meant: Sequence[Grammar]) -> str:
    grammars = [grammar for grammar in meant if grammar.name not in LENIENT] or meant
    for form in _mended(pattern):
        if form.strip() and any(meaning(form, grammar) for grammar in grammars):
            return f"`{form}`"
    return "one expression or statement, such as `eval($$$)`, or use forbid-pattern with `within: code`"


def _mended(pattern: str) -> Iterator[str]:
    pattern = re.sub(r"[\u2018\u2019]", "'", re.sub(r"[\u201c\u201d]", '"', pattern)).strip("`")
    yield pattern
    pattern = re.sub(r"\$[a-z]\w*", lambda name: name[0].upper(), pattern)
    unclosed: list[str] = []
    for sign in _STRING.sub("", pattern):
        if sign in _CLOSING:
            unclosed.insert(0, _CLOSING[sign])
        elif unclosed[:1] == [sign]:
            del unclosed[0]
    if unclosed:
        pattern += "$$$" * pattern.endswith((*_CLOSING, ",", " ")) + "".join(unclosed)
    pattern = (
        "$A" * pattern.startswith((".", "=", "!=", "as ")) + " " * pattern.startswith(("=", "!=", "as ")) + pattern
    )
    yield from (pattern + end for end in ("", " $B", " { $$$ }", ": $$$", "($$$) { $$$ }", "($$$): $$$", " $$$"))
    yield pattern.partition(";")[0]
