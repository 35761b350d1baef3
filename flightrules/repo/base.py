"""Which commit judges a change."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from flightrules.model.problem import FlightRulesError, Json, Problem
from flightrules.model.text import count
from flightrules.repo.git import Git
from flightrules.repo.repository import Repository

UNSHALLOW = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
_USUAL = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_REF_FORMAT = "--format=%(refname) %(objectname) %(objecttype) %(symref:lstrip=2) %(upstream:short) %(upstream:track)"


class Base(NamedTuple):
    name: str
    commit: str
    notes: tuple[Problem, ...] = ()
    """Warnings: that another ref stood in for the one named, or that it is behind its upstream."""

    def to_json(self) -> Json:
        return {"ref": self.name, "commit": self.commit}

    def __str__(self) -> str:
        return self.commit[:12] if self.commit.startswith(self.name) else f"{self.name} ({self.commit[:12]})"


def find_base(repository: Repository, against: str | None, environ: Mapping[str, str] = os.environ) -> Base:
    """The named ref; else what the CI service says; else the usual name of a default branch."""
    names = [against] if against is not None else _named_by_ci(environ) or list(_USUAL)
    if base := _resolve(repository.git, names):
        return base
    if names == list(_USUAL):
        message = f"there is no base to compare with: none of {', '.join(_USUAL)} is a commit"
        raise FlightRulesError(
            Problem("no-base", message, fix="name your default branch with --against REF; it needs at least one commit")
        )
    branch = names[0].removeprefix("origin/")
    fix = f"check the name, or fetch it: git fetch origin {branch}:refs/remotes/origin/{branch}"
    if repository.is_shallow:
        fix = f"this clone is shallow; fetch the history: {UNSHALLOW}"
    elif not re.fullmatch(r"[\w./-]+", branch) or re.fullmatch(r"[0-9a-f]{7,}", branch):
        fix = "check the name, and that this clone has the commit"
    raise FlightRulesError(Problem("no-base", f"the base `{names[0]}` is not a commit in this repository", fix=fix))


def _resolve(git: Git, names: list[str]) -> Base | None:
    # In `main~2`, it is `main` that can be ambiguous or absent.
    stems = {name: re.split(r"[~^]|@\{", name)[0] for name in names}
    patterns = [ref for stem in stems.values() for ref in (*_meanings(stem), f"refs/remotes/origin/{stem}")]
    rows = [row.split(" ", 5) for row in git.text("for-each-ref", _REF_FORMAT, "--", *patterns).splitlines()]
    refs = {row[0]: row[1:] for row in rows}
    for name, stem in stems.items():
        meanings = [ref for ref in _meanings(stem) if ref in refs]
        remote = f"refs/remotes/origin/{stem}"
        if remote in refs and stem != "HEAD" and f"refs/heads/{stem}" not in meanings:
            meanings.append(remote)
        if len(meanings) > 1:
            message = f"`{stem}` is ambiguous: it could be {' or '.join(meanings)}"
            raise FlightRulesError(Problem("ambiguous-base", message, fix="pass the full name to --against"))
        if meanings and name == stem and refs[meanings[0]][1] == "commit":
            return _described(name, meanings[0], refs[meanings[0]])
        expression = meanings[0] + name.removeprefix(stem) if meanings and "@{" not in name else name
        if meanings or len(names) == 1:
            question = ("rev-parse", "--verify", "--quiet", "--end-of-options", expression + "^{commit}")
            if (commit := git.text(*question, ok=(0, 1, 128))).isalnum():
                return Base(name, commit)
    return None


def _meanings(name: str) -> list[str]:
    return [f"refs/{name}", f"refs/tags/{name}", f"refs/heads/{name}", f"refs/remotes/{name}"]


def _described(name: str, ref: str, details: list[str]) -> Base:
    commit, _, points_to, upstream, tracking = details
    if ref == f"refs/remotes/origin/{name}":
        note = Problem("base-fallback", f"there is no local `{name}`, so the base is origin/{name}")
        return Base(f"origin/{name}", commit, (note.as_warning(),))
    if behind := re.search(r"behind (\d+)", tracking):
        message = f"{name} is {count(int(behind[1]), 'commit')} behind {upstream}"
        note = Problem("base-behind", message, fix=f"update it, or use --against {upstream}")
        return Base(name, commit, (note.as_warning(),))
    return Base(points_to or name, commit)


def _named_by_ci(environ: Mapping[str, str]) -> list[str]:
    """A branch is named by its remote copy first. Commit IDs that services give for a request can be stale."""
    event = _github_event(environ)
    target = environ.get("GITHUB_BASE_REF") or environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    if target:
        return [f"origin/{target}", target]
    if queued := _dig(event, "merge_group", "base_sha"):
        return [queued]
    default = _dig(event, "repository", "default_branch") or environ.get("CI_DEFAULT_BRANCH")
    if not default:
        return []
    pushed = _dig(event, "ref") or f"refs/heads/{environ.get('CI_COMMIT_BRANCH')}"
    previous = _dig(event, "before") or environ.get("CI_COMMIT_BEFORE_SHA", "")
    # On any other branch, the previous push is the change's own work.
    if pushed == f"refs/heads/{default}" and previous.strip("0"):
        return [previous]
    return [f"origin/{default}", default]


def request_head(environ: Mapping[str, str] = os.environ) -> str | None:
    """The tip of the pull request's own branch, as opposed to a merge that the service made of it."""
    if environ.get("CI_MERGE_REQUEST_EVENT_TYPE") == "detached":
        return environ.get("CI_COMMIT_SHA")
    on_github = github_event_text(environ, "pull_request", "head", "sha")
    return on_github or environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")


def github_event_text(environ: Mapping[str, str], *keys: str) -> str | None:
    return _dig(_github_event(environ), *keys)


def _github_event(environ: Mapping[str, str]) -> Any:
    if not (path := environ.get("GITHUB_EVENT_PATH")):
        return None
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError) as error:
        message = f"the GitHub event that describes the change cannot be read: {error}"
        fix = "name the base with --against REF and, if a rule judges the title, give that with --title"
        raise FlightRulesError(Problem("no-base", message, fix=fix)) from None


def _dig(value: Any, *keys: str) -> str | None:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None
