"""From what is typed after --bad and --good to examples: which file each is, and what the words stand for."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from flightrules.authoring.candidates import Example
from flightrules.model.glob import names_a_file
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.scenarios.collect import Scenario
from flightrules.syntax.grammars import ending_of, grammar_of

Examples = tuple[list[Example], list[Example]]
"""The bad ones, and the good."""

ABOUT_PATHS = ("require-name", "require-companion", "require-change", "forbid-edit")
"""An example for one of these is the paths that a change writes."""
MADE_FOR = ("forbid-edit", "forbid-merge", "limit")
"""The examples for one of these follow from its fields."""
_LINE_LIMITS = ("max-lines", "max-changed-lines")
_MOST_ENDINGS = 6
_MOST_LOOKED_AT = 2000
_MOST_MADE_BYTES = 20_000


def likely_paths(rule: Rule, files: Paths) -> list[str]:
    """Where an example could lie: one path for each ending that is common in the rule's scope. Never empty."""
    in_scope = list(islice(files.within(rule.scope), _MOST_LOOKED_AT))
    first = {ending_of(path): path for path in reversed(in_scope)}
    counts = Counter(map(ending_of, in_scope))
    ranked = sorted(first, key=lambda ending: (not grammar_of(first[ending]), -counts[ending], ending))
    likely = [_as_example(rule, first[ending]) for ending in ranked[:_MOST_ENDINGS]]
    for glob in rule.scope.added:
        tail = glob.parts[-1].tail if glob.rest else ""
        name = f"example{tail if ending_of(tail) else '.txt'}"
        likely.append(glob.prefix if names_a_file(glob.prefix) else posixpath.join(glob.prefix, name))
    return list(dict.fromkeys(filter(rule.scope.matches, likely))) or ["example.txt"]


def _as_example(rule: Rule, path: str) -> str:
    renamed = posixpath.join(posixpath.dirname(path), "example" + posixpath.splitext(path)[1])
    return next(one for one in (posixpath.basename(renamed), renamed, path) if rule.scope.matches(one))


def examples_of(rule: Rule, bad: Sequence[str], good: Sequence[str], path: str) -> Examples:
    """With no words, those that follow from the checker's fields alone, if any do."""
    if not (bad or good):
        return _made(rule, path)
    return [_example(rule, text, path, is_bad=True) for text in bad], [_example(rule, text, path) for text in good]


def _example(rule: Rule, text: str, path: str, *, is_bad: bool = False) -> Example:
    if rule.kind.reads == "messages":
        return Example({path: text}, message=text, parents=2 if is_bad and rule.checker == "forbid-merge" else 1)
    if rule.checker not in ABOUT_PATHS:
        return Example({path: text})
    paths = list(_paths_in(text, rule, path))
    before = dict.fromkeys(paths, "old") if is_bad and rule.checker == "forbid-edit" else {}
    return Example(dict.fromkeys(paths, "new"), before)


def _paths_in(text: str, rule: Rule, beside: str) -> Iterator[str]:
    for word in text.split(",") if "," in text else [text]:
        name = word.strip()
        is_only_a_name = rule.checker == "require-name" and not rule.scope.matches(name)
        yield posixpath.join(posixpath.dirname(beside), name) if is_only_a_name else name


def _made(rule: Rule, path: str) -> Examples:
    if rule.checker == "forbid-edit":
        return examples_of(rule, [path], [path], path)
    if rule.checker == "forbid-merge":
        return examples_of(rule, ["Merge main"], ["Mend the parser"], path)
    lines = min(filter(None, map(rule.argument, _LINE_LIMITS)), default=None)
    too_long = "\n" * (lines + 1) if lines else "x" * (rule.argument("max-bytes") or 0)
    if rule.checker == "limit" and 0 < len(too_long) <= _MOST_MADE_BYTES:
        return examples_of(rule, [too_long], ["x"], path)
    return [], []


def is_made_for_limit(scenario: Scenario, rule: Rule) -> bool:
    """Whether it is the filler that `set` or `suggest` makes for this very limit, and so nobody's own work."""
    if rule.checker != "limit" or len(scenario.after) != 1:
        return False
    if scenario.before or scenario.expect or scenario.bounded or scenario.message:
        return False
    ((path, data),) = scenario.after.items()
    if not rule.scope.matches(path):
        return False
    if scenario.kind == "good":
        return data == b"x\n"
    lines = data.count(b"\n")
    if data in (b"\n" * lines, b"x\n" * lines) and lines - 1 in map(rule.argument, _LINE_LIMITS):
        return True
    return data.lstrip(b"x") == b"\n" and len(data) - 1 == rule.argument("max-bytes")
