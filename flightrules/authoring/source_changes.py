"""What a source states now, against what it stated when it was imported."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from flightrules.authoring.drafts import Draft
from flightrules.authoring.import_history import History, identity, stated_by
from flightrules.exports.import_records import Record, Stated, wording_key

_LEAST_LIKENESS = 0.6
# Each statement is compared with only a few others, so that time grows in proportion.
_MOST_SHARING_A_WORD = 50
_MOST_COMPARED = 5


@dataclass
class Comparison:
    record: Record
    same: list[tuple[Stated, Draft]] = field(default_factory=list)
    edited: list[tuple[Stated, Draft]] = field(default_factory=list)
    added: list[Draft] = field(default_factory=list)
    gone: list[Stated] = field(default_factory=list)


def compare(record: Record, drafts: Sequence[Draft], history: History) -> Comparison:
    comparison = Comparison(record)
    by_identity = {identity(stated): stated for stated in record.statements}
    by_rule = {stated.rule: stated for stated in record.statements}
    exact = {(identity(stated), stated.level): stated for stated in record.statements}
    matched, unmatched = set(), []
    for draft in drafts:
        if record.file:
            key = identity(stated_by(draft, ""))
            stated = exact.get((key, draft.statement.level)) or by_identity.get(key)
        else:  # Without a record, only the mark tells what the source said.
            stated = by_rule.get(history.marks.get(draft.marks[0], ""))
        if stated is None:
            unmatched.append(draft)
        elif not record.file:
            comparison.same.append((stated_by(draft, stated.rule), draft))
        elif stated.level != draft.statement.level:
            comparison.edited.append((stated, draft))
        else:
            comparison.same.append((stated, draft))
        if stated:
            matched.add(stated)
    done = {identity(stated) for stated in matched}
    old = [stated for stated in record.statements if identity(stated) not in done]
    # What the pack has as another rule is not an edit of this one.
    old_rules = {stated.rule for stated in old}
    new = [draft for draft in unmatched if (known := history.recognise(draft)) is None or known.rule in old_rules]
    pairs = _pairs([stated.statement for stated in old], [draft.statement.text for draft in new])
    comparison.edited += [(old[was], new[now]) for was, now in pairs.items()]
    paired = {id(new[now]) for now in pairs.values()}
    comparison.added = [draft for draft in unmatched if id(draft) not in paired]
    comparison.gone = [stated for index, stated in enumerate(old) if index not in pairs]
    return comparison


def _pairs(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each old statement that was edited, the new one that has most of its words."""
    old_words = [set(re.findall(r"\w+", wording_key(text))) for text in old]
    holders, same_words = defaultdict(list), {wording_key(text): index for index, text in enumerate(old)}
    for index, words in enumerate(old_words):
        for word in words:
            holders[word].append(index)
    scored = []
    for now, text in enumerate(new):
        if wording_key(text) in same_words:
            scored.append((-2.0, same_words[wording_key(text)], now))
            continue
        words = set(re.findall(r"\w+", wording_key(text)))
        telling = [holders[word] for word in sorted(words) if len(holders[word]) <= _MOST_SHARING_A_WORD]
        for was, _ in Counter(index for indexes in telling for index in indexes).most_common(_MOST_COMPARED):
            likeness = 2 * len(words & old_words[was]) / (len(words) + len(old_words[was]))
            is_extended = len(old_words[was]) > 2 and old_words[was] <= words
            if likeness >= _LEAST_LIKENESS or is_extended:
                scored.append((-likeness, was, now))
    pairs: dict[int, int] = {}
    taken = set()
    for _, was, now in sorted(scored):
        if was not in pairs and now not in taken:
            pairs[was] = now
            taken.add(now)
    return pairs
