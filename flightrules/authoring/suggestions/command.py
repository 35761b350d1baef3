"""`standards suggest`. Whatever its source, a candidate is offered only once its examples hold."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from flightrules.authoring.candidates import Candidate
from flightrules.authoring.edits import Authored, Editor
from flightrules.authoring.fields import CHECKER_FIELDS
from flightrules.authoring.setting import apply
from flightrules.authoring.suggestions.from_wording import Proposer
from flightrules.authoring.trying import USUAL_CHANGES, Bench, Evidence, Proof
from flightrules.checkers.runner import Progress, Runner
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope, errors
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.ops.packs import bodies
from flightrules.repo.workspace import StrPath

_FEWEST_TELLING_BLOCKS = 5
_MOST_BLOCKED_SHARE = 0.25
_SELDOM_SHARE = 0.1


class Suggestion(NamedTuple):
    evidence: Evidence
    source: Literal["wording", "model"]

    @property
    def rule(self) -> Rule:
        return self.evidence.proof.rule

    @property
    def blocked(self) -> int:
        return (self.evidence.history.blocked or 0) if self.evidence.history else 0

    @property
    def blocks_seldom(self) -> bool:
        """Whether the team already keeps it so well that making it a MUST can be recommended."""
        return self.blocked <= max(1, self.evidence.changes * _SELDOM_SHARE)

    @property
    def doubt(self) -> str | None:
        """A ban on code that the team breaks so often is more likely misread than ignored."""
        is_often = self.blocked >= max(_FEWEST_TELLING_BLOCKS, self.evidence.changes * _MOST_BLOCKED_SHARE)
        if is_often and self.rule.kind.reads == "files" and self.rule.checker != "limit":
            return f"it would have blocked {self.blocked:,} of the last {self.evidence.changes:,} changes"
        return None

    def to_json(self) -> Json:
        rule, candidate = self.rule, self.evidence.proof.candidate
        fields = {key: list(one) if isinstance(one, tuple) else one for key, one in candidate.fields.items()}
        about = {"id": rule.id, "level": rule.level, "statement": rule.statement, "fields": fields}
        return about | {"source": self.source, "why": candidate.why, "evidence": self.evidence.to_json()}


@dataclass(frozen=True)
class Suggested:
    considered: int
    suggestions: Sequence[Suggestion]
    withheld: Sequence[Suggestion]
    problems: Sequence[Problem]
    written: Authored | None = None

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        written = self.written or Authored()
        return envelope(
            [*self.problems, *written.problems],
            digest=written.digest,
            considered=self.considered,
            suggestions=[one.to_json() for one in self.suggestions],
            withheld=[one.to_json() | {"reason": one.doubt} for one in self.withheld],
            files=list(written.files),
            next=list(written.next_steps),
        )


def suggest(
    names: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    write: bool = False,
    model: bool = False,
    last: int = USUAL_CHANGES,
    pack: StrPath | None = None,
    against: str | None = None,
    progress: Progress | None = None,
) -> Suggested:
    """For some rules or RFCs, or for every rule that has no checker. A rule that is named is never withheld."""
    editor = Editor(repo, pack, against)
    rules = [rule for rule in editor.chosen(names) if rule.guidance]
    if checked := [name for name in names if name in editor.pack.rules and not editor.pack.rules[name].guidance]:
        raise FlightRulesError(Problem("usage", f"{checked[0]} has a checker", fix="change it with `standards set`"))
    if model and not editor.base.settings.judge:
        fix = "name a command as `judge` under [flightrules], and land that first"
        raise FlightRulesError(Problem("usage", "--model asks the base's judge, and the base has none", fix=fix))
    texts = dict(bodies(editor.pack, editor.workspace.disk, [rule.id for rule in rules]))
    with Runner(editor.workspace.repository, progress) as runner:
        bench, problems = Bench(editor.workspace, editor.pack, runner), list[Problem]()
        worded = _from_wording(bench, rules, texts, progress)
        asked: dict[str, Proof] = {}
        if model:
            from flightrules.authoring.suggestions.model import ask_model

            others = [rule for rule in rules if rule.id not in worded]
            asked, problems = ask_model(bench, others, texts, editor.base.settings, runner)
        proofs = [proof for rule in rules if (proof := worded.get(rule.id) or asked.get(rule.id))]
        found = [
            Suggestion(evidence, "wording" if evidence.proof.rule.id in worded else "model")
            for evidence in bench.measure(proofs, against, last)
        ]
        withheld = {one.rule.id: one for one in found if one.doubt and one.rule.id not in names}
        offered = [one for one in found if one.rule.id not in withheld]
        result = Suggested(len(rules), offered, list(withheld.values()), problems)
        if not (write and offered):
            return result
        written = apply(editor, bench, [one.evidence.proof for one in offered])
    if advising := [one.rule.id for one in offered if one.rule.level == "should" and one.blocks_seldom]:
        step = f"a SHOULD only advises; to let these block: flightrules standards set {' '.join(advising)} --level must"
        written = replace(written, next_steps=(step, *written.next_steps))
    return replace(result, written=written)


def _from_wording(
    bench: Bench, rules: Sequence[Rule], texts: dict[str, str], progress: Progress | None
) -> dict[str, Proof]:
    proposer, proofs = Proposer(bench.files.select([Scope()])), {}
    for done, rule in enumerate(rules, 1):
        if proof := _first_proven(bench, rule, proposer.candidates(rule, texts.get(rule.id, ""))):
            proofs[rule.id] = proof
        if progress:
            progress("reading rules", done, len(rules))
    return proofs


def _first_proven(bench: Bench, rule: Rule, candidates: Iterable[Candidate]) -> Proof | None:
    for candidate in candidates:
        with suppress(Refused):
            if not (proof := bench.prove(rule, candidate, CHECKER_FIELDS)).why_not_proven:
                return proof
    return None
