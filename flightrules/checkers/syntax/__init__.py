"""`forbid-syntax` and `require-syntax`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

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
from flightrules.syntax.grammars import Grammar, could_name, ending_of, is_named_by
from flightrules.syntax.parsed import Parsed, parse, source_of, sources_of
from flightrules.syntax.rules import Matcher, matchers
from flightrules.syntax.words import is_met, words_of

_ByKey = dict[str, list[Finding]]

_HOLD_SCRIPTS = (".vue", ".svelte", ".astro")
"""There is no grammar for these, and a reader might think that a rule for JavaScript had seen them."""


def find(rules: Sequence[Rule], side: Side) -> Found:
    runner, key = side.subject.runner, tuple(rules)
    finder: _Finder = side.subject.once(key, lambda: runner.recall(key) or runner.remember(key, _Finder(rules)))
    side.skipped += [path for path in side.entries if path.endswith(_HOLD_SCRIPTS)]
    side.entries = {path: entry for path, entry in side.entries.items() if finder.reads(path)}
    return Found(side.examine(finder, PARSED_FILES_A_SHARE))


class _Ending:
    """What the rules ask of the files that have one ending. A file's words are looked at before any scope is."""

    def __init__(self, rules: Sequence[Rule], ending: str) -> None:
        # A rule that does not cover such files by itself has to answer for those that its scope names.
        self._unless_named = [rule for rule in rules if not matchers(rule, ending, is_named=False)]
        self.covers_any = len(self._unless_named) < len(rules)
        self._matchers = {rule.id: matchers(rule, ending, is_named=True) for rule in rules}
        self._all = [(rule, matcher) for rule in rules for matcher in self._matchers[rule.id]]
        self._only_named = {rule.id for rule in self._unless_named}
        naming = [rule for rule in self._unless_named if could_name(rule.scope, ending)]
        requiring = [rule for rule in rules if rule.checker == "require-syntax"]
        self._naming, self._requiring = RuleIndex(naming), RuleIndex(requiring)
        self.only_forbids = not (naming or requiring)
        self._words = _word_set(frozenset().union(*(words_of(matcher.need) for _, matcher in self._all)))
        self._with_words = lru_cache(maxsize=1024)(self._needing_only)

    def naming(self, path: str) -> list[Rule]:
        return [rule for rule in self._naming.covering(path) if is_named_by(rule.scope, path)]

    def unable(self, path: str) -> list[Rule]:
        return [rule for rule in self.naming(path) if not self._matchers[rule.id]]

    def requiring(self, path: str) -> list[Rule]:
        covering = self._requiring.covering(path)
        return [rule for rule in covering if any(self._covers(rule, one, path) for one in self._matchers[rule.id])]

    def possible(self, blob: Blob) -> list[tuple[Rule, Matcher]]:
        if blob.whole and b"\0" not in blob.data:
            present = self._words.matching(blob.data)
        else:
            present = [word for source in sources_of(blob) for word in self._words.matching(source)]
        pairs = self._with_words(frozenset(present))
        return pairs and [pair for pair in pairs if self._covers(*pair, blob.path)]

    def _needing_only(self, present: frozenset[str]) -> list[tuple[Rule, Matcher]]:
        return [pair for pair in self._all if is_met(pair[1].need, present)]

    def _covers(self, rule: Rule, matcher: Matcher, path: str) -> bool:
        if not rule.scope.matches(path) or (matcher.covers and not matcher.covers(path)):
            return False
        return rule.id not in self._only_named or is_named_by(rule.scope, path)


@lru_cache(maxsize=256)
def _word_set(words: frozenset[str]) -> PatternSet:
    return PatternSet(sorted(words), by_line=False, bytewise=True)


class _Finder:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._for_ending = cache(partial(_Ending, rules))

    def reads(self, path: str) -> bool:
        ending = self._for_ending(ending_of(path))
        return ending.covers_any or bool(ending.naming(path))

    def __call__(self, blob: Blob) -> dict[str, Findings]:
        path, ending = blob.path, self._for_ending(ending_of(blob.path))
        if not (possible := ending.possible(blob)) and ending.only_forbids:
            return {}
        unable = ending.unable(path)
        found: _ByKey = defaultdict(list, {doubts_of(one.id): [cannot_check(path)] for one in unable})
        for grammar in dict.fromkeys(matcher.grammar for _, matcher in possible):
            pairs = [pair for pair in possible if pair[1].grammar is grammar]
            try:
                _search(blob, grammar, pairs, found)
            except Unsearchable as cause:
                found |= {doubts_of(rule.id): [past_a_limit(path, cause)] for rule, _ in pairs}
        for rule in ending.requiring(path):
            if found.pop(rule.id, None):
                found.pop(doubts_of(rule.id), None)
            elif not found[doubts_of(rule.id)]:
                found[rule.id] = [Finding(path, None, f"has no code that matches {_described(rule)}")]
        return {key: listed for key, listed in found.items() if listed}


def _search(blob: Blob, grammar: Grammar, pairs: Sequence[tuple[Rule, Matcher]], found: _ByKey) -> None:
    tree, later = parse(blob.path, source_of(blob), grammar), []
    for rule, matcher in pairs:
        if matcher.could_miss(tree):
            later.append((rule, matcher))
        else:
            _add_matches(rule, matcher, tree, found)
    if later and (source := tree.without_comments()):
        del tree  # Two trees at once would double the peak of memory.
        tree = Parsed(blob.path, source, grammar)
    for rule, matcher in later:
        _add_matches(rule, matcher, tree, found)


def _add_matches(rule: Rule, matcher: Matcher, tree: Parsed, found: _ByKey) -> None:
    try:
        nodes = tree.find_all(matcher.config)
    except Unsearchable as cause:
        found[doubts_of(rule.id)] = [past_a_limit(tree.path, cause)]
        return
    found[doubts_of(rule.id)] += unparsed_mentions(tree, matcher.own_need, nodes)
    found[rule.id] += _findings(rule, matcher, nodes, tree)


def _findings(rule: Rule, matcher: Matcher, nodes: list[SgNode], tree: Parsed) -> Iterator[Finding]:
    plain = f"matches {_described(rule)}"
    for node in nodes[: MAX_FINDINGS + 1]:
        message = matcher.message and re.sub(r"\$+([A-Z][A-Z_0-9]*)", partial(_captured, node), matcher.message)
        yield tree.finding(node, message or plain, matcher.code)


def _captured(node: SgNode, variable: re.Match[str]) -> str:
    """The start of the code that a variable in a rule file's message stands for."""
    name = variable[1]
    nodes = [one] if (one := node.get_match(name)) else node.get_multiple_matches(name)
    text = node.get_transformed(name) or "".join(one.text() + " " * (one.kind() == ",") for one in nodes)
    return shorten(" ".join(text[:400].split()), 80) or variable[0]


def _described(rule: Rule) -> str:
    inside = f" inside {rule.argument('inside')}" if rule.argument("inside") else ""
    return f"{rule.pattern}{inside}" if rule.pattern else f"the rule in {rule.argument('pattern-file')}"
