"""`standards backtest`: what the working tree's rules would have blocked. Each commit goes through `check`'s engine."""

import os
import re
import signal
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flightrules.evaluate.engine import CHECK_STAGES, evaluate
from flightrules.evaluate.outcome import Outcome
from flightrules.evaluate.runner import Progress, Runner
from flightrules.evaluate.subject import Subject
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope
from flightrules.model.records import Pack, Rule
from flightrules.model.scope import Paths
from flightrules.model.text import count, nearest
from flightrules.model.tree import Change, MemoryTree, Tree, overlay, read_files
from flightrules.ops.workspace import StrPath, Workspace, moment
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.ownership import policy_files
from flightrules.policy.resolve import Query, applicable
from flightrules.repo.base import Base, unshallow_command
from flightrules.repo.history import BlobCache, CachedCommitTree, Commit, history
from flightrules.repo.repository import Repository

MOST_EXAMPLES = 5
_COMMITS_A_BATCH = 125
_FEWEST_A_BATCH = 25
_READ_AHEAD_BYTES = 32 * 2**20
_LOOKS_AT_THE_CHANGE = re.compile(rb"FLIGHTRULES_(FILES|BASE)|KRANZ_BASE_SHA|\bgit\b(?! (grep|ls-files))")


class Example(NamedTuple):
    commit: str
    subject: str
    path: str | None
    line: int | None
    message: str


class RuleHistory(NamedTuple):
    rule: Rule
    applied: int
    blocked: int | None
    """As an enforced MUST, so also where it could not be evaluated. None where no program can say."""
    not_evaluated: int
    examples: Sequence[Example]
    blocked_commits: Sequence[str]


@dataclass(frozen=True)
class Backtest:
    pack: Pack
    base: Base
    changes: int
    rules: Sequence[RuleHistory]
    problems: Sequence[Problem]

    def to_json(self) -> Json:
        rules = [
            {"id": found.rule.id, "revision": found.rule.revision, "applied": found.applied, "blocked": found.blocked}
            | {"notEvaluated": found.not_evaluated, "blockedCommits": list(found.blocked_commits)}
            | {"examples": [example._asdict() for example in found.examples]}
            for found in self.rules
        ]
        return envelope(
            self.problems, digest=self.pack.digest, base=self.base.to_json(), changes=self.changes, rules=rules
        )


class _Replayed(NamedTuple):
    applied: list[str]
    blocked: dict[str, Example]
    not_evaluated: list[str]


@dataclass(frozen=True)
class _Replay:
    repository: Repository
    pack: Pack
    """Holds only the rules to replay."""
    whole_pack: Pack
    task_classes: Sequence[str]
    own_files: Tree
    whole_tree_gates: frozenset[str] = frozenset()

    def batch(self, commits: Sequence[Commit], runner: Runner) -> Iterator[_Replayed]:
        cache, now = BlobCache(self.repository, commits, _READ_AHEAD_BYTES), moment(None)
        # Pattern rules all run on every commit, each within its scope, so that their patterns are compiled once.
        searched = [rule for rule in self.pack.rules.values() if rule.checker in ("forbid-pattern", "require-pattern")]
        for commit in commits:
            after = CachedCommitTree(self.repository.git, commit.id, cache)
            before = CachedCommitTree(self.repository.git, commit.parent, cache) if commit.parent else MemoryTree({})
            edits = {path: edit for path, edit in commit.edits.items() if not self.pack.is_paperwork(path)}
            change = Change(before, after, edits)
            query = Query(Paths(edits, change.submodules), now, CHECK_STAGES, self.task_classes)
            rules = [found.rule for found in applicable(self.pack, query)] if edits else []
            others = [rule for rule in rules if rule.gate or rule.checker == "require-change"]
            outcomes = evaluate([*searched, *others], self._subject(commit, change, others, runner)) if rules else {}
            failing = {r.id: found for r in rules if (found := outcomes.get(r.id)) and (found.violated or found.error)}
            blocked = {name: _example(commit, outcome) for name, outcome in failing.items()}
            yield _Replayed([rule.id for rule in rules], blocked, [name for name in failing if failing[name].error])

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


