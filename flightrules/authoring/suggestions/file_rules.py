"""Checkers for whole files and changes: headers, names, sizes, migrations and changes that need another."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example, Fields
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.languages import BY_ENDING, PROGRAMMING, SPOKEN
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import entries_for_tests, of_languages, scope_of, take_places, without
from flightrules.authoring.suggestions.statement import EXCEPTION, SPAN
from flightrules.model.scope import Scope
from flightrules.model.tree import join

_NEGATION = re.compile(r"\b(?:no|not|never|don't|avoid|remove|preserve|keep|if|when)\b")
_HEADER = re.compile(r"\b(spdx|licen[cs]e|copyright)(?: [\w-]+)? (?:header|notice|identifier)s?\b")
_EVERY_FILE = re.compile(rf"\b(?:all|every|each|new)((?: [\w#+.]+| {SPAN}){{0,3}}) files?\b(?! (?:in|under|that|with))")
_FIRST_LINES = {
    "# frozen_string_literal: true": ("ruby", r"^# frozen_string_literal: true"),
    "from __future__ import annotations": ("python", r"^from __future__ import .*\bannotations\b"),
    "declare(strict_types=1)": ("php", r"declare\(strict_types\s*=\s*1\)"),
}
_CASES = {
    "kebab-case": (r"^[^A-Z_]*$|^[_\[$][^A-Z]*$|^\[", "order-list", "OrderList"),
    "snake_case": (r"^[^A-Z-]*$", "order_list", "OrderList"),
}
_CASE = r"(?P<case>kebab-case|snake_case)"
_FILES = r"(?:all )?(?:new )?(?:(?P<kind>[\w#+]+) )??(?:file ?names?|files|file naming)"
_AND_FOLDERS = r"(?: and (?:directory|folder) names| and directories| and folders)?"
_NAMING = [
    re.compile(rf"(?:always )?use {_CASE} for {_FILES}{_AND_FOLDERS}(?= \(|$|[,;])"),
    re.compile(
        rf"{_FILES}{_AND_FOLDERS}(?::| (?:must |should )?(?:be|use|are|in))(?: named| use| in)? {_CASE}(?= \(|$)"
    ),
]
_AT_MOST = r"(?:under|below|less than|fewer than|at most|max(?:imum)?(?: of)?|(?:not|never) exceed|no more than|<=?) ?"
_LINES = r"(\d{2,4}) (?:lines|loc)\b"
_FILE_SIZE = re.compile(
    rf"(?:keep |^|: )(?:all |source |each )?files? (?:size |length )?(?:must |should )?(?:be |stay )?{_AT_MOST}{_LINES}"
    rf"|{_AT_MOST}{_LINES}(?: of code)? per file"
)
_CHANGE_SIZE = re.compile(
    rf"\b(?:prs?|pull requests?) (?:must |should )?(?:be |stay )?{_AT_MOST}{_LINES}"
    rf"|{_AT_MOST}{_LINES} (?:of (?:code )?changes|changed|per (?:pr|pull request))"
)
_EXCLUDING = re.compile(r"\(?excluding ((?:tests?|docs|generated|code|files|and|[ ,/]){1,14})\)?")
_GENERATED = ("*.pb.go", "*generated*", "*.gen.*", "**/mocks/**", "*.lock", "**/go.sum", "*-lock.*")
_MIGRATIONS = re.compile(
    r"(?:never|not|don't) (?:edit|modify|change|alter)(?: or \w+)? (?:an? |any )?(?:(?:existing|old|applied|merged"
    r"|committed|landed|shipped|released|already[ -]\w+) (?:database )?migration|migrations?(?: files?)? (?:that|once"
    r"|after))|migrations are (?:immutable|append-only)"
)
_LIST = rf"(?:the )?{SPAN}(?:(?:,|,? or|,? and) {SPAN}){{0,8}}"
_COUNTERPART = re.compile(
    rf"(?:when|whenever|if|after) (?:you )?(?:chang|modify|edit|touch|updat)(?:e|ing)? (?:files in |anything in )?"
    rf"(?P<changed>{_LIST}), (?:you must |always )?(?:also )?update (?P<also>{_LIST})(?: too| as well| accordingly)?"
)
_CHANGELOG = re.compile(
    r"(?:always )?(?:update|add an entry to) (?:the )?changelog(?:\.md)?(?: (?:for|with|in) (?:every|each|all) "
    r"(?:change|pr|pull request)s?)?|(?:every|each|all) (?:change|pr|pull request)s? (?:must |should )?"
    r"(?:updates?|includes?|needs?|requires?|have|adds?) (?:the |an? )?changelog(?:\.md)?(?: entry)?"
)


def file_candidates(context: Context) -> Iterator[Candidate]:
    text = context.statement.text.lower().rstrip(".: ")
    if not EXCEPTION.search(_EXCLUDING.sub("", text)):
        for reader in (_header, _naming, _file_size, _change_size, _migrations, _counterpart, _changelog):
            for candidate in reader(text, context):
                yield candidate._replace(why=context.quoting(context.statement.text))


def _spelled_out(text: str, context: Context) -> str:
    return context.statement.restored(text).replace("`", "").lower()


def _code_scope(words: str, context: Context, scope: Entries) -> Entries | None:
    """For "Go files" or "source files". None if a word picks files in some other way."""
    names: list[str] = []
    for word in _spelled_out(words, context).split():
        if language := BY_ENDING.get(word.lstrip("*.")):
            names.append(language.name)
        elif word in SPOKEN:
            names += SPOKEN[word]
        elif word not in ("new", "source", "code", "and", "or"):
            return None
    present = [language.name for language in context.layout.languages(scope) if language.name in PROGRAMMING]
    narrower = of_languages(context.layout, scope, tuple(names or present))
    return narrower if narrower and context.layout.languages(narrower) else None


def _header(text: str, context: Context) -> Iterator[Candidate]:
    files = _EVERY_FILE.search(text)
    if not files or _NEGATION.search(text):
        return
    scope = _code_scope(files[1], context, context.scope)
    known = [
        (span, *_FIRST_LINES[key]) for span in context.statement.spans if (key := span.rstrip(";")) in _FIRST_LINES
    ]
    if scope and known:
        line, name, pattern = known[0]
        scope = of_languages(context.layout, scope, (name,))
    elif header := _HEADER.search(text):
        shown = " ".join([text, *context.statement.spans, *context.body.code]).lower()
        line, pattern = "SPDX-License-Identifier: MIT", "SPDX-License-Identifier:"
        if "spdx" not in shown:
            word = "copyright" if header[1] == "copyright" else "(copyright|licen[cs]e)"
            line, pattern = "Copyright The Authors", rf"(?i)\A(.*\n){{0,9}}.*{word}"
    else:
        return
    if scope:
        language = next(iter(context.layout.languages(scope)))
        path, code = context.layout.example_path(scope, language), language.file("run()")
        good = f"{line if known else f'{language.comment} {line}'}\n{code}"
        added = {"files": "added"} if "new" in files[0].split() else {}
        fields = context.scoped({"checker": "require-pattern", "pattern": pattern, **added}, scope)
        yield Candidate(fields, [Example({path: code})], [Example({path: good})])


def _naming(text: str, context: Context) -> Iterator[Candidate]:
    rest, places = take_places(text, context.statement)
    spelled = _spelled_out(rest, context)
    label, _, item = spelled.partition(": ")
    wordings = [spelled, item] if re.search(r"naming|conventions?|style", label) else [spelled]
    found = next(filter(None, (form.match(words) for form in _NAMING for words in wordings)), None)
    scope = scope_of(places, context.layout, context.scope)
    if not found or scope is None or re.search(r"pascal|camel", spelled):
        return
    if scope := _code_scope(found["kind"] or "", context, scope):
        pattern, good, bad = _CASES[found["case"]]
        folder, _, name = context.layout.example_path(scope, next(iter(context.layout.languages(scope)))).rpartition(
            "/"
        )
        named = [Example({join(folder, f"{stem}.{name.partition('.')[2]}"): "\n"}) for stem in (bad, good)]
        yield Candidate(context.scoped({"checker": "require-name", "pattern": pattern}, scope), named[:1], named[1:])


def _sized(fields: Fields, most: int, scope: Entries | None, context: Context) -> Iterator[Candidate]:
    if scope is not None and most <= 2000 and (languages := context.layout.languages(scope)):
        path = context.layout.example_path(scope, next(iter(languages)))
        bad, good = Example({path: "x\n" * (most + 1)}), Example({path: "x\n"})
        yield Candidate(context.scoped({"checker": "limit", **fields}, scope), [bad], [good])


def _file_size(text: str, context: Context) -> Iterator[Candidate]:
    if (found := _FILE_SIZE.search(text)) and not re.search(r"\b(?:if|when|for|in)\b|§|\.md\b", text):
        most = int(found[1] or found[2])
        yield from _sized({"max-lines": most}, most, _code_scope("", context, context.scope), context)


def _change_size(text: str, context: Context) -> Iterator[Candidate]:
    if not (found := _CHANGE_SIZE.search(text)) or re.search(r"\b(?:if|when|for)\b", text):
        return
    most, layout = int(found[1] or found[2]), context.layout
    fields = {"max-changed-lines": most}
    if files := re.search(r"\b([1-9]\d{0,2}) files\b", text):
        fields["max-changed-files"] = int(files[1])
    kinds = {"test": entries_for_tests(layout, context.scope), "docs": ("docs", "*.md"), "generated": _GENERATED}
    excluded = "".join(_EXCLUDING.findall(text))
    entries = [entry for word, some in kinds.items() if word in excluded for entry in some if layout.select((entry,))]
    yield from _sized(fields, most, without(context.scope, entries), context)


def _migrations(text: str, context: Context) -> Iterator[Candidate]:
    if not _MIGRATIONS.search(text) or re.search(r"by hand|manually|directly", text):
        return
    layout = context.layout
    named = [path for span in context.statement.spans if (path := layout.resolve(span, context.scope))]
    usual = [*layout.named("migrations"), *(path for path in layout.named("migrate") if path.endswith("db/migrate"))]
    folders = [path for path in named if path in layout.folders] or usual
    # Beside the migrations lie indexes and helpers, which do change. A migration's name has a number.
    globs = [glob for folder in folders[:20] if layout.select((glob := f"{folder}/**/*[0-9][0-9]*",))]
    scope = tuple(glob for glob in globs if Scope(context.scope).matches(layout.select((glob,))[0]))
    if scope:
        path = layout.select(scope)[0]
        bad, good = Example({path: "edited\n"}, {path: "landed\n"}), Example({path: "new\n"})
        yield Candidate(context.scoped({"checker": "forbid-edit"}, scope), [bad], [good])


def _needing(scope: Entries, other: str, context: Context) -> Iterator[Candidate]:
    layout = context.layout
    pattern = f"{other}/**" if other in layout.folders else other
    changed = next((path for path in layout.select(scope) if not Scope((other,)).matches(path)), None)
    if changed and (others := layout.select((other,))):
        bad, good = Example({changed: "changed\n"}), Example({changed: "changed\n", others[0]: "updated\n"})
        yield Candidate(context.scoped({"checker": "require-change", "pattern": pattern}, scope), [bad], [good])


def _counterpart(text: str, context: Context) -> Iterator[Candidate]:
    if not (found := _COUNTERPART.fullmatch(text.rpartition(": ")[2])):
        return
    changed, also = (
        [context.layout.resolve(span, context.scope) for span in context.statement.code_in(found[side])]
        for side in ("changed", "also")
    )
    # One checker asks for one of its paths, so of "A and B" it can hold a change only to the first.
    if None not in changed and also[0] and " or " not in found["also"]:
        yield from _needing(tuple(filter(None, changed)), also[0], context)


def _changelog(text: str, context: Context) -> Iterator[Candidate]:
    is_asked = _CHANGELOG.fullmatch(_spelled_out(text, context))
    if is_asked and (path := context.layout.resolve("CHANGELOG.md", context.scope)):
        yield from _needing(_code_scope("", context, context.scope) or context.scope, path, context)
