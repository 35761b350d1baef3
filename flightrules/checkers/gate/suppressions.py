"""The comments that switch a preset's tool off, as findings, so that only those that a change adds count."""

import re
from collections.abc import Iterator, Sequence

from flightrules.checkers.side import Side
from flightrules.model.content import WHOLE_FILE_BYTES, pieces
from flightrules.model.findings import Finding
from flightrules.model.records import Gate
from flightrules.model.tree import read_files

SUPPRESSION = "suppression"


def suppressions(gate: Gate, side: Side, files: Sequence[str]) -> Iterator[Finding]:
    if (tool := gate.tool) is None:
        return
    pattern = tool.still_heard if tool.deaf and gate.suppressions == "refuse" else tool.suppression
    message = f"this switches {gate.preset} off; mend what it hides, or have the finding waived"
    for blob in read_files(side.tree, files if pattern else [], WHOLE_FILE_BYTES):
        line = 1
        for piece in pieces(blob):
            counted = 0
            for found in re.finditer(pattern.encode(), piece, re.MULTILINE):
                line, counted = line + piece.count(b"\n", counted, found.start()), found.start()
                more = found[0].count(b"\n")
                yield Finding(blob.path, line, message, SUPPRESSION, last_line=line + more if more else 0)
            line += piece.count(b"\n", counted)
