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
    broken = {finding.path for finding in outcome.findings}
    if rule.kind.reads == "edits":
        moved = filter(None, map(subject.origin.successors.get, broken))
        return file_changes(subject.change, subject.origin, sorted({*broken, *moved}), 1)
    # A pattern searches decisions too, and a decision cannot bind its own file.
    changes = [
        one
        for one in changes_in_scope(rule, subject)
        if one.path in broken or not subject.pack.keeps("decisions", one.path)
    ]
    if rule.argument("every-commit"):
        changes += checker_module("every_commit").bound(rule, subject)
    # An audit finds more than the change brought.
    untouched = (one for one in outcome.findings if outcome.failure and one.path not in subject.change.edits)
    if facts := tuple(f"{finding.place} {finding.message}" for finding in untouched):
        changes.append(FileChange("files that it leaves alone", facts, (), None))
    return changes
