"""Whether the policy that a plan was approved under is still the policy for its change."""

from collections.abc import Collection
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.tree import Tree
from flightrules.pack.fields import NOT_WHAT_A_GATE_MEANS
from flightrules.policy.pin import changed_keys, files_json, gate_json, is_from_kranz, rule_json
from flightrules.policy.resolve import Query, applicable

_NOT_POLICY = ("domains", "rfc")
REAPPROVE = "review the differences, and approve the plan again with `flightrules plan approve PLAN --reapprove`"


def drift(pin: Json, approved: Pack | None, live: Pack, change: Query, tree: Tree) -> list[Problem]:
    """Compare the enforced rules that apply to a change, between a pin and the live base.

    `approved` is the pack that the pin was made from, where that is known. `tree` is the live base's.
    """
    in_pin = {rule["id"]: rule for rule in pin["rules"]}
    in_force = {found.rule.id: found for found in applicable(live, change) if found.status == "enforced"}
    pinned = {name for name, rule in in_pin.items() if rule["effectiveStatus"] == "enforced" and _reaches(change, rule)}
    escaped = _escaped(pin, approved, change, in_force.keys() - in_pin.keys())
    problems = [
        Problem(
            "envelope-escaped",
            f"the change reaches enforced rule {name} at {in_force[name].witness}, and the pin does not hold it",
            id=name,
            fix="undo that part of the change, or add it to `touchSet` and approve again with --reapprove",
        )
        for name in escaped
    ]
    differences = []
    gates = set()
    for name in sorted((pinned | in_force.keys()) - set(escaped)):
        if name not in in_pin or name not in live.rules:
            differences.append(f"rule {name} {'added' if name in live.rules else 'removed'}")
            continue
        rule = live.rules[name]
        now = rule_json(rule, live.status(rule, change.at))
        differences += [f"rule {name} {line}" for line in changed_keys(in_pin[name], now, _NOT_POLICY)]
        if rule.gate and rule.checker == in_pin[name].get("checker"):
            gates.add(rule.gate)
    pinned_gates = {gate["id"]: gate for gate in pin.get("gates", [])}
    for name in sorted(gates):
        gate = live.gates[name]
        now = gate_json(gate, None if is_from_kranz(pin) else files_json(live, gate, tree, pin))
        for line in changed_keys(pinned_gates.get(name, {}), now, NOT_WHAT_A_GATE_MEANS):
            differences.append(f"gate {name} {line.replace('filesDigest', 'own files', 1)}")
    if approved and approved.settings.judge != live.settings.judge:
        judged = [name for name, found in in_force.items() if found.rule.kind.by == "model"]
        differences += [f"the judge of rule {name} changed" for name in judged]
    return [*problems, drifted(pin, live.digest, differences)] if differences else problems


def drifted(pin: Json, live_digest: str | None, differences: list[str]) -> Problem:
    message = (
        f"enforced policy has changed since the plan was approved: the pin has digest {pin['digest']}, "
        f"and the base {f'has {live_digest}' if live_digest else 'has none'}"
    )
    return Problem("standards.drifted", message, fix=REAPPROVE, details=tuple(differences))


def _reaches(change: Query, rule: Json) -> bool:
    scope = Scope(tuple(normalise_entries(rule.get("whenPaths", []))))
    return not scope.entries or change.reach.witness(scope) is not None


def _escaped(pin: Json, approved: Pack | None, change: Query, unpinned: Collection[str]) -> list[str]:
    """Those of the rules that were already there at approval, so that it is the change that moved and not policy."""
    if approved is None:
        return []
    then = replace(approved, rules={name: approved.rules[name] for name in sorted(unpinned) if name in approved.rules})
    found = applicable(then, change._replace(at=pin.get("approvedAt", change.at)))
    return [selected.rule.id for selected in found if selected.status == "enforced" and selected.witness]
