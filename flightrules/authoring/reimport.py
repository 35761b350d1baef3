"""Reading sources against their records: what is new, what revises a rule, and what is gone."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from flightrules.authoring.activation import Reach
from flightrules.authoring.drafts import Draft, Reading, drafts_in
from flightrules.authoring.edits import Editor
from flightrules.authoring.import_history import History, Place, stated_by
from flightrules.authoring.kept_checkers import with_set_commands
from flightrules.authoring.revising import revise
from flightrules.authoring.source_changes import Comparison, compare
from flightrules.authoring.sources import SourceFile, is_agent_file
from flightrules.exports.import_records import Record, Stated, header_hash, wording_key
from flightrules.exports.readers import text_of
from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.model.text import shorten, some


class SourceChange(NamedTuple):
    change: Literal["added", "edited", "gone"]
    file: str
    line: int | None
    id: str | None
    was: str | None
    now: str | None

    def as_problem(self) -> Problem:
        name = self.id or "a dropped draft"
        messages = {
            "added": "this statement has not been imported",
            "edited": f"the statement, level or scope of {name} has changed here since it was imported",
            "gone": f"the statement of {name} is no longer here",
        }
        details = tuple(
            f"{label}: {shorten(text)}" for label, text in (("was", self.was), ("now", self.now)) if text is not None
        )
        message, fix = messages[self.change], "flightrules standards import"
        return Problem("source-changed", message, self.file, self.line, id=self.id, fix=fix, details=details)


@dataclass
class Reconciled:
    """The statements of the sources that were read, sorted by what the pack has for them."""

    settled: list[tuple[Record, Draft, Stated]] = field(default_factory=list)
    new: list[tuple[Record, Draft]] = field(default_factory=list)
    revised: dict[str, Draft] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def known_sources(editor: Editor, history: History, notes: list[str]) -> Iterator[SourceFile]:
    records = history.records.values()
    if outside := [record.source for record in records if record.outside]:
        notes.append(f"passed over {some(outside)}, which the repository does not hold; give the path")
    for record in records:
        if not record.outside and os.path.exists(file := editor.workspace.on_disk(record.source)):
            yield SourceFile(file, record.source, record.source)


def read_sources(sources: Iterable[SourceFile], history: History, reading: Reading) -> list[Comparison]:
    """A source that cannot be read is not compared, and one that was deleted states nothing."""
    read: dict[Place, tuple[Record, list[Draft]]] = {}
    for source in {os.path.realpath(source.file): source for source in sources}.values():
        sources_before, problems_before = reading.sources, len(reading.problems)
        place = history.place_of(source)
        record = history.records.get(place) or Record(source.origin, place[1], "", [])
        if source.referrers:
            record.referrers, record.inherited = source.referrers, source.inherited
        elif record.inherited:
            source = source._replace(inherited=Reach(*record.inherited))
        drafts = drafts_in(source, reading)
        is_read = reading.sources > sources_before
        if not is_read and len(reading.problems) > problems_before:
            continue
        if drafts or place in history.records or (is_read and is_agent_file(source.home)):
            record.header = header_hash(text_of(source.file))
            read.setdefault(place, (record, []))[1].extend(drafts)
    for place, record in history.records.items():
        if not record.outside and record.statements and not os.path.exists(place[0]):
            read[place] = record, []
    return [compare(record, drafts, history) for record, drafts in read.values()]


def changes(comparison: Comparison, history: History) -> Iterator[SourceChange]:
    record = comparison.record
    for was, draft in comparison.edited:
        yield SourceChange(
            "edited", record.source, draft.statement.line, was.rule or None, was.statement, draft.statement.text
        )
    for draft in comparison.added:
        if record.file or history.recognise(draft) is None:
            yield SourceChange("added", record.source, draft.statement.line, None, None, draft.statement.text)
    for was in comparison.gone:
        if record.file or not history.is_dropped(was):
            yield SourceChange("gone", record.source, None, was.rule or None, was.statement, None)


def reconcile(editor: Editor, comparisons: Sequence[Comparison], history: History) -> Reconciled:
    """Stage the revisions."""
    outcome = Reconciled()

    def add(record: Record, draft: Draft) -> None:
        if stated := history.recognise(draft):
            outcome.settled.append((record, draft, stated))
        else:
            outcome.new.append((record, draft))

    for comparison in comparisons:
        outcome.settled += [(comparison.record, draft, stated) for stated, draft in comparison.same]
        for draft in comparison.added:
            add(comparison.record, draft)
    compared = {id(comparison.record) for comparison in comparisons}
    standing = [stated for _, _, stated in outcome.settled]
    standing += [one for record in history.records.values() if id(record) not in compared for one in record.statements]
    still_stated = {rule.id for stated in standing if (rule := history.rule_of(stated))}
    for comparison in comparisons:
        record = comparison.record
        for was, draft in comparison.edited:
            rule = history.rule_of(was)
            if rule is None or history.is_dropped(was):
                outcome.settled.append((record, draft, stated_by(draft, was.rule, was.mark)))
                outcome.problems.append(_still_dropped(record, was, draft, editor))
            elif (first := outcome.revised.get(rule.id)) and _same_words(first, draft):
                outcome.settled.append((record, draft, stated_by(draft, rule.id, first.marks[0])))
            elif first or rule.id in still_stated or editor.pack.is_shared(rule.id):
                add(record, draft)  # Another source holds the rule to other words.
            else:
                outcome.problems += _revise(editor, history, record, rule, was, draft)
                outcome.revised[rule.id] = draft
                outcome.settled.append((record, draft, stated_by(draft, rule.id)))
    orphans = {
        rule.id: _gone(comparison.record, rule)
        for comparison in comparisons
        for was in comparison.gone
        if (rule := history.rule_of(was)) and not history.is_dropped(was) and not editor.pack.is_shared(rule.id)
    }
    outcome.problems += [
        problem for name, problem in orphans.items() if name not in still_stated and name not in outcome.revised
    ]
    outcome.problems = with_set_commands(editor, outcome.problems)
    return outcome


def _same_words(one: Draft, other: Draft) -> bool:
    return wording_key(one.statement.text) == wording_key(other.statement.text)


def _revise(editor: Editor, history: History, record: Record, rule: Rule, was: Stated, draft: Draft) -> list[Problem]:
    if record.file:
        reworded = wording_key(rule.statement) != wording_key(was.statement)
        return revise(editor, rule, was, draft, reworded=reworded)
    # With no record, `was` is the rule as it is now. What its mark does not vouch for may be a person's edit.
    if history.is_as_imported(rule, was):
        return revise(editor, rule, was._replace(level=draft.statement.level), draft, reworded=False)
    was = stated_by(draft, was.rule, was.mark)._replace(statement=was.statement)
    return revise(editor, rule, was, draft, reworded=not history.is_as_imported(rule, was))


def _gone(record: Record, rule: Rule) -> Problem:
    message = f"the statement of {rule.id} is no longer here, and the pack still has the rule"
    fix = f"if it no longer holds: flightrules standards retire {rule.id}"
    details = (f"was: {shorten(rule.statement)}",)
    return Problem("line-gone", message, record.source, id=rule.id, fix=fix, details=details).as_warning()


def _still_dropped(record: Record, was: Stated, draft: Draft, editor: Editor) -> Problem:
    message = "this was taken for an edit of a dropped statement, so it was not imported"
    fix = f"to import it, delete its line in {record.path_in(editor.pack)}"
    return Problem("still-dropped", message, record.source, draft.statement.line, fix=fix).as_warning()
