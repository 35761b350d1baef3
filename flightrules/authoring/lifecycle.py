"""`standards new`, `promote`, `retire` and `bump`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tomlkit

from flightrules.authoring.candidates import Fields
from flightrules.authoring.edits import Authored, Editor, default_owner
from flightrules.authoring.fields import with_fields
from flightrules.authoring.promoted import Promoted, promoted
from flightrules.authoring.render import Numbering, render, slug, unused
from flightrules.authoring.starter import USUAL_STAGES
from flightrules.checkers.runner import Progress
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.records import Rfc, Rule
from flightrules.model.text import some
from flightrules.ops.lint import lint_in
from flightrules.ops.scenarios import play_working
from flightrules.pack import values
from flightrules.pack.frontmatter import invalid_value
from flightrules.policy.lifecycle import needs_hold
from flightrules.repo.workspace import StrPath, moment


def _usage(message: str, fix: str) -> FlightRulesError:
    return FlightRulesError(Problem("usage", message, fix=fix))


def corpus_root(pack: Pack) -> str:
    if pack.root is None:
        raise _usage(
            "the pack has no [standards] section", 'add one to pack.toml, with `root = "rfcs"` and `schema = 4`'
        )
    return pack.path(pack.root)


def new(
    repo: StrPath | None = None,
    *,
    statement: str | None = None,
    rfc: str | None = None,
    title: str | None = None,
    owner: str | None = None,
    name: str | None = None,
    pack: StrPath | None = None,
    against: str | None = None,
    fields: Fields | None = None,
    level: Any = "must",
    stages: Sequence[str] = (),
    domains: Sequence[str] = (),
) -> Authored:
    """Add a draft RFC (given a `title`), a rule (given a `statement`), or both. `fields` are its checker's."""
    editor = Editor(repo, pack, against)
    taken = {*editor.pack.sources, *editor.base.sources}
    if name and name.lower() in map(str.lower, taken):
        raise Refused(Problem("duplicate-id", f"the ID {name} is taken, here or on the base", fix="leave out --id"))
    if not (title or statement):
        raise _usage("say what to add", "give a STATEMENT with --rfc ID, or --title for a new RFC")
    if (title and rfc) or (owner and not title):
        raise _usage("--title and --owner are for a new RFC, and --rfc for an existing one", "give one or the other")
    if not statement and (fields or stages or domains):
        raise _usage("those options describe a rule", "give its STATEMENT too")
    texts = {
        "STATEMENT": statement,
        "--title": title,
        "--owner": owner,
        "--id": name,
    }
    for option, text in texts.items():
        try:
            if text is not None:
                (values.identifier if option == "--id" else values.one_line)(text)
        except ValueError as error:
            raise FlightRulesError(invalid_value(option, error, None)._replace(code="usage")) from None
    numbering = Numbering(taken)
    if title:
        parent = Rfc(
            (None if statement else name) or numbering.next("RFC"),
            title,
            owner or default_owner(editor.workspace),
            "draft",
        )
        root = corpus_root(editor.pack)
        folder = f"{root}/{unused(slug(title), {n.lower() for n in os.listdir(editor.workspace.on_disk(root))})}"
        editor.files[f"{folder}/rfc.md"] = render(parent, "Say what problem these rules solve.")
    else:
        parent = _parent(editor, rfc)
        folder = os.path.dirname(editor.pack.sources[parent.id].path)
    steps = [f"flightrules standards new 'STATEMENT' --rfc {parent.id}"]
    if statement:
        name = name or numbering.next(_prefix(editor.pack, parent, folder))
        status: Any = "trial" if parent.status == "enforced" else "active"
        rule = Rule(name, 1, parent.id, level, status, statement.strip(), tuple(domains), tuple(stages) or USUAL_STAGES)
        rule = rule._replace(checker="none", waivable=True)
    try:
        if statement:
            rule = with_fields(rule, fields or {})
            editor.files[f"{folder}/rules/{rule.id.lstrip('.')}.md"] = render(rule, "Say why this matters.")
            steps = [f"flightrules standards backtest {rule.id}"] if rule.mechanical else []
        edited = editor.preview()
    except Refused as refusal:  # The file that they point into was never written.
        raise FlightRulesError(*(problem._replace(file=None, line=None) for problem in refusal.problems)) from None
    return editor.write(editor.checked(edited), steps, new=editor.files)


def _parent(editor: Editor, name: str | None) -> Rfc:
    pack = editor.pack
    live = [rfc.id for rfc in pack.rfcs.values() if rfc.status != "retired" and not pack.is_shared(rfc.id)]
    name = name or (live[0] if len(live) == 1 else None)
    if name not in live:
        what = f"{name} is not a live RFC of this pack" if name else "say which RFC the rule belongs to"
        raise _usage(what, f"pass --rfc with one of {some(live, 10) or 'none'}, or --title for a new one")
    return pack.rfcs[name or ""]


def _prefix(pack: Pack, parent: Rfc, folder: str) -> str:
    """The one that the RFC's rules have, or else one made from its folder's name."""
    siblings = (re.fullmatch(r"(.+)-\d+", rule.id) for rule in pack.rules.values() if rule.rfc == parent.id)
    usual = Counter(found[1] for found in siblings if found).most_common(1)
    return usual[0][0] if usual else slug(os.path.basename(folder)).split("-")[0][:8].upper()


