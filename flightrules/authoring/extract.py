"""Taking the statements out of a Markdown document."""

import html
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from flightrules.authoring import wording
from flightrules.authoring.blocks import (
    CODE,
    as_context,
    blocks_of,
    clean,
    first_text,
    flattened,
    lines_of,
    raw_text,
    tidy,
)
from flightrules.authoring.heading_scope import endings_named
from flightrules.authoring.references import references_in
from flightrules.authoring.statements import MAX_STATEMENT, Extraction, Statement, as_prose
from flightrules.authoring.tables import row_wording
from flightrules.authoring.wording import Level
from flightrules.model.text import shorten

_LONGEST_REPEATED = 4000
_DESCRIBES = "describes, and does not instruct"
_LISTS = ("bullet_list", "ordered_list")
_FRAGMENT_WORDS = 12
_LONGEST_LEAD = 300
_DEFINITION = re.compile(r"\W{0,9}(?:`[^`]*`|\[[^\]]*\]\([^)]*\))\W{0,9}(?:[:\u2013\u2014-]|$)")
_LINK = re.compile(r"\W{0,20}(?:\[[^\]]*\]\([^)]*\)\W*|https?://\S+)")
_LABELLED_CODE = re.compile(r"[^`:]{1,60}:\W{0,4}`[^`]*`(?:[^`]{0,4}`[^`]*`)*(?: \([^()]*\))?\.?")
_INDEX_ENTRY = re.compile(r"[^`:]{1,80}:\W{0,4}(?:`[^`\s]+\.(?:mdc?|adoc|rst)`|\[[^\]]*\]\([^)]*\))\.?")
_TICK = re.compile(r"^\W{0,4}[\u2705\u2713\u2714]")
_CROSS = re.compile(r"^\W{0,4}[\u274c\u2717\u2718\U0001f6ab\u26d4]")


class _Topic(NamedTuple):
    """A heading or lead-in, judged once, so that its length costs nothing for each item under it."""

    name: str
    lead: str
    """Fit to stand before a colon."""
    forbids: bool | None
    demands: bool
    stated_level: Level | None
    heading_level: Level | None
    background: bool
    prescriptive: bool
    explains: bool = False
    """Whether the list under it gives reasons or drawbacks."""


def _whole_words(text: str) -> str:
    short = shorten(text, _LONGEST_LEAD)
    return short if len(text) <= _LONGEST_LEAD else short.rsplit(" ", 1)[0].rstrip(",;:.…") + "…"


def _topic(text: str) -> _Topic:
    return _Topic(
        _whole_words(text),
        _whole_words(_bare(text)),
        wording.forbids(text),
        wording.has_requirement_word(text),
        wording.stated_level(_bare(text)),
        wording.heading_level(text),
        wording.is_background(text),
        wording.is_prescriptive(text),
    )


class _Heading(NamedTuple):
    depth: int
    topic: _Topic
    endings: tuple[str, ...]
    expects_rules: bool


def _introduces(paragraph: SyntaxTreeNode) -> bool:
    """Whether it leads in to the list that follows: it ends in a colon, or is a short label."""
    text = clean(raw_text(paragraph))
    is_label = len(text.split()) <= 5 and not text.endswith(".") and not wording.is_normative(text)
    return text.rstrip("* ").endswith(":") or (is_label and bool(text) and not references_in(text))


def _bare(context: str) -> str:
    """A heading or lead-in, fit to stand before a colon."""
    return wording.sentences(context)[-1].replace("**", "").strip(":* ")


