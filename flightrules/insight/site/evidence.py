"""What the site shows beside the pack itself: history from git, waivers, and the figures that it was given."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from flightrules.model import clock
from flightrules.model.json_text import parse_json
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.ops.standings import standings
from flightrules.pack.corpus import MAX_FILE_BYTES, MAX_TOTAL_BYTES
from flightrules.pack.locate import is_outside
from flightrules.policy.decisions import Standing
from flightrules.repo.files import read_bytes
from flightrules.repo.history import history
from flightrules.repo.workspace import StrPath, Workspace

SOON_DAYS = 30
_FIELD = re.compile(rb"""^["']?(id|revision|status)["']?\s*:\s*["']?([\w.-]+)""", re.IGNORECASE | re.MULTILINE)


class Event(NamedTuple):
    commit: str
    date: str
    author: str
    subject: str
    state: str


def histories(workspace: Workspace, pack: Pack) -> dict[str, list[Event]]:
    """The commits that touched each RFC and rule, newest first. It follows the ID, so a moved file keeps its past."""
    repository = workspace.optional_repository
    if repository is None or is_outside(pack.dir) or not repository.heads():
        return {}
    roots = {member.path(member.root): prefix for prefix, member in pack.family() if member.root}
    commits = history(repository, "HEAD", folders=list(roots)) if roots else []
    versions = {
        e.new.oid: e.new for commit in commits for path, e in commit.edits.items() if e.new and path.endswith(".md")
    }
    fields = {}
    for blob in repository.objects.read(versions, MAX_FILE_BYTES):
        # Old versions need not load today, so only these three fields are looked for. The first of each counts.
        fields[blob.oid] = {key.lower().decode(): value.decode() for key, value in reversed(_FIELD.findall(blob.data))}
    events = defaultdict(list)
    for commit in commits:
        for path, edit in commit.edits.items():
            if edit.new and "id" in (found := fields.get(edit.new.oid, {})):
                prefix = next(prefix for root, prefix in roots.items() if path.startswith(root))
                state = ", ".join(
                    filter(None, [found.get("revision") and f"revision {found['revision']}", found.get("status")])
                )
                events[prefix + found["id"]].append(
                    Event(commit.id[:10], commit.date, commit.author, commit.subject, state)
                )
    return events


class Waivers(NamedTuple):
    by_rule: dict[str, list[Standing]]
    expiring: list[Standing]
    """Those that end within SOON_DAYS, soonest first."""


def waivers(workspace: Workspace, pack: Pack, against: str | None, at: str) -> Waivers:
    listed: list[Standing] = []
    if not is_outside(pack.dir) and workspace.disk.entries(pack.path("decisions")):
        listed = standings(workspace, against, at)
    horizon = clock.days_after(at, SOON_DAYS)
    result = Waivers(defaultdict(list), [])
    for found in sorted(listed, key=lambda found: found.expires or ""):
        if found.decision and found.decision.kind == "waiver" and found.state in ("valid", "expired"):
            result.by_rule[found.decision.rule or ""].append(found)
            result.expiring.extend([found] * (found.state == "valid" and (found.expires or "") <= horizon))
    return result


class Replayed(NamedTuple):
    id: str
    revision: int
    changes: int
    applied: int
    blocked: int | None
    examples: list[dict[str, Any]]


def backtests(files: Sequence[StrPath]) -> dict[str, Replayed]:
    """From what `standards backtest --format json` printed."""
    found = {}
    for file in files:
        try:
            document = parse_json(read_bytes(file, MAX_TOTAL_BYTES))
            for rule in document["rules"]:
                revision, changes, applied = map(int, (rule["revision"], document["changes"], rule["applied"]))
                blocked = None if rule["blocked"] is None else int(rule["blocked"])
                examples = [
                    {key: str(e[key] or "") for key in ("commit", "subject", "path", "line", "message")}
                    for e in rule["examples"]
                ]
                found[rule["id"]] = Replayed(str(rule["id"]), revision, changes, applied, blocked, examples)
        except (ValueError, TypeError, KeyError, OverflowError):
            fix = "make one with `flightrules standards backtest --format json > FILE`"
            raise FlightRulesError(
                Problem("usage", "this is not the JSON of a backtest", os.fspath(file), fix=fix)
            ) from None
    return found
