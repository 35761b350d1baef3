"""What decisions cover. Only one that bears on the change is verified, or spoken of."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from flightrules.decisions.format import VERSION, Decision, Waived, codes_covering
from flightrules.model.findings import Finding, Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import Gate, Rule
from flightrules.model.text import some
from flightrules.pack.policy_files import policy_files
from flightrules.policy.decisions import Decisions, Standing


class Cover(NamedTuple):
    decisions: Sequence[Standing] = ()
    """Those that together settle a rule's outcome. None, unless they settle all of it."""
    reasons: Sequence[str] = ()
    """Why each of the others does not."""
    remaining: Sequence[Finding] = ()
    """The findings that no decision covers, if some others are covered."""


class _Signed:
    """The findings that a rule's waivers list, each with the path and the content of its waiver."""

    def __init__(self, waivers: Mapping[str, Decision]) -> None:
        self._listed: dict[tuple[str, str, str], list[tuple[str, Decision, Waived]]] = defaultdict(list)
        for path, waiver in waivers.items():
            for waived in waiver.findings:
                self._listed[waived.path, waived.code, waived.mark].append((path, waiver, waived))

    def like(self, finding: Finding) -> list[tuple[str, Decision, Waived]]:
        """Those for the same line, whatever its spacing and quotes, or for the whole file."""
        keys = product([finding.path], codes_covering(finding), dict.fromkeys([finding.mark, ""]))
        return [entry for key in keys for entry in self._listed.get(key, ())]

    def tally(self, findings: Iterable[Finding]) -> Counter[Waived]:
        return Counter(waived for one in findings for waived in {w for _, _, w in self.like(one) if w.binds(one)})


def cover_findings(
    rule: Rule,
    outcome: Outcome,
    decisions: Decisions,
    is_spent: Callable[[Decision, Waived, Finding], bool],
    followed: Callable[[list[Finding]], Mapping[Finding, str]],
) -> Cover:
    """A waiver covers the very lines that were signed, and no more of them than were signed.

    `is_spent` says whether those lines have landed, and a finding is none of them. `followed` gives, for some
    findings, the path of a waiver that counts and whose code they have become.
    """
    signed = _Signed(decisions.about(rule.id))
    new, old = signed.tally(outcome.findings), signed.tally(outcome.old_beside_new())
    used, reasons, uncovered = set(), {}, []

    def for_twins(waived: Waived, finding: Finding) -> dict[str, int]:
        """What other waivers allow for the file's other lines with the same text. Signing one twice adds nothing."""
        taken, more = set(waived.nth), {}
        for path, waiver, other in signed.like(finding):
            is_apart = other.nth and other.among == waived.among and taken.isdisjoint(other.nth)
            if is_apart and other.binds(finding) and decisions.counts(path) and not is_spent(waiver, other, finding):
                taken.update(other.nth)
                more[path] = other.allowed - other.old
        return more

    for finding in outcome.findings:
        for path, waiver, waived in signed.like(finding):
            if not decisions.counts(path):
                reasons[path] = decisions.standing(path).why
            elif not waived.binds(finding):
                fault = "not exactly the line that" if finding.lines else "larger than what"
                reasons[path] = f"{finding.place} is {fault} was signed"
            elif is_spent(waiver, waived, finding):
                reasons[path] = f"it has landed, and was for another line than {finding.place}"
            elif new[waived] + max(old[waived], waived.old) > waived.allowed + sum(for_twins(waived, finding).values()):
                reasons[path] = f"the change has a further finding, with the same text as {finding.place}"
            else:
                used.update([path, *for_twins(waived, finding)])
                break
        else:
            uncovered.append(finding)
    holders = followed(uncovered)
    used.update(holders.values())
    if not (further := [finding for finding in uncovered if finding not in holders]):
        return Cover([decisions.standing(path) for path in sorted(used)])
    places = some(dict.fromkeys(finding.place for finding in further))
    said = [f"{path} does not count: {why}" for path, why in reasons.items() if path not in used]
    said += [f"{path} covers a part; the change has a further finding, at {places}" for path in sorted(used)]
    return Cover((), said, further if used else ())


