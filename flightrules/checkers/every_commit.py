"""`every-commit`: what a commit of the change added, and is gone from its result. Git keeps that all the same."""

import importlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from flightrules.checkers.known_code import MARGIN, KnownCode, code_of
from flightrules.checkers.runner import Runner
from flightrules.checkers.side import Side
from flightrules.checkers.subject import Subject
from flightrules.model.commits import IN_HISTORY, OwnCommit
from flightrules.model.content import Lines
from flightrules.model.findings import MAX_FINDINGS, TOO_MANY, Finding, Findings, Outcome, by_place, described, rule_of
from flightrules.model.hunks import FileChange
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.text import some
from flightrules.model.tree import REGULAR, Edit, Entry, Tree
from flightrules.repo.commits import TOO_SHALLOW
from flightrules.repo.history import BlobCache, CachedCommitTree

_READ_AHEAD_BYTES = 32 * 2**20
_REWRITE = "rewrite the branch without it (`git rebase -i`), and revoke a secret that was pushed"


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    with Runner(subject.runner.repository, remembers=True) as runner:
        outcomes = _Search(rules, subject, runner).outcomes()
    if subject.unseen_commits:
        return {name: outcome._replace(error=TOO_SHALLOW) for name, outcome in outcomes.items()}
    return outcomes


def reaches(rule: Rule, subject: Subject) -> bool:
    """A file that was added and deleted again is in no diff."""
    return bool(subject.unseen_commits) or any(_superseded(rule, commit, subject) for commit in subject.commits())


def bound(rule: Rule, subject: Subject) -> list[FileChange]:
    """For a waiver that cannot list findings: each version that only the history holds."""
    versions = {
        f"{path} was {entry.oid}"
        for commit in subject.commits()
        for path, entry in _superseded(rule, commit, subject).items()
    }
    facts = (*sorted(versions), *subject.unseen_commits)
    return [FileChange("earlier commits", facts, (), None)] if facts else []


def _superseded(rule: Rule, commit: OwnCommit, subject: Subject) -> dict[str, Entry]:
    """The files in scope as a commit wrote them, unless the result has them so."""
    files = {}
    for path in subject.judged_in_history(rule, Paths(commit.files).select([rule.scope])):
        written, edit = commit.files[path].new, subject.stored.edits.get(path)
        if written and written.mode in REGULAR and not (edit and edit.new and edit.new.oid == written.oid):
            files[path] = written
    return files


@dataclass
class _Version(Side):
    """Some files as any one tree has them."""

    source: Tree | None = None

    @property
    def tree(self) -> Tree:
        return self.source or super().tree


class _InFile(NamedTuple):
    path: str
    key: str
    """A rule's ID, or the key of its doubts."""
    findings: Findings
    lines: Lines


class _Search:
    def __init__(self, rules: Sequence[Rule], subject: Subject, runner: Runner) -> None:
        self._rules, self._subject = {rule.id: rule for rule in rules}, subject
        self._remembering = replace(subject, runner=runner)
        self._checker = importlib.import_module(f"flightrules.checkers.{rules[0].kind.module}")
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        self._causes: dict[str, list[str]] = defaultdict(list)
        self._skipped: dict[str, set[str]] = defaultdict(set)
        self._settled: set[tuple[str, str]] = set()
        """The code that needs no second look, by key."""

    def outcomes(self) -> dict[str, Outcome]:
        subject = self._subject
        versions = [
            (commit, {name: _superseded(rule, commit, subject) for name, rule in self._rules.items()})
            for commit in subject.commits()
        ]
        entries = (entry for _, by_rule in versions for files in by_rule.values() for entry in files.values())
        if edits := [Edit(None, entry) for entry in entries]:
            cache = BlobCache(subject.runner.repository, edits, _READ_AHEAD_BYTES)
            for commit, by_rule in versions:
                self._look_at(commit, by_rule, cache)
        return {name: self._outcome(name) for name in self._rules}

    def _outcome(self, name: str) -> Outcome:
        if len(self._findings[name]) > MAX_FINDINGS:
            return Outcome(error=TOO_MANY)
        error = some(self._causes[name], 3) or None
        return Outcome(sorted(self._findings[name], key=by_place), error=error, skipped=sorted(self._skipped[name]))

    def _look_at(self, commit: OwnCommit, judged: Mapping[str, Mapping[str, Entry]], cache: BlobCache) -> None:
        git = self._subject.runner.repository.git
        entries = {path: entry for files in judged.values() for path, entry in files.items()}
        version = _Version(self._remembering, entries, source=CachedCommitTree(git, commit.id, cache))
        parents = [
            self._version(CachedCommitTree(git, parent, cache), {p: one.olds[nth] for p, one in commit.files.items()})
            for nth, parent in enumerate(commit.parents)
        ]
        inherited = KnownCode(one[1:] for parent in parents for one in self._found_in(parent))
        for path, key, findings, lines in self._found_in(version):
            name = rule_of(key)
            if path not in judged.get(name, ()) or len(self._findings[name]) > MAX_FINDINGS:
                continue
            # A doubt about a whole file has no code to recognise.
            gone = [one for one in findings if not one.lines or self._is_gone(key, code_of(one, lines), inherited)]
            if key != name:
                self._causes[name] += [f"in {commit.name}, {one.place} {one.message}" for one in gone[:1]]
                continue
            message = f"{commit.name} added this, and the history keeps it although it is gone now; {_REWRITE}"
            shown = described(gone, lines, exact=self._rules[name].waivable)
            self._findings[name] += [one._replace(message=message, code=IN_HISTORY) for one in shown]
        for name, files in judged.items():
            self._skipped[name].update(path for path in version.skipped if path in files)
            self._causes[name] += [f"in {commit.name}, {why}" for p, why in version.unreadable.items() if p in files]

    def _is_gone(self, key: str, code: str, inherited: KnownCode) -> bool:
        """Whether a commit added it, and neither end of the change has it. It is asked once of each piece of code."""
        if (key, code) in self._settled:
            return False
        self._settled.add((key, code))
        return not (self._at_either_end.has(key, code) or inherited.has(key, code))

    @cached_property
    def _at_either_end(self) -> KnownCode:
        change = self._subject.stored
        scopes = [rule.scope for rule in self._rules.values()]
        paths = Paths({*change.edits, *(path for one in self._subject.commits() for path in one.files)}).select(scopes)
        ends = (self._version(tree, tree.find(paths)) for tree in (change.before, change.after))
        return KnownCode(one[1:] for end in ends for one in self._found_in(end) if self._judges(one))

    def _judges(self, one: _InFile) -> bool:
        """What was moved to where the rule does not look has been judged nowhere."""
        rule, exemptions = self._rules[rule_of(one.key)], self._subject.exemptions
        return not (exemptions.from_rule(rule, one.path) or exemptions.from_every_rule([one.path]))

    def _version(self, tree: Tree, entries: Mapping[str, Entry | None]) -> _Version:
        files = {path: entry for path, entry in entries.items() if entry and entry.mode in REGULAR}
        return _Version(self._remembering, files, source=tree)

    def _found_in(self, version: _Version) -> Iterator[_InFile]:
        findings = self._checker.find(list(self._rules.values()), version).findings
        for (path, by_key), lines in zip(findings.items(), version.lines(findings, MARGIN), strict=True):
            yield from (_InFile(path, key, listed, lines) for key, listed in by_key.items())
