"""`flightrules standards backtest`, `metrics` and `site`."""

from typing import Any

import click

from flightrules.cli.common import (
    against_option,
    at_option,
    common_options,
    complete_ids,
    finish,
    progress_bar,
    task_class_option,
)


@click.command()
@click.argument("names", metavar="[RULE]...", shell_complete=complete_ids, nargs=-1)
@click.option(
    "--last", metavar="N", type=click.IntRange(1, 10**6), default=100, help="How many changes. By default, 100."
)
@task_class_option
@against_option
@common_options
def backtest(as_json: bool, **options: Any) -> int:
    """Show what the working tree's rules, drafts too, would have blocked in the base's history.

    Name rules or RFCs to replay only those. A gate is run on each past commit that its rules apply to.

    \b
    Examples:
      flightrules standards backtest
      flightrules standards backtest HYG-001 --last 500
    """
    from flightrules.insight.backtest import backtest
    from flightrules.insight.views import backtest_lines

    with progress_bar() as progress:
        result = backtest(**options, progress=progress)
    return finish(result.to_json, lambda: backtest_lines(result), as_json)


@click.command()
@click.argument("files", metavar="[FILE]...", type=click.Path(), nargs=-1)
@against_option
@at_option
@common_options
def metrics(as_json: bool, **options: Any) -> int:
    """Fold the records of `check --record`, and the decisions, into figures for each rule.

    \b
    Examples:
      flightrules check --record ../records.jsonl
      flightrules standards metrics ../records.jsonl
    """
    from flightrules.insight.metrics import metrics
    from flightrules.insight.views import metrics_lines

    result = metrics(**options)
    return finish(result.to_json, lambda: metrics_lines(result), as_json)


@click.command()
@click.argument("out", metavar="OUT", type=click.Path())
@click.option(
    "--metrics",
    "records",
    metavar="FILE",
    type=click.Path(),
    multiple=True,
    help="Chart these records of `check`. Repeatable.",
)
@click.option(
    "--backtest",
    "backtests",
    metavar="FILE",
    type=click.Path(),
    multiple=True,
    help="Chart this backtest's JSON. Repeatable.",
)
@against_option
@at_option
@common_options
def site(as_json: bool, **options: Any) -> int:
    """Build a static site of the working tree's pack, which needs no server or network.

    \b
    Examples:
      flightrules standards site ../site
    """
    from flightrules.insight.site.build import build_site
    from flightrules.report.text import line, problem_lines

    result = build_site(**options)
    done = line(f"wrote {result.pages:,} pages; open {result.index}")
    return finish(result.to_json, lambda: [*problem_lines(result.problems), done], as_json)
