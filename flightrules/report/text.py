"""Text for a terminal. Every line is made by `line`, so nothing that a user wrote reaches it as a control."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import combining, east_asian_width

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, errors
from flightrules.model.records import can_block
from flightrules.model.text import count, printable, shorten
from flightrules.policy.diff import Difference, show

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_MOST_WARNINGS = 10
_MOST_DETAILS = 30
_MOST_CHANGES = 40

Piece = str | tuple[str, str]


def line(*pieces: Piece) -> str:
    """One line from plain pieces and `(text, style)` pairs."""
    styled = [
        printable(piece) if isinstance(piece, str) else f"\x1b[{_STYLES[piece[1]]}m{printable(piece[0])}\x1b[0m"
        for piece in pieces
    ]
    # A GitHub runner obeys a log line that starts with `::`, or has `##[` anywhere.
    return re.sub(r"^((?:\s|\x1b\[\d+m)*+):(?=:)", r"\1: ", "".join(styled)).replace("##[", "## [")


def plain(lines: Iterable[str]) -> str:
    """Lines as one text with no colour."""
    return re.sub(r"\x1b\[\d+m", "", "\n".join(lines))


def more(number: int, what: str, indent: str = "") -> list[str]:
    return [line((f"{indent}… and {number:,} more {what} (--format json lists all)", "dim"))] * (number > 0)


def next_lines(steps: Iterable[str]) -> Iterator[str]:
    return (line(("next: ", "cyan"), step) for step in steps)


def problem_lines(problems: Iterable[Problem]) -> Iterator[str]:
    """Every error, and the first few warnings of each kind."""
    warnings: Counter[str] = Counter()
    for problem in problems:
        is_error = problem.severity == "error"
        warnings[problem.code] += not is_error
        if is_error or warnings[problem.code] <= _MOST_WARNINGS:
            code = (problem.code, "red") if is_error else (f"warning: {problem.code}", "yellow")
            yield line((f"{problem.place}: ", "bold") if problem.file else "", code, f": {problem.message}")
            yield from (line(f"  {shorten(detail, 500)}") for detail in problem.details[:_MOST_DETAILS])
            yield from more(len(problem.details) - _MOST_DETAILS, "lines", "  ")
            if problem.fix:
                yield line(("  fix: ", "cyan"), problem.fix)
    for code_name, number in warnings.items():
        yield from more(number - _MOST_WARNINGS, f"{code_name} warnings")


def verdict(problems: Sequence[Problem], accepted: str) -> str:
    failed = len(errors(problems))
    warned = f" ({count(len(problems) - failed, 'warning')})" if len(problems) > failed else ""
    if failed:
        return line(("refused", "red"), f": {count(failed, 'error')}{warned}")
    if any(problem.code == "nothing-compared" for problem in problems):
        return line(("nothing to compare", "yellow"), warned)
    return line(("ok", "green"), f": {accepted}{warned}")


def pack_heading(pack: Pack) -> list[str]:
    statuses = Counter(map(pack.status, pack.rules.values()))
    parts = [f"{statuses[name]:,} {name}" for name in ("enforced", "approved", "draft", "retired") if statuses[name]]
    contents = f"{count(len(pack.rfcs), 'RFC')}, {count(len(pack.rules), 'rule')}"
    contents += f" ({', '.join(parts)})" if parts else ""
    external = "; not tracked by git, so advisory" * pack.external
    return [
        line(
            "pack ",
            (pack.name, "bold"),
            f" at {pack.dir or '.'}: {contents if pack.has_standards else 'no [standards]'}{external}",
        ),
        line((f"digest sha256:{pack.digest}", "dim")),
    ]


def change_lines(changes: Sequence[Difference]) -> Iterator[str]:
    """A policy change at a glance. What weakens comes first and is never left out."""
    weakening = [change for change in changes if change.weakening]
    others = [change for change in changes if not change.weakening]
    if not changes:
        yield line("no change to policy")
        return
    yield line((count(len(changes), "policy change"), "bold"), f", {len(weakening):,} weakening:")
    for change in (*weakening, *others[:_MOST_CHANGES]):
        sign = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}[change.action]
        mark: Piece = (" [weakening]", "red") if change.weakening else ""
        note = f"  {shorten(change.note, 100)}" if change.note else ""
        yield line("  ", sign, f" {change.kind} ", (change.id, "bold"), mark, (note, "dim"))
        for field in change.fields:
            if len(str(field)) <= 100:
                yield line(f"      {field}")
            else:
                yield line(f"      {field.key} was: {shorten(show(field.old), 500)}")
                yield line(f"      {field.key} now: {shorten(show(field.new), 500)}")
    yield from more(len(others) - _MOST_CHANGES, "changes, none weakening", "  ")


def rule_lines(rule: Json, indent: str = "") -> Iterator[str]:
    """A rule as a pin holds it."""
    blocks = can_block(rule["level"], rule["effectiveStatus"])
    force = f"{rule['effectiveStatus']} {rule['level'].upper()}"
    if since := rule.get("enforcedFrom"):
        force += f", enforced from {since}"
    yield line(
        indent,
        (rule["id"], "bold"),
        f" r{rule['revision']} ",
        (force, "red" if blocks else "dim"),
        f"  {rule['statement']}",
    )


def width(text: str) -> int:
    """How many cells of a terminal it takes, as `line` prints it."""
    cells = (0 if combining(one) else 2 if east_asian_width(one) in "WF" else 1 for one in printable(text))
    return sum(cells)
