"""The blocks of a Markdown document, and their text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from flightrules.authoring.references import is_only_references
from flightrules.authoring.statements import as_example, as_prose
from flightrules.model.text import UNSAFE

CODE = ("fence", "code_block")
# Only what renders as nothing. A bare `<img>` in a sentence is what the rule is about.
_CODE_OR_MARKUP = re.compile(r"(`+[^`]*`+)|<!--[^<>]*-->|<a [^<>]*>|</a>|<br ?/?>$|!\[[^\[\]]*\]\([^()]*\)")
_DECORATION = re.compile(
    r"^(?:\s|\[[ xX]\]|:(?:\w*check\w*|no_entry\w*|warning|x|bulb|memo):|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff])+"
)
_WRAPPER = re.compile(r"\s*<(?!pre|script|style|table|code)[\w-]+[^<>]*>[^\S\n]*\n")


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def raw_text(node: SyntaxTreeNode) -> str:
    text = node.children[0].content if node.children else ""
    return "\n".join("" if is_only_references(line) else line for line in text.split("\n"))


def tidy(markdown: str) -> str:
    text = _CODE_OR_MARKUP.sub(lambda found: found[1] or "", " ".join(markdown.split()))
    return " ".join(UNSAFE.sub(" ", text).split())


def clean(markdown: str) -> str:
    return _DECORATION.sub("", tidy(markdown))


def lines_of(first: SyntaxTreeNode, last: SyntaxTreeNode | None = None) -> range:
    return range((first.map or (0, 0))[0] + 1, ((last or first).map or (0, 0))[1] + 1)


def as_context(node: SyntaxTreeNode) -> list[str]:
    if node.type in CODE:
        return as_example(node.content, node.info if node.type == "fence" else "")
    return [as_prose(text)] if (text := tidy(raw_text(node))) else []


def first_text(item: SyntaxTreeNode) -> str:
    return clean(raw_text(item.children[0])) if item.children else ""


def flattened(nodes: Sequence[SyntaxTreeNode]) -> Iterator[SyntaxTreeNode]:
    """Quotes, and the XML-like wrappers that prompts use, are looked into. Comments and code never are."""
    for node in nodes:
        if node.type == "blockquote":
            yield from flattened(node.children)
        elif node.type == "html_block" and _WRAPPER.match(node.content):
            tokens = _markdown().parse(re.sub(r"(?m)^[^\S\n]*</?[\w-]+[^<>\n]*>[^\S\n]*$", "", node.content))
            for token in tokens:
                token.map = token.map and [number + lines_of(node).start - 1 for number in token.map]
            yield from SyntaxTreeNode(tokens).children
        else:
            yield node


def blocks_of(markdown: str) -> list[SyntaxTreeNode]:
    return list(flattened(SyntaxTreeNode(_markdown().parse(markdown)).children))
