"""`agents export`: write the working tree's rules where coding agents look for them, touching only what is ours."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from flightrules.exports.block import MAX_AGENTS_MD_BYTES, Grouped, fitting, ids, nested_bytes, only
from flightrules.exports.formats import TARGETS, agents_block, further_rules, rule_files
from flightrules.exports.readers import AGENTS_MD, Readers, text_of
from flightrules.exports.repeats import already_loaded
from flightrules.model.exports import FURTHER_RULES, find_block, is_exported_file
from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused, envelope, errors
from flightrules.model.text import count, decode, encode_like, unix_lines
from flightrules.model.tree import REGULAR
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.policy.exported import groups
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, Workspace


@dataclass
class Export:
    digest: str
    writes: dict[str, bytes] = field(default_factory=dict)
    removals: list[str] = field(default_factory=list)
    unchanged: int = 0
    in_sources: int = 0
    """The rules that some agent was not given, since it loads their source."""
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
            inSources=self.in_sources,
        )


def export(
    repo: StrPath | None = None, *, pack: StrPath | None = None, to: Sequence[str] = (), check: bool = False
) -> Export:
    """`to` narrows this run to some tools. Without it, `agentExports` says which, and the rest are cleared."""
    workspace = Workspace(repo, pack)
    loaded = workspace.require_working().require()
    result, grouped, wanted = Export(loaded.digest), groups(loaded), to or loaded.settings.agent_exports
    readers, names = Readers(workspace), ids(grouped)
    sourced = {name: agents for name, agents in already_loaded(workspace, loaded, readers).items() if name in names}
    result.in_sources = len(sourced)
    in_block: set[str] = set()
    if "agents-md" in wanted:
        in_block = _plan_agents_md(workspace, loaded, grouped, sourced, readers, result)
    elif not to:
        _plan_agents_md(workspace, loaded, {}, sourced, readers, result)
    elif "agents-md" in loaded.settings.agent_exports:
        in_block = _in_present_block(workspace) & names
    for name, target in TARGETS.items():
        if name in wanted:
            due = only(grouped, names - _had_elsewhere(name, sourced, in_block, readers))
            _plan_folder(workspace, target.folder, dict(rule_files(loaded, due, target)), result)
        elif not to:
            _plan_folder(workspace, target.folder, {}, result)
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


def _had_elsewhere(agent: str, sourced: dict[str, set[str]], in_block: set[str], readers: Readers) -> set[str]:
    """The rules that an agent needs no file of its own for."""
    had = {rule for rule, agents in sourced.items() if agent in agents}
    # Cursor and Copilot load AGENTS.md whatever else there is.
    if agent != "claude" or readers.claude_md_includes_agents_md:
        return had | in_block
    return had | (in_block & sourced.keys()) if agent in readers.of(AGENTS_MD) else had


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


def _in_present_block(workspace: Workspace) -> set[str]:
    text = text_of(workspace.on_disk(AGENTS_MD))
    try:
        start, end = find_block(text) or (0, 0)
    except ValueError:
        return set()
    return set(re.findall(r"(?m)^[-+*] (\S+) r\d", text[start:end]))


def _plan_agents_md(
    workspace: Workspace, pack: Pack, grouped: Grouped, sourced: dict[str, set[str]], readers: Readers, result: Export
) -> set[str]:
    """Plan the block and the file that it points to. Returns the rules that are in the block."""
    grouped = {group: rules for group, rules in grouped.items() if not group.task_classes}
    due = {name for name in ids(grouped) if "agents-md" not in sourced.get(name, ())}
    if not _may_write_agents_md(workspace, needed=bool(due)):
        _plan_folder(workspace, os.path.dirname(FURTHER_RULES), {}, result)
        return set()
    # Several agents read this one file, and load all of it at every start.
    sharing = readers.of(AGENTS_MD)
    suited = {name for name in due if sharing.isdisjoint(sourced.get(name, ()))}
    if readers.claude_md_includes_agents_md:
        suited &= {rule.id for group, rules in grouped.items() if not group.scope.entries for rule in rules}
    file = workspace.on_disk(AGENTS_MD)
    data = read_bytes(file, MAX_FILE_BYTES) if os.path.exists(file) else b""
    try:
        text = decode(data)
        own = _with_block(text, "").rstrip()
        room = MAX_AGENTS_MD_BYTES - len(own.encode()) - own.count("\n") - (nested_bytes(workspace) if due else 0)
        inside = fitting(pack, only(grouped, suited), room)
        block = agents_block(pack, only(grouped, inside), points_on=inside != due) if due else ""
        updated = _with_block(text, block)
    except (ValueError, Refused) as error:
        cause = error.problems[0].message if isinstance(error, Refused) else error
        raise Refused(Problem("bad-export", f"nothing was written: {cause}", AGENTS_MD, fix="mend the file")) from None
    if due and (inside != suited or len(block) > room):
        result.problems.append(_over_budget(len(suited - inside), block_is_cut=len(block) > room))
    if updated != text:
        result.writes[AGENTS_MD] = encode_like(updated, data)
    else:
        result.unchanged += bool(block)
    further = {FURTHER_RULES: further_rules(pack, only(grouped, due - inside))} if inside != due else {}
    _plan_folder(workspace, os.path.dirname(FURTHER_RULES), further, result)
    return inside


def _may_write_agents_md(workspace: Workspace, *, needed: bool) -> bool:
    file = workspace.on_disk(AGENTS_MD)
    # It is often a symlink to CLAUDE.md, which is fine. One that leads out of the repository is not ours to follow.
    target = workspace.name_of(os.path.realpath(file))
    if target is not None and target.lower().endswith(".md") and (os.path.exists(file) or not os.path.islink(file)):
        return True
    if needed:
        message = "this is a symlink that does not lead to a Markdown file in the repository"
        raise Refused(Problem("not-regular-file", message, AGENTS_MD, fix="leave `agents-md` out of `agentExports`"))
    return False


def _over_budget(moved: int, *, block_is_cut: bool) -> Problem:
    message = f"Codex reads only {MAX_AGENTS_MD_BYTES:,} bytes of this and nested AGENTS.md files"
    if block_is_cut:
        message += f", which their own text fills, so it may miss the pointer to the rules in {FURTHER_RULES}"
    else:
        message += f", so {count(moved, 'rule')} went to {FURTHER_RULES}, which the block tells agents to read"
    fix = "shorten the file, or give agents the rules with `flightrules agents mcp`"
    return Problem("over-budget", message, AGENTS_MD, fix=fix).as_warning()


def _with_block(text: str, block: str) -> str:
    if span := find_block(text):
        return text if _same(text[span[0] : span[1]], block) else text[: span[0]] + block + text[span[1] :]
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    if block and not find_block(f"{text}{gap}{block}"):
        raise ValueError("it ends inside a code fence or a comment, which would swallow the rules")
    return f"{text}{gap}{block}\n" if block else text
