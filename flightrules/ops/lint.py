"""`standards lint`: is the pack valid, and may it go from the base's to this?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, envelope, errors, in_order
from flightrules.model.reach import Paths
from flightrules.model.records import IN_FORCE
from flightrules.model.text import unix_lines
from flightrules.model.tree import Change, Entry, Tree, lay, read_files, with_content
from flightrules.pack.approvers import approvers_problems
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.loader import Loaded
from flightrules.pack.locate import is_outside
from flightrules.pack.policy_files import PolicyFiles, policy_files
from flightrules.policy import lifecycle
from flightrules.policy.authority import idle_authorities
from flightrules.policy.diff import Difference, diff, examples_difference, file_difference
from flightrules.repo.base import Base
from flightrules.repo.comparison import Comparison
from flightrules.repo.last_readable import as_last_readable
from flightrules.repo.merge import land
from flightrules.repo.workspace import StrPath, Workspace, broken_base, no_pack


@dataclass(frozen=True)
class LintResult:
    problems: tuple[Problem, ...]
    pack: Pack | None
    """The change's pack, if it loads."""
    base: Base | None = None
    changes: tuple[Difference, ...] = ()
    """How policy would change if this landed."""

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    @property
    def digest(self) -> str | None:
        return self.pack.digest if self.pack else None

    def to_json(self) -> Json:
        pack = self.pack
        return envelope(
            self.problems,
            digest=self.digest,
            pack=pack and {"name": pack.name, "dir": pack.dir or ".", "rfcs": len(pack.rfcs), "rules": len(pack.rules)},
            base=self.base and self.base.to_json(),
            changes=[change.to_json() for change in self.changes] if self.base else None,
        )


def lint(repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None) -> LintResult:
    """Validate the working tree's pack and, given a base, check its transitions from there."""
    return lint_in(Workspace(repo, pack), against)


def lint_in(workspace: Workspace, against: str | None) -> LintResult:
    """As `lint`, for a caller that may have loaded the packs already."""
    if against is None:
        return _validate(workspace)
    base = workspace.base(against)
    comparison = Comparison(workspace, base)
    workspace.check_named(base.commit)
    # The disk goes first: git then has to give only the files that differ from it.
    head, tree = _as_it_would_be_committed(comparison, workspace.working)
    result = lint_change(comparison, head, tree).result
    notes = [*base.notes, *comparison.nothing_compared(), *_ignored(comparison, head)]
    if not comparison.has_merge_base:
        problem = comparison.no_merge_base()
        notes.append(problem._replace(message=f"{problem.message}, so they are compared directly").as_warning())
    return replace(result, problems=in_order([*result.problems, *notes]))


def _as_it_would_be_committed(comparison: Comparison, on_disk: Loaded | None) -> tuple[Loaded | None, Tree]:
    """The disk can mislead: it may keep an ignored file that the change deletes, or hide a vendored pack's litter."""
    workspace, change = comparison.workspace, comparison.change
    if on_disk is None or on_disk.pack.external:
        return on_disk, workspace.disk
    policy = policy_files(on_disk.pack)
    lingering = workspace.disk.find(
        [path for path, edit in change.edits.items() if not edit.new and policy.is_loaded(path)]
    )
    doubtful = {path: edit.new for path, edit in change.edits.items() if path in lingering or policy.is_vendored(path)}
    tree = lay(workspace.disk, change.after, doubtful)
    return workspace.load_moved(tree, on_disk.pack.dir) if doubtful else on_disk, tree


def _validate(workspace: Workspace) -> LintResult:
    loaded = workspace.require_working()
    pack = loaded.pack
    problems = [*loaded.problems, *lifecycle.warnings(pack)]
    if not is_outside(pack.dir):
        problems += _about_approvers(pack, workspace.disk)
    if workspace.optional_repository and not is_outside(pack.dir):
        problems += lifecycle.empty_scopes(pack, pack.rules.values(), Paths(workspace.repository.tracked()))
    return LintResult(in_order(problems), pack if loaded.valid else None)


