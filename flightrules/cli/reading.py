"""`flightrules standards list`, `show` and `coverage`."""

from typing import Any, get_args

import click

from flightrules.cli.common import against_option, at_option, common_options, complete_ids, finish
from flightrules.model.records import Status

_ref_option = click.option("--ref", metavar="REF", help="Read the pack from this commit instead of the working tree.")


@click.command("list")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option(
    "--status",
    "statuses",
    type=click.Choice(get_args(Status), case_sensitive=False),
    multiple=True,
    help="Only rules with this effective status. Repeatable. By default, all but the retired.",
)
@click.option(
    "--rfc", "rfcs", metavar="ID", multiple=True, shell_complete=complete_ids, help="Only this RFC's. Repeatable."
)
@click.option(
    "--checker",
    "checkers",
    metavar="KIND",
    multiple=True,
    help="Only rules with this checker, such as none, forbid-pattern, gate or gate:NAME. Repeatable.",
)
@click.option("--level", type=click.Choice(["must", "should"], case_sensitive=False), help="Only rules of this level.")
@_ref_option
@at_option
@common_options
def list_rules(as_json: bool, **options: Any) -> int:
    """List the rules, one a line. Each WORD must be in a rule's ID, statement or domains.

    \b
    Examples:
      flightrules standards list
      flightrules standards list --status enforced --level must
      flightrules standards list secret --checker none
    """
    from flightrules.insight.reading import list_rules
    from flightrules.insight.reading_views import listing_lines

    result = list_rules(**options)
    return finish(result.to_json, lambda: listing_lines(result), as_json)


@click.command()
@click.argument("name", metavar="ID", shell_complete=complete_ids)
@_ref_option
@at_option
@common_options
def show(as_json: bool, **options: Any) -> int:
    """Show a rule with its checker, reason and examples, or an RFC with its rules.

    \b
    Examples:
      flightrules standards show HYG-001
      flightrules standards show RFC-001 --ref main
    """
    from flightrules.insight.reading import show
    from flightrules.insight.reading_views import shown_lines

    result = show(**options)
    return finish(result.to_json, lambda: shown_lines(result), as_json)


@click.command()
@against_option
@at_option
@common_options
def coverage(as_json: bool, **options: Any) -> int:
    """Count the rules that block, advise, are judged or are only guidance, and give the next step for each.

    \b
    Examples:
      flightrules standards coverage
      flightrules standards coverage --format json
    """
    from flightrules.insight.coverage import coverage
    from flightrules.insight.reading_views import coverage_lines

    result = coverage(**options)
    return finish(result.to_json, lambda: coverage_lines(result), as_json)
