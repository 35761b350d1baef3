"""From a `forbid-syntax` or `require-syntax` rule to what ast-grep is asked, file by file."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.syntax.grammars import (
    BY_NAME,
    GRAMMARS,
    LACKING,
    LENIENT,
    Grammar,
    family_of,
    grammar_of,
    named_endings,
)
from flightrules.syntax.mistakes import slip_in, why_not_valid
from flightrules.syntax.parsed import Parsed, any_kind
from flightrules.syntax.patterns import VARIABLE, comment_in_the_way, meaning, meaning_around
from flightrules.syntax.words import Need, both

_EMBEDDED = ("javascript", "css")


_KEYS = ("pattern", "inside", "not-inside", "unless")
_AROUND = ("inside", "not-inside")


class _Patterns(NamedTuple):
    pattern: str
    inside: str
    not_inside: str
    unless: str

    @classmethod
    def of(cls, rule: Rule) -> "_Patterns":
        return cls._make(rule.argument(key) or "" for key in _KEYS)


class Matcher(NamedTuple):
    grammar: Grammar
    config: Any
    need: Need
    """The words that a file needs."""
    own_need: Need
    """The words that the matching node needs."""
    message: str = ""
    code: str = ""
    covers: Callable[[str], bool] | None = None
    hiding: re.Pattern[str] | None = None
    commented: Any = None
    """If a file's text matches the first, and a node the second, its comments are blanked before the search."""

    def could_miss(self, tree: Parsed) -> bool:
        """Whether a comment could hide a match from ast-grep, which skips only some."""
        return bool(self.hiding and self.hiding.search(tree.text) and tree.root.find(self.commented))


def matchers(rule: Rule, ending: str, *, is_named: bool) -> list[Matcher]:
    """For the files that have an ending, which the rule's scope may name. None means that it cannot check them."""
    own = grammar_of("." + ending)
    readable = [own, *(GRAMMARS[name] for name in _EMBEDDED if own.name == "html")] if own else []
    if rule.pattern_text:
        return list(_of_file(rule.pattern_text, rule.argument("language"), ending, readable, is_named))
    if language := rule.argument("language"):
        readable = _as_language(BY_NAME[language.lower()], ending, readable, is_named)
    return list(filter(None, (_of_fields(_Patterns.of(rule), grammar) for grammar in readable)))


def _as_language(language: Grammar, ending: str, readable: list[Grammar], is_named: bool) -> list[Grammar]:
    # An ending that says nothing of the language leaves it to the rule.
    says_nothing = not readable and ending not in LACKING
    if (is_named and says_nothing) or (ending, language.name) == ("h", "cpp"):
        return [language]
    return [grammar for grammar in readable if grammar in family_of(language)]


@lru_cache(maxsize=4096)
def _of_fields(patterns: _Patterns, grammar: Grammar) -> Matcher | None:
    pattern, inside, not_inside, unless = patterns
    if not (own := meaning(pattern, grammar)):
        return None
    rule: dict[str, Any] = {"all": [own.rule]}
    need = own.need
    if inside:
        if not (around := meaning_around(inside, grammar)):
            return None
        rule["inside"], need = around.rule | {"stopBy": "end"}, both([need, around.need])
    # Where the excuse cannot be written, nothing has it.
    if unless and (excuse := meaning(unless, grammar)):
        rule["all"].append({"not": excuse.rule})
    if not_inside and (haven := meaning_around(not_inside, grammar)):
        rule["all"].append({"not": {"inside": haven.rule | {"stopBy": "end"}}})
    hiding = re.compile("|".join(map(comment_in_the_way, filter(None, patterns))))
    commented = any_kind(grammar.comments)
    if own.kinds and not inside and (name := re.match(r"\w{2,}(?=\.)", pattern)):
        # A second parse is dear, and most calls have no comment in them.
        has = commented["rule"] | {"stopBy": "end"}
        commented = {"rule": any_kind(" ".join(own.kinds))["rule"] | {"regex": rf"^\W?{name[0]}\b", "has": has}}
    return Matcher(grammar, {"rule": rule}, need, own.need, hiding=hiding, commented=commented)


