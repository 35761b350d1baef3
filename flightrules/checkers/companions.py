"""`require-companion`: each file has another that goes with it, such as its test."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

from flightrules.checkers.patterns import found_in
from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.model.companions import Companions
from flightrules.model.findings import ByFile, Finding, Findings, doubts_of
from flightrules.model.glob import Glob
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.tree import HEAD_BYTES, Blob, Tree, link_target, with_content

_parsed = lru_cache(maxsize=256)(Companions)


def _companions(rule: Rule) -> Companions:
    return _parsed(rule.pattern or "", rule.when_paths)


class _Texts:
    """Which files hold the patterns that are asked of them. They may lie outside every rule's scope."""

    def __init__(self, side: Side, asked: Mapping[str, Collection[str]]) -> None:
        def search(blob: Blob) -> dict[str, Findings]:
            return dict.fromkeys(found_in(blob, asked[blob.path]), ())

        reading = Side(side.subject, side.tree.find(asked) if asked else {}, side.is_before)
        self._held = reading.examine(search) if asked else {}
        self.unreadable = reading.unreadable

    def holds(self, path: str, pattern: str) -> bool:
        return pattern in self._held.get(path, ())


def find(rules: Sequence[Rule], side: Side) -> Found:
    files = Paths(with_content(side.entries))
    findings: ByFile = defaultdict(dict)
    for rule in rules:
        paths = {*files.select([rule.scope]), *(() if side.is_before else _left_behind(rule, side.subject))}
        for key, finding in _find(rule, side, sorted(path for path in paths if not _companions(rule).include(path))):
            findings[finding.path][key] = [finding]
    return Found(dict(findings))


def _find(rule: Rule, side: Side, paths: Sequence[str]) -> Iterator[tuple[str, Finding]]:
    """Each finding or doubt, after its key. A message is the same for every file, so it follows a rename."""
    companions, when, containing = _companions(rule), rule.argument("when-pattern"), rule.argument("containing")
    message, unsure = f"has no companion that matches {rule.pattern}", {}
    if containing:
        message += f" and holds {containing}"
    if rule.argument("linked"):
        message += " and is joined to it by a symlink"
    if when:
        message = f"holds {when}, but {message}"
        own = _Texts(side, dict.fromkeys(paths, (when,)))
        unsure = own.unreadable
        paths = [path for path in paths if path in unsure or own.holds(path, when)]
    wanted = {path: companions.of(path) for path in paths}
    present = _candidates(wanted, side.tree)
    if containing:
        needed = {path: companions.text_for(path, containing) for path in paths}
        lacking, unread = _without_the_text(wanted, needed, present, side)
        unsure = unread | unsure
    else:
        lacking = [path for path, globs in wanted.items() if not any(map(present.has, globs))]
    if rule.argument("linked"):
        lacking = sorted({*lacking, *_not_linked(wanted, present, side)})
    for path in lacking:
        if path in unsure:
            yield doubts_of(rule.id), Finding(path, None, f"cannot be checked: {unsure[path]}")
            continue
        places = " or ".join(map(_shown, wanted[path]))
        fix = f"add text that matches {needed[path]} to {places}" if containing else f"add {places}"
        yield rule.id, Finding(path, None, message, text=f"link it and {places}" if rule.argument("linked") else fix)


def _without_the_text(
    wanted: Mapping[str, Sequence[Glob]], needed: Mapping[str, str], present: Paths, side: Side
) -> tuple[list[str], dict[str, str]]:
    """The files of which no companion is seen to hold the text, and for some files why one could not be read."""
    existing = {path: [one for glob in globs for one in present.matching(glob)] for path, globs in wanted.items()}
    asked = defaultdict(set)
    for path, listed in existing.items():
        for companion in listed:
            asked[companion].add(needed[path])
    texts = _Texts(side, asked)
    lacking = [path for path, listed in existing.items() if not any(texts.holds(one, needed[path]) for one in listed)]
    unread = {path: texts.unreadable[one] for path in lacking for one in existing[path] if one in texts.unreadable}
    return lacking, unread


def _not_linked(wanted: Mapping[str, Sequence[Glob]], present: Paths, side: Side) -> Iterator[str]:
    stored = side.subject.stored.before if side.is_before else side.subject.stored.after
    targets = {link.path: link_target(link) for link in stored.read(stored.links(), HEAD_BYTES)}
    for path, globs in wanted.items():
        existing = (one for glob in globs for one in present.matching(glob))
        if not any(targets.get(path) == one or targets.get(one) == path for one in existing):
            yield path


def reaches(rule: Rule, subject: Subject) -> bool:
    """A companion may lie outside the rule's scope."""
    return bool(_left_behind(rule, subject))


def _left_behind(rule: Rule, subject: Subject) -> list[str]:
    """The files in scope of which the change may have spoilt a companion, even one that no rule judges."""

    def work_out() -> list[str]:
        change, companions = subject.linked.change, _companions(rule)
        is_read = rule.argument("containing") or rule.argument("linked")
        at_risk = [path for path, (old, new) in change.edits.items() if old and (is_read or not new)]
        spoilt = list(filter(companions.include, at_risk))
        if not spoilt or rule.picks_files:
            return []
        changed, in_scope = Paths(spoilt), Paths(with_content(change.after.entries())).select([rule.scope])
        paths = [path for path in in_scope if any(map(changed.has, companions.of(path)))]
        exempt = subject.exemptions.from_every_rule(paths)
        return [path for path in paths if path not in exempt]

    return subject.once((_left_behind, rule), work_out)


def _candidates(wanted: Mapping[str, Sequence[Glob]], tree: Tree) -> Paths:
    globs = [glob for listed in wanted.values() for glob in listed]
    # Only a wildcard needs a listing of the tree.
    return Paths(tree.entries() if any(glob.rest for glob in globs) else tree.find({glob.prefix for glob in globs}))


def _shown(glob: Glob) -> str:
    return "/".join(part.head if part.literal else part.text for part in glob.parts)
