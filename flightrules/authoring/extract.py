"""Taking the statements out of a Markdown document."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from flightrules.authoring import wording
from flightrules.authoring.wording import Level
from flightrules.model.text import UNSAFE, shorten

MAX_STATEMENT = 1000
_LISTS = ("bullet_list", "ordered_list")
_FRAGMENT_WORDS = 12
_LONGEST_LEAD = 300
# Only what renders as nothing. A bare `<img>` in a sentence is what the rule is about.
_CODE_OR_MARKUP = re.compile(r"(`+[^`]*`+)|<!--[^<>]*-->|<a [^<>]*>|</a>|<br ?/?>$|!\[[^\[\]]*\]\([^()]*\)")
_DECORATION = re.compile(
    r"^(?:\s|\[[ xX]\]|:(?:\w*check\w*|no_entry\w*|warning|x|bulb|memo):|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])+"
)
_WRAPPER = re.compile(r"\s*<(?!pre|script|style|table|code)[\w-]+[^<>]*>[^\S\n]*\n")
_DEFINITION = re.compile(r"\W*(?:`[^`]*`|\[[^\]]*\]\([^)]*\))\W*\s*(?:[:\u2013\u2014-]|$)")
_TICK = re.compile(r"^\W{0,4}[\u2705\u2713\u2714]")
_CROSS = re.compile(r"^\W{0,4}[\u274c\u2717\u2718\U0001f6ab\u26d4]")


@dataclass
class Statement:
    text: str
    level: Level
    line: int
    section: str
    context: list[str] = field(default_factory=list)
    """Markdown that came with it: the rest of a long item, and code examples."""


@dataclass
class Extraction:
    title: str | None = None
    statements: list[Statement] = field(default_factory=list)
    left_out: list[tuple[int, str, str]] = field(default_factory=list)
    """The line, reason and text of each list item or sentence that looked like a candidate and was not taken."""


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def _raw(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""


def _clean(markdown: str) -> str:
    text = _CODE_OR_MARKUP.sub(lambda found: found[1] or "", " ".join(markdown.split()))
    return _DECORATION.sub("", " ".join(UNSAFE.sub(" ", text).split()))


def _line(node: SyntaxTreeNode) -> int:
    return (node.map or (0, 0))[0] + 1


def _example(node: SyntaxTreeNode) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", node.content)), default=0))
    language = re.match(r"[\w+#.-]*", node.info.strip() if node.type == "fence" else "")
    return f"{fence}{language[0] if language else ''}\n{node.content.rstrip()}\n{fence}"


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> Iterator[SyntaxTreeNode]:
    """Quotes, and the XML-like wrappers that prompts use, are looked into. Comments and code never are."""
    for node in nodes:
        if node.type == "blockquote":
            yield from _blocks(node.children)
        elif node.type == "html_block" and _WRAPPER.match(node.content):
            tokens = _markdown().parse(re.sub(r"(?m)^[^\S\n]*</?[\w-]+[^<>\n]*>[^\S\n]*$", "", node.content))
            for token in tokens:
                token.map = token.map and [number + _line(node) - 1 for number in token.map]
            yield from (child for child in SyntaxTreeNode(tokens).children if child.type != "html_block")
        else:
            yield node


def _introduces(paragraph: SyntaxTreeNode) -> bool:
    """Whether it leads in to the list that follows: it ends in a colon, or is a short label."""
    text = _clean(_raw(paragraph))
    is_label = len(text.split()) <= 5 and not text.endswith(".") and not wording.is_normative(text)
    return text.rstrip("* ").endswith(":") or is_label


def _bare(context: str) -> str:
    """A heading or lead-in, fit to stand before a colon."""
    return wording.sentences(context)[-1].replace("**", "").strip(":* ")


class _Extractor:
    def __init__(self, blocks: list[SyntaxTreeNode], *, foreign: bool) -> None:
        self.result = Extraction()
        self._has_list, self._foreign = any(block.type in _LISTS for block in blocks), foreign
        self._headings: list[tuple[int, str]] = []
        self._latest: Statement | None = None
        lead_in: SyntaxTreeNode | None = None
        for block, following in zip_longest(blocks, blocks[1:]):
            before_list = following is not None and following.type in _LISTS
            if block.type == "heading":
                self._heading(block, before_list)
            elif block.type in _LISTS:
                self._list(block, lead_in, ())
            elif block.type == "paragraph" and not (before_list and _introduces(block)):
                self._paragraph(block)
            elif block.type == "table":
                self._table(block)
            elif block.type in ("fence", "code_block") and self._latest:
                self._latest.context.append(_example(block))
            lead_in = block if block.type == "paragraph" and _introduces(block) else None

    @property
    def _section(self) -> str:
        return self._headings[-1][1] if self._headings else ""

    def _ban(self, lead_ins: Sequence[str]) -> str | None:
        """The nearest lead-in or heading that makes what is below it forbidden, unless a nearer one approves it."""
        for context in reversed([*(text for _, text in self._headings), *lead_ins]):
            if (forbids := wording.forbids(context)) is not None:
                return _bare(context) if forbids else None
        return None

    def _heading(self, node: SyntaxTreeNode, before_list: bool) -> None:
        depth, text = int(node.tag[1]), _clean(_raw(node))
        self._headings = [heading for heading in self._headings if heading[0] < depth]
        self._latest = None
        if depth == 1 and self.result.title is None and text:
            self.result.title = html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text))
        rule = re.sub(r"^(?:[A-Z]*-?\d+[.):]|[A-Z]+[- ]\d+:?)\s*", "", text)
        stands_alone = not self._has_list and len(rule.split()) > 2 and wording.is_normative(rule)
        is_rule = (stands_alone or wording.is_rule_heading(rule)) and not wording.is_background(rule)
        # "Never do these things" over a list is only the start of each item's sentence.
        leads_in = rule.endswith(":") or (before_list and re.search(r"\b(this|following|or \w+)\W*$|\bthese\b", rule))
        if is_rule and not leads_in:
            self._add(rule, node, lead_ins=())
        self._headings.append((depth, text))

    def _table(self, node: SyntaxTreeNode) -> None:
        """A row is a rule if a cell says so outright. What the other cells mean depends on the columns."""
        header, *rows = (
            [_clean(_raw(cell)) for cell in row.children] for part in node.children for row in part.children
        )
        for cells, row in zip(rows, node.children[-1].children, strict=False):
            rules = [
                (title, cell)
                for title, cell in zip(header, cells, strict=True)
                if len(cell.split()) > 2 and wording.stated_level(cell)
            ]
            if not rules:
                self._leave_out(row, "a table row", " | ".join(cells))
            for title, cell in rules[:1]:
                about = [cells[0]] if cells[0] and cell != cells[0] else []
                self._add(
                    cell, row, lead_ins=[*about, *[title] * bool(wording.forbids(title))], context=[" | ".join(cells)]
                )

    def _paragraph(self, node: SyntaxTreeNode) -> None:
        text = _clean(_raw(node))
        parts = wording.sentences(text)
        if wording.only_permits(parts[0]):
            self._leave_out(node, "permits, and does not require", text)
        elif wording.has_keyword(parts[0]):
            self._add(text, node)
        else:
            # Without Markdown's blank lines, a file of one instruction a line is one paragraph.
            lines = [_clean(line) for line in _raw(node).split("\n")]
            one_a_line = all(line[:1].isupper() for line in lines)
            for sentence in (s for line in lines for s in wording.sentences(line)) if one_a_line else parts:
                if self._is_a_rule_in_prose(sentence):
                    self._add(sentence, node, context=[] if sentence == text or one_a_line else [text])

    def _is_a_rule_in_prose(self, sentence: str) -> bool:
        if (
            sentence.rstrip("* ").endswith("?")
            or len(sentence.split()) < 3
            or re.match(r"(This|These|It|They|Here|You are)\b", sentence)
        ):
            return False
        if wording.is_background(self._section) or sentence.rstrip("* ").endswith(":"):
            return wording.stated_level(sentence) == "must" and not sentence.rstrip("* ").endswith(":")
        return wording.is_normative(sentence)

    def _list(self, node: SyntaxTreeNode, lead_in: SyntaxTreeNode | None, outer: Sequence[str]) -> None:
        """`lead_in` is the paragraph that introduces the list, and `outer` what introduced the lists around it."""
        intro = _clean(_raw(lead_in)) if lead_in else ""
        texts = [_clean(_raw(item.children[0])) if item.children else "" for item in node.children]
        completes = len(_bare(intro).split()) > 1 and wording.is_normative(_bare(intro) + " x")
        fragments = all(len(item.children) == 1 for item in node.children) and not any(
            len(text.split()) > _FRAGMENT_WORDS or wording.is_normative(text) for text in texts
        )
        if lead_in and completes and fragments:
            items = "; ".join(text.rstrip(".,;") for text in texts)
            self._add(f"{intro if ':' in intro[-4:] else f'{intro}:'} {items}", lead_in, lead_ins=outer)
            return
        if lead_in and (wording.has_keyword(intro) or len(wording.sentences(intro)) > 1) and len(intro.split()) > 5:
            self._paragraph(lead_in)
        for item in node.children:
            self._item(item, [*outer, _bare(intro)] if _bare(intro) and "=" not in intro else outer)

    def _item(self, item: SyntaxTreeNode, lead_ins: Sequence[str]) -> None:
        first = item.children[0] if item.children and item.children[0].type == "paragraph" else None
        nested = [child for child in item.children if child.type in _LISTS]
        introduces = bool(first and nested and _introduces(first))
        if first and not introduces:
            extras = [child for child in item.children[1:] if child.type in ("paragraph", "fence", "code_block")]
            self._candidate(first, lead_ins, [_raw(x) if x.type == "paragraph" else _example(x) for x in extras])
            # What is nested under "Never use mutable defaults" may be more things not to do.
            text = _clean(_raw(first))
            lead_ins = [*lead_ins, _bare(text)] if wording.opens_with_a_ban(text) else lead_ins
        for child in nested:
            self._list(child, first if introduces else None, lead_ins)

    def _candidate(self, node: SyntaxTreeNode, lead_ins: Sequence[str], context: list[str]) -> None:
        text = _clean(_raw(node))
        if _CROSS.match(_raw(node)):
            lead_ins = [*lead_ins, "Avoid"]
        elif _TICK.match(_raw(node)) and self._ban(lead_ins):
            lead_ins = [*lead_ins, "Instead"]
        if reason := self._reason_against(text, lead_ins):
            self._leave_out(node, reason, text)
        else:
            self._add(text, node, lead_ins=lead_ins, context=context)

    def _reason_against(self, text: str, lead_ins: Sequence[str]) -> str | None:
        words, topic = wording.plain(text).split(), lead_ins[-1] if lead_ins else self._section
        if not words or re.fullmatch(r"\W*\[[^\]]*\]\([^)]*\)\W*|\W*https?://\S+", text):
            return "a link, a name or a fragment"
        if text.rstrip("* ").endswith(("?", "\uff1f")):
            return "a question"
        if self._foreign or wording.forbids(topic) or (lead_ins and wording.stated_level(topic)):
            return None
        if len(words) < 2:
            return "a link, a name or a fragment"
        if wording.only_permits(text):
            return "permits, and does not require"
        if wording.is_background(topic):
            return None if wording.stated_level(text) else "background, by its heading"
        # Under "Naming conventions", a plain "Constants are UPPER_CASE" is a rule too.
        prescribed = len(words) > 2 and (wording.is_prescriptive(topic) or not topic) and not _DEFINITION.match(text)
        return None if prescribed or wording.is_normative(text) else "describes, and does not instruct"

    def _leave_out(self, node: SyntaxTreeNode, reason: str, text: str) -> None:
        self.result.left_out.append((_line(node), reason, text))
        self._latest = None

    def _add(
        self, text: str, node: SyntaxTreeNode, lead_ins: Sequence[str] | None = None, context: Sequence[str] = ()
    ) -> None:
        """`lead_ins` is None for a sentence of prose, which says all that it means."""
        kept = text
        if len(text) > MAX_STATEMENT:
            kept, context = wording.sentences(text)[0], [text, *context]
        if len(kept) > MAX_STATEMENT:
            self._leave_out(node, f"a sentence of more than {MAX_STATEMENT:,} characters", text)
            return
        # The source's own words go in front, since without them "Commit secrets" says the opposite of what was meant.
        ban = None if lead_ins is None or wording.opens_with_a_ban(kept) else self._ban(lead_ins)
        nearest = [] if not lead_ins or (wording.forbids(lead_ins[-1]) and not ban) else [lead_ins[-1]]
        leads = [shorten(lead, _LONGEST_LEAD) for lead in dict.fromkeys(filter(None, [ban, *nearest]))]
        contexts = [*(name for _, name in self._headings[1:] or self._headings), *(lead_ins or ())]
        levels = [
            wording.stated_level(kept),
            *map(wording.stated_level, reversed(leads)),
            *map(wording.heading_level, reversed(contexts)),
        ]
        level = next(filter(None, levels), None) or "should"
        self._latest = Statement(": ".join([*leads, kept]), level, _line(node), self._section, list(context))
        self.result.statements.append(self._latest)


def extract(markdown: str) -> Extraction:
    """In a language other than English, every list item is taken, since its wording cannot be judged."""
    blocks = list(_blocks(SyntaxTreeNode(_markdown().parse(markdown)).children))
    prose = " ".join(wording.plain(node.content) for block in blocks for node in block.walk() if node.type == "inline")
    return _Extractor(blocks, foreign=wording.is_foreign(prose)).result
