"""Changing a rule's file: only the fields that differ, and examples added at its end. All else keeps its bytes."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence

from flightrules.authoring.candidates import Example, whole_lines
from flightrules.authoring.render import field_line
from flightrules.model.records import Rule
from flightrules.model.text import decode, encode_like
from flightrules.pack.examples import examples_in
from flightrules.pack.fields import WRITTEN_RULE_FIELDS
from flightrules.pack.frontmatter import split


def rewritten(data: bytes, keys: Sequence[str | None], old: Rule, new: Rule) -> bytes:
    """`keys` has the key that starts on each line."""
    document, lines = split(data), decode(data).split("\n")
    end = document.first_line - 1 + len(document.header)
    changed = {key: field for key, field in WRITTEN_RULE_FIELDS.items() if field.of(old) != field.of(new)}
    wanted = {
        key: [field_line(field, new)] if field.of(new) or key == "waivable" else [] for key, field in changed.items()
    }
    header, current = [], None
    for number, line in enumerate(lines[:end]):
        starting = keys[number] if number < len(keys) else None
        current = starting or current
        if current not in changed or line.startswith("#") or not line.strip():
            header.append(line)
        elif starting:
            header += wanted.pop(starting)
    added = [line for listed in wanted.values() for line in listed]
    return encode_like("\n".join([*header, *added, *lines[end:]]), data)


def with_examples(data: bytes, bad: Sequence[Example], good: Sequence[Example]) -> bytes:
    blocks = [
        block for kind, listed in (("bad", bad), ("good", good)) for one in listed for block in _blocks(kind, one)
    ]
    text = decode(data)
    return encode_like("\n".join([whole_lines(text), *blocks]), data) if blocks else data


def _blocks(kind: str, example: Example) -> Iterator[str]:
    (path, text), *others = (example.after or {"example.txt": ""}).items()
    yield _fence(kind, path, example.message or text, " parents=2" if example.parents > 1 else "")
    yield from (_fence("and", path, text) for path, text in others if not example.message)
    yield from (_fence("before", path, text) for path, text in example.before.items())


def _fence(word: str, path: str, text: str, options: str = "") -> str:
    # Only tildes allow a backtick in the path.
    sign = "~" if "`" in path else "`"
    fence = sign * max(3, 1 + max(map(len, re.findall(f"{sign}+", text)), default=0))
    language = re.sub(r"\W", "", posixpath.splitext(path)[1]).replace("bad", "").replace("good", "") or "text"
    return f"{fence}{language} {word} path={shlex.quote(path)}{options}\n{whole_lines(text)}{fence}\n"


def without_scenarios(data: bytes, lines: Sequence[int]) -> bytes:
    """The blocks that open on these lines become plain examples."""
    text = decode(data).split("\n")
    for number in lines:
        text[number - 1] = re.sub(r"(```+|~~~+)(?:(?!(?:bad|good)\b)(\S+))?.*", r"\1\2", text[number - 1], flags=re.I)
    return encode_like("\n".join(text), data)


def without_blocks(data: bytes, lines: Collection[int]) -> bytes:
    """The examples that open on these lines are taken out, each with the blank line above it."""
    text = decode(data).split("\n")
    for example in reversed(examples_in(data)):
        if example.line in lines:
            start = example.line - 1
            del text[start - (not text[start - 1].strip()) : start + example.text.count("\n") + 2]
    return encode_like("\n".join(text), data)
