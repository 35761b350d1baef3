"""Which findings the lines that a landed waiver signed have become."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from flightrules.decisions.format import Decision, Waived, marked_lines
from flightrules.model.content import Lines
from flightrules.model.findings import Finding
from flightrules.model.secrets import masked
from flightrules.model.tree import Change
from flightrules.policy.tracing import WHOLE_FILE, Content, Trail

_WORD = re.compile(r"\w+")


class Step(NamedTuple):
    change: Change
    parent: str | None
    landed: Container[bytes]
    """What was signed in each decision that the commit brought."""


class Past(Protocol):
    """The history that a change starts from."""

    def steps(self, waivers: Collection[Decision], paths: Collection[str], start: str | None) -> Iterator[Step]:
        """The commits that edit the paths or a decision, from `start` back to the one that landed the first waiver."""


class Holder(NamedTuple):
    """A waiver that a finding's code was once signed in."""

    path: str
    is_intact: bool
    """Whether the code is still just what was signed, layout aside."""


class _Matching:
    """Which findings each waiver's lines have become, learnt while a trail goes back to where the waiver landed."""

    def __init__(
        self, waivers: Mapping[str, Decision], findings: Sequence[Finding], trail: Trail, real: Mapping[str, str]
    ) -> None:
        self._findings, self._trail = findings, trail
        self.open = dict(waivers)
        """Those whose landing the trail has not passed."""
        self.by_file: dict[str, list[tuple[str, Waived]]] = defaultdict(list)
        for path, waiver in waivers.items():
            for waived in waiver.findings:
                self.by_file[real.get(waived.path, waived.path)].append((path, waived))
        self._held: dict[tuple[str, Waived], dict[int, bool]] = {}
        self._guessed: dict[int, list[Holder]] = defaultdict(list)

    def look_at(self, files: Mapping[str, Lines]) -> None:
        """The oldest version that has the signed lines is the nearest to what was signed, so it has the last word."""
        for file in files.keys() & self.by_file.keys():
            marks, traced = marked_lines(files[file]), self._trail.at[file]
            for path, waived in self.by_file[file]:
                twins = marks.get(waived.mark, [])
                is_as_signed = len(twins) >= waived.among > 0
                if path not in self.open or not (is_as_signed or (path, waived) not in self._held or not waived.among):
                    continue
                lines = [line for nth, line in enumerate(twins) if nth in waived.nth] if is_as_signed else twins
                under = sorted(
                    one
                    for line in (WHOLE_FILE, *lines)
                    for one in traced.get(line, ())
                    if self._findings[one].code == waived.code
                )
                # Where nothing says which of some equal lines were there before, the first are taken to be.
                under = under if is_as_signed else under[waived.old :]
                if under or is_as_signed:
                    self._held[path, waived] = {
                        one: one not in self._trail.edited and waived.reaches(self._findings[one]) for one in under
                    }

    def pass_over(self, step: Step) -> None:
        """A finding that came with a waiver or after it, with much the same words, may be the waiver's.

        History can hide the rest of its way: a merge may bring a waiver and a rename together, and a move may take
        two commits. This is a guess, so it is never the ground for a pass.
        """
        for one, line in self._trail.born.items() if step.parent else ():
            words = set(_WORD.findall(masked(line[:200].decode(errors="replace"))))
            for path, waiver in self.open.items():
                signed = (set(_WORD.findall(w.text)) for w in waiver.findings if w.code == self._findings[one].code)
                if any(words <= theirs or theirs <= words for theirs in signed):
                    self._guessed[one].append(Holder(path, is_intact=False))
        self.open = {path: waiver for path, waiver in self.open.items() if waiver.signed_bytes not in step.landed}

    def holders(self) -> dict[int, list[Holder]]:
        certain = defaultdict(list)
        for (path, _), under in self._held.items():
            for one, is_intact in under.items():
                certain[one].append(Holder(path, is_intact))
        return self._guessed | certain


@dataclass(frozen=True)
class Following:
    change: Change
    past: Past
    content: Content
    real: Mapping[str, str]
    """Where the content lies of each path that is a symlink."""

    def holders(
        self, findings: Sequence[Finding], waivers: Mapping[str, Decision]
    ) -> list[tuple[Finding, list[Holder]]]:
        """Each finding that is under any of the landed waivers, with those."""
        codes = {waived.code for waiver in waivers.values() for waived in waiver.findings}
        findings = [finding for finding in findings if finding.code in codes]
        trail = Trail([(self.real.get(one.path, one.path), one.lines.start) for one in findings], self.content)
        matching = _Matching(waivers, findings, trail, self.real)
        before = self.change.before
        trail.step_back(self.change)
        matching.look_at(trail.read(before, before.find(trail.at.keys() & matching.by_file.keys())))
        paths = set(trail.at)
        steps = self.past.steps(waivers.values(), paths, None)
        while trail.at and (step := next(steps, None)):
            files = trail.step_back(step.change)
            matching.pass_over(step)
            matching.look_at(files)
            if step.parent and not trail.at.keys() <= paths:
                paths = set(trail.at)
                steps = self.past.steps(waivers.values(), paths, step.parent)
        return [(findings[one], holders) for one, holders in sorted(matching.holders().items())]
