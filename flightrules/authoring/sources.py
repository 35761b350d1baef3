"""The files that rules are imported from: which they are, and where their rules apply."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from frontmatter.default_handlers import BaseHandler

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import UNSAFE, count, some
from flightrules.model.tree import REGULAR, join
from flightrules.pack.value_grammar import split_outside_braces
from flightrules.pack.values import scope
from flightrules.repo.trees import DiskTree
from flightrules.repo.workspace import Workspace

_AGENT_FILE = re.compile(
    r"(?:^|/)(?:AGENTS\.md|CLAUDE\.md|\.cursorrules|copilot-instructions\.md|\.(?:claude|cursor)/rules/.+\.md)$"
    r"|\.mdc$|\.instructions\.md$"
)
_NOT_GUIDANCE = re.compile(
    r"(?:^|/)(?:readme|changelog|changes|licen[cs]e|code.of.conduct|(?:adr-|\d+-)?template)\.\w+$", re.IGNORECASE
)
_NOT_OURS = {"node_modules", ".venv", "venv", "vendor"}
_SCOPE_KEYS = ("globs", "applyto", "paths")


class SourceFile(NamedTuple):
    file: str
    """On disk."""
    origin: str
    """What the imported rules call it. Never an absolute path, since it is committed."""
    home: str
    """Its path in the project that it was written for."""


def is_agent_file(path: str) -> bool:
    return bool(_AGENT_FILE.search(path)) and _NOT_OURS.isdisjoint(path.split("/"))


def find_sources(workspace: Workspace, given: Sequence[str], pack_dir: str, notes: list[str]) -> Iterator[SourceFile]:
    for path in given:
        inside = workspace.name_of(path)
        file = os.path.abspath(path if inside is None else workspace.on_disk(inside))
        if os.path.isdir(file):
            yield from _in_folder(workspace, file, inside, pack_dir, notes)
        elif os.path.exists(file):
            name = os.path.basename(file)
            place = re.search(r"\.(?:claude|cursor)/rules/.*", file)
            yield SourceFile(file, inside or name, inside or (place[0] if place else name))
        else:
            raise FlightRulesError(Problem("unreadable", "there is no such file or folder", path, fix="check the path"))


def _in_folder(
    workspace: Workspace, folder: str, inside: str | None, pack_dir: str, notes: list[str]
) -> Iterator[SourceFile]:
    disk = DiskTree(folder)
    if (
        inside is not None
        and workspace.optional_repository
        and (listed := workspace.repository.unignored(inside or "."))
    ):
        paths = [posixpath.relpath(path, inside or ".") for path in listed if not path.startswith(pack_dir + "/")]
    else:
        paths = list(disk.entries())
    paths = [path for path in paths if path.lower().endswith((".md", ".mdc", ".markdown", ".cursorrules"))]
    paths = sorted(
        path
        for path, entry in disk.find(paths).items()
        if entry.mode in REGULAR and _NOT_OURS.isdisjoint(path.split("/"))
    )
    context = re.search(r"\.(?:claude|cursor)(?:/.*)?$", folder)
    start = inside if inside is not None else context[0] if context else ""
    chosen = [path for path in paths if is_agent_file(join(start, path))]
    if chosen and len(chosen) < len(paths):
        others = count(len(paths) - len(chosen), "other Markdown file")
        notes.append(f"took only the agent files in {os.path.basename(folder)}; it has {others}, which you can name")
    if not chosen and (passed := [path for path in paths if _NOT_GUIDANCE.search(path)]):
        notes.append(f"passed over {some(passed)}, which you can name")
    for path in chosen or [path for path in paths if not _NOT_GUIDANCE.search(path)]:
        origin = join(os.path.basename(folder) if inside is None else inside, path)
        yield SourceFile(f"{folder}/{path}", origin, join(start, path))


class LooseHandler(BaseHandler):
    """Agent files' frontmatter looks like YAML and mostly is not: `globs: *.ts` is an undefined alias to a parser."""

    FM_BOUNDARY = re.compile(r"^-{3}[^\S\n]*$", re.MULTILINE)
    START_DELIMITER = END_DELIMITER = "---"

    def load(self, fm: str) -> dict[str, list[str]]:
        """The lines that each key holds, by the key in lower case."""
        found: dict[str, list[str]] = {}
        lines: list[str] = []
        for line in fm.split("\n"):
            if key := re.match(r"([A-Za-z][\w-]*)\s*:(.*)", line):
                lines, line = found.setdefault(key[1].lower(), []), key[2]
            text = re.sub(r"""(^|(?<=["'\]]))\s*#.*|\s+#\s[^"']*$""", "", line.strip()).removeprefix("- ").strip()
            if text and not re.fullmatch(r"[>|][+-]?", text):
                lines.append(text)
        return found


