"""From the bytes of one Markdown file to an RFC or a rule."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from flightrules.model.problem import Problem, Refused
from flightrules.model.text import UNSAFE, decode, shorten, unix_lines
from flightrules.pack.fields import Field, unknown_key_fix
from flightrules.pack.value_grammar import read_value

Record = TypeVar("Record")

_OPENING = re.compile(r"\s*?^---[^\S\n]*\n", re.MULTILINE)
_CLOSING = re.compile(r"\n---[^\S\n]*(?:\n|\Z)")
_KEY = re.compile(r"""["']?([A-Za-z][\w-]*)["']?[^\S\n]*:(.*)""")
_CONFLICT = re.compile(r"^(?:<{7}|={7}|>{7})(?: |$)", re.MULTILINE)


class Document(NamedTuple):
    first_line: int
    """The number of the first line after the opening fence."""
    header: list[str]
    body: str


def has_frontmatter(data: bytes) -> bool:
    return bool(_OPENING.match(unix_lines(data).decode(errors="replace")))


def split(data: bytes) -> Document:
    text = decode(data)
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end() - 1)
    if opening and closing:
        header = text[opening.end() : closing.start()].split("\n")
        return Document(opening[0].count("\n") + 1, header, text[closing.end() :])
    if marker := _CONFLICT.search(text):
        raise Refused(_conflict(text.count("\n", 0, marker.start()) + 1))
    if "\0" in text:
        raise Refused(Problem("not-utf8", "the file has NUL bytes, as UTF-16 does", line=1, fix="save it as UTF-8"))
    if opening:
        raise Refused(Problem("bad-frontmatter", "the frontmatter is never closed", line=1, fix="end it with `---`"))
    fix = "start the file with `---`, then its fields, then `---`"
    raise Refused(Problem("bad-frontmatter", "the file does not start with frontmatter", line=1, fix=fix))


def _conflict(line: int) -> Problem:
    return Problem("conflict-marker", "the file has a merge conflict marker", line=line, fix="finish the merge")


class Reader(Generic[Record]):
    """Reads one kind of record. Most lines recur from file to file, so each distinct line is validated once."""

    def __init__(self, build: Callable[..., Record], fields: Mapping[str, Field]) -> None:
        self._build, self._fields = build, fields
        self._required = {field.attribute for field in fields.values() if field.required}
        self._keys = {field.attribute: key for key, field in fields.items()}
        self._known_lines: dict[str, tuple[str, Any]] = {}
        self._layouts: dict[tuple[Any, ...], tuple[str | None, ...]] = {}

    def read(self, data: bytes) -> tuple[Record, tuple[str | None, ...]]:
        """The record, and the key on each line of the file. Raises Refused with every problem, but no file name."""
        document = split(data)
        known = self._known_lines.get
        pairs = [known(line) or self._learn(line) for line in document.header]
        values = dict(pairs)
        # Anything but one valid, distinct field a line takes the long way, which explains what it finds.
        if "" in values or len(values) != len(pairs) or not self._required <= values.keys():
            return self._read_entries(document)
        shape = (document.first_line, *values)
        if shape not in self._layouts:
            self._layouts[shape] = (None,) * (document.first_line - 1) + tuple(map(self._keys.get, values))
        return self._build(**values), self._layouts[shape]

    def _learn(self, line: str) -> tuple[str, Any]:
        key, _, text = line.partition(": ")
        try:
            value = self._value(self._fields[key], text, [])
        except (KeyError, ValueError):
            value = None
        if value is None:
            return "", None
        pair = self._fields[key].attribute, value
        if key not in ("id", "statement"):
            self._known_lines[line] = pair
        return pair

    def _value(self, field: Field, first: str, more: list[str]) -> Any:
        """A field's value, or None where it was left empty."""
        first, more = first.strip(), [line.strip() for line in more]
        written = read_value(field.shape, first, more)
        if written is None:
            return field.parse([]) if field.shape == "list" and field.required else None
        if found := UNSAFE.search(written if isinstance(written, str) else "".join(written)):
            raise ValueError(f"has the control character U+{ord(found[0]):04X}; remove it")
        return field.parse(written)

    def _read_entries(self, document: Document) -> tuple[Record, tuple[str | None, ...]]:
        problems: list[Problem] = []
        values: dict[str, Any] = {}
        lines: dict[str, int] = {}
        misspelt = set()
        for line, key, first, more in self._entries(document, problems):
            field = self._fields.get(key)
            if field is None:
                fix = unknown_key_fix(key, self._fields)
                misspelt.add(fix)
                problems.append(Problem("unknown-field", f"`{key}` is not a field", line=line, field=key, fix=fix))
            elif lines.setdefault(key, line) != line:
                message = f"`{key}` is set on line {lines[key]} and again on line {line}"
                problems.append(Problem("duplicate-field", message, line=line, field=key, fix="keep one"))
            else:
                try:
                    if (value := self._value(field, first, more)) is not None:
                        values[field.attribute] = value
                    elif field.required:
                        raise ValueError("is blank; give it a value")
                except ValueError as error:
                    problems.append(invalid_value(key, error, line))
        for key, field in self._fields.items():
            if field.required and key not in lines and f"did you mean `{key}`?" not in misspelt:
                fix = f"add a line `{key}: ...`"
                problems.append(Problem("missing-field", f"`{key}` is missing", line=1, field=key, fix=fix))
        if problems:
            raise Refused(*problems)
        keys = {line: key for key, line in lines.items()}
        return self._build(**values), tuple(map(keys.get, range(1, max(keys) + 1)))

    def _entries(self, document: Document, problems: list[Problem]) -> list[tuple[int, str, str, list[str]]]:
        """Each key with its line number, the text after its colon, and the lines that continue it."""
        entries: list[tuple[int, str, str, list[str]]] = []
        for number, line in enumerate(document.header, document.first_line):
            if _CONFLICT.match(line):
                raise Refused(_conflict(number))
            text = line.strip()
            if not text or line[0] == "#":
                continue
            found = _KEY.fullmatch(text)
            key = found[1].lower() if found else ""
            if found and not line[0].isspace():
                entries.append((number, key, found[2], []))
            elif key in self._fields:
                # Taken as wrapped text, a slip of the space bar would drop a rule's scope into its statement.
                message = f"`{key}` is indented"
                problems.append(Problem("bad-frontmatter", message, line=number, field=key, fix="unindent it"))
                entries.append((number, key, found[2] if found else "", []))
            elif entries and (line[0].isspace() or line[0] in "-]"):
                entries[-1][3].append(line)
            elif text[0] != "#":
                message, fix = f"`{shorten(text, 60)}` is not `key: value`", "indent it if it continues the line above"
                problems.append(Problem("bad-frontmatter", message, line=number, fix=fix))
        return entries


def invalid_value(key: str, error: ValueError, line: int | None, file: str | None = None) -> Problem:
    """Parsers word their errors as `what is wrong; how to mend it`."""
    cause, separator, fix = str(error).rpartition("; ")
    message = f"`{key}`{':' if str(error).startswith(('`', 'every', 'a path')) else ''} {cause if separator else fix}"
    return Problem("invalid-value", shorten(message, 400), file, line, key, fix=fix if separator else None)
