"""The checkers that need no script: `forbid-pattern`, `require-pattern` and `require-change`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from flightrules.evaluate.content import Unsearchable, searchable
from flightrules.evaluate.novelty import sift
from flightrules.evaluate.outcome import MAX_FINDINGS, TOO_MANY, Finding, Outcome
from flightrules.evaluate.subject import Subject
from flightrules.model.records import Rule
from flightrules.model.scope import Paths, Scope, normalise_entries
from flightrules.model.text import some
from flightrules.model.tree import SUBMODULE, Blob


class _Search:
    """The findings of pattern rules in some files."""

    def __init__(self, rules: Sequence[Rule], blobs: Iterable[Blob]) -> None:
        from flightrules.evaluate.search import pattern_set

        self.findings: dict[str, list[Finding]] = defaultdict(list)
        self.binary: list[str] = []
        self.unsearchable: dict[str, str] = {}
        self._forbidding: dict[str, list[Rule]] = defaultdict(list)
        self._requiring: dict[Scope, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.checker == "forbid-pattern":
                self._forbidding[rule.pattern or ""].append(rule)
            else:
                self._requiring[rule.scope].append(rule)
        self._forbidden = pattern_set(tuple(self._forbidding), True)
        required = {rule.pattern or "" for group in self._requiring.values() for rule in group}
        self._required = pattern_set(tuple(sorted(required)), False)
        for blob in blobs:
            try:
                text = searchable(blob)
            except Unsearchable as cause:
                self.unsearchable[blob.path] = str(cause)
                continue
            if text is None:
                self.binary.append(blob.path)
                continue
            for pattern in self._forbidden.matching(text):
                self._forbid(pattern, blob.path, text)
            if self._requiring:
                self._require(blob.path, text)

    def _forbid(self, pattern: str, path: str, text: bytes) -> None:
        from flightrules.evaluate.search import matching_lines

        blank = Finding(path, None, f"matches the forbidden pattern {pattern}")
        for rule in self._forbidding[pattern]:
            if rule.scope.matches(path):
                found = self.findings[rule.id]
                finding = blank
                for number, line in islice(matching_lines(pattern, text), MAX_FINDINGS + 1 - len(found)):
                    finding = finding if finding.line == number else blank._replace(line=number).on(line)
                    found.append(finding)

    def _require(self, path: str, text: bytes) -> None:
        present = set(self._required.matching(text))
        for scope, rules in self._requiring.items():
            lacking = [rule for rule in rules if rule.pattern not in present]
            for rule in lacking if lacking and scope.matches(path) else ():
                self.findings[rule.id].append(Finding(path, None, f"lacks the required pattern {rule.pattern}"))


def check_patterns(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    paths = subject.examined(rule.scope for rule in rules)
    now = _Search(rules, subject.read_after(paths))
    earlier: Mapping[str, Sequence[Finding]] = {}
    if now.findings and subject.audited is None:
        origins = {subject.origin(finding.path) for findings in now.findings.values() for finding in findings}
        before = subject.policy.without_examples(sorted(filter(None, origins)))
        earlier = _Search(rules, subject.read_before(before)).findings
    outcomes = sift(subject, now.findings, earlier)
    submodules = [path for path, entry in subject.files.items() if entry.mode == SUBMODULE]
    if not (now.binary or now.unsearchable or submodules or outcomes):
        return dict.fromkeys((rule.id for rule in rules), Outcome())
    binary, unsearchable = Paths(now.binary), Paths(now.unsearchable)
    for rule in rules:
        reached = [path for path in submodules if Paths((), [path]).witness(rule.scope)]
        causes = [now.unsearchable[path] for path in unsearchable.select([rule.scope])]
        causes += [
            f"{path} is a submodule, whose files are not here to search" for path in reached if _aims_into(rule, path)
        ]
        causes += [TOO_MANY] * (len(now.findings.get(rule.id, ())) > MAX_FINDINGS)
        skipped = (*binary.select([rule.scope]), *reached)
        outcomes[rule.id] = outcomes.get(rule.id, Outcome())._replace(error=some(causes, 3) or None, skipped=skipped)
    return outcomes


def _aims_into(rule: Rule, submodule: str) -> bool:
    """Whether a rule was written for a submodule's files, and does not merely cover everything around it."""
    return any((glob.prefix + "/").startswith(submodule + "/") for glob in rule.scope.added)


def check_required_change(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    outcomes = {}
    for rule in rules:
        companions = subject.changed(Scope(tuple(normalise_entries([rule.pattern or ""]))))
        # Deleting the changelog is no way to update it, but a test may go with the code that it tested.
        written = any(subject.change.edits[path].new for path in companions)
        triggers = subject.policy.without_examples(subject.changed(rule.scope))
        unmet = [] if written else [path for path in triggers if not companions or subject.change.edits[path].new]
        message = f"changed, but nothing that matches {rule.pattern} did"
        outcomes[rule.id] = Outcome(tuple(Finding(path, None, message) for path in unmet))
    return outcomes
