"""A base that does not load must be repairable, and the repair must hide nothing."""

from dataclasses import replace

from flightrules.model.records import Pack
from flightrules.model.tree import Tree, overlay
from flightrules.ops.workspace import Workspace
from flightrules.pack.loader import Loaded
from flightrules.pack.locate import CONFIG


def as_last_readable(workspace: Workspace, commit: str, broken: Loaded, repair: Loaded | None, tree: Tree) -> Pack:
    """A broken base's pack, with what it cannot give taken from its history. `repair` is the pack in `tree`."""
    contract = broken.pack.path("pack.toml")
    pack, lacks_contract = broken.pack, _lacks_contract(broken)
    if not broken.complete and repair:
        # The corpus may be sound although nothing on the base says where it is.
        pack = _filled(pack, workspace.loader.load(overlay(workspace.tree(commit), tree, [contract]), pack.dir).pack)
    watched = [CONFIG, pack.dir] if pack.dir else [CONFIG, contract, *filter(None, [pack.root])]
    for older in workspace.repository.commits_touching(commit, watched):
        if (earlier := workspace.load_from(workspace.repository.tree(older))) is None:
            break
        pack = _filled(pack, earlier.pack)
        if lacks_contract:
            declared = pack if _lacks_contract(earlier) else earlier.pack
            gates = {**earlier.pack.gates, **pack.gates}
            pack = replace(declared, gates=gates, rfcs=pack.rfcs, rules=pack.rules, sources=pack.sources)
            lacks_contract = _lacks_contract(earlier)
        if earlier.valid:
            break
    if repair is None:
        return pack
    # For a file that never loaded, any repair will do.
    never = {problem.file for problem in broken.problems} - {source.path for source in pack.sources.values()}
    return _filled(pack, repair.pack, {name for name, source in repair.pack.sources.items() if source.path in never})


def _lacks_contract(loaded: Loaded) -> bool:
    return not loaded.complete or any(problem.file == loaded.pack.path("pack.toml") for problem in loaded.problems)


def _filled(pack: Pack, other: Pack, names: set[str] | None = None) -> Pack:
    """`pack`, and the RFCs and rules of `other` (all, or the named ones) that it lacks."""
    missing = (other.sources.keys() if names is None else names) - pack.rfcs.keys() - pack.rules.keys()
    return replace(
        pack,
        rfcs=dict(sorted({**pack.rfcs, **{name: other.rfcs[name] for name in missing & other.rfcs.keys()}}.items())),
        rules=dict(sorted({**pack.rules, **{n: other.rules[n] for n in missing & other.rules.keys()}}.items())),
        sources={**pack.sources, **{name: other.sources[name] for name in missing}},
    )
