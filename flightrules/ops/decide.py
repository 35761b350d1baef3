"""`standards waive`, `standards attest` and `standards decisions`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from flightrules.checkers.binding import bound_changes
from flightrules.checkers.change_text import file_changes
from flightrules.checkers.gate.second_looks import contested_files
from flightrules.checkers.runner import Progress, Runner
from flightrules.decisions.format import (
    USUAL_WAIVER_DAYS,
    Decision,
    binds_findings,
    bound_findings,
    hunk_hashes,
    rule_hash,
)
from flightrules.decisions.ssh import find_signer
from flightrules.model import clock
from flightrules.model.findings import Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.records import Rule
from flightrules.model.text import some
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.signing import Signer
from flightrules.pack.consistency import unknown_id
from flightrules.policy.cover import why_not_attestable
from flightrules.policy.decisions import Decisions, Standing, read_decisions
from flightrules.policy.renames import Origins
from flightrules.policy.tracing import read_whole
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, moment


@dataclass(frozen=True)
class Ruling:
    """A waiver or an attestation, and exactly what it binds."""

    decision: Decision
    rule: Rule | None
    """None for an attestation of a gate's own files."""
    outcome: Outcome
    changes: Sequence[FileChange]
    """The hunks that it binds, where it does not bind findings."""
    written: Standing | None = None
    """None until it is signed and written."""

    def to_json(self) -> Json:
        return envelope((), decision=self.written and self.written.to_json())


def decide(
    kind: Literal["waiver", "attestation"],
    repo: StrPath | None = None,
    *,
    rule: str | None = None,
    gate: str | None = None,
    reason: str,
    expires: str | None = None,
    key: StrPath | None = None,
    pack: StrPath | None = None,
    against: str | None = None,
    plan: StrPath | None = None,
    staged: bool = False,
    merge: bool = False,
    all_files: bool = False,
    title: str | None = None,
    at: str | None = None,
    review: Callable[[Ruling], None] | None = None,
    progress: Progress | None = None,
) -> Ruling:
    """Sign a decision on the present change. `review` is shown it first, and may raise to stop it."""
    if not reason.strip():
        raise FlightRulesError(Problem("usage", "--reason is blank", fix="say why, for whoever reads this later"))
    if (rule is None) == (gate is None):
        raise FlightRulesError(
            Problem("usage", "there must be one thing to decide on", fix="pass --rule ID or --gate NAME")
        )
    workspace, now = Workspace(repo, pack), moment(at)
    governing = workspace.require_governing(against)
    subject_rule = None if rule is None else _decidable(kind, governing.pack, rule)
    if gate is not None and gate not in governing.pack.gates:
        fix = f"its gates are: {some(governing.pack.gates) or 'none'}"
        raise FlightRulesError(Problem("usage", f"the base has no gate `{gate}`", fix=fix))
    expiry = _expiry(expires, now, governing.pack.settings.max_waiver_days if kind == "waiver" else None)
    signer = Signer(workspace, governing, key, must_sign=gate is not None)
    comparison = Comparison(workspace, governing.base or workspace.base(against), staged=staged)
    comparison.require_merge_base()
    content: Json = {"kind": kind, "gate": gate}
    if subject_rule:
        content = {"kind": kind, "rule": rule, "revision": subject_rule.revision, "ruleHash": rule_hash(subject_rule)}
    content |= {"reason": reason.strip()} | ({"expires": expiry} if expiry else {})
    with Runner(workspace.repository, progress) as runner:
        judged = JudgedChange(
            comparison,
            governing.pack,
            runner,
            now,
            workspace.name_of(plan) if plan else None,
            merge,
            all_files,
            title=title,
        )
        ruling = _bind(judged, subject_rule, content) if subject_rule else _bind_own_files(judged, content)
    if review:
        review(ruling)
    signed = signer.sign(ruling.decision.content, now)
    signer.save(signed)
    return replace(ruling, written=signed)


