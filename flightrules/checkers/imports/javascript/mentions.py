"""What the text of a JavaScript or TypeScript file may import."""

import re

from flightrules.checkers.imports.records import Mentions, Reference
from flightrules.checkers.imports.source import WORD, unescaped

# A comment before a specifier ends in a slash or a line break.
_SPECIFIER = re.compile(
    r"""(?:from|import|require|[/\n]|[.>](?=\())[^\S\n]*+\(?[^\S\n]*+(?=(["'`])((?:\\\n|(?!\1).){1,1000}+)\1)"""
)
_EXPORTED = re.compile(
    r"export\s*(?:type\s*)?(\*|/|\{[^}]*+)"
    r"|export(?:\s+default\s|\s*=|\s+(?:const|let|var)\s[^=\n]{1,300}=)\s*([\w$]++)(?![ \t]*[(\w])"
    r"|exports(?:\.[\w$]+)?\s*=\s*(\{[^}]*+|[\w$]+)"
)
_IMPORTING = re.compile(r"""from\s*["'/]|require\s*\(""")
_NO_NAMES = frozenset(["as", "type", "default"])


def mentions(path: str, text: str) -> Mentions:
    if "import" not in text and "require" not in text and "export" not in text:
        return Mentions()
    references = {Reference(unescaped(literal)) for _, literal in _SPECIFIER.findall(text)}
    return Mentions(references, references if references and _may_re_export(text) else ())


def _may_re_export(text: str) -> bool:
    """An imported name is written before its specifier, so one that first appears after the last is the file's own."""
    exported = " ".join("".join(groups).removeprefix("{") for groups in _EXPORTED.findall(text))
    if not exported or re.search(r"[*/{]", exported):
        return bool(exported)
    end = max((importing.end() for importing in _IMPORTING.finditer(text)), default=0)
    return not _NO_NAMES.issuperset({*WORD.findall(exported)}.intersection(WORD.findall(text, 0, end))) or (
        "default" in exported
    )
