"""Binding and checking the signature that `signWeakening` asks for."""

from flightrules.checkers.change_text import file_changes
from flightrules.decisions.format import Decision, hunk_hashes
from flightrules.model.findings import Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.problem import Json, Problem, Refused
from flightrules.model.text import content_hash
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.lint import Linted
from flightrules.ops.rulings import Ruling
from flightrules.policy.diff import Difference
from flightrules.policy.renames import Origins
from flightrules.policy.weakening import name_of, unsigned_weakenings


def _weakenings(linted: Linted) -> dict[Difference, FileChange]:
    """Each, as its signer is shown it."""
    found = [one for one in linted.result.changes if one.weakening]
    paths = sorted({one.id for one in found if one.kind == "file"})
    files = {one.path: one for one in file_changes(linted.landing, Origins(linted.landing), paths, 1)}
    return {
        one: files.get(one.id) or FileChange(name_of(one), (one.action, *map(str, one.fields)), (), None)
        for one in found
    }


def _hashes(weakenings: dict[Difference, FileChange]) -> dict[Difference, str]:
    return {one: content_hash([one.to_json()["fields"], hunk_hashes([shown])]) for one, shown in weakenings.items()}


def bind_weakenings(linted: Linted, content: Json) -> Ruling:
    if not (weakenings := _weakenings(linted)):
        raise Refused(Problem("nothing-to-decide", "there is nothing to decide on: the change weakens no policy"))
    weakens = {name_of(one): digest for one, digest in _hashes(weakenings).items()}
    return Ruling(Decision(content | {"weakens": weakens}), None, Outcome(), list(weakenings.values()))


def weakening_problems(judged: JudgedChange, linted: Linted, options: str) -> list[Problem]:
    """While the base lists no approver, nobody could sign, not even for the first one to be added."""
    decisions = judged.excuses.decisions
    if not decisions.can_be_signed:
        return []
    attestations = [
        decisions.standing(path)
        for path, one in decisions.files.items()
        if isinstance(one, Decision) and one.weakens
        if decisions.counts(path) and not judged.excuses.on_base.has_landed(one)
    ]
    command = f"flightrules standards attest --policy --reason 'WHY'{options}"
    return list(unsigned_weakenings(judged.pack, _hashes(_weakenings(linted)), attestations, command))