def _decidable(kind: str, pack: Pack, name: str) -> Rule:
    if (rule := pack.rules.get(name)) is None:
        raise unknown_id(name, pack.rules, "the base has no rule")
    if kind == "waiver" and not rule.waivable:
        fix = "mend the change, or first land a revision of the rule with `waivable: true`"
        raise Refused(Problem("not-waivable", f"{name} is not waivable", id=name, fix=fix))
    if kind == "attestation" and rule.kind.by != "person":
        message = f"{name} is checked by {rule.checker}, not by attestation"
        raise Refused(Problem("not-attestable", message, id=name, fix="mend the change, or waive the rule"))
    return rule


def _expiry(text: str | None, now: str, most_days: int | None) -> str | None:
    """`most_days` is None for an attestation, which need not expire."""

    if text is None:
        return clock.days_after(now, min(USUAL_WAIVER_DAYS, most_days)) if most_days else None
    try:
        expiry = (
            clock.days_after(now, int(text[:-1])) if re.fullmatch(r"[0-9]{1,5}d", text) else clock.parse_instant(text)
        )
    except (ValueError, OverflowError) as error:
        raise FlightRulesError(Problem("usage", f"--expires: {error}", fix="give a date, or days as in 30d")) from None
    if expiry <= now:
        raise Refused(Problem("bad-expiry", f"{expiry} has already passed", fix="give a later date"))
    if most_days and expiry > clock.days_after(now, most_days):
        message = f"the base allows a waiver to last {most_days} days at most"
        raise Refused(Problem("bad-expiry", message, fix=f"pass --expires {most_days}d, or an earlier date"))
    return expiry


def _bind(judged: JudgedChange, rule: Rule, content: Json) -> Ruling:
    def nothing(why: str) -> Refused:
        return Refused(Problem("nothing-to-decide", f"there is nothing to decide on {rule.id}: {why}", id=rule.id))

    (selection,) = judged.select(replace(judged.pack, rules={rule.id: rule}), rule.task_classes)
    if selection.left_out_by:
        raise nothing(selection.reason)
    subject = judged.subject
    outcome = judged.with_lapsed(rule, judged.evaluate([rule])[rule.id]).without_secrets()
    if outcome.held:
        raise nothing("the change does not break it")
    if binds_findings(rule, outcome):
        paths = sorted({finding.path for finding in outcome.findings})
        files = read_whole(subject.change.after, subject.change.after.find(paths), subject.runner.lfs_content)
        bound = bound_findings(outcome, defaultdict(dict, files))
        return Ruling(Decision(content | {"findings": bound}), rule, outcome, ())
    if not (changes := bound_changes(rule, subject, outcome)):
        raise nothing("the change edits nothing in its scope")
    return Ruling(Decision(content | {"hunks": hunk_hashes(changes)}), rule, outcome, changes)


def _bind_own_files(judged: JudgedChange, content: Json) -> Ruling:
    gate, change = judged.pack.gates[content["gate"]], judged.stored
    if not (files := contested_files(gate, judged.subject)):
        message = f"there is nothing to decide on gate `{gate.name}`: the change edits none of its own files"
        raise Refused(Problem("nothing-to-decide", message))
    if why := why_not_attestable(judged.pack, files):
        raise Refused(Problem("not-attestable", why, fix="land the new version of that pack by itself"))
    changes = file_changes(change, Origins(change), sorted(files), 1)
    return Ruling(Decision(content | {"files": files}), None, Outcome(), changes)


def list_decisions(
    repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None, at: str | None = None
) -> list[Standing]:
    """Every decision in the working tree, and whether it counts under the base's rules and approvers."""
    return standings(Workspace(repo, pack), against, moment(at))


def standings(workspace: Workspace, against: str | None, now: str) -> list[Standing]:
    governing = workspace.require_governing(against)
    files = read_decisions(workspace.disk, governing.pack) if governing.tree else {}
    decisions = Decisions(governing.pack, governing.tree or workspace.disk, files, now, find_signer)
    with Runner(workspace.repository) as runner:
        return list(runner.each("decision", decisions.standing, {path: path for path in files}).values())
