"""Rules in the form that each coding agent reads."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flightrules.model.exports import BLOCK_END, BLOCK_START, FILE_MARK
from flightrules.model.glob import Glob
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.text import content_hash
from flightrules.policy.exported import HOW_TO_READ, READ_ON, Group, item, title, where

_PART_CHARACTERS = 4000  # As much of an instructions file as Copilot's code review has been documented to read.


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


def rule_files(pack: Pack, grouped: dict[Group, list[Rule]], target: Target) -> Iterator[tuple[str, str]]:
    """Each file's path and text. A long group goes on in further files, and nothing is ever cut."""
    for group, rules in grouped.items():
        if (fields := target.frontmatter(pack, group)) is None:
            continue
        header = "\n".join(["---", *fields, "---", "", ""]) if fields else ""
        header += "\n\n".join([FILE_MARK, f"# {title(pack, group.rfc)}", f"{where(group)} {HOW_TO_READ}", ""])
        name = f"{target.folder}/flightrules-{group.rfc.lower()[:80]}-{content_hash(group)[:8]}"
        for number, text in enumerate(_parts(header, [item(pack, rule) for rule in rules]), 1):
            if len(text) > target.most_characters:
                message = f"a rule of {group.rfc} needs {len(text):,} characters"
                message += f" in {target.folder}, where the limit is {target.most_characters:,}"
                raise Refused(Problem("over-budget", message, id=group.rfc, fix="shorten its statement or its scope"))
            yield f"{name}{f'-{number}' * (number > 1)}{target.ending}", text


def _parts(header: str, items: Sequence[str]) -> Iterator[str]:
    text = header
    for line in items:
        if len(text) + len(line) >= _PART_CHARACTERS and text != header:
            yield text
            text = header
        text += line + "\n"
    yield text


def agents_block(pack: Pack, grouped: dict[Group, list[Rule]], *, points_on: bool) -> str:
    opening = [BLOCK_START, "## Engineering standards", HOW_TO_READ]
    if points_on:
        opening.append(READ_ON)
    return "\n\n".join([*opening, *_sections(pack, grouped), BLOCK_END])


def further_rules(pack: Pack, grouped: dict[Group, list[Rule]]) -> str:
    return "\n\n".join([FILE_MARK, "## Engineering standards", HOW_TO_READ, *_sections(pack, grouped)]) + "\n"


def _sections(pack: Pack, grouped: dict[Group, list[Rule]]) -> Iterator[str]:
    heading = None
    for group, rules in grouped.items():
        if heading != group.rfc:
            yield f"### {title(pack, group.rfc)}"
        yield where(group)
        yield "\n".join(item(pack, rule) for rule in rules)
        heading = group.rfc
