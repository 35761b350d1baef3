"""`manual-attestation` and `none`, for which no program gives a verdict."""

from collections.abc import Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.records import Rule


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    needs_a_person = Outcome(error="it needs a person's attestation")
    guidance = Outcome(error="it is guidance, with no checker")
    return {rule.id: guidance if rule.guidance else needs_a_person for rule in rules}
