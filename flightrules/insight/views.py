"""Backtests and metrics as text."""

from collections.abc import Iterator, Sequence

from flightrules.insight.backtest import Backtest
from flightrules.insight.metrics import LEAST_SAMPLES, Metrics, RuleMetrics
from flightrules.model.text import count, shorten
from flightrules.report.text import line, more, problem_lines

_MOST_ROWS = 200
_EXAMPLES_EACH = 3


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The first and last columns are text, and the others are figures. Nothing is wrapped or cut to fit."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def laid_out(row: Sequence[str]) -> str:
        figures = [cell.rjust(width) for cell, width in zip(row[1:-1], widths[1:-1], strict=True)]
        return "  ".join([row[0].ljust(widths[0]), *figures, row[-1]]).rstrip()

    return [line((laid_out(header), "bold")), *(line(laid_out(row)) for row in rows)]


def _guidance(rules: int) -> list[str]:
    return [line(f"guidance, with no checker: {count(rules, 'rule')}")] if rules else []


def backtest_lines(result: Backtest) -> Iterator[str]:
    yield line(
        f"replayed {count(len(result.rules), 'rule')} over the last {count(result.changes, 'change')} of {result.base}"
    )
    checked = [found for found in result.rules if not found.rule.guidance]
    ranked = sorted(checked, key=lambda found: -(found.blocked or 0))[:_MOST_ROWS]
    rows = [
        (
            found.rule.id,
            f"{found.applied:,}/{result.changes:,}",
            "not replayed" if found.blocked is None else f"{found.blocked:,}/{found.applied:,}",
            shorten(found.rule.statement, 42),
        )
        for found in ranked
    ]
    yield from (
        "",
        *_table(("rule", "applied", "would block", ""), rows),
        *more(len(checked) - len(rows), "rules"),
        *_guidance(len(result.rules) - len(checked)),
    )
    for found in (found for found in ranked if found.examples):
        unsure = f" ({found.not_evaluated:,} of them because it could not be evaluated)" * bool(found.not_evaluated)
        yield from (
            "",
            line(
                (found.rule.id, "bold"), f" would have blocked {count(found.blocked or 0, 'change')}{unsure}, such as:"
            ),
        )
        for example in found.examples[:_EXAMPLES_EACH]:
            place = ":".join(str(part) for part in (example.path, example.line) if part)
            yield line("  ", (example.commit[:10], "yellow"), f" {shorten(example.subject, 70)}")
            yield line("    ", (place, "bold"), ": " * bool(place), shorten(example.message, 100))
    yield from problem_lines(result.problems)


def _old_trend(rule: RuleMetrics) -> str:
    audits = rule.audits
    return " -> ".join(f"{number:,}" for _, number in dict.fromkeys(audits[:1] + audits[-1:])) or "no audit"


def metrics_lines(result: Metrics) -> Iterator[str]:
    repositories = f"{len(result.repositories):,} {'repository' if len(result.repositories) == 1 else 'repositories'}"
    yield line(f"{count(result.runs, 'run')} in {repositories}")
    ranked = sorted(result.rules.values(), key=lambda rule: not rule.flags)[:_MOST_ROWS]
    rows = [
        (
            f"{rule.id} r{rule.revision}",
            *map(str, (rule.applied, rule.evaluated, rule.caught, rule.fixed, rule.waived)),
            _old_trend(rule),
            "no data" if rule.mean_seconds is None else f"{rule.mean_seconds:.2f}s",
        )
        for rule in ranked
    ]
    if rows:
        header = ("rule", "applied", "evaluated", "caught", "fixed", "waived", "old", "time")
        yield from ("", *_table(header, rows), *more(len(result.rules) - len(rows), "rules"), "")
        for rule in ranked:
            remarks = [*rule.flags, *(count(number, kind) for kind, number in sorted(rule.decisions.items()))]
            yield from [line((f"{rule.id} r{rule.revision}", "bold"), f": {', '.join(remarks)}")] * bool(remarks)
        yield line(("`fixed` counts changes, and `old` is from the first audit to the latest.", "dim"))
        yield line((f"The rest count runs. A flag needs {LEAST_SAMPLES} samples.", "dim"))
    yield from _guidance(result.guidance)
    if not result.runs:
        yield line(
            "There are no records. Collect some with `flightrules check --record FILE`, and name that file here."
        )
    yield from problem_lines(result.problems)
