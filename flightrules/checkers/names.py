"""`require-name`: each file's name, without its folders, matches a pattern."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from flightrules.checkers.patterns.search import Window, occurs
from flightrules.checkers.side import Found, Side
from flightrules.model.content import valid_utf8
from flightrules.model.findings import ByFile, Finding
from flightrules.model.reach import RuleIndex
from flightrules.model.records import Rule
from flightrules.model.tree import with_content


def find(rules: Sequence[Rule], side: Side) -> Found:
    index = RuleIndex(rules)
    findings: ByFile = defaultdict(dict)
    for path in with_content(side.entries):
        name = posixpath.basename(path)
        # A line break in a name must not give `^` and `$` another place to match.
        text = valid_utf8(name.replace("\n", "\r").encode(errors="surrogateescape"))
        for rule in index.covering(path):
            if not occurs(rule.pattern or "", Window(text)):
                findings[path][rule.id] = [Finding(path, None, f"its name does not match {rule.pattern}", exact=name)]
    return Found(dict(findings))
