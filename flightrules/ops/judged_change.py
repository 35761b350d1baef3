"""One change, set up to be judged: what `check` and the decision commands share."""

import shlex
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property

from flightrules.checkers.decisions import Decisions, read_decisions, waived_findings
from flightrules.checkers.driver import ABOUT_A_CHANGE
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.decisions.format import MAX_DECISION_BYTES, Decision
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES
from flightrules.model.tree import REGULAR, SUBMODULE, Change, Entry
from flightrules.policy.resolve import Query, Selection, selections
from flightrules.repo.comparison import Comparison
from flightrules.repo.merge import land


@dataclass(frozen=True)
class JudgedChange:
    comparison: Comparison
    pack: Pack
    """The base's."""
    runner: Runner
    at: str
    plan: str | None = None
    """The repository's name for a plan that the user named."""
    merge: bool = False
    audit: bool = False
    landed: Pack | None = None
    """The change's own pack."""
    outputs: Collection[str] = ()
    """Files that this run writes. A copy that an earlier run left, and git does not track, is no part of the change."""

    @cached_property
    def whole_change(self) -> Change:
        """With its plans and decisions."""
        comparison = self.comparison
        if not (self.merge and comparison.fork.upstream):
            return comparison.change
        change, conflicts = land(comparison.workspace.repository, comparison.change, comparison.fork, lambda _: True)
        if conflicts:
            message, fix = f"git cannot merge this with {comparison.base}", "merge or rebase, and resolve it"
            raise Refused(*(Problem("merge-conflict", message, path, fix=fix) for path in conflicts))
        return change

    def is_judged(self, path: str) -> bool:
        if path in self.outputs and (left := self.comparison.local.unstaged.get(path)) and not left.old:
            return False
        return path != self.plan and not self.pack.is_paperwork(path)

    @cached_property
    def change(self) -> Change:
        whole = self.whole_change
        return whole._replace(edits={path: edit for path, edit in whole.edits.items() if self.is_judged(path)})

    @cached_property
    def decisions(self) -> Decisions:
        comparison, edits = self.comparison, self.whole_change.edits
        files = read_decisions(self.whole_change.after, self.pack)
        if any(self.pack.keeps("decisions", path) for path in comparison.fork.upstream):
            landed = read_decisions(comparison.fork.base, self.pack)
            files = {path: decision for path, decision in landed.items() if path not in edits} | files
        return Decisions(self.pack, comparison.fork.base, files, self.at, cache(self.authors), self._has_landed)

    def _has_landed(self, decision: Decision) -> bool:
        return decision.signed_bytes in self._ever_landed

    @cached_property
    def _ever_landed(self) -> set[bytes]:
        """Every decision in the base's history, so that deleting one does not make it new again."""
        from flightrules.repo.history import history

        repository, landed = self.comparison.workspace.repository, set()
        commits = history(repository, self.comparison.base.commit, folders=[self.pack.path("decisions")])
        versions = {
            e.new.oid: e.new for commit in commits for e in commit.edits.values() if e.new and e.new.mode in REGULAR
        }
        for blob in repository.objects.read(versions, MAX_DECISION_BYTES):
            with suppress(ValueError):
                landed.add(Decision.parse(blob.data).signed_bytes)
        return landed

    def authors(self) -> set[str]:
        return self.comparison.workspace.repository.authors(self.comparison.heads, self.comparison.base.commit)

    @cached_property
    def subject(self) -> Subject:
        comparison, change = self.comparison, self.change
        merged = self.whole_change is not comparison.change
        unstaged = comparison.local.unstaged.values()
        decisions = list(self.decisions.files.values())
        if any(self.pack.keeps("decisions", path) for path in self.whole_change.edits):
            decisions += read_decisions(change.before, self.pack).values()
        subject = Subject(
            self.pack,
            change,
            self.runner,
            comparison.fork.base,
            upstream=() if merged else comparison.fork.upstream,
            base_commit=comparison.base.commit,
            head_commit=next(iter(comparison.heads), None),
            on_disk=not merged and not (comparison.staged and unstaged),
            in_index=all(edit.old for edit in unstaged),
            audited=self._everything() if self.audit else None,
            landed=self.landed,
            lapsed=waived_findings(decisions, self.at),
            waived=waived_findings(decisions),
        )
        return as_its_own_base(subject, self.pack) if self.pack.external else subject

    def _everything(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.change.after.entries().items() if self.is_judged(path)}

    def select(self, pack: Pack, task_classes: Collection[str]) -> Iterable[Selection]:
        """Every rule of a pack, and whether it is to be evaluated."""
        query = Query(Paths(self.change.edits, self.change.submodules), self.at, CHECK_STAGES, task_classes)
        of_change = selections(pack, query)
        if not self.change.edits:
            of_change = (found._replace(left_out_by=found.left_out_by or "no-change") for found in of_change)
        if self.subject.audited is None:
            return of_change
        submodules = [path for path, entry in self.subject.audited.items() if entry.mode == SUBMODULE]
        of_tree = selections(pack, query._replace(reach=Paths(self.subject.audited, submodules)))
        return (
            changed if changed.rule.checker in ABOUT_A_CHANGE or not changed.left_out_by else standing
            for changed, standing in zip(of_change, of_tree, strict=True)
        )


def as_its_own_base(subject: Subject, pack: Pack) -> Subject:
    """For advice from a pack that no base vouches for: its gates' own files are the change's."""
    return replace(subject, pack=pack, base=subject.change.after, upstream=subject.change.edits)


def options_text(options: dict[str, object]) -> str:
    """Options as they would be typed, for a command that a report suggests."""
    words = [
        f"--{name}" if value is True else f"--{name} {shlex.quote(str(value))}"
        for name, value in options.items()
        if value
    ]
    return "".join(f" {word}" for word in words)
