"""The forbidden imports in the files of one language."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from flightrules.checkers.imports.barrels import Barrels
from flightrules.checkers.imports.entries import Entries
from flightrules.checkers.imports.files import Files, examined
from flightrules.checkers.imports.outline import SHARE, Outline, Outliner
from flightrules.checkers.imports.records import EVERY_NAME, Export, Import, Language
from flightrules.checkers.imports.renames import Renames
from flightrules.checkers.imports.screen import Screen
from flightrules.checkers.imports.verdicts import Verdicts
from flightrules.checkers.side import Side
from flightrules.model.findings import ByFile, Finding, Findings, by_place, doubts_of
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import REGULAR, Entry

# How many files' imports are held at a time.
_MOST_SCANNED = 4000
_MOST_PARSED = 1200


def _batches(side: Side, paths: Sequence[str], size: int) -> Iterator[Side]:
    """They share the side's record of what could not be read."""
    for start in range(0, len(paths), size):
        yield replace(side, entries={path: side.entries[path] for path in paths[start : start + size]})


class Search:
    def __init__(self, language: Language, rules: Sequence[Rule], files: Files) -> None:
        self._rules, self._outliner = RuleIndex(rules), Outliner(language)
        self._resolver = language.resolver(files, sorted({entry for rule in rules for entry in _modules(rule)}))
        self._entries = Entries(self._resolver)
        self._screen = Screen(language, self._resolver, self._entries)
        self._barrels = Barrels(self._outliner, self._resolver, self._entries, self._screen)

    def findings(self, side: Side) -> ByFile:
        scanned = _batches(side, list(side.entries), _MOST_SCANNED)
        suspects = sorted(path for batch in scanned for path in self._screen.suspects(batch))
        findings: ByFile = {}
        renames = Renames(side, self._resolver.separator)
        for batch in _batches(side, suspects, _MOST_PARSED):
            outlines = examined(batch, self._outliner, SHARE)
            opened = {file for path, outline in outlines.items() for file in self._opened(path, outline.module.imports)}
            self._barrels.load(self._screen.leaking(opened))
            findings |= {path: self._in_file(outline, renames) for path, outline in outlines.items()}
        return findings

    def barrels_among(self, entries: Mapping[str, Entry]) -> set[str]:
        """The files that could give a forbidden module's names to those that import them."""
        return self._screen.leaking([path for path, entry in entries.items() if entry.mode in REGULAR])

    def is_leak(self, path: str, export: Export) -> bool:
        for reference in (export.reference, export.reference.plus([EVERY_NAME])):
            target = self._resolver.resolve(path, reference)
            if target.doubt or self._entries.forbidding(path, target):
                return True
            source = self._barrels.behind(target)
            if source.doubt or source.entries - self._entries.around(path):
                return True
        return False

    def _opened(self, path: str, imports: Iterable[Import]) -> Iterator[str]:
        for imported in imports:
            target = self._resolver.resolve(path, imported.reference)
            if not self._entries.forbidding(path, target):
                yield from (file for file, members in target.files if members or imported.uses)
                yield from self._opened(path, imported.names)
            if imported.binds and imported.uses:
                yield from (file for file, _ in self._resolver.resolve(path, imported.binds).files)

    def _in_file(self, outline: Outline, renames: Renames) -> dict[str, Findings]:
        path, rules = outline.path, self._rules.covering(outline.path)
        findings: dict[str, list[Finding]] = defaultdict(list)
        verdicts = Verdicts(outline, self._resolver, self._entries, self._barrels, renames)
        for rule in rules:
            for key, finding in verdicts.findings(rule):
                findings[key].append(finding)
        for lines, text in outline.unparsed:
            if self._screen.could_match(path, text):
                last = lines[-1] if len(lines) > 1 else 0
                doubt = Finding(path, lines.start, "does not parse, and could hold a forbidden import", last_line=last)
                for rule in rules:
                    findings[doubts_of(rule.id)].append(doubt)
        return {key: sorted(listed, key=by_place) for key, listed in findings.items()}


def _modules(rule: Rule) -> Sequence[str]:
    modules: Sequence[str] = rule.argument("modules")
    return modules