def promote(
    names: Sequence[str],
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    everything: bool = False,
    progress: Progress | None = None,
) -> Promoted:
    """Take each RFC or rule one step on: draft to approved to enforced, trial to active, or held to released."""
    editor = Editor(repo, pack, against)
    if bool(names) == everything:
        raise _usage("say what to promote", "give IDs, or --all for every RFC that can take a step")
    waiting = _that_must_land_first(editor) if everything else []
    if everything:
        own = [rfc for rfc in editor.pack.rfcs.values() if not editor.pack.is_shared(rfc.id)]
        names = [rfc.id for rfc in own if rfc.status in ("draft", "approved") and rfc.id not in waiting]
    for name in dict.fromkeys(names):
        editor.require_known(name)
        (_lift_hold if editor.pack.is_shared(name) else _promote_own)(editor, name)
    edited, old = editor.checked(editor.preview()), editor.pack
    raised = [rule for rule in edited.rules.values() if edited.status(rule) != old.status(old.rules[rule.id])]
    enforced = {rule.id for rule in raised if rule.mechanical and edited.status(rule) == "enforced"}
    if enforced:
        _adopt_proof(editor, edited, enforced, progress)
    mechanical = [rule.id for rule in raised if rule.mechanical]
    steps = [f"flightrules standards backtest {' '.join(mechanical[:10])} --last 100"] if mechanical else []
    if everything and any(rfc.status == "approved" for rfc in edited.rfcs.values()):
        steps = ["once this has landed, make them block: flightrules standards promote --all"]
    return promoted(editor.write(edited, steps), old, edited, moment(None))


def _that_must_land_first(editor: Editor) -> list[str]:
    """The approved RFCs that the lint would not yet let be enforced."""
    pack, base = editor.pack, editor.base
    approved = {name: rfc for name, rfc in pack.rfcs.items() if rfc.status == "approved"}
    raised = replace(pack, rfcs={**pack.rfcs, **{n: rfc._replace(status="enforced") for n, rfc in approved.items()}})
    untried = {rule.rfc for rule in pack.rules.values() if not rule.guidance and needs_hold(base, raised, rule)}
    return [name for name in approved if name in untried or name not in base.rfcs or base.rfcs[name].status == "draft"]


def _cannot(name: str, why: str, fix: str | None = None) -> Refused:
    return Refused(Problem("cannot-promote", f"{name} cannot be promoted: {why}", id=name, fix=fix))


def _promote_own(editor: Editor, name: str) -> None:
    pack = editor.pack
    if rule := pack.rules.get(name):
        if rule.status != "trial":
            status = pack.status(rule)
            fix = f"flightrules standards promote {rule.rfc}" if status in ("draft", "approved") else None
            raise _cannot(name, f"it is {status}{', as its RFC is' * bool(fix)}", fix)
        editor.set_word(name, "status", "active")
        return
    status = pack.rfcs[name].status
    if status not in ("draft", "approved"):
        raise _cannot(name, f"it is {status}")
    editor.set_word(name, "status", "approved" if status == "draft" else "enforced")
    for rule in pack.rules.values() if status == "approved" else ():
        if (rule.rfc, rule.status, rule.level, rule.checker) == (name, "active", "must", "none") or (
            (rule.rfc, rule.status, rule.guidance) == (name, "active", True) and rule.id not in editor.base.rules
        ):
            editor.set_word(rule.id, "status", "trial")  # Nothing could check it, so it stays advice.


def _lift_hold(editor: Editor, name: str) -> None:
    required = editor.pack.requires[name.partition(".")[0]]
    lifted = {held for held in required.held if name in (held, editor.pack.rules[held].rfc)}
    if not lifted:
        raise _cannot(name, "it belongs to a shared pack, and is not held")

    def edit(document: tomlkit.TOMLDocument) -> None:
        table: Any = next(table for table in document["requires"] if table["name"] == required.name)
        for held in lifted.intersection(table.get("held", ())):
            table["held"].remove(held)
        if not table.get("held", True):
            del table["held"]

    editor.edit_contract(edit)


def _adopt_proof(editor: Editor, edited: Pack, names: set[str], progress: Progress | None) -> None:
    """A checker that never catches anything looks like a clean repository."""
    played, problems = play_working(editor.workspace, edited, progress, only=names)
    exploited = {result.scenario.rule: result.why for result in played if result.verdict == "EXPLOITED"}
    proven = {result.scenario.rule for result in played if result.verdict == "REFUSED"} - exploited.keys()
    for name in sorted(names - proven):
        why = (
            f"a scenario is EXPLOITED ({exploited[name]})"
            if name in exploited
            else "no scenario shows it catching anything"
        )
        fix = f"give it a bad example: flightrules standards set {name} --bad TEXT"
        problems.append(
            Problem("unproven", f"{name} cannot be enforced: {why}", edited.sources[name].path, id=name, fix=fix)
        )
    if problems:
        raise Refused(*problems)
    # Rows are only added, so that one whose scenario was edited is still reported.
    editor.adopt(edited, (), played)


def retire(
    names: Sequence[str], repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None
) -> Authored:
    """Turn each RFC or rule into a tombstone."""
    editor = Editor(repo, pack, against)
    for name in names:
        editor.set_word(name, "status", "retired")
    edited = editor.checked(editor.preview())
    editor.adopt(edited, (), ())
    return editor.write(edited)


def bump(
    names: Sequence[str] = (), repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None
) -> Authored:
    """Raise each rule's revision or, given none, those that the lint asks for."""
    editor = Editor(repo, pack, against)
    if not names:
        found = lint_in(editor.workspace, editor.workspace.base(against).commit).problems
        names = [problem.id or "" for problem in found if problem.code in ("revision-not-bumped", "revision-decreased")]
    for name in dict.fromkeys(names):
        editor.require_known(name)
        if name not in editor.pack.rules:
            raise _usage(f"{name} is an RFC, and only rules have revisions", "name a rule")
        revisions = [side.rules[name].revision for side in (editor.pack, editor.base) if name in side.rules]
        editor.set_word(name, "revision", str(max(revisions) + 1))
    return editor.write(editor.preview())
