"""Registering the hook in Claude Code's project settings, beside whatever is there."""

import os
import re
from typing import Any

from flightrules.model.problem import Problem, Refused
from flightrules.ops.workspace import StrPath, Workspace
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import parse_json, read_bytes, with_json_keys, write_atomically

SETTINGS = ".claude/settings.json"
_OURS = re.compile(r"\bflightrules\b.*\bagents\s+hook\b")
_EVENTS: dict[str, dict[str, str]] = {
    "SessionStart": {},
    "PostToolUse": {"matcher": "Edit|MultiEdit|Write|NotebookEdit"},
    "Stop": {},
}
_STOP_TIMEOUT_SECS = 900


def install(command: str, repo: StrPath | None = None) -> bool:
    """Whether anything had to be written."""
    workspace = Workspace(repo)
    file = os.path.join(workspace.repository.root, SETTINGS)
    if workspace.name_of(os.path.realpath(file)) is None:
        raise Refused(
            Problem("not-regular-file", "this leads out of the repository", SETTINGS, fix="add the hook by hand")
        )
    data = read_bytes(file, MAX_FILE_BYTES) if os.path.exists(file) else b""
    data = data if data.strip() else b"{}\n"
    try:
        hooks = parse_json(data).get("hooks", {})
        missing = [event for event in _EVENTS if not _is_registered(hooks.get(event, []))]
        for event in missing:
            hook = {"type": "command", "command": command} | (
                {"timeout": _STOP_TIMEOUT_SECS} if event == "Stop" else {}
            )
            hooks.setdefault(event, []).append(_EVENTS[event] | {"hooks": [hook]})
    except (ValueError, AttributeError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else "`hooks` is not laid out as Claude Code expects"
        raise Refused(Problem("bad-config", f"nothing was written: {cause}", SETTINGS, fix="mend the file")) from None
    if missing:
        write_atomically(file, with_json_keys(data, {"hooks": hooks}))
    return bool(missing)


def _is_registered(matchers: Any) -> bool:
    return any(_OURS.search(hook.get("command", "")) for matcher in matchers for hook in matcher.get("hooks", []))
