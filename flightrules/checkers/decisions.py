"""Which decisions count, and what they cover."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from flightrules.checkers.subject import Subject
from flightrules.decisions.format import MAX_DECISION_BYTES, Decision, binds_findings, rule_hash
from flightrules.model.findings import Identity, Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.records import Rule
from flightrules.model.text import content_hash, some
from flightrules.model.tree import REGULAR, Tree, read_files

if TYPE_CHECKING:
    from flightrules.checkers.change_text import FileChange

State = Literal["valid", "expired", "superseded", "invalid"]


class Standing(NamedTuple):
    """A decision's file, and whether it counts."""

    path: str
    decision: Decision | None
    state: State
    why: str = ""
    signer: str | None = None
    self_approved: bool = False

    def to_json(self) -> Json:
        content = self.decision.content if self.decision else {}
        shown = {
            key: content[key] for key in ("kind", "rule", "revision", "reason", "created", "expires") if key in content
        }
        status = {"state": self.state, "why": self.why, "signer": self.signer, "selfApproved": self.self_approved}
        return {"file": self.path} | shown | status


def read_decisions(tree: Tree, pack: Pack) -> dict[str, Decision | str]:
    """Each file in the pack's decisions/, or the reason that it is not a decision."""
    entries = {
        path: entry for path, entry in tree.entries(pack.path("decisions")).items() if pack.keeps("decisions", path)
    }
    found: dict[str, Decision | str] = dict.fromkeys(sorted(entries), "it is not a regular file of 8 MiB at most")
    for blob in tree.read(
        {path: entry for path, entry in entries.items() if entry.mode in REGULAR}, MAX_DECISION_BYTES
    ):
        try:
            found[blob.path] = Decision.parse(blob.data) if blob.whole else found[blob.path]
        except ValueError as error:
            found[blob.path] = str(error)
    return found


def waived_findings(
    decisions: Iterable[Decision | str], expired_at: str | None = None
) -> dict[str, dict[Identity, int]]:
    """For each rule, the findings of its waivers (or its expired ones), and how many like each were there before.

    These only ever make findings count, so no signature is verified.
    """
    found: dict[str, dict[Identity, int]] = defaultdict(dict)
    for decision in decisions:
        if isinstance(decision, Decision) and decision.rule and (expired_at is None or decision.expired(expired_at)):
            known = found[decision.rule]
            known |= {identity: min(old, known.get(identity, old)) for identity, old in decision.already_old.items()}
    return found


def scope_changes(rule: Rule, subject: Subject) -> Iterator["FileChange"]:
    """What the change edits in a rule's scope, without the surrounding lines."""
    from flightrules.checkers.change_text import file_changes

    return file_changes(subject, subject.changed(rule.scope), context=0)


def bound_hunks(changes: Iterable["FileChange"]) -> dict[str, str]:
    """A hash for each file, blind to line numbers."""
    hashes = {}
    for change in changes:
        lines = [[line.decode() for line in hunk.lines] for hunk in change.hunks]
        hashes[change.path] = content_hash([change.facts, lines])[:32]
    return dict(sorted(hashes.items()))


