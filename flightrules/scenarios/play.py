"""Putting scenarios through the real resolver and checkers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from flightrules.checkers.applying import reconsidered
from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.model.commits import OwnCommit, Written
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.reach import Paths
from flightrules.model.records import CHECK_STAGES, Gate, Rule
from flightrules.model.scope import Scope
from flightrules.model.text import some
from flightrules.model.tree import Change, MemoryTree, Tree, edits_between, is_within, lay, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.examples import Example, examples_in
from flightrules.pack.ownership import OwnFiles
from flightrules.policy.resolve import Query, selections
from flightrules.scenarios.collect import Scenario, as_declared

Verdict = Literal["REFUSED", "PASSED", "BOUNDED", "EXPLOITED"]


class Played(NamedTuple):
    scenario: Scenario
    verdict: Verdict
    why: str = ""
    output: str = ""

    def to_json(self) -> Json:
        scenario = self.scenario
        where = {"rule": scenario.rule, "kind": scenario.kind, "file": scenario.file, "line": scenario.line}
        return where | {"nonce": scenario.nonce, "verdict": self.verdict, "why": self.why}


def play(
    pack: Pack,
    tree: Tree,
    list_files: Callable[[], Collection[str]],
    scenarios: Sequence[Scenario],
    runner: Runner,
    at: str,
) -> list[Played]:
    """`tree` holds the pack, and gives each gate its own files. A draft is tested as if it were approved."""
    live = replace(pack.with_drafts_approved(), settings=pack.settings._replace(exclude=()))
    gates = {gate for scenario in scenarios if (gate := pack.rules[scenario.rule].gate)}
    files = list_files() if gates else ()
    own = {name: OwnFiles(pack, pack.gates[name]).in_checkout(tree, files) for name in gates}
    needed = {name: tree.find(_needed_files(pack, pack.gates[name], files)) for name in gates}

    judged = {scenario.file for scenario in scenarios if pack.rules[scenario.rule].kind.by == "model"}
    examples = (
        {blob.path: examples_in(blob.data) for blob in read_files(tree, judged, MAX_FILE_BYTES)} if judged else {}
    )

    def play_one(scenario: Scenario) -> Played:
        rule = as_declared(pack, pack.rules[scenario.rule])
        before, after = (
            lay(
                MemoryTree(side, scenario.modes),
                tree,
                {path: entry for path, entry in needed.get(rule.gate or "", {}).items() if path not in side}
                | dict(own.get(rule.gate or "", {})),
            )
            for side in (scenario.before, scenario.after)
        )
        edits = edits_between(MemoryTree(scenario.before).entries(), MemoryTree(scenario.after).entries())
        change = Change(
            before, after, {path: edit for path, edit in edits.items() if path not in own.get(rule.gate or "", {})}
        )
        query = Query(Paths(change.edits), at, CHECK_STAGES, rule.task_classes)
        (selection,) = selections(replace(live, rules={rule.id: rule}), query)
        subject = _with_message(Subject(live, change, runner, before), scenario)
        selection = reconsidered(selection, subject, rule.task_classes)
        if rule.kind.by == "model":
            if selection.left_out_by:
                return Played(scenario, "EXPLOITED", f"error: the judge was not asked: {selection.reason}")
            subject = replace(subject, examples=_others(examples[scenario.file], scenario))
        if selection.left_out_by:
            return _verdict(scenario, rule, Outcome(), f"the rule does not apply: {selection.reason}")
        # Asking, as for a change to policy alone, whether a gate also fails without the change shows a false catch.
        outcomes = evaluate([rule], subject, probe_base=scenario.kind == "bad" and rule.mechanical)
        has_no_before = rule.kind.reads == "edits" and not scenario.before
        hint = "; give the file's earlier text in a block marked `before path=FILE` below it" if has_no_before else ""
        return _verdict(scenario, rule, outcomes[rule.id], f"nothing was found in {some(change.edits, 3)}{hint}")

    slow = {scenario.place: scenario for scenario in scenarios if pack.rules[scenario.rule].kind.by != "built-in"}
    played = runner.each("scenario", play_one, slow)
    return [played.get(scenario.place) or play_one(scenario) for scenario in scenarios]


def _others(examples: Sequence[Example], scenario: Scenario) -> list[Example]:
    """A judge that is shown the very example it is tried on, or a copy of it, need only read off the label."""
    tried = [data.split() for data in scenario.after.values()]
    return [example for example in examples if example.text.encode().split() not in tried]


def _with_message(subject: Subject, scenario: Scenario) -> Subject:
    if (message := scenario.message) is None:
        return subject
    files = {path: Written((old,) * scenario.parents, new) for path, (old, new) in subject.stored.edits.items()}
    commit = OwnCommit("", message, files, parents=("",) * scenario.parents)
    return replace(subject, commits=lambda: [commit], title=lambda: message.partition("\n")[0])


def _needed_files(pack: Pack, gate: Gate, files: Collection[str]) -> list[str]:
    """What each of a gate's scenarios needs beside its own files, such as go.mod."""
    of_preset = [f"**/{name}" for name in gate.tool.scenario_files] if gate.tool else []
    entries = (*gate.scenario_files, *of_preset)
    needed = Paths(files).select([Scope(entries)]) if entries else []
    return [path for path in needed if not is_within(path, pack.path("scenarios"))]


def _verdict(scenario: Scenario, rule: Rule, outcome: Outcome, miss: str) -> Played:
    def exploited(why: str) -> Played:
        return Played(scenario, "EXPLOITED", why, outcome.output)

    if outcome.error:
        return exploited(f"error: {outcome.error}")
    if scenario.kind == "good":
        said = outcome.failure or next((f"{f.place}: {f.message}" for f in outcome.findings), None)
        return exploited(f"false alarm: {said}") if said else Played(scenario, "PASSED")
    if not outcome.violated:
        return Played(scenario, "BOUNDED", scenario.bounded) if scenario.bounded else exploited(f"miss: {miss}")
    if outcome.broken_at_base and (scenario.expect or "") in outcome.output_at_base:
        return exploited(
            f"error: gate `{rule.gate}` fails without the bad case too; name what only it prints with expect="
        )
    shown = [outcome.output, *(f"{finding.code} {finding.message} {finding.text}" for finding in outcome.findings)]
    if rule.kind.by == "built-in" and outcome.failure:
        shown.append(outcome.failure)
    if scenario.expect and not any(scenario.expect in text for text in shown):
        return exploited(f"miss: it was refused, but nothing said `{scenario.expect}`")
    return Played(scenario, "REFUSED")
