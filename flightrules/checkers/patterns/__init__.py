"""`forbid-pattern` and `require-pattern`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flightrules.checkers.novelty import sift
from flightrules.checkers.patterns.search import LineSearch, PatternSet, RememberingLineSearch
from flightrules.checkers.subject import Subject
from flightrules.model.content import MAX_SEARCHED_BYTES, Unsearchable, searchable
from flightrules.model.findings import MAX_FINDINGS, TOO_MANY, Finding, Outcome, describe_line
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.text import some
from flightrules.model.tree import SUBMODULE, SYMLINK, Blob, Entry, Tree, link_target, with_content
from flightrules.policy.exported import without_exported_lines


class _Examined(NamedTuple):
    """What the pattern rules make of one file."""

    findings: Mapping[str, Sequence[Finding]] = {}
    binary: bool = False
    unsearchable: str | None = None


_CLEAN = _Examined()
_MOST_LINKS = 8


class _Searcher:
    def __init__(self, rules: Sequence[Rule], remembers: bool) -> None:
        self._forbidding: dict[str, list[Rule]] = defaultdict(list)
        self._requiring: dict[Scope, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.checker == "forbid-pattern":
                self._forbidding[rule.pattern or ""].append(rule)
            else:
                self._requiring[rule.scope].append(rule)
        self._forbidden = (RememberingLineSearch if remembers else LineSearch)(list(self._forbidding), MAX_FINDINGS + 1)
        required = {rule.pattern or "" for group in self._requiring.values() for rule in group}
        self._required = PatternSet(sorted(required), by_line=False)

    def examine(self, blob: Blob, subject: Subject) -> _Examined:
        try:
            text = searchable(blob)
        except Unsearchable as cause:
            return _Examined(unsearchable=str(cause))
        if text is None:
            return _Examined(binary=True)
        if blob.path.endswith((".md", ".mdc")):
            text = without_exported_lines(text, lambda: subject.exported)
        findings: dict[str, Sequence[Finding]] = {}

        def in_scope(pattern: str) -> list[str]:
            return [rule.id for rule in self._forbidding[pattern] if rule.scope.matches(blob.path)]

        for pattern, lines in self._forbidden.hits(text, in_scope).items():
            message = f"matches the forbidden pattern {pattern}"
            found = [Finding(blob.path, number, message, "", *describe_line(line)) for number, line in lines]
            findings |= dict.fromkeys(in_scope(pattern), found)
        present = set(self._required.matching(text)) if self._requiring else set()
        for scope, rules in self._requiring.items():
            lacking = [rule for rule in rules if rule.pattern not in present]
            for rule in lacking if lacking and scope.matches(blob.path) else ():
                findings[rule.id] = [Finding(blob.path, None, f"lacks the required pattern {rule.pattern}")]
        return _Examined(findings) if findings else _CLEAN


def _follow(tree: Tree, path: str, entry: Entry) -> Blob | None:
    """The file of the same tree that a symlink leads to: a link can bring into a scope what lies outside it."""
    entries: Mapping[str, Entry] = {path: entry}
    for _ in range(_MOST_LINKS):
        for blob in list(tree.read(with_content(entries), MAX_SEARCHED_BYTES)):
            if entries[blob.path].mode != SYMLINK:
                return blob
            entries = tree.find([target] if (target := link_target(blob)) else [])
    return None


class _Search:
    """The findings of pattern rules in some files of one side of a change."""

    def __init__(self, searcher: _Searcher, subject: Subject, tree: Tree, entries: Mapping[str, Entry]) -> None:
        self.findings: dict[str, list[Finding]] = defaultdict(list)
        self.binary: list[str] = []
        self.unsearchable: dict[str, str] = {}
        runner, unread = subject.runner, {}
        for path, entry in entries.items():
            if entry.mode == SYMLINK:
                target = _follow(tree, path, entry)
                self._add(
                    path, searcher.examine(target._replace(path=path), subject) if target else _Examined(binary=True)
                )
            elif known := runner.recall((searcher, path, entry.oid)):
                self._add(path, known)
            else:
                unread[path] = entry
        for blob in tree.read(unread, MAX_SEARCHED_BYTES):
            examined = runner.remember((searcher, blob.path, blob.oid), searcher.examine(blob, subject))
            if examined is not _CLEAN:
                self._add(blob.path, examined)

    def _add(self, path: str, examined: _Examined) -> None:
        self.binary += [path] * examined.binary
        if examined.unsearchable:
            self.unsearchable[path] = examined.unsearchable
        for name, findings in examined.findings.items():
            if len(self.findings[name]) <= MAX_FINDINGS:
                self.findings[name] += findings


def check_patterns(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    runner, change = subject.runner, subject.change
    searcher = runner.recall(tuple(rules)) or _Searcher(rules, runner.remembers)
    runner.remember(tuple(rules), searcher)
    now = _Search(searcher, subject, change.after, subject.entries_after(subject.examined(r.scope for r in rules)))
    earlier: Mapping[str, Sequence[Finding]] = {}
    if now.findings and subject.audited is None:
        paths = {finding.path for findings in now.findings.values() for finding in findings}
        origins = subject.without_examples(sorted(filter(None, map(subject.origin, paths))))
        earlier = _Search(searcher, subject, change.before, subject.entries_before(origins)).findings
    outcomes = dict.fromkeys((rule.id for rule in rules), Outcome()) | sift(subject, now.findings, earlier)
    for name in (name for name, findings in now.findings.items() if len(findings) > MAX_FINDINGS):
        outcomes[name] = Outcome(error=TOO_MANY)
    submodules = [path for path, entry in subject.files.items() if entry.mode == SUBMODULE]
    binary, unsearchable = Paths(now.binary), Paths(now.unsearchable)
    for rule in rules if now.binary or now.unsearchable or submodules else ():
        reached = [path for path in submodules if Paths((), [path]).witness(rule.scope)]
        causes = [now.unsearchable[path] for path in unsearchable.select([rule.scope])]
        causes += [f"{path} is a submodule, whose files are not here" for path in reached if _aims_into(rule, path)]
        outcome, skipped = outcomes[rule.id], (*binary.select([rule.scope]), *reached)
        outcomes[rule.id] = outcome._replace(error=some(causes, 3) or outcome.error, skipped=skipped)
    return outcomes


def _aims_into(rule: Rule, submodule: str) -> bool:
    """Whether a rule was written for a submodule's files, and does not merely cover everything around it."""
    return any((glob.prefix + "/").startswith(submodule + "/") for glob in rule.scope.added)
