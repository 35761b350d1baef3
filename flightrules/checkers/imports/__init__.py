"""`forbid-import`. Each side of a change is resolved by its own tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from flightrules.checkers.imports.files import Files
from flightrules.checkers.imports.languages import LANGUAGES, in_language, language_of
from flightrules.checkers.imports.search import Search
from flightrules.checkers.imports.untouched import affected
from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding, Findings, doubts_of
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import REGULAR
from flightrules.syntax.grammars import ending_of, is_named_by

_NO_READER = "is in a language whose imports cannot be read; take it out of the scope"
_USUAL_BARREL = re.compile(r"(?:^|/)(?:index\.[cm]?[jt]sx?|__init__\.py|mod\.rs|lib\.rs)$")


def find(rules: Sequence[Rule], side: Side) -> Found:
    files, findings = Files(side), dict(_in_other_languages(rules, side))
    for language in LANGUAGES:
        search = cache(partial(Search, language, rules, files))
        for part in replace(side, entries=in_language(language, side.entries)), affected(language, rules, side, search):
            if part.entries:
                findings |= search().findings(part)
    return Found(findings)


def reaches(rule: Rule, subject: Subject) -> bool:
    """An edit to an alias or to a barrel can change what an untouched file imports."""
    edited = subject.change.edits
    if any(language.reader_of_settings(path) for language in LANGUAGES for path in edited):
        return True
    return not rule.argument("direct-only") and any(map(_USUAL_BARREL.search, edited))


def _in_other_languages(rules: Sequence[Rule], side: Side) -> Iterator[tuple[str, dict[str, Findings]]]:
    index = RuleIndex(rules)
    for path, entry in side.entries.items():
        if entry.mode in REGULAR and not language_of(path) and not _is_data(path):
            naming = [rule for rule in index.covering(path) if is_named_by(rule.scope, path)]
            yield path, {doubts_of(rule.id): [Finding(path, None, _NO_READER)] for rule in naming}


def _is_data(path: str) -> bool:
    """A scope names settings so that an edit to them makes the rule run."""
    return ending_of(path) == "json" or any(language.reader_of_settings(path) for language in LANGUAGES)
