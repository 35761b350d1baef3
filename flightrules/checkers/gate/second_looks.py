"""Further runs of a gate, for a change that edits what the gate is made of. They can only add a refusal."""

import posixpath
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from flightrules.checkers.gate.invocation import its_files
from flightrules.checkers.gate.sides import edited_own_files, own_files
from flightrules.checkers.subject import Subject
from flightrules.model.content import WHOLE_FILE_BYTES
from flightrules.model.findings import Outcome, by_place
from flightrules.model.records import Gate, Rule
from flightrules.model.text import content_hash, some
from flightrules.model.tree import REGULAR, Change, Edit, MemoryTree, Tree, overlay, read_files

Check = Callable[[Subject], dict[str, Outcome]]
"""Evaluates the gate's rules, and says of each failure whether it is there without the change too."""


def contested_files(gate: Gate, subject: Subject) -> dict[str, str]:
    """What `attest --gate` binds: a hash of the change's version of each file that would be the base's."""
    change, own = subject.stored, own_files(gate, subject)
    if not (edited := [*edited_own_files(gate, subject), *_named(gate, subject, change.edits)]):
        return {}
    # The new configuration may import more than the old one did.
    wider = own.widened(change.after)
    paths = sorted({*edited, *wider.differing(change.before, change.after, change.edits)})
    states = wider.states(change.after, paths)
    return {path: content_hash(states.get(path))[:32] for path in paths}


def _named(gate: Gate, subject: Subject, paths: Iterable[str]) -> list[str]:
    return sorted(subject.base.find(own_files(gate, subject).named_among(paths)))


def look_again(
    rules: Sequence[Rule], subject: Subject, outcomes: dict[str, Outcome], check: Check
) -> dict[str, Outcome]:
    gate = subject.pack.gates[rules[0].gate or ""]
    if subject.base is subject.stored.after or gate.name in subject.accepted:
        return outcomes
    edited, refusing = edited_own_files(gate, subject), []
    if not all(outcome.held for outcome in outcomes.values()):
        refusing = edited
    named = _named(gate, subject, {*subject.stored.edits, *subject.upstream})
    judged = {path for rule in rules if named or edited for path in subject.changed(rule)}
    # A command may name both its script and what that checks, and a rule's scope is the best sign of which is which.
    for reverted in dict.fromkeys([tuple(named), tuple(path for path in named if path not in judged)]):
        if reverted and subject.change.edits.keys() - reverted and any(one.held for one in outcomes.values()):
            for name, outcome in check(replace(subject, reverted=reverted, whole_tree_gates=())).items():
                if outcomes[name].held and not (outcome.held or outcome.broken_at_base):
                    outcomes[name], refusing = outcome, [*edited, *reverted]
    if refusing:
        attest = f"flightrules standards attest --gate {shlex.quote(gate.name)} --reason 'WHY'"
        note = f"the gate ran with the base's {some(refusing)}; an approver can accept the change's: {attest}"
        outcomes |= {name: one._replace(notes=(*one.notes, note)) for name, one in outcomes.items() if not one.held}
    if checked := its_files(gate, subject.stored.after, subject.stored.news(sorted(judged.intersection(edited)))):
        originals = {_copy_name(path): path for path in checked}
        for name, outcome in check(_with_copies(subject, originals)).items():
            outcomes[name] = _with_own_files(outcomes[name], outcome, originals)
    return outcomes


def _copy_name(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, f"copy_of_{name}")


def _with_copies(subject: Subject, originals: Mapping[str, str]) -> Subject:
    """The gate runs with the base's own files, so the change's versions are checked under other names beside them."""
    change = subject.stored

    def beside(tree: Tree, source: Tree) -> Tree:
        regular = [path for path, entry in source.find(originals.values()).items() if entry.mode in REGULAR]
        files = {
            _copy_name(blob.path): b"".join(blob.chunks()) for blob in read_files(source, regular, WHOLE_FILE_BYTES)
        }
        return overlay(tree, MemoryTree(files), originals)

    before, after = beside(change.after, change.before), beside(change.after, change.after)
    olds, news = before.find(originals), after.find(originals)
    stored = Change(before, after, {path: Edit(olds.get(path), news.get(path)) for path in sorted(originals)})
    upstream = {*subject.upstream, *change.edits}.difference(originals)
    return replace(
        subject,
        stored=stored,
        upstream=upstream,
        copies=set(originals),
        on_disk=False,
        audit=False,
        whole_tree_gates=(),
    )


def _with_own_files(outcome: Outcome, of_copies: Outcome, originals: Mapping[str, str]) -> Outcome:
    if found := [one._replace(path=originals[one.path]) for one in of_copies.findings if one.path in originals]:
        return outcome._replace(findings=sorted([*outcome.findings, *found], key=by_place))
    if outcome.held and of_copies.failure and not of_copies.broken_at_base:
        note = f"it fails on the change's own {some(originals.values())}, which it was given as {some(originals)}"
        return of_copies._replace(notes=(note,))
    return outcome
