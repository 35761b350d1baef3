"""Putting past commits through the engine of `check`."""

import os
import re
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES, Rule
from flightrules.model.tree import Change, MemoryTree, Tree, overlay, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.ownership import policy_files
from flightrules.policy.resolve import Query, applicable
from flightrules.repo.history import BlobCache, CachedCommitTree, Commit
from flightrules.repo.repository import Repository
from flightrules.repo.workspace import Workspace, moment

_READ_AHEAD_BYTES = 32 * 2**20
_LOOKS_AT_THE_CHANGE = re.compile(rb"FLIGHTRULES_(FILES|BASE)|KRANZ_BASE_SHA|\bgit\b(?! (grep|ls-files))")


class Example(NamedTuple):
    commit: str
    subject: str
    path: str | None
    line: int | None
    message: str


class Replayed(NamedTuple):
    applied: list[str]
    blocked: dict[str, Example]
    not_evaluated: list[str]


@dataclass(frozen=True)
class Replay:
    repository: Repository
    pack: Pack
    """Holds only the rules to replay."""
    whole_pack: Pack
    task_classes: Sequence[str]
    own_files: Tree
    whole_tree_gates: frozenset[str] = frozenset()

    def batch(self, commits: Sequence[Commit], runner: Runner) -> Iterator[Replayed]:
        cache, now = BlobCache(self.repository, commits, _READ_AHEAD_BYTES), moment(None)
        # Pattern rules all run on every commit, each within its scope, so that their patterns are compiled once.
        searched = [rule for rule in self.pack.rules.values() if rule.kind.is_quick]
        for commit in commits:
            after = CachedCommitTree(self.repository.git, commit.id, cache)
            before = CachedCommitTree(self.repository.git, commit.parent, cache) if commit.parent else MemoryTree({})
            edits = {path: edit for path, edit in commit.edits.items() if not self.pack.is_paperwork(path)}
            change = Change(before, after, edits)
            query = Query(Paths(edits, change.submodules), now, CHECK_STAGES, self.task_classes)
            rules = [found.rule for found in applicable(self.pack, query)] if edits else []
            others = [rule for rule in rules if rule.mechanical and not rule.kind.is_quick]
            outcomes = evaluate([*searched, *others], self._subject(commit, change, others, runner)) if rules else {}
            failing = {r.id: found for r in rules if (found := outcomes.get(r.id)) and not found.held}
            blocked = {name: _example(commit, outcome) for name, outcome in failing.items()}
            yield Replayed([rule.id for rule in rules], blocked, [name for name in failing if failing[name].error])

    def _subject(self, commit: Commit, change: Change, rules: Sequence[Rule], runner: Runner) -> Subject:
        # A gate's own files are the working tree's, wherever that commit's differ.
        gates = any(rule.gate for rule in rules)
        differing = {*self.own_files.entries(), *change.after.entries(), *change.edits} if gates else ()
        return Subject(
            self.whole_pack,
            change,
            runner,
            self.own_files,
            upstream=differing,
            base_commit=commit.parent,
            head_commit=commit.id,
            whole_tree_gates=self.whole_tree_gates,
        )


def _example(commit: Commit, outcome: Outcome) -> Example:
    if outcome.error or not outcome.findings:
        return Example(commit.id, commit.subject, None, None, outcome.error or outcome.failure or "")
    first = outcome.findings[0]
    return Example(commit.id, commit.subject, first.path, first.line, first.text or first.message)


def with_gates(workspace: Workspace, replay: Replay, batches: Sequence[Sequence[Commit]]) -> Iterator[Replayed]:
    """In order and in one process, so that each gate moves one scratch tree along, a commit at a time."""
    pack, files = replay.whole_pack, workspace.repository.unignored()
    own = {
        rule.gate or "": policy_files(pack).own[rule.gate or ""].in_checkout(workspace.disk, files)
        for rule in replay.pack.rules.values()
    }
    whole_tree = set()
    for name, paths in own.items():
        gate = pack.gates[name]
        texts = [gate.command.encode(), *(blob.data for blob in read_files(workspace.disk, paths, MAX_FILE_BYTES))]
        if not gate.pass_files and not any(map(_LOOKS_AT_THE_CHANGE.search, texts)):
            whole_tree.add(name)
    own_files = overlay(MemoryTree({}), workspace.disk, {path for paths in own.values() for path in paths})
    replay = replace(replay, own_files=own_files, whole_tree_gates=frozenset(whole_tree))
    with Runner(replay.repository, remembers=True) as runner:
        for batch in batches:
            yield from replay.batch(batch, runner)


_worker: tuple[Replay, Runner]


def _start_worker(replay: Replay) -> None:
    global _worker
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # The parent stops handing out work; a batch finishes and cleans up.
    _worker = replay, Runner(replay.repository, remembers=True)


def _work(commits: Sequence[Commit]) -> list[Replayed]:
    return list(_worker[0].batch(commits, _worker[1]))


def on_every_core(replay: Replay, batches: Sequence[Sequence[Commit]]) -> Iterator[Replayed]:
    workers = min(len(batches), os.cpu_count() or 1)
    if workers < 2:
        with Runner(replay.repository, remembers=True) as runner:
            yield from (result for batch in batches for result in replay.batch(batch, runner))
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (replay,))
    try:
        yield from (result for results in pool.map(_work, batches) for result in results)
    finally:
        pool.shutdown(cancel_futures=True)