def backtest(
    names: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    last: int = 100,
    pack: StrPath | None = None,
    against: str | None = None,
    task_class: str | None = None,
    progress: Progress | None = None,
) -> Backtest:
    """Replay some rules or RFCs, or all that are not retired, over the last changes on the base."""
    workspace = Workspace(repo, pack)
    loaded, base, repository = workspace.require_working().require(), workspace.base(against), workspace.repository
    chosen = _chosen(loaded, names)
    commits, problems = history(repository, base.commit, most=last), list(base.notes)
    if commits[-1].parent is None and repository.is_shallow:
        commits.pop()  # It would seem to add every file.
        message = f"this clone is shallow, so only {count(len(commits), 'change')} could be replayed"
        problems.append(Problem("no-merge-base", message, fix=unshallow_command()).as_warning())
    oldest_first = commits[::-1]
    size = min(_COMMITS_A_BATCH, max(_FEWEST_A_BATCH, len(commits) // (os.cpu_count() or 1) + 1))
    batches = [oldest_first[start : start + size] for start in range(0, len(commits), size)]
    live = loaded.with_drafts_approved()
    passes = []
    for gated in (False, True):
        if rules := {rule.id: rule for rule in chosen if bool(rule.gate) == gated}:
            replay = _Replay(repository, replace(live, rules=rules), live, [task_class or ""], MemoryTree({}))
            results = _with_gates(workspace, replay, batches) if gated else _on_every_core(replay, batches)
            passes.append(list(_reporting(results, "backtest", len(commits), progress)))
    return Backtest(loaded, base, len(commits), _tally(chosen, passes), problems)


def _chosen(pack: Pack, names: Sequence[str]) -> list[Rule]:
    for name in names:
        if name not in pack.sources:
            close = nearest(name, pack.sources)
            raise FlightRulesError(
                Problem("unknown-rule", f"the pack has no RFC or rule {name}", fix=close and f"did you mean {close}?")
            )
    live = (rule for rule in pack.rules.values() if pack.status(rule) != "retired")
    return [rule for rule in live if not names or rule.id in names or rule.rfc in names]


def _reporting(results: Iterable[_Replayed], title: str, total: int, progress: Progress | None) -> Iterator[_Replayed]:
    for done, result in enumerate(results, 1):
        if progress:
            progress(title, done, total)
        yield result


def _with_gates(workspace: Workspace, replay: _Replay, batches: Sequence[Sequence[Commit]]) -> Iterator[_Replayed]:
    """In order and in one process, so that each gate moves one scratch tree along, a commit at a time."""
    pack, files = replay.whole_pack, workspace.repository.unignored()
    own = {rule.gate or "": policy_files(pack).own[rule.gate or ""].among(files) for rule in replay.pack.rules.values()}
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


_worker: tuple[_Replay, Runner]


def _start_worker(replay: _Replay) -> None:
    global _worker
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # The parent stops handing out work; a batch finishes and cleans up.
    _worker = replay, Runner(replay.repository, remembers=True)


def _work(commits: Sequence[Commit]) -> list[_Replayed]:
    return list(_worker[0].batch(commits, _worker[1]))


def _on_every_core(replay: _Replay, batches: Sequence[Sequence[Commit]]) -> Iterator[_Replayed]:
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


def _tally(rules: Sequence[Rule], passes: Sequence[Sequence[_Replayed]]) -> list[RuleHistory]:
    applied: Counter[str] = Counter()
    unsure: Counter[str] = Counter()
    blocked = defaultdict(list)
    for replayed in (replayed for results in passes for replayed in reversed(results)):
        applied.update(replayed.applied)
        unsure.update(replayed.not_evaluated)
        for name, example in replayed.blocked.items():
            blocked[name].append(example)
    return [
        RuleHistory(
            rule,
            applied[rule.id],
            len(blocked[rule.id]) if rule.mechanical else None,
            unsure[rule.id],
            blocked[rule.id][:MOST_EXAMPLES],
            [example.commit for example in blocked[rule.id]],
        )
        for rule in rules
    ]
