"""The files that an agent file pulls in: `@path` for Claude Code, Gemini CLI and Cursor, `#[[file:path]]` for Kiro."""

import re

from markdown_it import MarkdownIt

_REFERENCE = re.compile(r"(?<![^\s(*])@((?:\\ |[\w./~-])+)|#\[\[file:([^\[\]]+)\]\]")


def references_in(markdown: str) -> list[tuple[int, str]]:
    """The line and path of each, outside code. Some will be people or packages, which only the disk can tell."""
    if "@" not in markdown and "#[[" not in markdown:
        return []
    references = []
    for token in MarkdownIt("commonmark").disable(["inline", "text_join"]).parse(markdown):
        if token.type == "inline" and token.map:
            text = re.sub(r"`[^`]*`", lambda code: "x" + "\n" * code[0].count("\n"), token.content)
            for number, line in enumerate(text.split("\n"), token.map[0] + 1):
                paths = (at.rstrip(".").replace("\\ ", " ") or kiro.strip() for at, kiro in _REFERENCE.findall(line))
                references += [(number, path) for path in paths if path]
    return references


def is_only_references(line: str) -> bool:
    return ("." in line or "/" in line) and bool(line.strip()) and not _REFERENCE.sub("", line).strip()
