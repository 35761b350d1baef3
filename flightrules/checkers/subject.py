"""What checkers are given: a change, the policy that judges it, and somewhere to run."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from flightrules.checkers.runner import Runner
from flightrules.model.commits import OwnCommit
from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.tree import Change, Edit, Entry, Tree
from flightrules.pack.examples import Example
from flightrules.policy.exemptions import Exemptions
from flightrules.policy.links import Linked, through_links
from flightrules.policy.renames import Origins

Value = TypeVar("Value")


@dataclass(frozen=True)
class Subject:
    pack: Pack
    stored: Change
    """The change as git would store it."""
    runner: Runner
    base: Tree
    """Where the gates' own files, and the attributes, come from."""
    upstream: Collection[str] = ()
    """The paths at which `base` differs from the change's starting point."""
    base_commit: str | None = None
    head_commit: str | None = None
    """Both None for a change that is in no history, as a scenario is."""
    on_disk: bool = False
    """Whether the user's checkout is exactly the change's result."""
    in_index: bool = True
    """Whether git's index has all of that checkout's files."""
    audit: bool = False
    """Whether every file is examined, and not only the changed ones."""
    proposed: Pack | None = None
    """The change's own pack. It judges nothing, but its rules may quote what they forbid."""
    plan: str | None = None
    """The path of a plan that the user named."""
    reports: Collection[str] = ()
    """Untracked files that flightrules wrote, which are no part of the change."""
    accepted: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By gate, the own files of which an approver has accepted the change's version."""
    reverted: Collection[str] = ()
    """Files that a gate is to see as the base has them, in case they are its scripts."""
    copies: Collection[str] = ()
    """Paths that stand in for a gate's own files, so that it can check those."""
    whole_tree_gates: Collection[str] = ()
    """Gates whose answer depends on the tree alone, so that one commit's run serves as the next one's "before"."""
    base_edits: Mapping[str, Edit] = field(default_factory=dict)
    """What the base has done since the change left it."""
    commits: Callable[[], Sequence[OwnCommit]] = tuple
    """The change's own, parents first. Most packs never ask for them."""
    title: Callable[[], str | None] = lambda: None
    """That of its pull request."""
    request_head: Callable[[], str | None] = lambda: None
    """The last commit that the request's author pushed, if a CI service says."""
    examples: Sequence[Example] | None = None
    """What the judge is shown in place of the base's examples, when it is being tried on one."""

    @cached_property
    def _known(self) -> dict[Hashable, Any]:
        return {}

    def once(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """For what a checker needs on both sides."""
        if key not in self._known:
            self._known[key] = work_out()
        return cast(Value, self._known[key])

    @cached_property
    def exemptions(self) -> Exemptions:
        return Exemptions(self.pack, self.stored, self.proposed, self.plan)

    @cached_property
    def linked(self) -> Linked:
        runner = self.runner
        if self.audit:
            self.stored.before.entries()  # It will be needed, and the links can be picked out of it.
        return through_links(self.stored, runner.repository.objects, runner.link_texts, every_link=self.audit)

    @cached_property
    def change(self) -> Change:
        """The change with its symlinks followed, and without the edits that no rule judges."""
        change = self.linked.change
        left_out = self.exemptions.from_every_rule(change.edits).union(self.reports)
        return change._replace(edits={path: edit for path, edit in change.edits.items() if path not in left_out})

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        """The files to examine, as they would be after the change."""
        if not self.audit:
            return self.change.news(self.change.edits)
        entries = self.change.after.entries()
        left_out = self.exemptions.from_every_rule(entries).union(self.reports)
        return {path: entry for path, entry in entries.items() if path not in left_out} if left_out else entries

    @cached_property
    def _examined(self) -> Paths:
        return Paths(self.files)

    def examined(self, scopes: Iterable[Scope]) -> dict[str, Entry]:
        """The files to examine that fall in any of the scopes, in order."""
        return {path: self.files[path] for path in self._examined.select(scopes)}

    @cached_property
    def edited(self) -> Paths:
        return Paths(self.change.edits)

    def changed(self, rule: Rule) -> list[str]:
        """The changed paths that a rule judges: deletions too, and submodules that its scope could reach into."""
        reached = [path for path in self._submodules if Paths((), [path]).witness(rule.scope)]
        paths = sorted({*self.edited.select([rule.scope]), *reached})
        if rule.picks_files:
            paths = [path for path in paths if self.is_picked(rule, path)]
        real = {**self.linked.real_before, **self.linked.real_after}
        return [
            path for path in paths if self.judges(rule, path, None if path in self.stored.edits else real.get(path))
        ]

    def is_picked(self, rule: Rule, path: str) -> bool:
        """Whether a changed file is of the sort that `files` names. One renamed within the rule's scope is not new."""
        if (edit := self.change.edits.get(path)) is None:
            return False
        is_new = not edit.old and ((origin := self.origin(path)) is None or not rule.scope.matches(origin))
        return is_new if rule.argument("files") == "added" else not is_new

    def is_for(self, rule: Rule, path: str) -> bool:
        """Whether `files` leaves a path in the rule's scope."""
        return not rule.picks_files or self.is_picked(rule, path)

    def judged_in_history(self, rule: Rule, paths: Collection[str]) -> list[str]:
        """Those of some paths in the rule's scope that it judges. The change's result may not differ at them."""
        exempt = self.exemptions.from_every_rule(paths)
        judged = [path for path in paths if path not in exempt and self.judges(rule, path, None)]
        if not rule.picks_files:
            return judged
        short_lived = self._short_lived if rule.argument("files") == "added" else ()
        return [path for path in judged if path in short_lived or self.is_picked(rule, path)]

    @cached_property
    def _short_lived(self) -> set[str]:
        """The paths that the change's commits added and deleted again."""
        paths = {path for commit in self.commits() for path in commit.files} - self.stored.edits.keys()
        return paths - self.stored.before.find(paths).keys()

    @property
    def unseen_commits(self) -> list[str]:
        """In words, the commits of the change that a shallow clone lacks."""
        return [f"all up to commit {commit.id}" for commit in self.commits() if commit.is_cut_off]

    def judges(self, rule: Rule, path: str, real: str | None) -> bool:
        """Of a path in the rule's scope. One that is a link to `real` is left out if that is judged itself."""
        if self.exemptions.from_rule(rule, path):
            return False
        if real is None or rule.kind.judges_links:
            return True
        if not rule.scope.matches(real) or self.exemptions.from_every_rule([real]) or not self.is_for(rule, real):
            return True
        gate = self.pack.gates.get(rule.gate or "")
        return self.exemptions.from_rule(rule, real) or bool(gate and not gate.scope.matches(real))

    @cached_property
    def _submodules(self) -> list[str]:
        return self.change.submodules

    @cached_property
    def origin(self) -> Origins:
        return Origins(self.change)
