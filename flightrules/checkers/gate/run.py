"""Running one gate on one tree, with its own files as the base has them."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from flightrules.checkers.gate.hidden_failures import hidden_failure
from flightrules.checkers.gate.outputs import Locator, read_findings
from flightrules.checkers.process import Finished, run_command
from flightrules.checkers.runner import cleared_environment
from flightrules.checkers.subject import Subject
from flightrules.model.content import WHOLE_FILE_BYTES
from flightrules.model.findings import MAX_FINDINGS, TOO_MANY, Finding
from flightrules.model.glob import names_a_file
from flightrules.model.reach import Paths
from flightrules.model.records import Gate
from flightrules.model.tree import REGULAR, Blob, Tree, blob_id, is_within, overlay, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.ownership import OwnFiles
from flightrules.pack.policy_files import policy_files
from flightrules.repo.git import LOCATING_VARIABLES
from flightrules.repo.trees import DiskTree

_BATCH_BYTES = 100_000


class GateRun(NamedTuple):
    status: int = 0
    findings: Sequence[Finding] = ()
    error: str | None = None
    output: str = ""
    stderr: str = ""
    in_scratch: bool = False
    converted: Mapping[str, bytes] = {}
    """The files with findings that the tool saw otherwise than git stores them."""


def _own_files(gate: Gate, subject: Subject) -> OwnFiles:
    own = policy_files(subject.pack).own[gate.name]
    return own if subject.base is subject.stored.after else own.following_links(subject.base)


def run_after(gate: Gate, subject: Subject, files: Sequence[str]) -> GateRun:
    tree, own = subject.stored.after, _own_files(gate, subject)
    if subject.base is not tree:
        tree = overlay(tree, subject.base, own.among({*subject.stored.edits, *subject.upstream}))
    in_place = tree is subject.stored.after and _disk_will_do(gate, subject, own)
    run = _run(gate, subject, tree, _still_there(files, own, tree), subject.linked.real_after, in_place)
    if gate.name in subject.whole_tree_gates:
        # A run may be large, so only this one and the one that it started from are kept.
        runs = subject.runner.recall(gate.name) or {}
        subject.runner.remember(
            gate.name, {subject.base_commit: runs.get(subject.base_commit), subject.head_commit: run}
        )
    return run


def _disk_will_do(gate: Gate, subject: Subject, own: OwnFiles) -> bool:
    """Whether the gate would see just the judged tree in the user's checkout."""
    # `git grep` misses a file that the index lacks. An installed tool that is handed its files does not.
    installed = all(any(is_within(script, folder) for folder in gate.borrow) for script in own.scripts)
    sees_all = subject.in_index or (
        gate.pass_files and installed and not re.search(r"\bgit\b|\$\{?FLIGHT", gate.command)
    )
    if not (subject.on_disk and sees_all) or subject.runner.hides_files:
        return False
    # There, the change's own attributes would decide which files git takes for binary.
    if any(path.rpartition("/")[2] == ".gitattributes" for path in (*subject.stored.edits, *subject.upstream)):
        return False
    return not (own.trusted and Paths(subject.runner.ignored_files).witness(own.trusted))


def _still_there(files: Sequence[str], own: OwnFiles, tree: Tree) -> list[str]:
    """Without the own files that the change added, and that were undone."""
    undone = own.among(files)
    absent = set(undone) - tree.find(undone).keys()
    return [path for path in files if path not in absent]


def run_before(gate: Gate, subject: Subject, files: Sequence[str]) -> GateRun:
    known: GateRun | None = (subject.runner.recall(gate.name) or {}).get(subject.base_commit)
    if known:
        return known  # The last change that was judged ended where this one starts.
    own = _own_files(gate, subject)
    tree = overlay(subject.stored.before, subject.base, own.among(subject.upstream))
    return _run(gate, subject, tree, _still_there(files, own, tree), subject.linked.real_before, in_place=False)


@contextmanager
def _place(gate: Gate, subject: Subject, tree: Tree, in_place: bool) -> Iterator[tuple[str, str]]:
    """The folder to run in, and the base commit as that folder knows it."""
    if in_place and subject.base_commit:
        yield subject.runner.repository.root, subject.base_commit
        return
    with subject.runner.pool.scratch() as scratch:
        if (base := subject.base_commit) is None:
            scratch.checkout(subject.stored.before, None)
            base = scratch.commit()
        scratch.checkout(tree, subject.head_commit or base, gate.borrow)
        scratch.convert(subject.base)
        yield scratch.root, base


