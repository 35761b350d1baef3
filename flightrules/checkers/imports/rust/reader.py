"""The paths in a Rust file. They are read from its tokens, since a macro's arguments have no tree.

A reference starts with `crate`, with `self` and any number of `super`, or with nothing for another crate.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flightrules.checkers.imports.records import EVERY_NAME, Export, Import, Members, Mentions, Module, Reference, Use
from flightrules.checkers.imports.source import MOST_MEMBERS, Uses, code_of, with_arguments
from flightrules.syntax.parsed import Parsed

_NAME = r"(?:r\#)?\w++"
_PATH = rf"(?:::\s*+)?{_NAME}(?:\s*+::\s*+{_NAME})*+"
_KEYWORD = r"(?:as|break|const|dyn|else|for|if|impl|in|let|match|mut|pub|return|type|where|while)\b"
_ITEM = re.compile(
    rf"""(?P<public> \bpub\b \s*+ (?: \([\w\s:]*+\) \s*+ )? )?
    \b(?: (?P<use> use | extern\s+crate )\b (?= (?P<tree> (?: (?!\b(?:use|extern)\b) [\w\s:{{}},*\#$] )*+ ) ; )
        | mod\s+ (?P<module> {_NAME} ) \s*+ (?P<body> \{{ )? )
    | (?P<brace> [{{}}] )
    | (?P<path> (?: (?<![\w>])::\s*+ | \b(?<!::)(?!{_KEYWORD}) ) {_NAME} (?: \s*+::\s*+ {_NAME} )++ )""",
    re.VERBOSE,
)
_IN_TREE = re.compile(rf"as\s+(?P<alias>{_NAME})|(?P<path>{_PATH})|[{{}},*]")
_DEFINED = re.compile(
    r"(?m)^pub\b[^{;=\n]{0,80}?\b(?:fn|struct|enum|union|trait|type|mod|const(?!\s+fn)|static) +(\w+)"
)
_COMMENT = re.compile(r"""('\\?"'|"(?:[^"\\]|\\[\s\S])*+"?)|//.*|/\*[\s\S]*?(?:\*/|\Z)""")
_PLAIN = re.compile(r"(?<![\w.:])[^\W\d]\w*+(?!\s*::\s*\w)")
_MOST_NESTING = 32
_ANCHORS = ("", "crate", "self", "super")


class _Path(NamedTuple):
    """As it is written. It starts with an empty segment if it starts with `::`."""

    segments: Members
    start: int
    end: int
    below: list["_Path"]
    bound: str = ""
    """The name that a `use` gives it."""


class _Item(NamedTuple):
    path: _Path
    inline: Members
    """The modules around it that are written in this file."""
    is_use: bool = False
    is_public: bool = False
    is_in_block: bool = False


def _segments(text: str) -> Members:
    return tuple(segment.strip().removeprefix("r#") for segment in text.split("::")[:MOST_MEMBERS])


def _use_tree(tokens: Iterator[re.Match[str]], prefix: Members, depth: int = 0) -> list[_Path]:
    """`a::b::c` is read as `a::b::{c}`, so that a finding is on the name however it is written."""
    paths: list[_Path] = []
    last: re.Match[str] | None = None
    alias = ""
    for token in tokens:
        if token["path"]:
            last = token
        elif token["alias"]:
            alias = token["alias"].removeprefix("r#")
        elif token[0] in "{*":
            if depth > _MOST_NESTING:
                raise RecursionError
            above = prefix + (_segments(last[0]) if last else ())
            glob = [_Path(above, *token.span(), [], EVERY_NAME)]
            below = _use_tree(tokens, above, depth + 1) if token[0] == "{" else glob
            paths += [_Path(above, *last.span(), below)] if last else below
            last = None
        else:
            paths += [_leaf(last, prefix, alias)] if last else []
            last, alias = None, ""
            if token[0] == "}":
                break
    return [*paths, _leaf(last, prefix, alias)] if last else paths


def _leaf(written: re.Match[str], prefix: Members, alias: str) -> _Path:
    segments, (start, end) = prefix + _segments(written[0]), written.span()
    whole = segments[:-1] if segments[-1] == "self" and len(segments) > 1 else segments
    head, _, tail = written[0].rpartition("::")
    leaf = _Path(whole, end - len(tail.lstrip()), end, [], alias or whole[-1])
    return _Path(segments[:-1], start, start + len(head.rstrip()), [leaf]) if head else leaf


def _items(code: str) -> tuple[list[_Item], set[tuple[Members, str]]]:
    """Also the modules that are declared, each with those around it."""
    items, modules, done = [], set(), 0
    inline: Members = ()
    braces: list[Members | None] = []  # For a module's brace, the modules outside it.
    for found in _ITEM.finditer(code):
        if found.start() < done:
            continue
        if found["use"]:
            done, prefix = found.end("tree"), () if found["use"] == "use" else ("",)
            is_in_block = bool(braces) and braces[-1] is None
            for path in _use_tree(_IN_TREE.finditer(code, *found.span("tree")), prefix):
                items.append(_Item(path, inline, True, bool(found["public"]), is_in_block))
        elif found["module"]:
            modules.add((inline, name := found["module"].removeprefix("r#")))
            if found["body"]:
                braces.append(inline)
                inline = (*inline, name)[:MOST_MEMBERS]
        elif found["brace"] == "{":
            braces.append(None)
        elif found["brace"] and braces and (outside := braces.pop()) is not None:
            inline = outside
        elif found["path"]:
            items.append(_Item(_Path(_segments(found["path"]), *with_arguments(code, *found.span()), []), inline))
    return items, modules


def _flattened(paths: Iterable[_Path]) -> Iterator[_Path]:
    for path in paths:
        yield path
        yield from _flattened(path.below)


class _Reader:
    def __init__(self, code: str) -> None:
        self._items, self._modules = _items(code)
        # `use anyhow::anyhow` names a macro, and leaves the crate's name as it was.
        self._aliases = {
            (item.inline, path.bound): path.segments
            for item in self._items
            for path in _flattened([item.path])
            if not item.is_in_block and path.bound and next(filter(None, path.segments), "") != path.bound
        }
        # A glob can bring in a plain name too, and one `use` can go on from another.
        paths = [path for item in self._items for path in _flattened([item.path]) if path.segments and not path.below]
        written = [Use(path.segments, [(path.start, path.end)]) for path in paths if path.segments[0] not in _ANCHORS]
        if any(path.bound == EVERY_NAME for item in self._items for path in _flattened([item.path])):
            written += [Use((word[0],), [word.span()]) for word in _PLAIN.finditer(code)]
        self._uses = Uses(code, written)

    def imports(self) -> list[Import]:
        return [
            self._import(item.path, item.inline)
            for item in self._items
            if (item.inline, "".join(item.path.segments[:1])) not in self._aliases
        ]

    def exports(self) -> list[Export]:
        public = [item for item in self._items if item.is_public and not item.inline]
        paths = _flattened(item.path for item in public)
        return [Export(path.bound, self._reference(self._unaliased(path.segments), ())) for path in paths if path.bound]

    def _unaliased(self, segments: Members) -> Members:
        return self._aliases.get(((), segments[0]), segments[:1]) + segments[1:] if segments else ()

    def _import(self, path: _Path, inline: Members) -> Import:
        names = [self._import(below, inline) for below in path.below]
        imported = Import(self._reference(path.segments, inline), path.start, path.end, names)
        if path.bound == EVERY_NAME:
            return imported._replace(uses=self._uses.every, kind="wildcard")
        return imported._replace(uses=self._uses.through(path.bound), kind="name") if path.bound else imported

    def _reference(self, segments: Members, inline: Members) -> Reference:
        first = segments[0] if segments else ""
        if first == "crate" or segments[:2] == ("", "self"):
            return Reference("crate", segments[1 if first else 2 :])
        if first not in ("self", "super") and (inline, first) not in self._modules:
            return Reference("", segments if first else segments[1:])
        ups = segments.count("super")
        members = tuple(segment for segment in segments if segment not in ("self", "super"))
        return Reference("self" + "::super" * (ups - len(inline)), inline[: max(len(inline) - ups, 0)] + members)


def read(parsed: Parsed) -> Module:
    code = code_of(parsed)
    reader = _Reader(code)
    return Module(reader.imports(), reader.exports(), set(_DEFINED.findall(code)), set(re.findall(r"\w+", code)))


def mentions(path: str, text: str) -> Mentions:
    try:
        reader = _Reader(_COMMENT.sub(lambda found: found[1] or " ", text))
    except RecursionError:
        return Mentions()
    references: set[Reference] = set()
    pending = reader.imports()
    for imported in pending:
        pending += imported.names
        references.add(imported.reference)
        references.update(imported.reference.plus(members) for members, _ in imported.uses if len(members) > 1)
    return Mentions(references, [export.reference for export in reader.exports()])
