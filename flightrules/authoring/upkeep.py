"""What follows from an edit to a rule: the ledger, and the files that were exported for agents."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from flightrules.model.exports import BLOCK_END
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem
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


def refresh_exports(workspace: Workspace) -> tuple[list[str], list[Problem]]:
    """The files that changed, and why any could not. It exports only for the tools that have an export already."""
    from flightrules.exports.export import export

    if not (targets := list(_exported_for(workspace))):
        return [], []
    try:
        done = export(workspace.root, pack=workspace.named and workspace.on_disk(workspace.named), to=targets)
    except FlightRulesError as error:
        stale = Problem("export-stale", f"the exports could not be brought up to date: {error}")
        return [], [stale._replace(fix="mend that, and run `flightrules agents export`").as_warning()]
    return [*done.writes, *done.removals], [one.as_warning() for one in done.problems if one.severity == "error"]


def _exported_for(workspace: Workspace) -> Iterator[str]:
    from flightrules.exports.export import AGENTS_MD
    from flightrules.exports.formats import TARGETS

    for name, target in TARGETS.items():
        if any(path.startswith(f"{target.folder}/flightrules-") for path in workspace.disk.entries(target.folder)):
            yield name
    with suppress(FlightRulesError):
        if BLOCK_END.encode() in read_bytes(workspace.on_disk(AGENTS_MD), MAX_FILE_BYTES):
            yield "agents-md"
