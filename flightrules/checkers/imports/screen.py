"""Which files could import a forbidden module, told from their text. Only those are parsed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from flightrules.checkers.imports.entries import Entries
from flightrules.checkers.imports.files import examined
from flightrules.checkers.imports.records import Language, Mentions, Reference, Resolver
from flightrules.checkers.side import Side
from flightrules.model.content import pieces
from flightrules.model.text import unix_lines
from flightrules.model.tree import Blob

_SHARE = 1500


class _Scan(NamedTuple):
    has_word: bool
    mentions: Mentions


@dataclass(frozen=True)
class _Scanner:
    language: Language
    words: frozenset[str]

    def __call__(self, blob: Blob) -> _Scan:
        if not blob.whole:
            return _Scan(True, Mentions((), [Reference("")]))
        return self.of_text(blob.path, unix_lines(b"".join(pieces(blob))).decode(errors="replace"))

    def of_text(self, path: str, text: str) -> _Scan:
        plain = unicodedata.normalize("NFKC", text) if self.words else ""  # As Python reads a name.
        words = map(re.escape, filter(plain.__contains__, self.words))
        has_word = any(re.search(rf"{word}\b(?<!\w{word})", plain) for word in words)
        return _Scan(has_word, self.language.mentions(path, text))


class Screen:
    def __init__(self, language: Language, resolver: Resolver, entries: Entries) -> None:
        self._resolver, self._entries = resolver, entries
        self._scanner = _Scanner(language, frozenset(resolver.words()))
        self._seen: set[str] = set()
        self._leaking: set[str] = set()
        self._barrels_of: dict[str, list[str]] = defaultdict(list)

    def suspects(self, side: Side) -> list[str]:
        suspects, imported = [], {}
        for path, scan in examined(side, self._scanner, _SHARE).items():
            is_suspect, files = self._follow(path, scan.has_word, scan.mentions.imported)
            if is_suspect:
                suspects.append(path)
            elif files:
                imported[path] = files
        leaking = self.leaking({file for files in imported.values() for file in files})
        return suspects + [path for path, files in imported.items() if not leaking.isdisjoint(files)]

    def could_match(self, path: str, text: str) -> bool:
        """Of a part of a file."""
        scan = self._scanner.of_text(path, text)
        is_suspect, files = self._follow(path, scan.has_word, scan.mentions.imported)
        return is_suspect or bool(self.leaking(files))

    def leaking(self, paths: Collection[str]) -> set[str]:
        """Those of the files that could pass on a name from a forbidden module."""
        unseen = {path for path in paths if path not in self._seen}
        while unseen:
            self._seen |= unseen
            scans = examined(self._resolver.files.aside(unseen), self._scanner, _SHARE)
            leaks, unseen = list(unseen - scans.keys()), set()
            for path, (has_word, (_, passed_on)) in scans.items():
                is_suspect, files = self._follow(path, has_word and bool(passed_on), passed_on)
                if is_suspect or not self._leaking.isdisjoint(files):
                    leaks.append(path)
                    continue
                unseen |= files - self._seen
                for file in files:
                    self._barrels_of[file].append(path)
            while leaks:
                self._leaking.add(leak := leaks.pop())
                leaks += self._barrels_of.pop(leak, ())
        return self._leaking.intersection(paths)

    def _follow(self, path: str, has_word: bool, references: Iterable[Reference]) -> tuple[bool, set[str]]:
        """Whether any of the references could be forbidden, or else the files that they lead to."""
        files: set[str] = set()
        for reference in () if has_word else references:
            target = self._resolver.resolve(path, reference)
            if target.doubt or self._entries.may_cover(target):
                return True, set()
            files.update(file for file, _ in target.files)
        return has_word, files
