"""The files that rules are imported from."""

import os
import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from flightrules.authoring.activation import (
    FOLDER_FILES,
    TOOL_FOLDER,
    Reach,
    is_switched_off,
    reach,
    split_source,
    widest,
)
from flightrules.authoring.asciidoc import ASCIIDOC, marks_its_rules
from flightrules.authoring.references import references_in
from flightrules.model.exports import without_exports
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import count, decode, shorten, some
from flightrules.model.tree import REGULAR, SYMLINK, join
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes
from flightrules.repo.trees import DiskTree
from flightrules.repo.workspace import Workspace

__all__ = ["Reach", "SourceFile", "find_sources", "is_agent_file", "read_source"]

_DOCUMENTS = (".md", ".mdc", ".mdx", ".markdown", *ASCIIDOC)
_AGENT_FILE = re.compile(
    rf"(?:^|/)(?:{'|'.join(map(re.escape, FOLDER_FILES))}|copilot-instructions\.md|\.windsurf/rules"
    r"|\.(?:(?:claude|cursor|windsurf)/rules|kiro/steering)/.+\.md"
    r"|\.cline(?:rules|/rules)/(?!(?:workflows|hooks|skills)/).+\.(?:md|txt))$"
    r"|\.mdc$|\.instructions\.md$"
)
_AGENT_FOLDER = re.compile(rf"(?:^|/){TOOL_FOLDER}(?:/(?:rules|steering|instructions)(?:/.*)?)?$")
_NOT_GUIDANCE = re.compile(
    r"(?:^|/)(?:readme|changelog|changes|licen[cs]e|code.of.conduct|(?:adr-|\d+-)?template)(?:\.\w+)?$", re.IGNORECASE
)
_NOT_OURS = {"node_modules", ".venv", "venv", "vendor"}
_MOST_HOPS = 5


class SourceFile(NamedTuple):
    file: str
    """On disk."""
    origin: str
    """What the imported rules call it. Never an absolute path, since it is committed."""
    home: str
    """Its path in the project that it was written for."""
    required: bool = False
    """Whether the import fails if it cannot be read: it was named, or there is no other."""
    inherited: Reach | None = None
    """That of the files which refer to it."""
    referrers: tuple[str, ...] = ()
    """The origins of the files that it was reached from, if only references lead to it."""


class _Root(NamedTuple):
    """The folder that links and references may not lead out of."""

    folder: str
    name: str
    """What origins start with. Empty for this repository."""


def is_agent_file(path: str) -> bool:
    return bool(_AGENT_FILE.search(path)) and _NOT_OURS.isdisjoint(path.split("/"))


def read_source(file: str) -> str | None:
    """What people wrote in it. None if all of it is our own export."""
    text = decode(read_bytes(file, MAX_FILE_BYTES))
    if "\0" in text:
        raise FlightRulesError(Problem("unreadable", "this is not text", file, fix="name a Markdown or AsciiDoc file"))
    return without_exports(text.replace("\u00a0", " "))  # As pasted from a web page.


def find_sources(workspace: Workspace, given: Sequence[str], pack_dir: str, notes: list[str]) -> Iterator[SourceFile]:
    """Each file once, then the files that they refer to. What is passed over is added to `notes`."""
    finder = _Finder(workspace, pack_dir, notes)
    for path in given:
        finder.add_given(path)
    sources = [source for source, _ in finder.sources.values()]
    if len(sources) == 1:
        sources = [sources[0]._replace(required=True)]
    return iter([*sources, *finder.referenced()])


