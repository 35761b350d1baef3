"""`standards import --replace`: moving statements out of their sources, word for word, into their rules."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from flightrules.authoring.activation import split_source
from flightrules.authoring.drafts import Draft, Reading, drafts_in
from flightrules.authoring.edits import Editor
from flightrules.authoring.import_history import History, identity, stated_by
from flightrules.authoring.revising import with_paragraph
from flightrules.authoring.sections import Exported, removable
from flightrules.authoring.sources import SourceFile, is_agent_file, read_source
from flightrules.exports.export import export
from flightrules.exports.import_records import Record, Stated
from flightrules.exports.readers import Readers
from flightrules.model.exports import find_block
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.scope import Scope
from flightrules.model.text import count, decode, printable
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes, write_atomically

_BOM = b"\xef\xbb\xbf"


class Held(NamedTuple):
    """A statement of a source, with the rule that the pack has for it."""

    draft: Draft
    stated: Stated
    rule: Rule | None


class Cut(NamedTuple):
    record: Record
    source: SourceFile
    lines: frozenset[int]
    """Counted from 0, and without our own exported block, which may change before they are taken out."""
    statements: int


class Move(NamedTuple):
    record: Record
    held: list[Held]
    agents: set[str]
    """Those that load the source."""


def plan_replacement(
    editor: Editor, history: History, settled: Sequence[tuple[Record, Draft, Stated]], problems: list[Problem]
) -> tuple[list[Cut], list[str]]:
    """Stage the pack's side of the move. Returns what to take out of the sources, and the RFCs that it approves."""
    pack, readers = editor.preview(), Readers(editor.workspace)
    moves: dict[int, Move] = {}
    for record, draft, stated in settled:
        if id(record) not in moves:
            moves[id(record)] = Move(record, [], readers.of(record.source, record.referrers))
        # The history knows nothing of the rules that this import adds or revises.
        is_pending = stated.rule in pack.rules and pack.sources[stated.rule].path in editor.files
        rule = pack.rules[stated.rule] if is_pending else history.rule_of(stated)
        moves[id(record)].held.append(Held(draft, stated, rule))
    possible = [move for move in moves.values() if _may_move(pack, move, problems)]
    # Drafts are not exported. Agents were following these already, and an approved rule blocks nothing.
    parents = {one.rule.rfc for move in possible for one in move.held if one.rule and one.rule.status != "retired"}
    imported = {*history.marks.values(), *(pack.rfcs.keys() - editor.pack.rfcs.keys())}
    approved = sorted(
        name for name in parents & imported if pack.rfcs[name].status == "draft" and not pack.is_shared(name)
    )
    for name in approved:
        if name in editor.pack.rfcs:
            editor.set_word(name, "status", "approved")
        else:
            path = pack.sources[name].path
            editor.files[path] = editor.read(path).replace(b"\nstatus: draft\n", b"\nstatus: approved\n", 1)
    pack = editor.preview()
    return [cut for move in possible if (cut := _plan_cut(editor, pack, move, problems))], approved


def replace_sources(editor: Editor, cuts: Sequence[Cut]) -> tuple[list[str], list[Problem]]:
    """Export before anything is taken out, so that a failure leaves a rule twice and never missing."""
    workspace = editor.workspace
    before = export(workspace.root, pack=workspace.on_disk(editor.pack.dir))
    if not before.ok:
        return list(before.writes), before.problems
    for cut in cuts:
        _apply_cut(cut)
        _record_what_is_left(editor, cut)
    # A shorter AGENTS.md has room for more rules.
    after = export(workspace.root, pack=workspace.on_disk(editor.pack.dir))
    return [*before.writes, *(cut.record.source for cut in cuts), *after.writes], after.problems


def _may_move(pack: Pack, move: Move, problems: list[Problem]) -> bool:
    if move.record.outside:
        why = "it is outside the repository"
    elif not move.agents and any(map(is_agent_file, (move.record.source, *move.record.referrers))):
        why = "there is no export for the agent that loads it"
    elif missing := move.agents - set(pack.settings.agent_exports) - _served_by_agents_md(pack, move):
        why = f"`agentExports` lacks {', '.join(sorted(missing))}, so the rules would not reach those agents"
    else:
        return True
    problems.append(Problem("not-replaced", f"this was left as it is: {why}", move.record.source).as_warning())
    return False


def _served_by_agents_md(pack: Pack, move: Move) -> set[str]:
    """All who load an AGENTS.md load its block too."""
    return move.agents if "agents-md" in move.agents and "agents-md" in pack.settings.agent_exports else set()