def _run(
    gate: Gate, subject: Subject, tree: Tree, files: Sequence[str], aliases: Collection[str], in_place: bool
) -> GateRun:
    if gate.pass_files and not files:
        return GateRun()
    listing = f"{subject.runner.pool.folder()}/files"
    with open(listing, "wb") as file:
        file.write(b"".join(os.fsencode(path) + b"\0" for path in files))
    with _place(gate, subject, tree, in_place) as (root, base):
        env = cleared_environment([name for name in gate.env if name not in LOCATING_VARIABLES]) | {
            "PYTHONSAFEPATH": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "FLIGHTRULES_PACK_DIR": os.path.normpath(os.path.join(root, subject.pack.home(gate))),
            "FLIGHTRULES_BASE": base,
            "KRANZ_BASE_SHA": base,
            "FLIGHTRULES_FILES": listing,
        }
        deadline, cancelled = time.monotonic() + gate.timeout_secs, subject.runner.cancelled
        result = GateRun(in_scratch=root != subject.runner.repository.root)
        locator = Locator(root, {*tree.entries(), *aliases} if gate.output != "exit" else ())
        for batch in _batches(files) if gate.pass_files else [[]]:
            finished = run_command(
                subject.pack.command(gate),
                batch,
                cwd=root,
                env=env,
                deadline=deadline,
                cancelled=cancelled,
                keep_output=gate.output != "exit",
            )
            if (result := _with_batch(gate, result, finished, locator, _shell_scripts(gate, subject, tree))).error:
                return result
        return result._replace(converted=_converted(subject, root, tree, {finding.path for finding in result.findings}))


def _converted(subject: Subject, root: str, tree: Tree, paths: Collection[str]) -> dict[str, bytes]:
    """Those of the changed files whose lines a filter, such as git-crypt's, makes other than they are stored."""
    entries = {
        path: entry for path, entry in tree.find(subject.stored.edits.keys() & paths).items() if entry.mode in REGULAR
    }
    algorithm = subject.runner.repository.object_format
    on_disk = read_files(DiskTree(root, algorithm), entries, WHOLE_FILE_BYTES)
    return {
        blob.path: blob.data
        for blob in on_disk
        if blob.whole
        and entries[blob.path].oid not in (blob.oid, blob_id(blob.data.replace(b"\r\n", b"\n"), algorithm))
    }


def _shell_scripts(gate: Gate, subject: Subject, tree: Tree) -> Iterator[Blob]:
    scripts = policy_files(subject.pack).own[gate.name].scripts
    yield from read_files(
        tree, [path for path in scripts if path.endswith("sh") or not names_a_file(path)], MAX_FILE_BYTES
    )


def _batches(files: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path in files:
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(f"./{path}" if path[0] in "-@+" else path)  # Or the tool would take it for an option.
        size += len(path) + 10
    yield batch


def _with_batch(gate: Gate, so_far: GateRun, finished: Finished, locator: Locator, scripts: Iterable[Blob]) -> GateRun:
    root = locator.root
    result = so_far._replace(status=max(so_far.status, finished.status), stderr=so_far.stderr + finished.stderr)
    if finished.status or finished.cut_short:
        result = result._replace(output=finished.tail.replace(root + "/", ""))
    if finished.cut_short:
        limit = f" after {gate.timeout_secs} s" if finished.cut_short == "timed out" else ""
        return result._replace(error=f"gate `{gate.name}` {finished.cut_short}{limit}")
    if not finished.status and finished.stderr and (complaint := hidden_failure(gate.command, finished, scripts)):
        cause = f"exited with 0, but a program in it failed: {complaint[:200]} (if that is expected, add 2>/dev/null)"
        return result._replace(error=f"gate `{gate.name}` {cause}")
    if gate.output == "exit":
        return result
    try:
        findings = read_findings(gate.output, finished, locator)
    except ValueError as error:
        return result._replace(error=f"gate `{gate.name}` {error}", output=finished.tail.replace(root + "/", ""))
    if finished.status and not findings:
        return result._replace(error=f"gate `{gate.name}` exited with {finished.status}, and gave no readable finding")
    if len(so_far.findings) + len(findings) > MAX_FINDINGS:
        return result._replace(error=f"gate `{gate.name}`: {TOO_MANY}")
    return result._replace(findings=[*so_far.findings, *(finding for finding in findings if finding.path)])
