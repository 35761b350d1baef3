"""Trying candidate checkers on their examples, the tree and recent history. Nothing is written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from flightrules.authoring.candidates import Candidate, Fields
from flightrules.authoring.examples import examples_of, likely_paths
from flightrules.authoring.fields import SETTABLE_FIELDS, loaded_alone, with_fields
from flightrules.authoring.starter import USUAL_STAGES
from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Progress, Runner
from flightrules.checkers.subject import Subject
from flightrules.insight.backtest import RuleHistory, backtest_rules
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope
from flightrules.model.reach import Paths
from flightrules.model.records import Rfc, Rule, Source
from flightrules.model.tree import Change, MemoryTree, lay
from flightrules.pack.consistency import unknown_id
from flightrules.pack.fields import Field
from flightrules.repo.workspace import StrPath, Workspace, moment
from flightrules.scenarios.collect import Scenario, collect, require_valid
from flightrules.scenarios.play import Played, play

USUAL_CHANGES = 100
_MOST_FINDINGS = 20
_UNNAMED = Rule("TRY", 1, "TRY-RFC", "must", "active", "A trial.", (), USUAL_STAGES, checker="none")


class Proof(NamedTuple):
    """A rule with a candidate's fields, and what became of its examples."""

    rule: Rule
    candidate: Candidate
    played: Sequence[Played]

    @property
    def problems(self) -> list[Problem]:
        wrong = (one for one in self.played if one.verdict == "EXPLOITED")
        return [
            Problem("scenario-exploited", f"{one.scenario.place}: {one.why}", id=self.rule.id, fix=_fix(one))
            for one in wrong
        ]

    @property
    def why_not_proven(self) -> str | None:
        if problems := self.problems:
            return "; ".join(problem.message for problem in problems)
        missing = {"REFUSED", "PASSED"} - {one.verdict for one in self.played}
        return "it needs both a bad example and a good one" if missing else None


def _fix(played: Played) -> str:
    paths = ", ".join(played.scenario.after)
    return f"mend the checker or the example; it was tried as {paths}, and --example-path gives it another path"


class Evidence(NamedTuple):
    proof: Proof
    today: Outcome | None
    """None for a checker that judges only a change."""
    history: RuleHistory | None
    changes: int
    """How many were replayed."""

    def to_json(self) -> Json:
        examples = [
            {"kind": one.scenario.kind, "verdict": one.verdict, "why": one.why, "paths": list(one.scenario.after)}
            | {"text": one.scenario.message or next(iter(one.scenario.after.values()), b"").decode(errors="replace")}
            for one in self.proof.played
        ]
        today, history = self.today, self.history
        found = today and {
            "count": len(today.findings),
            "findings": [finding.to_json() for finding in islice(today.findings, _MOST_FINDINGS)],
            "notEvaluated": today.error,
        }
        replayed: Json | None = history and {
            "changes": self.changes,
            "applied": history.applied,
            "blocked": history.blocked,
        }
        if history and replayed:
            replayed |= {"notEvaluated": history.not_evaluated, "examples": [one._asdict() for one in history.examples]}
        return {"examples": examples, "today": found, "history": replayed}


