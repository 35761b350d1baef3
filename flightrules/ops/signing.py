"""Turning a person's decision into a signed file."""

import os

from flightrules.decisions.format import VERSION, Decision
from flightrules.decisions.ssh import find_signer, sign
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused
from flightrules.model.text import content_hash
from flightrules.policy.decisions import Decisions, Standing
from flightrules.repo.files import write_atomically
from flightrules.repo.workspace import Governing, StrPath, Workspace


class Signer:
    """Signs for the user, and refuses to write a decision that the base would not accept."""

    def __init__(
        self, workspace: Workspace, governing: Governing, key: StrPath | None, *, must_sign: bool = False
    ) -> None:
        if governing.base is None or governing.tree is None:
            raise FlightRulesError(Problem("no-pack", "the base has no pack, so there is nothing to decide on"))
        self._workspace, self._pack = workspace, governing.pack
        self._base_commit, self._base_tree = governing.base.commit, governing.tree
        self._key = None if key is None else os.fspath(key)
        if self._key is None and (must_sign or not self._pack.settings.unsigned_decisions):
            self._key = workspace.repository.config("user.signingkey")
            if self._key is None:
                fix = "pass --key FILE, or run: git config user.signingkey ~/.ssh/id_ed25519.pub"
                raise FlightRulesError(Problem("cannot-sign", "there is no SSH key to sign with", fix=fix))

    def sign(self, content: Json, at: str) -> Standing:
        """The decision, with the path that `save` would give it."""
        repository = self._workspace.repository
        authors = repository.authors(repository.heads(), self._base_commit)
        # Before any commit, the change is the work of whoever holds this checkout.
        authors = authors or set((repository.config("user.email") or "").lower().split())
        decision = Decision({"version": VERSION} | content | {"created": at, "authors": sorted(authors)})
        if self._key:
            decision = Decision(decision.content, sign(decision.signed_bytes, self._key))
        path = self._pack.path("decisions", decision.file_name)
        standing = Decisions(self._pack, self._base_tree, {}, at, find_signer).weigh(path, decision)
        if standing.state != "valid":
            fix = f"ask someone in {self._pack.path('approvers')}, or land your key there first" if self._key else None
            raise Refused(Problem("decision-invalid", f"the decision would not count: {standing.why}", fix=fix))
        self._workspace.require_plain_folder(self._pack.path("decisions"))
        return standing

    def sign_approval(self, plan: Json, at: str) -> Standing:
        return self.sign({"kind": "approval", "plan": content_hash(plan)}, at)

    def save(self, signed: Standing) -> None:
        """A file's name is made from its content, so one that is already there is the same decision."""
        file = self._workspace.on_disk(signed.path)
        if signed.decision and not os.path.lexists(file):
            write_atomically(file, signed.decision.render(), replace=False)
