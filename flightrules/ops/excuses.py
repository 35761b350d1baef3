"""The decisions that bear on a change: gathering what `policy` needs in order to weigh them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial

from flightrules.checkers.driver import evaluate
from flightrules.checkers.side import Side
from flightrules.checkers.subject import Subject
from flightrules.decisions.format import Decision, Waived, binds_findings, file_hashes, hunk_hashes
from flightrules.model.findings import Finding, Outcome, by_place, described
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import Gate, Rule
from flightrules.model.secrets import masked
from flightrules.model.text import some
from flightrules.ops.landed import LandedDecisions
from flightrules.policy import cover, floor, waivers
from flightrules.policy.decisions import Decisions, Standing, read_decisions
from flightrules.policy.following import Following
from flightrules.repo.base import UNSHALLOW
from flightrules.repo.commits import authors_of_work
from flightrules.repo.comparison import Comparison


def _find_signer(content: bytes, signature: str, approvers: bytes, at: str) -> tuple[str, ...]:
    from flightrules.decisions.ssh import find_signer

    return find_signer(content, signature, approvers, at)


class Excuses:
    def __init__(self, comparison: Comparison, subject: Subject, at: str, *, merged: bool) -> None:
        """`merged` says that the subject starts from the base itself, and not from where the change left it."""
        self._comparison, self._subject, self._at, self._pack = comparison, subject, at, subject.pack
        repository = comparison.workspace.repository
        self._authors = cache(
            lambda: authors_of_work(repository, comparison.heads, comparison.base.commit, subject.pack)
        )
        self._lapsed: dict[str, set[tuple[str, int | None]]] = {}
        self.on_base = LandedDecisions(repository, comparison.base.commit, self._pack)
        is_up_to_date = merged or comparison.fork.commit == comparison.base.commit
        self._at_start = (
            self.on_base if is_up_to_date else LandedDecisions(repository, comparison.fork.commit, self._pack)
        )

    @cached_property
    def _earlier(self) -> dict[str, Decision | str]:
        """The decisions in the tree that the change starts from."""
        return read_decisions(self._subject.stored.before, self._pack)

    @cached_property
    def _home(self) -> Pack:
        """The pack whose folder holds the decisions after the change, which may move it."""
        proposed = self._subject.proposed
        return proposed if proposed and proposed.dir != self._pack.dir else self._pack

    @cached_property
    def decisions(self) -> Decisions:
        """Those that travel with the change, under the base's pack and approvers."""
        fork, change, pack = self._comparison.fork, self._subject.stored, self._pack
        files = read_decisions(change.after, self._home) if self._are_edited else self._earlier
        landed = self._earlier
        if any(pack.keeps("decisions", path) for path in fork.upstream):
            landed = read_decisions(fork.base, pack)
            files = {path: decision for path, decision in landed.items() if path not in change.edits} | files
        on_base = cache(lambda: {one.signed_bytes for one in landed.values() if isinstance(one, Decision)})
        authors = self._authors  # To hold `self` would make a cycle, and keep its scratch folders.

        def authors_for(decision: Decision) -> set[str]:
            # A decision that has landed was for an earlier change. Only a plan's approval can serve again.
            return set() if decision.kind != "approval" and decision.signed_bytes in on_base() else authors()

        return Decisions(pack, fork.base, files, self._at, _find_signer, authors_for)

    @cached_property
    def _are_edited(self) -> bool:
        edits = self._subject.stored.edits
        return any(self._home.keeps("decisions", path) or self._pack.keeps("decisions", path) for path in edits)

    def _landed_waivers(self, rule: Rule) -> dict[str, Decision]:
        """Those that the change starts with, even if it removes them, and those that the base has gained since."""
        return dict(self._landed_by_rule.get(rule.id, {}))

    @cached_property
    def _landed_by_rule(self) -> dict[str | None, dict[str, Decision]]:
        edits, by_rule = self._subject.stored.edits, defaultdict[str | None, dict[str, Decision]](dict)
        unedited = {path: decision for path, decision in self.decisions.files.items() if path not in edits}
        for path, decision in (unedited | self._earlier).items():
            if isinstance(decision, Decision) and decision.findings:
                by_rule[decision.rule][path] = decision
        return by_rule

    def _following(self, subject: Subject) -> Following:
        return Following(subject.stored, self._at_start, subject.runner.lfs_content, subject.linked.real_after)

    def with_lapsed(self, rule: Rule, outcome: Outcome) -> Outcome:
        subject, landed = self._subject, self._landed_waivers(rule)
        if not landed or subject.change.edits.keys().isdisjoint(outcome.old):
            return outcome
        for path, waiver in landed.items():
            if self._at_start.is_cut_short(waiver) and self.decisions.weigh(path, waiver).state != "valid":
                return outcome._replace(
                    error=f"this clone is too shallow to follow the findings of {path}; run {UNSHALLOW}"
                )
        findings, reasons = waivers.lapsed_findings(
            outcome, subject.change.edits, landed, self.decisions, self._following(subject)
        )
        self._lapsed[rule.id] = {(finding.path, finding.line) for finding in findings}
        return _with_new(outcome, findings, subject)._replace(notes=(*reasons, *outcome.notes)) if findings else outcome

    def cover(self, rule: Rule, outcome: Outcome) -> cover.Cover:
        if not self.decisions.about(rule.id):
            return cover.Cover()
        if not binds_findings(rule, outcome):
            return cover.cover_hunks(
                rule, self.decisions, cache(partial(self._hunks, rule, outcome)), self.on_base.has_landed
            )
        landed = self._landed_waivers(rule)

        def is_spent(waiver: Decision, waived: Waived, finding: Finding) -> bool:
            # A landed waiver that held this very finding would have kept it from lapsing.
            has_lapsed = (finding.path, finding.line) in self._lapsed.get(rule.id, ())
            return waiver in landed.values() and (has_lapsed or self._at_start.is_spent(waiver, waived))

        def followed(findings: list[Finding]) -> Mapping[Finding, str]:
            kept = {path: waiver for path, waiver in landed.items() if self.decisions.files.get(path) == waiver}
            counts_old_findings = self._subject.audit or rule.argument("whole-file")
            if not (findings and kept and counts_old_findings):
                return {}
            return waivers.still_waived(findings, kept, self.decisions, self._following(self._subject))

        return cover.cover_findings(rule, outcome, self.decisions, is_spent, followed)

    def _hunks(self, rule: Rule, outcome: Outcome, version: int) -> Mapping[str, object]:
        from flightrules.checkers.binding import bound_changes
        from flightrules.checkers.change_text import changes_as_version_1

        if version == 1:
            return file_hashes(changes_as_version_1(rule, self._subject))
        return hunk_hashes(bound_changes(rule, self._subject, outcome))

    @cached_property
    def accepted_gates(self) -> tuple[dict[str, Standing], list[Problem]]:
        def contested(gate: Gate) -> Mapping[str, str]:
            from flightrules.checkers.gate.second_looks import contested_files

            return contested_files(gate, self._subject)

        return cover.accepted_gates(self._pack, self.decisions, contested, self.on_base.has_landed)

    def floor_problems(self) -> list[Problem] | None:
        """None if the change touches no decision."""
        if not self._are_edited:
            return None
        edits = self._subject.stored.edits
        problems = [*floor.added_decisions(self.decisions, self._earlier, edits), *self.accepted_gates[1]]
        if removed := floor.removed_waivers(self._pack, self._subject.proposed, self.decisions, self._earlier, edits):
            # The code may have moved anywhere since it was waived.
            audit = replace(self._subject, audit=True, commits=tuple)
            for name, outcome in evaluate(map(self._pack.rules.__getitem__, removed), audit).items():
                problems += self._unless_mended(self._pack.rules[name], outcome, removed[name], audit)
        return problems

    def _unless_mended(
        self, rule: Rule, outcome: Outcome, removed: Mapping[str, Decision], audit: Subject
    ) -> Iterator[Problem]:
        kept = {path: one for path, one in self._landed_waivers(rule).items() if self.decisions.files.get(path) == one}
        orphans = waivers.orphaned_findings(
            rule, list(outcome.findings), removed, kept, self.decisions, self._following(audit)
        )
        for path, waiver in removed.items():
            cause = some(finding.place for finding in orphans.get(path, ())) or outcome.error
            if not cause and self._at_start.is_cut_short(waiver):
                cause = f"this clone is too shallow to say that they do not; run {UNSHALLOW}"
            if cause:
                message = f"the change removes this waiver of {rule.id}, but its findings remain: {masked(cause)}"
                yield Problem("waiver-removed", message, path, id=rule.id, fix="mend the findings, or keep the waiver")


def _with_new(outcome: Outcome, findings: list[Finding], subject: Subject) -> Outcome:
    """An outcome with some of its old findings made new."""
    lapsed, paths = Counter(findings), sorted({finding.path for finding in findings})
    new, old = list(outcome.findings), dict(outcome.old)
    for path, lines in zip(paths, Side(subject, subject.files).lines({p: {"": old[p]} for p in paths}), strict=True):
        every = Counter(old[path])
        new += described((every & lapsed).elements(), lines, exact=True)
        old[path] = list(described((every - lapsed).elements(), lines, exact=True))
    return outcome._replace(findings=sorted(new, key=by_place), old=old)
