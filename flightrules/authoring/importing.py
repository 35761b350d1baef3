"""`standards import`: each source becomes a draft RFC, and each statement a draft rule."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from flightrules.authoring.drafts import Draft, Reading, mark_of
from flightrules.authoring.edits import Editor, default_owner
from flightrules.authoring.import_history import History, stated_by
from flightrules.authoring.lifecycle import corpus_root
from flightrules.authoring.reimport import SourceChange, changes, known_sources, read_sources, reconcile
from flightrules.authoring.render import Numbering, render, slug, unused
from flightrules.authoring.replacing import Cut, plan_replacement, replace_sources
from flightrules.authoring.revising import task_classes
from flightrules.authoring.source_changes import Comparison
from flightrules.authoring.sources import find_sources
from flightrules.authoring.starter import USUAL_STAGES
from flightrules.exports.import_records import MAX_RECORD_BYTES, Record, Stated, wording_key
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope, errors
from flightrules.model.records import Rfc, Rule
from flightrules.model.text import printable, unix_lines
from flightrules.pack.corpus import MAX_RULES
from flightrules.pack.policy_files import is_import_record
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import StrPath

_MOST_CONTEXT = 100_000
_MOST_ORIGINS = 20


@dataclass
class Imported(Reading):
    rfcs: list[Rfc] = field(default_factory=list)
    rules: list[tuple[Rule, str]] = field(default_factory=list)
    """Each with the file and line that it came from."""
    merged: int = 0
    """Repeats within this import."""
    known: int = 0
    """Statements that the pack already has."""
    dropped: int = 0
    """Statements whose rule was deleted or retired."""
    revised: list[Rule] = field(default_factory=list)
    changes: list[SourceChange] = field(default_factory=list)
    """In the sources that were imported before, or with `check` in all that were read."""
    approved: Sequence[str] = ()
    cuts: Sequence[Cut] = ()
    files: Sequence[str] = ()
    digest: str | None = None

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        rules = [
            {"id": rule.id, "rfc": rule.rfc, "level": rule.level, "statement": rule.statement}
            | {"whenPaths": list(rule.when_paths), "taskClasses": list(rule.task_classes), "origin": origin}
            for rule, origin in self.rules
        ]
        return envelope(
            self.problems,
            digest=self.digest,
            sources=self.sources,
            rfcs=[{"id": rfc.id, "title": rfc.title} for rfc in self.rfcs],
            rules=rules,
            merged=self.merged,
            known=self.known,
            dropped=self.dropped,
            revised=[{"id": rule.id, "revision": rule.revision, "statement": rule.statement} for rule in self.revised],
            sourceChanges=[change._asdict() for change in self.changes],
            approved=list(self.approved),
            replaced=[{"file": cut.record.source, "statements": cut.statements} for cut in self.cuts],
            leftOut=[item._asdict() for item in self.left_out],
            notes=self.notes,
            files=list(self.files),
        )


def import_rules(
    paths: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    dry_run: bool = False,
    check: bool = False,
    replace: bool = False,
    pack: StrPath | None = None,
    against: str | None = None,
) -> Imported:
    """With no `paths`, the sources that were imported before."""
    if check and replace:
        raise FlightRulesError(Problem("usage", "--check writes nothing, and --replace does", fix="give one of them"))
    editor, result = Editor(repo, pack, against), Imported()
    history = History(editor)
    if paths:
        sources = find_sources(editor.workspace, paths, editor.pack.dir, result.notes)
    elif history.records or check:
        sources = known_sources(editor, history, result.notes)
    else:
        fix = "name files or folders, as in: flightrules standards import ."
        raise FlightRulesError(Problem("usage", "nothing has been imported yet", fix=fix))
    comparisons = read_sources(sources, history, result)
    if paths and not result.sources and not result.left_out:
        raise FlightRulesError(Problem("usage", "there is no Markdown file to import there", fix="name the files"))
    if check:  # A source that cannot be read is not known to be unchanged.
        unread = {item.file for item in result.left_out if item.line is None}
        result.problems = [one._replace(severity="error") if one.file in unread else one for one in result.problems]
    for comparison in comparisons:
        if check or comparison.record.file or comparison.record.statements:
            result.changes += changes(comparison, history)
    if check:
        result.problems += [change.as_problem() for change in result.changes]
        result.digest = editor.pack.digest
        return result

    _stage_all(editor, comparisons, history, result, replace=replace)
    if not dry_run:
        _save(editor, result)
    return result


def _stage_all(
    editor: Editor, comparisons: Sequence[Comparison], history: History, result: Imported, *, replace: bool
) -> None:
    root = corpus_root(editor.pack)
    outcome = reconcile(editor, comparisons, history)
    result.problems += outcome.problems
    unrevised = [stated for _, _, stated in outcome.settled if stated.rule not in outcome.revised]
    result.dropped = sum(map(history.is_dropped, unrevised))
    result.known = len(unrevised) - result.dropped
    settled = [*outcome.settled, *_add_rules(editor, root, outcome.new, history, result)]
    records = [comparison.record for comparison in comparisons]
    for record in records:
        record.statements = []
    for record, _, stated in settled:
        record.statements.append(stated)
    if replace:
        result.cuts, result.approved = plan_replacement(editor, history, settled, result.problems)
    _stage_records(editor, records)
    edited = editor.preview()
    if outcome.revised or replace:
        editor.checked(edited)
    result.revised = [edited.rules[name] for name in outcome.revised]
    result.digest, result.files = edited.digest, list(editor.files)


def _save(editor: Editor, result: Imported) -> None:
    there = {source.path for source in editor.pack.sources.values()}
    editor.save(new=[path for path in editor.files if path not in there and not _is_saved_record(editor, path)])
    if result.cuts or result.approved:
        written, problems = replace_sources(editor, result.cuts)
        result.files = list(dict.fromkeys([*result.files, *written]))
        result.problems += problems
        result.cuts = [cut for cut in result.cuts if not errors(problems)]


def _is_saved_record(editor: Editor, path: str) -> bool:
    return is_import_record(editor.pack, path) and os.path.isfile(editor.workspace.on_disk(path))


def _stage_records(editor: Editor, records: Sequence[Record]) -> None:
    for record in records:
        path, data = record.path_in(editor.pack), record.to_bytes()
        if not record.file or unix_lines(read_bytes(editor.workspace.on_disk(path), MAX_RECORD_BYTES)) != data:
            editor.files[path] = data


def _add_rules(
    editor: Editor, root: str, new: Sequence[tuple[Record, Draft]], history: History, result: Imported
) -> list[tuple[Record, Draft, Stated]]:
    """Stage a rule for each distinct statement. Returns how each source is to record it."""
    as_stated = [stated_by(draft, "") for _, draft in new]  # Merging changes a draft's level and scope.
    firsts: dict[tuple[str, bool], Draft] = {}
    for _, draft in new:
        if (first := firsts.setdefault(_repeat_key(draft), draft)) is not draft:
            _merge(first, draft)
            result.merged += 1
    if len(firsts) + len(editor.pack.rules) > MAX_RULES:
        message = f"the pack would have more than {MAX_RULES:,} rules, so nothing was imported"
        raise Refused(Problem("limit-exceeded", message, fix="import fewer files"))
    names = _stage(editor, root, list(firsts.values()), history, result)
    return [
        (record, draft, stated._replace(rule=names[_repeat_key(draft)]))
        for (record, draft), stated in zip(new, as_stated, strict=True)
    ]


def _repeat_key(draft: Draft) -> tuple[str, bool]:
    return wording_key(draft.statement.text), draft.reach.on_request


def _merge(first: Draft, repeat: Draft) -> None:
    """One rule that holds wherever either did, at the stronger level."""
    scopes = (first.reach.when_paths, repeat.reach.when_paths)
    shared_minus = set(scopes[0]) & set(scopes[1])
    union = {entry for scope in scopes for entry in scope if entry[0] != "!" or entry in shared_minus}
    first.reach = first.reach._replace(when_paths=tuple(sorted(union)) if all(scopes) else ())
    first.statement.level = min(first.statement.level, repeat.statement.level)
    first.statement.context = first.statement.context or repeat.statement.context
    first.origins += repeat.origins
    first.marks += repeat.marks


def _stage(
    editor: Editor, root: str, drafts: Sequence[Draft], history: History, result: Imported
) -> dict[tuple[str, bool], str]:
    """Returns the ID of each rule, by its `_repeat_key`."""
    pack, owner = editor.pack, default_owner(editor.workspace)
    dropped = (stated.rule for record in history.records.values() for stated in record.statements)
    taken = {name.upper() for name in (*pack.sources, *editor.base.sources, *dropped)}
    numbering, names, marks = Numbering(taken), {}, history.marks
    folders = {name.lower() for name in os.listdir(editor.workspace.on_disk(root))}
    by_source = defaultdict(list)
    for draft in drafts:
        by_source[draft.source].append(draft)
    drafted = {mark: name for mark, name in marks.items() if name in pack.rfcs and pack.rfcs[name].status == "draft"}
    for source, group in by_source.items():
        # New statements join the source's earlier RFC only while that is a draft: they must not arrive in force.
        if (earlier := drafted.get(mark_of(source.origin))) and not pack.is_shared(earlier):
            parent, folder = earlier, os.path.dirname(pack.sources[earlier].path)
        else:
            name = unused(
                slug(re.sub(r"\.instructions\.md$|\.\w+$", "", os.path.basename(source.origin)[:200]) or "cursor"),
                folders,
            )
            folders.add(name)
            result.rfcs.append(rfc := Rfc(numbering.next("RFC"), group[0].title, owner, "draft"))
            parent, folder = rfc.id, f"{root}/{name}"
            body = f"Imported from {_code(source.origin)}.\n\n<!-- imported: {mark_of(source.origin)} -->"
            editor.files[f"{folder}/rfc.md"] = render(rfc, body)
        prefix = "-".join(os.path.basename(folder).upper().split("-")[:2])[:20].strip("-")
        for draft, name in zip(group, _rule_ids(slug(prefix).upper(), group, taken, numbering), strict=True):
            rule = _rule(name, parent, draft)
            names[_repeat_key(draft)] = name
            result.rules.append((rule, draft.origins[0]))
            editor.files[f"{folder}/rules/{rule.id}.md"] = render(rule, _body(draft))
    return names


def _rule_ids(prefix: str, drafts: Sequence[Draft], taken: set[str], numbering: Numbering) -> list[str]:
    """A guideline's own number where that is free, since its readers know the rule by it."""
    own = {}
    for index, draft in enumerate(drafts):
        if (number := draft.statement.number) is not None and (name := f"{prefix}-{number:0>3}") not in taken:
            own[index] = name
            taken.add(name)
    names = []
    for index in range(len(drafts)):
        name = own.get(index) or numbering.next(prefix)
        while index not in own and name in taken:
            name = numbering.next(prefix)
        taken.add(name)
        names.append(name)
    return names


def _rule(name: str, rfc: str, draft: Draft) -> Rule:
    classes = task_classes(draft.reach.on_request)
    level, text = draft.statement.level, draft.statement.text
    return Rule(name, 1, rfc, level, "active", text, (), USUAL_STAGES, draft.reach.when_paths, classes, "none", True)


def _code(text: str) -> str:
    return f"`{printable(text).replace('`', '')}`"


def _body(draft: Draft) -> str:
    context, size = [], 0
    for block in draft.statement.context:
        if (size := size + len(block)) <= _MOST_CONTEXT:
            context.append(block)
    section = f', under "{draft.statement.section}"' if draft.statement.section else ""
    origins = [f"Imported from {_code(draft.origins[0])}{section}."]
    origins += [f"Also in {', '.join(map(_code, draft.origins[1:_MOST_ORIGINS]))}."] * (len(draft.origins) > 1)
    return "\n\n".join([*context, " ".join(origins), f"<!-- imported: {' '.join(dict.fromkeys(draft.marks))} -->"])
