"""Where a rule that needs a parse cannot tell."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from flightrules.checkers.patterns.search import compiled
from flightrules.model.content import Unsearchable, merged
from flightrules.model.findings import Finding
from flightrules.syntax.grammars import ending_of, grammar_of
from flightrules.syntax.parsed import Parsed
from flightrules.syntax.words import Need, without_phrases

UNPARSED = "does not parse, and could hold a match; mend the code, or take the file out of the scope"


def cannot_check(path: str) -> Finding:
    """For a file that a rule's scope names."""
    if grammar := grammar_of(path):
        cause = f"is {grammar.name}, which the rule is not valid for"
    else:
        cause = f"is in a language that flightrules cannot parse (.{ending_of(path)})".replace(" (.)", "")
    return Finding(path, None, f"{cause}; take it out of the rule's scope")


def past_a_limit(path: str, cause: Unsearchable) -> Finding:
    return Finding(path, None, str(cause).removeprefix(path + " "))


def unparsed_mentions(parsed: Parsed, need: Need, matches: Sequence[SgNode]) -> Iterator[Finding]:
    """Near each error, the lines that have a pattern's longest word, and neither in a comment nor in a match.

    A doubt is about a line and not about the error, which can take in much code that a change leaves alone.
    """
    if not parsed.unparsed:
        return
    spans = (node.range() for node in matches)
    matched = merged((range(span.start.index, span.end.index) for span in spans), 0)
    for numbers in parsed.unparsed:
        text, start = parsed.text_of(numbers), parsed.line_starts[numbers.start - 1]
        if frozenset() in need:
            yield Finding(parsed.path, numbers.start, UNPARSED, last_line=numbers[-1])
            continue
        data = text.encode()
        held = frozenset(words for words in need if all(compiled(word, False, True).search(data) for word in words))
        longest = {max(sorted(words), key=len) for words in without_phrases(held) if words}
        offsets = (start + found.end() - 1 for word in longest for found in re.finditer(word, text, re.ASCII))
        unexplained = (one for one in offsets if not _is_among(one, matched) and parsed.part_at(one) != "comments")
        yield from (Finding(parsed.path, line, UNPARSED) for line in sorted(set(map(parsed.line_at, unexplained))))


def _is_among(offset: int, spans: Sequence[range]) -> bool:
    index = bisect_right(spans, offset, key=lambda span: span.start)
    return index > 0 and offset in spans[index - 1]
