"""A rule's Markdown as HTML in which nothing can run, and nothing is fetched."""

import hashlib
import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from flightrules.model.tree import Tree, read_files

_MOST_IMAGE_BYTES = 8 * 2**20
_IMAGE = re.compile(r"\.(png|jpe?g|gif|webp|svg)$", re.IGNORECASE)
_OUR_COMMENT = re.compile(r"^<!-- imported: [0-9a-f ]+ -->$", re.MULTILINE)


class Prose:
    def __init__(self, tree: Tree, pages: Mapping[str, str], pack_dir: str) -> None:
        """`pages` gives the page that each source file becomes, so that links between rules keep working."""
        self._tree, self._pages, self._pack_dir = tree, pages, pack_dir
        self.images: dict[str, bytes] = {}
        """The attachments that were shown, by their path in the site. The caller empties this as it writes them."""
        self._markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._markdown.validateLink = _is_harmless  # type: ignore[method-assign]
        rules: Any = self._markdown.renderer.rules  # type: ignore[attr-defined]
        rules.update(
            image=self._image, link_open=self._link, fence=_fence, heading_open=_heading, heading_close=_heading
        )

    def block(self, text: str, source: str) -> Markup:
        return Markup(self._markdown.render(_OUR_COMMENT.sub("", text), {"source": source}))

    @staticmethod
    def _target(address: str, env: Any) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(env["source"]), unquote(urlsplit(address).path)))

    def _link(self, tokens: Sequence[Token], index: int, _options: object, env: Any) -> str:
        address = str(tokens[index].attrs["href"])
        if urlsplit(address).scheme:
            return f'<a href="{escape(address)}" rel="noopener noreferrer">'
        page = self._pages.get(self._target(address, env))
        return f'<a href="../{escape(page)}">' if page else "<a>"

    def _image(self, tokens: Sequence[Token], index: int, _options: object, env: Any) -> str:
        address, description = str(tokens[index].attrs["src"]), tokens[index].content
        path = self._target(address, env)
        ours = not urlsplit(address).scheme and path.startswith(self._pack_dir) and not re.match(r"/|\.\./", path)
        if ours and "\0" not in path and (ending := _IMAGE.search(path)):
            for blob in read_files(self._tree, [path], _MOST_IMAGE_BYTES):
                if blob.whole:
                    name = f"images/{hashlib.sha256(blob.data).hexdigest()[:16]}{ending[0].lower()}"
                    self.images[name] = blob.data
                    return f'<img src="../{name}" alt="{escape(description)}">'
        return f"[image: {escape(description or address)}]"


def _is_harmless(url: str) -> bool:
    try:
        return urlsplit(url.strip()).scheme in ("", "http", "https", "mailto")
    except ValueError:
        return False


def _heading(tokens: Sequence[Token], index: int, *_: object) -> str:
    """The page has its own first two levels."""
    token = tokens[index]
    return f"<{'/' * (token.nesting < 0)}h{min(int(token.tag[1]) + 2, 6)}>"


def _fence(tokens: Sequence[Token], index: int, *_: object) -> str:
    token = tokens[index]
    code = f'<pre tabindex="0"><code>{escape(token.content)}</code></pre>'
    kind = next((word for word in token.info.lower().split()[:2] if word in ("bad", "good")), None)
    if kind is None:
        return code
    path = re.search(r"""\bpath=(?:"([^"]*)"|(\S+))""", token.info)
    caption = {"bad": "Breaks the rule", "good": "Follows the rule"}[kind] + (f": {path[1] or path[2]}" if path else "")
    return f'<figure class="{kind}"><figcaption>{escape(caption)}</figcaption>{code}</figure>'


def statement(text: str) -> Markup:
    """A statement is plain text, but for its code spans and its strong emphasis."""
    pieces = re.split(r"`([^`]+)`|\*\*([^*`]+)\*\*", text)
    tags = ("{}", "<code>{}</code>", "<strong>{}</strong>")
    return Markup("").join(Markup(tags[index % 3]).format(piece) for index, piece in enumerate(pieces) if piece)
