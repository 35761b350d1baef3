"""`standards import`: each source becomes a draft RFC, and each statement a draft rule."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from flightrules.authoring.drafts import Draft, Reading, drafts_in, mark_of, statement_key
from flightrules.authoring.edits import Editor, default_owner
from flightrules.authoring.lifecycle import corpus_root
from flightrules.authoring.render import Numbering, render, slug, unused
from flightrules.authoring.sources import Reach, find_sources
from flightrules.authoring.starter import USUAL_STAGES
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope, errors
from flightrules.model.records import Rfc, Rule
from flightrules.model.scope import Scope
from flightrules.model.text import printable
from flightrules.model.tree import FILE, Entry
from flightrules.pack.corpus import MAX_FILE_BYTES, MAX_RULES
from flightrules.repo.workspace import StrPath

ON_REQUEST = "on-request"
_MARK = re.compile(rb"<!-- imported: ([0-9a-f ]+) -->")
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
            leftOut=[item._asdict() for item in self.left_out],
            notes=self.notes,
            files=list(self.files),
        )


def import_rules(
    paths: Sequence[str],
    repo: StrPath | None = None,
    *,
    dry_run: bool = False,
    pack: StrPath | None = None,
    against: str | None = None,
) -> Imported:
    editor, result = Editor(repo, pack, against), Imported()
    root = corpus_root(editor.pack)
    marks = _earlier_marks(editor)
    held: dict[str, list[Rule]] = defaultdict(list)
    for rule in editor.pack.rules.values():
        held[statement_key(rule.statement)].append(rule)
    drafts: dict[tuple[str, bool], Draft] = {}
    sources = find_sources(editor.workspace, paths, editor.pack.dir, result.notes)
    for source in {os.path.realpath(source.file): source for source in sources}.values():
        for draft in drafts_in(source, result):
            key = statement_key(draft.statement.text)
            if draft.marks[0] in marks or any(_covers(rule, draft.reach) for rule in held.get(key, ())):
                result.known += 1
            elif (first := drafts.setdefault((key, draft.reach.on_request), draft)) is not draft:
                _merge(first, draft)
                result.merged += 1
        if len(drafts) + len(editor.pack.rules) > MAX_RULES:
            message = f"the pack would have more than {MAX_RULES:,} rules, so nothing was imported"
            raise Refused(Problem("limit-exceeded", message, fix="import fewer files"))
    if not result.sources and not result.left_out:
        raise FlightRulesError(Problem("usage", "there is no Markdown file to import there", fix="name the files"))
    _stage(editor, root, list(drafts.values()), marks, result)
    result.digest, result.files = editor.preview().digest, list(editor.files)
    if not dry_run:
        editor.save(new=editor.files)
    return result


def _earlier_marks(editor: Editor) -> dict[str, str]:
    """The ID of the RFC or rule that carries each mark."""
    names = {source.path: name for name, source in editor.pack.sources.items()}
    blobs = editor.workspace.disk.read(dict.fromkeys(names, Entry(FILE, "")), MAX_FILE_BYTES)
    return {
        mark: names[blob.path]
        for blob in blobs
        for found in _MARK.findall(blob.data)
        for mark in found.decode().split()
    }


def _covers(rule: Rule, where: Reach) -> bool:
    return rule.scope.covers(Scope(where.when_paths)) and (where.on_request or ON_REQUEST not in rule.task_classes)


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


def _stage(editor: Editor, root: str, drafts: Sequence[Draft], marks: dict[str, str], result: Imported) -> None:
    pack, owner = editor.pack, default_owner(editor.workspace)
    numbering = Numbering({*pack.sources, *editor.base.sources})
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
        for draft in group:
            rule = _rule(numbering.next(slug(prefix).upper()), parent, draft)
            result.rules.append((rule, draft.origins[0]))
            editor.files[f"{folder}/rules/{rule.id}.md"] = render(rule, _body(draft))


def _rule(name: str, rfc: str, draft: Draft) -> Rule:
    classes = (ON_REQUEST,) * draft.reach.on_request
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
