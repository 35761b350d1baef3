"""A change and the base that judges it."""

from functools import cached_property

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.tree import Change
from flightrules.repo.base import UNSHALLOW, Base
from flightrules.repo.changes import LocalChanges, commit_edits
from flightrules.repo.merge import Fork
from flightrules.repo.workspace import Workspace


class Comparison:
    """Making one starts git on the working tree, so that it runs while the packs load."""

    def __init__(self, workspace: Workspace, base: Base, *, staged: bool = False) -> None:
        self.workspace, self.base, self.staged = workspace, base, staged
        repository = workspace.repository
        self.heads = repository.heads()
        merge_base = repository.merge_base(base.commit, self.heads)
        self.has_merge_base = merge_base is not None
        self._fork_commit = merge_base or base.commit
        self.local = LocalChanges(repository, self._fork_commit, workspace.tree(self._fork_commit))

    @cached_property
    def change(self) -> Change:
        """From the merge base to the working tree, or to the index."""
        return self.local.change(staged=self.staged)

    @cached_property
    def fork(self) -> Fork:
        upstream = commit_edits(self.workspace.repository.git, self._fork_commit, self.base.commit)
        return Fork(self._fork_commit, self.base.commit, self.workspace.tree(self.base.commit), upstream)

    def list_early(self, *, every_file: bool = False) -> None:
        """The links, or every file. Git is still looking at the disk, so this time would go in waiting."""
        tree = self.workspace.tree(self._fork_commit)
        _ = tree.entries() if every_file else tree.links()

    def no_merge_base(self) -> Problem:
        if self.workspace.repository.is_shallow:
            message = f"this clone is shallow, and holds no commit that HEAD shares with {self.base.name}"
            return Problem("no-merge-base", message, fix=UNSHALLOW)
        message = f"HEAD shares no history with {self.base.name}"
        return Problem("no-merge-base", message, fix="name the branch that this change is for with --against REF")

    def require_merge_base(self) -> None:
        """Without one, the base's later work cannot be told from the change."""
        if not self.has_merge_base:
            raise FlightRulesError(self.no_merge_base())

    def nothing_compared(self) -> list[Problem]:
        if self.change.edits:
            return []
        fix = "use --against HEAD~1 for the last commit, or `flightrules check --all` for the whole tree"
        return [Problem("nothing-compared", f"nothing differs from {self.base}", fix=fix).as_warning()]