@dataclass(frozen=True)
class Linted:
    result: LintResult
    landing: Change
    """From the base to what would land, for policy files only."""
    proposed: Loaded | None
    policy: PolicyFiles
    """The base's."""

    @property
    def old(self) -> Pack:
        """The base's pack, as far as it can be read."""
        return self.policy.pack


def lint_change(comparison: Comparison, head: Loaded | None, head_tree: Tree) -> Linted:
    """Judge what would land: the change's policy, as git would merge it into the base."""
    workspace, base = comparison.workspace, comparison.base
    at_base = workspace.pack_at(base.commit)
    if head is None and at_base is None:
        raise no_pack()
    problems = list(head.problems if head else ())
    old = at_base.pack if at_base else Pack()
    if at_base and not at_base.valid:
        old = as_last_readable(workspace, base.commit, at_base, head, head_tree)
        problems.append(broken_base(base, at_base).as_warning()._replace(fix=None))
    sides = [PolicyFiles(old, comparison.fork.base), policy_files(head.pack if head else old)]
    change = comparison.change._replace(after=head_tree)
    landing, conflicts = land(workspace.repository, change, comparison.fork, lambda path: any(path in s for s in sides))
    # Most edits to a file such as pyproject.toml leave the part that is policy alone.
    partial = {
        path: named
        for path in landing.edits
        if (named := [side for side in sides if path in side]) and all(side.parts_of(path) for side in named)
    }
    idle = {path for path, named in partial.items() if not any(side.edited_parts(landing, path)[0] for side in named)}
    landing = landing._replace(edits={path: edit for path, edit in landing.edits.items() if path not in idle})
    conflicts = [path for path in conflicts if not any(side.parts_of(path) for side in sides)]
    fix = f"merge or rebase onto {base.name}, and resolve it"
    problems += [Problem("policy-conflict", f"git cannot merge this with {base}", path, fix=fix) for path in conflicts]
    proposed = head
    if landing.after is not head_tree and not (head and is_outside(head.pack.dir)):
        proposed = workspace.load_moved(landing.after, head.pack.dir if head else old.dir)
        problems += [*_only_once_merged(head, proposed, conflicts, base), *_stranded(comparison, head, proposed)]
    changes: list[Difference] = []
    if proposed is None or proposed.complete:
        new = proposed.pack if proposed else Pack()
        unread = {problem.file or "" for problem in errors(proposed.problems if proposed else ())}
        changes = diff(old, new)
        problems += [*lifecycle.refusals(old, new, changes, unread), *lifecycle.warnings(new)]
        problems += _about_approvers(new, landing.after) if not is_outside(new.dir) else ()
        problems += _newly_empty_scopes(comparison, new, changes)
        changes = [*_explained(changes, old, new, unread), *_file_differences(landing, *sides)]
        changes += _example_differences(landing, old, new) if at_base and at_base.valid else ()
    pack = head.pack if head and head.valid else None
    return Linted(LintResult(in_order(problems), pack, base, tuple(changes)), landing, proposed, sides[0])


def _about_approvers(pack: Pack, tree: Tree) -> Iterator[Problem]:
    yield from idle_authorities(pack)
    for blob in read_files(tree, [pack.path("approvers")], MAX_FILE_BYTES):
        yield from approvers_problems(blob.path, blob.data)


def _only_once_merged(
    head: Loaded | None, proposed: Loaded | None, conflicts: list[str], base: Base
) -> Iterator[Problem]:
    known = set(head.problems if head else ())
    for problem in proposed.problems if proposed else ():
        if problem not in known and problem.file not in conflicts:
            yield problem._replace(message=f"once merged with {base.name}: {problem.message}")


def _stranded(comparison: Comparison, head: Loaded | None, proposed: Loaded | None) -> Iterator[Problem]:
    """New files that would merge cleanly, into a folder that the base has since moved the pack out of."""
    if (
        head
        and proposed
        and proposed.valid
        and (head.pack.dir, head.pack.root) != (proposed.pack.dir, proposed.pack.root)
    ):
        for name, source in head.pack.sources.items():
            if name not in proposed.pack.sources and source.path in comparison.change.edits:
                message = f"{comparison.base.name} has moved the pack, so {name} would land outside it"
                yield Problem(
                    "policy-conflict", message, source.path, id=name, fix="rebase, and move the file into the pack"
                )


