"""The canonical text of a pack, and its digest.

The text is a stored format: for a pack that uses nothing beyond kranz's fields it is kranz's, byte for byte, so every
addition writes lines only where it is used.
"""

import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Protocol

from flightrules.model.records import Authority, Gate, Requirement, Rfc, Rule, Settings


class Manifest(Protocol):
    """The parts of a pack that govern."""

    @property
    def rfcs(self) -> Mapping[str, Rfc]: ...
    @property
    def rules(self) -> Mapping[str, Rule]: ...
    @property
    def gates(self) -> Mapping[str, Gate]: ...
    @property
    def requires(self) -> Mapping[str, Requirement]: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def authorities(self) -> Mapping[str, Authority]: ...


@lru_cache(maxsize=256)
def _items(values: tuple[str, ...]) -> str:
    return "".join([f"    - {value}\n" for value in values])


def _options(options: Mapping[str, object]) -> Iterator[str]:
    for key, value in options.items():
        if isinstance(value, tuple):
            yield f"  {key}:\n{_items(value)}"
        else:
            yield f"  {key}: {'true' if value is True else value}\n"


def _rfc_text(rfc: Rfc) -> str:
    return (
        f"rfc {rfc.id}\n  title: {rfc.title}\n  owner: {rfc.owner}\n  status: {rfc.status}\n"
        f"  effective-at: {rfc.effective_at or '-'}\n  supersedes:\n{_items(rfc.supersedes)}"
    )


def _rule_text(rule: Rule) -> str:
    text = (
        f"rule {rule.id}\n  revision: {rule.revision}\n  rfc: {rule.rfc}\n  level: {rule.level}\n"
        f"  status: {rule.status}\n  statement: {rule.statement}\n"
        f"  domains:\n{_items(rule.domains)}  stages:\n{_items(rule.stages)}"
        f"  when-paths:\n{_items(rule.when_paths)}  task-classes:\n{_items(rule.task_classes)}"
        f"  checker: {rule.checker or '-'}\n  waivable: {'true' if rule.waivable else 'false'}\n"
    )
    return text + "".join(_options(dict(rule.arguments))) if rule.arguments else text


def canonical_text(pack: Manifest) -> str:
    pieces = ["kranz-standards-manifest v1\n", *map(_rfc_text, pack.rfcs.values())]
    pieces += map(_rule_text, pack.rules.values())
    checkers = {rule.checker for rule in pack.rules.values()}
    for name, gate in sorted(pack.gates.items()):
        if f"gate:{name}" in checkers:
            pieces.append(f"gate {name}\n  command: {gate.command}\n  when-paths:\n{_items(gate.when_paths)}")
            pieces += _options(gate.options)
    for name, required in sorted(pack.requires.items()):
        pieces.append(f"requires {name}\n  commit: {required.commit}\n  hash: {required.hash}\n")
        pieces.append(
            f"  dir: {required.dir or '-'}\n  held:\n{_items(required.held)}  exclude:\n{_items(required.excluded)}"
        )
    if options := {key: value for key, value in pack.settings.options.items() if key != "agentExports"}:
        pieces += ["settings\n", *_options(options)]
    for authority in sorted(pack.authorities.values()):
        pieces += ["authority\n", *_options(authority._asdict())]
    return "".join(pieces)


def digest(pack: Manifest) -> str:
    return hashlib.sha256(canonical_text(pack).encode()).hexdigest()