class Bench:
    """A working tree's pack, on which checkers are tried."""

    def __init__(self, workspace: Workspace, pack: Pack, runner: Runner) -> None:
        self.workspace, self.pack, self._runner = workspace, pack, runner

    @cached_property
    def paths(self) -> list[str]:
        return self.workspace.repository.unignored()

    @cached_property
    def files(self) -> Paths:
        """Those outside the pack."""
        return Paths(path for path in self.paths if not (self.pack.dir and path.startswith(self.pack.dir + "/")))

    def prove(self, rule: Rule, candidate: Candidate, allowed: Mapping[str, Field] = SETTABLE_FIELDS) -> Proof:
        """Raises Refused if the fields or the examples are not valid."""
        alone = loaded_alone(self.pack, with_fields(rule, candidate.fields, allowed), self.workspace.disk)
        rule = alone.rules[rule.id]
        scenarios = [
            example.as_scenario(rule.id, kind, f"{kind} example {number}")
            for kind, examples in (("bad", candidate.bad), ("good", candidate.good))
            for number, example in enumerate(examples, 1)
        ]
        for scenario in scenarios:
            require_valid(scenario)
        return Proof(rule, candidate, self.play(alone, scenarios) if rule.mechanical else [])

    def play(self, pack: Pack, scenarios: Sequence[Scenario]) -> list[Played]:
        return play(pack, self.workspace.disk, lambda: self.paths, scenarios, self._runner, moment(None))

    def prove_words(
        self,
        rule: Rule,
        fields: Fields,
        bad: Sequence[str],
        good: Sequence[str],
        path: str | None,
        allowed: Mapping[str, Field] = SETTABLE_FIELDS,
    ) -> Proof:
        """With no `path`, the examples are taken for the first likely kind of file in which they hold."""
        edited, proofs = with_fields(rule, fields, allowed), []
        for likely in [path] if path else likely_paths(edited, self.files):
            proofs.append(self.prove(rule, Candidate(fields, *examples_of(edited, bad, good, likely)), allowed))
            if not proofs[-1].problems:
                break
        return min(proofs, key=lambda proof: len(proof.problems))

    def measure(self, proofs: Sequence[Proof], against: str | None, last: int) -> list[Evidence]:
        """The tree is read once for all of them, and so is the history."""
        if not proofs:
            return []
        rules, progress = [proof.rule for proof in proofs], self._runner.progress
        pack = replace(self.pack, rules={**self.pack.rules, **{rule.id: rule for rule in rules}})
        if progress:
            progress("searching the tree", 0, 1)
        of_files = [rule for rule in rules if rule.kind.reads == "files"]
        today = audit(self.workspace, pack, of_files, self.paths, self._runner) if of_files else {}
        if progress:
            progress("searching the tree", 1, 1)
        base = self.workspace.base_or_head(against) if last else None
        past = backtest_rules(self.workspace, pack, rules, base, last, progress=progress) if base else None
        histories = {one.rule.id: one for one in past.rules} if past else {}
        changes = past.changes if past else 0
        return [Evidence(one, today.get(one.rule.id), histories.get(one.rule.id), changes) for one in proofs]


def audit(
    workspace: Workspace, pack: Pack, rules: Iterable[Rule], paths: list[str], runner: Runner
) -> dict[str, Outcome]:
    """The files on disk as they stand. This needs no base, so it works before the first commit."""
    tree = lay(MemoryTree({}), workspace.disk, workspace.disk.find(paths))
    head = next(iter(workspace.repository.heads()), None)
    change = Change(tree, tree, {})
    subject = Subject(pack, change, runner, tree, (), head, head, on_disk=True, audit=True, proposed=pack)
    return {name: outcome.without_secrets() for name, outcome in evaluate(rules, subject).items()}


class Tried(NamedTuple):
    evidence: Evidence

    @property
    def problems(self) -> list[Problem]:
        return self.evidence.proof.problems

    def to_json(self) -> Json:
        rule = self.evidence.proof.rule
        return envelope(self.problems, fields=checker_fields(rule), evidence=self.evidence.to_json())


def checker_fields(rule: Rule) -> Json:
    fields = {"checker": rule.checker, **dict(rule.arguments), "when-paths": rule.when_paths}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items() if value}


def try_checker(
    fields: Fields,
    name: str | None = None,
    repo: StrPath | None = None,
    *,
    bad: Sequence[str] = (),
    good: Sequence[str] = (),
    example_path: str | None = None,
    last: int = USUAL_CHANGES,
    pack: StrPath | None = None,
    against: str | None = None,
    progress: Progress | None = None,
) -> Tried:
    """Given the `name` of a rule, the fields add to its own, and its scenarios are tried too. It needs no pack."""
    workspace = Workspace(repo, pack)
    loaded = workspace.require_working().require() if name or workspace.working else Pack(dir="standards")
    if name and name not in loaded.rules:
        raise unknown_id(name, loaded.rules, "the pack has no rule")
    rule = loaded.rules[name] if name else _UNNAMED
    if not name:
        rfcs = {**loaded.rfcs, rule.rfc: Rfc(rule.rfc, "A trial", "nobody", "approved")}
        sources = dict.fromkeys((rule.id, rule.rfc), Source(loaded.path("trial", "rule.md"), ()))
        loaded = replace(loaded, rfcs=rfcs, sources={**loaded.sources, **sources})
    if with_fields(rule, fields).kind.by != "built-in":
        fix = "give one, as in --pattern 'eval($$$)'; try a gate with `standards backtest`"
        raise FlightRulesError(Problem("usage", "only a built-in checker can be tried here", fix=fix))
    with Runner(workspace.repository, progress) as runner:
        bench = Bench(workspace, loaded, runner)
        proof = bench.prove_words(rule, fields, bad, good, example_path)
        if name:
            edited = replace(loaded, rules={**loaded.rules, name: proof.rule})
            own = [one for one in collect(edited, workspace.disk)[0] if one.rule == name]
            proof = proof._replace(played=[*bench.play(edited, own), *proof.played])
        return Tried(bench.measure([proof], against, last)[0])
