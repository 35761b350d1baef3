"""Pairing findings by the stretch of tokens that they stand in."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from flightrules.policy.novelty.spots import Spot
from flightrules.policy.novelty.tokens import NEIGHBOURS

# These keep the work in proportion to the input. Past one, a finding is left new.
_MOST_TRIES = 32
_MOST_INDEXED_TOKENS = 100_000
_MOST_WASTED_TOKENS = 5_000_000

# How many neighbours must be the same, on the left and on the right. The longer reaches come first, or a finding
# could take the place of one that is only like it, and leave that one with none.
_REACHES = (16, 8, 6, 5, NEIGHBOURS)
_EVIDENCE = ((NEIGHBOURS, NEIGHBOURS), *(sides for reach in _REACHES for sides in ((reach, 0), (0, reach))))

_Place = tuple[Spot, int]


def _placed(spots: Iterable[Spot]) -> list[Spot]:
    placed = []
    for spot in spots:
        if spot.lines and (region := spot.source.tokens.region(spot.finding, spot.lines)) is not None:
            spot.region = region
            placed.append(spot)
    return placed


def _with_neighbours(spot: Spot, left: int, right: int) -> Hashable:
    tokens, start, stop = spot.source.tokens, spot.region.start, spot.region.stop
    return spot.kind, tokens.key(start, stop), tokens.left(start, left), tokens.right(stop, right)


def _seeds(spot: Spot, position: int) -> tuple[Hashable, Hashable]:
    """A token with its neighbours on each side. Two regions that overlap in an equal stretch share one of these."""
    tokens = spot.source.tokens
    return (
        (spot.kind, "right", tokens.key(position, position + NEIGHBOURS + 1)),
        (spot.kind, "left", tokens.key(position - NEIGHBOURS, position + 1)),
    )


class OldCode:
    """Earlier findings. Each stretch of their code can go to one place, and so excuses itself once."""

    def __init__(self, earlier: Iterable[Spot]) -> None:
        placed = sorted(_placed(earlier), key=lambda old: (old.source.path, old.region.start))
        self._free = [old for old in placed if old.alignment is None]
        self._in_file: dict[Hashable, list[Spot]] = defaultdict(list)
        for old in placed:
            self._in_file[old.source, old.kind].append(old)
        self._by_extent: dict[tuple[int, int], dict[Hashable, deque[Spot]]] = {}

    def excuse(self, present: list[Spot]) -> list[Spot]:
        """Pair what can be, the best evidence first, and return the rest."""
        spots = _placed(present)
        for left, right in _EVIDENCE:
            for spot in spots:
                self._with_same_extent(spot, left, right)
            for spot in spots:
                if spot.partner is None and spot.region:
                    self._with_other_extent(spot, left, right)
            spots = [spot for spot in spots if spot.partner is None and self._has_a_chance(spot)]
        return [spot for spot in present if spot.partner is None]

    def _has_a_chance(self, spot: Spot) -> bool:
        return not spot.region or any(any(self._candidates(spot, side)) for side in (0, 1))

    def _with_same_extent(self, spot: Spot, left: int, right: int) -> None:
        if (left, right) not in self._by_extent:
            self._by_extent[left, right] = defaultdict(deque)
            for old in self._free:
                self._by_extent[left, right][_with_neighbours(old, left, right)].append(old)
        waiting = self._by_extent[left, right].get(_with_neighbours(spot, left, right))
        while waiting and spot.partner is None:
            old = waiting.popleft()
            alignment = spot.source, old.region.start - spot.region.start
            if old.alignment in (None, alignment) and not old.used_until:
                spot.partner, old.alignment, old.used_until = old, alignment, old.region.stop

    @cached_property
    def _seeded(self) -> tuple[dict[Hashable, deque[_Place]], dict[Hashable, deque[_Place]]]:
        """The places where an earlier region starts, and those further inside one."""
        starts: dict[Hashable, deque[_Place]] = defaultdict(deque)
        inside: dict[Hashable, deque[_Place]] = defaultdict(deque)
        free = [old for old in self._free if old.used_until < old.region.stop]
        places = ((old, at) for old in free for at in old.region[1:])
        for old, position in islice(places, _MOST_INDEXED_TOKENS):
            for seed in _seeds(old, position):
                inside[seed].append((old, position))
        for old in free:
            for seed in _seeds(old, old.region.start):
                starts[seed].append((old, old.region.start))
        return starts, inside

    def _candidates(self, spot: Spot, side: int) -> Iterator[tuple[Spot, int]]:
        """Earlier findings, each with the shift that would make it overlap. One region starts inside the other."""
        starts, inside = self._seeded
        for position in spot.region if starts else ():
            seed = _seeds(spot, position)[side]
            for index in (starts, inside) if position == spot.region.start else (starts,):
                places = index.get(seed, ())
                while isinstance(places, deque) and places and places[0][0].used_until > places[0][1]:
                    places.popleft()
                for old, old_position in islice(places, _MOST_TRIES):
                    yield old, old_position - position

    def _with_other_extent(self, spot: Spot, left: int, right: int) -> None:
        """For lines that were split or joined."""
        for old, shift in self._candidates(spot, 0 if right else 1):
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


def _in_one_stretch(spot: Spot, old: Spot, shift: int, left: int, right: int) -> bool:
    """Whether the same tokens cover both regions, with the same neighbours."""
    now, then = spot.source.tokens, old.source.tokens
    start, stop = spot.region.start, spot.region.stop
    if old.used_until:  # All of the earlier region has already been compared at this shift.
        return now.key(start, stop) == then.key(start + shift, stop + shift)
    start, stop = min(start, old.region.start - shift), max(stop, old.region.stop - shift)
    if min(start, start + shift) < 0 or old.wasted > _MOST_WASTED_TOKENS:
        return False
    if now.left(start, left) != then.left(start + shift, left) or now.right(stop, right) != then.right(
        stop + shift, right
    ):
        return False
    old.wasted += stop - start
    return now.key(start, stop) == then.key(start + shift, stop + shift)
