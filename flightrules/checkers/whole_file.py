"""`whole-file`: whoever edits a file must mend its old findings too."""

from collections import defaultdict
from collections.abc import Collection

from flightrules.checkers.subject import Subject
from flightrules.model.findings import ByFile, rule_of
from flightrules.model.text import some


def with_old_findings(
    names: Collection[str], subject: Subject, present: ByFile, new: ByFile
) -> tuple[ByFile, dict[str, str]]:
    """`new` with all that these rules find in edited files, and for each rule that gains by it, a note of why."""
    counted, gained = dict(new), defaultdict[str, list[str]](list)
    for path, by_rule in present.items():
        fresh = new.get(path, {})
        with_old = {
            key: listed
            for key, listed in by_rule.items()
            if rule_of(key) in names and len(listed) > len(fresh.get(key, ()))
        }
        if with_old and _is_edited(path, subject):
            counted[path] = fresh | with_old
            for name in set(map(rule_of, with_old)):
                gained[name].append(path)
    why = "the rule has `whole-file: true`, so old findings count too in the files that the change edits"
    return dict(sorted(counted.items())), {name: f"{why}: {some(paths)}" for name, paths in gained.items()}


def _is_edited(path: str, subject: Subject) -> bool:
    """A new name or a new mode alone is no edit."""
    edits = subject.change.edits
    if path not in edits:
        return False
    origin = subject.origin(path)
    old, new = edits[origin].old if origin else None, edits[path].new
    return not (old and new and old.oid == new.oid)
