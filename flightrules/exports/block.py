"""Which rules go into the block in AGENTS.md, and which into the file that it points to."""

import os
import posixpath
from collections.abc import Container
from contextlib import suppress

from flightrules.exports.formats import agents_block
from flightrules.exports.readers import AGENTS_MD
from flightrules.model.pack import Pack
from flightrules.model.records import Rule
from flightrules.model.tree import ancestors
from flightrules.policy.exported import Group, item, title, where
from flightrules.repo.workspace import Workspace

MAX_AGENTS_MD_BYTES = 32 * 1024  # Codex silently cuts what is beyond this.

Grouped = dict[Group, list[Rule]]


def only(grouped: Grouped, names: Container[str]) -> Grouped:
    kept = {group: [rule for rule in rules if rule.id in names] for group, rules in grouped.items()}
    return {group: rules for group, rules in kept.items() if rules}


def ids(grouped: Grouped) -> set[str]:
    return {rule.id for rules in grouped.values() for rule in rules}


def nested_bytes(workspace: Workspace) -> int:
    """The most that nested AGENTS.md files take of the limit, which Codex applies to all those above a folder."""
    if workspace.optional_repository is None:
        return 0
    sizes = {}
    for path in workspace.repository.unignored("."):
        if path.endswith(f"/{AGENTS_MD}"):
            with suppress(OSError):
                sizes[posixpath.dirname(path)] = os.path.getsize(workspace.on_disk(path))
    return max((sum(sizes.get(folder, 0) for folder in {path, *ancestors(path)}) for path in sizes), default=0)


def fitting(pack: Pack, grouped: Grouped, room: int) -> set[str]:
    """The rules that a block of `room` bytes can hold, with those that block first, then those for all paths."""

    def size(*paragraphs: str) -> int:
        # Counted with CRLF, so that every checkout makes the same choice.
        return sum(len(text.encode()) + text.count("\n") + 2 for text in paragraphs)

    room -= size(agents_block(pack, {}, points_on=True), "", "")
    queue = [(group, rule) for group, rules in grouped.items() for rule in rules]
    queue.sort(key=lambda one: (not pack.blocks(one[1]), bool(one[0].scope.entries), one[1].level))
    chosen: set[str] = set()
    opened: set[Group] = set()
    for group, rule in queue:
        needed = size(item(pack, rule))
        if group not in opened:
            needed += size(f"### {title(pack, group.rfc)}", "", where(group), "", "")
        if needed <= room:
            room -= needed
            chosen.add(rule.id)
            opened.add(group)
    return chosen
