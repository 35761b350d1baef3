"""Where the rules of a source apply, by its place and its frontmatter."""

import posixpath
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from frontmatter.default_handlers import BaseHandler

from flightrules.model.text import UNSAFE, shorten
from flightrules.pack.value_grammar import split_outside_braces
from flightrules.pack.values import scope

TOOL_FOLDER = r"\.(?:claude|cursor|github|windsurf|clinerules|cline|kiro|gemini)"
FOLDER_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursorrules", ".windsurfrules", ".clinerules")
_SCOPE_KEYS = ("globs", "applyto", "paths", "filematchpattern")
_MODES = {
    (".windsurf/", "trigger"): {"always_on": "always", "glob": "paths", "manual": "asked", "model_decision": "asked"},
    (".kiro/", "inclusion"): {"always": "always", "filematch": "paths", "manual": "asked", "auto": "asked"},
}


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


def is_switched_off(home: str, metadata: dict[str, list[str]]) -> bool:
    """Cline never activates a rule whose list of paths is empty."""
    return bool(re.search(r"(?:^|/)\.cline(?:rules)?/", home)) and "".join(one_value(metadata, "paths").split()) == "[]"


def widest(reaches: Collection[Reach]) -> Reach:
    """One reach that holds wherever any of them does."""
    chosen = [reach for reach in reaches if not reach.on_request] or list(reaches)
    scopes = [set(reach.when_paths) for reach in chosen]
    shared = set.intersection(*scopes)
    union = {entry for entries in scopes for entry in entries if entry[0] != "!" or entry in shared}
    return Reach(tuple(sorted(union)) if all(scopes) else (), chosen[0].on_request)


def _mode(home: str, metadata: dict[str, list[str]]) -> str | None:
    for (folder, key), modes in _MODES.items():
        value = one_value(metadata, key)
        if value.lower() in modes:
            return modes[value.lower()]
        if value and folder in home:
            raise ValueError(f"`{key}: {shorten(value, 40)}` is not one of {', '.join(modes)}")
    return "always" if one_value(metadata, "alwaysapply").lower() in ("true", "yes") else None


def reach(home: str, metadata: dict[str, list[str]]) -> Reach:
    """Raises ValueError if a glob or a mode cannot be used, since dropping it would put the rules everywhere."""
    globs = [glob for key in _SCOPE_KEYS for line in metadata.get(key, ()) for glob in _globs(line)]
    mode = _mode(home, metadata)
    always = mode == "always"
    needs_globs = mode == "paths" or home.endswith((".mdc", ".instructions.md"))
    on_request = mode == "asked" or (needs_globs and not globs and not always)
    if any(UNSAFE.search(glob) for glob in globs):
        raise ValueError("a glob has a control character")
    if always or ({"**", "*", "**/*"}.intersection(globs) and not any(glob[0] == "!" for glob in globs)):
        globs = []
    folder = _project_folder(home)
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
    if nested := re.match(rf"(?:(.*)/)??{TOOL_FOLDER}/", home):
        return nested[1] or ""
    folder, name = posixpath.split(home)
    return folder if name in FOLDER_FILES else ""