def cover_hunks(
    rule: Rule,
    decisions: Decisions,
    present: Callable[[int], Mapping[str, Any]],
    has_landed: Callable[[Decision], bool],
) -> Cover:
    """Each decision must hold whole, and together they must hold all of the change in the rule's scope.

    `present` gives the change's hunks as a decision of that version hashes them.
    """
    holding, reasons = [], []
    # An attestation says that the rule holds, so it goes before a waiver.
    for path, decision in sorted(decisions.about(rule.id).items(), key=lambda item: item[1].kind):
        if not decision.hunks:
            continue
        hunks = present(decision.version)
        differing = [file for file, signed in decision.hunks.items() if not _holds(signed, hunks.get(file))]
        # Hunks do not say where they go, so once a change has landed its decision must not fit another.
        if has_landed(decision):
            if not differing:
                reasons.append(f"{path} does not count: it was for a change that has landed")
        elif not decisions.counts(path):
            reasons.append(decisions.standing(path).why_not)
        elif differing:
            reasons.append(f"{path} does not count: the change is not the one signed, in {some(differing)}")
        else:
            holding.append(decisions.standing(path))
    attestations = [one for one in holding if one.decision and one.decision.kind == "attestation"]
    for together in (attestations, holding):
        if together and not _unsigned(together, present(VERSION)):
            return Cover(together)
    further = some(_unsigned(holding, present(VERSION))) if holding else ""
    return Cover(
        (),
        [
            *reasons,
            *(f"{one.path} does not count: the change has more than was signed, in {further}" for one in holding),
        ],
    )


def _holds(signed: str | list[str], present: str | list[str] | None) -> bool:
    """Whether all that was signed for a file is in its change, in the same order."""
    if present is None or isinstance(signed, str):
        return signed == present
    remaining = iter(present)
    return all(hunk in remaining for hunk in signed)


def _unsigned(holding: Iterable[Standing], present: Mapping[str, list[str]]) -> list[str]:
    """The files that have a hunk which none of the decisions binds. Signing one hunk twice does not allow two."""
    signed: dict[str, Counter[str]] = defaultdict(Counter)
    for standing in holding:
        for file, hunks in standing.decision.hunks.items() if standing.decision else ():
            signed[file] |= Counter(present.get(file, ()) if isinstance(hunks, str) else hunks)
    return [file for file, hunks in present.items() if file not in signed or Counter(hunks) - signed[file]]


def accepted_gates(
    pack: Pack,
    decisions: Decisions,
    contested: Callable[[Gate], Mapping[str, str]],
    has_landed: Callable[[Decision], bool],
) -> tuple[dict[str, Standing], list[Problem]]:
    """By gate, the attestation that accepts the change's version of its own files, and why each other one does not."""
    accepted, problems = {}, []
    for path, decision in decisions.files.items():
        if not (isinstance(decision, Decision) and decision.gate) or has_landed(decision) or not decisions.counts(path):
            continue
        signed, present = decision.content["files"], contested(pack.gates[decision.gate])
        differing = sorted(file for file in {*signed, *present} if signed.get(file) != present.get(file))
        if why := why_not_attestable(pack, present) or (differing and f"{some(differing)} is not as it was signed"):
            message, fix = f"this decision does not count: {why}", "remove it, and have an approver attest again"
            problems.append(Problem("decision-stale", message, path, fix=fix).as_warning())
        else:
            accepted[decision.gate] = decisions.standing(path)
    return accepted, problems


def why_not_attestable(pack: Pack, files: Iterable[str]) -> str | None:
    shared = list(filter(policy_files(pack).is_vendored, files))
    return f"{some(shared)} belongs to a shared pack, which only its publisher may change" if shared else None
