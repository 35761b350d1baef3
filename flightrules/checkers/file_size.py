"""`limit`, for each file: `max-lines` and `max-bytes`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from flightrules.checkers.side import Found, Side
from flightrules.model.content import WHOLE_FILE_BYTES, count_lines
from flightrules.model.extents import up_to
from flightrules.model.findings import ByFile, Finding, Findings
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import REGULAR, Blob, Entry
from flightrules.repo.lfs import size_in_lfs


class _Limits:
    """The rules that set one of the limits."""

    def __init__(self, key: str, rules: Sequence[Rule]) -> None:
        self._key, self._index = key, RuleIndex(rule for rule in rules if rule.argument(key))

    def files(self, side: Side) -> dict[str, Entry]:
        covering = self._index.covering
        return {path: entry for path, entry in side.entries.items() if entry.mode in REGULAR and covering(path)}

    def broken(self, path: str, size: int) -> dict[str, Findings]:
        # An earlier finding is told by its message, digits aside, so the numbers have no commas.
        said = f"the file has {size} {self._key.removeprefix('max-')}"
        return {
            rule.id: [Finding(path, None, f"{said}, over the limit of {most}", self._key, exact=up_to(size))]
            for rule in self._index.covering(path)
            if size > (most := rule.argument(self._key))
        }


def find(rules: Sequence[Rule], side: Side) -> Found:
    on_lines, on_bytes = _Limits("max-lines", rules), _Limits("max-bytes", rules)

    def too_long(blob: Blob) -> dict[str, Findings]:
        return on_lines.broken(blob.path, count_lines(blob))

    findings: ByFile = defaultdict(dict, replace(side, entries=on_lines.files(side)).examine(too_long))
    for blob in side.tree.read(on_bytes.files(side), WHOLE_FILE_BYTES):
        for name, listed in on_bytes.broken(blob.path, size_in_lfs(blob) or blob.size).items():
            findings[blob.path][name] = [*listed, *findings[blob.path].get(name, ())]
    return Found(dict(findings))