def _of_file(
    text: str, language: str | None, ending: str, readable: list[Grammar], is_named: bool
) -> Iterator[Matcher]:
    from flightrules.syntax.rule_files import Needs, documents, require_working

    listed = [(one, BY_NAME[one.language or (language or "").lower()]) for one in documents(text)]
    chosen = [(one, grammar) for one, grammar in listed if grammar in readable]
    if is_named and not chosen:
        # ast-grep would pass over these, but the scope asks for them.
        for one, declared in listed:
            for grammar in _as_language(declared, ending, readable, is_named):
                with suppress(ValueError):
                    require_working(one.config, grammar)
                    chosen.append((one, grammar))
    for one, grammar in chosen:
        need, own_need = (Needs(one.config, grammar, around_too=wide).of_all() for wide in (True, False))
        yield Matcher(grammar, one.config, need, own_need, one.message, one.id, one.covers)


def problem_of(rule: Rule) -> Problem | None:
    """Why a rule could never work."""
    path, language = rule.argument("pattern-file"), (rule.argument("language") or "").lower()
    if not (rule.pattern or path):
        message = f"{rule.checker} needs a `pattern` or a `pattern-file`"
        return Problem("missing-field", message, field="pattern", fix="add one, such as `pattern: eval($$$)`")
    if language and language not in BY_NAME:
        message = f"`language`: flightrules cannot parse `{language}`"
        return _invalid("language", f"{message}; use forbid-pattern, or one of {', '.join(sorted(GRAMMARS))}")
    if not path:
        return _fields_problem(_Patterns.of(rule), _meant(rule))
    for key in _KEYS:
        if rule.argument(key):
            return _invalid(key, f"`{key}` does nothing beside `pattern-file`; remove it, or say it in that file")
    return _file_problem(path, rule.pattern_text, language) if rule.pattern_text else None


def _invalid(key: str, text: str) -> Problem:
    message, _, fix = text.partition("; ")
    return Problem("invalid-value", message, field=key, fix=fix or None)


def _meant(rule: Rule) -> tuple[Grammar, ...]:
    """The grammars that a rule says it is for, by its language or by every entry of its scope. Otherwise, all."""
    if language := rule.argument("language"):
        return tuple(family_of(BY_NAME[language.lower()]))
    endings = list(named_endings(rule.scope))
    named = dict.fromkeys(filter(None, map(grammar_of, endings))) if all(endings) else {}
    named |= {GRAMMARS[name]: None for name in _EMBEDDED if GRAMMARS["html"] in named}
    return tuple(named or GRAMMARS.values())


@lru_cache(maxsize=65536)
def _fields_problem(patterns: _Patterns, meant: tuple[Grammar, ...]) -> Problem | None:
    pattern, unless = patterns.pattern, patterns.unless
    given = {key: text for key, text in zip(_KEYS, patterns, strict=True) if text}
    for key, text in given.items():
        if slip := slip_in(text, meant):
            return _invalid(key, f"`{key}` {slip}")
        if key in _AROUND and not VARIABLE.search(text):
            fix = "put `$$$` where the code goes, as in `for $A in $B: $$$`"
            return _invalid(key, f"`{key}` has no room for other code in it; {fix}")
    for key, text in given.items():
        # The others must be valid where the pattern is.
        possible = (grammar for grammar in meant if key == "pattern" or meaning(pattern, grammar))
        if not any((meaning_around if key in _AROUND else meaning)(text, grammar) for grammar in possible):
            return _invalid(key, f"`{key}` {why_not_valid(text, meant)}")
    if patterns.inside and patterns.inside == patterns.not_inside:
        return _invalid("not-inside", "`not-inside` excuses all that `inside` matches; make them differ")
    if unless == pattern:
        return _invalid("unless", "`unless` excuses all that `pattern` matches; make it the narrower of the two")
    likely = [one for one in meant if unless and one.name not in LENIENT and meaning(pattern, one)] or meant
    if unless and not any(_could_excuse(pattern, unless, grammar) for grammar in likely):
        fix = "write all of the excused code, as in `get($$$, timeout=$T, $$$)`"
        return _invalid("unless", f"`unless` is not the same kind of code as `pattern`, so it excuses nothing; {fix}")
    return None


def _could_excuse(pattern: str, unless: str, grammar: Grammar) -> bool:
    own, excuse = meaning(pattern, grammar), meaning(unless, grammar)
    return bool(own and excuse and (not own.kinds or own.kinds & excuse.kinds))


@lru_cache(maxsize=1024)
def _file_problem(path: str, text: str, language: str) -> Problem | None:
    from flightrules.syntax.rule_files import documents, grammar_named, require_working

    try:
        for one in documents(text):
            if not (one.language or language):
                raise ValueError("does not say its language; add a line such as `language: python`")
            require_working(one.config, grammar_named(one.language or language))
    except ValueError as error:
        return _invalid("pattern-file", f"{path} {error}")
    return None