def _plan_cut(editor: Editor, pack: Pack, move: Move, problems: list[Problem]) -> Cut | None:
    """Stage the text in its rules, and take it off the record."""
    record, held, agents = move
    text = decode(read_bytes(editor.workspace.on_disk(record.source), MAX_FILE_BYTES))
    lines, block = text.split("\n"), _block_lines(text)
    held = sorted(held, key=_line_of)

    def within(span: range) -> list[Held]:
        return held[bisect_left(held, span.start, key=_line_of) : bisect_left(held, span.stop, key=_line_of)]

    def exported_from(span: range) -> list[Exported] | None:
        if not all(_is_exported(pack, one, agents) for one in within(span)):
            return None
        rules = (pack.rules[one.rule.id] for one in within(span) if one.rule)
        return [Exported(rule.statement, pack.rfcs[rule.rfc].title) for rule in rules]

    taken: set[int] = set()
    moved: list[Held] = []
    texts = defaultdict(list)
    _, body = split_source(read_source(held[0].draft.source.file) or "")
    for span in removable(body, exported_from):
        numbers = [number for number in range(span.start - 1, min(span.stop - 1, len(lines))) if number not in block]
        taken.update(number - len(block) if number >= block.stop else number for number in numbers)
        moved += within(span)
        # One copy is enough where several rules share a section.
        texts[within(span)[0].stated.rule].append("\n".join(lines[number] for number in numbers).strip("\n"))
    rules = {one.stated.rule: one.rule for one in moved}
    for name, pieces in texts.items():
        if rule := rules[name]:
            path = pack.sources[rule.id].path
            editor.files[path] = with_paragraph(editor.read(path), _quoted(record.source, pieces))
    moved_drafts = {id(one.draft) for one in moved}
    staying = [one for one in held if id(one.draft) not in moved_drafts]
    off_record = {one.stated for one in moved} - {one.stated for one in staying}
    record.statements = [stated for stated in record.statements if stated not in off_record]
    if left := [one for one in staying if one.rule and pack.status(one.rule) != "retired"]:
        message = f"{count(len(left), 'statement')} stayed, in sections that say more than the export would"
        problem = Problem("not-replaced", message, record.source, left[0].draft.statement.line)
        problems.append(problem.as_warning())
    return Cut(record, held[0].draft.source, frozenset(taken), len(moved)) if taken else None


def _apply_cut(cut: Cut) -> None:
    file = cut.source.file
    data = read_bytes(file, MAX_FILE_BYTES)
    block = _block_lines(decode(data))
    kept: list[bytes] = []
    after_cut = False
    for number, line in enumerate(data.removeprefix(_BOM).splitlines(keepends=True)):
        if number not in block and (number - len(block) if number >= block.stop else number) in cut.lines:
            after_cut = True
        elif line.strip() or not after_cut or (kept and kept[-1].strip()):
            kept.append(line)
            after_cut = False
    write_atomically(os.path.realpath(file), (_BOM if data.startswith(_BOM) else b"") + b"".join(kept))


def _record_what_is_left(editor: Editor, cut: Cut) -> None:
    """A heading in a file that has lost its lists may read as a statement. It is recorded as dropped."""
    record = cut.record
    earlier = {identity(stated): stated for stated in record.statements}
    left = (stated_by(draft, "") for draft in drafts_in(cut.source, Reading()))
    record.statements = [earlier.get(identity(stated), stated) for stated in left]
    write_atomically(editor.workspace.on_disk(record.path_in(editor.pack)), record.to_bytes())


def _block_lines(text: str) -> range:
    span = find_block(text)
    return range(text.count("\n", 0, span[0]), text.count("\n", 0, span[1]) + 1) if span else range(0)


def _line_of(held: Held) -> int:
    return held.draft.statement.line


def _is_exported(pack: Pack, held: Held, agents: set[str]) -> bool:
    """Whether export gives the rule to all who had it from the source, wherever they had it."""
    rule = pack.rules.get(held.rule.id) if held.rule else None
    if rule is None or pack.status(rule) not in IN_FORCE or pack.is_shared(rule.id):
        return False
    if rule.task_classes and (agents != {"cursor"} or not held.stated.on_request):
        return False
    return rule.scope.covers(Scope(held.stated.paths))


def _quoted(source: str, pieces: Sequence[str]) -> str:
    """In a fence, so that nothing in it is taken for a scenario."""
    text = "\n\n".join(pieces)
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"As it stood in `{printable(source).replace('`', '')}`:\n\n{fence}text\n{text}\n{fence}"
