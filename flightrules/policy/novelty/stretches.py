"""Pairing findings by the stretch of tokens that they stand in."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

from flightrules.policy.novelty.spots import Spot, Waiting
from flightrules.policy.novelty.tokens import NEIGHBOURS

# These keep the work in proportion to the input. Past one, a finding is left new.
_MOST_TRIES = 32
_MOST_SEEDS = 1000  # Of one present finding.
_MOST_INDEXED_TOKENS = 50_000
_MOST_WASTED_TOKENS = 5_000_000

# How many neighbours must be the same, on the left and on the right. The longer reaches come first, or a finding
# could take the place of one that is only like it, and leave that one with none.
_REACHES = (16, 8, 6, 5, NEIGHBOURS)
_EVIDENCE = ((NEIGHBOURS, NEIGHBOURS), *(sides for reach in _REACHES for sides in ((reach, 0), (0, reach))))

_Place = tuple[Spot, int]
_Index = dict[int, list[_Place]]
"""By seed. Each list is last first, so that those that are used up come off its end."""
_Lead = tuple[int, list[_Place]]
"""A position in a present finding, and the earlier places that have the same seed."""


def _placed(spots: Iterable[Spot]) -> list[Spot]:
    placed = []
    for spot in spots:
        if spot.lines and (region := spot.source.tokens.region(spot.finding, spot.lines)) is not None:
            spot.region = region
            placed.append(spot)
    return placed


def _with_neighbours(spot: Spot, left: int, right: int) -> Hashable:
    tokens, start, stop = spot.source.tokens, spot.region.start, spot.region.stop
    return hash((spot.kind, tokens.key(start, stop), tokens.left(start, left), tokens.right(stop, right)))


def _seeds(spot: Spot, position: int) -> tuple[int, int]:
    """A token with its neighbours on each side. Two regions that overlap in an equal stretch share one of these."""
    tokens = spot.source.tokens
    return (
        hash((spot.kind, "left", tokens.key(position - NEIGHBOURS, position + 1))),
        hash((spot.kind, "right", tokens.key(position, position + NEIGHBOURS + 1))),
    )


def _index(places: Iterable[_Place]) -> _Index:
    index = defaultdict(list)
    for place in reversed(list(places)):
        for seed in _seeds(*place):
            index[seed].append(place)
    return index


class OldCode:
    """Earlier findings. Each stretch of their code can go to one place, and so excuses itself once."""

    def __init__(self, earlier: Iterable[Spot]) -> None:
        placed = sorted(_placed(earlier), key=lambda old: (old.source.path, old.region.start))
        self._free = [old for old in placed if old.alignment is None]
        self._in_file: dict[Hashable, list[Spot]] = defaultdict(list)
        for old in placed:
            self._in_file[old.source, old.kind].append(old)
        self._by_extent: dict[tuple[int, int], Waiting] = {}

    def excuse(self, present: list[Spot]) -> None:
        """Pair what can be, the best evidence first."""
        spots, leads_of = _placed(present), cache(self._leads)
        for left, right in _EVIDENCE:
            for spot in spots:
                self._with_same_extent(spot, left, right)
            for spot in spots:
                if spot.partner is None:
                    self._with_other_extent(spot, leads_of(spot)[bool(right)], left, right)
            spots = [spot for spot in spots if spot.partner is None and (any(leads_of(spot)) or not spot.region)]

    def _with_same_extent(self, spot: Spot, left: int, right: int) -> None:
        if (left, right) not in self._by_extent:
            self._by_extent[left, right] = defaultdict(list)
            for old in reversed(self._free):
                if not old.used_until:
                    self._by_extent[left, right][_with_neighbours(old, left, right)].append(old)
        waiting = self._by_extent[left, right].get(_with_neighbours(spot, left, right))
        while waiting and spot.partner is None:
            old = waiting.pop()
            alignment = spot.source, old.region.start - spot.region.start
            if old.alignment in (None, alignment) and not old.used_until:
                spot.partner, old.alignment, old.used_until = old, alignment, old.region.stop

    @cached_property
    def _seeded(self) -> tuple[_Index, _Index]:
        """The places where an earlier region starts, and those further inside one."""
        free = [old for old in self._free if old.used_until < old.region.stop]
        # The shortest go first, so that one minified line cannot crowd out the rest.
        inside = (
            (old, at) for old in sorted(free, key=lambda old: len(old.region) > _MOST_SEEDS) for at in old.region[1:]
        )
        return _index((old, old.region.start) for old in free), _index(islice(inside, _MOST_INDEXED_TOKENS))

    def _leads(self, spot: Spot) -> tuple[list[_Lead], list[_Lead]]:
        """By the neighbours on its left, and on its right. Where two regions overlap, one starts inside the other."""
        starts, inside = self._seeded
        leads: tuple[list[_Lead], list[_Lead]] = [], []
        for position in spot.region[:_MOST_SEEDS]:
            indexes = (starts, inside) if position == spot.region.start else (starts,)
            for side, seed in zip(leads, _seeds(spot, position), strict=True):
                side += [(position, index[seed]) for index in indexes if seed in index]
        return leads

    def _with_other_extent(self, spot: Spot, leads: list[_Lead], left: int, right: int) -> None:
        """For lines that were split or joined."""
        for old, shift in _candidates(leads):
            image = range(spot.region.start + shift, spot.region.stop + shift)
            alignment = spot.source, shift
            if old.alignment not in (None, alignment) or image.start < old.used_until:
                continue
            if not _in_one_stretch(spot, old, shift, left, right):
                continue
            covered = self._overlapping(old, image)
            if all(other.alignment in (None, alignment) for other in covered):
                for other in covered:
                    other.alignment = alignment
                spot.partner, old.alignment, old.used_until = old, alignment, image.stop
                return

    def _overlapping(self, old: Spot, image: range) -> list[Spot]:
        olds = self._in_file[old.source, old.kind]
        first, stop = (bisect_left(olds, at, key=lambda other: other.region.start) for at in (image.start, image.stop))
        return [other for other in olds[first:stop] if other.region]


def _candidates(leads: list[_Lead]) -> Iterator[tuple[Spot, int]]:
    """Earlier findings, each with the shift that would make it overlap."""
    for position, places in leads[:_MOST_TRIES]:
        while places and places[-1][0].used_until > places[-1][1]:
            places.pop()
        for old, old_position in islice(reversed(places), _MOST_TRIES):
            yield old, old_position - position


def _in_one_stretch(spot: Spot, old: Spot, shift: int, left: int, right: int) -> bool:
    """Whether the same tokens cover both regions, with the same neighbours."""
    now, then = spot.source.tokens, old.source.tokens
    start, stop = spot.region.start, spot.region.stop
    if old.used_until:  # All of the earlier region has already been compared at this shift.
        return now.key(start, stop) == then.key(start + shift, stop + shift)
    start, stop = min(start, old.region.start - shift), max(stop, old.region.stop - shift)
    if min(start, start + shift) < 0 or old.wasted > _MOST_WASTED_TOKENS:
        return False
    old.wasted += stop - start
    if now.key(start, stop) != then.key(start + shift, stop + shift):
        return False
    same_left = now.left(start, left) == then.left(start + shift, left)
    return same_left and now.right(stop, right) == then.right(stop + shift, right)
