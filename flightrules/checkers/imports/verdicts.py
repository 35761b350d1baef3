"""The findings in one file.

Each imported name is a finding, and its message is its identity: the entry and the name, and never how it was written.
Each use of a forbidden member through an import that is allowed is a finding too, and is compared as any code is.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from flightrules.checkers.imports.barrels import Barrels, Source
from flightrules.checkers.imports.entries import Entries
from flightrules.checkers.imports.outline import Outline
from flightrules.checkers.imports.records import EVERY_NAME, Import, Reference, Resolver
from flightrules.checkers.imports.renames import Renames
from flightrules.model.findings import Finding, doubts_of
from flightrules.model.records import Rule


class Verdicts:
    def __init__(
        self, outline: Outline, resolver: Resolver, entries: Entries, barrels: Barrels, renames: Renames
    ) -> None:
        path = outline.path
        self._outline, self._separator, self._renames = outline, resolver.separator, renames
        self._target = cache(lambda reference: resolver.resolve(path, reference))
        self._forbidding = cache(lambda reference: entries.forbidding(path, self._target(reference)))
        self._behind = cache(lambda reference: barrels.behind(self._target(reference)))
        self._own = cache(lambda: entries.around(path))

    def findings(self, rule: Rule) -> Iterator[tuple[str, Finding]]:
        """Each under the rule's ID, or under the key of its doubts."""
        every = [pair for imported in self._outline.module.imports for pair in self._of_import(rule, imported)]
        # Several imports may lead to one use.
        seen = {(key, finding.line, finding.column) for key, finding in every if finding.is_import}
        for key, finding in every:
            place = key, finding.line, finding.column
            if finding.is_import or place not in seen:
                seen.add(place)
                yield key, finding

    def _of_import(self, rule: Rule, imported: Import) -> Iterator[tuple[str, Finding]]:
        reference, span, modules = imported.reference, (imported.start, imported.end), rule.argument("modules")
        follows = not rule.argument("direct-only")
        entry, doubt = self._verdict(reference, modules, follows)
        if doubt:
            yield doubts_of(rule.id), self._outline.finding(span, f"has an import that {doubt}", is_import=True)
        elif imported.names:
            for name in imported.names:
                yield from self._of_import(rule, name)
        elif entry:
            yield rule.id, self._outline.finding(span, self._message(imported, entry), is_import=True)
            others = [other for other in modules if other != entry and other not in self._forbidding(reference)]
            yield from self._of_uses(rule, imported, others, follows=False)
        else:
            yield from self._of_uses(rule, imported, modules, follows)

    def _of_uses(
        self, rule: Rule, imported: Import, modules: Sequence[str], follows: bool
    ) -> Iterator[tuple[str, Finding]]:
        for members, spans in imported.uses if modules else ():
            reference = (imported.binds or imported.reference).plus(members)
            entry, doubt = self._verdict(reference, modules, follows)
            if entry:
                how = "uses" if entry in self._forbidding(reference) else "uses a re-export from"
                key, message = rule.id, f"{how} the forbidden module {entry}"
            elif doubt:
                key, message = doubts_of(rule.id), f"uses a name that {doubt}"
            else:
                continue
            yield from ((key, self._outline.finding(span, message, is_import=False)) for span in spans)

    def _verdict(self, reference: Reference, modules: Sequence[str], follows: bool) -> tuple[str, str]:
        """The first entry that forbids a reference, or else any doubt. `follows` is whether re-exports count."""
        if entry := next(filter(self._forbidding(reference).__contains__, modules), ""):
            return entry, ""
        source = self._behind(reference) if follows else Source()
        if entry := next((entry for entry in modules if entry in source.entries and entry not in self._own()), ""):
            return entry, ""
        return "", self._target(reference).doubt or source.doubt

    def _message(self, imported: Import, entry: str) -> str:
        if entry not in self._forbidding(imported.reference):
            return f"imports {imported.reference.members[-1]}, a re-export from the forbidden module {entry}"
        name = self._name(imported, entry)
        return f"imports {name} from the forbidden module {entry}" if name else f"imports the forbidden module {entry}"

    def _name(self, imported: Import, entry: str) -> str:
        """A module is named by its path below the entry. Any other name is the same whichever file there holds it."""
        reference, target = imported.reference, self._target(imported.reference)
        if imported.kind == "name" and reference.members and all(left for _, left in target.files):
            holder = Reference(reference.start, reference.members[:-1])
            if entry in self._forbidding(holder):
                return reference.members[-1]
        module = self._renames.followed(self._forbidding(reference)[entry], target)
        return self._separator.join(filter(None, [module, EVERY_NAME])) if imported.kind == "wildcard" else module
