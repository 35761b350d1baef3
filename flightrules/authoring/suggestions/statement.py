"""A statement taken apart: its code spans, sentences and clauses, and the words that make a rule less than flat."""

import re
from typing import NamedTuple

SPAN = r"§\d{1,3}"
"""Stands for a code span, so that nothing in code is read as English."""

HEDGE = re.compile(r"\b(?:where|when|whenever|if) (?:possible|practical|feasible|applicable|appropriate)\b", re.I)
"""The exceptions that soften only their own sentence."""

EXCEPTION = re.compile(
    r"\b(?:unless|except|exceptions?:|exception (?:is|of)|(?:only|one|sole) exception|other than|apart from|excluding"
    r"|exempt\w*|unavoidable|sparingly|last resort|acceptable|tolerated"
    r"|(?:is|are|'s) (?:still |only )?(?:ok|okay|fine|allowed|permitted|reserved)"
    r"|(?:where|when|whenever|if|as) (?:at all )?(?:possible|practical|feasible|applicable"
    r"|appropriate|necessary|needed|unavoidable)|as much as|if you (?:must|can|have to|need)|only (?:when|if|for|in|as)"
    r"|use (?:it|them) only|reserve|justif\w+)(?!\w)",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:when|whenever|if|where|wherever|while|until|before|after|during|once|for|in|inside|within|outside|on|at|to"
    r"|from|with|without|across|into|as|that|which|whose|directly|only|via|through|by|but|per|between|under|together"
    r"|alone|here|there|manually|unnecessar\w+|excessive\w*)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"``([^`]{1,200}(?:`[^`]{1,200}){0,4})``|`([^`]{1,300})`")
_BARE_CODE = re.compile(
    r"(?<![\w§.@/-])(?:(?:new )?[A-Za-z_][\w.]{0,60}\(\)|console\.(?:log|\*)|System\.(?:out|err)\.print\w{0,2}"
    r"|@ts-[a-z-]{1,20}|fmt\.Print\w{0,2}|os\.path|time\.[Ss]leep|React\.FC|!important|(?<=[Bb]are )except(?:s|:)?)"
    r"""|["'](any|var|as|enum|unknown|use client|use server|use strict)["']"""
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,300}\)")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!etc)(?<!\bvs)[.!](?: |$)")
_DASH = r" ?[\u2013\u2014] ?| --? "
_CONTRAST_AFTER_A_BREAK = re.compile(
    rf"(?:{_DASH}|; )(?=(?:not|never) (?:(?:bare|raw|plain|the|from) )?§)", re.IGNORECASE
)
_CONTRAST_IN_BRACKETS = re.compile(r" \(((?:not|never|instead of|rather than) [^()]{1,120})\)", re.IGNORECASE)
_BREAK = re.compile(rf"({_DASH}|; |: )(?![^()]{{0,200}}\))")
"""Not one inside brackets."""

_FENCE = re.compile(r"^ {0,8}(?:```|~~~)")
_LABEL = re.compile(r"\W{0,8}(?:(good|correct|right|prefer\w*|do)|bad|wrong|incorrect|avoid|don't|not)\b", re.I)


class Statement(NamedTuple):
    text: str
    """Without emphasis, and with a `SPAN` for each piece of code."""
    spans: tuple[str, ...]

    def code_in(self, text: str) -> list[str]:
        return [self.spans[int(mark[1:])] for mark in re.findall(SPAN, text)]

    def restored(self, text: str) -> str:
        return re.sub(SPAN, lambda mark: f"`{self.spans[int(mark[0][1:])]}`", text)

    @property
    def sentences(self) -> list[str]:
        return [sentence.strip() for sentence in _SENTENCE_END.split(self.text) if sentence.strip()]


def read_statement(markdown: str) -> Statement:
    spans: list[str] = []

    def mask(code: re.Match[str]) -> str:
        spans.append((code[code.lastindex or 0]).strip())
        return f"§{len(spans) - 1}"

    text = " ".join(markdown[:2000].replace("§", " ").replace("\u2019", "'").replace('\\"', '"').split())
    text = _LINK.sub(r"\1", _CODE.sub(mask, text))
    text = _BARE_CODE.sub(mask, text).replace("*", "").replace("\u274c", "Bad:").replace("\u2705", "")
    text = re.sub(rf'"({SPAN})"', r"\1", text)
    return Statement(text.strip(), tuple(spans))


def clauses(sentence: str) -> list[tuple[str, str]]:
    """Each clause, with the sign that ends it. "Use X - not Y" stays one."""
    joined = _CONTRAST_IN_BRACKETS.sub(r", \1", _CONTRAST_AFTER_A_BREAK.sub(", ", sentence))
    parts = [part.strip() for part in _BREAK.split(joined)]
    return list(zip(parts[::2], [*parts[1::2], ""], strict=True))


class Body(NamedTuple):
    prose: str
    code: list[str]
    """Every line in a fence."""
    good: list[str]
    """The lines of those examples that are labelled as good, without comments."""


def read_body(markdown: str) -> Body:
    prose, code, good = list[str](), list[str](), list[str]()
    in_fence = is_good = False
    for line in markdown.splitlines():
        is_comment = line.lstrip().startswith(("//", "# ", "/*"))
        if _FENCE.match(line):
            is_good = is_good and not in_fence
            in_fence = not in_fence
            continue
        if (is_comment or not in_fence) and (label := _LABEL.match(line.lstrip())):
            is_good = bool(label[1]) and not line.lower().lstrip("/#* ").startswith(("do not", "don't"))
        (code if in_fence else prose).append(line)
        if in_fence and is_good and not is_comment:
            good.append(re.split(r" //| # ", line)[0])
    return Body(" ".join(prose), code, good)
