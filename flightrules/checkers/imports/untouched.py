"""The files that a change leaves alone, although it may have changed what their imports mean."""

from collections.abc import Callable, Sequence

from flightrules.checkers.imports.files import Files, Settings, examined
from flightrules.checkers.imports.languages import in_language
from flightrules.checkers.imports.outline import SHARE, Outliner
from flightrules.checkers.imports.records import Export, Language
from flightrules.checkers.imports.search import Search
from flightrules.checkers.side import Side
from flightrules.model.reach import Paths
from flightrules.model.records import Rule


def affected(language: Language, rules: Sequence[Rule], side: Side, search: Callable[[], Search]) -> Side:
    """All in scope, or usually none. The driver asks the earlier side about those in which something is found."""
    subject = side.subject
    if side.is_before or subject.audit or not (_changes_aliases(language, side) or _adds_leak(language, side, search)):
        return Side(subject, {})
    entries = in_language(language, side.tree.entries())
    paths = Paths(entries.keys() - subject.change.edits.keys()).select(rule.scope for rule in rules)
    exempt = subject.exemptions.from_every_rule(paths)
    return Side(subject, {path: entries[path] for path in paths if path not in exempt})


def _changes_aliases(language: Language, side: Side) -> bool:
    def meaning(path: str, text: str) -> object:
        read = language.reader_of_settings(path)
        return read and read(path, text)

    edited = [path for path in side.subject.change.edits if language.reader_of_settings(path)]
    sides = side, Side(side.subject, {}, is_before=True)
    now, then = (Settings(Files(one), meaning).load(edited).parsed for one in sides)
    return now != then


def _adds_leak(language: Language, side: Side, search: Callable[[], Search]) -> bool:
    """Whether a barrel has come to pass on something forbidden."""
    subject = side.subject
    if not (edited := in_language(language, subject.files)) or not (barrels := search().barrels_among(edited)):
        return False

    def exports(part: Side) -> set[tuple[str, Export]]:
        outlines = examined(part, Outliner(language), SHARE)
        return {(path, export) for path, outline in outlines.items() for export in outline.module.exports}

    now = exports(Side(subject, subject.change.news(barrels)))
    then = exports(Side(subject, subject.change.olds(barrels), is_before=True))
    return any(search().is_leak(path, export) for path, export in sorted(now - then))
