"""Bringing the ledger up to date, with only the base's rows held in place."""

from collections.abc import Sequence
from contextlib import suppress

from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.repo.files import write_atomically
from flightrules.repo.workspace import Workspace
from flightrules.scenarios import ledger
from flightrules.scenarios.play import Played


def adopt_scenarios(
    workspace: Workspace, pack: Pack, played: Sequence[Played], against: str | None = None
) -> tuple[bool, list[Problem]]:
    """Whether the ledger was written. It is not if there is a problem. `played` is all of the pack's scenarios."""
    is_conflicted = ledger.is_conflicted(pack, workspace.disk)
    try:
        base = workspace.base(against).commit
    except FlightRulesError:
        if against is not None or is_conflicted:
            raise
        base = None
    if base and is_conflicted:
        # What either side added comes back from its scenarios. The base's tip may have rows that this branch never had.
        repository = workspace.repository
        rows = _ledger_at(workspace, repository.merge_base(base, repository.heads()) or base)
    else:
        rows = ledger.read_ledger(pack, workspace.disk)
    fresh, problems = ledger.adopted(pack, rows, played, _landed(workspace, base) if base else None)
    if problems or (fresh == rows and not is_conflicted):
        return False, problems
    write_atomically(workspace.on_disk(pack.path(ledger.LEDGER)), ledger.render(fresh))
    return True, []


def _ledger_at(workspace: Workspace, commit: str) -> ledger.Ledger:
    if loaded := workspace.pack_at(commit):
        with suppress(Refused):  # A damaged ledger on the base has to be repairable.
            return ledger.read_ledger(loaded.pack, workspace.tree(commit))
    return {}


def _landed(workspace: Workspace, base: str) -> dict[str, int]:
    """By the nonce of each of the base's rows, the revision that its rule has there."""
    loaded = workspace.pack_at(base)
    rules = loaded.pack.rules if loaded else {}
    return {nonce: rules.get(row.rule, row).revision for nonce, row in _ledger_at(workspace, base).items()}
