"""Listing the commits of a change, side branches included. No setting for `git log` has a say in it."""

import os
from collections.abc import Sequence

from flightrules.model.commits import OwnCommit, Written
from flightrules.model.pack import Pack
from flightrules.repo.base import UNSHALLOW
from flightrules.repo.changes import RAW, raw_entry
from flightrules.repo.git import fields
from flightrules.repo.repository import Repository

TOO_SHALLOW = f"this clone is too shallow to hold every commit of the change; run {UNSHALLOW}"
_LISTING = ("--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=%H %P%x00%B%x00")


def own_commits(repository: Repository, heads: Sequence[str], base: str | None) -> list[OwnCommit]:
    """Those that the heads have and the base lacks, parents first."""
    revisions = [*heads, f"^{base}"] if base else heads
    listed = repository.git.run("rev-list", *_LISTING, *revisions, "--").split(b"\0")[:-1]
    headers = [os.fsdecode(header).split() for header in listed[::2]]
    # Git gives the last commit of a shallow clone no parents, so it would seem to add every file.
    cut_off = {name for name, *parents in headers if not parents and repository.is_shallow}
    files = _files(repository, [name for name, *_ in headers if name not in cut_off])
    return [
        OwnCommit(name, message.decode(errors="replace"), files.get(name, {}), tuple(parents), name in cut_off)
        for (name, *parents), message in zip(headers, listed[1::2], strict=True)
    ]


def _files(repository: Repository, commits: Sequence[str]) -> dict[str, dict[str, Written]]:
    if not commits:
        return {}
    request = "".join(f"{commit}\n" for commit in commits).encode()
    listed = iter(fields(repository.git.run("diff-tree", "--stdin", "-r", "-c", "--root", *RAW, stdin=request)))
    by_commit: dict[str, dict[str, Written]] = {}
    files: dict[str, Written] = {}
    for field in listed:
        if not field.startswith(":"):
            files = by_commit[field] = {}
            continue
        # A mode for each parent and for the result, then their IDs, then a status.
        words = field.lstrip(":").split(" ")
        sides = len(words) // 2
        *olds, new = map(raw_entry, words[:sides], words[sides:-1])
        files[next(listed)] = Written(tuple(olds), new)
    return by_commit


def authors_of_work(repository: Repository, heads: list[str], since: str, pack: Pack) -> set[str]:
    """The addresses of whoever wrote a commit after `since` that holds more than plans and decisions."""
    paperwork = [f":(top,exclude,literal){pack.path(folder)}" for folder in ("decisions", "plans")]
    options = ("--no-commit-header", "--format=%ae", "--no-merges", "--full-history")
    listing = repository.git.text("--no-literal-pathspecs", "rev-list", *options, *heads, f"^{since}", "--", *paperwork)
    return set(listing.lower().split())
