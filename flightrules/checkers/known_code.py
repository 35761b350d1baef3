"""Whether a finding's code is among that of some other findings, however it is laid out and wherever it stands."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from flightrules.model.content import END, START, Lines, merged
from flightrules.model.findings import Finding, Findings

MARGIN = 10
"""The lines on each side of a finding over which a formatter may have spread its statement."""
_LONGEST_LINE = 100_000
_TOKEN = re.compile(r"""\w+|[^\w\s'"`,;()\\]""")


def code_of(finding: Finding, lines: Lines) -> str:
    return _tokens(finding.lines, lines)


def _tokens(span: range, lines: Lines) -> str:
    """With a space on each side of each, and without the punctuation that formatters add."""
    texts = (line.decode(errors="replace") for n in span if (line := lines.get(n, END)) not in (START, END))
    tokens = (token for text in texts for token in ([text] if len(text) > _LONGEST_LINE else _TOKEN.findall(text)))
    return f" {' '.join(tokens)} "


class _Code:
    def __init__(self) -> None:
        self.regions: set[str] = set()
        self.surroundings: list[str] = []

    @cached_property
    def _text(self) -> str:
        return "\n".join(self.surroundings)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(self._text.split())

    def has(self, code: str) -> bool:
        # The first two tests settle nearly all, so that many findings do not each search the whole text.
        return code in self.regions or (self._vocabulary.issuperset(code.split()) and code in self._text)


class KnownCode:
    def __init__(self, files: Iterable[tuple[str, Findings, Lines]]) -> None:
        """Each is a rule's ID, its findings in one file, and that file's lines. None is read before it is needed."""
        self._files = files

    @cached_property
    def _by_rule(self) -> dict[str, _Code]:
        by_rule: dict[str, _Code] = defaultdict(_Code)
        for name, findings, lines in self._files:
            spans = merged((finding.lines for finding in findings if finding.lines), MARGIN)
            by_rule[name].regions.update(code_of(finding, lines) for finding in findings if finding.lines)
            by_rule[name].surroundings += [_tokens(span, lines) for span in spans]
        return by_rule

    def has(self, name: str, code: str) -> bool:
        return self._by_rule[name].has(code)
