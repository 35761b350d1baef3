"""The pin: the rules that were in force for a plan when it was approved, in kranz's JSON."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, Refused
from flightrules.model.records import Gate, Rule, camel_case
from flightrules.model.scope import normalise_entries
from flightrules.model.text import UNSAFE, count
from flightrules.model.tree import Tree
from flightrules.pack.ownership import OWN_FILES_VERSION, OwnFiles
from flightrules.policy.diff import show
from flightrules.policy.resolve import Selection, normal_class

PIN_KEY = "standardsManifest"
SEED_KEY = "standardsSeed"
_NOT_A_NAME = re.compile("[\0\ud800-\udfff]")
_WHEN_AND_WHERE = ("baseSha", "approvedAt")


class Inputs(NamedTuple):
    """What a plan says that selects rules."""

    touch_set: tuple[str, ...] = ()
    task_class: str | None = None
    context_paths: tuple[str, ...] = ()

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> "Inputs":
        """From a plan or from a pin, which use the same keys. Raises ValueError."""
        task_class = document.get("taskClass")
        if not isinstance(task_class, str | None) or UNSAFE.search((task_class or "").strip()):
            raise ValueError("`taskClass` is not one line of text")
        context = tuple(sorted(set(_paths(document, "contextPaths"))))
        return cls(_paths(document, "touchSet"), normal_class(task_class), context)

    @property
    def classes(self) -> list[str]:
        return [self.task_class] if self.task_class else []


def _paths(document: Mapping[str, Any], key: str) -> tuple[str, ...]:
    paths = [] if document.get(key) is None else document[key]
    if not isinstance(paths, list) or not all(isinstance(path, str) and not _NOT_A_NAME.search(path) for path in paths):
        raise ValueError(f'`{key}` is not a list of strings; write it like ["src/**"]')
    try:
        normalise_entries(paths)
    except ValueError as error:
        raise ValueError(f"`{key}`: {error}") from None
    return tuple(paths)


def _without_empty(document: Json) -> Json:
    return {
        key: list(value) if type(value) is tuple else value
        for key, value in document.items()
        if value not in ((), None)
    }


def rule_json(rule: Rule, status: str) -> Json:
    return _without_empty(
        {
            "id": rule.id,
            "revision": rule.revision,
            "rfc": rule.rfc,
            "level": rule.level,
            "effectiveStatus": status,
            "statement": rule.statement,
            "domains": rule.domains,
            "stages": rule.stages,
            "whenPaths": rule.when_paths,
            "taskClasses": rule.task_classes,
            "checker": rule.checker,
            "waivable": rule.waivable,
            **{camel_case(key.replace("-", "_")): value for key, value in rule.arguments},
        }
    )


def gate_json(gate: Gate, files: Json | None = None) -> Json:
    """`files` is what `files_json` gives."""
    declared = {"id": gate.name, "command": gate.command, "whenPaths": gate.when_paths}
    return _without_empty(declared | (files or {}) | gate.options)


def files_json(pack: Pack, gate: Gate, tree: Tree, like: Json | None = None) -> Json:
    """What a pin says of a gate's own files. They are defined as in the pin `like`, so an upgrade is never drift."""
    version = OwnFiles.version_for(gate)
    for pinned in (like or {}).get("gates", []):
        if pinned["id"] == gate.name:
            version = pinned.get("filesVersion", 1)
    digest = OwnFiles(pack, gate, version).digest(tree)
    return {"filesDigest": digest, "filesVersion": version if version > 1 else None}


def build_pin(
    pack: Pack, inputs: Inputs, rules: Sequence[Selection], files: Mapping[str, Json], base: str | None, at: str
) -> Json:
    return _without_empty(
        {
            "packName": pack.name,
            "packDir": pack.dir or ".",
            "standardsRoot": pack.root or "",
            "digest": pack.digest,
            "source": "external-pinned" if pack.external else "repo-tracked",
            "taskClass": inputs.task_class,
            "touchSet": inputs.touch_set,
            "contextPaths": inputs.context_paths,
            "gates": tuple(gate_json(gate, files.get(name)) for name, gate in pack.gates.items()),
            "rules": [rule_json(selected.rule, selected.status) for selected in rules],
            "baseSha": base,
            "approvedAt": at,
        }
    )


