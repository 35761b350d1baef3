"""`forbid-edit`: no file of the base is edited, moved or deleted."""

from collections.abc import Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding, Outcome
from flightrules.model.records import Rule
from flightrules.model.tree import SYMLINK, Entry


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    return {
        rule.id: Outcome(
            [Finding(path, None, harm) for path in subject.changed(rule) if (harm := _harm(path, subject))]
        )
        for rule in rules
    }


def _harm(path: str, subject: Subject) -> str | None:
    # A link that now leads elsewhere was edited, even if what it leads to reads the same.
    old, new = subject.stored.edits.get(path) or subject.change.edits[path]
    if since := subject.base_edits.get(path):
        if _content(since.new) == _content(new):
            return None
        if since.new and not old:
            return "the base has gained a file of this name; merge or rebase, and keep the base's version"
    if old is None:
        return None
    if new is None:
        successor = subject.origin.successors.get(path)
        return f"was moved to {successor}; move it back" if successor else "was deleted; restore it"
    if old.oid == new.oid and SYMLINK not in (old.mode, new.mode):
        return f"had its mode changed from {old.mode} to {new.mode}; change it back"
    return "was edited; restore it, and put the change in a new file"


def _content(entry: Entry | None) -> tuple[str, str] | None:
    return entry and (entry.mode, entry.oid)
