"""`require-change`: a change in scope must come with a change to some other path."""

import codecs
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.findings import Finding, Outcome
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.text import some
from flightrules.model.tree import CHUNK_BYTES, SUBMODULE, SYMLINK, Change, Entry, Tree, with_content

_BLANK = re.compile(r"[\s\u200b-\u200d\u2060\ufeff]+")


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    # The other path may be one that no rule judges, such as a generated file.
    change = subject.linked.change
    edited, outcomes = Paths(change.edits), {}
    for rule in rules:
        required = edited.select([Scope(tuple(normalise_entries([rule.pattern or ""])))])
        triggers = [] if _says_something_new(change, required) else subject.changed(rule)
        # Deleting the changelog is no way to update it, but a test may go with the code that it tested.
        is_deleted = any(change.edits[path].new is None for path in required)
        unmet = [path for path in triggers if change.edits[path].new or not is_deleted]
        doubt = Outcome()
        if unmet and rule.argument("when-pattern"):
            from flightrules.checkers.changed_lines import with_a_matching_line

            matching, doubt = with_a_matching_line(rule, subject)
            unmet = [path for path in unmet if path in matching]
        what = f"changed a line that matches {when}" if (when := rule.argument("when-pattern")) else "changed"
        message = f"{what}, but nothing that matches {rule.pattern} did"
        if required:
            message = f"{what}, but the text is gone, empty or as it was in {some(required, 3)}"
        outcomes[rule.id] = doubt._replace(findings=[Finding(path, None, message) for path in unmet])
    return outcomes


def _says_something_new(change: Change, paths: Sequence[str]) -> bool:
    """Whether one of the files has content that it did not have, and that no deleted file had, blank space aside."""
    if not (written := {path: entry for path, entry in change.news(paths).items() if entry.mode != SYMLINK}):
        return False
    deleted = (
        [path for path, edit in change.edits.items() if not edit.new] if written.keys() - change.olds(paths) else []
    )
    earlier = dict(_contents(change.before, change.olds({*written, *deleted})))
    known = {hashlib.sha256().digest(), *(earlier[path] for path in deleted)}
    return any(
        content not in known and content != earlier.get(path) for path, content in _contents(change.after, written)
    )


def _contents(tree: Tree, entries: Mapping[str, Entry]) -> Iterator[tuple[str, bytes]]:
    yield from ((path, entry.oid.encode()) for path, entry in entries.items() if entry.mode == SUBMODULE)
    for blob in tree.read(with_content(entries), CHUNK_BYTES):
        digest = hashlib.sha256()
        for text in codecs.iterdecode(blob.chunks(), "utf-8", "backslashreplace"):
            digest.update(_BLANK.sub("", text).encode())
        yield blob.path, digest.digest()
