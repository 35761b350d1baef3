"""`forbid-syntax` and `require-syntax`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

from ast_grep_py import SgNode

from flightrules.checkers.patterns.search import PatternSet
from flightrules.checkers.side import PARSED_FILES_A_SHARE, Found, Side
from flightrules.checkers.syntax.doubts import cannot_check, past_a_limit, unparsed_mentions
from flightrules.model.content import Unsearchable
from flightrules.model.findings import MAX_FINDINGS, Finding, Findings, doubts_of
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.text import shorten
from flightrules.model.tree import Blob
from flightrules.syntax.grammars import Grammar, ending_of, is_named_by
from flightrules.syntax.parsed import Parsed, parse, source_of, sources_of
from flightrules.syntax.rules import Matcher, matchers
from flightrules.syntax.words import is_met, words_of

_HOLD_SCRIPTS = (".vue", ".svelte", ".astro")
"""There is no grammar for these, and a reader might think that a rule for JavaScript had seen them."""


def find(rules: Sequence[Rule], side: Side) -> Found:
    runner, key = side.subject.runner, tuple(rules)
    finder: _Finder = side.subject.once(key, lambda: runner.recall(key) or runner.remember(key, _Finder(rules)))
    side.skipped += [path for path in side.entries if path.endswith(_HOLD_SCRIPTS)]
    side.entries = {path: entry for path, entry in side.entries.items() if finder.plan(path).is_needed}
    return Found(side.examine(finder, PARSED_FILES_A_SHARE))


class _Plan:
    """What is to be done for all the files of one ending that the same rules cover."""

    def __init__(self, matching: list[tuple[Rule, Matcher]], unable: list[Rule]) -> None:
        self.matching, self.unable = matching, unable
        self.is_needed = bool(matching or unable)
        self.requiring = [pair for pair in matching if pair[0].checker == "require-syntax"]
        self.words = _word_set(frozenset().union(*(words_of(matcher.need) for _, matcher in matching)))
        self.possible = lru_cache(maxsize=1024)(self._possible)

    def _possible(self, present: frozenset[str]) -> list[tuple[Rule, Matcher]]:
        return [pair for pair in self.matching if is_met(pair[1].need, present)]


@lru_cache(maxsize=256)
def _word_set(words: frozenset[str]) -> PatternSet:
    return PatternSet(sorted(words), by_line=False)


class _Covered(NamedTuple):
    scope: tuple[str, ...]
    is_named: bool


class _Finder:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._by_scope: dict[tuple[str, ...], list[Rule]] = defaultdict(list)
        for rule in rules:
            self._by_scope[rule.when_paths].append(rule)
        self._index = RuleIndex(same[0] for same in self._by_scope.values())
        self._planned = cache(self._plan)

    def plan(self, path: str) -> _Plan:
        covering = self._index.covering(path)
        return self._planned(
            ending_of(path), *[_Covered(one.when_paths, is_named_by(one.scope, path)) for one in covering]
        )

    def _plan(self, ending: str, *covered: _Covered) -> _Plan:
        matching, unable = [], []
        for scope, is_named in covered:
            for rule in self._by_scope[scope]:
                found = matchers(rule, ending, is_named=is_named)
                matching += [(rule, matcher) for matcher in found]
                if is_named and not found:
                    unable.append(rule)
        return _Plan(matching, unable)

    def __call__(self, blob: Blob) -> dict[str, Findings]:
        path, plan = blob.path, self.plan(blob.path)
        found: dict[str, list[Finding]] = defaultdict(list)
        found |= {doubts_of(rule.id): [cannot_check(path)] for rule in plan.unable}
        present = frozenset(word for source in sources_of(blob) for word in plan.words.matching(source))
        parsed = cache(partial(_parsed, blob)) if (possible := plan.possible(present)) else None
        met = set()
        for rule, matcher in possible:
            if parsed and (not matcher.covers or matcher.covers(path)):
                nodes, doubts = _search(parsed, matcher, path)
                found[doubts_of(rule.id)] += doubts
                if rule.checker == "forbid-syntax":
                    found[rule.id] += _findings(rule, matcher, nodes, parsed) if nodes else ()
                elif nodes:
                    met.add(rule.id)
        for rule, matcher in plan.requiring:
            if rule.id in met:
                found.pop(doubts_of(rule.id), None)
            elif not found[doubts_of(rule.id)] and (not matcher.covers or matcher.covers(path)):
                found[rule.id] = [Finding(path, None, f"has no code that matches {_described(rule)}")]
        return {key: listed for key, listed in found.items() if listed}


def _parsed(blob: Blob, grammar: Grammar) -> Parsed:
    return parse(blob.path, source_of(blob), grammar)


def _search(parsed: Callable[[Grammar], Parsed], matcher: Matcher, path: str) -> tuple[list[SgNode], list[Finding]]:
    """The matches, and the doubts."""
    try:
        tree = parsed(matcher.grammar)
        nodes = tree.find_all(matcher.config)
        return nodes, list(unparsed_mentions(tree, matcher.own_need, nodes))
    except Unsearchable as cause:
        return [], [past_a_limit(path, cause)]


def _findings(
    rule: Rule, matcher: Matcher, nodes: list[SgNode], parsed: Callable[[Grammar], Parsed]
) -> Iterator[Finding]:
    tree, plain = parsed(matcher.grammar), f"matches {_described(rule)}"
    for node in nodes[: MAX_FINDINGS + 1]:
        message = re.sub(r"\$+([A-Z][A-Z_0-9]*)", partial(_captured, node), matcher.message) or plain
        yield tree.finding(node, message)._replace(code=matcher.code)


def _captured(node: SgNode, variable: re.Match[str]) -> str:
    """The start of the code that a variable in a rule file's message stands for."""
    name = variable[1]
    nodes = [one] if (one := node.get_match(name)) else node.get_multiple_matches(name)
    text = node.get_transformed(name) or " ".join(one.text() for one in nodes)
    return shorten(" ".join(text[:400].split()), 80) or variable[0]


def _described(rule: Rule) -> str:
    inside = f" inside {rule.argument('inside')}" if rule.argument("inside") else ""
    return f"{rule.pattern}{inside}" if rule.pattern else f"the rule in {rule.argument('pattern-file')}"
