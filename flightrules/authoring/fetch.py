"""Fetching another repository's pack. Nothing else in flightrules uses the network."""

import re
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.tree import EXECUTABLE, Entry, is_within
from flightrules.pack.loader import Loader
from flightrules.pack.locate import locate
from flightrules.pack.policy_files import policy_files
from flightrules.pack.shared import MAX_VENDORED_FILE_BYTES, CopyHasher, command_paths
from flightrules.repo.git import Git, clone
from flightrules.repo.trees import CommitTree

_LITTER = {"__pycache__", ".DS_Store", ".gitignore", ".gitattributes", ".kranz"}
_NOT_SHARED = ("decisions", "plans", "approvers")


class Copy(NamedTuple):
    pack: Pack
    commit: str
    hash: str
    files: dict[str, bytes]
    executable: set[str]
    left_behind: list[str]
    """Scripts that its gates run from elsewhere in its repository."""


def fetch(root: str, url: str, ref: str, folder: str | None, *, may_have_moved: bool = False) -> Copy:
    if re.match(r"https?://[^/]*@", url):
        fix = "leave them out, and let a git credential helper supply them"
        raise FlightRulesError(Problem("usage", "the URL holds credentials, which would be committed", fix=fix))
    with tempfile.TemporaryDirectory(prefix="flightrules-") as copy:
        clone(url, copy, root)
        git = Git(copy, {"GIT_DIR": copy})
        commit = git.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1, 128))
        if not commit.isalnum():
            raise FlightRulesError(Problem("usage", f"{url} has no commit `{ref}`", fix="name a tag, branch or commit"))
        tree = CommitTree(git, commit)
        location = locate(tree, folder)
        if location.dir is None or not (may_have_moved or folder in (None, location.dir)):
            raise FlightRulesError(
                Problem("no-pack", f"{url} has no pack there at {ref}", fix="add it with the right --dir")
            )
        pack = Loader().load(tree, location.dir).require()
        entries = _shared_entries(pack, tree.entries(pack.dir))
        digest = CopyHasher().hash(tree, pack.dir, entries)
        scripts = {path for own in policy_files(pack).own.values() for path in own.scripts}
        left_behind = sorted(tree.find(scripts - entries.keys()))
        start = len(pack.dir) + bool(pack.dir)
        files = {blob.path[start:]: blob.data for blob in tree.read(entries, MAX_VENDORED_FILE_BYTES)}
    executable = {path[start:] for path, entry in entries.items() if entry.mode == EXECUTABLE}
    return Copy(pack, commit, digest, files, executable, left_behind)


def _shared_entries(pack: Pack, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """A pack's folder, less what is about its own repository. For a pack at the root, that is most of it."""
    policy = policy_files(pack)
    named = {path for gate in pack.gates.values() for path in command_paths(gate.command)}
    kept = {}
    for path, entry in entries.items():
        if {"..", ".", ".git", ""} & set(path.lower().split("/")):
            raise Refused(Problem("not-regular-file", "a pack cannot hold a file of this name", path))
        litter = _LITTER.intersection(path.removeprefix(pack.dir).split("/"))
        wanted = pack.dir or path in policy or path in named or path.upper().startswith(("LICENSE", "COPYING"))
        needed = policy.is_vendored(path) or (policy.is_loaded(path) and not litter)
        if needed or (wanted and not litter and not any(is_within(path, pack.path(name)) for name in _NOT_SHARED)):
            kept[path] = entry
    return kept
