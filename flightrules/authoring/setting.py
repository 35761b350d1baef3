"""`standards set`: giving a rule a checker and scenarios, with the revision and the status that the lint will want."""

from collections.abc import Sequence
from dataclasses import replace

from flightrules.authoring.candidates import Fields
from flightrules.authoring.edits import Authored, Editor
from flightrules.authoring.rewriting import rewritten, with_examples, without_scenarios
from flightrules.authoring.trying import Bench, Proof
from flightrules.checkers.runner import Progress, Runner
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.records import Rule
from flightrules.pack.fields import RULE_FIELDS
from flightrules.policy.diff import changed_fields
from flightrules.policy.lifecycle import needs_hold
from flightrules.repo.workspace import StrPath
from flightrules.scenarios.collect import collect

_MOST_NAMED = 30


def set_rules(
    names: Sequence[str],
    fields: Fields,
    repo: StrPath | None = None,
    *,
    bad: Sequence[str] = (),
    good: Sequence[str] = (),
    example_path: str | None = None,
    new_examples: bool = False,
    pack: StrPath | None = None,
    against: str | None = None,
    progress: Progress | None = None,
) -> Authored:
    """With `new_examples`, the scenarios that the rule's file has become plain text."""
    editor = Editor(repo, pack, against)
    rules = list(map(editor.own_rule, dict.fromkeys(names)))
    if not (fields or bad or good):
        raise FlightRulesError(Problem("usage", "say what to set", fix="give --checker, --pattern, --bad or the like"))
    with Runner(editor.workspace.repository, progress) as runner:
        bench = Bench(editor.workspace, editor.pack, runner)
        proofs = [bench.prove_words(rule, fields, bad, good, example_path) for rule in rules]
        return apply(editor, bench, proofs, new_examples=new_examples)


def apply(editor: Editor, bench: Bench, proofs: Sequence[Proof], *, new_examples: bool = False) -> Authored:
    """Write each rule with its examples, all or none."""
    if wrong := [problem for proof in proofs for problem in proof.problems]:
        raise Refused(*wrong)
    names = {proof.rule.id for proof in proofs}
    earlier = [one for one in collect(editor.pack, editor.workspace.disk)[0] if one.rule in names]
    known = set() if new_examples else {one.nonce for one in earlier}
    for rule, candidate, _ in proofs:
        source = editor.pack.sources[rule.id]
        data = editor.read(source.path)
        forgotten = [one.line for one in earlier if one.rule == rule.id and one.line] if new_examples else []
        data = without_scenarios(data, forgotten) if forgotten else data
        data = rewritten(data, source.keys, editor.pack.rules[rule.id], _as_it_may_land(editor, rule, bool(forgotten)))
        bad, good = (
            [one for one in listed if one.as_scenario(rule.id, kind, "").nonce not in known]
            for kind, listed in (("bad", candidate.bad), ("good", candidate.good))
        )
        if (data := with_examples(data, bad, good)) != editor.read(source.path):
            editor.files[source.path] = data
    edited = editor.checked(editor.preview())
    scenarios, problems = collect(edited, editor.tree)
    played = bench.play(edited, [one for one in scenarios if one.rule in names])
    fix = "change the checker, or add --new-examples to keep the earlier ones as plain text"
    problems = [problem for problem in problems if problem.id in names] + [
        Problem("scenario-exploited", one.why, one.scenario.file, one.scenario.line, id=one.scenario.rule, fix=fix)
        for one in played
        if one.verdict == "EXPLOITED"
    ]
    if problems:
        raise Refused(*problems)
    editor.adopt(edited, names, played)
    proven = {one.scenario.rule for one in played if one.verdict == "REFUSED"}
    result = editor.write(edited, _next_steps(edited, sorted(names), proven))
    return replace(result, problems=(*result.problems, *_unproven(edited, names - proven)))


def _as_it_may_land(editor: Editor, rule: Rule, lost_scenarios: bool) -> Rule:
    if needs_hold(editor.base, editor.pack, rule):
        rule = rule._replace(status="trial")
    if (was := editor.base.rules.get(rule.id)) and rule.revision <= was.revision:
        is_due = lost_scenarios or any(change.meaning for change in changed_fields(RULE_FIELDS, was, rule))
        return rule._replace(revision=was.revision + is_due)
    return rule


def _unproven(pack: Pack, names: set[str]) -> list[Problem]:
    fix = "give it one with `flightrules standards set {} --bad TEXT`"
    return [
        Problem(
            "unproven", f"{name} cannot be enforced until it has a bad example", id=name, fix=fix.format(name)
        ).as_warning()
        for name in sorted(names)
        if pack.rules[name].mechanical
    ]


def _next_steps(pack: Pack, names: Sequence[str], proven: set[str]) -> list[str]:
    """What would bring these rules nearer to blocking."""
    rules = [pack.rules[name] for name in names if name in proven]
    by_status = {
        status: sorted({r.rfc for r in rules if pack.rfcs[r.rfc].status == status}) for status in ("draft", "approved")
    }
    later = [*by_status["approved"], *(rule.id for rule in rules if rule.status == "trial")]
    steps = [f"flightrules standards promote {_named(by_status['draft'])}"] if by_status["draft"] else []
    if later:
        steps.append(f"once this has landed: flightrules standards promote {' '.join(later)}")
    return steps


def _named(names: Sequence[str]) -> str:
    return " ".join(names) if len(names) <= _MOST_NAMED else "--all"
