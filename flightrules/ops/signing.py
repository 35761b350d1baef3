"""Turning a person's decision into a signed file."""

import os
from collections.abc import Callable

from flightrules.decisions.format import MAX_DECISION_BYTES, VERSION, Decision
from flightrules.decisions.ssh import find_signer, sign
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused
from flightrules.model.text import content_hash
from flightrules.policy.decisions import Decisions, Standing
from flightrules.repo.commits import authors_of_work
from flightrules.repo.files import write_atomically
from flightrules.repo.workspace import Governing, StrPath, Workspace

_ROOM_FOR_A_SIGNATURE = 2**14


def require_readable(decision: Decision) -> None:
    if len(decision.render()) > MAX_DECISION_BYTES - _ROOM_FOR_A_SIGNATURE:
        message = f"this would be over {MAX_DECISION_BYTES // 2**20} MiB, which is more than a check reads"
        raise Refused(Problem("limit-exceeded", message, fix="name some of the files or folders at a time"))


def save(workspace: Workspace, written: Standing) -> None:
    """A file's name is made from its content, so one that is already there is the same decision."""
    file = workspace.on_disk(written.path)
    if written.decision and not os.path.lexists(file):
        write_atomically(file, written.decision.render(), replace=False)


class Signer:
    """Signs for the user, and refuses to write a decision that the base would not accept."""

    def __init__(
        self,
        workspace: Workspace,
        governing: Governing,
        key: StrPath | None,
        *,
        must_sign: bool = False,
        tell: Callable[[str], None] | None = None,
    ) -> None:
        """`tell` gets what the signing program says, such as a request to touch a key."""
        self._tell = tell
        if governing.base is None or governing.tree is None:
            raise FlightRulesError(Problem("no-pack", "the base has no pack, so there is nothing to decide on"))
        self._workspace, self._pack = workspace, governing.pack
        self._base_commit, self._base_tree = governing.base.commit, governing.tree
        self._key = None if key is None else os.fspath(key)
        settings = self._pack.settings
        needs_a_name = self._pack.authorities or not settings.self_approval
        if self._key is None and (must_sign or needs_a_name or not settings.unsigned_decisions):
            self._key = workspace.repository.config("user.signingkey")
            if self._key is None:
                fix = "pass --key FILE, or run: git config user.signingkey ~/.ssh/id_ed25519.pub"
                raise FlightRulesError(Problem("cannot-sign", "there is no SSH key to sign with", fix=fix))

    def sign(self, content: Json, at: str) -> Standing:
        """The decision, with the path that `save` would give it."""
        repository = self._workspace.repository
        authors = authors_of_work(repository, repository.heads(), self._base_commit, self._pack)
        if content["kind"] not in ("approval", "renewal"):
            # Before any commit, the change is the work of whoever holds this checkout.
            authors = authors or set((repository.config("user.email") or "").lower().split())
        decision = Decision({"version": VERSION} | content | {"created": at, "authors": sorted(authors)})
        require_readable(decision)
        if self._key:
            program = repository.config("gpg.ssh.program") or "ssh-keygen"
            decision = Decision(decision.content, sign(decision.signed_bytes, self._key, program, self._tell))
        path = self._pack.path("decisions", decision.file_name)
        decisions = Decisions(self._pack, self._base_tree, {}, at, find_signer)
        standing = decisions.weigh(path, decision)
        if standing.state != "valid":
            is_stranger = self._key and not standing.signer
            fix = (
                f"ask someone in {self._pack.path('approvers')}, or land your key there first" if is_stranger else None
            )
            raise Refused(Problem("decision-invalid", f"the decision would not count: {standing.why}", fix=fix))
        if decision.signature and decision.expires:
            try:
                find_signer(decision.signed_bytes, decision.signature, decisions.approvers, decision.expires)
            except ValueError:
                message = (
                    f"your certificate or your line in approvers ends before {decision.expires}, and this would too"
                )
                fix = "pass an earlier --expires, or sign with a key that lasts"
                raise Refused(Problem("bad-expiry", message, fix=fix)) from None
        self._workspace.require_plain_folder(self._pack.path("decisions"))
        return standing

    def sign_approval(self, plan: Json, at: str) -> Standing:
        return self.sign({"kind": "approval", "plan": content_hash(plan)}, at)
