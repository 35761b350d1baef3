"""What follows from an edit to a rule: the ledger, and the files that were exported for agents."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from flightrules.exports.export import Export, export
from flightrules.exports.formats import TARGETS
from flightrules.exports.readers import AGENTS_MD
from flightrules.model.exports import BLOCK_END
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, errors
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import Workspace
from flightrules.scenarios import ledger
from flightrules.scenarios.play import Played


def ledger_after(pack: Pack, rows: ledger.Ledger, names: Collection[str], played: Sequence[Played]) -> ledger.Ledger:
    """`played` are all the scenarios of the named rules. A rule that is gone or retired keeps no row."""
    live = {name for name, rule in pack.rules.items() if pack.status(rule) != "retired"}
    kept = {nonce: row for nonce, row in rows.items() if row.rule in live and row.rule not in names}
    return kept | ledger.adopted(pack, {}, played)[0]


def exports_kept(workspace: Workspace) -> list[str] | None:
    """Ask before an edit. The tools that have an export; or none of them by name, if all that the pack wants is there.

    None if nothing was ever exported, so that an edit brings no file that nobody asked for.
    """
    if not (targets := list(_exported_for(workspace))):
        return None
    with suppress(FlightRulesError):
        if _export(workspace, (), check=True).ok:
            return []
    return targets


def refresh_exports(workspace: Workspace, targets: Sequence[str]) -> tuple[list[str], list[Problem]]:
    """The files that changed, and why any could not."""
    try:
        done = _export(workspace, targets)
    except FlightRulesError as error:
        stale = Problem("export-stale", f"the exports could not be brought up to date: {error}")
        return [], [stale._replace(fix="mend that, and run `flightrules agents export`").as_warning()]
    return [*done.writes, *done.removals], [one.as_warning() for one in errors(done.problems)]


def _export(workspace: Workspace, targets: Sequence[str], *, check: bool = False) -> Export:
    return export(workspace.root, pack=workspace.named and workspace.on_disk(workspace.named), to=targets, check=check)


def _exported_for(workspace: Workspace) -> Iterator[str]:
    for name, target in TARGETS.items():
        if any(path.startswith(f"{target.folder}/flightrules-") for path in workspace.disk.entries(target.folder)):
            yield name
    with suppress(FlightRulesError):
        if BLOCK_END.encode() in read_bytes(workspace.on_disk(AGENTS_MD), MAX_FILE_BYTES):
            yield "agents-md"
