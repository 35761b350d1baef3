"""`standards set`: giving a rule a checker and scenarios, with the revision and the status that the lint will want."""

from collections.abc import Sequence
from dataclasses import replace

from flightrules.authoring.candidates import Example, Fields
from flightrules.authoring.edits import Authored, Editor
from flightrules.authoring.examples import examples_of, is_made_for_limit
from flightrules.authoring.rewriting import rewritten, with_examples, without_blocks, without_scenarios
from flightrules.authoring.trying import Bench, Proof
from flightrules.checkers.runner import Progress, Runner
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.records import Rule
from flightrules.pack.fields import RULE_FIELDS
from flightrules.policy.diff import changed_fields
from flightrules.policy.lifecycle import needs_hold
from flightrules.repo.workspace import StrPath
from flightrules.scenarios.collect import Scenario, collect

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
    for proof in proofs:
        _stage(editor, proof, [one for one in earlier if one.rule == proof.rule.id], new_examples=new_examples)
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


def _stage(editor: Editor, proof: Proof, earlier: Sequence[Scenario], *, new_examples: bool) -> None:
    rule, source = proof.rule, editor.pack.sources[proof.rule.id]
    old = editor.pack.rules[rule.id]
    # The base's limit counts too, since the new one may have been typed into the file.
    limits = (old, editor.base.rules.get(rule.id, old))
    made = [one for one in earlier if one.line and any(is_made_for_limit(one, limit) for limit in limits)]
    outdated = [one for one in made if not is_made_for_limit(one, rule)]
    forgotten = [one for one in earlier if one.line and one not in outdated] if new_examples else []
    kept = [] if new_examples else [one for one in earlier if one not in outdated]
    data = editor.read(source.path)
    if forgotten:
        data = without_scenarios(data, [one.line for one in forgotten if one.line])
    if outdated:
        data = without_blocks(data, [one.line for one in outdated if one.line])
    data = rewritten(data, source.keys, old, _as_it_may_land(editor, rule, bool(forgotten or outdated)))
    bad, good = proof.candidate.bad, proof.candidate.good
    if outdated and not bad and rule.checker == "limit" and rule.scope.matches(path := next(iter(outdated[0].after))):
        bad = examples_of(rule, (), (), path)[0]
    data = with_examples(data, _lacking(rule, "bad", bad, kept), _lacking(rule, "good", good, kept))
    if data != editor.read(source.path):
        editor.files[source.path] = data


def _lacking(rule: Rule, kind: str, examples: Sequence[Example], kept: Sequence[Scenario]) -> list[Example]:
    """Those that say something which the rule's scenarios do not."""
    known = {one.nonce for one in kept}
    has_filler = any(one.kind == kind and is_made_for_limit(one, rule) for one in kept)
    return [
        one
        for one in examples
        if (scenario := one.as_scenario(rule.id, kind, "")).nonce not in known
        and not (has_filler and is_made_for_limit(scenario, rule))
    ]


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
