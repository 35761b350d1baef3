"""Gates as checkers: one run of a command answers for every rule that names it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from flightrules.checkers.gate.codes import leaves_file_unread, lists, with_its_region
from flightrules.checkers.gate.doubts import ALLOWED, MISPLACED, SCRATCH, UNCLAIMED, Doubts
from flightrules.checkers.gate.fetching import fetch_notes
from flightrules.checkers.gate.invocation import its_files, tool_folders
from flightrules.checkers.gate.run import GateRun, claimed_codes
from flightrules.checkers.gate.second_looks import look_again
from flightrules.checkers.gate.sides import edited_own_files, run_after, run_before
from flightrules.checkers.gate.suppressions import SUPPRESSION, suppressions
from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.model.findings import ByFile, Finding, Findings, Outcome, by_place
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Gate, Rule
from flightrules.model.tree import Entry, MemoryTree, Tree, is_within, overlay

__all__ = ["find", "look_again"]


def find(rules: Sequence[Rule], side: Side) -> Found:
    subject, index = side.subject, RuleIndex(rules)
    gate = subject.pack.gates[rules[0].gate or ""]

    def judging(path: str) -> list[Rule]:
        covering = [rule for rule in index.covering(path) if side.judges(rule, path)]
        # The driver drops an old file's findings, but could not take that file out of an exit status.
        return [rule for rule in covering if gate.gives_findings or side.is_before or subject.is_for(rule, path)]

    def in_scope(entries: Mapping[str, Entry]) -> list[str]:
        exempt = subject.exemptions.from_every_rule(entries)
        return [path for path in its_files(gate, side.tree, entries) if path not in exempt and judging(path)]

    folders = tool_folders(gate)
    for path in () if side.is_before or not folders else subject.stored.news(subject.stored.edits):
        if any(is_within(path, folder) or is_within(folder, path) for folder in folders):
            error = f"the change writes {path}, where gate `{gate.name}` borrows its tools from"
            return Found(verdict=Outcome(error=error))
    files = given = in_scope(side.entries)
    if gate.tool and gate.tool.given == "all":
        every = {*files, *in_scope(side.tree.entries(gate.dir))}
        given = sorted(path for path in every if not (gate.tool.prefers_stubs and f"{path}i" in every))
    run = (run_before if side.is_before else run_after)(gate, subject, given)
    if run.checked is None and not set(files).issubset(given):
        run = run._replace(checked=set(given))
    if run.error or (run.status and not gate.gives_findings):
        failure = None if run.error else f"gate `{gate.name}` failed with exit {run.status}"
        notes = fetch_notes(gate) + ((SCRATCH,) if run.in_scratch else ())
        return Found(verdict=Outcome(failure=failure, error=run.error, output=run.output, notes=notes))
    if not gate.gives_findings:
        return Found()
    comments = suppressions(gate, side, [path for path in files if subject.audit or path in subject.change.edits])
    findings = _attribute(gate, subject, rules, [*run.findings, *comments], judging)
    if gate.name not in subject.accepted:
        files = sorted(set(files).difference(edited_own_files(gate, subject)))
    doubt = Doubts(gate, subject, run, findings, files).weigh
    return Found(findings, tree=_as_the_tool_saw(side, run), run=run, doubt=doubt, wants_before=bool(run.unread))


def _as_the_tool_saw(side: Side, run: GateRun) -> Tree | None:
    return overlay(side.tree, MemoryTree(run.converted), run.converted) if run.converted else None


def _attribute(
    gate: Gate, subject: Subject, every: Sequence[Rule], findings: list[Finding], judging: Callable[[str], list[Rule]]
) -> ByFile:
    """Give each finding to the rules whose codes and scope it falls in."""
    # A rule that does not apply to this change still says that its codes are expected.
    expected = (*gate.ignore_codes, *claimed_codes(gate, subject))
    by_path = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(with_its_region(finding, gate))
    attributed: ByFile = {}
    # What is said of no file is everyone's business, and is shown at the gate's declaration.
    if placeless := by_path.pop("", None):
        path = subject.pack.path("pack.toml")
        attributed[path] = _by_owner(gate, expected, every, [one._replace(path=path) for one in placeless])
    twins = set() if gate.dir or gate.tool or not by_path else _root_twins(subject)
    for path in by_path.keys() - subject.exemptions.from_every_rule(by_path) - attributed.keys():
        rules = judging(path)
        attributed[path] = _by_owner(gate, expected, rules, by_path[path]) if rules else {}
        if path in twins:
            attributed[path][MISPLACED] = sorted(by_path[path], key=by_place)
    return attributed


def _root_twins(subject: Subject) -> set[str]:
    """The paths that a tool would print for the edited files if it ran in one of their folders."""
    edits = subject.change.edits
    return {path.split("/", depth)[-1] for path in edits for depth in range(1, path.count("/") + 1)} - edits.keys()


def _by_owner(
    gate: Gate, expected: tuple[str, ...], rules: Sequence[Rule], findings: list[Finding]
) -> dict[str, Findings]:
    by_owner = defaultdict(list)
    for finding in sorted(findings, key=by_place):
        code = finding.code
        # A finding with no code may be one whose code was not read, so no glob accounts for it.
        ignored, is_expected = (bool(code) and lists(codes, code) for codes in (gate.ignore_codes, expected))
        owners = [rule.id for rule in rules if (lists(rule.codes, code) if rule.codes else not ignored)]
        if gate.tool and code == SUPPRESSION:
            owners = [rule.id for rule in rules] if gate.suppressions == "refuse" else [ALLOWED]
        elif leaves_file_unread(code) or not (owners or is_expected):
            owners.append(UNCLAIMED)
        for owner in owners:
            by_owner[owner].append(finding)
    return dict(by_owner)
