"""The RFCs and rules below a pack's root. No file that could be a rule is ever passed over."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rfc, Rule, Source, make_rule
from flightrules.model.tree import KIND_NAMES, Blob, Entry, Tree
from flightrules.pack.fields import RFC_FIELDS, WRITTEN_RULE_FIELDS
from flightrules.pack.frontmatter import Reader, has_frontmatter

MAX_FILE_BYTES = 2**20
MAX_RULES = 50_000
MAX_FILES = 150_000
MAX_TOTAL_BYTES = 256 * 2**20

_RULE_PATH = re.compile(r"[^./][^/]*/rules/(?!(?i:readme)\.md\Z)[^./][^/]*\.md")
_LAYOUT = "RFCs go in <folder>/rfc.md and rules in <folder>/rules/<name>.md"


class _Parsed(NamedTuple):
    record: Rfc | Rule | None
    keys: tuple[str | None, ...]
    problems: tuple[Problem, ...]
    size: int


class Corpus(NamedTuple):
    rfcs: dict[str, Rfc]
    rules: dict[str, Rule]
    sources: dict[str, Source]
    problems: list[Problem]


def not_regular(path: str, entry: Entry) -> Problem:
    message = f"this is {KIND_NAMES[entry.mode]}, which a pack never follows or reads"
    return Problem("not-regular-file", message, path, fix="put the real file or folder here, or remove it")


def too_large(blob: Blob) -> Problem:
    message = f"the file has {blob.size:,} bytes, and the limit is 1 MiB"
    return Problem("limit-exceeded", message, blob.path, fix="move the bulk to an attachment, and link to it")


def _kind(relative: str) -> str:
    """`rule`, `rfc`, `readme`, `prose` (fine unless it has frontmatter), `stray`, `attachment` or `hidden`."""
    if _RULE_PATH.fullmatch(relative):
        return "rule"
    parts = relative.split("/")
    if any(part.startswith(".") for part in parts) or relative.endswith("~"):
        return "hidden"
    if parts[1:] == ["rfc.md"]:
        return "rfc"
    if parts[-1].lower() == "readme.md":
        return "readme" if parts[1:-1] == ["rules"] else "prose"
    if parts[1:2] == ["rules"]:
        return "stray"
    return "prose" if relative.lower().endswith((".md", ".markdown", ".mdx", ".mdc")) else "attachment"


class CorpusReader:
    """Remembers each file by its content, so one that is the same in two trees is read and parsed once."""

    def __init__(self) -> None:
        self._rfcs, self._rules = Reader(Rfc, RFC_FIELDS), Reader(make_rule, WRITTEN_RULE_FIELDS)
        self._parsed: dict[str, dict[str, _Parsed]] = {kind: {} for kind in ("rule", "rfc", "prose", "readme")}

    def read(self, tree: Tree, root: str) -> Corpus:
        corpus = Corpus({}, {}, {}, [])
        try:
            entries = tree.entries(root)
            kinds = self._classify(root, entries, corpus.problems)
            files = self._parse(tree, root, entries, kinds)
        except Refused as refusal:
            corpus.problems.extend(refusal.problems)
            return corpus
        found: dict[str, Rfc | Rule] = {}
        sources, repeated = corpus.sources, set()
        for path in sorted(files):
            record, keys, problems, _ = files[path]
            if problems:
                corpus.problems.extend(problem._replace(file=path) for problem in problems)
            elif record and record.id in found:
                repeated.add(record.id)
                corpus.problems.append(_repeated(record.id, Source(path, keys), sources[record.id]))
            elif record:
                found[record.id], sources[record.id] = record, Source(path, keys)
        for name in sorted(found):
            # Neither of two files with one ID is the real one, so the pack holds neither.
            if name not in repeated:
                record = found[name]
                if isinstance(record, Rule):
                    corpus.rules[name] = record
                else:
                    corpus.rfcs[name] = record
        return corpus

    def _classify(self, root: str, entries: Mapping[str, Entry], problems: list[Problem]) -> dict[str, str]:
        if len(entries) > MAX_FILES:
            raise _over_limit(root, f"{len(entries):,} files, and the limit is {MAX_FILES:,}")
        kinds, start = {}, len(root) + 1
        for path, entry in entries.items():
            kind = _kind(path[start:])
            if entry.mode in KIND_NAMES and kind != "hidden":
                problems.append(not_regular(path, entry))
            elif path == root:
                problems.append(Problem("misplaced-file", "the root is a file, not a folder", path, fix=_LAYOUT))
            elif kind == "stray":
                problems.append(Problem("misplaced-file", "only rules may lie in rules/", path, fix=_LAYOUT))
            elif kind in self._parsed:
                kinds[path] = kind
        if (rules := list(kinds.values()).count("rule")) > MAX_RULES:
            raise _over_limit(root, f"{rules:,} rules, and the limit is {MAX_RULES:,}")
        return kinds

    def _parse(self, tree: Tree, root: str, entries: Mapping[str, Entry], kinds: dict[str, str]) -> dict[str, _Parsed]:
        files, unread, total = {}, {}, 0
        for path, kind in kinds.items():
            if known := self._parsed[kind].get(entries[path].oid):
                files[path] = known
                total += known.size
            else:
                unread[path] = entries[path]
        for blob in tree.read(unread, MAX_FILE_BYTES):
            cache = self._parsed[kinds[blob.path]]
            parsed = files[blob.path] = cache.get(blob.oid) or self._parse_file(blob, kinds[blob.path])
            if blob.oid:
                cache[blob.oid] = parsed
            total += parsed.size
            if total > MAX_TOTAL_BYTES:
                break
        if total > MAX_TOTAL_BYTES:
            raise _over_limit(root, "more than the limit of 256 MiB")
        return files

    def _parse_file(self, blob: Blob, kind: str) -> _Parsed:
        if not blob.whole:
            return _Parsed(None, (), (too_large(blob),), 0)
        if kind in ("prose", "readme") and not has_frontmatter(blob.data):
            return _Parsed(None, (), (), blob.size)
        if kind == "prose":
            message = "the file has frontmatter, but is not where an RFC or a rule goes"
            return _Parsed(None, (), (Problem("misplaced-file", message, fix=_LAYOUT),), blob.size)
        try:
            record, keys = self._rfcs.read(blob.data) if kind == "rfc" else self._rules.read(blob.data)
        except Refused as refusal:
            return _Parsed(None, (), refusal.problems, blob.size)
        return _Parsed(record, keys, (), blob.size)


def _over_limit(root: str, amount: str) -> Refused:
    return Refused(Problem("limit-exceeded", f"the corpus has {amount}", root, fix="split it into several packs"))


def _repeated(name: str, source: Source, first: Source) -> Problem:
    message = f"the ID {name} is also used by {first.path}"
    return Problem("duplicate-id", message, source.path, source.line("id"), "id", name, "give one of them a new ID")
