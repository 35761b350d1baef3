"""`standards decisions`: where each decision stands."""

import shlex
from collections.abc import Iterator, Sequence

from flightrules.checkers.runner import Runner
from flightrules.decisions.ssh import find_signer
from flightrules.model.problem import Problem
from flightrules.ops.landed import LandedDecisions
from flightrules.policy.decisions import Decisions, Standing, read_decisions
from flightrules.repo.workspace import StrPath, Workspace, moment


def list_decisions(
    repo: StrPath | None = None, *, pack: StrPath | None = None, against: str | None = None, at: str | None = None
) -> list[Standing]:
    """Every decision in the working tree, and whether it counts under the base's rules and approvers."""
    workspace = Workspace(repo, pack)
    found, governing = standings(workspace, against, moment(at)), workspace.require_governing(against)
    if governing.base is None:
        return found
    landed = LandedDecisions(workspace.repository, governing.base.commit, governing.pack)
    return [_unless_spent(one, landed) for one in found]


def standings(workspace: Workspace, against: str | None, now: str) -> list[Standing]:
    governing = workspace.require_governing(against)
    files = read_decisions(workspace.disk, governing.pack) if governing.tree else {}
    decisions = Decisions(governing.pack, governing.tree or workspace.disk, files, now, find_signer)
    with Runner(workspace.repository) as runner:
        return list(runner.each("decision", decisions.standing, {path: path for path in files}).values())


def _unless_spent(standing: Standing, landed: LandedDecisions) -> Standing:
    decision = standing.decision
    if standing.state != "valid" or decision is None or not landed.has_landed(decision):
        return standing
    if decision.hunks or decision.gate or decision.weakens:
        return standing._replace(state="spent", why="the change that it was for has landed")
    if decision.findings and all(landed.is_spent(decision, waived) for waived in decision.findings):
        return standing._replace(state="spent", why="its lines are gone; if they only moved, it still follows them")
    return standing


def expiring(found: Sequence[Standing], horizon: str) -> Iterator[Problem]:
    """The waivers of findings that have ended, or will have by then. Any other decision is over once it has landed."""
    for one in found:
        is_live = one.decision and one.decision.findings and one.state in ("valid", "expired", "spent")
        if is_live and one.decision and one.expires and one.expires <= horizon:
            message = (
                f"this waiver of {one.decision.rule} {'ended' if one.state == 'expired' else 'ends'} on {one.expires}"
            )
            fix = f"mend its findings and remove it, or run: flightrules standards renew {shlex.quote(one.path)}"
            yield Problem("waiver-expiring", message, one.path, id=one.decision.rule, fix=fix)
