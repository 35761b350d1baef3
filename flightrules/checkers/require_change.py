"""`require-change`: a change in scope must come with a change to some other path."""

from collections.abc import Mapping, Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding, Outcome
from flightrules.model.records import Rule
from flightrules.model.scope import Scope, normalise_entries


def check_required_change(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    outcomes = {}
    for rule in rules:
        companions = subject.changed(Scope(tuple(normalise_entries([rule.pattern or ""]))))
        # Deleting the changelog is no way to update it, but a test may go with the code that it tested.
        edits = (subject.change.edits[path] for path in companions)
        written = any(new and not (old and old.oid == new.oid) for old, new in edits)
        triggers = subject.without_examples(subject.changed(rule.scope))
        unmet = [] if written else [path for path in triggers if not companions or subject.change.edits[path].new]
        message = f"changed, but nothing that matches {rule.pattern} did"
        outcomes[rule.id] = Outcome(tuple(Finding(path, None, message) for path in unmet))
    return outcomes
