"""What a decision on a change would bind."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flightrules.checkers.binding import bound_changes
from flightrules.checkers.change_text import file_changes
from flightrules.checkers.gate.second_looks import contested_files
from flightrules.decisions.format import USUAL_WAIVER_DAYS, Decision, binds_findings, bound_findings, hunk_hashes
from flightrules.model import clock
from flightrules.model.findings import Finding, Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused
from flightrules.model.records import Rule
from flightrules.model.text import some
from flightrules.model.tree import is_within
from flightrules.ops.judged_change import JudgedChange
from flightrules.pack.consistency import unknown_id
from flightrules.policy.cover import why_not_attestable
from flightrules.policy.renames import Origins
from flightrules.policy.tracing import read_whole

Place = tuple[str, int | None]
"""A file or a folder, and perhaps a line."""


@dataclass(frozen=True)
class Ruling:
    """A decision that is yet to be signed, and exactly what it binds."""

    decision: Decision
    rule: Rule | None
    """None for an attestation of a gate's own files."""
    outcome: Outcome
    changes: Sequence[FileChange]
    """The hunks that it binds, where it does not bind findings."""


def given_reason(reason: str) -> str:
    if reason.strip() in ("", "WHY"):
        raise FlightRulesError(
            Problem("usage", "--reason gives no reason", fix="say why, for whoever reads this later")
        )
    return reason.strip()


def decidable(kind: str, pack: Pack, name: str) -> Rule:
    if (rule := pack.rules.get(name)) is None:
        raise unknown_id(name, pack.rules, "the base has no rule")
    if kind != "attestation" and not rule.waivable:
        fix = "mend the change, or first land a revision of the rule with `waivable: true`"
        raise Refused(Problem("not-waivable", f"{name} is not waivable", id=name, fix=fix))
    if kind == "attestation" and rule.kind.by != "person":
        message = f"{name} is checked by {rule.checker}, not by attestation"
        raise Refused(Problem("not-attestable", message, id=name, fix="mend the change, or waive the rule"))
    return rule


def instant_of(text: str, now: str, option: str) -> str:
    try:
        is_days = re.fullmatch(r"[0-9]{1,5}d", text)
        return clock.days_after(now, int(text[:-1])) if is_days else clock.parse_instant(text)
    except (ValueError, OverflowError) as error:
        raise FlightRulesError(Problem("usage", f"{option}: {error}", fix="give a date, or days as in 30d")) from None


def expiry_of(text: str | None, now: str, most_days: int | None) -> str | None:
    """`most_days` is None for an attestation, which need not expire."""
    if text is None:
        return clock.days_after(now, min(USUAL_WAIVER_DAYS, most_days)) if most_days else None
    expiry = instant_of(text, now, "--expires")
    if expiry <= now:
        raise Refused(Problem("bad-expiry", f"{expiry} has already passed", fix="give a later date"))
    if most_days and expiry > clock.days_after(now, most_days):
        message = f"the base allows a waiver to last {most_days} days at most"
        raise Refused(Problem("bad-expiry", message, fix=f"pass --expires {most_days}d, or an earlier date"))
    return expiry


def is_at(finding: Finding, place: Place) -> bool:
    path, line = place
    return is_within(finding.path, path) and (line is None or line == finding.line or line in finding.lines)


def outcome_of(judged: JudgedChange, rule: Rule) -> Outcome:
    (selection,) = judged.select(replace(judged.pack, rules={rule.id: rule}), rule.task_classes)
    if selection.left_out_by:
        raise _nothing(rule, selection.reason)
    is_of_a_tool = rule.gate is not None and judged.pack.gates[rule.gate].gives_findings
    outcome = judged.evaluate([rule])[rule.id]
    if is_of_a_tool and outcome.error and judged.evaluate([rule], probe_base=True)[rule.id].broken_at_base:
        # Where the tool does run it gives findings, and a decision on hunks would not cover those.
        message = f"gate `{rule.gate}` does not run here, so the findings of {rule.id} are not known"
        fix = "install its tool, or have the author run `standards request`; `standards grant` needs no tool"
        raise FlightRulesError(Problem("not-evaluated", message, id=rule.id, fix=fix))
    outcome = judged.with_lapsed(rule, outcome).without_secrets()
    if outcome.held:
        raise _nothing(rule, "the change does not break it")
    return outcome


def _nothing(rule: Rule, why: str) -> Refused:
    return Refused(Problem("nothing-to-decide", f"there is nothing to decide on {rule.id}: {why}", id=rule.id))


def bind(judged: JudgedChange, rule: Rule, content: Json, places: Sequence[Place]) -> Ruling:
    """With no places, all of the rule's outcome that no decision covers yet."""
    subject, outcome = judged.subject, outcome_of(judged, rule)
    if not binds_findings(rule, outcome):
        if places:
            message = f"a decision on {rule.id} is for all of the change in its scope, and not for places"
            raise FlightRulesError(Problem("usage", message, id=rule.id, fix="leave out the paths"))
        if not (changes := bound_changes(rule, subject, outcome)):
            raise _nothing(rule, "the change edits nothing in its scope")
        return Ruling(Decision(content | {"hunks": hunk_hashes(changes)}), rule, outcome, changes)
    every = list(outcome.findings if places else judged.excuses.cover(rule, outcome).remaining or outcome.findings)
    chosen = [one for one in every if not places or any(is_at(one, place) for place in places)]
    if not chosen:
        raise _nothing(rule, f"its findings are at {some(one.place for one in every)}")
    if content["kind"] == "dismissal" and len({one.place for one in chosen}) > 1:
        message = f"a dismissal is for one false alarm, and there are findings at {some(one.place for one in chosen)}"
        raise FlightRulesError(Problem("usage", message, id=rule.id, fix="name one, as PATH:LINE"))
    outcome = outcome._replace(findings=chosen)
    paths = sorted({finding.path for finding in chosen})
    files = read_whole(subject.change.after, subject.change.after.find(paths), subject.runner.lfs_content)
    bound = bound_findings(outcome, defaultdict(dict, files))
    return Ruling(Decision(content | {"findings": bound}), rule, outcome, ())


def bind_own_files(judged: JudgedChange, content: Json) -> Ruling:
    gate, change = judged.pack.gates[content["gate"]], judged.stored
    if not (files := contested_files(gate, judged.subject)):
        message = f"there is nothing to decide on gate `{gate.name}`: the change edits none of its own files"
        raise Refused(Problem("nothing-to-decide", message))
    if why := why_not_attestable(judged.pack, files):
        raise Refused(Problem("not-attestable", why, fix="land the new version of that pack by itself"))
    changes = file_changes(change, Origins(change), sorted(files), 1)
    return Ruling(Decision(content | {"files": files}), None, Outcome(), changes)
