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
from flightrules.model.text import UNSAFE

MAX_STATEMENT = 1000
_LISTS = ("bullet_list", "ordered_list")
_FRAGMENT_WORDS = 12
_CODE_OR_MARKUP = re.compile(
    r"(`+[^`]*`+)|<!--.*?-->|</?(?:a|b|i|br|em|strong|span|sup|img|p|div)\b[^<>]*>|!\[[^\]]*\]\([^)]*\)"
)
_DECORATION = re.compile(r"^(?:\s|\[[ xX]\]|:[a-z0-9_+-]+:|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])+")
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
        elif node.type == "html_block" and (
            wrapper := re.match(r"\s*<(?!pre|script|style|table|code)[\w-]+[^<>]*>[^\S\n]*\n", node.content)
        ):
            inner = "\n" * _line(node) + re.sub(r"(?m)^\s*</?[\w-]+>[^\S\n]*$", "", node.content[wrapper.end() :])
            yield from (
                child for child in SyntaxTreeNode(_markdown().parse(inner)).children if child.type != "html_block"
            )
        else:
            yield node


class _Extractor:
    def __init__(self, blocks: list[SyntaxTreeNode]) -> None:
        self.result = Extraction()
        self._has_list = any(block.type in _LISTS for block in blocks)
        self._headings: list[tuple[int, str]] = []
        self._latest: Statement | None = None
        lead_in: SyntaxTreeNode | None = None
        for block, following in zip_longest(blocks, blocks[1:]):
            if block.type == "heading":
                self._heading(block)
            elif block.type in _LISTS:
                self._list(block, lead_in)
            elif block.type == "paragraph" and not (following and following.type in _LISTS and self._introduces(block)):
                self._paragraph(block)
            elif block.type in ("fence", "code_block") and self._latest:
                self._latest.context.append(_example(block))
            lead_in = block if block.type == "paragraph" and self._introduces(block) else None

    @staticmethod
    def _introduces(paragraph: SyntaxTreeNode) -> bool:
        text = _clean(_raw(paragraph))
        return text.rstrip("* ").endswith(":") or (
            len(text.split()) <= 5 and not text.endswith(".") and not wording.has_keyword(text)
        )

    @property
    def _section(self) -> str:
        return self._headings[-1][1] if self._headings else ""

    def _heading(self, node: SyntaxTreeNode) -> None:
        depth, text = int(node.tag[1]), _clean(_raw(node))
        self._headings = [heading for heading in self._headings if heading[0] < depth] + [(depth, text)]
        self._latest = None
        if depth == 1 and self.result.title is None and text:
            self.result.title = html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text))
        text = re.sub(r"^(?:[A-Z]*-?\d+[.):]|[A-Z]+[- ]\d+)\s*", "", text)
        if (
            not self._has_list
            and len(text.split()) > 2
            and wording.is_normative(text)
            and not wording.is_background(text)
        ):
            self._add(text, node)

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

    def _list(self, node: SyntaxTreeNode, lead_in: SyntaxTreeNode | None, label: str = "") -> None:
        """`lead_in` is the paragraph that introduces the list, and `label` says what an outer list was about."""
        intro = _clean(_raw(lead_in)) if lead_in else ""
        texts = [_clean(_raw(item.children[0])) if item.children else "" for item in node.children]
        topic = wording.sentences(intro)[-1].rstrip(":* ").lstrip("* ") if intro else ""
        completes = len(topic.split()) > 1 and wording.is_normative(topic + " x") and not wording.forbids(topic)
        fragments = all(len(item.children) == 1 for item in node.children) and not any(
            len(text.split()) > _FRAGMENT_WORDS or wording.is_normative(text) for text in texts
        )
        if lead_in and completes and fragments:
            items = "; ".join(text.rstrip(".,;") for text in texts)
            self._add(f"{intro if ':' in intro[-4:] else f'{intro}:'} {items}", lead_in)
            return
        if lead_in and (wording.has_keyword(intro) or len(wording.sentences(intro)) > 1) and len(intro.split()) > 5:
            self._paragraph(lead_in)
        for item in node.children:
            self._item(item, topic or label)

    def _item(self, item: SyntaxTreeNode, topic: str) -> None:
        first = item.children[0] if item.children and item.children[0].type == "paragraph" else None
        nested = [child for child in item.children if child.type in _LISTS]
        if first and nested and self._introduces(first) and not _clean(_raw(first)).endswith("."):
            text = _clean(_raw(first))
            if not text.rstrip("* ").endswith(":") and len(text.split()) > 2 and wording.stated_level(text):
                self._candidate(first, topic, [])
            for child in nested:
                self._list(child, first, topic)
            return
        if first:
            extras = [child for child in item.children[1:] if child.type in ("paragraph", "fence", "code_block")]
            self._candidate(first, topic, [_raw(x) if x.type == "paragraph" else _example(x) for x in extras])
        for child in nested:
            self._list(child, None, "")

    def _candidate(self, node: SyntaxTreeNode, topic: str, context: list[str]) -> None:
        text = _clean(_raw(node))
        heading = topic if wording.forbids(topic) or wording.heading_level(topic) else self._section
        crossed = bool(_CROSS.match(_raw(node)))
        if (wording.forbids(heading) or crossed) and text and not wording.is_negative(text):
            if not (wording.stated_level(text) or (wording.is_normative(text) and ":" in text)):
                text = f"{'Never' if wording.heading_level(heading) == 'must' else 'Avoid'}: {text}"
        elif wording.plain(topic) and "=" not in topic and len(topic.split()) <= 8 and not wording.heading_level(topic):
            if not (reason := self._reason_against(text, topic)):
                self._add(
                    f"{wording.plain(topic) if '`' not in topic else topic.replace('**', '')}: {text}",
                    node,
                    heading,
                    context,
                    wording.stated_level(text),
                )
                return
            self._leave_out(node, reason, text)
            return
        if reason := self._reason_against(text, topic):
            self._leave_out(node, reason, text)
        else:
            self._add(text, node, heading, context)

    def _reason_against(self, text: str, topic: str) -> str | None:
        words = wording.plain(text).split()
        if len(words) < 2 or re.fullmatch(r"\W*\[[^\]]*\]\([^)]*\)\W*|\W*https?://\S+", text):
            return "a link, a name or a fragment"
        if text.rstrip("* ").endswith("?"):
            return "a question"
        if wording.only_permits(text):
            return "permits, and does not require"
        if wording.is_background(topic or self._section):
            return None if wording.stated_level(text) else "background, by its heading"
        if wording.is_normative(text):
            return None
        # Under "Naming conventions", a plain "Constants are UPPER_CASE" is a rule too.
        prescribed = wording.is_prescriptive(topic or self._section) or not (topic or self._section)
        describes = re.match(r"\W*(?:`[^`]*`|\[[^\]]*\]\([^)]*\))\W*\s*(?:[:\u2013\u2014-]|$)", text)
        return None if prescribed and len(words) > 2 and not describes else "describes, and does not instruct"

    def _leave_out(self, node: SyntaxTreeNode, reason: str, text: str) -> None:
        self.result.left_out.append((_line(node), reason, text))
        self._latest = None

    def _add(
        self,
        text: str,
        node: SyntaxTreeNode,
        heading: str = "",
        context: Sequence[str] = (),
        level: Level | None = None,
    ) -> None:
        kept = text
        if len(text) > MAX_STATEMENT:
            kept, context = wording.sentences(text)[0], [text, *context]
        if len(kept) > MAX_STATEMENT:
            self._leave_out(node, f"a sentence of more than {MAX_STATEMENT:,} characters", text)
            return
        levels = (
            wording.heading_level(name)
            for name in (heading, *(name for _, name in reversed(self._headings[1:] or self._headings)))
        )
        level = level or wording.stated_level(kept) or next(filter(None, levels), None) or "should"
        self._latest = Statement(kept, level, _line(node), self._section, list(context))
        self.result.statements.append(self._latest)


def extract(markdown: str) -> Extraction:
    return _Extractor(list(_blocks(SyntaxTreeNode(_markdown().parse(markdown)).children))).result
