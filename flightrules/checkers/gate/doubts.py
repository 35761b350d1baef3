"""Signs that a tool did not get through the change, although it reported something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flightrules.checkers.gate.codes import leaves_file_unread
from flightrules.checkers.gate.fetching import fetch_notes
from flightrules.checkers.gate.run import GateRun
from flightrules.checkers.side import Found
from flightrules.checkers.subject import Subject
from flightrules.model.findings import ByFile, Finding, Outcome
from flightrules.model.records import Gate
from flightrules.model.text import shorten

# These stand beside the rules' IDs, for findings that belong to none of them.
UNCLAIMED = ""
MISPLACED = " misplaced"
ALLOWED = " allowed"
_COULD_NOT_READ = "could not read"
SCRATCH = (
    "it ran in a scratch tree, which has no ignored files or submodules but those that the gate lists in `borrow`;"
    " a variable that it needs goes in `env`"
)


def _owned(findings: ByFile, owner: str) -> Iterator[Finding]:
    return (finding for path in sorted(findings) for finding in findings[path].get(owner, ()))


def _without_digits(line: str) -> str:
    return re.sub(r"\d+", "0", line)


class Doubts(NamedTuple):
    gate: Gate
    subject: Subject
    run: GateRun
    present: ByFile
    files: list[str]
    """The examined files that are the gate's business."""

    def weigh(self, earlier: Found | None, new: ByFile) -> Outcome:
        before = earlier.run if earlier else None
        error = next(self._signs(before, new), None)
        notes = [f"{one.place} adds a suppression comment, which the base allows" for one in _owned(new, ALLOWED)]
        if cause := earlier and (earlier.verdict.error or (before and before.stopped)):
            notes += [f"old findings may count as new, since on the base: {cause}", SCRATCH] if new else []
        if error and (self.run.stopped or error.startswith(_COULD_NOT_READ)):  # As a missing dependency shows.
            notes += fetch_notes(self.gate)
        output = self.run.output if error and self.gate.output == "lines" else ""
        return Outcome(error=error and f"gate `{self.gate.name}` {error}", output=output, notes=tuple(notes))

    def _signs(self, before: GateRun | None, new: ByFile) -> Iterator[str]:
        run, examined = self.run, self.subject.files
        if run.stopped:
            yield f"stopped part of the way: {shorten(run.stopped, 300)}"
        way_out = "mend that, or leave the file out of the rule's scope"
        for finding in (*_owned(new, UNCLAIMED), *(f for f in _owned(self.present, UNCLAIMED) if f.path in examined)):
            if leaves_file_unread(finding.code):
                yield f"{_COULD_NOT_READ} {finding.place}: {shorten(finding.message, 300).rstrip('.')}; {way_out}"
        for path in self.files:
            if run.checked is not None and path not in run.checked:
                yield f"did not read {path}, which is outside what its tool is set up to check; {way_out}"
            if self.gate.output == "lines" and ("\n" in path or "\x1b" in path):
                yield f"prints lines, and the name of {path} has a line break or an escape"
        for finding in _owned(new, MISPLACED):
            yield f"reported {finding.place}, but the change edits a deeper file of that name; set the gate's `dir`"
        for finding in _owned(new, UNCLAIMED):
            said = f"{finding.code} {finding.message}".strip()
            yield f"reported `{said}` at {finding.place}; no rule's `codes` claims that, nor does `ignoreCodes`"
        known = set(map(_without_digits, before.unread)) if before else set()
        for line, path in run.unread.items():
            if _without_digits(line) not in known and (before or path in self.files):
                yield (
                    f"printed a line that names a file and is not a finding: `{shorten(line, 200)}`;"
                    " have the tool print path:line: text or SARIF, or leave that line out"
                )
        # Some tools have a bit of the status for each class of finding, so another code explains another status.
        has_no_new_code = before and {one.code for one in run.findings} <= {one.code for one in before.findings}
        if before and 0 < before.status < run.status and has_no_new_code and not new:
            yield f"exited with {run.status}, and with {before.status} before it, and found nothing new"
