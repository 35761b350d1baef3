"""Finding the repository, and the small questions that are put to it."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.tree import Entry, Tree, blob_id, lay
from flightrules.repo.git import Git, GitFailed, fields
from flightrules.repo.trees import CommitTree, DiskTree, ObjectStore

_QUESTIONS = (
    "--show-toplevel",
    "--absolute-git-dir",
    *("--git-path", "objects"),
    *("--git-path", "shallow"),
    *("--git-path", "info/sparse-checkout"),
    "--show-object-format",
)


@dataclass(frozen=True)
class Repository:
    root: str
    git: Git
    objects_dir: str
    shallow_file: str
    sparse_file: str
    object_format: str

    @cached_property
    def objects(self) -> ObjectStore:
        return ObjectStore(self.git)

    @cached_property
    def disk(self) -> DiskTree:
        return DiskTree(self.root, self.object_format)

    @cached_property
    def working_tree(self) -> Tree:
        """The disk and, from the index, what a sparse checkout leaves off it."""
        listed = fields(self.git.run("ls-files", "-z", "-t", "--stage")) if os.path.exists(self.sparse_file) else []
        rows = (row.partition("\t") for row in listed if row[0] == "S")
        return lay(self.disk, self.objects, {path: Entry(details[2:8], details[9:-2]) for details, _, path in rows})

    def with_objects_in(self, folder: str, config: Collection[str] = (), env: Mapping[str, str] | None = None) -> Git:
        """Git for this repository, but writing its objects in a folder of ours."""
        os.makedirs(f"{folder}/objects/info", exist_ok=True)
        with open(f"{folder}/objects/info/alternates", "wb") as alternates:
            alternates.write(os.fsencode(self.objects_dir))
        return Git(self.root, {**self.git.env, **(env or {}), "GIT_OBJECT_DIRECTORY": f"{folder}/objects"}, config)

    def tree(self, commit: str) -> CommitTree:
        return CommitTree(self.git, commit)

    @property
    def id_length(self) -> int:
        return len(blob_id(b"", self.object_format))

    @property
    def is_shallow(self) -> bool:
        return os.path.exists(self.shallow_file)

    def relative(self, path: str) -> str | None:
        """A path on disk as the repository names it, or None if it lies outside.

        Symlinks are resolved only as far as the root, so that one inside the repository is still seen as a symlink.
        """
        parts = os.path.abspath(path).split(os.sep)
        for length in range(1, len(parts) + 1):
            if os.path.realpath(os.sep.join(parts[:length]) or os.sep) == self.root:
                return "/".join(parts[length:])
        return None

    def tracked(self, *paths: str) -> list[str]:
        """The paths in the index: all of them, or those at or below the given ones."""
        return fields(self.git.run("ls-files", "-z", "--", *paths))

    def unignored(self, *paths: str) -> list[str]:
        """The paths that git tracks, and those on disk that it would."""
        return fields(self.git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths))

    def config(self, key: str) -> str | None:
        return self.git.text("config", "--get", key, ok=(0, 1)) or None

    def branch(self) -> str | None:
        """None on a detached HEAD."""
        return self.git.text("branch", "--show-current") or None

    def heads(self) -> list[str]:
        """HEAD's commit and, in the middle of a merge, the other parent-to-be."""
        # When git runs a pre-merge-commit hook it has not written MERGE_HEAD, and only these variables name it.
        merging = [name.removeprefix("GITHEAD_") for name in os.environ if re.fullmatch("GITHEAD_[0-9a-f]+", name)]
        names = ("HEAD", "MERGE_HEAD", *sorted(merging))
        return self.git.text("rev-list", "--no-walk=unsorted", "--ignore-missing", *names, "--").split()

    def merge_base(self, commit: str, others: list[str]) -> str | None:
        if others == [commit]:
            return commit
        return (others and self.git.text("merge-base", commit, *others, ok=(0, 1))) or None

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        """False too for a commit that this clone does not have."""
        if commit == descendant:
            return True
        return self.git.text("merge-base", "--end-of-options", commit, descendant, ok=(0, 1, 128)) == commit

    def first_commit(self, since: str) -> str:
        """The oldest commit of HEAD's that `since` lacks, or the empty string."""
        return self.git.text("rev-list", "--first-parent", "--ignore-missing", "HEAD", f"^{since}", "--").rpartition(
            "\n"
        )[2]

    def commits_before_edits(self, commit: str, paths: list[str]) -> list[str]:
        """The state of the branch before each edit to these paths, newest first."""
        edits = self.git.text("rev-list", "--first-parent", "--min-parents=1", commit, "--", *paths)
        return [f"{edit}^" for edit in edits.split()]


def discover(start: str | None = None) -> Repository | None:
    """The repository that holds `start` (by default, the current folder), or None if none does."""
    folder = os.path.abspath(start or os.curdir)
    if not os.path.isdir(folder):
        raise FlightRulesError(Problem("usage", f"`{start}` is not a folder", fix="name a folder of the repository"))
    inherited = {name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if os.environ.get(name)}
    # Git gives a hook GIT_DIR alone, which would make any subfolder the root. Only the pair says where files are.
    env = {name: os.path.abspath(path) for name, path in inherited.items() if len(inherited) == 2 and not start}
    try:
        answer = Git(folder, env).text("rev-parse", "--path-format=absolute", *_QUESTIONS)
    except GitFailed as failure:
        if "not a git repository (or any" in failure.problems[0].message:
            return None
        raise
    lines = answer.split("\n")
    if len(lines) != 6:
        fix = "use git 2.38 or later, in a folder with no line break in its name"
        raise FlightRulesError(Problem("git-failed", "git did not say where the repository is", fix=fix))
    root, git_dir, objects_dir, shallow_file, sparse_file, object_format = lines
    if index := os.environ.get("GIT_INDEX_FILE"):
        index = os.path.join(root, index)
        if not start or os.path.realpath(index).startswith(git_dir + os.sep):
            env["GIT_INDEX_FILE"] = index
    return Repository(root, Git(root, env), objects_dir, shallow_file, sparse_file, object_format)
