"""`standards waive`, `dismiss`, `attest` and `request`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from flightrules.checkers.runner import Progress, Runner
from flightrules.decisions.format import VERSION, Decision, rule_hash
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.records import Authority, Rule
from flightrules.model.text import some
from flightrules.ops.check import own_pack
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.lint import lint_change
from flightrules.ops.rulings import Place, Ruling, bind, bind_own_files, decidable, expiry_of, given_reason, is_at
from flightrules.ops.signing import Signer, require_readable, save
from flightrules.ops.weakening import bind_weakenings
from flightrules.policy.authority import holding
from flightrules.policy.decisions import Standing
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, moment

Review = Callable[[Sequence[Ruling]], None]
"""Is shown all that would be signed, and may raise to stop it."""


class Decided(NamedTuple):
    written: Sequence[Standing]

    def to_json(self) -> Json:
        return envelope((), decision=self.written[0].to_json(), decisions=[one.to_json() for one in self.written])


def decide(
    kind: Literal["waiver", "dismissal", "attestation", "request"],
    repo: StrPath | None = None,
    *,
    rules: Sequence[str] = (),
    gate: str | None = None,
    policy: bool = False,
    places: Sequence[str] = (),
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
    review: Review | None = None,
    tell: Callable[[str], None] | None = None,
    progress: Progress | None = None,
) -> Decided:
    """Sign a decision on the present change for each rule, or ask for them."""
    reason = given_reason(reason)
    if bool(rules) + (gate is not None) + policy != 1:
        raise FlightRulesError(
            Problem("usage", "there must be one thing to decide on", fix="pass --rule ID, --gate NAME or --policy")
        )
    workspace, now = Workspace(repo, pack), moment(at)
    governing = workspace.require_governing(against)
    base = governing.pack
    if gate is not None and gate not in base.gates:
        fix = f"its gates are: {some(base.gates) or 'none'}"
        raise FlightRulesError(Problem("usage", f"the base has no gate `{gate}`", fix=fix))
    contents = {name: content_for(kind, base, name, reason, expires, now) for name in rules}
    signer = None if kind == "request" else Signer(workspace, governing, key, must_sign=not rules, tell=tell)
    comparison = Comparison(workspace, governing.base or workspace.base(against), staged=staged)
    comparison.require_merge_base()
    named = {text: _place(workspace, text) for text in places}
    with Runner(workspace.repository, progress) as runner:
        plan_name = workspace.name_of(plan) if plan else None
        judged = JudgedChange(comparison, base, runner, now, plan_name, merge, all_files, title=title)
        rulings = [bind(judged, base.rules[name], one, list(named.values())) for name, one in contents.items()]
        if not rules:
            content = {"kind": kind, "reason": reason} | _lasting(expiry_of(expires, now, None))
            rulings.append(
                _bind_policy(judged, content) if policy else bind_own_files(judged, content | {"gate": gate})
            )
    for text, place in named.items():
        if not any(is_at(finding, place) for ruling in rulings for finding in ruling.outcome.findings):
            raise Refused(Problem("nothing-to-decide", f"there is no new finding at {text}"))
    if review:
        review(rulings)
    if signer:
        written = [signer.sign(ruling.decision.content, now) for ruling in rulings]
    else:
        workspace.require_plain_folder(base.path("decisions"))
        written = list(_requests(base, rulings, now))
    if policy and workspace.working and workspace.working.pack.dir != base.dir:
        # The change moves the pack, and its decisions with it.
        home = workspace.working.pack
        workspace.require_plain_folder(home.path("decisions"))
        written = [one._replace(path=home.path("decisions", posixpath.basename(one.path))) for one in written]
    for one in written:
        save(workspace, one)
    return Decided(written)


def _bind_policy(judged: JudgedChange, content: Json) -> Ruling:
    comparison = judged.comparison
    head = own_pack(comparison, comparison.workspace.pack_at(comparison.base.commit))
    return bind_weakenings(lint_change(comparison, head, comparison.change.after), content)


def about_rule(rule: Rule) -> Json:
    return {"rule": rule.id, "revision": rule.revision, "ruleHash": rule_hash(rule)}


def content_for(kind: str, pack: Pack, name: str, reason: str, expires: str | None, now: str) -> Json:
    """All of a decision on a rule but what it binds. A request asks for the kind that the rule takes."""
    if kind == "request":
        kind = "attestation" if name in pack.rules and pack.rules[name].kind.by == "person" else "waiver"
    content = {"kind": kind} | about_rule(decidable(kind, pack, name)) | {"reason": given_reason(reason)}
    most_days = pack.settings.max_waiver_days if kind in ("waiver", "renewal") else None
    return content | _lasting(expiry_of(expires, now, most_days))


def _lasting(expiry: str | None) -> Json:
    return {"expires": expiry} if expiry else {}


def _place(workspace: Workspace, text: str) -> Place:
    """A path is from the repository's root, as reports print it."""
    numbered = re.fullmatch(r"(.+):([0-9]{1,9})", text)
    path = workspace.name_of(workspace.on_disk(numbered[1] if numbered else text))
    if path is None:
        raise FlightRulesError(Problem("usage", f"{text} is outside the repository", fix="give it as `check` does"))
    return path, int(numbered[2]) if numbered else None


def _requests(pack: Pack, rulings: Sequence[Ruling], now: str) -> Iterator[Standing]:
    """One for each set of people who may decide, since a request is granted whole."""
    by_deciders: dict[tuple[Authority, ...], list[Json]] = defaultdict(list)
    for decision in (ruling.decision for ruling in rulings):
        ask: Json = {"version": VERSION} | decision.content | {"created": now}
        rules = [decision.rule or ""]
        parts = defaultdict(list)
        for finding in ask.get("findings", ()):
            parts[holding(pack, rules, [finding["path"]])].append(finding)
        for deciders, findings in parts.items():
            by_deciders[deciders].append(ask | {"findings": findings})
        if not parts:
            by_deciders[holding(pack, rules, decision.paths)].append(ask)
    for deciders, asks in by_deciders.items():
        content = {"version": VERSION, "kind": "request", "reason": asks[0]["reason"], "created": now, "asks": asks}
        require_readable(request := Decision(content))
        among = " and among ".join(some(authority.approvers) for authority in deciders)
        why = f"an approver{f' among {among}' * bool(among)} can grant it"
        yield Standing(pack.path("decisions", request.file_name), request, "requested", why)
