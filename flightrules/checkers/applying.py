"""Which rules apply to a subject. For most the changed paths decide, and for a few the checker has a say."""

from collections.abc import Collection

from flightrules.checkers.driver import checker_module
from flightrules.checkers.subject import Subject
from flightrules.model.pack import Pack
from flightrules.policy.resolve import Selection, when_reached
from flightrules.policy.selection import select


def select_for(subject: Subject, pack: Pack, at: str, task_classes: Collection[str]) -> list[Selection]:
    """Every rule of a pack, and whether it is to be evaluated."""
    audited = subject.files if subject.audit else None
    by_paths = select(pack, subject.change, subject.exemptions, at, task_classes, audited)
    return [reconsidered(selection, subject, task_classes) for selection in by_paths]


def reconsidered(selection: Selection, subject: Subject, task_classes: Collection[str]) -> Selection:
    """`selection` went by the changed paths alone."""
    rule = selection.rule
    if not (rule.arguments or rule.kind.reads == "messages") or selection.left_out_by in ("status", "stage"):
        return selection
    kind, why_idle = rule.kind, None
    if kind.reads == "messages":
        why_idle = checker_module(kind.module).why_idle(rule, subject)
    elif not _reaches_further(selection, subject):
        if not rule.picks_files or subject.changed(rule):
            return selection
        why_idle = f"it is for {rule.argument('files')} files, and the change has none in its scope"
    if why_idle:
        return selection._replace(left_out_by="no-change", why_idle=why_idle)
    return when_reached(selection, task_classes)


def _reaches_further(selection: Selection, subject: Subject) -> bool:
    rule = selection.rule
    if not (selection.left_out_by or rule.picks_files):
        return False
    if rule.argument("every-commit"):
        return bool(checker_module("every_commit").reaches(rule, subject))
    return rule.kind.reaches_further and bool(checker_module(rule.kind.module).reaches(rule, subject))
