"""`agents export`: write the working tree's rules where coding agents look for them, touching only what is ours."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from flightrules.exports.formats import TARGETS, agents_block, rule_files
from flightrules.model.exports import find_block, is_exported_file
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused, envelope, errors
from flightrules.model.records import Rule
from flightrules.model.text import count, decode, encode_like, unix_lines
from flightrules.model.tree import REGULAR
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.policy.exported import Group, groups
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, Workspace

AGENTS_MD = "AGENTS.md"
MAX_AGENTS_MD_BYTES = 32 * 1024  # Codex silently cuts what is beyond this.


@dataclass
class Export:
    digest: str
    writes: dict[str, bytes] = field(default_factory=dict)
    removals: list[str] = field(default_factory=list)
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        return envelope(
            self.problems,
            digest=self.digest,
            written=list(self.writes),
            removed=self.removals,
            unchanged=self.unchanged,
        )


def export(
    repo: StrPath | None = None, *, pack: StrPath | None = None, to: Sequence[str] = (), check: bool = False
) -> Export:
    """`to` narrows this run to some tools. Without it, `agentExports` says which, and the rest are cleared."""
    workspace = Workspace(repo, pack)
    loaded = workspace.require_working().require()
    result, grouped, wanted = Export(loaded.digest), groups(loaded), to or loaded.settings.agent_exports
    for name, target in TARGETS.items():
        if name in wanted or not to:
            _plan_folder(
                workspace, target.folder, dict(rule_files(loaded, grouped, target)) if name in wanted else {}, result
            )
    if "agents-md" in wanted or not to:
        _plan_block(workspace, loaded, grouped if "agents-md" in wanted else {}, result)
    if "cursor" not in wanted and (asked := sum(len(rules) for group, rules in grouped.items() if group.task_classes)):
        message = (
            f"{count(asked, 'rule')} for particular task classes went to no tool; only Cursor loads rules on request"
        )
        result.problems.append(Problem("left-out-by-class", message).as_warning())
    if check:
        stale = Problem("export-stale", "this is not what the pack exports", fix="flightrules agents export")
        result.problems += [stale._replace(file=path) for path in (*result.writes, *result.removals)]
        result.writes, result.removals = {}, []
    for path, data in result.writes.items():
        write_atomically(workspace.on_disk(path), data)
    for path in result.removals:
        os.unlink(workspace.on_disk(path))
    return result


def _same(old: str, new: str) -> bool:
    """Whether they differ only in what a formatter changes: layout, quotes, bullets and escapes."""

    def essence(text: str) -> tuple[str, list[str]]:
        header, _, body = text.partition("<!--")
        pieces = re.split(r"(`[^`]+`)", re.sub(r"(?m)^\s*[-+*] ", "", body))
        prose = [re.sub(r"[\s\\]", "", piece).replace("_", "*") for piece in pieces[::2]]
        return re.sub(r"""[\s"']""", "", header), prose + [" ".join(code.split()) for code in pieces[1::2]]

    return old == new or essence(old) == essence(new)


def _plan_folder(workspace: Workspace, folder: str, wanted: dict[str, str], result: Export) -> None:
    if wanted:
        workspace.require_plain_folder(folder)
    present = {
        p: entry for p, entry in workspace.disk.entries(folder).items() if p.startswith(f"{folder}/flightrules-")
    }
    regular = {path: entry for path, entry in present.items() if entry.mode in REGULAR}
    texts = {
        blob.path: unix_lines(blob.data).decode(errors="replace")
        for blob in workspace.disk.read(regular, MAX_FILE_BYTES)
    }
    ours = {path: text for path, text in texts.items() if is_exported_file(text)}
    result.removals += sorted(ours.keys() - wanted.keys())
    for path, text in wanted.items():
        if path in present and path not in ours:
            message, fix = "this was not written by flightrules, so it was left alone", "rename it, and export again"
            result.problems.append(Problem("already-exists", message, path, fix=fix))
        elif path in ours and _same(ours[path], text):
            result.unchanged += 1
        else:
            result.writes[path] = text.encode()


def _plan_block(workspace: Workspace, pack: Pack, grouped: dict[Group, list[Rule]], result: Export) -> None:
    file = workspace.on_disk(AGENTS_MD)
    # It is often a symlink to CLAUDE.md, which is fine. One that leads out of the repository is not ours to follow.
    target = workspace.name_of(os.path.realpath(file))
    if target is None or not target.lower().endswith(".md") or (os.path.islink(file) and not os.path.exists(file)):
        if grouped:
            message = "this is a symlink that does not lead to a Markdown file in the repository"
            raise Refused(
                Problem("not-regular-file", message, AGENTS_MD, fix="leave `agents-md` out of `agentExports`")
            )
        return
    data = read_bytes(file, MAX_FILE_BYTES) if os.path.exists(file) else b""
    block = agents_block(pack, grouped) if grouped else ""
    try:
        text = decode(data)
        updated = _with_block(text, block)
    except (ValueError, Refused) as error:
        cause = error.problems[0].message if isinstance(error, Refused) else error
        raise Refused(Problem("bad-export", f"nothing was written: {cause}", AGENTS_MD, fix="mend the file")) from None
    written = encode_like(updated, data)
    if block and len(written) > MAX_AGENTS_MD_BYTES:
        message = f"with the rules it would have {len(written):,} bytes, and Codex reads only {MAX_AGENTS_MD_BYTES:,}"
        fix = "leave `agents-md` out of `agentExports` under [flightrules], and use `flightrules agents mcp` instead"
        raise Refused(Problem("over-budget", message, AGENTS_MD, fix=fix))
    if updated != text:
        result.writes[AGENTS_MD] = written
    else:
        result.unchanged += bool(block)


def _with_block(text: str, block: str) -> str:
    if span := find_block(text):
        return text if _same(text[span[0] : span[1]], block) else text[: span[0]] + block + text[span[1] :]
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    if block and not find_block(f"{text}{gap}{block}"):
        raise ValueError("it ends inside a code fence or a comment, which would swallow the rules")
    return f"{text}{gap}{block}\n" if block else text