def _explained(changes: list[Difference], old: Pack, new: Pack, unread: set[str]) -> Iterator[Difference]:
    """Leave out what only seems removed because its file does not load."""
    for change in changes:
        path = old.sources[change.id].path if change.kind in ("rfc", "rule") and change.id in old.sources else None
        unloaded = new.is_shared(change.id) and change.id.partition(".")[0] not in new.shared
        if change.action != "removed" or not (unloaded or (path or new.path("pack.toml")) in unread):
            yield change


def _file_differences(landing: Change, old: PolicyFiles, new: PolicyFiles) -> Iterator[Difference]:
    paths = [path for path in landing.edits if not (old.is_loaded(path) or new.is_loaded(path))]
    # What a shared pack's files come to is in its commit and hash. Only a gate's script needs a line of its own.
    paths = [
        p
        for p in paths
        if not (old.is_vendored(p) or new.is_vendored(p)) or (old.gates_owning(p) and new.gates_owning(p))
    ]
    before, after = _contents(landing.before, landing.olds(paths)), _contents(landing.after, landing.news(paths))
    for path in paths:
        was, now = landing.edits[path]
        if before.get(path) != after.get(path) or (was and now and was.mode != now.mode):
            yield file_difference(old, path, before.get(path), after.get(path))


def _example_differences(landing: Change, old: Pack, new: Pack) -> Iterator[Difference]:
    for name, rule in old.rules.items() if landing.edits else ():
        if rule.kind.by != "model" or old.status(rule) not in IN_FORCE or name not in new.rules:
            continue
        if (path := new.sources[name].path) in landing.edits:
            before = read_files(landing.before, [old.sources[name].path], MAX_FILE_BYTES)
            for was, now in zip(before, read_files(landing.after, [path], MAX_FILE_BYTES), strict=False):
                if difference := examples_difference(name, path, was.data, now.data):
                    yield difference


def _contents(tree: Tree, entries: dict[str, Entry]) -> dict[str, bytes]:
    """Enough of each file to tell whether it changed in more than its line endings."""
    contents = {path: entry.oid.encode() for path, entry in entries.items()}
    for blob in tree.read(with_content(entries), MAX_FILE_BYTES):
        if blob.whole:
            contents[blob.path] = unix_lines(blob.data)
    return contents


def _newly_empty_scopes(comparison: Comparison, pack: Pack, changes: Sequence[Difference]) -> list[Problem]:
    """Only where the change wrote the scope or removed its last file: an old typo is not this change's business."""
    rules = [
        rule
        for change in changes
        if change.kind == "rule" and (rule := pack.rules.get(change.id))
        if rule.needs_a_parse or (rule.when_paths and _wrote_scope(change))
    ]
    edits = comparison.change.edits
    deleted = {path for path, edit in edits.items() if edit.new is None}
    if deleted:
        gone = Paths(deleted)
        rules += [rule for rule in pack.rules.values() if rule.when_paths and gone.witness(rule.scope)]
    if not rules:
        return []
    files = {*comparison.workspace.repository.tracked(), *edits} - deleted
    files |= {path for path, edit in comparison.fork.upstream.items() if edit.old is None}
    return list(lifecycle.empty_scopes(pack, rules, Paths(files)))


def _wrote_scope(change: Difference) -> bool:
    return change.action == "added" or any(field.key == "when-paths" for field in change.fields)


def _ignored(comparison: Comparison, head: Loaded | None) -> list[Problem]:
    """Files that load here but would not land, as when `logs/` in .gitignore catches an RFC's folder."""
    at_base = comparison.workspace.pack_at(comparison.base.commit)
    if head is None or is_outside(head.pack.dir):
        return []
    known = at_base.pack.sources if at_base else {}
    paths = [
        s.path for name, s in head.pack.sources.items() if name not in known and s.path not in comparison.change.edits
    ]
    committed = comparison.change.before.find(paths)
    problem = Problem("ignored-by-git", "git ignores this file, so it would not land", fix="add it with `git add -f`")
    return [problem._replace(file=path).as_warning() for path in paths if path not in committed]