class Decisions:
    """The decisions that travel with a change, under the base's pack and approvers. Each is verified on use."""

    def __init__(
        self,
        pack: Pack,
        base: Tree,
        files: Mapping[str, Decision | str],
        at: str,
        authors: Callable[[], set[str]] = set,
        has_landed: Callable[[Decision], bool] = lambda _: False,
    ) -> None:
        self._pack, self._base, self._at, self._authors = pack, base, at, authors
        self.files, self.has_landed = files, has_landed
        self._standings: dict[str, Standing] = {}
        self._by_subject = defaultdict(list)
        for path, decision in files.items():
            if isinstance(decision, Decision):
                self._by_subject[decision.rule or decision.content.get("plan")].append(path)

    @cached_property
    def approvers(self) -> bytes:
        return b"".join(
            blob.data for blob in read_files(self._base, [self._pack.path("approvers")], MAX_DECISION_BYTES)
        )

    @property
    def can_be_made(self) -> bool:
        listed = any(line.strip()[:1] not in b"#" for line in self.approvers.splitlines())
        return listed or self._pack.settings.unsigned_decisions

    def standing(self, path: str) -> Standing:
        if path not in self._standings:
            decision = self.files[path]
            if isinstance(decision, Decision):
                self._standings[path] = self.weigh(path, decision)
            else:
                self._standings[path] = Standing(path, None, "invalid", decision)
        return self._standings[path]

    def about(self, rule_or_plan: str) -> list[Standing]:
        return [self.standing(path) for path in self._by_subject.get(rule_or_plan, ())]

    def weigh(self, path: str, decision: Decision) -> Standing:
        from flightrules.decisions.ssh import find_signer

        signer = None
        try:
            if decision.signature:
                signer = find_signer(decision.signed_bytes, decision.signature, self.approvers, self._at)
            elif not self._pack.settings.unsigned_decisions:
                raise ValueError("it is not signed")
        except ValueError as error:
            return Standing(path, decision, "invalid", str(error))
        # With no signature, nothing shows that anyone but the author decided.
        own = (
            signer is None or signer.lower() in decision.content.get("authors", ()) or signer.lower() in self._authors()
        )
        return Standing(path, decision, *self._state(decision), signer, own)

    def _state(self, decision: Decision) -> tuple[State, str]:
        if decision.expired(self._at):
            return "expired", f"it expired on {decision.expires}"
        if decision.rule is None:
            return "valid", ""
        rule = self._pack.rules.get(decision.rule)
        if rule is None or self._pack.status(rule) == "retired":
            return "superseded", f"{decision.rule} is not a live rule of the base"
        if (rule.revision, rule_hash(rule)) != (decision.content["revision"], decision.content["ruleHash"]):
            return (
                "superseded",
                f"it is for revision {decision.content['revision']} of {rule.id}, which has been revised",
            )
        if decision.kind == "attestation":
            asked_for = rule.checker == "manual-attestation"
            return ("valid", "") if asked_for else ("invalid", f"{rule.id} is not checked by attestation")
        if not rule.waivable:
            return "invalid", f"{rule.id} is not waivable"
        days = self._pack.settings.max_waiver_days
        # Counting from now as well keeps a waiver dated in the future from lasting longer.
        start = datetime.fromisoformat(min(decision.content["created"], self._at))
        if datetime.fromisoformat(decision.content["expires"]) - start > timedelta(days=days):
            return "invalid", f"it lasts longer than the {days} days that the base allows"
        return "valid", ""

    def cover(self, rule: Rule, outcome: Outcome, subject: Subject) -> tuple[list[Standing], list[str]]:
        """The decisions that together settle a rule's outcome, if any do; otherwise why each one does not."""
        standings = self.about(rule.id)
        reasons = [f"{found.path} does not count: {found.why}" for found in standings if found.state != "valid"]
        valid = [(found, found.decision) for found in standings if found.state == "valid" and found.decision]
        if not valid:
            return [], reasons
        if binds_findings(rule, outcome):
            return _cover_findings(valid, outcome, reasons)
        hunks = bound_hunks(scope_changes(rule, subject))
        # An attestation says that the rule holds, so it goes before a waiver.
        for found, decision in sorted(valid, key=lambda pair: pair[1].kind):
            signed = decision.hunks or {}
            # Hunks do not say where they go, so once a change has landed its decision must not fit another.
            if self.has_landed(decision):
                reasons += [f"{found.path} does not count: it was for a change that has landed"] * (signed == hunks)
            elif hunks and signed == hunks:
                return [found], []
            else:
                differing = sorted(path for path in {*signed, *hunks} if signed.get(path) != hunks.get(path))
                reasons.append(f"{found.path} does not count: the change is not the one signed, in {some(differing)}")
        return [], reasons


def _cover_findings(
    valid: list[tuple[Standing, Decision]], outcome: Outcome, reasons: list[str]
) -> tuple[list[Standing], list[str]]:
    totals = Counter(finding.identity for finding in (*outcome.findings, *outcome.old))
    new = {finding.identity for finding in outcome.findings}
    used = [(found, allowance) for found, decision in valid if new & (allowance := decision.allowance).keys()]
    allowed: Counter[Identity] = Counter()
    for _, allowance in used:
        allowed |= allowance
    beyond = [finding.place for finding in outcome.findings if totals[finding.identity] > allowed[finding.identity]]
    if not beyond:
        return [found for found, _ in used], []
    further = some(dict.fromkeys(beyond))
    return [], reasons + [
        f"{found.path} does not count: the change has a further finding, at {further}" for found, _ in used
    ]
