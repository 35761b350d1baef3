"""Reading an approvers file for mistakes. Only ssh-keygen says who has signed."""

import base64
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from flightrules.model.problem import Problem
from flightrules.model.text import unix_lines

NAMESPACE = "flightrules"
_WORD = r'(?:"[^"]*+"|[^\s"])++'
_LINE = re.compile(rf"{_WORD}\s+(?:(?P<options>{_WORD})\s+)??(?P<type>(?:ssh|ecdsa|sk)-\S+)\s+(?P<key>\S+)")
_OPTION = re.compile(r'(?:cert-authority|(?:namespaces|valid-after|valid-before)="[^"]*")(?:,|$)', re.IGNORECASE)


def lists_someone(lines: Iterable[bytes]) -> bool:
    return any(line.strip()[:1] not in b"#" for line in lines)


def approvers_problems(path: str, data: bytes) -> Iterator[Problem]:
    """A warning for each line whose key could never sign a decision."""
    for number, line in enumerate(unix_lines(data).decode(errors="replace").split("\n"), 1):
        if line.strip()[:1] not in ("", "#") and (mistake := _mistake(line.strip())):
            message, fix = mistake
            yield Problem(
                "bad-approver", f"nobody can sign by this line: {message}", path, number, fix=fix
            ).as_warning()


def _mistake(line: str) -> tuple[str, str] | None:
    form = "write an email address, and then the whole line of a `.pub` file"
    if not (found := _LINE.match(line)):
        return "it is not a name followed by a public key", form
    if not _is_a_key(found["type"], found["key"]):
        return "its key is cut short or damaged", form
    options = found["options"] or ""
    if _OPTION.sub("", options):
        return "what follows its name is neither a key nor an option", "put commas, and no spaces, between names"
    listed = re.search(r'namespaces="([^"]*)"', options, re.IGNORECASE)
    if listed and not any(fnmatchcase(NAMESPACE, name) for name in listed[1].split(",")):
        return f"its `namespaces` leave out `{NAMESPACE}`", f'write namespaces="{listed[1]},{NAMESPACE}"'
    return None


def _is_a_key(kind: str, text: str) -> bool:
    """A key is a row of strings, each after its length in four bytes. The first names its type."""
    try:
        data, position = base64.b64decode(text, validate=True), 0
    except ValueError:
        return False
    while position < len(data):
        position += 4 + int.from_bytes(data[position : position + 4])
    return position == len(data) > 4 + len(kind) and data[4:].startswith(kind.encode())
