"""One side of a change, as a checker of files sees it, and what such a checker answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from flightrules.checkers.subject import Subject
from flightrules.model.content import WHOLE_FILE_BYTES, Lines, Unsearchable, is_binary, read_lines
from flightrules.model.findings import ByFile, Findings, Outcome
from flightrules.model.records import Rule
from flightrules.model.tree import REGULAR, Blob, Entry, Tree, only_links
from flightrules.repo.cores import on_every_core, workers

if TYPE_CHECKING:
    from flightrules.checkers.gate.run import GateRun

Examiner = Callable[[Blob], dict[str, Findings]]
"""Gives each rule's findings in one file. It may raise Unsearchable."""

FILES_A_SHARE = 4000
PARSED_FILES_A_SHARE = 150
"""How many files are worth a process of their own, when they are searched and when they may be parsed."""
_SHARES_A_WORKER = 4


class _Examined(NamedTuple):
    findings: ByFile
    binary: list[str]
    unreadable: dict[str, str]
    not_fetched: list[str]


@dataclass
class Side:
    subject: Subject
    entries: Mapping[str, Entry]
    """The files to check."""
    is_before: bool = False
    skipped: list[str] = field(default_factory=list)
    """The files that `examine` found to have no text."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why it could not read each of the others."""

    @property
    def tree(self) -> Tree:
        return self.subject.change.before if self.is_before else self.subject.change.after

    def judges(self, rule: Rule, path: str) -> bool:
        """Of a path in the rule's scope."""
        linked = self.subject.linked
        return self.subject.judges(rule, path, (linked.real_before if self.is_before else linked.real_after).get(path))

    def examine(self, examiner: Examiner, share: int = FILES_A_SHARE) -> ByFile:
        """Give the examiner each file that has text. It must answer from the file's path and content alone."""
        runner, found, unread = self.subject.runner, {}, []
        for path, entry in self.entries.items():
            if entry.mode not in REGULAR:
                continue
            if runner.remembers and (known := runner.recall((examiner, path, entry.oid))) is not None:
                found[path] = known
            else:
                unread.append(path)
        # A link that leads to a file or a folder has become that, so those that are left lead nowhere.
        self.skipped += self.tree.find(only_links(self.entries))
        parts = min(len(unread) // share, _SHARES_A_WORKER * workers()) if workers() > 1 else 0
        # Large files lie together, so each share takes from all over the tree.
        shares = [unread[start::parts] for start in range(parts)] or [unread]
        not_fetched = []
        for examined in on_every_core(partial(self._examine_some, examiner), shares):
            found |= examined.findings
            self.skipped += examined.binary
            self.unreadable |= examined.unreadable
            not_fetched += examined.not_fetched
        if not_fetched:
            self._account_for(not_fetched)
        return {path: findings for path, findings in found.items() if findings}

    def _examine_some(self, examiner: Examiner, paths: Sequence[str]) -> "_Examined":
        examined, remember = _Examined({}, [], {}, []), self.subject.runner.remember
        for stored in self.tree.read({path: self.entries[path] for path in paths}, WHOLE_FILE_BYTES):
            if (blob := self._content(stored)) is None:
                examined.not_fetched.append(stored.path)
            elif is_binary(blob):
                examined.binary.append(blob.path)
            else:
                try:
                    if findings := remember((examiner, blob.path, blob.oid), examiner(blob)):
                        examined.findings[blob.path] = findings
                except Unsearchable as cause:
                    examined.unreadable[blob.path] = str(cause)
        return examined

    def _content(self, stored: Blob) -> Blob | None:
        """None for a file in LFS whose content is not here."""
        blob, exemptions = self.subject.runner.lfs_content(stored), self.subject.exemptions
        if blob and exemptions.has_generated_text(blob.path, blob.data):
            data = exemptions.written_by_people(blob.path, b"".join(blob.chunks()))
            return Blob(blob.path, blob.oid, len(data), data)
        return blob

    def _account_for(self, not_fetched: list[str]) -> None:
        expected = self.subject.runner.lfs.expected(self.subject.base, not_fetched)
        for path in not_fetched:
            if path in expected:
                self.skipped.append(path)
            else:
                self.unreadable[path] = f"{path} is a Git LFS pointer, and its content is not here; run `git lfs pull`"

    def lines(self, findings: ByFile, margin: int = 0, tree: Tree | None = None) -> Iterator[Lines]:
        """The lines of each file that has findings, in order."""
        tree = tree or self.tree
        others = tree.find([path for path in findings if tree is not self.tree or path not in self.entries])
        entries = {path: others.get(path) or self.entries.get(path) for path in findings}
        readable = {path: entry for path, entry in entries.items() if entry and entry.mode in REGULAR}
        blobs = tree.read(readable, WHOLE_FILE_BYTES)
        for path, by_rule in findings.items():
            blob = self.subject.runner.lfs_content(next(blobs)) if path in readable else None
            spans = (
                finding.lines or range(finding.line or 0, (finding.line or 0) + 1)
                for some in by_rule.values()
                for finding in some
            )
            yield read_lines(blob, spans, margin)


@dataclass
class Found:
    findings: ByFile = field(default_factory=dict)
    verdict: Outcome = field(default_factory=Outcome)
    """A failure or an error that holds for all of the rules."""
    tree: Tree | None = None
    """What the findings' lines are in, if that is not the side's own tree."""
    run: "GateRun | None" = None
    wants_before: bool = False
    """Whether `doubt` needs the other side's answer although there is no finding."""
    doubt: "Callable[[Found | None, ByFile], Outcome] | None" = None
    """Given the answer for the other side and the new findings, an error if this answer cannot be believed."""
