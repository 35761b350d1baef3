"""How exported text is marked as ours, so that export replaces only that, and import never takes it back in."""

import re

FILE_MARK = "<!-- Written by `flightrules agents export`. Edit the pack, not this file. -->"
BLOCK_START = "<!-- flightrules:begin (written by `flightrules agents export`; edit the pack, not this block) -->"
BLOCK_END = "<!-- flightrules:end -->"
FURTHER_RULES = ".agents/flightrules-rules.md"

_FILE = re.compile(r"\A\s*(?:---[^\S\n]*\n(?:.*\n)*?---[^\S\n]*\n)?\s*<!--\s*Written by `flightrules agents export`")
_MARKER = re.compile(r"\s*<!--\s*flightrules:(begin|end)\b.*-->\s*")


def is_exported_file(text: str) -> bool:
    return bool(_FILE.match(text))


def find_block(text: str) -> tuple[int, int] | None:
    """Where our block starts and ends. Raises ValueError unless the markers outside code fences are one pair."""
    if "flightrules:" not in text:
        return None

    from markdown_it import MarkdownIt

    lines = text.split("\n")
    blocks = (token for token in MarkdownIt("commonmark").disable("inline").parse(text) if token.type == "html_block")
    numbers = [number for token in blocks for number in range(*token.map or (0, 0))]
    markers = [(found[1], number) for number in numbers if (found := _MARKER.fullmatch(lines[number]))]
    if not markers:
        return None
    if [kind for kind, _ in markers] != ["begin", "end"]:
        raise ValueError("its `flightrules:begin` and `flightrules:end` markers are not one pair")
    return sum(len(line) + 1 for line in lines[: markers[0][1]]), len("\n".join(lines[: markers[1][1] + 1]))


def without_exports(text: str) -> str | None:
    """What people wrote in a file, with line numbers kept. None if all of it is ours."""
    if is_exported_file(text):
        return None
    start, end = find_block(text) or (0, 0)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]
