"""Running one gate on one tree."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from flightrules.checkers.gate import invocation
from flightrules.checkers.gate.hidden_failures import gave_up, hidden_failure, missing_program
from flightrules.checkers.gate.outputs import read_output
from flightrules.checkers.gate.reading import Reading
from flightrules.checkers.process import Finished, run_command
from flightrules.checkers.subject import Subject
from flightrules.model.content import WHOLE_FILE_BYTES
from flightrules.model.findings import Finding
from flightrules.model.glob import names_a_file
from flightrules.model.records import Gate
from flightrules.model.tree import REGULAR, Blob, Tree, blob_id, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.policy_files import policy_files
from flightrules.repo.trees import DiskTree


class GateRun(NamedTuple):
    status: int = 0
    findings: Sequence[Finding] = ()
    error: str | None = None
    output: str = ""
    stopped: str | None = None
    """Why the findings, which were read, are not all that there are."""
    unread: Mapping[str, str] = {}
    checked: Collection[str] | None = None
    """See `Reading` for both."""
    in_scratch: bool = False
    converted: Mapping[str, bytes] = {}
    """The files with findings that the tool saw otherwise than git stores them."""


def edits_attributes(subject: Subject) -> bool:
    """Then the change's own would decide which files git takes for binary."""
    return any(path.rpartition("/")[2] == ".gitattributes" for path in (*subject.stored.edits, *subject.upstream))


@contextmanager
def _place(gate: Gate, subject: Subject, tree: Tree, in_place: bool) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The root to run in, the base commit as that folder knows it, and the environment."""
    env = invocation.environment(gate, subject)
    if in_place and subject.base_commit:
        yield subject.runner.repository.root, subject.base_commit, env
        return
    with subject.runner.pool.scratch(worth_keeping=subject.base_commit is not None) as scratch:
        start = subject.head_commit or subject.base_commit or subject.stored.before
        head = scratch.checkout(tree, start, trusts_attributes=not edits_attributes(subject))
        scratch.convert(subject.base)
        yield scratch.root, subject.base_commit or head, scratch.borrow(invocation.borrowed(gate, subject), env)


def run_on(
    gate: Gate, subject: Subject, tree: Tree, files: Sequence[str], aliases: Collection[str], in_place: bool
) -> GateRun:
    """`aliases` are the paths that reach a file through a link."""
    if invocation.takes_files(gate) and not files:
        return GateRun()
    folder = subject.runner.pool.folder()
    with open(f"{folder}/files", "wb") as file:
        file.write(b"".join(os.fsencode(path) + b"\0" for path in invocation.as_arguments(gate, files)))
    with _place(gate, subject, tree, in_place) as (root, base, env):
        cwd = os.path.normpath(f"{root}/{gate.dir}")
        if not os.path.lexists(cwd):
            return GateRun()
        if gate.dir and not (os.path.isdir(cwd) and os.path.realpath(cwd).endswith(f"/{gate.dir}")):
            return GateRun(error=f"the `dir` of gate `{gate.name}`, {gate.dir}, is a file or a link")
        keeps_cache = gate.tool and gate.tool.keeps_cache
        env |= {
            "FLIGHTRULES_PACK_DIR": os.path.normpath(os.path.join(root, subject.pack.home(gate))),
            "FLIGHTRULES_BASE": base,
            "KRANZ_BASE_SHA": base,
            "FLIGHTRULES_FILES": f"{folder}/files",
            "FLIGHTRULES_CACHE": f"{root}-{gate.preset}" if keeps_cache else f"{folder}/cache",
        }
        reading = Reading(gate, root, lambda: {*tree.entries(), *aliases}, claimed_codes(gate, subject))
        result = GateRun(in_scratch=root != subject.runner.repository.root)
        deadline = time.monotonic() + gate.timeout_secs
        for batch in invocation.batches(gate, files):
            finished = run_command(
                invocation.command(gate, subject),
                batch,
                cwd=cwd,
                env=env,
                deadline=deadline,
                cancelled=subject.runner.cancelled,
                keep_output=gate.gives_findings,
            )
            reading.given = len(batch)
            error = _read_batch(gate, finished, reading, _shell_scripts(gate, subject, tree))
            result = result._replace(status=max(result.status, finished.status))
            if finished.status or error or reading.stopped:
                result = result._replace(output=_readable_tail(gate, finished).replace(root + "/", ""))
            if error:
                return result._replace(error=f"gate `{gate.name}` {error}")
        converted = _converted(subject, root, tree, {finding.path for finding in reading.findings})
    result = result._replace(findings=reading.findings, stopped=reading.stopped, unread=reading.unread)
    return result._replace(checked=reading.checked, converted=converted)


def claimed_codes(gate: Gate, subject: Subject) -> tuple[str, ...]:
    return tuple(code for rule in subject.pack.rules.values() if rule.gate == gate.name for code in rule.codes)


def _readable_tail(gate: Gate, finished: Finished) -> str:
    """A preset's standard output is for a program."""
    return (finished._replace(stdout="") if gate.tool and finished.stderr.strip() else finished).tail


def _read_batch(gate: Gate, finished: Finished, reading: Reading, scripts: Iterable[Blob]) -> str | None:
    """Returns why the gate gave no answer, if it did not."""
    if finished.cut_short:
        return finished.cut_short + (f" after {gate.timeout_secs} s" if finished.cut_short == "timed out" else "")
    if complaint := missing_program(finished):
        return f"could not start a program: {complaint[:200]}; install it or, if that is expected, add 2>/dev/null"
    if not finished.status and finished.stderr and (complaint := hidden_failure(gate.command, finished, scripts)):
        return f"exited with 0, but a program in it failed: {complaint[:200]} (if that is expected, add 2>/dev/null)"
    if not gate.gives_findings:
        return None
    printed = reading.printed
    try:
        read_output(gate.tool.output if gate.tool else gate.output, finished, reading)
    except ValueError as error:
        return str(error)
    if finished.status and reading.printed == printed:
        return f"exited with {finished.status}, and gave no readable finding"
    if gate.tool and finished.status not in gate.tool.statuses:
        reading.stopped = reading.stopped or f"it exited with {finished.status}"
    reading.stopped = reading.stopped or gave_up(finished)
    return None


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
