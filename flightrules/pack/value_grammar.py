"""The grammar of one frontmatter value: kranz's, and the YAML that people and formatters write.

It is not YAML, so no YAML library can read it: `**/*.py` and a statement with a colon in it need no quotes.
Every function raises ValueError saying what is wrong.
"""

import re

from flightrules.pack.fields import Shape

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_WHOLLY_QUOTED = re.compile(rf"({_QUOTED})(?:\s+#.*)?")
_LIST_ITEM = re.compile(rf"""\s*+(?:({_QUOTED})\s*+|((?!["'])(?:[^,\[\]{{}}\s]|\s++(?!#))*+))""")
_COMMENT = re.compile(r"(?:^#(?:\s|$)|[ \t]#).*")
_BLOCK_SCALAR = re.compile(r"[>|][+\-0-9]{0,2}(?:\s+#.*)?")
_YAML_FEATURES = {"&": "an anchor", "*": "an alias", "!": "a tag", "{": "a nested map", "[": "a list"}
_YAML_FEATURES |= {"|": "a block", ">": "a block"}
_QUOTE_IT = "put the value in double quotes"


def read_value(shape: Shape, first: str, more: list[str]) -> str | list[str] | None:
    """The text or list that a key's stripped lines hold, or None if they hold nothing."""
    if shape in ("list", "paths"):
        return _list(first, more, shape)
    if more and _BLOCK_SCALAR.fullmatch(first):
        return " ".join(filter(None, more))
    if more := _content(more):
        if not first and re.match(r"[\w-]+:(\s|$)", more[0]):
            raise ValueError(f"holds a nested map; if it is text, {_QUOTE_IT}")
        if not first and more[0].startswith("- "):
            raise ValueError("takes one value, not a list")
        first = " ".join([first, *more]).strip()
    return _scalar(first, shape)


def _content(lines: list[str]) -> list[str]:
    """Drop blank lines and comment lines, but not the wrapped end of a sentence such as `#123 is`."""
    return [line for line in lines if line and not _COMMENT.match(line)]


def _scalar(text: str, shape: Shape) -> str | None:
    if not text:
        return None
    if text[0] in "\"'":
        if found := _WHOLLY_QUOTED.fullmatch(text):
            return _unquote(found[1])
        if shape != "literal":
            raise ValueError('starts with a quote that does not end the value; quote all of it, with \\" inside')
    if shape == "literal":
        return text
    if "#" in text and (comment := _COMMENT.search(text)):
        if shape == "sentence":
            raise ValueError(f"has an unquoted ` #`, which would start a comment and drop the rest; {_QUOTE_IT}")
        text = text[: comment.start()].rstrip()
    return _bare(text, shape) if text else None


def _bare(text: str, shape: Shape) -> str:
    is_glob = shape == "paths" and text[0] in "*!{" and not re.match(r"!!|\{[^,}]*:\s", text)
    if text[0] in _YAML_FEATURES and not is_glob:
        raise ValueError(f"starts with `{text[0]}`, which YAML reads as {_YAML_FEATURES[text[0]]}; {_QUOTE_IT}")
    if shape in ("list", "paths") and text[0] in "\u201c\u201d\u2018\u2019":
        raise ValueError("has typographic quotes; use straight ones")
    return text


def _unquote(quoted: str) -> str:
    inner = quoted[1:-1]
    if quoted[0] == "'":
        return inner.replace("''", "'")
    for escaped in re.findall(r"\\(.)", inner):
        if escaped not in '"\\':
            raise ValueError(f"has the escape `\\{escaped}`; double the backslash, or use single quotes")
    return re.sub(r"\\(.)", r"\1", inner)


def _list(first: str, more: list[str], shape: Shape) -> list[str] | None:
    lines = [line for line in (first, *more) if line and line[0] != "#"]
    if not lines:
        return None
    if lines[0][0] == "[":
        return _bracketed(lines, shape)
    if lines[0] != first and lines[0][0] == "-":
        return [_block_item(line, shape) for line in lines]
    if len(lines) > 1 or re.match(r"[\w-]+:(\s|$)|- ", lines[0]):
        raise ValueError("is not a list; write it as [a, b], or with one `- item` a line below the key")
    value = _scalar(lines[0], shape) or ""
    if lines[0][0] in "\"'":
        return [value]
    return [_bare(item, shape) for item in split_outside_braces(value)]


def split_outside_braces(text: str) -> list[str]:
    """`*.{ts,tsx}, docs` is two items."""
    items, depth, start = [], 0, 0
    for found in re.finditer(r"[{},]", text):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[0] == "," and depth <= 0:
            items.append(text[start : found.start()])
            start = found.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip()]


def _block_item(line: str, shape: Shape) -> str:
    if not line.startswith("- ") or re.match(r"- +(- |[\w-]+:(\s|$))", line):
        raise ValueError(f"has `{line}` in its list; write one plain `- item` a line")
    item = _scalar(line[2:].strip(), shape)
    if item is None:
        raise ValueError("has an empty item; remove it")
    return item


def _bracketed(lines: list[str], shape: Shape) -> list[str]:
    items = []
    lines = [lines[0][1:], *lines[1:]]
    separated = True
    for number, line in enumerate(lines, 1):
        position = 0
        while position < len(line) and (found := _LIST_ITEM.match(line, position)):
            quoted, bare = found.groups()
            if quoted or (bare and bare[0] != "#"):
                if not separated:
                    raise ValueError("lacks a comma between two items")
                items.append(_unquote(quoted) if quoted else _bare(bare.rstrip(), shape))
                separated = False
            rest = "" if bare and bare[0] == "#" else line[found.end() :].lstrip()
            if rest[:1] == "]" and number == len(lines) and not _COMMENT.sub("", rest[1:]).strip():
                return items
            if rest[:1] in ("[", "]", "{", "}"):
                raise ValueError(f"has an unquoted `{rest[0]}` inside [...]; put that item in double quotes")
            separated = separated or rest[:1] == ","
            position = len(line) if rest[:1] in ("", "#") else len(line) - len(rest) + (rest[0] == ",")
    raise ValueError("has a list or quote that is never closed; end it with `]`")
