"""Which coding agents load a file of the repository by themselves."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from flightrules.model.problem import FlightRulesError
from flightrules.model.text import decode
from flightrules.model.tree import ancestors, join
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import Workspace

AGENTS_MD = "AGENTS.md"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_MOST_HOPS = 5  # As far as Claude Code follows `@path`.
_OWN_FILES = {
    "claude": re.compile(r"(?:^|/)\.claude/rules/.+\.md$"),
    "copilot": re.compile(r"^\.github/(?:copilot-instructions\.md|instructions/.+\.instructions\.md)$"),
    "cursor": re.compile(r"(?:^|/)\.cursor/rules/.+\.mdc$|^\.cursorrules$"),
}
# A file of one of these names is often a link to a file of another.
_IN_ANY_FOLDER = {AGENTS_MD: {"agents-md", "copilot", "cursor"}} | {name: {"claude"} for name in _CLAUDE_FILES}
_AT_THE_ROOT = {".github/copilot-instructions.md": "copilot", ".cursorrules": "cursor"}


def text_of(file: str) -> str:
    """Empty if it cannot be read, since no agent can be counted on to have it then."""
    try:
        return decode(read_bytes(file, MAX_FILE_BYTES))
    except FlightRulesError:
        return ""


class Readers:
    """Agents go by their names in `agentExports`, where `agents-md` stands for those that read nothing else."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._by_folder: dict[str, dict[str, set[str]]] = {}

    def of(self, path: str, referrers: Iterable[str] = ()) -> set[str]:
        """The agents that load a file while they work in its folder, or in that of a file which refers to it."""
        agents = {agent for agent, pattern in _OWN_FILES.items() if pattern.search(path)}
        for folder in {"", *(folder for file in (path, *referrers) for folder in ancestors(file))}:
            agents |= self._loaded_in(folder).get(self._real(path), set())
        if posixpath.basename(path) == AGENTS_MD and not any(map(self._has_claude_md, {"", *ancestors(path)})):
            agents.add("claude")
        return agents

    @property
    def claude_md_includes_agents_md(self) -> bool:
        return "claude" in self._loaded_in("").get(self._real(AGENTS_MD), ())

    def _real(self, path: str) -> str:
        return os.path.realpath(self._workspace.on_disk(path))

    def _has_claude_md(self, folder: str) -> bool:
        return any(os.path.lexists(self._workspace.on_disk(join(folder, name))) for name in _CLAUDE_FILES)

    def _loaded_in(self, folder: str) -> dict[str, set[str]]:
        if folder not in self._by_folder:
            loaded: dict[str, set[str]] = defaultdict(set)
            for name, agents in _IN_ANY_FOLDER.items():
                loaded[self._real(join(folder, name))] |= agents
            if not folder:
                for name, agent in _AT_THE_ROOT.items():
                    loaded[self._real(name)].add(agent)
            for file in self._with_references(self._real(join(folder, name)) for name in _CLAUDE_FILES):
                loaded[file].add("claude")
            self._by_folder[folder] = loaded
        return self._by_folder[folder]

    def _with_references(self, files: Iterable[str]) -> set[str]:
        seen = latest = set(files)
        for _ in range(_MOST_HOPS):
            named = {
                os.path.realpath(os.path.join(os.path.dirname(file), reference))
                for file in latest
                for reference in _references(text_of(file))
            }
            latest = {file for file in named - seen if self._workspace.name_of(file) is not None}
            seen = seen | latest
        return seen


def _references(markdown: str) -> set[str]:
    """Each `@path` outside code."""
    if "@" not in markdown:
        return set()

    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark").disable("inline").parse(markdown)
    prose = "\n".join(re.sub(r"`[^`]*`", "", block.content) for block in blocks if block.type == "inline")
    return {path.rstrip(".,;:)") for path in re.findall(r"(?<![^\s(])@(\S{1,1000})", prose)}
