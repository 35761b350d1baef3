"""Line diffs of content that the caller has already read, so that no attribute or setting has a say in them."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator

from flightrules.model.hunks import Hunk
from flightrules.repo.git import ISOLATED, Git

_OPTIONS = ("--no-index", "--text", "--no-color", "--no-ext-diff", "--no-renames", "--no-prefix")
_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


def hunks(pairs: Iterable[tuple[str, bytes, bytes]], context: int = 0) -> Iterator[tuple[str, list[Hunk]]]:
    """The hunks of each `(name, old, new)` that differs, from one git process."""
    names = []

    def texts() -> Iterator[tuple[list[bytes], list[bytes]]]:
        for name, old, new in pairs:
            names.append(name)
            yield [old], [new]

    yield from ((names[number], found) for number, found in _parse(_patch(texts(), context)))


def changed_lines(pairs: Iterable[tuple[Iterable[bytes], Iterable[bytes]]]) -> int:
    """How many lines are added and removed in all. Each text comes in chunks, and may be of any size."""
    headers = filter(None, map(_HEADER.match, _patch(pairs, 0)))
    return sum(int(header[2] or 1) + int(header[4] or 1) for header in headers)


def _patch(pairs: Iterable[tuple[Iterable[bytes], Iterable[bytes]]], context: int) -> Iterator[bytes]:
    """The lines of a patch in which each file's name is its number among the pairs."""
    with tempfile.TemporaryDirectory(prefix="flightrules-") as folder:
        os.mkdir(f"{folder}/a")
        os.mkdir(f"{folder}/b")
        for number, (old, new) in enumerate(pairs):
            _write(f"{folder}/a/{number}", old)
            _write(f"{folder}/b/{number}", new)
        if not os.path.exists(f"{folder}/a/0"):
            return
        git = Git(folder, ISOLATED | {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)})
        git.run("diff", *_OPTIONS, f"--unified={context}", "--output=patch", "a", "b", ok=(0, 1))
        with open(f"{folder}/patch", "rb") as patch:
            yield from patch


def _write(path: str, chunks: Iterable[bytes]) -> None:
    """The last line always gets an ending, so that its absence is no difference."""
    last = b"\n"
    with open(path, "wb") as file:
        for last in filter(None, chunks):
            file.write(last)
        if not last.endswith(b"\n"):
            file.write(b"\n")


def _parse(patch: Iterable[bytes]) -> Iterator[tuple[int, list[Hunk]]]:
    number = 0
    found: list[Hunk] = []
    for line in patch:
        if line.startswith(b"diff "):
            if found:
                yield number, found
            number, found = int(line.rpartition(b"/")[2]), []
        elif header := _HEADER.match(line):
            old, old_count, new, new_count = map(int, header.groups(b"1"))
            found.append(Hunk(range(old, old + old_count), range(new, new + new_count), []))
        elif found:
            found[-1].lines.append(line[:-1])
    if found:
        yield number, found
