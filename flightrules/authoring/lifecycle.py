"""`standards new`, `promote`, `retire` and `bump`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import tomlkit

from flightrules.authoring.edits import Authored, Editor, default_owner
from flightrules.authoring.render import Numbering, render, slug, unused
from flightrules.authoring.starter import USUAL_STAGES
from flightrules.checkers.runner import Progress
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.records import Rfc, Rule, make_rule
from flightrules.model.text import some
from flightrules.ops.lint import lint_in
from flightrules.ops.scenarios import play_working
from flightrules.pack import values
from flightrules.pack.frontmatter import invalid_value
from flightrules.repo.workspace import StrPath
from flightrules.scenarios import ledger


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
    **fields: Any,
) -> Authored:
    """Add a draft RFC (given a `title`), a rule (given a `statement`), or both. `fields` are the rule's others."""
    editor = Editor(repo, pack, against)
    taken = {*editor.pack.sources, *editor.base.sources}
    if name and name.lower() in map(str.lower, taken):
        raise Refused(Problem("duplicate-id", f"the ID {name} is taken, here or on the base", fix="leave out --id"))
    if not (title or statement):
        raise _usage("say what to add", "give a STATEMENT with --rfc ID, or --title for a new RFC")
    if (title and rfc) or (owner and not title):
        raise _usage("--title and --owner are for a new RFC, and --rfc for an existing one", "give one or the other")
    if not statement and any(value for key, value in fields.items() if key != "level"):
        raise _usage("those options describe a rule", "give its STATEMENT too")
    texts = {
        "STATEMENT": statement,
        "--title": title,
        "--owner": owner,
        "--id": name,
        "--pattern": fields.get("pattern"),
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
        rule = _rule(name or numbering.next(_prefix(editor.pack, parent, folder)), parent, statement.strip(), **fields)
        editor.files[f"{folder}/rules/{rule.id.lstrip('.')}.md"] = render(rule, "Say why this matters.")
        steps = [f"flightrules standards backtest {rule.id}"] if rule.mechanical else []
    try:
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


def _rule(
    name: str,
    parent: Rfc,
    statement: str,
    level: Any = "must",
    paths: Sequence[str] = (),
    stages: Sequence[str] = (),
    domains: Sequence[str] = (),
    checker: str | None = None,
    pattern: str | None = None,
    codes: Sequence[str] = (),
) -> Rule:
    return make_rule(
        id=name,
        revision=1,
        rfc=parent.id,
        level=level,
        status="trial" if parent.status == "enforced" else "active",
        statement=statement,
        domains=tuple(domains),
        stages=tuple(stages) or USUAL_STAGES,
        when_paths=tuple(paths),
        checker=checker or ("forbid-pattern" if pattern else "none"),
        waivable=True,
        pattern=pattern,
        codes=tuple(codes),
    )


def promote(
    names: Sequence[str],
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    against: str | None = None,
    progress: Progress | None = None,
) -> Authored:
    """Take each RFC or rule one step on: draft to approved to enforced, trial to active, or held to released."""
    editor = Editor(repo, pack, against)
    for name in dict.fromkeys(names):
        editor.require_known(name)
        (_lift_hold if editor.pack.is_shared(name) else _promote_own)(editor, name)
    edited, old = editor.checked(editor.preview()), editor.pack
    raised = [rule for rule in edited.rules.values() if edited.status(rule) != old.status(old.rules[rule.id])]
    enforced = {rule.id for rule in raised if rule.mechanical and edited.status(rule) == "enforced"}
    adopted = not enforced or _require_proof(editor, edited, enforced, progress)
    mechanical = [rule.id for rule in raised if rule.mechanical]
    steps = [f"flightrules standards backtest {' '.join(mechanical[:10])} --last 100"] if mechanical else []
    return editor.write(edited, ["flightrules pack test --adopt"] * (not adopted) + steps)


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
        if (rule.rfc, rule.status, rule.level, rule.checker) == (name, "active", "must", "none"):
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


def _require_proof(editor: Editor, edited: Pack, names: set[str], progress: Progress | None) -> bool:
    """A checker that never catches anything looks like a clean repository. Returns whether the ledger has the proof."""
    played, problems = play_working(editor.workspace, edited, progress, only=names)
    exploited = {result.scenario.rule: result.why for result in played if result.verdict == "EXPLOITED"}
    proven = {result.scenario.rule for result in played if result.verdict == "REFUSED"} - exploited.keys()
    for name in sorted(names - proven):
        why = (
            f"a scenario is EXPLOITED ({exploited[name]})"
            if name in exploited
            else "no scenario shows it catching anything"
        )
        fix = "add a block fenced as ```bad path=FILE to the rule, then run `flightrules pack test --adopt`"
        problems.append(
            Problem("unproven", f"{name} cannot be enforced: {why}", edited.sources[name].path, id=name, fix=fix)
        )
    if problems:
        raise Refused(*problems)
    rows = ledger.read_ledger(edited, editor.workspace.disk)
    return not any(problem.id in names for problem in ledger.mismatches(edited, rows, played))


def retire(
    names: Sequence[str], repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None
) -> Authored:
    """Turn each RFC or rule into a tombstone."""
    editor = Editor(repo, pack, against)
    for name in names:
        editor.set_word(name, "status", "retired")
    edited = editor.checked(editor.preview())
    has_ledger = os.path.exists(editor.workspace.on_disk(edited.path("ledger.json")))
    return editor.write(edited, ["flightrules pack test --adopt"] * (has_ledger and bool(editor.files)))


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
