"""Registering the hook in Claude Code's project settings, beside whatever is there."""

import os
import re

from flightrules.model.json_text import parse_json, with_json_keys
from flightrules.model.problem import Problem, Refused
from flightrules.model.text import canonical_json
from flightrules.ops.judged_change import options_text
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, Workspace

SETTINGS = ".claude/settings.json"
_OURS = re.compile(r"\bflightrules\b.*\bagents\s+hook\b")
_EVENTS: dict[str, dict[str, str]] = {
    "SessionStart": {},
    "PostToolUse": {"matcher": "Edit|MultiEdit|Write|NotebookEdit"},
    "Stop": {},
}
_STOP_TIMEOUT_SECS = 900


def install(repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None) -> bool:
    """Whether anything had to be written."""
    workspace = Workspace(repo, pack)
    options = options_text({"against": against, "pack": None if workspace.named is None else workspace.named or "."})
    file = os.path.join(workspace.repository.root, SETTINGS)
    if workspace.name_of(os.path.realpath(file)) is None:
        raise Refused(
            Problem("not-regular-file", "this leads out of the repository", SETTINGS, fix="add the hook by hand")
        )
    data = read_bytes(file, MAX_FILE_BYTES) if os.path.exists(file) else b""
    data = data if data.strip() else b"{}\n"
    try:
        hooks = parse_json(data).get("hooks", {})
        unchanged = canonical_json(hooks)
        for event, matcher in _EVENTS.items():
            listed = [hook for group in hooks.setdefault(event, []) for hook in group.get("hooks", [])]
            ours = [(hook, found) for hook in listed if (found := _OURS.search(hook.get("command", "")))]
            # However the user chose to start flightrules is theirs to keep. Only the options are ours.
            for hook, found in ours if options else ():
                hook["command"] = hook["command"][: found.end()] + options
            if not ours:
                timeout = {"timeout": _STOP_TIMEOUT_SECS} if event == "Stop" else {}
                hook = {"type": "command", "command": f"flightrules agents hook{options}"} | timeout
                hooks[event].append(matcher | {"hooks": [hook]})
    except (ValueError, AttributeError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else "`hooks` is not laid out as Claude Code expects"
        raise Refused(Problem("bad-config", f"nothing was written: {cause}", SETTINGS, fix="mend the file")) from None
    if changed := canonical_json(hooks) != unchanged:
        write_atomically(file, with_json_keys(data, {"hooks": hooks}))
    return changed
