"""Under `signWeakening`: whose signatures a weakening of policy needs."""

from collections.abc import Iterator, Mapping, Sequence

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import Authority
from flightrules.model.text import some
from flightrules.policy.authority import holding, is_among
from flightrules.policy.decisions import Standing
from flightrules.policy.diff import Difference


def name_of(difference: Difference) -> str:
    return f"{difference.kind} {difference.id}"


def _concerned(pack: Pack, difference: Difference) -> Sequence[Authority]:
    kind, name = difference.kind, difference.id
    if kind in ("rule", "rfc", "gate"):
        rules = [
            one.id for one in pack.rules.values() if name == {"rule": one.id, "rfc": one.rfc, "gate": one.gate}[kind]
        ]
        return holding(pack, rules, [pack.path("pack.toml") if kind == "gate" else pack.sources[name].path])
    path = name if kind == "file" else pack.path("pack.toml")
    of_the_file = holding(pack, (), [path])
    # The ledger judges no code. Anything else could reach every team.
    return of_the_file if of_the_file or path == pack.path("ledger.json") else list(pack.authorities.values())


def unsigned_weakenings(
    pack: Pack, hashes: Mapping[Difference, str], attestations: Sequence[Standing], command: str
) -> Iterator[Problem]:
    """Each entry that a difference concerns needs a signer of its own, and they need not be one person."""
    for difference, digest in hashes.items():
        name = name_of(difference)
        signers = [one for one in attestations if one.decision and one.decision.weakens.get(name) == digest]
        names = [signer for one in signers for signer in one.names]
        lacking = [some(one.approvers) for one in _concerned(pack, difference) if not is_among(names, one.approvers)]
        if lacking or not signers:
            who = " and ".join(f"one of {approvers}" for approvers in dict.fromkeys(lacking)) or "an approver"
            yield Problem("weakening-unsigned", f"the change weakens {name}, so {who} must sign it", fix=command)
