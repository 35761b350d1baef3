"""What earlier imports left in a pack: the records, and the marks in its files."""

import os
import re
from collections import defaultdict

from flightrules.authoring.activation import Reach
from flightrules.authoring.drafts import Draft, mark_of, statement_key
from flightrules.authoring.edits import Editor
from flightrules.authoring.sources import SourceFile
from flightrules.exports.import_records import Record, Stated, read_records, wording_key
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.tree import FILE, Entry
from flightrules.pack.corpus import MAX_FILE_BYTES

ON_REQUEST = "on-request"
MARK = re.compile(rb"<!-- imported: ([0-9a-f ]+) -->")
_ORIGINS = re.compile(r"(?m)^Imported from `.*")
_ORIGIN = re.compile(r"(?:Imported from|Also in|,) `([^`]+):\d+`")

Place = tuple[str, bool]
"""One for each source, by whichever link it is named."""


def stated_by(draft: Draft, rule: str, mark: str | None = None) -> Stated:
    text, level = draft.statement.text, draft.statement.level
    return Stated(mark or draft.marks[0], rule, text, level, draft.reach.when_paths, draft.reach.on_request)


def identity(stated: Stated) -> tuple[str, tuple[str, ...], bool]:
    return wording_key(stated.statement), stated.paths, stated.on_request


class History:
    def __init__(self, editor: Editor) -> None:
        self._workspace, self._pack = editor.workspace, editor.pack
        self.records: dict[Place, Record] = {}
        for record in read_records(editor.workspace, editor.pack):
            self.records.setdefault(self._place(record.source, record.outside), record)
        self.marks: dict[str, str] = {}
        """The ID of the RFC or rule that carries each mark."""
        self._read_files()
        self._by_wording: dict[str, list[Rule]] = defaultdict(list)
        for rule in editor.pack.rules.values():
            self._by_wording[wording_key(rule.statement)].append(rule)
        saved = [stated for record in self.records.values() if record.file for stated in record.statements]
        self._by_identity = {identity(stated): stated for stated in saved}
        self._dropped = {wording_key(stated.statement): stated for stated in saved if self.is_dropped(stated)}

    def place_of(self, source: SourceFile) -> Place:
        outside = self._workspace.name_of(os.path.realpath(source.file)) is None
        return self._place(source.origin, outside)

    def _place(self, origin: str, outside: bool) -> Place:
        return origin if outside else os.path.realpath(self._workspace.on_disk(origin)), outside

    def rule_of(self, stated: Stated) -> Rule | None:
        """The rule that was made from a statement or, if the pack already had one that said the same, that one."""
        if rule := self._pack.rules.get(self.marks.get(stated.mark, "")):
            return rule
        rule = self._pack.rules.get(stated.rule)
        # The ID of a deleted draft may have gone to another rule since.
        return rule if rule and wording_key(rule.statement) == wording_key(stated.statement) else None

    def is_dropped(self, stated: Stated) -> bool:
        rule = self.rule_of(stated)
        return rule is None or self._pack.status(rule) == "retired"

    def recognise(self, draft: Draft) -> Stated | None:
        """How to record a statement that the pack has or has dropped, whichever source it first came from."""
        if (name := self.marks.get(draft.marks[0], "")) in self._pack.rules:
            return stated_by(draft, name)
        key = wording_key(draft.statement.text)
        for rule in self._by_wording.get(key, ()):
            if _covers(rule, draft.reach):
                return stated_by(draft, rule.id, self._first_marks.get(rule.id))
        earlier = self._by_identity.get(identity(stated_by(draft, ""))) or self._dropped.get(key)
        return stated_by(draft, earlier.rule, earlier.mark) if earlier else None

    def is_as_imported(self, rule: Rule, stated: Stated) -> bool:
        """Whether the rule's mark was made from its present words and that statement's scope."""
        return self.marks.get(mark_of(statement_key(rule.statement), (stated.paths, stated.on_request))) == rule.id

    def _read_files(self) -> None:
        """A pack from before there were records says in each rule's body where the rule came from."""
        pack = self._pack
        self._first_marks: dict[str, str] = {}
        names = {source.path: name for name, source in pack.sources.items()}
        places: dict[str, Place] = {}
        for blob in self._workspace.disk.read(dict.fromkeys(names, Entry(FILE, "")), MAX_FILE_BYTES):
            name = names[blob.path]
            marks = [mark for listed in MARK.findall(blob.data) for mark in listed.decode().split()]
            self.marks.update(dict.fromkeys(marks, name))
            if not marks or name not in pack.rules or pack.is_shared(name):
                continue
            rule, self._first_marks[name] = pack.rules[name], marks[0]
            on_request = ON_REQUEST in rule.task_classes
            stated = Stated(marks[0], name, rule.statement, rule.level, rule.when_paths, on_request)
            lines = _ORIGINS.findall(blob.data.decode(errors="replace"))
            for origin in dict.fromkeys(_ORIGIN.findall(lines[-1] if lines else "")):
                if origin not in places:
                    places[origin] = self._place_of_origin(origin)
                record = self.records.setdefault(places[origin], Record(origin, places[origin][1], "", []))
                if not record.file:
                    record.statements.append(stated)

    def _place_of_origin(self, origin: str) -> Place:
        if "\0" in origin or (origin, True) in self.records:
            return origin, True
        place = self._place(origin, False)
        is_here = os.path.isfile(place[0]) and self._workspace.name_of(place[0]) is not None
        return place if is_here or place in self.records else (origin, True)


def _covers(rule: Rule, where: Reach) -> bool:
    return rule.scope.covers(Scope(where.when_paths)) and (where.on_request or ON_REQUEST not in rule.task_classes)
