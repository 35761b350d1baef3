"""The words that a file must hold if a rule is to match in it. Most files lack them, and need no parsing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

Need = frozenset[frozenset[str]]
"""Every word of at least one of the sets. A word is a regular expression that means the same to `re` and to RE2."""

NOTHING: Need = frozenset([frozenset()])
_MOST_SETS = 64
_COMMENT_BEGUN = r"/\*(?:[^*]|\*+[^*/])*"


def word(text: str, *, is_whole: bool = False, any_case: bool = False) -> str:
    source = re.sub(r"[^\w\s]", lambda sign: "\\" * sign[0].isascii() + sign[0], text)
    if is_whole and re.fullmatch(r"\w+", text, re.ASCII):
        source = rf"(?:\b|[0-9]){source}\b"  # Python takes `1if` for two tokens.
    return f"(?i:{source})" if any_case else source


class Phrase(str):
    """Words in their order. `it.only(` is far rarer than `it` and `only` are. It is for RE2 alone."""


def phrases(tokens: Sequence[str], line_comment: str, *, starts_a_name: bool) -> Iterator[Phrase]:
    """Of a pattern's tokens, with an empty one for each that need not be there as written."""
    between = rf"(?:[^!-~]|[.:?!\\]|{line_comment}[^\r\n]*[\r\n]|{_COMMENT_BEGUN}\*+/)*"
    names = [token if re.fullmatch(r"\w+", token, re.ASCII) else "" for token in (*tokens, "", "")]
    for index, (name, following) in enumerate(pairwise([*tokens, ""])):
        if not names[index]:
            continue
        # A name that starts the pattern cannot be the end of a longer one, as in `jest.setTimeout(`.
        start = r"(?:^|[^.]|\.\.)" * (starts_a_name and not index) + word(name, is_whole=True)
        joined = names[index + 1] if name == "new" else names[index + 2] if following in (".", "::") else ""
        if joined:  # After a comment within a comment, anything may follow.
            yield Phrase(rf"{start}{between}(?:{joined}\b|{_COMMENT_BEGUN}\**/\*|<!--)")
        elif following == "(":
            yield Phrase(rf"{start}[^!-~]*(?:[(?\\]|/\*|{line_comment}|<!--)")


def without_phrases(need: Need) -> Need:
    return either(all_words(one for one in words if not isinstance(one, Phrase)) for words in need)


def all_words(words: Iterable[str]) -> Need:
    return frozenset([frozenset(words)])


def either(needs: Iterable[Need]) -> Need:
    sets = frozenset().union(*needs)
    return NOTHING if not sets or frozenset() in sets else sets


def both(needs: Iterable[Need]) -> Need:
    """Leaving a need out only costs time, so one that would make too many sets is."""
    joined = NOTHING
    for need in sorted(needs, key=lambda one: (len(one), sorted(map(sorted, one)))):
        if len(joined) == 1 or len(joined) * len(need) <= _MOST_SETS:
            joined = frozenset(ours | theirs for ours in joined for theirs in need)
    return joined


def words_of(need: Need) -> frozenset[str]:
    return frozenset().union(*need)


def is_met(need: Need, present: frozenset[str]) -> bool:
    return any(words <= present for words in need)


def need_of_regex(regex: str) -> Need:
    """Of a plain choice between words, such as `^(get|post)$`. Any other expression needs nothing."""
    choice = re.fullmatch(r"\^?(?:\((?:\?:)?([\w|]+)\)|([\w|]+))\$?", regex)
    return (
        either(all_words([word(text)] if text else []) for text in (choice[1] or choice[2]).split("|"))
        if choice
        else NOTHING
    )
