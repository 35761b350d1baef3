"""The one comparison of two packs. The lint, the summaries, drift and pack updates all read it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from flightrules.model.checkers import ARGUMENTS
from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.records import IN_FORCE, Exclusion, Rule
from flightrules.pack import fields
from flightrules.pack.approvers import lists_someone
from flightrules.pack.examples import examples_in, for_the_judge
from flightrules.pack.fields import STRICTNESS, Field
from flightrules.pack.policy_files import PolicyFiles

Action = Literal["added", "removed", "changed"]


class FieldChange(NamedTuple):
    key: str
    old: Any
    new: Any
    weakening: bool
    meaning: bool = False

    def __str__(self) -> str:
        return f"{self.key}: {show(self.old)} -> {show(self.new)}"


class Difference(NamedTuple):
    kind: str
    """`pack`, `settings`, `authority`, `shared-pack`, `rfc`, `rule`, `gate`, `prompt`, `checklist`, `artefact-store`
    or `file`."""
    id: str
    action: Action
    weakening: bool
    """True unless the change provably lets nothing more through."""
    fields: tuple[FieldChange, ...] = ()
    note: str = ""

    def to_json(self) -> Json:
        changes = [{"field": f.key, "old": f.old, "new": f.new, "weakening": f.weakening} for f in self.fields]
        return self._asdict() | {"fields": changes}


def show(value: object) -> str:
    if isinstance(value, Exclusion):
        return f"{', '.join(value.paths)} ({value.reason})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(show, value))}]"
    return "(none)" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def changed_fields(table: Mapping[str, Field], old: object, new: object) -> tuple[FieldChange, ...]:
    values = [(field, field.of(old), field.of(new)) for field in table.values()]
    return tuple(
        FieldChange(field.key, was, now, not field.no_weaker(was, now), field.meaning)
        for field, was, now in values
        if was != now
    )


def diff(old: Pack, new: Pack) -> list[Difference]:
    """Every declared difference, in a fixed order."""
    found = []
    # Who must sign a weakening then depends on which entries cover the pack's files.
    names_signers = old.settings.sign_weakening and bool(old.authorities)
    if old.name and new.name:
        moved = (FieldChange("folder", old.dir or ".", new.dir or ".", names_signers),) * (old.dir != new.dir)
        table = fields.PACK_FIELDS | fields.STANDARDS_FIELDS
        found += _changed("pack", new.name, changed_fields(table, old, new) + moved)
    found += _changed("settings", "flightrules", changed_fields(fields.SETTINGS_FIELDS, old.settings, new.settings))
    found += [
        one._replace(weakening=one.weakening or (one.action == "added" and names_signers))
        for one in _by_name("authority", fields.AUTHORITY_FIELDS, old.authorities, new.authorities)
    ]
    found += _by_name("shared-pack", fields.REQUIRES_FIELDS, old.requires, new.requires)
    found += [_rfc(old, new, change) for change in _by_name("rfc", fields.RFC_FIELDS, old.rfcs, new.rfcs)]
    found += [_rule(old, new, change) for change in _by_name("rule", fields.RULE_FIELDS, old.rules, new.rules)]
    found += _by_name("gate", fields.GATE_FIELDS, old.gates, new.gates)
    found += _by_name("prompt", fields.PROMPT_FIELDS, old.prompts, new.prompts)
    found += _by_name("checklist", fields.CHECKLIST_FIELDS, old.checklists, new.checklists)
    found += _by_name("artefact-store", fields.STORE_FIELDS, old.artefact_stores, new.artefact_stores)
    return found


def _changed(kind: str, name: str, changes: tuple[FieldChange, ...]) -> list[Difference]:
    return [Difference(kind, name, "changed", any(change.weakening for change in changes), changes)] * bool(changes)


def _by_name(
    kind: str, table: Mapping[str, Field], old: Mapping[str, Any], new: Mapping[str, Any]
) -> Iterator[Difference]:
    differing = [name for name, record in new.items() if (was := old.get(name)) is not record and was != record]
    for name in sorted([*differing, *(old.keys() - new.keys())]):
        if name not in old:
            yield Difference(kind, name, "added", weakening=False)
        elif name not in new:
            yield Difference(kind, name, "removed", weakening=True)
        else:
            yield from _changed(kind, name, changed_fields(table, old[name], new[name]))


def _harmless(difference: Difference) -> Difference:
    return difference._replace(weakening=False, fields=tuple(f._replace(weakening=False) for f in difference.fields))


def _harmless_in(difference: Difference, keys: Collection[str]) -> Difference:
    changes = tuple(one._replace(weakening=False) if one.key in keys else one for one in difference.fields)
    return difference._replace(weakening=any(one.weakening for one in changes), fields=changes)


def _rfc(old: Pack, new: Pack, difference: Difference) -> Difference:
    was = old.rfcs.get(difference.id)
    if was is None:
        rfc = new.rfcs[difference.id]
        return difference._replace(note=f"{rfc.status}: {rfc.title}")
    difference = difference._replace(note=was.title)
    if was.status != "enforced" and difference.action == "changed":  # A date can only put off what was enforced.
        difference = _harmless_in(difference, ["effective-at"])
    return difference if STRICTNESS[was.status] else _harmless(difference)


def _rule(old: Pack, new: Pack, difference: Difference) -> Difference:
    was, now = old.rules.get(difference.id), new.rules.get(difference.id)
    if was is None or now is None:
        pack = old if was else new
        rule = pack.rules[difference.id]
        difference = difference._replace(note=f"{pack.status(rule)} {rule.level.upper()}: {rule.statement}")
    else:
        difference = difference._replace(fields=difference.fields + _inherited(old, was, new, now))
        difference = _harmless_in(difference, _without_loss(old, was, new, now))
    # Nothing that a draft or a tombstone says holds anyone to anything.
    return difference if was and STRICTNESS[old.status(was)] else _harmless(difference)


def _without_loss(old: Pack, was: Rule, new: Pack, now: Rule) -> set[str]:
    """The fields that let nothing more through for this rule, though they might for another."""
    keys = set()
    if STRICTNESS[new.status(now)] >= STRICTNESS[old.status(was)]:
        keys |= {"status", "its RFC's status"}
    if old.status(was) != "enforced":
        keys.add("its RFC's effective-at")
    if was.guidance and not now.guidance and new.status(now) in IN_FORCE:
        # Nothing was checked before, and a first checker has to start on trial.
        keys |= {"status", "waivable", *(ARGUMENTS.keys() - dict(was.arguments).keys())}
    return keys


def _inherited(old: Pack, was: Rule, new: Pack, now: Rule) -> tuple[FieldChange, ...]:
    """What a rule gains or loses by moving to another RFC."""
    if was.rfc == now.rfc or was.rfc not in old.rfcs or now.rfc not in new.rfcs:
        return ()
    table = {key: fields.RFC_FIELDS[key] for key in ("status", "effective-at")}
    changes = changed_fields(table, old.rfcs[was.rfc], new.rfcs[now.rfc])
    return tuple(change._replace(key=f"its RFC's {change.key}") for change in changes)


def examples_difference(name: str, path: str, old: bytes, new: bytes) -> Difference | None:
    """An edit to the file of a judged rule. Its body is in no digest, yet its examples bear on the verdict."""
    was, now = ({one._replace(line=0) for one in for_the_judge(examples_in(data))} for data in (old, new))
    if was == now:
        return None
    weakening = any(one.kind == "bad" for one in was - now) or any(one.kind == "good" for one in now - was)
    return Difference("file", path, "changed", weakening, note=f"the examples of {name} that the judge is shown")


def file_difference(base: PolicyFiles, path: str, old: bytes | None, new: bytes | None) -> Difference:
    """A change to a policy file that the loader does not read."""
    action: Action = "added" if old is None else "removed" if new is None else "changed"
    old_lines, new_lines = ({line.strip(b" \t,") for line in (data or b"").splitlines()} for data in (old, new))
    if path == base.pack.path("approvers"):
        gained = sorted(
            line.split()[0].decode(errors="replace") for line in new_lines - old_lines if line[:1] not in b"#"
        )
        if lists_someone(old_lines) and not lists_someone(new_lines):
            return Difference("file", path, action, True, note="no approver is left, so nothing would need signing")
        return Difference("file", path, action, bool(gained), note=f"new approver: {', '.join(gained)}" * bool(gained))
    if path == base.pack.path("ledger.json"):
        # A row that only takes its rule's new revision still proves what it did.
        was, now = ({re.sub(rb'"revision": *[0-9]+', b"", line) for line in lines} for lines in (old_lines, new_lines))
        return Difference("file", path, action, bool(was - now), note="the scenario ledger")
    if gates := base.gates_owning(path):
        return Difference("file", path, action, True, note=f"decides how gate {', '.join(gates)} judges")
    return Difference("file", path, action, weakening=old is not None)