def substance(pin: Json, *, as_kranz: bool = False) -> Json:
    """A pin without when and where it was made or, `as_kranz`, without any key that kranz does not write."""
    kept = {key: value for key, value in pin.items() if key not in _WHEN_AND_WHERE}
    if as_kranz and "gates" in kept:
        kept["gates"] = [
            {key: value for key, value in gate.items() if not key.startswith("files")} for gate in kept["gates"]
        ]
    return kept


def is_from_kranz(pin: Json) -> bool:
    return not any(key in pin for key in _WHEN_AND_WHERE) and not any("filesDigest" in g for g in pin.get("gates", []))


def check_shape(pin: object) -> Json:
    """Raises ValueError unless every part that is read without being rebuilt has the type it should."""
    if not isinstance(pin, dict):
        raise ValueError("it is not an object")
    for key in ("packName", "packDir", "digest", "source", *(key for key in _WHEN_AND_WHERE if key in pin)):
        if not isinstance(pin.get(key), str):
            raise ValueError(f"its `{key}` is missing or not a string")
    for key, listed in (("rules", pin.get("rules")), ("gates", pin.get("gates", []))):
        if not isinstance(listed, list) or not all(
            isinstance(x, dict) and isinstance(x.get("id"), str) for x in listed
        ):
            raise ValueError(f"its `{key}` is not a list of objects with an `id`")
        if len({item["id"] for item in listed}) != len(listed):
            raise ValueError(f"its `{key}` has an `id` twice")
    if any(gate.get("filesVersion", 1) not in range(1, OWN_FILES_VERSION + 1) for gate in pin.get("gates", [])):
        raise ValueError("it has a `filesVersion` that this flightrules does not know; upgrade")
    Inputs.of(pin)
    for rule in pin["rules"]:
        _check_rule_shape(rule)
    return pin


def _check_rule_shape(rule: Json) -> None:
    types = {"revision": int, "level": str, "effectiveStatus": str, "statement": str}
    lists = [rule.get(key, []) for key in ("stages", "taskClasses")]
    if any(not isinstance(rule.get(key), kind) for key, kind in types.items()) or not all(
        isinstance(values, list) and all(isinstance(value, str) for value in values) for values in lists
    ):
        raise ValueError(f"its rule {rule['id']} is malformed")
    if not isinstance(rule.get("checker", ""), str):
        raise ValueError(f"its rule {rule['id']} is malformed")
    _paths(rule, "whenPaths")


def changed_keys(old: Json, new: Json, ignored: Collection[str] = ()) -> list[str]:
    """Each key on which two JSON objects differ, as `key: old -> new`."""
    keys = [key for key in old | new if key not in ignored and not _identical(old.get(key), new.get(key))]
    return [f"{key}: {_shown(key, old.get(key))} -> {_shown(key, new.get(key))}" for key in keys]


def _identical(old: object, new: object) -> bool:
    return old == new and type(old) is type(new)


def _shown(key: str, value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    text = show(value)
    return text[:12] if key.lower().endswith("digest") else text


def pin_differences(old: Json, new: Json) -> list[str]:
    lines = changed_keys(old, new, ignored=("rules", "gates", *_WHEN_AND_WHERE))
    for key, kind in (("rules", "rule"), ("gates", "gate")):
        was, now = ({item["id"]: item for item in pin.get(key, [])} for pin in (old, new))
        for name in sorted(was.keys() | now.keys()):
            if name not in was or name not in now:
                lines.append(f"{kind} {name} {'added' if name in now else 'removed'}")
            else:
                lines += [f"{kind} {name} {change}" for change in changed_keys(was[name], now[name])]
    return lines


def require_budget(pack: Pack, rules: Sequence[Rule]) -> None:
    """Rules are never cut to fit: an agent would be judged by rules that it was not shown."""
    size = sum(len(rule.statement.encode()) for rule in rules)
    settings = pack.settings
    excesses = [
        f"{count(used, unit)}, {used - most:,} over the budget of {most:,} (`{key}`)"
        for used, most, unit, key in (
            (len(rules), settings.max_plan_rules, "rule", "maxPlanRules"),
            (size, settings.max_plan_bytes, "statement byte", "maxPlanBytes"),
        )
        if used > most
    ]
    if excesses:
        fix = "narrow the touch set, split the plan, or raise the budget under [flightrules] on the base"
        raise Refused(Problem("over-budget", f"the plan selects {' and '.join(excesses)}", fix=fix))
