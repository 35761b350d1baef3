"""What would land: a change as git would merge it into the base. The user's repository is never written to."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from flightrules.model.tree import (
    REGULAR,
    SUBMODULE,
    Change,
    Edit,
    Entry,
    MemoryTree,
    Tree,
    lay,
    only_links,
    overlay,
)
from flightrules.repo.changes import commit_edits
from flightrules.repo.git import Git, fields, quoted_lines
from flightrules.repo.repository import Repository
from flightrules.repo.trees import ObjectStore

# The user's settings must not change the answer, run hooks, or write beside their index.
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.attributesFile=/dev/null",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "merge.default=text",
    "merge.renames=true",
    "merge.renameLimit=10000",
    "merge.directoryRenames=conflict",
)
IDENTITY = {
    f"GIT_{role}_{detail}": value
    for role in ("AUTHOR", "COMMITTER")
    for detail, value in (("NAME", "flightrules"), ("EMAIL", "flightrules@invalid"))
}


class Landing(NamedTuple):
    change: Change
    """From the base to the merge."""
    conflicts: list[str]


class Fork(NamedTuple):
    """Where a change left the base, and what the base has done since."""

    commit: str
    base_commit: str
    base: Tree
    upstream: Mapping[str, Edit]


def land(repository: Repository, change: Change, fork: Fork, wanted: Callable[[str], bool]) -> Landing:
    """Merge a change into the base. The result is right for the `wanted` paths, and lists only those."""
    upstream = {path: edit.new for path, edit in fork.upstream.items() if wanted(path)}
    local = {path: edit for path, edit in change.edits.items() if wanted(path)}
    after = lay(change.after, fork.base, {path: new for path, new in upstream.items() if path not in local})
    # A deletion may be half of a rename, and only git can say where the other side's edits would follow it to.
    deletes = None in upstream.values() or any(edit.new is None for edit in local.values())
    if not (upstream and local and (deletes or upstream.keys() & local.keys())):
        return Landing(Change(fork.base, after, local), [])

    import tempfile

    with tempfile.TemporaryDirectory(prefix="flightrules-") as folder:
        git, merged, conflicts = _merge(repository, change, fork, folder)
        edits = {path: edit for path, edit in commit_edits(git, fork.base_commit, merged).items() if wanted(path)}
        blended = {}
        for path, (old, new) in edits.items():
            ours = local[path].new if path in local else None
            if new and ours and new.mode == ours.mode and ours.oid in (new.oid, ""):
                edits[path] = Edit(old, ours)
            elif new and new.mode != SUBMODULE:
                blended[path] = new
        contents = {blob.path: blob.data for blob in ObjectStore(git).read(blended, 2**40)}
    after = overlay(after, fork.base, local.keys() - edits.keys())
    from_memory: dict[str, Entry | None] = {path: None for path, edit in edits.items() if edit.new is None}
    from_memory |= {path: entry._replace(stored=False) for path, entry in blended.items()}
    edits |= {path: Edit(edits[path].old, entry) for path, entry in from_memory.items()}
    after = lay(after, MemoryTree(contents), from_memory)
    return Landing(Change(fork.base, after, edits), [path for path in conflicts if wanted(path)])


def _merge(repository: Repository, change: Change, fork: Fork, folder: str) -> tuple[Git, str, list[str]]:
    """Commit the change in an object store of its own, and merge that. Returns the merged tree and the conflicts."""
    os.mkdir(f"{folder}/empty")
    git = repository.with_objects_in(folder, _SETTINGS, IDENTITY | {"GIT_INDEX_FILE": f"{folder}/index"})
    entries = {path: edit.new for path, edit in change.edits.items()}
    loose = {path: entry for path, entry in entries.items() if entry and not entry.stored}
    files = [path for path, entry in loose.items() if entry.mode in REGULAR]
    ids = git.text("hash-object", "-w", "--stdin-paths", stdin=quoted_lines(files)).split()
    entries |= {path: loose[path]._replace(oid=oid) for path, oid in zip(files, ids, strict=True)}
    for link in change.after.read(only_links(loose), 2**16):
        git.run("hash-object", "-w", "--stdin", stdin=link.data)
    git.run("read-tree", fork.commit)
    update_index(git, entries, repository.id_length)
    commit = git.text("commit-tree", "--no-gpg-sign", "-p", fork.commit, "-m", "change", git.text("write-tree"))
    # With an empty work tree and index, the change's own .gitattributes cannot choose a merge driver.
    blind = {"GIT_DIR": git.text("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": f"{folder}/empty"}
    git = Git(f"{folder}/empty", git.env | blind | {"GIT_INDEX_FILE": f"{folder}/none"}, _SETTINGS)
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    merged, *conflicts = fields(git.run("merge-tree", *options, fork.base_commit, commit, ok=(0, 1)))
    return git, merged, sorted(filter(None, conflicts))


def update_index(git: Git, entries: Mapping[str, Entry | None], id_length: int) -> None:
    """Set or remove index entries. Removals go first, since a folder may take a file's place."""
    rows = [f"0 {'0' * id_length}\t{path}\0" for path, entry in entries.items() if not entry]
    rows += [f"{entry.mode} {entry.oid}\t{path}\0" for path, entry in entries.items() if entry]
    git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
