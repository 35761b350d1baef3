"""The part of a change that a rule's outcome rests on, where its findings do not say enough."""

from flightrules.checkers.change_text import changes_in_scope, file_changes
from flightrules.checkers.driver import checker_module
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.records import Rule


def bound_changes(rule: Rule, subject: Subject, outcome: Outcome) -> list[FileChange]:
    if rule.kind.reads == "messages":
        return list(checker_module(rule.kind.module).bound(rule, subject))
    if rule.kind.reads == "edits":
        paths = {finding.path for finding in outcome.findings}
        paths.update(filter(None, [subject.origin.successors.get(path) for path in paths]))
        return file_changes(subject.change, subject.origin, sorted(paths), 1)
    changes = changes_in_scope(rule, subject)
    if rule.argument("every-commit"):
        changes += checker_module("every_commit").bound(rule, subject)
    # An audit finds more than the change brought.
    untouched = (one for one in outcome.findings if outcome.failure and one.path not in subject.change.edits)
    if facts := tuple(f"{finding.place} {finding.message}" for finding in untouched):
        changes.append(FileChange("files that it leaves alone", facts, (), None))
    return changes
