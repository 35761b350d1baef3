"""Gates as checkers: one run of a command answers for every rule that names it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from flightrules.checkers.gate.codes import lists, with_its_region
from flightrules.checkers.gate.outputs import SYNTAX_ERROR
from flightrules.checkers.gate.run import GateRun, run_after, run_before
from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.model.findings import ByFile, Finding, Outcome, by_place
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Gate, Rule
from flightrules.model.scope import Scope
from flightrules.model.tree import SUBMODULE, MemoryTree, Tree, is_within, overlay

_UNCLAIMED = ""  # Stands beside the rules' IDs, for findings that belong to none of them.
_SYNTAX_CODES = (SYNTAX_ERROR, "invalid-syntax", "E999", "E902")
_SCRATCH = (
    "it ran in a scratch tree, which has no ignored files or submodules but those that the gate lists in `borrow`"
)
_CRASH = re.compile(r"^(?:Traceback \(most recent|thread .* panicked|fatal:|panic:|\w*SyntaxError\b).*", re.MULTILINE)


def find(rules: Sequence[Rule], side: Side) -> Found:
    subject, index = side.subject, RuleIndex(rules)
    gate = subject.pack.gates[rules[0].gate or ""]

    def judging(path: str) -> list[Rule]:
        return [rule for rule in index.covering(path) if side.judges(rule, path)]

    for path in () if side.is_before else subject.stored.news(subject.stored.edits):
        if any(is_within(path, folder) or is_within(folder, path) for folder in gate.borrow):
            error = f"the change writes {path}, where gate `{gate.name}` borrows its tools from"
            return Found(verdict=Outcome(error=error))
    wanted = Scope(gate.when_paths)
    files = [path for path, entry in side.entries.items() if entry.mode != SUBMODULE and wanted.matches(path)]
    run = (run_before if side.is_before else run_after)(gate, subject, list(filter(judging, files)))
    if run.error or (gate.output == "exit" and run.status):
        failure = None if run.error else f"gate `{gate.name}` failed with exit {run.status}"
        notes = (_SCRATCH,) if run.in_scratch else ()
        return Found(verdict=Outcome(failure=failure, error=run.error, output=run.output, notes=notes))
    findings = _attribute(gate, subject, run, judging)
    doubt = partial(_doubt, gate, subject, run, findings) if run.findings else None
    return Found(findings, tree=_as_the_tool_saw(side, run), status=run.status, doubt=doubt)


def _as_the_tool_saw(side: Side, run: GateRun) -> Tree | None:
    return overlay(side.tree, MemoryTree(run.converted), run.converted) if run.converted else None


def _attribute(gate: Gate, subject: Subject, run: GateRun, judging: Callable[[str], list[Rule]]) -> ByFile:
    """Give each finding to the rules whose codes and scope it falls in."""
    # A rule that does not apply to this change still says that its codes are expected.
    claims = [rule.codes for rule in subject.pack.rules.values() if rule.gate == gate.name and rule.codes]
    expected = (*gate.ignore_codes, *(code for codes in claims for code in codes))
    by_path = defaultdict(list)
    for finding in run.findings:
        by_path[finding.path].append(with_its_region(finding, gate))
    attributed: ByFile = {}
    for path in by_path.keys() - subject.exemptions.from_every_rule(by_path):
        rules, by_owner = judging(path), defaultdict(list)
        for finding in sorted(by_path[path], key=by_place) if rules else ():
            ignored = lists(gate.ignore_codes, finding.code)
            owners = [rule.id for rule in rules if (lists(rule.codes, finding.code) if rule.codes else not ignored)]
            # A file that the tool cannot parse hides every other finding, so no glob accounts for that.
            unread = finding.code in _SYNTAX_CODES and finding.code not in expected
            if unread or not (owners or lists(expected, finding.code)):
                owners.append(_UNCLAIMED)
            for owner in owners:
                by_owner[owner].append(finding)
        attributed[path] = dict(by_owner)
    return attributed


def _doubt(gate: Gate, subject: Subject, run: GateRun, present: ByFile, earlier: Found | None, new: ByFile) -> Outcome:
    error = next(_signs_of_stopping(gate, subject, run, present, earlier, new), None)
    notes: tuple[str, ...] = ()
    if earlier and earlier.verdict.error:
        notes = (f"every finding counts as new, since on the base {earlier.verdict.error}", _SCRATCH)
    return Outcome(error=error, output=run.output if error and gate.output == "lines" else "", notes=notes)


def _unclaimed(findings: ByFile) -> Iterator[Finding]:
    return (finding for path in sorted(findings) for finding in findings[path].get(_UNCLAIMED, ()))


def _signs_of_stopping(
    gate: Gate, subject: Subject, run: GateRun, present: ByFile, earlier: Found | None, new: ByFile
) -> Iterator[str]:
    """Signs that the tool did not get through the change, although it reported something."""
    name = f"gate `{gate.name}`"
    for finding in (*_unclaimed(new), *(one for one in _unclaimed(present) if one.path in subject.files)):
        if finding.code in _SYNTAX_CODES:
            yield f"{name} could not read {finding.place}: {finding.message}"
    for finding in _unclaimed(new):
        said = f"{finding.code} {finding.message}".strip()
        yield f"{name} reported `{said}` at {finding.place}; no rule's `codes` claims that, nor does `ignoreCodes`"
    for path in subject.files if gate.output == "lines" else ():
        if "\n" in path or "\x1b" in path:
            yield f"{name} prints lines, and the name of {path} has a line break or an escape"
    if run.status and not new:
        if earlier and earlier.status and earlier.status != run.status:
            yield f"{name} exited with {run.status}, and with {earlier.status} before it, and found nothing new"
        if crash := _CRASH.search(run.stderr):
            yield f"{name} stopped part of the way: {crash[0][:200]}"
