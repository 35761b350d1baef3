"""The lines that a pack exports to coding agents, and how to know them again."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from flightrules.model.exports import BLOCK_START, FILE_MARK, FURTHER_RULES
from flightrules.model.pack import Pack
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.scope import Scope
from flightrules.policy.resolve import ALWAYS_CLASS, normal_class

HOW_TO_READ = "Rules marked (enforced) block a merge when broken. Run `flightrules check` before you finish."
READ_ON = (
    f"More rules are in `{FURTHER_RULES}`. Read it before you edit, unless your tool has loaded rules from"
    " `.claude/rules`, `.cursor/rules` or `.github/instructions`."
)


class Group(NamedTuple):
    """The rules of one RFC that apply to the same paths."""

    rfc: str
    scope: Scope
    task_classes: tuple[str, ...]
    """Empty unless the rules are only for these classes."""


def groups(pack: Pack) -> dict[Group, list[Rule]]:
    """The approved and enforced rules. The clock has no say, so an export does not go stale by itself."""
    found = defaultdict(list)
    for rule in pack.rules.values():
        if pack.status(rule) in IN_FORCE:
            always = ALWAYS_CLASS in map(normal_class, rule.task_classes)
            found[Group(rule.rfc, rule.scope, () if always else rule.task_classes)].append(rule)
    return dict(sorted(found.items()))


def _inert(markdown: str) -> str:
    """Outside code, a comment would hide text from the model or forge our marker, and `@path` would import a file."""

    def defuse(found: re.Match[str]) -> str:
        return found[1] or (f"`{found[2]}`" if found[2] else "&lt;" if found[0] == "<" else "\\`")

    return re.sub(r"(`[^`]+`)|(?<![^\s(])(@[^\s`]*[\w/])|<(?=[!/?A-Za-z])|`", defuse, markdown)


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def where(group: Group) -> str:
    added = [_code(entry) for entry in group.scope.entries if entry[0] != "!"]
    subtracted = [_code(entry[1:]) for entry in group.scope.entries if entry[0] == "!"]
    text = f"Applies to {', '.join(added)}" if added else "Applies everywhere"
    text += f", except {', '.join(subtracted)}" * bool(subtracted)
    text += f", and only for tasks of class {', '.join(map(_code, group.task_classes))}" * bool(group.task_classes)
    return text + (". Paths start at the repository's root." if added else ".")


def item(pack: Pack, rule: Rule) -> str:
    since = pack.rfcs[rule.rfc].effective_at
    force = (
        f" (enforced{f' from {since}' if since else ''})" if pack.blocks(rule) and rule.stages != ("planning",) else ""
    )
    reach = {"added": ", for new files", "existing": ", for existing files"}.get(rule.argument("files"), "")
    return f"- {rule.id} r{rule.revision}, {rule.level.upper()}{force}{reach}: {_inert(rule.statement)}"


def title(pack: Pack, rfc: str) -> str:
    return _inert(re.sub(r"([\\#&])", r"\\\1", pack.rfcs[rfc].title))


def unformatted(line: bytes) -> bytes:
    """A line of Markdown without what a formatter may change in it: the bullet, spacing, escapes and emphasis."""
    line = re.sub(rb"\\(?=[!-/:-@\[-`{-~])|^[-+*](?= )", b"", line)
    return b" ".join(line.replace(b"_", b"*").split())


def exported_lines(packs: Iterable[Pack]) -> set[bytes]:
    """Each line of prose that any of the packs exports, `unformatted`."""
    lines = {BLOCK_START, FILE_MARK, HOW_TO_READ, READ_ON}
    for pack in packs:
        for group, rules in groups(pack).items():
            heading = title(pack, group.rfc)
            lines |= {f"# {heading}", f"### {heading}", where(group), f"{where(group)} {HOW_TO_READ}"}
            lines.update(item(pack, rule) for rule in rules)
    return {unformatted(line.encode()) for line in lines}
