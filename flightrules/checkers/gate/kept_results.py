"""A preset's result on the base, kept for the next check. Its key holds all that we can tell it depends on."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob

from flightrules.checkers.gate import invocation
from flightrules.checkers.gate.run import GateRun, claimed_codes
from flightrules.checkers.process import run_command
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding
from flightrules.model.problem import FlightRulesError
from flightrules.model.records import Gate
from flightrules.model.text import content_hash
from flightrules.model.tree import Tree, layers
from flightrules.repo.files import write_atomically
from flightrules.repo.kept import kept_folder, may_keep_things
from flightrules.repo.trees import CommitTree

_MOST_KEPT = 40


def kept_or_run(gate: Gate, subject: Subject, tree: Tree, files: Sequence[str], run: Callable[[], GateRun]) -> GateRun:
    file = None
    with suppress(OSError, ValueError, TypeError):
        if key := _key(gate, subject, tree, files):
            file = f"{kept_folder(subject.runner.repository, 'results')}/{key}.json"
            with open(file, "rb") as opened:
                kept = GateRun(**json.load(opened))
            return kept._replace(findings=[Finding(*row) for row in kept.findings])
    result = run()
    if file and not (result.error or result.stopped or result.converted):
        with suppress(OSError, FlightRulesError):
            write_atomically(file, json.dumps(result._replace(checked=None)._asdict()).encode())
            for stale in sorted(os.scandir(os.path.dirname(file)), key=os.path.getmtime)[:-_MOST_KEPT]:
                os.unlink(stale)
    return result


def _key(gate: Gate, subject: Subject, tree: Tree, files: Sequence[str]) -> str | None:
    repository, (bottom, laid) = subject.runner.repository, layers(tree)
    if not (gate.tool and isinstance(bottom, CommitTree) and may_keep_things(repository)) or subject.runner.remembers:
        return None
    env = invocation.environment(gate, subject)
    asked = run_command(
        f"{invocation.program(gate, subject)} {gate.tool.version}",
        cwd=f"{repository.root}/{gate.dir}",
        env=env,
        deadline=time.monotonic() + gate.timeout_secs,
        cancelled=subject.runner.cancelled,
        keep_output=True,
    )
    if asked.status or asked.cut_short:
        return None

    from importlib.metadata import version

    folders = [f"{repository.root}/{folder}" for folder in invocation.borrowed(gate, subject)]
    trees = [bottom.commit, subject.base_commit, sorted(laid.items()), files if invocation.takes_files(gate) else []]
    declared = [
        gate._replace(timeout_secs=0),
        gate.tool,
        invocation.command(gate, subject),
        claimed_codes(gate, subject),
    ]
    return content_hash([version("flightrules"), trees, declared, asked.stdout, env, list(_installed(folders, env))])


def _installed(borrowed: Sequence[str], env: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """When a package or a program was last added, removed or replaced. A type checker's answer depends on them."""
    programs = env.get("PATH", "").split(os.pathsep)
    patterns = [f"{escape(folder)}/{inside}" for folder in borrowed for inside in ("", "*", "@*/*")]
    patterns += [f"{escape(folder)}/{near}" for folder in programs if folder for near in ("", "../lib/*/site-packages")]
    for path in sorted({path for pattern in patterns for path in glob(pattern)}):
        yield path, os.lstat(path).st_mtime_ns
