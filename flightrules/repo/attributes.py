"""What a tree's own .gitattributes files say of a path. The working tree's have no say, as a change can edit them."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from flightrules.model.tree import REGULAR, Entry, Tree, ancestors, join
from flightrules.repo.git import Git, fields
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
_CONVERTING = ("filter", "eol", "ident", "working-tree-encoding")


def attribute_files(tree: Tree, paths: Collection[str]) -> dict[str, Entry]:
    """Those of a commit that could speak of the paths."""
    folders = {
        "",
        *(folder for parent in {path.rpartition("/")[0] for path in paths} for folder in (parent, *ancestors(parent))),
    }
    found = tree.find([join(folder, ".gitattributes") for folder in folders])
    return {path: entry for path, entry in found.items() if entry.mode in REGULAR and entry.stored}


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
    request = os.fsencode("".join(f"{path}\0" for path in paths))
    listed = fields(git.run("check-attr", "--cached", "--stdin", "-z", *_CONVERTING, stdin=request))
    converted: dict[str, dict[str, str]] = {}
    for path, name, value in zip(listed[::3], listed[1::3], listed[2::3], strict=True):
        if value not in ("unspecified", "unset") and (name, value) != ("eol", "lf"):
            converted.setdefault(path, {})[name] = value
    return converted
