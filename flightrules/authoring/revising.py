"""Bringing a rule into line with its edited source, and keeping everything else in its file."""

import re

from flightrules.authoring.drafts import Draft
from flightrules.authoring.edits import Editor
from flightrules.authoring.import_history import MARK, ON_REQUEST
from flightrules.authoring.render import render
from flightrules.exports.import_records import Stated, wording_key
from flightrules.model.problem import Problem
from flightrules.model.records import Rule
from flightrules.model.text import decode, encode_like


def revise(editor: Editor, rule: Rule, was: Stated, draft: Draft, *, reworded: bool) -> list[Problem]:
    """Change only what changed in the source. Returns what its author should know."""
    path, now, warnings = editor.pack.sources[rule.id].path, rule, []
    if wording_key(draft.statement.text) not in (wording_key(was.statement), wording_key(rule.statement)):
        now = now._replace(statement=draft.statement.text)
        if reworded:
            message = f"{rule.id} was reworded in the pack, and its source changed too; it now has the source's words"
            fix = "the pack's wording is at the end of its body; put it back if it is the better one"
            warnings.append(Problem("rewording-replaced", message, fix=fix, details=(f"was: {rule.statement}",)))
        if not rule.guidance:
            message = f"{rule.id} has a new statement, and keeps its checker and scenarios"
            warnings.append(Problem("checker-kept", message, fix="see that they still mean what it says"))
    if draft.statement.level != was.level:
        now = now._replace(level=draft.statement.level)
    if (draft.reach.when_paths, draft.reach.on_request) != (was.paths, was.on_request):
        if (rule.when_paths, rule.task_classes) == (was.paths, task_classes(was.on_request)):
            now = now._replace(when_paths=draft.reach.when_paths, task_classes=task_classes(draft.reach.on_request))
        else:
            message = f"the source of {rule.id} has a new scope, but the rule keeps the one that it has in the pack"
            warnings.append(Problem("scope-kept", message, fix="edit its `when-paths` if it should follow"))
    if now != rule:
        _set_fields(editor, rule, now)
    data = MARK.sub(lambda marks: marks[0].replace(was.mark.encode(), draft.marks[0].encode()), editor.read(path))
    if draft.marks[0].encode() not in data:
        data = with_paragraph(data, f"<!-- imported: {draft.marks[0]} -->")
    if reworded and now.statement != rule.statement:
        data = with_paragraph(data, f"Worded in the pack, before its source changed: {rule.statement}")
    editor.files[path] = data
    return [warning._replace(file=path, id=rule.id).as_warning() for warning in warnings]


def task_classes(on_request: bool) -> tuple[str, ...]:
    return (ON_REQUEST,) if on_request else ()


def with_paragraph(data: bytes, paragraph: str) -> bytes:
    return encode_like(f"{decode(data).rstrip()}\n\n{paragraph}\n", data)


def _set_fields(editor: Editor, rule: Rule, now: Rule) -> None:
    landed = editor.base.rules.get(rule.id)
    if landed and rule.revision <= landed.revision:
        editor.set_word(rule.id, "revision", str(landed.revision + 1))
    if now.level != rule.level:
        editor.set_word(rule.id, "level", now.level)
    if editor.pack.blocks(now) and not editor.pack.blocks(rule):
        editor.set_word(rule.id, "status", "trial")  # An edit to a source must not start a rule blocking.
    source = editor.pack.sources[rule.id]
    data = editor.read(source.path)
    lines, old, new = decode(data).split("\n"), _field_lines(rule), _field_lines(now)
    changed = [key for key in ("statement", "when-paths", "task-classes") if old.get(key) != new.get(key)]
    # From the last line up, so that the numbers of the others hold. A new field goes above the first.
    first = next(number for number, key in enumerate(source.keys) if key)
    for key in sorted(changed, key=source.line, reverse=True):
        start = end = source.line(key) - 1 if key in source.keys else first
        if key in source.keys:
            end += 1
            while re.match(r"[\s#\]]|-(?!--)|$", lines[end]):
                end += 1
        comments = [line for line in lines[start:end] if line.startswith("#")]
        lines[start:end] = [*filter(None, [new.get(key)]), *comments]
    editor.files[source.path] = encode_like("\n".join(lines), data)


def _field_lines(rule: Rule) -> dict[str, str]:
    return {line.partition(":")[0]: line for line in render(rule, "").decode().split("\n")}
