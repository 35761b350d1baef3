"""`forbid-import`. Each side of a change is resolved by its own tree."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from flightrules.checkers.imports.files import Files
from flightrules.checkers.imports.languages import LANGUAGES, language_of
from flightrules.checkers.imports.records import Language
from flightrules.checkers.imports.search import Search
from flightrules.checkers.side import Found, Side
from flightrules.model.findings import Finding, Findings, doubts_of
from flightrules.model.reach import Paths, RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import REGULAR, Entry
from flightrules.syntax.grammars import ending_of, is_named_by

_SETTINGS = tuple(name for language in LANGUAGES for name in language.settings)
_NO_READER = "is in a language whose imports cannot be read; take it out of the scope"


def find(rules: Sequence[Rule], side: Side) -> Found:
    files, findings = Files(side), dict(_in_other_languages(rules, side))
    examined = _by_language(side.entries)
    edited = _by_language({} if side.is_before or side.subject.audit else side.subject.files)
    for language in LANGUAGES:
        is_reconfigured = bool(edited) and _edits_settings(language, side)
        if not (language in examined or language in edited or is_reconfigured):
            continue
        search = Search(language, rules, files)
        findings |= search.findings(replace(side, entries=examined.get(language, {})))
        if is_reconfigured or search.may_pass_on(edited.get(language, {})):
            findings |= search.findings(_left_alone(language, rules, side))
    return Found(findings)


def _by_language(entries: Mapping[str, Entry]) -> dict[Language | None, dict[str, Entry]]:
    by_language: dict[Language | None, dict[str, Entry]] = defaultdict(dict)
    for path, entry in entries.items():
        by_language[language_of(path)][path] = entry
    return by_language


def _edits_settings(language: Language, side: Side) -> bool:
    return any(_is_one_of(language.settings, path) for path in side.subject.change.edits)


def _is_one_of(settings: tuple[str, ...], path: str) -> bool:
    return path.rpartition("/")[2].startswith(settings) and not language_of(path)


def _left_alone(language: Language, rules: Sequence[Rule], side: Side) -> Side:
    """The files in scope that the change did not edit, although it may have changed what their imports mean."""
    subject, entries = side.subject, side.tree.entries()
    paths = [path for path in entries if path not in subject.change.edits and language_of(path) is language]
    paths = Paths(paths).select(rule.scope for rule in rules)
    exempt = subject.exemptions.from_every_rule(paths)
    return Side(subject, {path: entries[path] for path in paths if path not in exempt})


def _in_other_languages(rules: Sequence[Rule], side: Side) -> Iterator[tuple[str, dict[str, Findings]]]:
    index = RuleIndex(rules)
    for path, entry in side.entries.items():
        if entry.mode in REGULAR and not (
            language_of(path) or ending_of(path) == "json" or _is_one_of(_SETTINGS, path)
        ):
            naming = [rule for rule in index.covering(path) if is_named_by(rule.scope, path)]
            yield path, {doubts_of(rule.id): [Finding(path, None, _NO_READER)] for rule in naming}
