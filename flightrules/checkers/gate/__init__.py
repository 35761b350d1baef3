"""Gates as checkers: one run of a command answers for every rule that names it."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from flightrules.checkers.gate.outputs import SYNTAX_ERROR
from flightrules.checkers.gate.run import GateRun, earlier_run, run_after, run_before
from flightrules.checkers.novelty import sift
from flightrules.checkers.subject import Subject
from flightrules.model.content import MAX_SEARCHED_BYTES
from flightrules.model.findings import Finding, Outcome, with_lines
from flightrules.model.records import Gate, Rule
from flightrules.model.scope import Scope
from flightrules.model.tree import SUBMODULE, is_within, read_files

_UNCLAIMED = ""  # Stands beside the rules' IDs, for findings that belong to none of them.
_SYNTAX_CODES = (SYNTAX_ERROR, "invalid-syntax", "E999", "E902")
_SCRATCH = (
    "it ran in a scratch tree, which has no ignored files or submodules but those that the gate lists in `borrow`"
)
_CRASH = re.compile(r"^(?:Traceback \(most recent|thread .* panicked|fatal:|panic:|\w*SyntaxError\b).*", re.MULTILINE)


def check_gates(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    by_gate = defaultdict(list)
    for rule in rules:
        by_gate[rule.gate or ""].append(rule)

    def timed(group: list[Rule]) -> dict[str, Outcome]:
        started = time.monotonic()
        outcomes = _check_gate(subject.pack.gates[group[0].gate or ""], group, subject)
        return {name: outcome._replace(seconds=time.monotonic() - started) for name, outcome in outcomes.items()}

    results = subject.runner.each("gate", timed, by_gate)
    return {name: outcome for outcomes in results.values() for name, outcome in outcomes.items()}


def _check_gate(gate: Gate, rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    def alike(outcome: Outcome) -> dict[str, Outcome]:
        return {rule.id: outcome for rule in rules}

    for path in subject.change.news(subject.change.edits):
        if any(is_within(path, folder) or is_within(folder, path) for folder in gate.borrow):
            return alike(Outcome(error=f"the change writes {path}, where gate `{gate.name}` borrows its tools from"))
    wanted, own = Scope(gate.when_paths), subject.policy.own[gate.name]
    own = own if subject.base is subject.change.after else own.following_links(subject.base)
    in_scope = subject.examined(rule.scope for rule in rules)
    files = [path for path in in_scope if subject.files[path].mode != SUBMODULE and wanted.matches(path)]
    known_before = earlier_run(gate, subject)
    after = run_after(gate, subject, own, files)

    def origins() -> list[str]:
        return sorted(path for path in map(subject.origin, files) if path and wanted.matches(path))

    if after.error or (gate.output == "exit" and after.status):
        return alike(
            _failed(gate, after, run_before(gate, subject, own, origins() or files) if subject.policy_only else None)
        )
    if not after.findings:
        return alike(Outcome())
    present = _attribute(gate, rules, subject, after)
    before = None
    if present and subject.audited is None:
        before = known_before or run_before(gate, subject, own, origins())
    outcomes = sift(subject, present, _attribute(gate, rules, subject, before) if before and not before.error else {})
    doubt = next(_doubts(gate, subject, outcomes, after, before), None)
    output = after.output if doubt and gate.output == "lines" else ""
    notes = (
        (f"every finding counts as new, since on the base {before.error}", _SCRATCH) if before and before.error else ()
    )
    return {
        rule.id: outcomes.get(rule.id, Outcome())._replace(error=doubt, output=output, notes=notes) for rule in rules
    }


def _failed(gate: Gate, after: GateRun, before: GateRun | None) -> Outcome:
    failure = None if after.error else f"gate `{gate.name}` failed with exit {after.status}"
    also_at_base = bool(before and (before.error or (failure and before.status)))
    return Outcome(
        failure=failure,
        error=after.error,
        output=after.output,
        notes=(_SCRATCH,) * after.in_scratch,
        broken_at_base=also_at_base,
        output_at_base=before.output if before else "",
    )


@lru_cache(maxsize=4096)
def _lists(codes: tuple[str, ...], code: str) -> bool:
    return any(fnmatchcase(code, pattern) for pattern in codes)


def _attribute(gate: Gate, rules: Sequence[Rule], subject: Subject, run: GateRun) -> dict[str, list[Finding]]:
    """Give each finding its line of code, and to the rules whose codes and scope it falls in."""
    # A rule that does not apply to this change still says that its codes are expected.
    claims = [rule.codes for rule in subject.pack.rules.values() if rule.gate == gate.name and rule.codes]
    expected = (*gate.ignore_codes, *(code for codes in claims for code in codes))
    by_path = defaultdict(list)
    for finding in run.findings:
        by_path[finding.path].append(finding)
    scoped = {path: [rule for rule in rules if rule.scope.matches(path)] for path in by_path}
    paths = subject.without_examples([path for path in by_path if scoped[path]])
    for blob in read_files(run.tree, paths, MAX_SEARCHED_BYTES):
        by_path[blob.path] = with_lines(by_path[blob.path], blob.data)
    attributed = defaultdict(list)
    for path in paths:
        for finding in by_path[path]:
            ignored = _lists(gate.ignore_codes, finding.code)
            owners = [r.id for r in scoped[path] if (_lists(r.codes, finding.code) if r.codes else not ignored)]
            # A file that the tool cannot parse hides every other finding, so no glob accounts for that.
            unread = finding.code in _SYNTAX_CODES and finding.code not in expected
            if unread or not (owners or _lists(expected, finding.code)):
                owners.append(_UNCLAIMED)
            for owner in owners:
                attributed[owner].append(finding)
    return attributed


def _doubts(
    gate: Gate, subject: Subject, outcomes: Mapping[str, Outcome], after: GateRun, before: GateRun | None
) -> Iterator[str]:
    """Signs that the tool did not get through the change, although it reported something."""
    name = f"gate `{gate.name}`"
    unclaimed = outcomes.get(_UNCLAIMED, Outcome())
    for finding in (*unclaimed.findings, *unclaimed.old):
        if finding.code in _SYNTAX_CODES and (finding.path in subject.files or finding in unclaimed.findings):
            yield f"{name} could not read {finding.place}: {finding.message}"
    for finding in unclaimed.findings:
        said = f"{finding.code} {finding.message}".strip()
        yield f"{name} reported `{said}` at {finding.place}; no rule's `codes` claims that, nor does `ignoreCodes`"
    for path in subject.files if gate.output == "lines" else ():
        if "\n" in path or "\x1b" in path:
            yield f"{name} prints lines, and the name of {path} has a line break or an escape"
    if after.status and not any(outcome.findings for outcome in outcomes.values()):
        if before and before.status and before.status != after.status:
            yield f"{name} exited with {after.status}, and with {before.status} before it, and found nothing new"
        if crash := _CRASH.search(after.stderr):
            yield f"{name} stopped part of the way: {crash[0][:200]}"
