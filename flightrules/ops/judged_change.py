"""One change, with the facts gathered for judging it: what `check`, the hook and the decision commands share."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from flightrules.checkers.applying import select_for
from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rule
from flightrules.model.tree import Change
from flightrules.policy.decisions import Standing
from flightrules.policy.resolve import Selection
from flightrules.policy.verdict import RuleResult, settle
from flightrules.repo.base import request_head
from flightrules.repo.commits import own_commits
from flightrules.repo.comparison import Comparison
from flightrules.repo.merge import land
from flightrules.repo.reports import is_our_output, left_reports
from flightrules.repo.title import find_title

if TYPE_CHECKING:
    from flightrules.ops.excuses import Excuses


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
    proposed: Pack | None = None
    """The change's own pack."""
    outputs: Collection[str] = ()
    """Files that this run writes."""
    title: str | None = None
    """The pull request's, if the user gave it."""

    @cached_property
    def stored(self) -> Change:
        """All of the change, as git would store it."""
        comparison = self.comparison
        if not (self.merge and comparison.fork.upstream):
            return comparison.change
        change, conflicts = land(comparison.workspace.repository, comparison.change, comparison.fork, lambda _: True)
        if conflicts:
            message, fix = f"git cannot merge this with {comparison.base}", "merge or rebase, and resolve it"
            raise Refused(*(Problem("merge-conflict", message, path, fix=fix) for path in conflicts))
        return change

    @cached_property
    def reports(self) -> set[str]:
        """The untracked files that this run writes, or that an earlier one left."""
        root = self.comparison.workspace.root
        if not (untracked := [path for path, edit in self.comparison.local.unstaged.items() if not edit.old]):
            return set()
        ours = left_reports(root).union(self.outputs)
        return {path for path in untracked if path in ours or is_our_output(root, path)}

    @cached_property
    def work(self) -> Change:
        """The change without its plans, decisions and reports."""
        is_paperwork, edits = self.subject.exemptions.is_paperwork, self.stored.edits
        return self.stored._replace(
            edits={p: e for p, e in edits.items() if not is_paperwork(p) and p not in self.reports}
        )

    @cached_property
    def subject(self) -> Subject:
        comparison = self.comparison
        merged = self.stored is not comparison.change
        unstaged = comparison.local.unstaged.values()
        commits = partial(own_commits, comparison.workspace.repository, comparison.heads, comparison.base.commit)
        subject = Subject(
            self.pack,
            self.stored,
            self.runner,
            comparison.fork.base,
            upstream=() if merged else comparison.fork.upstream,
            base_commit=comparison.base.commit,
            head_commit=next(iter(comparison.heads), None),
            on_disk=not merged and not (comparison.staged and unstaged),
            in_index=all(edit.old for edit in unstaged),
            audit=self.audit,
            proposed=self.proposed,
            plan=self.plan,
            reports=self.reports,
            base_edits={} if merged else comparison.fork.upstream,
            # A commit hook that judged the earlier commits would refuse the `git commit --amend` that mends one.
            commits=tuple if comparison.staged else cache(commits),
            title=cache(partial(find_title, self.title)),
            request_head=cache(request_head),
        )
        return as_its_own_base(subject, self.pack) if self.pack.external else subject

    @property
    def touches_decisions(self) -> bool:
        return any("decisions/" in path for path in self.stored.edits)

    @cached_property
    def accepted_gates(self) -> Mapping[str, Standing]:
        return self.excuses.accepted_gates[0] if self.pack.gates and self.touches_decisions else {}

    def evaluate(self, rules: Iterable[Rule], *, probe_base: bool = False) -> dict[str, Outcome]:
        accepted = {gate: one.decision.content["files"] for gate, one in self.accepted_gates.items() if one.decision}
        subject = replace(self.subject, accepted=accepted) if accepted else self.subject
        return evaluate(rules, subject, probe_base=probe_base)

    def select(self, pack: Pack, task_classes: Collection[str]) -> list[Selection]:
        """Every rule of a pack, and whether it is to be evaluated."""
        return select_for(self.subject, pack, self.at, task_classes)

    @cached_property
    def excuses(self) -> "Excuses":
        from flightrules.ops.excuses import Excuses  # A change that breaks no rule needs none of it.

        return Excuses(self.comparison, self.subject, self.at, merged=self.stored is not self.comparison.change)

    def with_lapsed(self, rule: Rule, outcome: Outcome) -> Outcome:
        """The outcome, in which each finding whose waiver no longer counts is new."""
        return self.excuses.with_lapsed(rule, outcome) if outcome.old else outcome

    def result(self, selection: Selection, outcome: Outcome | None) -> RuleResult:
        outcome = outcome and self.with_lapsed(selection.rule, outcome)
        if outcome and (accepted := self.accepted_gates.get(selection.rule.gate or "")):
            note = f"the gate ran with the change's own files, as {accepted.signer} accepted in {accepted.path}"
            outcome = outcome._replace(notes=(*outcome.notes, note + " (self-approved)" * accepted.self_approved))
        result = settle(selection, outcome, lambda rule, broken: self.excuses.cover(rule, broken))
        since = self.pack.enforced_from(selection.rule, self.at)
        return result._replace(enforced_from=since) if since else result


def as_its_own_base(subject: Subject, pack: Pack) -> Subject:
    """For advice from a pack that no base vouches for: its gates' own files are the change's."""
    return replace(subject, pack=pack, base=subject.stored.after, upstream=subject.stored.edits)


def options_text(options: dict[str, object]) -> str:
    """Options as they would be typed, for a command that a report suggests."""
    words = [
        f"--{name}" if value is True else f"--{name} {shlex.quote(str(value))}"
        for name, value in options.items()
        if value
    ]
    return "".join(f" {word}" for word in words)
