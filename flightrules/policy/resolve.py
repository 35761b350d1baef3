"""Which rules apply. No model and no heuristic has a say in it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.reach import Reach
from flightrules.model.records import IN_FORCE, STAGES, Rule, Status
from flightrules.policy.diff import show

ALWAYS_CLASS = "implementation"


class Query(NamedTuple):
    reach: Reach
    at: str
    stages: Collection[str] = STAGES
    task_classes: Collection[str] = ()
    """Added to `implementation`, never in its place, or a plan could shed rules by naming a class."""


class Selection(NamedTuple):
    rule: Rule
    status: Status
    left_out_by: Literal["status", "stage", "scope", "task-class", "no-change"] | None
    witness: str | None = None
    """A path that the rule's scope matches."""
    why_idle: str = "it judges a change, and there is none"

    @property
    def reason(self) -> str:
        rule = self.rule
        if self.left_out_by == "status":
            return f"it is {self.status}"
        if self.left_out_by == "no-change":
            return self.why_idle
        if self.left_out_by == "stage":
            return f"its stages are {show(rule.stages)}"
        if self.left_out_by == "scope":
            return f"its scope {show(rule.when_paths)} matches none of the paths"
        if self.left_out_by == "task-class":
            return f"it is only for the task classes {show(rule.task_classes)}"
        return f"its scope {show(rule.when_paths)} matches {self.witness}" if self.witness else "it applies everywhere"


def normal_class(name: str | None) -> str | None:
    return (name or "").strip().lower() or None


def selections(pack: Pack, query: Query) -> Iterator[Selection]:
    """Every rule, in order of ID, with the first test that it fails. The class is tested last."""
    stages = set(query.stages)
    for rule in pack.rules.values():
        status = pack.status(rule, query.at)
        witness = None
        if status not in IN_FORCE:
            yield Selection(rule, status, "status")
        elif stages.isdisjoint(rule.stages):
            yield Selection(rule, status, "stage")
        elif rule.when_paths and (witness := query.reach.witness(rule.scope)) is None:
            yield Selection(rule, status, "scope")
        elif rule.task_classes and not _is_for(rule, query.task_classes):
            yield Selection(rule, status, "task-class", witness)
        else:
            yield Selection(rule, status, None, witness)


def _is_for(rule: Rule, task_classes: Collection[str]) -> bool:
    classes = {ALWAYS_CLASS, *map(normal_class, task_classes)}
    return not rule.task_classes or not classes.isdisjoint(filter(None, map(normal_class, rule.task_classes)))


def when_reached(selection: Selection, task_classes: Collection[str]) -> Selection:
    """For a rule of the right status and stage, which a change reaches whatever its paths say."""
    return selection._replace(left_out_by=None if _is_for(selection.rule, task_classes) else "task-class")


def only_selected(found: Iterable[Selection]) -> list[Selection]:
    return [selection for selection in found if selection.left_out_by is None]


def applicable(pack: Pack, query: Query) -> list[Selection]:
    return only_selected(selections(pack, query))
