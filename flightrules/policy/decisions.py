"""Which decisions count."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from flightrules.decisions.format import MAX_DECISION_BYTES, Decision, rule_hash
from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.tree import REGULAR, Tree, read_files
from flightrules.pack.approvers import lists_someone
from flightrules.policy.authority import is_among, why_not_theirs

State = Literal["valid", "expired", "superseded", "invalid", "requested", "spent"]


class Standing(NamedTuple):
    """A decision's file, and whether it counts."""

    path: str
    decision: Decision | None
    state: State
    why: str = ""
    names: tuple[str, ...] = ()
    """All that the approvers call its signer."""
    self_approved: bool = False
    renewal: Decision | None = None
    """What keeps a waiver counting, if its own signature does not. The signer is then that one's."""

    @property
    def signer(self) -> str | None:
        return next(iter(self.names), None)

    @property
    def expires(self) -> str | None:
        lasting = self.renewal or self.decision
        return lasting.expires if lasting else None

    @property
    def why_not(self) -> str:
        return f"{self.path} does not count: {self.why}"

    def to_json(self) -> Json:
        content = self.decision.content if self.decision else {}
        shown: Json = {
            key: content[key]
            for key in ("kind", "rule", "gate", "revision", "reason", "created", "expires")
            if key in content
        }
        status = {"state": self.state, "why": self.why, "signer": self.signer, "selfApproved": self.self_approved}
        if self.decision and self.decision.paths:
            shown["paths"] = self.decision.paths
        if self.decision and self.decision.asks:
            shown["id"] = self.decision.request_id
        if self.renewal:
            shown |= {"expires": self.expires, "renewed": self.renewal.content["created"]}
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


FindSigner = Callable[[bytes, str, bytes, str], tuple[str, ...]]
"""Given content, its signature, the approvers and the time, names who signed. Raises ValueError if no approver did."""


class Decisions:
    """The decisions that travel with a change, under the base's pack and approvers. Each is verified on use."""

    def __init__(
        self,
        pack: Pack,
        base: Tree,
        files: Mapping[str, Decision | str],
        at: str,
        find_signer: FindSigner,
        authors: Callable[[Decision], set[str]] = lambda _: set(),
    ) -> None:
        """`authors` gives those of the change that a decision is for, as git has them now."""
        self._pack, self._base, self._at, self._authors = pack, base, at, authors
        self.files, self._find_signer = files, find_signer
        self._standings: dict[str, Standing] = {}
        self._by_subject: dict[str | None, dict[str, Decision]] = defaultdict(dict)
        for path, decision in files.items():
            if isinstance(decision, Decision):
                content = decision.content
                self._by_subject[content.get("renews") or decision.rule or content.get("plan")][path] = decision

    @cached_property
    def approvers(self) -> bytes:
        return b"".join(
            blob.data for blob in read_files(self._base, [self._pack.path("approvers")], MAX_DECISION_BYTES)
        )

    @property
    def can_be_made(self) -> bool:
        return self.can_be_signed or self._pack.settings.unsigned_decisions

    @property
    def can_be_signed(self) -> bool:
        return lists_someone(self.approvers.splitlines())

    def standing(self, path: str) -> Standing:
        decision = self.files[path]
        return (
            self.weigh(path, decision) if isinstance(decision, Decision) else Standing(path, None, "invalid", decision)
        )

    def about(self, rule_or_plan: str) -> Mapping[str, Decision]:
        """By path. None has been verified."""
        return self._by_subject.get(rule_or_plan, {})

    def counts(self, path: str) -> bool:
        return self.standing(path).state == "valid"

    def weigh(self, path: str, decision: Decision) -> Standing:
        """Of any decision, whether or not it is among `files`."""
        known = self._standings.get(path)
        if known is None or known.decision != decision:
            known = self._standings[path] = self._renewed(self._verified(path, decision))
        return known

    def weigh_at(self, path: str, waiver: Decision, file: str) -> Standing:
        """Of a landed waiver whose code is now in `file`. A renewal holds only where its signer may decide."""
        standing = self.weigh(path, waiver)
        if standing.renewal and why_not_theirs(self._pack, standing.names, [waiver.rule or ""], [file]):
            own = self._verified(path, waiver)
            return own._replace(why=own.why and f"{own.why}, and {standing.signer} may not renew it in {file}")
        return standing

    def _renewed(self, own: Standing) -> Standing:
        """A renewal stands in for a waiver's signature, so that the waiver goes on following its code."""
        waiver = own.decision
        if waiver is None or waiver.kind != "waiver":
            return own
        for path, renewal in sorted(self.about(waiver.id).items(), key=lambda item: item[1].expires or ""):
            is_for_it = (renewal.kind, renewal.rule, renewal.paths) == ("renewal", waiver.rule, waiver.paths)
            if (
                is_for_it
                and self.counts(path)
                and (own.state != "valid" or (own.expires or "") < (renewal.expires or ""))
            ):
                own = self.standing(path)._replace(path=own.path, decision=waiver, renewal=renewal)
        return own

    def _verified(self, path: str, decision: Decision) -> Standing:
        if decision.kind == "request":
            return Standing(path, decision, "requested", "it is only a request")
        names: tuple[str, ...] = ()
        try:
            if decision.signature:
                names = self._find_signer(decision.signed_bytes, decision.signature, self.approvers, self._at)
            elif decision.gate or decision.weakens or not self._pack.settings.unsigned_decisions:
                raise ValueError("it is not signed")
        except ValueError as error:
            return Standing(path, decision, "invalid", str(error))
        # With no signature, nothing shows that anyone but the author decided. A name may be a pattern.
        own = not names or is_among([*decision.content.get("authors", ()), *self._authors(decision)], names)
        state, why = self._state(decision)
        if state == "valid" and (fault := self._why_not_allowed(decision, names, own)):
            state, why = "invalid", fault
        return Standing(path, decision, state, why, names, own)

    def _why_not_allowed(self, decision: Decision, names: tuple[str, ...], is_own: bool) -> str | None:
        if is_own and not self._pack.settings.self_approval:
            who = f"{names[0]} is an author of the change" if names else "it is not signed"
            return f"{who}, and the base has `selfApproval = false`"
        of_gate = [rule.id for rule in self._pack.rules.values() if rule.gate == decision.gate] if decision.gate else []
        return why_not_theirs(self._pack, names, [decision.rule] if decision.rule else of_gate, decision.paths)

    def _state(self, decision: Decision) -> tuple[State, str]:
        if decision.expired(self._at):
            return "expired", f"it expired on {decision.expires}"
        if decision.gate is not None and decision.gate not in self._pack.gates:
            return "superseded", f"the base has no gate `{decision.gate}`"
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
            asked_for = rule.kind.by == "person"
            return ("valid", "") if asked_for else ("invalid", f"{rule.id} is not checked by attestation")
        if not rule.waivable:
            return "invalid", f"{rule.id} is not waivable"
        if decision.kind == "dismissal":
            return "valid", ""
        days = self._pack.settings.max_waiver_days
        # Counting from now as well keeps a waiver dated in the future from lasting longer.
        start = datetime.fromisoformat(min(decision.content["created"], self._at))
        if datetime.fromisoformat(decision.content["expires"]) - start > timedelta(days=days):
            return "invalid", f"it lasts longer than the {days} days that the base allows"
        return "valid", ""
