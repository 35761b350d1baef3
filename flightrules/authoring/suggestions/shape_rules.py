"""Checkers for code that is allowed only in one shape: typed, with an argument, or imported from one module."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import LISTED, NOT, plain_clauses
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.languages import JS, LANGUAGES
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import Place, of_languages, scope_of, without
from flightrules.authoring.suggestions.statement import SPAN

_PYTHON = LANGUAGES["python"]
_HINTS = r"(?:full |complete )?type (?:hints|annotations)(?: and return types)?"
_FUNCTIONS = (
    r"(?:all |every )(?:new )?(?:python )?(?P<tests>test )?(?:functions?|code)"
    r"(?: signatures?| and methods| and fixtures| parameters and return (?:types|values))?"
)
_TYPED = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:always )?(?:use |add |include |require )?{_HINTS}(?: are)?(?: required)? (?:on|for|to) {_FUNCTIONS}",
        rf"{_FUNCTIONS} (?:must |should )?(?:has|have|includes?|needs?|requires?|uses?) {_HINTS}",
        rf"always (?:use|add|include) {_HINTS}|{_HINTS} (?:are )?(?:required|mandatory)|use {_HINTS} throughout",
    )
]
_WITH_ARGUMENTS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{NOT} (?:call|use) (?P<call>{SPAN}) without (?:passing |an? )?(?P<keywords>{LISTED})(?: argument)?",
        rf"always (?:pass|specify|set) (?P<keywords>{LISTED}) (?:to|when calling) (?P<call>{SPAN})",
    )
]
_SOURCE = re.compile(
    rf"(?:always )?import (?P<names>{SPAN}(?:(?:,|,? and) {SPAN}){{0,12}})(?:,? and [\w ]{{1,30}})? "
    rf"from (?P<right>{SPAN}),? (?:not|never|instead of|rather than) (?:directly )?(?:from )?(?P<wrong>{SPAN})"
    r"(?: directly)?",
    re.IGNORECASE,
)


def shape_candidates(context: Context) -> Iterator[Candidate]:
    for clause, places in plain_clauses(context.statement):
        if (scope := scope_of(places, context.layout, context.scope)) is not None:
            for reader in (_typed, _with_an_argument, _source):
                for candidate in reader(clause, scope, context):
                    added = {"files": "added"} if Place("added") in places else {}
                    yield candidate._replace(fields={**candidate.fields, **added}, why=context.quoting(clause))


def _in_python(pattern: str, unless: str, bad: str, good: str, scope: Entries, context: Context) -> Iterator[Candidate]:
    if _PYTHON in context.layout.main_languages(scope):
        path = context.layout.example_path(scope, _PYTHON)
        fields = {"checker": "forbid-syntax", "pattern": pattern, "language": "python", "unless": unless}
        yield Candidate(context.scoped(fields, scope), [Example({path: bad})], [Example({path: good})])


def _typed(clause: str, scope: Entries, context: Context) -> Iterator[Candidate]:
    if not (found := next(filter(None, (form.fullmatch(clause) for form in _TYPED)), None)):
        return
    narrower = scope_of([Place("tests")] if found.groupdict().get("tests") else [], context.layout, scope)
    if narrower is not None:
        untyped, typed = "def run():\n    pass", "def run() -> None:\n    pass"
        yield from _in_python("def $F($$$): $$$", "def $F($$$) -> $R: $$$", untyped, typed, narrower, context)


def _with_an_argument(clause: str, scope: Entries, context: Context) -> Iterator[Candidate]:
    if not (found := next(filter(None, (form.fullmatch(clause) for form in _WITH_ARGUMENTS)), None)):
        return
    call = re.fullmatch(r"([A-Za-z_][\w.]*)\((?:\.\.\.)?\)", context.statement.code_in(found["call"])[0])
    # Without the `=`, it may as well be passed by position.
    keyword = re.match(r"([a-z_]\w*)=", context.statement.code_in(found["keywords"])[0])
    if call and keyword and " or " not in found["keywords"]:
        name, key = call[1], keyword[1]
        pattern, unless = f"{name}($$$)", f"{name}($$$, {key}=$V, $$$)"
        yield from _in_python(pattern, unless, f"{name}(value)", f"{name}(value, {key}=other)", scope, context)


def _source(clause: str, scope: Entries, context: Context) -> Iterator[Candidate]:
    if not (found := _SOURCE.fullmatch(clause)):
        return
    layout = context.layout
    names, (right,), (wrong,) = (context.statement.code_in(found[part]) for part in ("names", "right", "wrong"))
    right, wrong = right.strip("\"'"), wrong.strip("\"'")
    if not all(re.fullmatch(r"\w+", name) for name in names) or not re.fullmatch(r"[\w@~][\w@:./-]*", wrong):
        return
    module, listed = re.escape(wrong), "|".join(names)
    family: tuple[str, ...]
    for language in layout.main_languages(scope):
        if language.name in JS:
            pattern = rf"""^import\s[^"']*\b(?:{listed})\b[^"']*["']{module}["']"""
            line, family = f'import {{ {names[0]} }} from "%s";', JS
        elif language is _PYTHON and re.fullmatch(r"[\w.]+", wrong + right):
            pattern = rf"^\s*from\s+{module}\s+import\s.*\b(?:{listed})\b"
            line, family = f"from %s import {names[0]}", ("python",)
        else:
            continue
        if narrower := of_languages(layout, scope, family):
            # The right module has to get the name from somewhere.
            stem = right.lstrip("@~/") if language.name in JS else right.replace(".", "/")
            own = [path for tail in ("", f".{language.endings[0]}") if (path := layout.resolve(stem + tail))]
            narrower = without(narrower, [path for path in own if path in layout.select(narrower)])
            if language in layout.languages(narrower):
                path = layout.example_path(narrower, language)
                fields = context.scoped({"checker": "forbid-pattern", "pattern": pattern}, narrower)
                yield Candidate(fields, [Example({path: line % wrong})], [Example({path: line % right})])
        return
