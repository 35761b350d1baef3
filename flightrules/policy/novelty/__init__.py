"""Which findings a change brought, and which were there before it.

A finding is old if one stretch of tokens, the same on both sides, covers it and an earlier finding of its kind, with
their neighbours on at least one side. A line that was not touched needs no neighbours. The same file is searched
first, and then each file that lost a finding. Each stretch of old code excuses itself once, so a copy is new.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from functools import cache, partial
from typing import NamedTuple

from flightrules.model.content import Lines, merged
from flightrules.model.findings import ByFile, Finding, Findings
from flightrules.policy.novelty.spots import (
    ELSEWHERE,
    Source,
    Spot,
    anchors,
    margin_for,
    pair_by,
    possibly_in,
    take_from,
    waiting_by,
)
from flightrules.policy.novelty.stretches import OldCode
from flightrules.policy.novelty.tokens import MARGIN

# Whole lines above and below that are the same to the byte. They settle most findings before any token is read.
_SURROUNDINGS = ((3, 3), (6, 0), (0, 6))


class Version(NamedTuple):
    """One side of a change."""

    findings: ByFile
    read: Callable[[ByFile], Iterator[Lines]]
    """The lines of each file, in order: at least those within `tokens.MARGIN` of its findings."""


class Comparing(NamedTuple):
    present: Version
    earlier: Version
    edited: Container[str]
    origin: Callable[[str], str | None]
    """What a file was called before, or None if it is new."""
    on_pair: Callable[[Finding, Finding], None] | None = None
    """Told of each old finding, with the earlier one that it is."""


def new_findings(comparing: Comparing) -> ByFile:
    """Those of the present findings that are new. Only two files are held at a time, and then those that lost one."""
    present, earlier = comparing.present.findings, comparing.earlier.findings
    origins = {path: origin for path in present if (origin := comparing.origin(path)) in earlier} if earlier else {}
    new, lost = dict(present), {path: owners for path, owners in earlier.items() if path in comparing.edited}
    edited = {path: origin for path, origin in origins.items() if path in comparing.edited}
    now = comparing.present.read({path: present[path] for path in edited})
    then = comparing.earlier.read({origin: earlier[origin] for origin in edited.values()})
    for path, origin in origins.items():
        if path in edited:
            sources = Source(path, next(now)), Source(origin, next(then))
            new[path], lost[origin] = _within_file(comparing, present[path], earlier[origin], *sources)
        else:
            new[path] = _within_untouched_file(present[path], earlier[origin], Source(path, {}))
    new |= _across_files(comparing, new, lost)
    return {path: owners for path, owners in new.items() if owners}


def _spots(findings: Findings, source: Source) -> list[Spot]:
    return [Spot(finding, source) for finding in findings]


def _unpaired(spots: list[Spot]) -> list[Spot]:
    return [spot for spot in spots if spot.partner is None]


def _report(comparing: Comparing, spots: list[Spot]) -> None:
    if comparing.on_pair:
        for spot in spots:
            if spot.partner:
                comparing.on_pair(spot.finding, spot.partner.finding)


def _within_untouched_file(
    present: dict[str, Findings], earlier: dict[str, Findings], source: Source
) -> dict[str, Findings]:
    new: dict[str, Findings] = {}
    for owner, findings in present.items():
        olds = _spots(earlier.get(owner, ()), source)
        if left := pair_by(lambda spot: (spot.lines, spot.finding.column), _spots(findings, source), olds):
            new[owner] = [spot.finding for spot in left]
    return new


def _within_file(
    comparing: Comparing, present: dict[str, Findings], earlier: dict[str, Findings], now: Source, then: Source
) -> tuple[dict[str, Findings], dict[str, Findings]]:
    """The present findings that nothing in the file's earlier version excuses, and the earlier ones that it lost."""
    new, lost = dict(present), dict(earlier)
    for owner in present.keys() & earlier.keys():
        spots, olds = _spots(present[owner], now), _spots(earlier[owner], then)
        left = _by_bytes(spots, olds)
        if left and (free := [old for old in olds if old.alignment is None]):
            if (likely := possibly_in(left, [then])) and (partners := possibly_in(free, [now])):
                margin = margin_for([*likely, *partners])
                now.cover((spot.lines for spot in likely), margin)
                then.cover((old.lines for old in partners), margin)
                OldCode(olds).excuse(likely)
            left = _that_stayed(_unpaired(left), olds, now, then)
        _report(comparing, spots)
        new[owner] = [spot.finding for spot in left]
        lost[owner] = [old.finding for old in olds if old.alignment is None]
    return {o: some for o, some in new.items() if some}, {o: some for o, some in lost.items() if some}


def _bytes_of(spot: Spot, above: int = 0, below: int = 0) -> Hashable:
    lines, finding = spot.lines, spot.finding
    if not lines or lines.start not in spot.source.lines:
        return None
    return spot.source.key(lines.start - above, lines.stop + below), finding.column, finding.end_column


