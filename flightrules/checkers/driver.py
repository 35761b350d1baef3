"""Sending each rule to its checker."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from flightrules.checkers.require_change import check_required_change
from flightrules.checkers.subject import Checker, Subject
from flightrules.model.findings import Outcome
from flightrules.model.records import Rule

ABOUT_A_CHANGE = ("require-change", "agent-judgement", "manual-attestation")
"""Checkers that have nothing to say about a file as it stands."""


def _patterns(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    from flightrules.checkers.patterns import check_patterns

    return check_patterns(rules, subject)


def _gates(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    from flightrules.checkers.gate import check_gates

    return check_gates(rules, subject)


def _judge(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    from flightrules.checkers.judge import check_by_judge

    return check_by_judge(rules, subject)


def _unchecked(rules: Sequence[Rule], subject: Subject) -> Mapping[str, Outcome]:
    needs_a_person = Outcome(error="it needs a person's attestation")
    guidance = Outcome(error="it is guidance, with no checker")
    return {rule.id: needs_a_person if rule.checker == "manual-attestation" else guidance for rule in rules}


# In the order that they run. Built-in checkers read the change before any of its code has had a chance to run.
_CHECKERS: dict[str, Checker] = {
    "forbid-pattern": _patterns,
    "require-pattern": _patterns,
    "require-change": check_required_change,
    "gate": _gates,
    "agent-judgement": _judge,
    "none": _unchecked,
}


def evaluate(rules: Iterable[Rule], subject: Subject) -> dict[str, Outcome]:
    """An outcome for every rule."""
    groups = defaultdict(list)
    for rule in rules:
        groups[_CHECKERS.get((rule.checker or "").partition(":")[0], _unchecked)].append(rule)
    outcomes: dict[str, Outcome] = {}
    for checker in dict.fromkeys(_CHECKERS.values()):
        if group := groups.get(checker):
            started = time.monotonic()
            answers = checker(group, subject)
            share = (time.monotonic() - started) / len(group)
            outcomes |= {
                name: found if found.seconds else found._replace(seconds=share) for name, found in answers.items()
            }
    # A scenario's `expect` may quote its made-up token.
    return (
        outcomes
        if subject.head_commit is None and subject.audited is None
        else {n: o.without_secrets() for n, o in outcomes.items()}
    )
