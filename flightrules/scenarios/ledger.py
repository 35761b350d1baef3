"""ledger.json: the scenarios that a pack is held to, so that a checker and its tests cannot quietly weaken together."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from flightrules.model.json_text import parse_json, require_version
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.tree import KIND_NAMES, Tree, read_files
from flightrules.pack.corpus import MAX_TOTAL_BYTES, not_regular
from flightrules.scenarios.play import Played

VERSION = 1
LEDGER = "ledger.json"
_ADOPT = "flightrules pack test --adopt"
_CONFLICT = re.compile(rb"^<{7,} ", re.MULTILINE)


class Row(NamedTuple):
    rule: str
    revision: int
    """The rule's, when the row was last adopted."""
    verdict: str
    nonce: str


Ledger = dict[str, Row]


def read_ledger(pack: Pack, tree: Tree) -> Ledger:
    """The rows by nonce; none if there is no file. Raises Refused if it is damaged."""
    path = pack.path(LEDGER)
    entries = tree.find([path])
    if path in entries and entries[path].mode in KIND_NAMES:
        raise Refused(not_regular(path, entries[path]))
    rows = []
    for blob in tree.read(entries, MAX_TOTAL_BYTES):
        if _CONFLICT.search(blob.data):
            raise Refused(Problem("bad-ledger", "the ledger has a merge conflict", path, fix=_ADOPT))
        try:
            document = parse_json(blob.data)
            require_version(document["version"], VERSION)
            rows = [Row(**row) for row in document["rows"]]
            if any(list(map(type, row)) != [str, int, str, str] for row in rows):
                raise TypeError
        except (ValueError, TypeError, KeyError) as error:
            cause = error if isinstance(error, ValueError) else "it is not a `version` and a list of `rows`"
            fix = f"restore it from git, then run `{_ADOPT}`"
            raise Refused(Problem("bad-ledger", f"the ledger cannot be read: {cause}", path, fix=fix)) from None
    return {row.nonce: row for row in rows}


def is_conflicted(pack: Pack, tree: Tree) -> bool:
    return any(_CONFLICT.search(blob.data) for blob in read_files(tree, [pack.path(LEDGER)], MAX_TOTAL_BYTES))


def render(ledger: Ledger) -> bytes:
    """One row a line, so that reviews and merges go row by row."""
    rows = ",\n".join(
        f"    {json.dumps(row._asdict())}" for row in sorted(ledger.values(), key=lambda r: (r.rule, r.nonce))
    )
    return f'{{\n  "version": {VERSION},\n  "rows": [\n{rows}\n  ]\n}}\n'.encode()


def _row(pack: Pack, played: Played) -> Row:
    name = played.scenario.rule
    return Row(name, pack.rules[name].revision, played.verdict, played.scenario.nonce)


def _ours(pack: Pack, played: Sequence[Played]) -> list[Played]:
    """A shared pack's scenarios are held in place by its hash, so they need no row here."""
    vendored = tuple(f"{shared.dir}/" for shared in pack.shared.values())
    return [result for result in played if not result.scenario.file.startswith(vendored)]


def mismatches(pack: Pack, ledger: Ledger, played: Sequence[Played]) -> Iterator[Problem]:
    """Each scenario that is new or has another verdict, and each row whose scenario is gone."""
    for result in (result for result in _ours(pack, played) if result.verdict != "EXPLOITED"):
        scenario, row = result.scenario, ledger.get(result.scenario.nonce)
        if row is None or (row.rule, row.verdict) != (scenario.rule, result.verdict):
            change = f"is {result.verdict}, and the ledger says {row.verdict}" if row else "is not in the ledger"
            message = f"this scenario of {scenario.rule} {change}"
            yield Problem("ledger-mismatch", message, scenario.file, scenario.line, id=scenario.rule, fix=_ADOPT)
    nonces = {result.scenario.nonce for result in played}
    for row in (row for nonce, row in ledger.items() if nonce not in nonces):
        message = f"the {row.verdict} scenario {row.nonce[:12]} of {row.rule} was edited or removed"
        yield Problem("ledger-mismatch", message, pack.path(LEDGER), id=row.rule, fix=f"restore it, or run `{_ADOPT}`")


def _is_free(pack: Pack, row: Row, revision: int) -> bool:
    """Whether a row may change or go: its rule has been revised since `revision`, or is no longer live."""
    rule = pack.rules.get(row.rule)
    return rule is None or rule.revision > revision or pack.status(rule) == "retired"


def adopted(
    pack: Pack, ledger: Ledger, played: Sequence[Played], landed: Mapping[str, int] | None = None
) -> tuple[Ledger, list[Problem]]:
    """The ledger with every row that may be added, changed or dropped, and a problem for each that may not.

    `landed` has the nonces of the base's rows, each with its rule's revision there. Without it, every row is held.
    """
    if landed is None:
        landed = {nonce: row.revision for nonce, row in ledger.items()}
    rows = {
        result.scenario.nonce: _row(pack, result) for result in _ours(pack, played) if result.verdict != "EXPLOITED"
    }
    failing = {result.scenario.nonce for result in played} - rows.keys()
    held = {
        row.nonce: row
        for row in _altered(ledger, rows)
        if row.nonce in landed and not _is_free(pack, row, landed[row.nonce])
    }
    kept = {nonce: ledger[nonce] for nonce in failing & ledger.keys()}
    return rows | kept | held, [_weakened(pack, row) for nonce, row in held.items() if nonce not in failing]


def weakenings(old_pack: Pack, old: Ledger, new_pack: Pack, new: Ledger) -> list[Problem]:
    """The base's rows that a change alters or drops without revising their rule."""
    return [
        _weakened(new_pack, row)
        for row in _altered(old, new)
        if row.rule in old_pack.rules and not _is_free(new_pack, row, old_pack.rules[row.rule].revision)
    ]


def _altered(old: Ledger, new: Mapping[str, Row]) -> Iterator[Row]:
    for nonce, row in old.items():
        if nonce not in new or (new[nonce].rule, new[nonce].verdict) != (row.rule, row.verdict):
            yield row


def _weakened(pack: Pack, row: Row) -> Problem:
    message = (
        f"the {row.verdict} scenario {row.nonce[:12]} of {row.rule} changed or went, but its revision did not rise"
    )
    fix = f"restore the scenario, or run `flightrules standards bump {row.rule}` and `{_ADOPT}`"
    return Problem("ledger-weakened", message, pack.path(LEDGER), id=row.rule, fix=fix)
