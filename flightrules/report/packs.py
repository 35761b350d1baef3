"""What a pack registers and holds, as text."""

from collections.abc import Iterator, Mapping, Sequence

from flightrules.model.pack import Pack
from flightrules.model.text import count, some
from flightrules.policy.diff import show
from flightrules.policy.pin import rule_json
from flightrules.report.text import line, pack_heading, rule_lines


def registration_lines(pack: Pack, own_files: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield from pack_heading(pack)
    yield _section("gates", "run by `check`, after its floor; they block only for an enforced MUST", pack.gates)
    for name, gate in pack.gates.items():
        rules = [rule.id for rule in pack.rules.values() if rule.gate == name]
        yield line("  ", (name, "bold"), f": {gate._replace(command=pack.command(gate)).summary}")
        yield line(f"    checks: {some(rules) or 'no rule, so it is advice'}")
        if gate.when_paths:
            yield line(f"    whenPaths: {show(gate.when_paths)}")
        yield line(f"    own files, always the base's: {some(own_files[name], 20) or 'none'}")
    yield _section("prompts", "added to the role's prompt by `plan prompt`", pack.prompts)
    yield from (line(f"  {prompt.name}: {prompt.role}") for prompt in pack.prompts.values())
    yield _section("checklists", "validated, never executed", pack.checklists)
    yield from (line(f"  {item.name}: {count(len(item.items), 'item')}") for item in pack.checklists.values())
    yield _section("artefact stores", "validated, never invoked", pack.artefact_stores)
    yield from (line(f"  {store.name}: {store.kind}") for store in pack.artefact_stores.values())
    if pack.requires:
        yield _section("shared packs", "vendored, and never fetched to load", pack.requires)
    for required in pack.requires.values():
        held = f"; {count(len(required.held), 'rule')} held as approved" if required.held else ""
        yield line(f"  {required.name}: {required.url} at {required.ref} ({required.commit[:12]}){held}")
        yield from (line(f"    excludes {show(one.paths)}: {one.reason}") for one in required.exclude)
    if pack.settings.options:
        yield line(("settings", "bold"))
        yield from (line(f"  {key}: {show(value)}") for key, value in pack.settings.options.items())


def _section(title: str, posture: str, entries: Mapping[str, object]) -> str:
    return line((title, "bold"), (f" ({posture})", "dim"), "" if entries else ": none")


def manifest_lines(pack: Pack, at: str) -> Iterator[str]:
    yield from pack_heading(pack)
    by_rfc: dict[str, list[str]] = {name: [] for name in pack.rfcs}
    for rule in pack.rules.values():
        details = {"checker": rule.checker, **dict(rule.arguments), "stages": rule.stages}
        details |= {"when-paths": rule.when_paths, "task-classes": rule.task_classes, "domains": rule.domains}
        facts = [f"{key}: {show(value)}" for key, value in details.items() if value] + ["waivable"] * rule.waivable
        by_rfc[rule.rfc] += rule_lines(rule_json(rule, pack.status(rule, at)), "  ")
        by_rfc[rule.rfc].append(line((f"    {'; '.join(facts)}", "dim")))
    for rfc in pack.rfcs.values():
        since = f" from {rfc.effective_at}" if rfc.effective_at else ""
        supersedes = f"; supersedes {', '.join(rfc.supersedes)}" if rfc.supersedes else ""
        yield ""
        yield line((f"{rfc.id} {rfc.title}", "bold"), f" ({rfc.status}{since}; owner {rfc.owner}{supersedes})")
        yield from by_rfc[rfc.id]
