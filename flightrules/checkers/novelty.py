"""Which findings a change brought, and which were there before it.

Each old finding excuses at most one present finding, so their number can only fall.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding, Identity, Outcome, by_place
from flightrules.model.text import unix_lines

Spans = tuple[Sequence[range], Sequence[range]]


def sift(
    subject: Subject, present: Mapping[str, Sequence[Finding]], earlier: Mapping[str, Sequence[Finding]]
) -> dict[str, Outcome]:
    """Split each rule's present findings into new and old. `earlier` ones carry the paths of before the change."""
    new: dict[str, list[Finding]] = {name: [] for name in present}
    old: dict[str, list[Finding]] = {name: [] for name in present}
    groups = []
    for name, findings in present.items():
        before = _by_path(_still_excusing(subject, name, earlier.get(name, ())))
        for path, now in _by_path(findings).items():
            then = before.get(subject.origin(path) or "", []) if before else []
            # A waived finding stays old only exactly as it was signed, or an edit would free it from its expiry.
            waived = subject.waived.get(name, ())
            if waived:
                here = {finding.identity for finding in now}
                then = [found for found in then if found.identity in here or found.identity not in waived]
            if then and list(map(_kind, now)) != list(map(_kind, then)):
                groups.append((name, path, now, then))
            else:
                (old if then else new)[name] += now
    unsure = {path for _, path, now, then in groups if path in subject.change.edits and _is_ambiguous(now, then)}
    spans = _changed_spans(subject, sorted(unsure)) if unsure else {}
    for name, path, now, then in groups:
        fresh = _unexcused(now, then, spans.get(path, ((), ())))
        new[name] += fresh
        old[name] += (Counter(now) - Counter(fresh)).elements()
    return {name: Outcome(_ordered(new[name]), _ordered(old[name])) for name in present}


def _ordered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=by_place))


def _still_excusing(subject: Subject, rule_id: str, findings: Sequence[Finding]) -> Iterable[Finding]:
    """A finding whose waiver has expired is new again as soon as its file is touched."""
    if not (lapsed := subject.lapsed.get(rule_id)):
        return findings
    seen: Counter[Identity] = Counter()
    kept = []
    for found in findings:
        seen[found.identity] += 1
        if found.path not in subject.change.edits or seen[found.identity] <= lapsed.get(found.identity, len(findings)):
            kept.append(found)
    return kept


def _by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.path].append(finding)
    return grouped


def _kind(finding: Finding) -> tuple[str, str]:
    return finding.code, finding.mark


def _kinds(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    return Counter(map(_kind, findings))


def _is_ambiguous(now: Sequence[Finding], then: Sequence[Finding]) -> bool:
    """Whether it takes a diff to tell which are new: a line may have been reworded, or be one of several alike."""
    present, earlier = _kinds(now), _kinds(then)
    gained = present - earlier
    return bool(gained and (earlier - present or gained.keys() & earlier.keys()))


def _changed_spans(subject: Subject, paths: Sequence[str]) -> dict[str, Spans]:
    from flightrules.repo.patches import hunks

    pairs = (
        (path, unix_lines(old.data), unix_lines(new.data))
        for path, old, new in subject.read_pairs({path: subject.origin(path) for path in paths})
        if old and new
    )
    return {path: ([hunk.old for hunk in found], [hunk.new for hunk in found]) for path, found in hunks(pairs)}


Placed = tuple[Finding, int | None]


def _placed(findings: Sequence[Finding], spans: Sequence[range]) -> list[Placed]:
    """Each finding with the number of the hunk that holds it, if one does."""
    holding = [(span, number) for number, span in enumerate(spans) if span]
    starts = [span.start for span, _ in holding]
    placed: list[Placed] = []
    for finding in sorted(findings, key=by_place):
        index = bisect_right(starts, finding.line or 0) - 1
        placed.append((finding, holding[index][1] if index >= 0 and finding.line in holding[index][0] else None))
    return placed


_MATCHES: tuple[Callable[[Finding, int | None], Hashable], ...] = (
    lambda finding, hunk: (_kind(finding), hunk),  # The same line, where it was.
    lambda finding, hunk: _kind(finding),  # The same line, moved.
    lambda finding, hunk: object() if hunk is None else (finding.code, hunk),  # A line reformatted in place.
)


def _unexcused(now: Sequence[Finding], then: Sequence[Finding], spans: Spans) -> list[Finding]:
    earlier, present = _placed(then, spans[0]), _placed(now, spans[1])
    for key in _MATCHES:
        available = defaultdict(list)
        for placed in earlier:
            available[key(*placed)].append(placed)
        unmatched = []
        for placed in present:
            if partners := available.get(key(*placed)):
                partners.pop()
            else:
                unmatched.append(placed)
        earlier, present = [placed for partners in available.values() for placed in partners], unmatched
    return [finding for finding, _ in present]
