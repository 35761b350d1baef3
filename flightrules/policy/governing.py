"""Which pack judges a change, and what a change's own pack is allowed."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.scope import Scope
from flightrules.model.tree import is_within
from flightrules.pack.loader import Loaded


def governing_pack(at_base: Loaded | None, head: Loaded | None) -> Loaded | None:
    """The base's. Only where it has none may a pack that git does not track give advice."""
    if at_base is None and head and head.valid and head.pack.external:
        return head
    return at_base


def sound_rules(governing: Loaded | None, last_readable: Pack) -> Pack:
    """The pack that judges: of a broken base, the rules that have no problem of their own."""
    if governing is None or governing.valid:
        return governing.pack if governing else Pack(dir="standards")
    pack, unsound = governing.pack, {problem.id for problem in governing.problems}
    rules = {n: r for n, r in pack.rules.items() if n not in unsound and (r.gate is None or r.gate in pack.gates)}
    return replace(pack, rules=rules, root=pack.root or last_readable.root)


def refuses_everything(governing: Loaded | None, *, is_repair: bool) -> bool:
    """Part of a policy is no policy, so a base that does not load lets only a change to policy through."""
    return governing is not None and not governing.valid and not is_repair


def needing_a_plan(
    pack: Pack, work: Iterable[str], *, is_repair: bool, can_be_approved: Callable[[], bool]
) -> list[str]:
    """A repair needs no plan if none could be approved: the base does not load, or lists nobody who could sign."""
    if not pack.settings.require_plan or pack.external:
        return []
    paths = [path for path in work if not _needs_no_plan(pack, path)]
    return paths if paths and (not is_repair or can_be_approved()) else []


def _needs_no_plan(pack: Pack, path: str) -> bool:
    """Whoever exempts `*.md` means the docs and not the rules, so the pack is exempt only by an entry that names it."""
    entries, home = pack.settings.plan_exempt_paths, pack.dir or pack.root
    if home and is_within(path, home):
        entries = tuple(entry for entry in entries if entry[0] == "!" or is_within(entry, home))
    return any(entry[0] != "!" for entry in entries) and Scope(entries).matches(path)


def with_base_secrets(pack: Pack, base: Pack) -> Pack:
    """A change's own pack, unable to read any variable, or ask any judge, that the base did not give it."""
    gates = {
        name: gate._replace(env=tuple(v for v in gate.env if name in base.gates and v in base.gates[name].env))
        for name, gate in pack.gates.items()
    }
    return replace(pack, gates=gates, settings=base.settings)
