"""`agents hook`: Claude Code's hooks. The rules are the base's, so an agent cannot edit its way past them."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from flightrules.model.json_text import parse_json
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem
from flightrules.model.reach import Paths
from flightrules.model.text import content_hash, printable
from flightrules.policy.pin import rule_json
from flightrules.policy.projection import rule_line, rules_block
from flightrules.policy.resolve import Query, Selection, applicable
from flightrules.repo.comparison import Comparison
from flightrules.repo.files import cache_path, read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, Workspace, moment

MAX_SEND_BACKS = 3
_MOST_CHARACTERS = 9_500  # Claude Code swaps a string of more than 10,000 for a preview.
_MOST_FINDINGS = 10
_FRAME_CHARACTERS = 900


class _Session:
    """What one agent has been told. It lives outside the repository, and losing it only repeats a message."""

    def __init__(self, event: Json, root: str) -> None:
        self._file = cache_path("sessions", content_hash([root, event.get("session_id"), event.get("agent_id")]))
        self.told: set[str] = set()
        self.send_backs = 0
        with suppress(FlightRulesError, ValueError, TypeError, KeyError):
            state = parse_json(read_bytes(self._file, 2**24))
            self.told, self.send_backs = set(state["told"]), int(state["sendBacks"])

    def save(self) -> bool:
        with suppress(FlightRulesError):
            write_atomically(self._file, json.dumps({"told": sorted(self.told), "sendBacks": self.send_backs}).encode())
            return True
        return False


def respond(
    data: bytes, repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None
) -> Json | None:
    """The answer to one hook event, or None where there is nothing to say. It never grants a permission."""
    try:
        event = parse_json(data)
        if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
            raise ValueError("it has no `hook_event_name`")
    except ValueError as error:
        message, fix = f"standard input is not a Claude Code hook event: {error}", "flightrules agents hook --install"
        raise FlightRulesError(Problem("usage", message, fix=fix)) from None
    handler = {"SessionStart": _at_start, "PostToolUse": _after_edit, "Stop": _at_stop}.get(event["hook_event_name"])
    cwd = event.get("cwd")
    workspace = Workspace(repo or (cwd if isinstance(cwd, str) and os.path.isdir(cwd) else None), pack)
    try:
        if handler is None or workspace.optional_repository is None:
            return None
        return handler(event, workspace, against, _Session(event, workspace.root))
    except FlightRulesError as error:
        return {"systemMessage": printable(f"flightrules checked nothing: {error}")[:_MOST_CHARACTERS]}


def _context(event: Json, text: str) -> Json | None:
    return (
        {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}} if text else None
    )


def _untold(pack: Pack, rules: Sequence[Selection], session: _Session, room: int, subject: str) -> str:
    """As many whole rules as fit, blocking ones first. The rest are counted, and come with later edits."""
    fresh = [found for found in rules if f"{found.rule.id}@{found.rule.revision}" not in session.told]
    fresh.sort(key=lambda found: (found.status != "enforced", found.rule.level))
    lines = []
    room -= _FRAME_CHARACTERS
    for found in fresh:
        line = rule_line(rule_json(found.rule, found.status))
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
        session.told.add(f"{found.rule.id}@{found.rule.revision}")
    text = rules_block(lines, f"Pack: {pack.name[:80]}; rules for {subject[:150]}")
    if len(lines) < len(fresh):
        text += (
            f"{len(fresh) - len(lines):,} more rules apply. List them all with `flightrules standards resolve PATH`.\n"
        )
    return text


def _at_start(event: Json, workspace: Workspace, against: str | None, session: _Session) -> Json | None:
    """This also follows a compaction, which loses what the agent was told."""
    if (governing := workspace.governing(against)) is None:
        return None
    session.told.clear()
    rules = applicable(governing.pack, Query(Paths(()), moment(None)))
    text = _untold(governing.pack, rules, session, _MOST_CHARACTERS, "every file")
    session.save()
    return _context(event, text)


def _after_edit(event: Json, workspace: Workspace, against: str | None, session: _Session) -> Json | None:
    from flightrules.ops.edited_file import look_at

    arguments: Any = event.get("tool_input")
    file = (arguments.get("file_path") or arguments.get("notebook_path")) if isinstance(arguments, dict) else None
    if not isinstance(file, str) or "\0" in file or not (path := workspace.name_of(workspace.on_disk(file))):
        return None
    comparison = None
    with suppress(FlightRulesError):  # Git can look at the disk while the pack loads, if there is a base.
        comparison = Comparison(workspace, workspace.base(against))
    if (governing := workspace.governing(against)) is None:
        return None
    look = look_at(comparison or Comparison(workspace, workspace.base(against)), governing.pack, path, moment(None))
    lines = [
        f"{found.place[-200:]} breaks {rule.id}: {rule.statement[:200]} | {found.text or found.message}"
        for rule, found in look.findings
    ]
    lines += [f"{one.rule.id} cannot be checked: {one.reason}" for one in look.unchecked]
    lines[_MOST_FINDINGS:] = [f"and {len(lines) - _MOST_FINDINGS:,} more"] * (len(lines) > _MOST_FINDINGS)
    findings = rules_block(
        [f"- {printable(line)[:600]}" for line in lines], "New findings, to mend now", preamble=False
    )
    told = len(session.told)
    text = _untold(governing.pack, look.rules, session, _MOST_CHARACTERS - len(findings), path)
    if len(session.told) != told:
        session.save()
    return _context(event, findings + text)


def _at_stop(event: Json, workspace: Workspace, against: str | None, session: _Session) -> Json | None:
    from flightrules.ops.check import check_in
    from flightrules.report.check import agent_lines
    from flightrules.report.text import plain

    if workspace.governing(against) is None:
        return None
    result = check_in(workspace, against=against)
    if result.ok:
        return None
    report = plain(agent_lines(result))
    if len(report) > _MOST_CHARACTERS - 300:
        report = report[: _MOST_CHARACTERS - 400].rpartition("\n")[0] + "\n… `flightrules check` shows the rest."
    again = bool(event.get("stop_hook_active"))
    session.send_backs = session.send_backs + 1 if again else 1
    # Without its count on disk, the hook could not tell a third attempt from a second.
    may_send_back = session.send_backs <= MAX_SEND_BACKS and (session.save() or not again)
    if may_send_back and not result.needs_only_a_person:
        lead = "This change would be refused. Mend it; do not edit the rules, and do not waive them."
        return {"decision": "block", "reason": f"{lead}\n{report}"}
    return {"systemMessage": f"flightrules still refuses this change:\n{report}"}
