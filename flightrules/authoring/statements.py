"""What reading a document gives, and the Markdown that may go from it into a rule's body."""

import re
from dataclasses import dataclass, field

from flightrules.authoring.wording import Level

MAX_STATEMENT = 1000
_OPENS_A_BLOCK = re.compile(r"^([ \t>*+\d.)-]*)(?=```|~~~|<)")


@dataclass
class Statement:
    text: str
    level: Level
    line: int
    section: str
    context: list[str] = field(default_factory=list)
    """Markdown that came with it: the rest of a long item, and code examples, each after its label."""
    lines: range = range(0)
    """The source lines, from 1, that hold it and its context. The statements of one paragraph share them."""
    number: int | None = None
    """What the source calls this rule."""
    endings: tuple[str, ...] = ()
    """Those of the files that a heading above it, such as "Python", limits it to."""


@dataclass
class Extraction:
    title: str | None = None
    statements: list[Statement] = field(default_factory=list)
    left_out: list[tuple[int, str, str]] = field(default_factory=list)
    """The line, reason and text of each part that is in no statement."""


def as_prose(line: str) -> str:
    """It must open no fence, which could be a scenario, and no HTML block, which could swallow a fence's first line."""
    return _OPENS_A_BLOCK.sub(r"\1\\", line)


def fence_for(code: str) -> str:
    return "`" * max(3, 1 + max(map(len, re.findall(r"`+", code)), default=0))


def language_of(info: str) -> str:
    """Nothing else of a fence's first line is kept, since `bad` or `good` there would make it a scenario."""
    language = re.split(r"[^\w+#.-]", info.strip(), maxsplit=1)[0]
    return "" if language.lower() in ("bad", "good") else language


def as_example(code: str, info: str) -> list[str]:
    label = [f"{word.title()}:" for word in info.lower().split()[:2] if word in ("bad", "good")]
    fence = fence_for(code)
    return [*label, f"{fence}{language_of(info)}\n{code.rstrip()}\n{fence}"]
