"""`require-companion`: each file has another that goes with it, such as its test."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.model.companions import Companions
from flightrules.model.findings import ByFile, Finding
from flightrules.model.glob import Glob
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.tree import Tree, with_content

_companions = lru_cache(maxsize=256)(Companions)


def find(rules: Sequence[Rule], side: Side) -> Found:
    files = Paths(with_content(side.entries))
    findings: ByFile = defaultdict(dict)
    for rule in rules:
        companions = _companions(rule.pattern or "")
        paths = {*files.select([rule.scope]), *(() if side.is_before else _left_behind(rule, side.subject))}
        wanted = {path: companions.of(path) for path in sorted(paths) if not companions.include(path)}
        for path in _lacking(wanted, side.tree):
            # The message is the same for every file, so that the finding follows its file through a rename.
            message, places = f"has no companion that matches {rule.pattern}", map(_shown, wanted[path])
            findings[path][rule.id] = [Finding(path, None, message, text=f"add {' or '.join(places)}")]
    return Found(dict(findings))


def reaches(rule: Rule, subject: Subject) -> bool:
    """A companion may lie outside the rule's scope."""
    return bool(_left_behind(rule, subject))


def _left_behind(rule: Rule, subject: Subject) -> list[str]:
    """The files in scope of which the change deletes a companion, even one that no rule judges."""

    def work_out() -> list[str]:
        change, companions = subject.linked.change, _companions(rule.pattern or "")
        gone = [path for path, edit in change.edits.items() if not edit.new and companions.include(path)]
        if not gone or rule.only_added:
            return []
        deleted, in_scope = Paths(gone), Paths(with_content(change.after.entries())).select([rule.scope])
        paths = [path for path in in_scope if any(map(deleted.has, companions.of(path)))]
        exempt = subject.exemptions.from_every_rule(paths)
        return [path for path in paths if path not in exempt]

    return subject.once((_left_behind, rule), work_out)


def _lacking(wanted: Mapping[str, Sequence[Glob]], tree: Tree) -> Iterable[str]:
    globs = [glob for listed in wanted.values() for glob in listed]
    # Only a wildcard needs a listing of the tree.
    present = Paths(tree.entries() if any(glob.rest for glob in globs) else tree.find({glob.prefix for glob in globs}))
    return (path for path, listed in wanted.items() if not any(map(present.has, listed)))


def _shown(glob: Glob) -> str:
    return "/".join(part.head if part.literal else part.text for part in glob.parts)
