"""What a checker is given: a change, the policy that judges it, and somewhere to run."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from flightrules.model.content import MAX_SEARCHED_BYTES
from flightrules.model.findings import Identity, Outcome
from flightrules.model.pack import Pack
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.tree import SUBMODULE, Blob, Change, Entry, Tree, is_within, with_content
from flightrules.pack.ownership import PolicyFiles, policy_files
from flightrules.policy.exported import exported_lines
from flightrules.policy.renames import find_renames

if TYPE_CHECKING:
    from flightrules.checkers.runner import Runner


@dataclass(frozen=True)
class Subject:
    pack: Pack
    change: Change
    """Its edits are those that are judged."""
    runner: "Runner"
    base: Tree
    """Where the gates' own files come from."""
    upstream: Collection[str] = ()
    """The paths at which `base` differs from the change's starting point."""
    base_commit: str | None = None
    head_commit: str | None = None
    """Both None for a change that is in no history, as a scenario is."""
    on_disk: bool = False
    """Whether the user's checkout is exactly the change's result."""
    in_index: bool = True
    """Whether git's index has all of that checkout's files."""
    audited: Mapping[str, Entry] | None = None
    """Files to judge as they stand, old findings included, in place of the changed ones."""
    lapsed: Mapping[str, Mapping[Identity, int]] = field(default_factory=dict)
    """For each rule, the findings whose waiver has expired, and how many like each were there before it."""
    waived: Mapping[str, Mapping[Identity, int]] = field(default_factory=dict)
    """The same for every waiver, expired or not."""
    landed: Pack | None = None
    """The change's own pack. It judges nothing, but its rules may quote what they forbid."""
    policy_only: bool = False
    whole_tree_gates: Collection[str] = ()
    """Gates whose answer depends on the tree alone, so that one commit's run serves as the next one's "before"."""
    focus: str | None = None
    """The one changed file to examine, where the others are not of interest."""

    @cached_property
    def policy(self) -> PolicyFiles:
        return policy_files(self.pack)

    def without_examples(self, paths: Iterable[str]) -> list[str]:
        """Leave out the places where rules keep their own bad examples."""
        kept = self.policy.without_examples(paths)
        return [path for path in kept if path not in self._arriving_examples] if self._arriving_examples else kept

    @cached_property
    def _arriving_examples(self) -> set[str]:
        """A shared pack that the change adds, and a moved pack's examples. Not whatever it calls a corpus."""
        if self.landed is None or self.landed is self.pack:
            return set()
        edits, theirs = self.change.edits, policy_files(self.landed)
        rules = {source.path for source in self.landed.sources.values()}
        moved = {entry.oid for entry in self.change.olds(edits.keys() - self.policy.without_examples(edits)).values()}
        return {
            path
            for path, entry in self.change.news(edits.keys() - theirs.without_examples(edits)).items()
            if path in rules or entry.oid in moved or is_within(path, self.pack.path("vendor"))
        }

    @cached_property
    def exported(self) -> set[bytes]:
        return exported_lines([self.pack, *filter(None, [self.landed])])

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        """The files to examine, as they would be after the change."""
        if self.audited is not None:
            return self.audited
        return self.change.news(path for path in self.change.edits if self.focus in (None, path))

    @cached_property
    def _index(self) -> Paths:
        return Paths(self.files)

    def examined(self, scopes: Iterable[Scope]) -> list[str]:
        """The files to examine that fall in any of the scopes."""
        return self.without_examples(self._index.select(scopes))

    @cached_property
    def _changed(self) -> Paths:
        return Paths(self.change.edits)

    def changed(self, scope: Scope) -> list[str]:
        """The changed paths in a scope: deletions too, and submodules that it could reach into."""
        reached = [path for path in self._submodules if Paths((), [path]).witness(scope)]
        return sorted({*self._changed.select([scope]), *reached})

    @cached_property
    def _submodules(self) -> list[str]:
        return self.change.submodules

    @cached_property
    def _renames(self) -> dict[str, str]:
        return find_renames(self.change)

    def origin(self, path: str) -> str | None:
        """What a file was called before the change, or None if it is new."""
        edit = self.change.edits.get(path)
        return path if edit is None or edit.old else self._renames.get(path)

    def entries_after(self, paths: Iterable[str]) -> dict[str, Entry]:
        """Of files to examine. A submodule has no content, so it is left out."""
        files = self.files
        return {path: files[path] for path in paths if path in files and files[path].mode != SUBMODULE}

    def entries_before(self, paths: Iterable[str]) -> dict[str, Entry]:
        """Of changed paths."""
        return with_content(self.change.olds(paths))

    def read_after(self, paths: Iterable[str]) -> Iterator[Blob]:
        """Of changed paths."""
        entries = with_content(self.change.news(paths))
        return self.change.after.read(entries, MAX_SEARCHED_BYTES)

    def read_pairs(self, origins: Mapping[str, str | None]) -> Iterator[tuple[str, Blob | None, Blob | None]]:
        """Each changed path with its content before, at its origin, and after. Two files are held at a time."""
        # A tree reads in an order of its own, so the old side waits on disk for the new.
        with self.runner.spool() as spool:
            for blob in self.change.before.read(
                self.entries_before(filter(None, origins.values())), MAX_SEARCHED_BYTES
            ):
                spool.put(blob)
            seen = set()
            for blob in self.read_after(origins):
                seen.add(blob.path)
                yield blob.path, spool.get(origins[blob.path]), blob
            yield from ((path, spool.get(origins[path]), None) for path in origins if path not in seen)


Checker = Callable[[Sequence[Rule], Subject], Mapping[str, Outcome]]
