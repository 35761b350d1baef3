"""Saying of each rule what its checker passed over, or could not tell."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from flightrules.checkers.side import Side
from flightrules.model.findings import ByFile, Outcome, doubts_of, rule_of
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.text import some
from flightrules.model.tree import SUBMODULE


def add_doubts(outcomes: dict[str, Outcome], present: ByFile, new: ByFile) -> None:
    causes: dict[str, list[str]] = defaultdict(list)
    for path, by_rule in present.items():
        for key in by_rule:
            if key != (name := rule_of(key)) and name in outcomes:
                doubts = [one for one in by_rule[key] if not one.line] or new.get(path, {}).get(doubts_of(name), ())
                causes[name] += [f"{one.place} {one.message}" for one in islice(doubts, 1)]
    for name, listed in causes.items():
        outcomes[name] = outcomes[name]._replace(error=outcomes[name].error or some(listed, 3) or None)


def add_unread(outcomes: dict[str, Outcome], rules: Sequence[Rule], after: Side, before: Side | None) -> None:
    """Say of each rule which files in its scope were skipped, and which keep it from being evaluated."""
    submodules = [path for path, entry in after.subject.files.items() if entry.mode == SUBMODULE]
    unread_before = Paths([*before.skipped, *before.unreadable] if before else ())
    if not (after.skipped or after.unreadable or submodules or unread_before.witness(Scope())):
        return
    skipped, unreadable, by_scope = Paths(after.skipped), Paths(after.unreadable), {}
    for rule in rules:
        if (scope := rule.scope) not in by_scope:
            reached = [path for path in submodules if Paths((), [path]).witness(scope)]
            by_scope[scope] = [*skipped.select([scope]), *reached], reached, unreadable.select([scope])
        passed_over, reached, unread = by_scope[scope]
        if rule.picks_files:
            passed_over, reached, unread = (
                [path for path in paths if after.subject.is_picked(rule, path)] for paths in by_scope[scope]
            )
        causes = [after.unreadable[path] for path in unread if after.judges(rule, path)]
        causes += [f"{path} is a submodule, whose files are not here" for path in reached if _aims_into(rule, path)]
        outcome = outcomes[rule.id]
        blind = sorted({one.path for one in outcome.findings} & set(unread_before.select([scope]))) if before else []
        notes = tuple(f"the earlier {path} could not be read, so all of its findings count as new" for path in blind)
        outcomes[rule.id] = outcome._replace(error=some(causes, 3) or outcome.error, skipped=passed_over, notes=notes)


def _aims_into(rule: Rule, submodule: str) -> bool:
    """Whether a rule was written for a submodule's files, and does not merely cover everything around it."""
    return any((glob.prefix + "/").startswith(submodule + "/") for glob in rule.scope.added)
