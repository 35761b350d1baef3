"""How exported text is marked as ours, so that export replaces only that, and import never takes it back in."""

import re

FILE_MARK = "<!-- Written by `flightrules agents export`. Edit the pack, not this file. -->"
BLOCK_START = "<!-- flightrules:begin (written by `flightrules agents export`; edit the pack, not this block) -->"
BLOCK_END = "<!-- flightrules:end -->"

_FILE = re.compile(r"\A\s*(?:---[^\S\n]*\n(?:.*\n)*?---[^\S\n]*\n)?\s*<!--\s*Written by `flightrules agents export`")
_LANDMARK = re.compile(r"^ {0,3}(?:(`{3,}|~{3,})|<!--\s*flightrules:(begin|end)\b[^\n]*-->)", re.MULTILINE)


def is_exported_file(text: str) -> bool:
    return bool(_FILE.match(text))


def find_block(text: str) -> tuple[int, int] | None:
    """Where our block starts and ends. Raises ValueError unless the markers outside code fences are one pair."""
    fence, markers = "", []
    for found in _LANDMARK.finditer(text):
        if found[1]:
            fence = ("" if found[1].startswith(fence) else fence) if fence else found[1]
        elif not fence:
            markers.append(found)
    if not markers:
        return None
    if [marker[2] for marker in markers] != ["begin", "end"]:
        raise ValueError("its `flightrules:begin` and `flightrules:end` markers are not one pair")
    return markers[0].start(), markers[1].end()


def without_exports(text: str) -> str | None:
    """What people wrote in a file, with line numbers kept. None if all of it is ours."""
    if is_exported_file(text):
        return None
    start, end = find_block(text) or (0, 0)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]
