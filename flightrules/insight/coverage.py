"""`standards coverage`: what each rule does today, and the next step towards its blocking."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, envelope
from flightrules.model.records import CHECK_STAGES, IN_FORCE, Rule
from flightrules.ops.judged_change import options_text
from flightrules.pack.locate import is_outside
from flightrules.repo.workspace import StrPath, Workspace, moment
from flightrules.scenarios.collect import collect

Effect = Literal["blocking", "advisory", "judged", "draft", "guidance"]
_EXAMPLES = ("--bad", "BAD CODE", "--good", "GOOD CODE")


class Step(NamedTuple):
    why: str
    words: tuple[str, ...] = ()
    """What follows `flightrules`. There are none where no command takes the step."""
    otherwise: tuple[str, ...] = ()
    """The command for when that one proposes nothing."""


class Covered(NamedTuple):
    rule: Rule
    effect: Effect
    blocks: bool
    step: Step | None


@dataclass(frozen=True)
class Coverage:
    pack: Pack
    at: str
    rules: Sequence[Covered]
    """All but the retired."""
    options: str
    """Those that each command needs, to find the pack as this run did."""

    @property
    def counts(self) -> dict[Effect, int]:
        numbers = Counter(one.effect for one in self.rules)
        return {effect: numbers[effect] for effect in get_args(Effect)}

    def command(self, words: Sequence[str]) -> str | None:
        return f"flightrules {shlex.join(words)}{self.options}" if words else None

    def to_json(self) -> Json:
        rules = [
            {"id": rule.id, "rfc": rule.rfc, "level": rule.level, "effectiveStatus": self.pack.status(rule, self.at)}
            | {"checker": rule.checker or "none", "effect": effect, "blocks": blocks}
            | {"why": step and step.why, "next": step and self.command(step.words)}
            | {"otherwise": step and self.command(step.otherwise)}
            for rule, effect, blocks, step in self.rules
        ]
        return envelope((), digest=self.pack.digest, total=len(rules), counts=self.counts, rules=rules)


def coverage(
    repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None, at: str | None = None
) -> Coverage:
    """Of the working tree's pack. The base says which rules have landed, and so may be enforced."""
    workspace, now = Workspace(repo, pack), moment(at)
    loaded = workspace.require_working().require()
    scenarios = [] if is_outside(loaded.dir) else collect(loaded, workspace.disk)[0]
    proven = {scenario.rule for scenario in scenarios if scenario.kind == "bad" and not scenario.bounded}
    steps = _Steps(loaded, _base_pack(workspace, against), proven, now)
    rules = [
        Covered(rule, _effect(loaded, rule, now), really_blocks(loaded, rule, now), steps.next_for(rule))
        for rule in loaded.rules.values()
        if loaded.status(rule) != "retired"
    ]
    return Coverage(loaded, now, rules, options_text({"pack": workspace.pack_argument, "repo": repo}))


def _base_pack(workspace: Workspace, against: str | None) -> Pack:
    try:
        loaded = workspace.pack_at(workspace.base(against).commit)
    except FlightRulesError:
        if against is not None:
            raise
        return Pack()
    return loaded.pack if loaded else Pack()


def _is_ever_checked(rule: Rule) -> bool:
    return not rule.guidance and any(stage in CHECK_STAGES for stage in rule.stages)


def really_blocks(pack: Pack, rule: Rule, at: str | None = None) -> bool:
    return _is_ever_checked(rule) and pack.blocks(rule, at)


def _effect(pack: Pack, rule: Rule, at: str) -> Effect:
    if not _is_ever_checked(rule):
        return "guidance"
    if pack.status(rule) == "draft":
        return "draft"
    if not rule.mechanical:
        return "judged"
    return "blocking" if pack.blocks(rule, at) else "advisory"


