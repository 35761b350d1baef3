"""From a ban to a checker of code."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import Ban, flat_clauses, read_ban
from flightrules.authoring.suggestions.code_spans import construct_in, is_a_file_or_a_host
from flightrules.authoring.suggestions.constructs import Construct
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.import_rules import import_candidate
from flightrules.authoring.suggestions.known_advice import displaced_by
from flightrules.authoring.suggestions.known_bans import PYTHON_ASSERT, constructs_named
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING, Language
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import Place, of_languages, only_tests, scope_of, without
from flightrules.authoring.suggestions.statement import CONDITION, SPAN

_FILLER_BEFORE = re.compile(
    r"(?:(?:the|a|an|new(?= §)|any(?= §)|deprecated|legacy|old|raw|plain|inline(?= §)|bare(?= §)|native|built-in"
    r"|debug|debugging|stray|leftover|generic(?= §)|direct(?= §)|stdlib|\w+(?:\.js)?'s"
    r"|(?:typescript|next\.js|node\.js|react|vue|angular|django|rails|spring|lodash)(?= §)) ){0,3}",
    re.IGNORECASE,
)
_FILLER_AFTER = re.compile(
    r"(?: type)? (?:types?|calls?|statements?|keyword|functions?|methods?|class|macros?|annotations?|decorators?"
    r"|comments?|directives?|blocks?|clauses?|operator|declarations?|hooks?|helpers?|casts?|casting"
    r"|usage|syntax|attributes?|chains?|chaining|api"
    r"|tags?|elements?|components?|classes|loops?|expressions?|assertions?|signals?|patterns?|library)$",
    re.IGNORECASE,
)
_ASYNC = Place("async")
_ASYNC_FUNCTIONS = {
    "python": "async def $F($$$): $$$",
    "rust": "async fn $F($$$) { $$$ }",
    **dict.fromkeys(JS, "async function $F($$$) { $$$ }"),
}
_RECOMMENDED = re.compile(rf"(?:^|[.;,:(\u2014-] ?|but |and |may |can )(?:use|keep) {SPAN}", re.IGNORECASE)
_ABOUT_NAMES = re.compile(
    r"\b(?:nam(?:e|es|ed|ing)|spell\w+|abbreviat\w+|terms?|words?|prefix|suffix)\b(?! exports)", re.I
)
_ABOUT_SETTINGS = re.compile(
    r"\b(?:tools?|mcp|commands?|scripts?|flags?|settings?|keys?|labels?|branch|workflows?|yaml|columns?|tables?)\b",
    re.IGNORECASE,
)


def code_candidates(context: Context) -> Iterator[Candidate]:
    statement = context.statement
    for clause, places in flat_clauses(statement):
        ban = read_ban(clause, places, statement)
        of_files = [place for place in (ban.places if ban else places) if place != _ASYNC]
        if (scope := scope_of(of_files, context.layout, context.scope)) is None:
            continue
        if ban:
            if _ASYNC not in places and (candidate := import_candidate(ban, scope, context)):
                yield candidate
            elif not ban.is_of_imports:
                yield from _candidates(_constructs(ban, scope, context), scope, ban.places, clause, context)
        yield from _candidates(displaced_by(statement.restored(clause)), scope, places, clause, context)


def _constructs(ban: Ban, scope: Entries, context: Context) -> list[Construct]:
    constructs, spans = [], context.statement.spans
    recommended = set(context.statement.code_in(" ".join(_RECOMMENDED.findall(context.statement.text))))
    for thing in ban.things:
        if any(map(is_a_file_or_a_host, context.statement.code_in(thing))):
            return []
        meant = _meant_by(thing, context)
        if not meant and (ban.may_list_verbs or _may_qualify_the_others(thing)):
            return []
        if any(code in recommended and spans.count(code) > 1 for code in context.statement.code_in(thing)):
            return []
        constructs += meant
    # A Python test cannot do without it, so the rule is about one use of it.
    if PYTHON_ASSERT in constructs and only_tests(context.layout, scope):
        constructs.remove(PYTHON_ASSERT)
    return constructs


def _may_qualify_the_others(thing: str) -> bool:
    """In "A or B on user input" and "`a` or `b` options", the last words hold for the whole list."""
    is_only_code = re.fullmatch(SPAN, _FILLER_AFTER.sub("", _FILLER_BEFORE.sub("", thing, count=1)))
    return not is_only_code and bool(CONDITION.search(thing) or "§" in thing or len(thing.split()) > 3)


def _meant_by(thing: str, context: Context) -> list[Construct]:
    statement = context.statement
    trimmed = _FILLER_BEFORE.sub("", thing, count=1)
    core = _FILLER_AFTER.sub("", trimmed)
    for words in (thing, trimmed, core):
        if known := constructs_named(statement.restored(words).replace("`", "")):
            return known
    if not re.fullmatch(SPAN, core):
        return []
    (code,) = statement.code_in(core)
    if _ABOUT_NAMES.search(statement.text) and not code.startswith(("@", "<", "#[")):
        return []
    if context.layout.named(code) or ("(" not in code and _ABOUT_SETTINGS.search(statement.text)):
        return []
    construct = construct_in(code, is_called=trimmed.endswith(("call", "calls", "function")))
    return [construct] if construct and not _is_also_recommended(construct, code, context) else []


def _is_also_recommended(construct: Construct, code: str, context: Context) -> bool:
    """Then the rule is about one way to use it, or to spell it."""
    others = [span for span in context.statement.spans if span != code]
    if "_" in code and code.replace("_", "").lower() in map(str.lower, others):
        return True
    return bool(construct.regex) and any(re.search(construct.regex, text) for text in (*others, *context.body.good))


def _candidates(
    constructs: list[Construct], scope: Entries, places: list[Place], clause: str, context: Context
) -> Iterator[Candidate]:
    present = context.layout.main_languages(scope)
    fitting = [one for one in constructs if any(language.name in one.languages for language in present)]
    if not fitting:
        return
    language = next(language for language in present if any(language.name in one.languages for one in fitting))
    ours = _placed([one for one in dict.fromkeys(fitting) if language.name in one.languages], language, places)
    if not ours:
        return
    joined = [one for one in ours if one.regex and one.within == ours[0].within]
    for group in ([joined] if len(joined) > 1 else []) + [[ours[0]]]:
        if candidate := _candidate(group, language, scope, context):
            added = {"files": "added"} if Place("added") in places else {}
            yield candidate._replace(fields={**candidate.fields, **added}, why=context.quoting(clause))


def _placed(constructs: list[Construct], language: Language, places: list[Place]) -> list[Construct]:
    """The constructs, narrowed to the places that are parts of a file. Only a syntax pattern can be."""
    narrowing = []
    # Rust keeps unit tests in the file that they test, so no scope can leave them out.
    if language.name == "rust" and any(place.kind in ("shipped", "library", "not_tests") for place in places):
        narrowing.append(("not-inside", "mod $M { $$$ }"))
    if _ASYNC in places:
        if language.name not in _ASYNC_FUNCTIONS:
            return []
        narrowing.append(("inside", _ASYNC_FUNCTIONS[language.name]))
    if not narrowing:
        return constructs
    prefix = "async " * (_ASYNC in places)
    return [
        one._replace(regex="", narrowing=tuple(narrowing), is_whole=True, bad=prefix + _in_a_function(one, language))
        for one in constructs
        if one.syntax and not (one.narrowing or one.is_whole)
    ]


def _in_a_function(construct: Construct, language: Language) -> str:
    if language.name == "python":
        return f"def run():\n    {construct.bad}"
    return f"function run() {{ {construct.bad}; }}" if language.name in JS else language.file(construct.bad)


def _candidate(group: list[Construct], language: Language, scope: Entries, context: Context) -> Candidate | None:
    first, layout = group[0], context.layout
    names = tuple(
        one.name for one in layout.languages(scope) if all(one.name in construct.languages for construct in group)
    )
    fields: dict[str, str]
    # Only a search of the text reaches into the arguments of Rust's macros.
    if len(group) == 1 and first.syntax and not (first.regex and names == ("rust",)):
        fields = {"checker": "forbid-syntax", "pattern": first.syntax}
        if len(names) == 1 or set(names) <= set(JS) or len(first.languages) <= len(JS) + 1:
            fields["language"] = language.name
        fields.update(first.narrowing)
    else:
        pattern = "|".join(dict.fromkeys(construct.regex for construct in group))
        fields = {"checker": "forbid-pattern", "pattern": pattern} | ({"within": first.within} if first.within else {})
        # Text is searched in every file, and the same word may be innocent in another language.
        if (
            any(one.name not in names and one.name in PROGRAMMING for one in layout.languages(scope))
            or not first.within
        ):
            if (narrower := of_languages(layout, scope, names)) is None:
                return None
            scope = narrower
    scope = without(scope, [entry for one in group for entry in one.belongs_in if layout.select((entry,))])
    if language not in layout.languages(scope):
        return None
    path = layout.example_path(scope, language)
    bad = [Example({path: _bad_file(construct, language)}) for construct in group]
    return Candidate(context.scoped(fields, scope), bad, [Example({path: _near_miss(first, language)})])


def _bad_file(construct: Construct, language: Language) -> str:
    if construct.is_whole:
        return language.head + construct.bad
    return language.remark(construct.bad) if construct.within == "comments" else language.file(construct.bad)


def _near_miss(construct: Construct, language: Language) -> str:
    if language.name == "css":
        return language.file("top: 0")
    if construct.within == "code":
        return language.remark(f"Not this: {' '.join(construct.bad.split())}")
    return language.file("run()")
