"""What a gate is run on for each side of a change: that side's tree, with the gate's own files as the base has them."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from flightrules.checkers.gate import invocation
from flightrules.checkers.gate.kept_results import kept_or_run
from flightrules.checkers.gate.run import GateRun, edits_attributes, run_on
from flightrules.checkers.subject import Subject
from flightrules.model.reach import Paths
from flightrules.model.records import Gate
from flightrules.model.tree import Tree, is_within, overlay
from flightrules.pack.ownership import OwnFiles
from flightrules.pack.policy_files import policy_files


def own_files(gate: Gate, subject: Subject) -> OwnFiles:
    own = policy_files(subject.pack).own[gate.name]
    if subject.base is subject.stored.after or not (subject.stored.edits or subject.upstream):
        return own
    return subject.once((own_files, gate.name), lambda: own.widened(subject.base))


def edited_own_files(gate: Gate, subject: Subject) -> list[str]:
    """By the base's account of them."""
    change = subject.stored
    if subject.base is change.after:
        return []
    return own_files(gate, subject).differing(change.before, change.after, change.edits.keys() - subject.copies)


def _as_trusted(gate: Gate, subject: Subject, tree: Tree, *, is_before: bool) -> tuple[Tree, list[str]]:
    """The tree to run on, and the paths in which it is not the side's own."""
    if subject.base is tree:
        return tree, []
    own, change = own_files(gate, subject), subject.stored
    accepted = subject.accepted.get(gate.name, ())
    edited = () if is_before else change.edits.keys() - subject.copies
    if restored := own.differing(tree, subject.base, {*subject.upstream, *edited}.difference(accepted)):
        tree = own.laid_over(tree, subject.base, restored)
    # What a stricter configuration finds in the old code is old.
    if adopted := own.among(accepted) if is_before else []:
        tree = own.laid_over(tree, change.after, adopted)
    if reverted := [path for path in subject.reverted if not is_before or path in subject.upstream]:
        tree = overlay(tree, subject.base, reverted)
    return tree, [*restored, *adopted, *reverted]


def _still_there(files: Sequence[str], swapped: Collection[str], tree: Tree) -> list[str]:
    absent = set(swapped) - tree.find(swapped).keys()
    return [path for path in files if path not in absent]


def _outside(run: GateRun, swapped: Collection[str]) -> GateRun:
    """Without the findings in files whose lines were another version's."""
    return run._replace(findings=[one for one in run.findings if one.path not in swapped]) if swapped else run


def run_after(gate: Gate, subject: Subject, files: Sequence[str]) -> GateRun:
    if subject.on_disk and policy_files(subject.pack).own[gate.name].scopes:
        subject.runner.start_listing_ignored()
    tree, swapped = _as_trusted(gate, subject, subject.stored.after, is_before=False)
    in_place = not swapped and _disk_will_do(gate, subject)
    run = run_on(gate, subject, tree, _still_there(files, swapped, tree), subject.linked.real_after, in_place)
    if gate.name in subject.whole_tree_gates:
        # A run may be large, so only this one and the one that it started from are kept.
        runs = subject.runner.recall(gate.name) or {}
        subject.runner.remember(
            gate.name, {subject.base_commit: runs.get(subject.base_commit), subject.head_commit: run}
        )
    return _outside(run, set(swapped))


def run_before(gate: Gate, subject: Subject, files: Sequence[str]) -> GateRun:
    known: GateRun | None = (subject.runner.recall(gate.name) or {}).get(subject.base_commit)
    if known and gate.name in subject.whole_tree_gates:
        return known  # The last change that was judged ended where this one starts.
    tree, swapped = _as_trusted(gate, subject, subject.stored.before, is_before=True)
    files = _still_there(files, swapped, tree)
    run = partial(run_on, gate, subject, tree, files, subject.linked.real_before, in_place=False)
    return kept_or_run(gate, subject, tree, files, run)


def _disk_will_do(gate: Gate, subject: Subject) -> bool:
    """Whether the gate would see just the judged tree in the user's checkout, and leave it as it is."""
    own, folders = own_files(gate, subject), invocation.tool_folders(gate)
    # `git grep` misses a file that the index lacks. An installed tool that is handed its files does not.
    installed = all(any(is_within(script, folder) for folder in folders) for script in own.scripts)
    handed_files = gate.pass_files and installed and not re.search(r"\bgit\b|\$\{?FLIGHT", gate.command)
    if not (subject.on_disk and (subject.in_index or gate.tool or handed_files)) or subject.runner.hides_files:
        return False
    if edits_attributes(subject) or (gate.tool and gate.tool.keeps_cache):
        return False
    return not (own.scopes and _has_ignored_configuration(own, subject.runner.ignored))


def _has_ignored_configuration(own: OwnFiles, ignored: list[str]) -> bool:
    folders = tuple(path for path in ignored if path.endswith("/"))
    aimed_at = (f"{glob.prefix}/" for scope in own.scopes for glob in scope.added)
    files = Paths(f"{path}any" if path.endswith("/") else path for path in ignored)
    return any(prefix.startswith(folders) for prefix in aimed_at) or any(map(files.witness, own.scopes))
