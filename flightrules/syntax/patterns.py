"""What a pattern means in one grammar.

ast-grep parses a pattern as a whole file, where `gets($A)` in C is a type, and never matches a call. So the pattern is
put into each piece of code that it could be a part of, and counts only where it matches an example of itself.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ast_grep_py import SgNode, SgRoot

from flightrules.syntax import constructs
from flightrules.syntax.grammars import HOLE, Grammar
from flightrules.syntax.parsed import ERRORS
from flightrules.syntax.words import NOTHING, Need, all_words, either, phrases, word

VARIABLE = re.compile(r"\$\$\$[A-Z_0-9]*|\$\$?[A-Z_][A-Z_0-9]*")
_ONE, _MANY = "frone", "frmany"
_MOST_TRIED_AS_STRINGS = 4
# YAML and HTML take any text as one of the first three, and `{ a: 1 }` is meant as an object.
_NEVER_MEANT = frozenset(("string_scalar", "plain_scalar", "text", "statement_block"))
# Whoever forbids `shell=True` or `any` means these, although the text alone is an assignment or a name.
_ALSO_MEANT = frozenset(
    """
    keyword_argument pair keyed_element jsx_attribute jsx_opening_element
    predefined_type generic_type qualified_type method_declaration
    """.split()
)
_AS_JAVASCRIPT = (
    (r"(?<= from )\$[A-Z_][A-Z_0-9]*", r'"\g<0>"'),  # Only a string can stand there.
    (r"(?<=\w)=\$[A-Z_][A-Z_0-9]*(?=(?: [^<>]*)?/?>)", ""),  # An attribute alone matches it with any value.
    (r"(\$[A-Z_][A-Z_0-9]*) (?=else\b)|((?<=[{;] )\$\$\$) (?=[\w$]+[.(])", r"\1\2\n"),  # A statement has to end.
)
_COMMONPLACE = re.compile(r"""[\s,;:.(){}\[\]'"`]*""")


class Meaning(NamedTuple):
    rule: dict[str, Any]
    """In ast-grep's form."""
    need: Need
    kinds: frozenset[str] = frozenset()
    """Of the nodes that it was read as."""


class Reading(NamedTuple):
    context: str
    selector: str
    need: Need

    @property
    def rule(self) -> dict[str, Any]:
        return {"pattern": {"context": self.context, "selector": self.selector}}


@lru_cache(maxsize=4096)
def meaning(pattern: str, grammar: Grammar) -> Meaning | None:
    """None if the pattern is not valid in the grammar."""
    if any_loop := constructs.loop(pattern, grammar):
        return Meaning(any_loop, NOTHING)
    for old, new in _AS_JAVASCRIPT if grammar.family == "javascript" else ():
        pattern = re.sub(old, new, pattern)
    if not (found := readings(pattern, grammar)):
        return None
    kinds = frozenset(reading.selector for reading in found)
    for spelling in _other_spellings(pattern, grammar):
        found += [reading for reading in readings(spelling, grammar) if reading.selector in kinds]
    if re.fullmatch(r"@[\w.]+", pattern):
        found += readings(pattern + "($$$)", grammar)
    if grammar.family == "javascript" and pattern.endswith(";"):
        # Without its semicolon, a pattern matches a statement that has one or has none.
        found = [one._replace(context=one.context.replace(pattern, pattern[:-1])) for one in found]
    rules = [reading.rule for reading in found]
    if grammar.name == "python":
        rules += constructs.python_forms(pattern)
        # The grammar takes the star of `[*f(a)]` for part of the function's name.
        if kinds & {"call", "attribute"} and (starred := _reading("*" + pattern, f"[{HOLE}]", grammar)):
            rules.append(starred.rule)
    return Meaning(rules[0] if len(rules) == 1 else {"any": rules}, either(one.need for one in found), kinds)


def meaning_around(pattern: str, grammar: Grammar) -> Meaning | None:
    """For `inside`, where a function or a class is meant however it is declared."""
    found, definition = meaning(pattern, grammar), constructs.definition(pattern, grammar)
    return Meaning(definition, NOTHING) if definition else found


def comment_in_the_way(pattern: str) -> str:
    """A regular expression for text in which a comment could hide a match."""
    plain = re.fullmatch(r"(?:new )?[\w.$]*?(\w*)(?:!?\([\w$, ]*\)| = \$\w+)?", pattern)
    return rf"{plain[1]}\s*(?:/[*/]|#)" if plain and plain[1] else ""


def readings(pattern: str, grammar: Grammar) -> list[Reading]:
    usual = next(filter(None, (_reading(pattern, context, grammar) for context in grammar.contexts)), None)
    found = [usual] if usual else []
    for context in grammar.other_contexts:
        other = _reading(pattern, context, grammar)
        if other and (not found or (other.selector in _ALSO_MEANT and other.selector != found[0].selector)):
            found.append(other)
    return found


def _other_spellings(pattern: str, grammar: Grammar) -> list[str]:
    """ast-grep tells apart some things that only a formatter chooses, and wants a comma before a last `$$$`."""
    edits = [(r",\s*\$\$\$[A-Z_0-9]*(?=\s*[)\]}])", "")]
    if grammar.family == "javascript" or grammar.name == "python":
        edits += [(r"'([^'\"\\]*)'", r'"\1"'), (r'"([^\'"\\]*)"', r"'\1'")]
    if grammar.family == "javascript":
        edits += [(r"\(\$\$\$\)(?= *=>)", "$_"), (r"\((\$\w+)\)(?= *=>)", r"\1"), (r"(?<!\$)(\$\w+)(?= *=>)", r"(\1)")]
        edits += [(r"(?<=^for \()(?=\$\w+ (?:of|in) )", f"{keyword} ") for keyword in ("const", "let", "var")]
    spellings = [pattern]
    for old, new in edits:
        spellings = list(dict.fromkeys([*spellings, *(re.sub(old, new, spelling) for spelling in spellings)]))
    return spellings[1:]


def _reading(pattern: str, context: str, grammar: Grammar) -> Reading | None:
    before, _, after = context.partition(HOLE)
    for example in examples(pattern):
        root = SgRoot(before + example + after, grammar.name).root()
        if root.find(ERRORS):
            continue
        start, end = len(before), len(before) + len(example)
        node = _node_at(root, start, end) or (after.startswith((";", "\n")) and _node_at(root, start, end + 1))
        if not node or node.kind() in _NEVER_MEANT or not all(leaf.text() for leaf in _leaves(node)):
            continue  # A leaf with no text is one that the parser made up, such as a closing bracket.
        reading = Reading(before + pattern + after, node.kind(), need_of_example(node, grammar))
        if matches(node, reading.rule):
            return reading
    return None


def examples(pattern: str) -> Iterator[str]:
    """Code that the pattern should match. Some places take no name: only a string, a statement, or nothing."""

    def filled(many: str, string_at: int = -1) -> str:
        def fill(variable: re.Match[str]) -> str:
            is_many = variable[0].startswith("$$$")
            return f'"{_ONE}"' if variable.start() == string_at else many if is_many else _ONE

        return VARIABLE.sub(fill, pattern)

    yield filled(_MANY)
    if "$$$" in pattern:
        yield filled("")
        yield filled(_MANY + ";")
    for variable in list(VARIABLE.finditer(pattern))[-_MOST_TRIED_AS_STRINGS:]:
        yield filled(_MANY, variable.start())


def matches(node: SgNode, rule: dict[str, Any]) -> bool:
    try:
        return node.matches(**rule)
    except RuntimeError:
        return False


def _node_at(root: SgNode, start: int, end: int) -> SgNode | None:
    """The innermost named node that is just this stretch."""
    found, children = None, root.children()
    while node := next((one for one in children if one.range().end.index >= end), None):
        if node.is_named() and (node.range().start.index, node.range().end.index) == (start, end):
            found = node
        children = node.children()
    return found


def _leaves(node: SgNode) -> Iterator[SgNode]:
    pending = [node]
    while pending:
        current = pending.pop()
        pending += reversed(current.children())
        if current.is_leaf():
            yield current


def need_of_example(node: SgNode, grammar: Grammar, *, only_named: bool = False) -> Need:
    """The words of a pattern, from the node of an example that it matches."""
    leaves = list(_leaves(node))
    words, tokens, after_many = [], [], False
    for leaf in leaves:
        text, is_named = leaf.text(), leaf.is_named()
        # ast-grep does not insist on the keywords and signs that follow `$$$`.
        after_many = _MANY in text or (after_many and not is_named)
        is_variable = _ONE in text or _MANY in text or "comment" in leaf.kind()
        is_needed = not is_variable and (is_named or not (only_named or after_many or text != leaf.kind()))
        is_whole = not is_named or "identifier" in leaf.kind()
        # The code may have a further keyword after one, as in `for await (`.
        is_fixed = is_whole if is_named else text in ("new", ".", "::", "(")
        tokens.append(text if is_needed and is_fixed else "")
        if is_needed and not _COMMONPLACE.fullmatch(text) and "\n" not in text:
            words.append(word(text, is_whole=is_whole, any_case=grammar.name == "php"))
    if grammar.line_comment and not node.find(ERRORS):
        words += phrases(tokens, grammar.line_comment, starts_a_name=leaves[0].kind() == "identifier")
    return all_words(words)