class _Finder:
    def __init__(self, workspace: Workspace, pack_dir: str, notes: list[str]) -> None:
        self._workspace, self._pack_dir, self._notes = workspace, pack_dir, notes
        self._repository_root = _Root(os.path.realpath(workspace.root), "")
        self._targets: dict[str, list[tuple[SourceFile, str]]] = {}
        self.sources: dict[str, tuple[SourceFile, _Root]] = {}
        """By real path."""

    def add_given(self, path: str) -> None:
        inside = self._workspace.name_of(path)
        file = os.path.abspath(path if inside is None else self._workspace.on_disk(inside))
        if os.path.isdir(file):
            outside = _Root(os.path.realpath(file), os.path.basename(file))
            self._add_folder(file, inside, outside if inside is None else self._repository_root)
        elif os.path.exists(file):
            name = os.path.basename(file)
            place = re.search(rf"{TOOL_FOLDER}/.*", file)
            source = SourceFile(file, inside or name, inside or (place[0] if place else name), required=True)
            self._add(source, self._repository_root if inside else _Root(os.path.realpath(os.path.dirname(file)), ""))
        else:
            raise FlightRulesError(Problem("unreadable", "there is no such file or folder", path, fix="check the path"))

    def _add(self, source: SourceFile, root: _Root) -> None:
        real = os.path.realpath(source.file)
        earlier = self.sources.get(real)
        if earlier and earlier[0].origin != source.origin:
            self._notes.append(f"{earlier[0].origin} and {source.origin} are one file, which was read once")
        if not earlier or not os.path.islink(source.file):
            self.sources[real] = source, root

    def _add_folder(self, folder: str, inside: str | None, root: _Root) -> None:
        context = re.search(rf"{TOOL_FOLDER}(?:/.*)?$", folder)
        start = inside if inside is not None else context[0] if context else ""
        name = os.path.basename(folder) if inside is None else inside
        listed = self._listing(folder, inside)
        relevant = [
            path
            for path in listed
            if path.lower().endswith(_DOCUMENTS)
            or _AGENT_FILE.search(join(start, path))
            or _AGENT_FOLDER.search(join(start, path))
        ]
        entries = DiskTree(folder).find(relevant)
        paths = []
        for path in sorted(entries, key=lambda path: (entries[path].mode == SYMLINK, path)):
            file = f"{folder}/{path}"
            if entries[path].mode in REGULAR:
                if path.lower().endswith(_DOCUMENTS) or _AGENT_FILE.search(join(start, path)):
                    paths.append(path)
            elif reason := self._reason_against(file, root):
                self._notes.append(f"passed over {join(name, path)}: {reason}")
            else:
                paths.append(path)
        chosen = self._choose(folder, start, paths)
        if others := sorted(set(paths).difference(chosen)):
            listing = some(join(name, path) for path in others)
            self._notes.append(f"passed over {count(len(others), 'other file')}, which you can name: {listing}")
        for path in chosen:
            self._add(SourceFile(f"{folder}/{path}", join(name, path), join(start, path)), root)

    def _listing(self, folder: str, inside: str | None) -> list[str]:
        if inside is None or not self._workspace.optional_repository:
            return list(DiskTree(folder).entries())
        if not (listed := self._workspace.repository.unignored(inside or ".")):
            return list(DiskTree(folder).entries())
        paths = [posixpath.relpath(path, inside or ".") for path in listed if not path.startswith(self._pack_dir + "/")]
        known = {path.partition("/")[0] for path in paths}
        for name in (*FOLDER_FILES, "CLAUDE.local.md", ".claude/rules", ".cursor/rules", ".windsurf", ".kiro"):
            if name.partition("/")[0] not in known and os.path.lexists(f"{folder}/{name}"):
                self._notes.append(f"passed over {join(inside, name)}: git lists nothing there, but you can name it")
        return paths

    def _choose(self, folder: str, start: str, paths: list[str]) -> list[str]:
        """The files that are most plainly rules, of the first kind that the folder has."""
        ours = [path for path in paths if _NOT_OURS.isdisjoint(path.split("/"))]
        agent_files = [path for path in ours if is_agent_file(join(start, path))]
        # Published guidelines may sit beside an AGENTS.md for those who edit them.
        asciidoc = [path for path in ours if path.lower().endswith(ASCIIDOC)]
        marked = [path for path in asciidoc if marks_its_rules(_text_or_nothing(f"{folder}/{path}"))]
        return [*agent_files, *marked] or [path for path in ours if not _NOT_GUIDANCE.search(path)]

    @cached_property
    def _unignored(self) -> set[str]:
        return set(self._workspace.repository.unignored("."))

    def _reason_against(self, file: str, root: _Root) -> str | None:
        """Why a link or a reference is not followed. What it leads to would be copied into committed files."""
        real = os.path.realpath(file)
        path = os.path.relpath(real, root.folder)
        if path.split("/")[0] in ("..", ".git"):
            return "it leads out of the project"
        if not os.path.isfile(real):
            return "it leads to a folder, which you can name" if os.path.isdir(real) else "there is no such file"
        if root == self._repository_root and path.startswith(self._pack_dir + "/"):
            return "it leads into the pack"
        if root == self._repository_root and self._workspace.optional_repository and path not in self._unignored:
            return "git ignores the file, but you can name it"
        return None

    def referenced(self) -> list[SourceFile]:
        reached: dict[str, SourceFile] = {}
        reaches: dict[str, set[Reach]] = defaultdict(set)
        referrers: dict[str, dict[str, None]] = defaultdict(dict)
        too_deep: dict[str, str] = {}
        pending: deque[tuple[SourceFile, _Root, Reach, int]] = deque(
            (source, root, where, 0)
            for source, root in self.sources.values()
            if is_agent_file(source.home) and (where := _own_reach(source))
        )
        while pending:
            source, root, where, hops = pending.popleft()
            for target, place in self._targets_of(source, root):
                if target.file in self.sources:
                    continue
                if hops == _MOST_HOPS:
                    too_deep[target.file] = place
                    continue
                referrers[target.file][source.origin] = None
                if where not in reaches[target.file]:
                    reached[target.file] = target
                    reaches[target.file].add(where)
                    onward = _own_reach(target) if is_agent_file(target.home) else where
                    if onward:
                        pending.append((target, root, onward, hops + 1))
        for file, place in too_deep.items():
            if file not in reached:
                self._notes.append(f"{place}: it is more than {_MOST_HOPS} references deep")
        return [
            source._replace(
                inherited=None if is_agent_file(source.home) else widest(reaches[file]),
                referrers=tuple(referrers[file]),
            )
            for file, source in reached.items()
        ]

    def _targets_of(self, source: SourceFile, root: _Root) -> list[tuple[SourceFile, str]]:
        """Each with the start of a note about it."""
        if source.file in self._targets:
            return self._targets[source.file]
        targets = self._targets[source.file] = []
        for line, written in references_in(split_source(_text_or_nothing(source.file))[1]):
            # Claude Code and Gemini CLI start from the file, Cursor and Kiro from the project.
            files = [os.path.join(start, written) for start in (os.path.dirname(source.file), root.folder)]
            file = next(filter(os.path.exists, files), files[0])
            is_document = written.lower().endswith((*_DOCUMENTS, ".txt"))
            if not (is_document or os.path.isfile(file) or written.startswith(("./", "../", "~/"))):
                continue
            place = f"{source.origin}:{line}: did not follow {shorten(written)}"
            reason = "it leads out of the project" if written[0] == "~" else self._reason_against(file, root)
            if not reason and not is_document and os.path.splitext(written)[1]:
                reason = "it is not a document"
            if not reason and _NOT_GUIDANCE.search(written):
                reason = "it is seldom guidance, but you can name it"
            if reason:
                self._notes.append(f"{place}: {reason}")
            else:
                home = os.path.relpath(real := os.path.realpath(file), root.folder)
                targets.append((SourceFile(real, join(root.name, home), home), place))
        return targets


def _text_or_nothing(file: str) -> str:
    """A file that cannot be read is reported when its rules are taken."""
    try:
        return read_source(file) or ""
    except (FlightRulesError, ValueError):
        return ""


def _own_reach(source: SourceFile) -> Reach | None:
    metadata, _ = split_source(_text_or_nothing(source.file))
    try:
        return None if is_switched_off(source.home, metadata) else reach(source.home, metadata)
    except ValueError:
        return None
