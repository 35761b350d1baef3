"""What a tree's own .gitattributes files say of a path. The working tree's have no say, as a change can edit them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from flightrules.model.tree import REGULAR, Entry, Tree
from flightrules.repo.git import Git, fields, terminated
from flightrules.repo.merge import update_index
from flightrules.repo.repository import Repository

_SETTINGS = (
    "core.attributesFile=/dev/null",
    "core.autocrlf=false",
    "core.eol=lf",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
)
CONVERTS = re.compile(rb"filter=|eol=crlf|ident|working-tree-encoding")
"""Is in any attribute file that could have a checkout convert something."""
_CONVERTING = ("filter", "eol", "ident", "working-tree-encoding")


def attribute_files(tree: Tree) -> dict[str, Entry]:
    """Those of a commit."""
    found = tree.containing([".gitattributes"]).items()
    named = {path: entry for path, entry in found if path.rpartition("/")[2] == ".gitattributes"}
    return {path: entry for path, entry in named.items() if entry.mode in REGULAR and entry.stored}


@contextmanager
def under_attributes(repository: Repository, files: Mapping[str, Entry], objects: str = "") -> Iterator[Git]:
    """Git with the user's filters, an empty work tree, and an index of only these attribute files."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="flightrules-") as folder:
        os.mkdir(f"{folder}/empty")
        env = {"GIT_DIR": repository.git.text("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": f"{folder}/empty"}
        env |= {"GIT_INDEX_FILE": f"{folder}/index", "GIT_ATTR_NOSYSTEM": "1"}
        git = Git(f"{folder}/empty", env | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}, _SETTINGS)
        update_index(git, files, repository.id_length)
        yield git


def conversions(git: Git, paths: Collection[str]) -> dict[str, dict[str, str]]:
    """For each path that a checkout would convert, the attributes that say how."""
    listed = fields(git.run("check-attr", "--cached", "--stdin", "-z", *_CONVERTING, stdin=terminated(paths)))
    converted: dict[str, dict[str, str]] = {}
    for path, name, value in zip(listed[::3], listed[1::3], listed[2::3], strict=True):
        if value not in ("unspecified", "unset") and (name, value) != ("eol", "lf"):
            converted.setdefault(path, {})[name] = value
    return converted
