"""Checkers for whole files: their headers, names and sizes."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example, Fields
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.languages import BY_ENDING, JS, PROGRAMMING, SPOKEN
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import of_languages, scope_of, take_places
from flightrules.authoring.suggestions.statement import EXCEPTION, SPAN
from flightrules.model.tree import join

_NEGATION = re.compile(r"\b(?:no|not|never|don't|avoid|remove|preserve|keep|if|when)\b")
_HEADER = re.compile(r"\b(spdx|licen[cs]e|copyright)(?: [\w-]+)?[ -](?:header|notice|identifier)s?\b")
_EVERY_FILE = re.compile(rf"\b(?:all|every|each|new)((?: [\w#+.]+| {SPAN}){{0,3}}) files?\b(?! (?:in|under|that|with))")
_MADE_BY_A_TOOL = r"^\W*(Code generated .* DO NOT EDIT|@generated)"
_FIRST_LINES = {
    "# frozen_string_literal: true": ("ruby", r"^# frozen_string_literal: true"),
    "from __future__ import annotations": ("python", r"^from __future__ import .*\bannotations\b"),
    "declare(strict_types=1)": ("php", r"declare\(strict_types\s*=\s*1\)"),
}
_CASES = {
    "kebab-case": (r"^_*[^A-Z_]*$|[\[$]", "order-list", "OrderList"),
    "snake_case": (r"^[^A-Z-]*$", "order_list", "OrderList"),
}
_CASE = r"(?P<case>kebab-case|snake_case)"
_FILES = (
    r"(?:all )?(?:new )?(?:(?P<kind>[\w#+]+) )??(?:file ?names?|files|file naming|file and (?:directory|folder) names)"
)
_AND_FOLDERS = r"(?: and (?:directory|folder) names| and directories| and folders)?"
_NAMING = [
    re.compile(rf"(?:always )?use {_CASE} for {_FILES}{_AND_FOLDERS}(?= \(|$|[,;])"),
    re.compile(
        rf"{_FILES}{_AND_FOLDERS}(?::| (?:must |should )?(?:be|use|are|in))(?: named| use| in)? {_CASE}(?= \(|$)"
    ),
]
AT_MOST = r"(?:under|below|less than|fewer than|at most|max(?:imum)?(?: of)?|(?:not|never) exceed|no more than|<=?) ?"
LINES = r"(\d{2,4}) (?:lines|loc)\b"
_FILE_SIZE = re.compile(
    rf"(?:keep |^|: )(?:all |source |each )?files? (?:size |length )?(?:must |should )?(?:be |stay )?{AT_MOST}{LINES}"
    rf"|{AT_MOST}{LINES}(?: of code)? per file"
)
_LINE_LENGTH = re.compile(
    r"(?:[\w ]{1,30}: |follow pep ?8,? with an? )?"
    r"(?:(?:max(?:imum)? )?line (?:length|width)(?: limit)?(?::| is| of)?|(?:keep |limit )?lines"
    rf"(?: should| must)?(?: be| to)?) (?:{AT_MOST})?([1-9]\d\d?)(?: char(?:acter)?s?| columns)?(?: max(?:imum)?)?"
    r"|(?:max(?:imum)? )?([1-9]\d\d?)[ -]char(?:acter)?s? (?:per line|line (?:length|limit|width))(?: limit)?"
)


def file_candidates(context: Context) -> Iterator[Candidate]:
    text = context.statement.text.lower().rstrip(".: ")
    if not EXCEPTION.search(text):
        for reader in (_header, _naming, _file_size, _line_length):
            for candidate in reader(text, context):
                yield candidate._replace(why=context.quoting(context.statement.text))


def spelled_out(text: str, context: Context) -> str:
    return context.statement.restored(text).replace("`", "").lower()


def code_scope(words: str, context: Context, scope: Entries) -> Entries | None:
    """For "Go files" or "source files". None if a word picks files in some other way."""
    names: list[str] = []
    for word in spelled_out(words, context).split():
        if language := BY_ENDING.get(word.lstrip("*.")):
            names.append(language.name)
        elif word in SPOKEN:
            names += SPOKEN[word]
        elif word not in ("new", "source", "code", "and", "or"):
            return None
    present = [language.name for language in context.layout.languages(scope) if language.name in PROGRAMMING]
    narrower = of_languages(context.layout, scope, tuple(names or present))
    return narrower if narrower and context.layout.languages(narrower) else None


def _of_main_language(scope: Entries, context: Context) -> Entries | None:
    main = [language.name for language in context.layout.main_languages(scope) if language.name in PROGRAMMING]
    if set(main) <= set(JS):
        return of_languages(context.layout, scope, JS)
    return of_languages(context.layout, scope, (main[0],)) if len(main) == 1 else None


def _line_length(text: str, context: Context) -> Iterator[Candidate]:
    found = _LINE_LENGTH.fullmatch(text)
    scope = _of_main_language(context.scope, context) if found else None
    # A shorter limit is more likely one for commit messages.
    if found and scope and (most := int(found[1] or found[2])) >= 79 and not re.search("commit|doc|markdown", text):
        path = context.layout.example_path(scope, next(iter(context.layout.languages(scope))))
        fields = context.scoped({"checker": "forbid-pattern", "pattern": f"^.{{{most + 1}}}"}, scope)
        yield Candidate(fields, [Example({path: "x" * (most + 1)})], [Example({path: "x" * most})])


def _header(text: str, context: Context) -> Iterator[Candidate]:
    files = _EVERY_FILE.search(text)
    if not files or _NEGATION.search(text):
        return
    scope = code_scope(files[1], context, context.scope)
    known = [
        (span, *_FIRST_LINES[key]) for span in context.statement.spans if (key := span.rstrip(";")) in _FIRST_LINES
    ]
    if scope and known:
        line, name, pattern = known[0]
        scope = of_languages(context.layout, scope, (name,))
    elif header := _HEADER.search(spelled_out(text, context)):
        shown = " ".join([text, *context.statement.spans, *context.body.code]).lower()
        line, pattern = "SPDX-License-Identifier: MIT", r"^\W*SPDX-License-Identifier:"
        if "spdx" not in shown:
            word = "copyright" if header[1] == "copyright" else "(copyright|licen[cs]e)"
            line, pattern = "Copyright The Authors", rf"(?i)\A(.*\n){{0,9}}.*{word}"
        pattern += f"|{_MADE_BY_A_TOOL}"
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
    spelled = spelled_out(rest, context)
    label, _, item = spelled.partition(": ")
    wordings = [spelled, item] if re.search(r"naming|conventions?|style", label) else [spelled]
    found = next(filter(None, (form.match(words) for form in _NAMING for words in wordings)), None)
    scope = scope_of(places, context.layout, context.scope)
    if not found or scope is None or re.search(r"pascal|camel", spelled):
        return
    scope = code_scope(found["kind"] or "", context, scope)
    # Each language has its own custom, and with several it is unclear which the rule is about.
    if scope and (scope := _of_main_language(scope, context)):
        pattern, good, bad = _CASES[found["case"]]
        folder, _, name = context.layout.example_path(scope, next(iter(context.layout.languages(scope)))).rpartition(
            "/"
        )
        named = [Example({join(folder, f"{stem}.{name.partition('.')[2]}"): "\n"}) for stem in (bad, good)]
        yield Candidate(context.scoped({"checker": "require-name", "pattern": pattern}, scope), named[:1], named[1:])


def sized(fields: Fields, most: int, scope: Entries | None, context: Context) -> Iterator[Candidate]:
    if scope is not None and most <= 2000 and (languages := context.layout.languages(scope)):
        path = context.layout.example_path(scope, next(iter(languages)))
        bad, good = Example({path: "x\n" * (most + 1)}), Example({path: "x\n"})
        yield Candidate(context.scoped({"checker": "limit", **fields}, scope), [bad], [good])


def _file_size(text: str, context: Context) -> Iterator[Candidate]:
    if (found := _FILE_SIZE.search(text)) and not re.search(r"\b(?:if|when|for|in)\b|§|\.md\b", text):
        most = int(found[1] or found[2])
        yield from sized({"max-lines": most}, most, code_scope("", context, context.scope), context)
