"""Rules in the form that each coding agent reads."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flightrules.model.exports import BLOCK_END, BLOCK_START, FILE_MARK
from flightrules.model.glob import Glob
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import IN_FORCE, Pack, Rule
from flightrules.model.scope import Scope
from flightrules.model.text import content_hash
from flightrules.policy.resolve import ALWAYS_CLASS, normal_class

_PART_CHARACTERS = 4000  # As much of an instructions file as Copilot's code review has been documented to read.
_HOW_TO_READ = "Rules marked (enforced) block a merge when broken. Run `flightrules check` before you finish."


class Group(NamedTuple):
    """The rules of one RFC that apply to the same paths."""

    rfc: str
    scope: Scope
    task_classes: tuple[str, ...]
    """Empty unless the rules are only for these classes."""


class Target(NamedTuple):
    folder: str
    ending: str
    frontmatter: Callable[[Pack, Group], list[str] | None]
    """None for a group that the tool has no way to load only when asked."""
    most_characters: int


def _globs(scope: Scope, *, escapes: bool) -> list[str]:
    """Plain globs with no braces. None of the tools can subtract, so the rule's text says what is excepted."""

    def forms(glob: Glob) -> Iterator[str]:
        parts = [re.sub(r"([\[\]])", r"\\\1", part.head) if part.literal else part.text for part in glob.parts]
        text = "/".join(parts).replace(",", "?")
        text = text if escapes else re.sub(r"\\(.)", r"[\1]", text)
        yield text
        if glob.below and parts[-1] != "**":
            yield f"{text}/**"

    return list(dict.fromkeys(form for glob in scope.added for form in forms(glob)))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _cursor(pack: Pack, group: Group) -> list[str]:
    # Cursor wants its globs bare and joined by commas, although that is not YAML.
    globs = ",".join(_globs(group.scope, escapes=False)) if group.scope.entries and not group.task_classes else ""
    always = not group.scope.entries and not group.task_classes
    return [
        f"description: {_quoted(pack.rfcs[group.rfc].title)}",
        f"globs: {globs}".rstrip(),
        f"alwaysApply: {str(always).lower()}",
    ]


def _copilot(pack: Pack, group: Group) -> list[str] | None:
    return None if group.task_classes else [f"applyTo: {_quoted(','.join(_globs(group.scope, escapes=False)))}"]


def _claude(pack: Pack, group: Group) -> list[str] | None:
    globs = [f"  - {_quoted(glob)}" for glob in _globs(group.scope, escapes=True)]
    return None if group.task_classes else ["paths:", *globs] if group.scope.entries else []


TARGETS = {
    "cursor": Target(".cursor/rules", ".mdc", _cursor, 40_000),
    "copilot": Target(".github/instructions", ".instructions.md", _copilot, _PART_CHARACTERS),
    "claude": Target(".claude/rules", ".md", _claude, 40_000),
}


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


def _where(group: Group) -> str:
    added = [_code(entry) for entry in group.scope.entries if entry[0] != "!"]
    subtracted = [_code(entry[1:]) for entry in group.scope.entries if entry[0] == "!"]
    text = f"Applies to {', '.join(added)}" if added else "Applies everywhere"
    text += f", except {', '.join(subtracted)}" * bool(subtracted)
    text += f", and only for tasks of class {', '.join(map(_code, group.task_classes))}" * bool(group.task_classes)
    return text + (". Paths start at the repository's root." if added else ".")


def _item(pack: Pack, rule: Rule) -> str:
    since = pack.rfcs[rule.rfc].effective_at
    force = (
        f" (enforced{f' from {since}' if since else ''})" if pack.blocks(rule) and rule.stages != ("planning",) else ""
    )
    return f"- {rule.id} r{rule.revision}, {rule.level.upper()}{force}: {_inert(rule.statement)}"


def _title(pack: Pack, rfc: str) -> str:
    return _inert(re.sub(r"([\\#&])", r"\\\1", pack.rfcs[rfc].title))


def rule_files(pack: Pack, grouped: dict[Group, list[Rule]], target: Target) -> Iterator[tuple[str, str]]:
    """Each file's path and text. A long group goes on in further files, and nothing is ever cut."""
    for group, rules in grouped.items():
        if (fields := target.frontmatter(pack, group)) is None:
            continue
        header = "\n".join(["---", *fields, "---", "", ""]) if fields else ""
        header += "\n\n".join([FILE_MARK, f"# {_title(pack, group.rfc)}", f"{_where(group)} {_HOW_TO_READ}", ""])
        name = f"{target.folder}/flightrules-{group.rfc.lower()[:80]}-{content_hash(group)[:8]}"
        for number, text in enumerate(_parts(header, [_item(pack, rule) for rule in rules]), 1):
            if len(text) > target.most_characters:
                message = f"a rule of {group.rfc} needs {len(text):,} characters"
                message += f" in {target.folder}, where the limit is {target.most_characters:,}"
                raise Refused(Problem("over-budget", message, id=group.rfc, fix="shorten its statement or its scope"))
            yield f"{name}{f'-{number}' * (number > 1)}{target.ending}", text


def _parts(header: str, items: Sequence[str]) -> Iterator[str]:
    text = header
    for item in items:
        if len(text) + len(item) >= _PART_CHARACTERS and text != header:
            yield text
            text = header
        text += item + "\n"
    yield text


def agents_block(pack: Pack, grouped: dict[Group, list[Rule]]) -> str:
    paragraphs, heading = [BLOCK_START, "## Engineering standards", _HOW_TO_READ], None
    for group, rules in grouped.items():
        if not group.task_classes:
            paragraphs += [f"### {_title(pack, group.rfc)}"] * (heading != group.rfc)
            paragraphs += [_where(group), "\n".join(_item(pack, rule) for rule in rules)]
            heading = group.rfc
    return "\n\n".join([*paragraphs, BLOCK_END])