def split_source(text: str) -> tuple[dict[str, list[str]], str]:
    """The frontmatter, and the body with blank lines in its place so that line numbers hold."""
    handler: Any = LooseHandler()
    stripped = text.lstrip()
    if not handler.detect(stripped) or len(handler.FM_BOUNDARY.findall(stripped)) < 2:
        return {}, text
    header, body = handler.split(stripped)
    if not (metadata := handler.load(header)):
        return {}, text
    return metadata, "\n" * (text.count("\n") - body.count("\n")) + body


def one_value(metadata: dict[str, list[str]], key: str) -> str:
    text = " ".join(metadata.get(key, ()))
    if len(text) > 1 and text[0] == text[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return text[1:-1].replace("''", "'") if len(text) > 1 and text[0] == text[-1] == "'" else text


class Reach(NamedTuple):
    when_paths: tuple[str, ...]
    on_request: bool


def reach(source: SourceFile, metadata: dict[str, list[str]]) -> Reach:
    """Raises ValueError if a glob cannot be used, since dropping it would put the rules everywhere."""
    globs = [glob for key in _SCOPE_KEYS for line in metadata.get(key, ()) for glob in _globs(line)]
    always = one_value(metadata, "alwaysapply").lower() in ("true", "yes")
    on_request = source.home.endswith((".mdc", ".instructions.md")) and not globs and not always
    if any(UNSAFE.search(glob) for glob in globs):
        raise ValueError("a glob has a control character")
    if always or ({"**", "*", "**/*"}.intersection(globs) and not any(glob[0] == "!" for glob in globs)):
        globs = []
    folder = _project_folder(source.home)
    if folder:
        globs = [f"{'!' * (g[0] == '!')}{folder}/{'' if '/' in g else '**/'}{g.lstrip('!')}" for g in globs] or [folder]
    if globs and all(glob[0] == "!" for glob in globs):
        globs.append("**")
    return Reach(scope(globs), on_request)


def _globs(line: str) -> list[str]:
    if re.match(r"""\[\s*(["'*]|$)""", line) or re.fullmatch(r"\[[^\[\]]*\]", line):
        line = line[1:]
    if line.count("]") > line.count("["):
        line = line.rpartition("]")[0]
    items = (item.strip("\"' \t").removeprefix("./").lstrip("/") for item in split_outside_braces(line))
    # `**.py` is a common slip for `**/*.py`, and `{ts, tsx}` for `{ts,tsx}`.
    return [
        re.sub(r"(^|/)\*\*\.", r"\1**/*.", item).replace(", ", ",")
        for item in items
        if item not in ("", "!", "null", "~")
    ]


def _project_folder(home: str) -> str:
    """A nested AGENTS.md, or a nested .cursor/rules, speaks for the folder that holds it."""
    if nested := re.match(r"(?:(.*)/)??\.(?:cursor|claude|github)/", home):
        return nested[1] or ""
    folder, name = posixpath.split(home)
    return folder if name in ("AGENTS.md", "CLAUDE.md", ".cursorrules") else ""
