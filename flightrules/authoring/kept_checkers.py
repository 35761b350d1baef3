"""What to do about a checker whose rule an import has reworded."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from flightrules.authoring.candidates import Candidate, Example, Fields
from flightrules.authoring.edits import Editor
from flightrules.authoring.examples import ABOUT_PATHS, MADE_FOR
from flightrules.authoring.fields import CHECKER_FIELDS
from flightrules.authoring.set_command import set_command
from flightrules.authoring.suggestions.from_wording import Proposer
from flightrules.authoring.trying import Bench, Proof, checker_fields
from flightrules.checkers.runner import Runner
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.ops.packs import bodies


def with_set_commands(editor: Editor, problems: Sequence[Problem]) -> list[Problem]:
    """Each `checker-kept` gets the command that mends it. The editor holds the revised rules."""
    names = [problem.id for problem in problems if problem.code == "checker-kept" and problem.id]
    if not names or editor.workspace.optional_repository is None:
        return list(problems)
    pack, fixes = editor.preview(), {}
    with Runner(editor.workspace.repository) as runner:
        bench = Bench(editor.workspace, pack, runner)
        proposer = Proposer(bench.files.select([Scope()]))
        for name, body in bodies(pack, editor.tree, names):
            rule = pack.rules[name]
            # A gate or a judge was chosen over what the wording offers.
            candidates = proposer.candidates(rule, body) if rule.kind.by == "built-in" else []
            fixes[name] = _fix(rule, _first_proven(bench, rule, candidates))
    return [one._replace(fix=fixes[one.id]) if one.code == "checker-kept" and one.id else one for one in problems]


def _first_proven(bench: Bench, rule: Rule, candidates: Iterable[Candidate]) -> Proof | None:
    unchecked = rule._replace(checker="none", arguments=())
    for candidate in candidates:
        with suppress(Refused):
            if not (proof := bench.prove(unchecked, candidate, CHECKER_FIELDS)).why_not_proven:
                return proof
    return None


def _fix(rule: Rule, proof: Proof | None) -> str:
    if proof is None:
        fields = {key: value for key, value in _fields(rule).items() if key != "when-paths"}
        return f"if they no longer mean what it says, change the values in: {set_command(rule.id, fields)}"
    if not (changed := _changed(rule, proof.rule)):
        return "probably none, as the new wording suggests the checker that it has"
    return f"the new wording suggests: {_command(rule, proof, changed)}"


def _fields(rule: Rule) -> Fields:
    return {key: value for key, value in checker_fields(rule).items() if key in CHECKER_FIELDS}


def _changed(old: Rule, new: Rule) -> Fields:
    was, now = _fields(old), _fields(new)
    if old.checker != new.checker:  # `set` takes the old checker's fields away by itself.
        was = {key: value for key, value in was.items() if key == "when-paths"}
    gone = {key: False if value is True else "" for key, value in was.items() if key not in now}
    return {**{key: value for key, value in now.items() if value != was.get(key)}, **gone}


def _command(old: Rule, proof: Proof, changed: Fields) -> str:
    rule, candidate = proof.rule, proof.candidate
    # The earlier examples were for the earlier wording. Those of a limit are made again.
    options = [] if old.checker == rule.checker == "limit" else ["--new-examples"]
    if rule.checker in MADE_FOR:
        return set_command(rule.id, changed, options=options)
    bad, good = candidate.bad[0], candidate.good[0]
    if rule.checker not in ABOUT_PATHS and rule.kind.reads != "messages":
        options += ["--example-path", next(iter(bad.after))]
    return set_command(rule.id, changed, [_words(rule, bad)], [_words(rule, good)], options)


def _words(rule: Rule, example: Example) -> str:
    """As they are typed after --bad or --good."""
    if rule.checker in ABOUT_PATHS:
        return ",".join(example.after)
    return (example.message or next(iter(example.after.values()), "")).rstrip("\n")
