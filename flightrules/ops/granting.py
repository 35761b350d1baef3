"""`standards grant` and `renew`: signing what is already written down. Neither runs a gate or a judge."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from flightrules.checkers.binding import bound_changes
from flightrules.checkers.runner import Runner
from flightrules.decisions.format import Decision, Waived, hunk_hashes, marked_lines
from flightrules.decisions.ssh import find_signer
from flightrules.model.content import Lines
from flightrules.model.findings import Finding, Outcome, described
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.text import some
from flightrules.ops.decide import Decided, Review, about_rule, content_for
from flightrules.ops.judged_change import JudgedChange
from flightrules.ops.rulings import Ruling, decidable, outcome_of
from flightrules.ops.signing import Signer, save
from flightrules.policy.decisions import Decisions, read_decisions
from flightrules.policy.tracing import read_whole
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, moment

_MOST_LINES_OF_A_FINDING = 500


def grant(
    name: str,
    repo: StrPath | None = None,
    *,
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
) -> Decided:
    """Sign what a request asks for, and remove it. What is shown comes from the change, and not from the request."""
    workspace, now = Workspace(repo, pack), moment(at)
    governing = workspace.require_governing(against)
    base, signer = governing.pack, Signer(workspace, governing, key, tell=tell)
    path, request = _find_request(read_decisions(workspace.disk, base), name)
    comparison = Comparison(workspace, governing.base or workspace.base(against), staged=staged)
    comparison.require_merge_base()
    with Runner(workspace.repository) as runner:
        plan_name = workspace.name_of(plan) if plan else None
        judged = JudgedChange(comparison, base, runner, now, plan_name, merge, all_files, title=title)
        rulings = [_as_it_is(judged, ask, expires) for ask in request.asks]
    if review:
        review(rulings)
    written = [signer.sign(ruling.decision.content, now) for ruling in rulings]
    for one in written:
        save(workspace, one)
    os.remove(workspace.on_disk(path))
    return Decided(written)


def _find_request(files: Mapping[str, Decision | str], name: str) -> tuple[str, Decision]:
    requests = {one.request_id: (path, one) for path, one in files.items() if isinstance(one, Decision) and one.asks}
    if name in requests:
        return requests[name]
    if any(path.endswith(f"/request-{name}.json") for path in files):
        raise _stale("it was edited after it was made")
    fix = f"the open ones are {some(requests)}" if requests else "check out the branch that has it"
    raise FlightRulesError(Problem("usage", f"there is no request {name} here", fix=fix))


def _stale(why: str) -> Refused:
    fix = "have its author remove it, and run `standards request` again"
    return Refused(Problem("request-stale", f"the request cannot be granted: {why}", fix=fix))


def _as_it_is(judged: JudgedChange, ask: Decision, expires: str | None) -> Ruling:
    rule = decidable(ask.kind, judged.pack, ask.rule or "")
    if not about_rule(rule).items() <= ask.content.items():
        raise _stale(f"{rule.id} has been revised")
    content = content_for(ask.kind, judged.pack, rule.id, ask.content["reason"], expires or ask.expires, judged.at)
    is_built_in = rule.kind.by == "built-in"
    outcome = outcome_of(judged, rule) if is_built_in else Outcome()
    if not ask.findings:
        changes = bound_changes(rule, judged.subject, outcome)
        if not changes or hunk_hashes(changes) != ask.hunks:
            raise _stale(f"the change is no longer the one that it was for, in the scope of {rule.id}")
        return Ruling(Decision(content | {"hunks": ask.hunks}), rule, outcome, changes)
    after, shown, entries = judged.subject.change.after, list[Finding](), []
    files = {} if is_built_in else dict(read_whole(after, after.find(ask.paths), judged.runner.lfs_content))
    present = defaultdict(list)
    for finding in outcome.findings:
        present[finding.path].append(finding)
    for waived, entry in zip(ask.findings, ask.content["findings"], strict=True):
        possible = present[waived.path] if is_built_in else _at_its_lines(waived, files.get(waived.path))
        # For a whole file, `exact` may be a size, and a request must not ask for more than is shown.
        same = [one for one in possible if waived.binds(one) and one.exact == waived.exact]
        found = list(Outcome(same).without_secrets().findings)
        # A tool may report one line several times.
        if not found or waived.old < 0 or (is_built_in and waived.allowed - waived.old > len(found)):
            raise _stale(f"{waived.path} no longer has what it lists")
        shown += found
        entries.append(entry | {"text": found[0].text})
    return Ruling(Decision(content | {"findings": entries}), rule, Outcome(shown), ())


def _at_its_lines(waived: Waived, lines: Lines | None) -> Iterator[Finding]:
    """The code that a tool's findings are about, found by its hash."""
    said = f"the request asks for {waived.allowed - waived.old:,} like this"
    if lines is None:
        return
    if not waived.mark:
        yield Finding(waived.path, None, said, waived.code)
        return
    for start in marked_lines(lines).get(waived.mark, ()):
        ends = range(start, min(start + _MOST_LINES_OF_A_FINDING, max(lines) + 1))
        spans = (Finding(waived.path, start, said, waived.code, last_line=end) for end in ends)
        if whole := next(filter(waived.binds, described(spans, lines, exact=True)), None):
            yield whole._replace(message=f"{said}, to line {whole.last_line}") if len(whole.lines) > 1 else whole


def renew(
    file: StrPath,
    repo: StrPath | None = None,
    *,
    reason: str | None = None,
    expires: str | None = None,
    key: StrPath | None = None,
    pack: StrPath | None = None,
    against: str | None = None,
    at: str | None = None,
    review: Callable[[Decision, Decision], None] | None = None,
    tell: Callable[[str], None] | None = None,
) -> Decided:
    """Sign a waiver's findings again. `review` is shown the renewal and the waiver."""
    workspace, now = Workspace(repo, pack), moment(at)
    governing = workspace.require_governing(against)
    base, signer = governing.pack, Signer(workspace, governing, key, tell=tell)
    files, path = read_decisions(workspace.disk, base), workspace.name_of(file) or ""
    waiver = files.get(path)
    if not isinstance(waiver, Decision) or waiver.kind != "waiver" or governing.tree is None:
        fix = "name a waiver's file, as `flightrules standards decisions` lists it"
        raise FlightRulesError(Problem("usage", f"{os.fspath(file)} is not a waiver of this pack", fix=fix))
    # Its own words are all that the signer is shown, so they must be ones that were once accepted.
    standing = Decisions(base, governing.tree, files, now, find_signer).standing(path)
    if standing.state == "invalid" and read_decisions(governing.tree, base).get(path) != waiver:
        raise Refused(Problem("decision-invalid", f"it never counted: {standing.why}", path, fix="waive it anew"))
    content = content_for("renewal", base, waiver.rule or "", reason or waiver.content["reason"], expires, now)
    content |= {"renews": waiver.id, "paths": waiver.paths}
    if review:
        review(Decision(content), waiver)
    written = signer.sign(content, now)
    save(workspace, written)
    return Decided([written])