@dataclass(frozen=True)
class _Steps:
    pack: Pack
    base: Pack
    proven: set[str]
    """The rules that have a bad scenario."""
    at: str

    def next_for(self, rule: Rule) -> Step | None:
        pack = self.pack
        if rule.kind.by == "model" and not pack.settings.judge:
            return Step("no judge is set: name one as `judge` under [flightrules] in pack.toml")
        if really_blocks(pack, rule, self.at):
            return None
        if is_outside(pack.dir):
            return Step("the pack lies outside this repository, so it can only advise")
        if pack.is_shared(rule.id):
            if rule.id not in pack.requires[rule.id.partition(".")[0]].held:
                return Step("it is its shared pack's to change")
            return self._unlanded(rule) or Step("it is held as advice", ("standards", "promote", rule.id))
        if rule.guidance:
            by_hand = ("standards", "set", rule.id, "--pattern", "PATTERN", *_EXAMPLES)
            return Step("it has no checker", ("standards", "suggest", rule.id), by_hand)
        if not _is_ever_checked(rule):
            return Step("it is only for planning: add another stage to its `stages`")
        if pack.status(rule) == "draft":
            return self._approvals[rule.rfc]
        if rule.level != "must":
            return Step("it is a SHOULD", ("standards", "set", rule.id, "--level", "must"))
        if since := pack.enforced_from(rule, self.at):
            return Step(f"it blocks from {since}")
        return self._obstacle(rule) or self._promotion(rule)

    def _obstacle(self, rule: Rule) -> Step | None:
        """Why `promote` would refuse to enforce a rule."""
        if rule.mechanical and rule.id not in self.proven:
            words = ("standards", "set", rule.id, *_EXAMPLES)
            return Step("no example shows its checker catching anything", words)
        return self._unlanded(rule)

    def _unlanded(self, rule: Rule) -> Step | None:
        was = self.base.rules.get(rule.id)
        is_new_checker = was and was.guidance and not rule.guidance and rule.level == "must"
        if was is None or self.base.status(was) not in IN_FORCE or is_new_checker:
            return Step("it must land as advice first: check this change, and merge it", ("check",))
        return None

    def _promotion(self, rule: Rule) -> Step:
        names = [rule.id] if rule.status == "trial" else []
        if self.pack.rfcs[rule.rfc].status == "approved":
            if obstacle := self._rfc_obstacles[rule.rfc]:
                return obstacle
            names.append(rule.rfc)
        why = "it can be enforced"
        if rule.kind.by == "model":
            why += ", once you trust the judge: `flightrules pack test --judge` tries it"
        return Step(why, ("standards", "promote", *names))

    @cached_property
    def _by_rfc(self) -> dict[str, list[Rule]]:
        rules: dict[str, list[Rule]] = {name: [] for name in self.pack.rfcs}
        for rule in self.pack.rules.values():
            if rule.status != "retired":
                rules[rule.rfc].append(rule)
        return rules

    @cached_property
    def _rfc_obstacles(self) -> dict[str, Step | None]:
        """An RFC's active rules are enforced together, so one that is not ready holds the others back."""
        obstacles: dict[str, Step | None] = dict.fromkeys(self._by_rfc)
        for name, rules in self._by_rfc.items():
            for rule in rules:
                goes_on_trial = rule.guidance and rule.level == "must"
                if rule.status == "active" and not goes_on_trial and (step := self._obstacle(rule)):
                    obstacles[name] = step._replace(why=f"it waits for {rule.id}, of the same RFC: {step.why}")
                    break
        return obstacles

    @cached_property
    def _approvals(self) -> dict[str, Step]:
        """Only a draft may leave `checker` out."""
        steps = {}
        for name, rules in self._by_rfc.items():
            steps[name] = Step("its RFC is a draft", ("standards", "promote", name))
            if lacking := next((rule.id for rule in rules if rule.checker is None), None):
                why = f"it waits for {lacking}, of the same draft RFC, which names no checker"
                steps[name] = Step(why, ("standards", "set", lacking, "--checker", "none"))
        return steps
