"""Phrases that say where a rule holds, such as "in tests" or "outside `pkg/log`"."""

import re
from typing import NamedTuple

from flightrules.authoring.suggestions.languages import LANGUAGES, SPOKEN
from flightrules.authoring.suggestions.layout import Entries, Layout
from flightrules.authoring.suggestions.statement import SPAN, Statement

_TEST_FOLDERS = ("**/test/**", "**/tests/**", "**/__tests__/**", "**/spec/**", "**/e2e/**")
_NOT_SHIPPED = ("**/examples/**", "**/benches/**", "**/scripts/**", "**/build.rs")
_PROGRAMS = ("**/cmd/**", "**/bin/**", "**/main.*", "**/__main__.py", "**/cli/**", "**/cli.*")
_TESTS = r"(?:tests|test (?:code|files|suites?|cases)|specs)"
_PATHS = rf"(?:the )?{SPAN}(?:(?:,|,? or|,? and) {SPAN}){{0,6}}(?: (?:folder|director(?:y|ies)|package|files)s?)?"
_LANGUAGE = "|".join(map(re.escape, SPOKEN))
_OUT = r"(?:outside(?: of)?|(?:except|other than) (?:in|for|under|inside))"
_IN = r"(?:in|inside|within|under)"
_ROLES = "components|controllers|handlers|services|routes|views|reducers|resolvers|repositories|migrations"
_PHRASES = {
    "not_tests": rf"{_OUT} {_TESTS}(?: where {SPAN} is acceptable)?|in non-test (?:code|files)",
    "shipped": r"in (?:production|prod|shipped)(?: code(?: ?paths)?| paths| source)?",
    "library": r"in library code",
    "tests": rf"(?:{_IN}|when writing) (?:the |all |new |any )?{_TESTS}",
    "outside": rf"{_OUT} {_PATHS}",
    "inside": rf"{_IN} {_PATHS}",
    "role": rf"(?:{_IN}|(?<=exports )for) (?:{_ROLES})",
    "async": rf"(?:{_IN}|from) (?:an? )?(?:tokio ?/ ?)?async(?:hronous)? (?:code|contexts?|functions?|methods?|paths?)",
    "here": r"(?:in|from(?: anything in)?) this (?:directory|folder|package|module|crate)",
    "added": r"(?:in|for) new files",
    "language": rf"(?:in|for|when writing) (?:all |new )?(?:{_LANGUAGE})(?: code| files)?",
    "everywhere": r"anywhere|at all(?: costs| times)?|entirely|ever|(?:in|for) (?:new|committed|all|any|your) code"
    r"|in (?:edited|changed|any) files"
    r"|in (?:this|the|our) (?:repo|repository|project|codebase|code base|code|source code)",
}
_PHRASE = re.compile(
    r"(?<!\w)(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _PHRASES.items()) + r")"
    # A list that goes on, as in "outside tests, demos and setup code", names places that are not known.
    r"(?!, (?:and |or )?(?!use|prefer|never|do|avoid|always|no|we|you)\w{1,30}(?:,| and| or|\.|$))"
    r"(?=$|[,.;:)]| (?:[(\u2013\u2014-]|(?:use|prefer|instead|rather|over|never|do|don't|avoid|must|should|because"
    r"|since|in|outside|except)\b))",
    re.IGNORECASE,
)
_EXCLUSIONS = ("not_tests", "outside")


class Place(NamedTuple):
    kind: str
    names: tuple[str, ...] = ()
    """Paths as they are written, languages, or the name of a folder."""


def take_places(text: str, statement: Statement, *, only_exclusions: bool = False) -> tuple[str, list[Place]]:
    """The text without the phrases that say where, and what they say."""
    places = []

    def take(phrase: re.Match[str]) -> str:
        kind = phrase.lastgroup or ""
        if only_exclusions and kind not in _EXCLUSIONS:
            return phrase[0]
        spoken = [name for word in phrase[0].lower().split() for name in SPOKEN.get(word, ())]
        names = {"language": spoken, "role": phrase[0].lower().split()[-1:]}
        places.append(Place(kind, tuple(names.get(kind, statement.code_in(phrase[0])))))
        return ""

    rest = " ".join(_PHRASE.sub(take, text).replace("()", "").split())
    return rest.replace(" ,", ",").strip(", "), places


def entries_for_tests(layout: Layout, scope: Entries) -> list[str]:
    entries = [*(entry for language in layout.languages(scope) for entry in language.tests), *_TEST_FOLDERS]
    return [entry for entry in dict.fromkeys(entries) if layout.select((entry,))]


def without(scope: Entries, entries: list[str]) -> Entries:
    return (*(scope or ("**",)), *(f"!{entry}" for entry in entries)) if entries else scope


def of_languages(layout: Layout, scope: Entries, names: tuple[str, ...]) -> Entries | None:
    """The scope as it is, if it holds no code in another language."""
    if scope and all(language.name in names for language in layout.languages(scope)):
        return scope
    return layout.narrowed(scope, [f"*.{ending}" for name in names for ending in LANGUAGES[name].endings])


def scope_of(places: list[Place], layout: Layout, scope: Entries) -> Entries | None:
    """None if a place is not one of the repository's."""
    narrower: Entries | None = scope
    for place in places:
        if narrower is not None:
            narrower = _within(place, layout, narrower)
    return narrower


def _within(place: Place, layout: Layout, scope: Entries) -> Entries | None:
    match place.kind:
        case "tests":
            return scope if only_tests(layout, scope) else _tests(layout, scope)
        case "not_tests":
            return without(scope, entries_for_tests(layout, scope))
        case "shipped":
            aside = [entry for entry in _NOT_SHIPPED if layout.select((entry,))]
            return without(scope, entries_for_tests(layout, scope) + aside)
        case "library":
            programs = [entry for entry in _PROGRAMS if layout.select((entry,))]
            return without(_within(Place("shipped"), layout, scope) or (), programs)
        case "async":
            return None  # No list of paths says this.
        case "here":
            return scope or None
        case "role":
            name = place.names[0]
            outermost = [path for path in layout.named(name) if path.split("/").count(name) == 1]
            inside = layout.narrowed(scope, [path for path in outermost if path in layout.folders])
            # A component's tests lie beside it, and are not components.
            return inside and without(inside, entries_for_tests(layout, inside))
        case "language":
            return of_languages(layout, scope, place.names)
        case "inside" | "outside":
            paths = [path for name in place.names if (path := layout.resolve(name, scope))]
            if len(paths) < len(place.names):
                return None
            return layout.narrowed(scope, paths) if place.kind == "inside" else without(scope, paths)
    return scope


def only_tests(layout: Layout, scope: Entries) -> bool:
    return not layout.languages(without(scope, entries_for_tests(layout, scope)))


def _tests(layout: Layout, scope: Entries) -> Entries | None:
    """Leaving out a kind of test that cannot be joined with the scope misses some, and blames none wrongly."""
    parts = [layout.narrowed(scope, [entry]) or () for entry in entries_for_tests(layout, scope)]
    return tuple(dict.fromkeys(entry for part in parts for entry in part)) or None
