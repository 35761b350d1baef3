"""A base that does not load must be repairable, and the repair must hide nothing."""

from collections.abc import Set
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.tree import Tree, overlay
from flightrules.pack.loader import Loaded
from flightrules.pack.locate import CONFIG
from flightrules.repo.workspace import Workspace


def as_last_readable(workspace: Workspace, commit: str, broken: Loaded, repair: Loaded | None, tree: Tree) -> Pack:
    """A broken base's pack, with what it cannot give taken from its history. `repair` is the pack in `tree`."""
    contract, unread = broken.pack.path("pack.toml"), {problem.file for problem in broken.problems}
    pack, lacks_contract = _sound(broken), _lacks_contract(broken)
    if not broken.complete and repair:
        # The corpus may be sound although nothing on the base says where it is.
        pack = _filled(pack, _sound(workspace.loader.load(overlay(workspace.tree(commit), tree, [contract]), pack.dir)))
    wanted = {*broken.pack.sources, *(rule.rfc for rule in broken.pack.rules.values())}
    watched = [CONFIG, pack.dir] if pack.dir else [CONFIG, contract, *filter(None, [pack.root])]
    for older in workspace.repository.commits_before_edits(commit, watched):
        if (earlier := workspace.load_from(workspace.repository.tree(older))) is None:
            break
        paths = {source.path: name for name, source in earlier.pack.sources.items()}
        # A file that cannot be read and has no past under its own name may be any that went missing.
        everything = lacks_contract or not unread <= paths.keys()
        pack = _filled(pack, _sound(earlier), None if everything else wanted | {paths[path or ""] for path in unread})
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
    never = unread - {source.path for source in pack.sources.values()}
    return _filled(pack, repair.pack, {name for name, source in repair.pack.sources.items() if source.path in never})


def _sound(loaded: Loaded) -> Pack:
    """Without the RFCs and rules that have a problem of their own."""
    unsound = {problem.id for problem in loaded.problems}
    return _filled(
        replace(loaded.pack, rfcs={}, rules={}, sources={}), loaded.pack, loaded.pack.sources.keys() - unsound
    )


def _lacks_contract(loaded: Loaded) -> bool:
    return not loaded.complete or any(problem.file == loaded.pack.path("pack.toml") for problem in loaded.problems)


def _filled(pack: Pack, other: Pack, names: Set[str | None] | None = None) -> Pack:
    """`pack`, and the RFCs and rules of `other` (all, or the named ones) that it lacks."""
    missing = {name for name in other.sources if names is None or name in names} - pack.rfcs.keys() - pack.rules.keys()
    return replace(
        pack,
        rfcs=dict(sorted({**pack.rfcs, **{name: other.rfcs[name] for name in missing & other.rfcs.keys()}}.items())),
        rules=dict(sorted({**pack.rules, **{n: other.rules[n] for n in missing & other.rules.keys()}}.items())),
        sources={**pack.sources, **{name: other.sources[name] for name in missing}},
    )