def _by_bytes(spots: list[Spot], olds: list[Spot]) -> list[Spot]:
    # A finding with no line of text, such as one about the whole file, belongs to the file.
    spots = pair_by(lambda spot: None if spot.lines and spot.lines.start in spot.source.lines else (), spots, olds)
    for above, below in _SURROUNDINGS:
        spots = pair_by(partial(_bytes_of, above=above, below=below), spots, olds)
    return spots


def _unindented(spot: Spot) -> Hashable:
    lines, finding = spot.source.lines, spot.finding
    if not spot.lines or (first := lines.get(spot.lines.start)) is None:
        return None
    indent = len(first[:200]) - len(first[:200].lstrip())
    return spot.source.unindented(spot.lines), finding.column and finding.column - indent


def _that_stayed(spots: list[Spot], olds: list[Spot], now: Source, then: Source) -> list[Spot]:
    """Pair the findings whose own lines were at most indented, although those around them were edited."""
    free = [old for old in olds if old.alignment is None]
    if disputed := set(map(_unindented, spots)) & set(map(_unindented, free)):
        # A line that is in question is no evidence of where it stands.
        numbers = {number for spot in spots if _unindented(spot) in disputed for number in spot.lines}
        stayed = dict(zip((now, then), anchors(now, then, (now.lines.get(n, b"") for n in numbers)), strict=True))

        def in_gap(spot: Spot) -> Hashable:
            own = _unindented(spot)
            return own and (own, bisect_left(stayed[spot.source], spot.lines.start))

        spots = pair_by(in_gap, spots, free)
    return pair_by(_movable, spots, free)


def _movable(spot: Spot) -> Hashable:
    """A key for code that has no lasting neighbours: an import, or a paragraph that was moved whole or sorted."""
    source, finding = spot.source, spot.finding
    if finding.is_import:
        return finding.message, finding.exact
    if not (spot.lines and source.text(spot.lines.start).strip()):
        return None
    if not source.is_import(spot.lines.start):
        paragraph = source.paragraph(spot.lines.start)
        return paragraph and (source.unindented(spot.lines), paragraph)
    if finding.end_column and len(spot.lines) == 1:
        return source.text(spot.lines.start)[finding.column - 1 : finding.end_column - 1]
    return source.unindented(spot.lines)


def _across_files(comparing: Comparing, new: ByFile, lost: ByFile) -> ByFile:
    """What is left of `new`, in each file that it is tried for, once code has been followed from other files."""
    owners = {owner for some in new.values() for owner in some} & {owner for some in lost.values() for owner in some}
    losers = {path: some for path, some in lost.items() if not owners.isdisjoint(some)}
    gainers = {
        path: some
        for path, some in new.items()
        if path in comparing.edited
        and not owners.isdisjoint(some)
        and (len(losers) > 1 or comparing.origin(path) not in losers)
    }
    if not gainers:
        return {}
    olds: dict[str, list[Spot]] = defaultdict(list)
    for path, lines in zip(losers, comparing.earlier.read(losers), strict=True):
        spans = [finding.lines for owner in owners.intersection(losers[path]) for finding in losers[path][owner]]
        # These are held until every file has been tried, so only what is near a lost finding is kept.
        source = Source(path, {n: lines[n] for window in merged(spans, MARGIN + 1) for n in window if n in lines})
        source.cover(spans)
        for owner in owners.intersection(losers[path]):
            olds[owner] += _with_the_lost_free(comparing.earlier.findings[path][owner], losers[path][owner], source)
    sources = {owner: {old.source for old in olds[owner]} for owner in owners}
    old_code = cache(lambda owner: OldCode(olds[owner]))
    movable = cache(lambda owner: waiting_by(_movable, olds[owner]))
    remaining: ByFile = {}
    for path, lines in zip(gainers, comparing.present.read(gainers), strict=True):
        source, remaining[path] = Source(path, lines), dict(gainers[path])
        for owner in owners.intersection(gainers[path]):
            spots = _spots(remaining[path].pop(owner), source)
            if likely := possibly_in(spots, sources[owner]):
                source.cover(spot.lines for spot in likely)
                old_code(owner).excuse(likely)
            if left := take_from(movable(owner), _movable, _unpaired(spots)):
                remaining[path][owner] = [spot.finding for spot in left]
            _report(comparing, spots)
    return remaining


def _with_the_lost_free(earlier: Findings, lost: Findings, source: Source) -> list[Spot]:
    """Those that are still in their file come too, so that no copy of one can be joined to a line that moved."""
    free, olds = Counter(lost), [Spot(finding, source) for finding in earlier if finding.line in source.lines]
    for old in olds:
        free[old.finding] -= 1
        if free[old.finding] < 0:
            old.alignment = ELSEWHERE
    return olds