class _Extractor:
    def __init__(self, blocks: list[SyntaxTreeNode], *, foreign: bool) -> None:
        self.result = Extraction()
        self._has_list, self._foreign = any(block.type in _LISTS for block in blocks), foreign
        self._headings: list[_Heading] = []
        self._latest: Statement | None = None
        self._section_start = 0
        """How many statements came before the latest heading."""
        self._since_latest: list[SyntaxTreeNode] = []
        """Paragraphs that go into the latest statement's context if an example follows them, as its label does."""
        self._read(blocks, ())
        self._end_statement()
        self.result.left_out.sort()

    def _read(self, blocks: Sequence[SyntaxTreeNode], lead_ins: Sequence[_Topic]) -> None:
        lead_in: SyntaxTreeNode | None = None
        for block, following in zip_longest(blocks, blocks[1:]):
            before_list = following is not None and following.type in _LISTS
            before_code = following is not None and following.type in CODE
            is_text = block.type in ("heading", "paragraph")
            if is_text and before_code and self._latest and wording.is_example_label(tidy(raw_text(block))):
                self._since_latest.append(block)
            elif block.type == "heading":
                self._heading(block, before_list, before_code)
            elif block.type in _LISTS:
                self._list(block, lead_in, lead_ins)
            elif block.type == "paragraph" and not (before_list and _introduces(block)):
                self._paragraph(block, before_code=before_code)
            elif block.type == "table":
                self._table(block)
            elif block.type in CODE:
                self._example(block)
            elif block.type == "html_block":
                self._leave_out(lines_of(block), "HTML or a comment", tidy(block.content) or "<!-- -->")
            lead_in = block if block.type == "paragraph" and _introduces(block) else None

    @property
    def _section(self) -> _Topic:
        return self._headings[-1].topic if self._headings else _topic("")

    def _ban(self, lead_ins: Sequence[_Topic]) -> _Topic | None:
        """The nearest lead-in or heading that makes what is below it forbidden, unless a nearer one approves it."""
        for topic in reversed([*(heading.topic for heading in self._headings), *lead_ins]):
            if topic.forbids is not None:
                return topic if topic.forbids else None
        return None

    def _heading(self, node: SyntaxTreeNode, before_list: bool, before_code: bool) -> None:
        depth, text = int(node.tag[1]), clean(raw_text(node))
        self._headings = [heading for heading in self._headings if heading.depth < depth]
        self._end_statement()
        self._section_start = len(self.result.statements)
        if depth == 1 and self.result.title is None and text:
            self.result.title = html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text))
        rule = re.sub(r"^(?:[A-Z]*-?\d+[.):]|[A-Z]+[- ]\d+:?)\s*", "", text)
        stands_alone = not self._has_list and len(rule.split()) > 2 and wording.is_normative(rule)
        has_example = (
            before_code and len(rule.split()) > 1 and re.match(r"(?i)(use|prefer|avoid|never|no|don.t) ", rule)
        )
        is_rule = (stands_alone or has_example or wording.is_rule_heading(rule)) and not wording.is_background(rule)
        # "Never do these things" over a list is only the start of each item's sentence.
        leads_in = (rule.endswith(":") and not before_code) or (
            before_list and re.search(r"\b(this|following|or \w+)\W*$|\bthese\b", rule)
        )
        if is_rule and not leads_in:
            self._add(rule.rstrip(":"), lines_of(node), lead_ins=())
        topic, above = _topic(text), self._headings[-1] if self._headings else None
        endings = endings_named(text)
        if endings is None:
            endings = above.endings if above else ()
        # A title such as "Project guidelines" stands over the whole file, descriptions too.
        inherits = bool(above and above.depth > 1 and above.expects_rules)
        expects_rules = not topic.background and (topic.prescriptive or inherits or wording.is_about_conduct(text))
        self._headings.append(_Heading(depth, topic, endings, expects_rules))

    def _example(self, node: SyntaxTreeNode) -> None:
        if self._latest is None:
            self._leave_out(lines_of(node), "code that follows no rule", tidy(node.content))
            return
        self._latest.context += [text for block in (*self._since_latest, node) for text in as_context(block)]
        self._latest.lines = range(self._latest.lines.start, lines_of(node).stop)
        self._since_latest = []

    def _table(self, node: SyntaxTreeNode) -> None:
        header, *rows = (row for part in node.children for row in part.children)
        word = row_wording([tidy(raw_text(cell)) for cell in header.children])
        titles = [_topic(clean(raw_text(cell))) for cell in header.children]
        for row in rows:
            cells = [clean(raw_text(cell)) for cell in row.children]
            context = [as_prose(" | ".join(cells))]
            if word and (worded := word(cells)):
                demanded = any(title.stated_level == "must" for title in titles)
                self._add(worded, lines_of(row), context=context, level="must" if demanded else None)
            elif ruling := _ruling_cell(titles, cells):
                title, cell = ruling
                lead_ins = [_topic(cells[0])] if cells[0] and cell != cells[0] else []
                self._add(cell, lines_of(row), [*lead_ins, title] if title.forbids else lead_ins, context)
            else:
                self._leave_out(lines_of(row), "a table row", " | ".join(cells))

    def _paragraph(self, node: SyntaxTreeNode, *, before_code: bool = False) -> None:
        text = clean(raw_text(node))
        parts = wording.sentences(text)
        # Without Markdown's blank lines, a file of one instruction a line is one paragraph.
        lines = {
            number: clean(line) for number, line in enumerate(raw_text(node).split("\n"), lines_of(node).start) if line
        }
        if not text:
            self._since_latest.append(node)
        elif self._add_exception(text, lines_of(node)):
            return
        elif wording.only_permits(parts[0]):
            self._leave_out(lines_of(node), "permits, and does not require", text)
        elif wording.has_keyword(parts[0]):
            self._add(self._with_subject(text), lines_of(node))
        elif len(lines) > 1 and all(line[:1].isupper() for line in lines.values()):
            for number, line in lines.items():
                if not self._sentences(line, range(number, number + 1), before_code):
                    self._leave_out(range(number, number + 1), _DESCRIBES, line)
        elif not self._sentences(text, lines_of(node), before_code):
            self._since_latest.append(node)
            return
        if before_code and self._latest and (_TICK.match(raw_text(node)) or _CROSS.match(raw_text(node))):
            self._latest.context += as_context(node)

    def _sentences(self, text: str, lines: range, before_code: bool) -> bool:
        """Whether any was a rule."""
        found, parts = False, wording.sentences(text)
        context = [as_prose(text)] if len(parts) > 1 else []
        for sentence in parts:
            if self._add_exception(sentence, lines):
                found = True
            elif self._is_a_rule_in_prose(sentence, before_code):
                self._add(self._with_subject(re.sub(r":(\**)$", r"\1", sentence)), lines, context=context)
                found = True
                if len(text) > _LONGEST_REPEATED:
                    context = []
        return found

    def _with_subject(self, text: str) -> str:
        """An "Instead: ..." says nothing without what it answers, which the heading names."""
        subject = re.sub(r"^\d+[.)] ", "", self._section.name).strip(":. ")
        return f"{subject}: {text}" if subject and re.match(r"\W*Instead\W{0,2}:", text) else text

    def _add_exception(self, text: str, lines: range) -> bool:
        """Whether it was an exception to the section's latest statement, which would be wrong without it."""
        if len(self.result.statements) == self._section_start or not wording.is_exception(text):
            return False
        rule = self.result.statements[-1]
        if len(rule.text) + len(text) + 2 > MAX_STATEMENT:
            rule.context.append(as_prose(text))
        else:
            rule.text += f" {text}" if rule.text.rstrip("*_)").endswith((".", "!")) else f". {text}"
        rule.lines = range(rule.lines.start, max(rule.lines.stop, lines.stop))
        self._end_statement()
        self._latest = rule
        return True

    def _is_a_rule_in_prose(self, sentence: str, before_code: bool) -> bool:
        ending, size = sentence.rstrip("* ")[-1:], len(sentence.split())
        if ending == "?" or size < 2 or wording.is_example_label(sentence) or (ending == ":" and not before_code):
            return False
        if re.match(r"\W*Detect\W{0,2}:", sentence):
            return wording.has_keyword(sentence)
        if re.match(r"(This|These|It|They|Here|You are)\b", sentence):
            return bool(re.match(r"(\S+ ){1,3}(must|should)\b", sentence)) and not self._section.background
        if self._section.background:
            return wording.stated_level(sentence) == "must"
        if size == 2:
            return wording.opens_with_a_ban(sentence) or bool(re.match(r"\W*(Use|Prefer|Always) ", sentence))
        # "Run the server:" before a fence is a recipe.
        if ending == ":" and re.match(r"\W*(Run|Start|Build|Install|To)\b", sentence):
            return bool(wording.stated_level(sentence) or re.search(r"\b(before|after|whenever)\b", sentence))
        return wording.reads_as_a_rule(sentence)

    def _list(self, node: SyntaxTreeNode, lead_in: SyntaxTreeNode | None, outer: Sequence[_Topic]) -> None:
        """`lead_in` is the paragraph that introduces the list, and `outer` what introduced the lists around it."""
        intro = clean(raw_text(lead_in)) if lead_in else ""
        texts = [first_text(item) for item in node.children]
        completes = len(_bare(intro).split()) > 1 and wording.is_normative(_bare(intro) + " x")
        flat = all([child.type for child in item.children] == ["paragraph"] for item in node.children)
        fragments = flat and not any(
            len(text.split()) > _FRAGMENT_WORDS or wording.is_normative(text) for text in texts
        )
        items = "; ".join(text.rstrip(".,;") for text in texts)
        whole = f"{intro if ':' in intro[-4:] else f'{intro}:'} {items}"
        exceptions = f"{_bare(intro)}: {items}"
        if lead_in and flat and wording.is_exception(exceptions):
            if opening := " ".join(wording.sentences(intro)[:-1]):
                self._sentences(opening, lines_of(lead_in), before_code=False)
            if self._add_exception(exceptions, lines_of(lead_in, node)):
                return
        if lead_in and completes and fragments:
            self._add(whole, lines_of(lead_in, node), outer)
            return
        taken = len(self.result.statements)
        if lead_in and (wording.has_keyword(intro) or len(wording.sentences(intro)) > 1) and len(intro.split()) > 5:
            self._paragraph(lead_in)
        if self._since_latest[-1:] == [lead_in]:
            self._since_latest.pop()
        self._end_statement()
        topic = _topic(_bare(intro))._replace(explains=wording.only_explains(_bare(intro), texts))
        lead_ins = [*outer, topic] if _bare(intro) and "=" not in intro else outer
        rules = sum(wording.reads_as_a_rule(text, listed=True) for text in texts)
        among_rules = rules > 1 and 2 * rules >= len(texts)
        before = len(self.result.statements), len(self.result.left_out)
        for item in node.children:
            self._item(item, lead_ins, among_rules)
        if lead_in is None or len(self.result.statements) > before[0]:
            return
        # A rule must not be lost with the list that it leads in to.
        if not self._is_a_rule_in_prose(_bare(intro), before_code=False) or len(intro.split()) < 4:
            if len(self.result.statements) == taken:
                self._leave_out(lines_of(lead_in), "leads in to a list with no rule", intro)
        elif flat:
            del self.result.left_out[before[1] :]
            self._add(whole, lines_of(lead_in, node), outer)
        else:
            self._add(_bare(intro), lines_of(lead_in), outer, as_context(lead_in))
            self._end_statement()

    def _item(self, item: SyntaxTreeNode, lead_ins: Sequence[_Topic], among_rules: bool) -> None:
        blocks = list(flattened(item.children))
        if not blocks or blocks[0].type != "paragraph":
            self._read(blocks, lead_ins)
            return
        size = next((at for at, block in enumerate(blocks) if block.type not in ("paragraph", *CODE)), len(blocks))
        own, rest = blocks[:size], blocks[size:]
        if rest and rest[0].type in _LISTS and _introduces(own[0]):
            self._read(own[1:], lead_ins)
            self._list(rest[0], own[0], lead_ins)
            self._read(rest[1:], lead_ins)
            return
        self._candidate(own, lead_ins, among_rules)
        # What is nested under "Never use mutable defaults" may be more things not to do.
        text = clean(raw_text(own[0]))
        self._read(rest, [*lead_ins, _topic(_bare(text))] if rest and wording.opens_with_a_ban(text) else lead_ins)

    def _candidate(self, blocks: Sequence[SyntaxTreeNode], lead_ins: Sequence[_Topic], among_rules: bool) -> None:
        raw = raw_text(blocks[0])
        text = clean(raw)
        if len(blocks) > 1 and blocks[1].type in CODE and self._latest and wording.is_example_label(tidy(raw)):
            self._read(blocks, lead_ins)
            return
        if self._add_exception(text, lines_of(blocks[0])):
            self._read(blocks[1:], lead_ins)
            return
        if _CROSS.match(raw):
            lead_ins = [*lead_ins, _topic("Avoid")]
        elif _TICK.match(raw) and self._ban(lead_ins):
            lead_ins = [*lead_ins, _topic("Instead")]
        if reason := self._reason_against(text, lead_ins, among_rules):
            self._leave_out(lines_of(blocks[0]), reason, text or blocks[0].children[0].content)
            self._read(blocks[1:], lead_ins)
        else:
            context = [part for block in blocks[1:] for part in as_context(block)]
            self._add(text, lines_of(blocks[0], blocks[-1]), lead_ins, context)

    def _reason_against(self, text: str, lead_ins: Sequence[_Topic], among_rules: bool) -> str | None:
        words, topic = wording.plain(text).split(), lead_ins[-1] if lead_ins else self._section
        if not words or _LINK.fullmatch(text):
            return "a link, a name or a fragment"
        if text.rstrip("* ").endswith(("?", "\uff1f")):
            return "a question"
        if topic.explains and not (wording.has_keyword(text) or wording.opens_with_a_ban(text)):
            return _DESCRIBES
        if _INDEX_ENTRY.fullmatch(text) and not (topic.demands or wording.is_normative(text)):
            return "an entry in an index"
        if self._foreign or topic.forbids or (lead_ins and topic.demands):
            return None
        if len(words) < 2:
            return "a link, a name or a fragment"
        if wording.only_permits(text):
            return "permits, and does not require"
        if topic.background:
            return None if wording.has_requirement_word(text) else "background, by its heading"
        if wording.reads_as_a_rule(text, listed=True):
            return None
        if len(words) < 3 or _DEFINITION.match(text[:_LONGEST_LEAD]):
            return _DESCRIBES
        # Under "Naming conventions", a plain "Constants are UPPER_CASE" is a rule too.
        if topic.prescriptive or not topic.name:
            return None
        expected = among_rules or (not lead_ins and self._headings[-1].expects_rules)
        is_reference = wording.is_pointer(text) or _LABELLED_CODE.fullmatch(text)
        return None if expected and not is_reference else _DESCRIBES

    def _end_statement(self) -> None:
        """No later example belongs to the latest statement."""
        for node in self._since_latest:
            if text := clean(raw_text(node)):
                self.result.left_out.append((lines_of(node).start, _DESCRIBES, text))
        self._latest, self._since_latest = None, []

    def _leave_out(self, lines: range, reason: str, text: str) -> None:
        self._end_statement()
        self.result.left_out.append((lines.start, reason, text))

    def _add(
        self,
        text: str,
        lines: range,
        lead_ins: Sequence[_Topic] | None = None,
        context: Sequence[str] = (),
        level: Level | None = None,
    ) -> None:
        """`lead_ins` is None for a sentence of prose, which says all that it means."""
        kept = text
        if len(text) > MAX_STATEMENT:
            kept, context = wording.sentences(text)[0], [as_prose(text), *context]
        if len(kept) > MAX_STATEMENT:
            self._leave_out(lines, f"a sentence of more than {MAX_STATEMENT:,} characters", text)
            return
        # The source's own words go in front, since without them "Commit secrets" says the opposite of what was meant.
        ban = None if lead_ins is None or wording.opens_with_a_ban(kept) else self._ban(lead_ins)
        nearest = [] if not lead_ins or (lead_ins[-1].forbids and not ban) else [lead_ins[-1]]
        leads = {ban.lead: ban} if ban else {}
        leads |= {topic.name: topic for topic in nearest}
        topics = [*(heading.topic for heading in self._headings[1:] or self._headings), *(lead_ins or ())]
        levels: list[Level | None] = [
            level,
            wording.stated_level(kept),
            *(topic.stated_level for topic in reversed(leads.values())),
            *(topic.heading_level for topic in reversed(topics)),
        ]
        self._end_statement()
        self._latest = Statement(
            ": ".join([*filter(wording.without_connective, leads), wording.without_connective(kept) or kept]),
            next((level for level in levels if level), "should"),
            lines.start,
            self._section.name,
            list(context),
            lines,
            endings=self._headings[-1].endings if self._headings else (),
        )
        self.result.statements.append(self._latest)


def _ruling_cell(titles: Sequence[_Topic], cells: Sequence[str]) -> tuple[_Topic, str] | None:
    """The cell that states a rule outright, or else the one in a column such as "Convention"."""
    columns = list(zip(titles, cells, strict=True))
    stated = [(title, cell) for title, cell in columns if len(cell.split()) > 2 and wording.has_requirement_word(cell)]
    headed = [
        (title, cell)
        for title, cell in columns
        if title.prescriptive and len(cell) > 3 and (cell != cells[0] or len(cell.split()) > 2)
    ]
    return next(iter([*stated, *headed]), None)


def extract(markdown: str) -> Extraction:
    """In a language other than English, every list item is taken, since its wording cannot be judged."""
    blocks = blocks_of(markdown)
    prose = " ".join(wording.plain(node.content) for block in blocks for node in block.walk() if node.type == "inline")
    return _Extractor(blocks, foreign=wording.is_foreign(prose)).result
