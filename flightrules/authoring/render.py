"""New RFC and rule files, in the grammar that kranz reads too."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from itertools import count

from flightrules.model.records import Rfc, Rule
from flightrules.pack.fields import RFC_FIELDS, WRITTEN_RULE_FIELDS, Field


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _text(text: str) -> str:
    """Bare only where YAML would read the same, so that editors and GitHub's preview are content too."""
    return _quoted(text) if re.search(r"""^[^\w(]|: | #|:$|\s$""", text) else text


def _value(field: Field, value: object) -> str:
    if isinstance(value, tuple):
        items = [item if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_./-]*", item) else _quoted(item) for item in value]
        return f"[{', '.join(items)}]"
    if isinstance(value, bool):
        return str(value).lower()
    if field.shape == "literal" and _text(str(value)) != value:
        return "'" + str(value).replace("'", "''") + "'"
    return _text(str(value))


def field_line(field: Field, record: Rfc | Rule) -> str:
    return f"{field.key}: {_value(field, field.of(record))}"


def render(record: Rfc | Rule, body: str) -> bytes:
    fields: Mapping[str, Field] = WRITTEN_RULE_FIELDS if isinstance(record, Rule) else RFC_FIELDS
    written = [field for field in fields.values() if field.required or field.of(record) or field.key == "waivable"]
    lines = [field_line(field, record) for field in written]
    return "\n".join(["---", *lines, "---", "", body.strip(), ""]).encode(errors="replace")


def slug(text: str, most: int = 40) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:most].strip("-") or "rules"


def unused(name: str, taken: Container[str]) -> str:
    return next(candidate for n in count(1) if (candidate := name if n == 1 else f"{name}-{n}") not in taken)


class Numbering:
    """Hands out IDs after the highest one taken, so that none is ever reused, even in another letter case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._highest: dict[str, int] = {}
        for name in taken:
            prefix, _, number = name.upper().rpartition("-")
            if number.isdigit() and len(number) < 18:
                self._highest[prefix] = max(self._highest.get(prefix, 0), int(number))

    def next(self, prefix: str) -> str:
        number = self._highest[prefix.upper()] = self._highest.get(prefix.upper(), 0) + 1
        return f"{prefix}-{number:03}"
