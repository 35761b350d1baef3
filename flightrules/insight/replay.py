"""Putting past commits through the engine of `check`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from flightrules.checkers.applying import select_for
from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES, Rule
from flightrules.model.tree import Change, MemoryTree, Tree, overlay, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.policy_files import policy_files
from flightrules.policy.resolve import Query, applicable, only_selected
from flightrules.repo.commits import own_commits
from flightrules.repo.cores import on_every_core
from flightrules.repo.history import BlobCache, Commit, as_change
from flightrules.repo.repository import Repository
from flightrules.repo.workspace import Workspace, moment

_READ_AHEAD_BYTES = 32 * 2**20
_REQUEST_NUMBER = re.compile(r" \(#\d+\)\Z")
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
        edits = (edit for commit in commits for edit in commit.edits.values())
        blobs, now = BlobCache(self.repository, edits, _READ_AHEAD_BYTES), moment(None)
        # Quick rules all run on every commit, each within its scope, so that their patterns are compiled once.
        quick = [rule for rule in self.pack.rules.values() if rule.kind.is_quick]
        links = self.repository.tree(commits[0].parent).links() if commits[0].parent else {}
        for commit in commits:
            subject = self._subject(commit, as_change(self.repository, commit, blobs, links), runner)
            links = subject.stored.after.links()
            rules = self._applying(subject, now)
            others = [rule for rule in rules if rule.mechanical and not rule.kind.is_quick]
            try:
                outcomes = evaluate([*quick, *others], subject) if rules else {}
            except FlightRulesError:
                outcomes = {rule.id: _alone(rule, subject) for rule in rules if rule.mechanical}
            failing = {r.id: outcome for r in rules if (outcome := outcomes.get(r.id)) and not outcome.held}
            blocked = {name: _example(commit, outcome.without_secrets()) for name, outcome in failing.items()}
            yield Replayed([rule.id for rule in rules], blocked, [name for name in failing if failing[name].error])

    def _applying(self, subject: Subject, at: str) -> list[Rule]:
        try:
            selected = only_selected(select_for(subject, self.pack, at, self.task_classes))
        except FlightRulesError as error:
            _require_unreadable(error)
            selected = applicable(self.pack, Query(Paths(subject.stored.edits), at, CHECK_STAGES, self.task_classes))
        return [one.rule for one in selected]

    def _subject(self, commit: Commit, change: Change, runner: Runner) -> Subject:
        commits = cache(partial(own_commits, self.repository, [commit.id], commit.parent))

        def title() -> str | None:
            """A squashed request leaves its title as the subject. A merge does not say what it was."""
            return None if len(commits()[-1].parents) > 1 else _REQUEST_NUMBER.sub("", commit.subject)

        subject = Subject(
            self.whole_pack,
            change,
            runner,
            change.before,
            (),
            commit.parent,
            commit.id,
            proposed=self.whole_pack,
            commits=commits,
            title=title,
        )
        if not any(rule.gate for rule in self.pack.rules.values()):
            return subject
        # A gate's own files are the working tree's, wherever that commit's differ.
        differing = {*self.own_files.entries(), *change.after.entries(), *change.edits}
        owned = {path for own in policy_files(self.whole_pack).own.values() for path in own.among(differing)}
        base = overlay(change.before, self.own_files, owned.union(self.own_files.entries()))
        return replace(subject, base=base, upstream=differing, whole_tree_gates=self.whole_tree_gates)


def _require_unreadable(error: FlightRulesError) -> None:
    """A partial or damaged clone spoils only the commits that need what it lacks. Any other failure ends the run."""
    if any(problem.code not in ("unreadable", "git-failed") for problem in error.problems):
        raise error


def _alone(rule: Rule, subject: Subject) -> Outcome:
    """So that a file which cannot be read costs only the rules that read it."""
    try:
        return evaluate([rule], subject)[rule.id]
    except FlightRulesError as error:
        _require_unreadable(error)
        return Outcome(error=str(error.problems[0]))


def _example(commit: Commit, outcome: Outcome) -> Example:
    if outcome.error or not outcome.findings:
        return Example(commit.id, commit.subject, None, None, outcome.error or outcome.failure or "")
    first = next(iter(outcome.findings))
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
        if not (gate.pass_files or gate.tool) and not any(map(_LOOKS_AT_THE_CHANGE.search, texts)):
            whole_tree.add(name)
    own_files = overlay(MemoryTree({}), workspace.disk, {path for paths in own.values() for path in paths})
    replay = replace(replay, own_files=own_files, whole_tree_gates=frozenset(whole_tree))
    with Runner(replay.repository, remembers=True) as runner:
        for batch in batches:
            yield from replay.batch(batch, runner)


def without_gates(replay: Replay, batches: Sequence[Sequence[Commit]]) -> Iterator[Replayed]:
    with Runner(replay.repository, remembers=True) as runner:
        for results in on_every_core(lambda batch: list(replay.batch(batch, runner)), batches):
            yield from results
