"""One glob, taken apart so that most questions about it need no regular expression."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

MAX_ALTERNATIVES = 256
MAX_STARS = 8
MAX_BRACES = 32

_PLAIN = r"(?:\\.|[^*?\[\\])*"
_HEAD = re.compile(_PLAIN, re.DOTALL)
_TAIL = re.compile(r"[^*?\]\\]*\Z")
_MAGIC = re.compile(r"[*?\[\\]")
_DOUBLED = re.compile(r"(?<![^/])\*\*/(?=\*\*(?:/|\Z))")
_EXTENSION = re.compile(r".\.[0-9]*[A-Za-z][A-Za-z0-9]*\Z")


class Part(NamedTuple):
    """One segment of a glob, with the literal text that every name it matches starts and ends with."""

    text: str
    head: str
    tail: str
    literal: bool

    def matches(self, name: str) -> bool:
        if self.literal:
            return name == self.head
        if not (name.startswith(self.head) and name.endswith(self.tail)):
            return False
        if self.text == f"{self.head}*{self.tail}":
            return len(name) >= len(self.text) - 1
        return bool(_regex(self.text)(name))

    def could_meet(self, other: "Part") -> bool:
        """False only if no name matches both."""
        if self.literal and other.literal:
            return self.head == other.head
        if self.literal or other.literal:
            return other.matches(self.head) if self.literal else self.matches(other.head)
        heads = self.head.startswith(other.head) or other.head.startswith(self.head)
        return heads and (self.tail.endswith(other.tail) or other.tail.endswith(self.tail))


ANY_DEPTH = Part("**", "", "", literal=False)


class Glob(NamedTuple):
    """A pattern with no braces, anchored at the root."""

    parts: tuple[Part, ...]
    prefix: str
    """The literal segments that open it. Unless they are all of it, this is empty or ends in `/`."""
    rest: str
    """The pattern after the prefix; empty for a plain path."""
    below: bool
    """Whether it also matches what lies below a match."""

    @property
    def telling_text(self) -> str:
        """Literal text that every match holds after the prefix, and that few other paths are likely to."""
        parts = self.parts[self.prefix.count("/") :]
        texts = [text for part in parts for text in (part.head, part.tail)]
        plain = (part.text for part in parts if "[" not in part.text and "\\" not in part.text)
        texts += [text for pattern in plain for text in re.split(r"[*?]", pattern)]
        return max(texts, key=lambda text: (bool(text) and not re.fullmatch(r"\.\w+", text), len(text)))

    def matches(self, path: str) -> bool:
        if not path.startswith(self.prefix):
            return False
        remainder = path[len(self.prefix) :]
        if not self.rest:
            return not remainder or (self.below and remainder[0] == "/")
        ending = self.parts[-1].tail
        if not (ending in remainder if self.below else remainder.endswith(ending)):
            return False
        if self.rest == "**/*" + ending and remainder.endswith(ending):
            return True  # The commonest glob of all needs no walk over the segments.
        return self.rest == "**" or _fits(self.parts, path.split("/"), self.below)

    def could_meet(self, other: "Glob") -> bool:
        """False only if no path matches both."""
        if not (self.prefix.startswith(other.prefix) or other.prefix.startswith(self.prefix)):
            return False
        return _parts_meet(self.parts + (ANY_DEPTH,) * self.below, other.parts + (ANY_DEPTH,) * other.below)


def regex_source(pattern: str, below: bool) -> str:
    from wcmatch import glob

    patterns = [pattern, pattern + "/**"] if below else [pattern]
    regexes, _ = glob.translate(patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE)
    return "|".join(regexes)


@lru_cache(maxsize=4096)
def _regex(segment: str) -> Callable[[str], object]:
    return re.compile(regex_source(segment, below=False)).match


def _fits(parts: Sequence[Part], names: Sequence[str], below: bool) -> bool:
    """Match a segment at a time. Compiling each whole glob would cost more than loading its rule ten times over."""
    part = name = 0
    retry = None  # Where to go on from if the last `**` has to take one more folder.
    while name < len(names):
        if part == len(parts) and below:
            return True
        if part < len(parts) and parts[part] is ANY_DEPTH:
            if (part := part + 1) == len(parts):
                return True
            retry = part, name + 1
        elif part < len(parts) and parts[part].matches(names[name]):
            part, name = part + 1, name + 1
        elif retry:
            (part, name), retry = retry, (retry[0], retry[1] + 1)
        else:
            return False
    return part == len(parts)


def _parts_meet(ours: Sequence[Part], theirs: Sequence[Part]) -> bool:
    """Walk both patterns over one imagined path, a segment at a time."""
    end = (len(ours), len(theirs))
    seen: set[tuple[int, int]] = set()
    pending = [(0, 0)]
    while pending:
        i, j = state = pending.pop()
        if state == end:
            return True
        if state in seen:
            continue
        seen.add(state)
        mine, other = ours[i] if i < end[0] else None, theirs[j] if j < end[1] else None
        if mine is ANY_DEPTH or other is ANY_DEPTH:
            pending += [(i + 1, j)] * (mine is not None) + [(i, j + 1)] * (other is not None)
        elif mine and other and mine.could_meet(other):
            pending.append((i + 1, j + 1))
    return False


@lru_cache(maxsize=16384)
def _part(text: str) -> Part:
    if text == "**":
        return ANY_DEPTH
    if not _MAGIC.search(text):
        return Part(text, text, text, literal=True)
    plain = _HEAD.match(text)[0]  # type: ignore[index]  # The pattern matches the empty string.
    head = re.sub(r"\\(.)", r"\1", plain)
    if plain == text:
        return Part(text, head, head, literal=True)
    return Part(text, head, _TAIL.search(text)[0], literal=False)  # type: ignore[index]


def _glob(parts: tuple[Part, ...], below: bool) -> Glob:
    prefix = ""
    for index, part in enumerate(parts):
        if not part.literal:
            return Glob(parts, prefix, "/".join([later.text for later in parts[index:]]), below)
        prefix += part.head + "/"
    return Glob(parts, prefix[:-1], "", below)


def plain_path(path: str, below: bool) -> Glob:
    return Glob(tuple([Part(name, name, name, True) for name in path.split("/")]), path, "", below)


def exactly(pattern: str) -> Glob:
    """A pattern with no braces, which matches a file and never what lies below it."""
    return _glob(tuple(map(_part, _DOUBLED.sub("", pattern).split("/"))), below=False)


def is_glob(entry: str) -> bool:
    return "*" in entry or "?" in entry or "[" in entry or "{" in entry


def names_a_file(entry: str) -> bool:
    """Whether the last segment ends in a file extension. `.github` does not."""
    return bool(_EXTENSION.search(entry.rpartition("/")[2]))


def expand_braces(entry: str) -> list[str]:
    if "{" not in entry:
        return [entry]
    import bracex

    try:
        return bracex.expand(entry, keep_escapes=True, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise ValueError(f"`{entry}` has more than {MAX_ALTERNATIVES} alternatives; split it up") from None


def _readings(segment: str) -> list[Part]:
    """`[id]` is a character class, and also what many web frameworks call a folder."""
    if "[" not in segment:
        return [_part(segment)]
    return [_part(segment), _part(re.sub(r"(?<!\\)([\[\]])", r"\\\1", segment))]


def alternatives(entry: str) -> list[Glob]:
    """The globs that together match what an anchored entry does."""
    found = []
    for pattern in expand_braces(entry):
        readings = [_readings(segment) for segment in _DOUBLED.sub("", pattern).split("/") if segment]
        if readings:
            below = not names_a_file(pattern)
            found += [_glob(parts, below) for parts in itertools.product(*readings)]
    return found


def check_glob(entry: str) -> None:
    """Raise ValueError for an entry that would be misread, or slow to match."""
    if "\\" in entry and re.search(r"\\(?![\[\]{}])", entry):
        raise ValueError(f"`{entry}` has a backslash; separate folders with /")
    if len(entry) > 1024:
        raise ValueError("a path or glob is longer than 1,024 characters; shorten it")
    if entry.count("*") + entry.count(",") + entry.count("[") + entry.count("{") <= 6 and ".." not in entry:
        return
    if entry.count("{") > MAX_BRACES:
        raise ValueError(f"a path or glob has more than {MAX_BRACES} braces; simplify it")
    total = 0
    for pattern in expand_braces(entry):
        total += 2 ** sum("[" in segment for segment in pattern.split("/"))
        if len(re.findall(r"\*+", pattern)) > MAX_STARS:
            raise ValueError(f"`{entry}` has more than {MAX_STARS} wildcards; simplify it")
    if total > MAX_ALTERNATIVES:
        raise ValueError(f"`{entry}` has more than {MAX_ALTERNATIVES} alternatives; split it up")
