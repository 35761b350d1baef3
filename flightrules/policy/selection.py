"""Which rules a check evaluates."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES, Rule
from flightrules.model.tree import SUBMODULE, Change, Entry
from flightrules.policy.exemptions import Exemptions
from flightrules.policy.resolve import Query, Selection, selections


def select(
    pack: Pack,
    change: Change,
    exemptions: Exemptions,
    at: str,
    task_classes: Collection[str] = (),
    audited: Mapping[str, Entry] | None = None,
) -> list[Selection]:
    """Every rule of a pack, and whether it applies to a change or, if it checks files, to those that are `audited`."""
    work = [path for path in change.edits if not exemptions.is_paperwork(path)]
    searching = {name: rule for name, rule in pack.rules.items() if exemptions.searches_paperwork(rule)}
    groups = [(pack.rules, work)]
    if searching and len(work) < len(change.edits):
        groups = [(searching, list(change.edits)), ({n: r for n, r in pack.rules.items() if n not in searching}, work)]
    chosen = {}
    for rules, paths in groups:
        query = Query(Paths(paths, change.submodules), at, CHECK_STAGES, task_classes)
        for selection in selections(replace(pack, rules=rules), query):
            if not (selection.left_out_by or paths):
                selection = selection._replace(left_out_by="no-change")
            chosen[selection.rule.id] = selection
    if audited is not None:
        submodules = [path for path, entry in audited.items() if entry.mode == SUBMODULE]
        rules = {name: one.rule for name, one in chosen.items() if one.left_out_by and one.rule.kind.reads == "files"}
        query = Query(Paths(audited, submodules, len(rules)), at, CHECK_STAGES, task_classes)
        chosen |= {selection.rule.id: selection for selection in selections(replace(pack, rules=rules), query)}
    return [chosen[name] for name in pack.rules]


def unnamed_gates(pack: Pack) -> Iterator[Rule]:
    """A gate that no rule names runs by its own `whenPaths`, as if for an advisory rule."""
    named = {rule.checker for rule in pack.rules.values()}
    for gate in pack.gates.values():
        if (name := f"gate:{gate.name}") not in named:
            statement = f"`{gate.summary}` passes."
            yield Rule(name, 1, "", "should", "active", statement, (), (), gate.scope.entries, checker=name)
