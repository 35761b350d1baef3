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
    with tempfile.TemporaryDirectory(prefix="flightrules-") as folder:
        os.mkdir(f"{folder}/a")
        os.mkdir(f"{folder}/b")
        for number, (name, old, new) in enumerate(pairs):
            names.append(name)
            for side, data in (("a", old), ("b", new)):
                with open(f"{folder}/{side}/{number}", "wb") as file:
                    file.write(data if data.endswith(b"\n") or not data else data + b"\n")
        if not names:
            return
        git = Git(folder, ISOLATED | {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)})
        git.run("diff", *_OPTIONS, f"--unified={context}", "--output=patch", "a", "b", ok=(0, 1))
        with open(f"{folder}/patch", "rb") as patch:
            yield from ((names[number], found) for number, found in _parse(patch))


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
