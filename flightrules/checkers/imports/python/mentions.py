"""What a Python file's text may import."""

import re
import unicodedata

from flightrules.checkers.imports.records import Mentions, Reference
from flightrules.checkers.imports.source import members_of, unescaped

_FROM = re.compile(r"from\b(?P<module>[\w. \t]{1,500}?)\bimport\b[ \t]*(?P<names>\((?:[^()#]++|#.*)*+|[^\n;#]*)")
_PLAIN = re.compile(r"import[ \t]([\w., \t]+)")
_DYNAMIC = re.compile(r"""["'](?=([\w.\\]++)["'])""")
_DEFINITION = re.compile(r"\n(?:def|class|async)\s")
_RE_EXPORT = re.compile(r"\*|\b(\w+)\s+as\s+\1\b")


def reference_to(dotted: str) -> Reference:
    name = "".join(unicodedata.normalize("NFKC", dotted).split())
    return Reference("." * (len(name) - len(name.lstrip("."))), members_of(name))


def is_barrel(path: str, text: str) -> bool:
    """Any module's imports can be imported from it, but only these mean theirs to be."""
    if path.rpartition("/")[2].startswith("__init__.") or "__all__" in text or not _DEFINITION.search("\n" + text):
        return True
    return any(_RE_EXPORT.search(statement["names"]) for statement in _FROM.finditer(text))


def mentions(path: str, text: str) -> Mentions:
    joined, references = text.replace("\\\n", " "), set()
    for module, names in _FROM.findall(joined):
        references.add(reference := reference_to(module))
        references.update(reference.plus([name]) for name in re.findall(r"\w+", re.sub("#.*", "", names)))
    for names in _PLAIN.findall(joined):
        for name in names.split(","):
            members = reference_to(re.split(r"\bas\b", name)[0]).members
            references.update(Reference("", members[: count + 1]) for count in range(len(members)))
    passed_on = list(references) if is_barrel(path, text) else []
    if "import_module" in text or "__import__" in text:
        references.update(reference_to(unescaped(name)) for name in _DYNAMIC.findall(text))
    return Mentions(references, passed_on)
