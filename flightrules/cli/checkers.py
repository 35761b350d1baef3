"""`flightrules standards suggest`, `try` and `set`."""

from typing import Any

import click

from flightrules.cli.authoring import show_authored
from flightrules.cli.common import Command, against_option, common_options, complete_ids, finish, progress_bar
from flightrules.cli.field_options import example_options, field_options, take_fields


def _last_option(command: Command) -> Command:
    about = "How many recent changes to try it on. By default, 100."
    return click.option("--last", metavar="N", type=click.IntRange(0, 10**6), default=100, help=about)(command)


@click.command()
@click.argument("names", metavar="[ID]...", shell_complete=complete_ids, nargs=-1)
@click.option("--write", is_flag=True, help="Give each rule its suggestion, with the examples as scenarios.")
@click.option("--model", is_flag=True, help="Also ask the base's judge command about the rules that are left.")
@_last_option
@against_option
@common_options
def suggest(as_json: bool, **options: Any) -> int:
    """Propose checkers for the rules that have none, or for some rules or RFCs.

    Each has caught a bad example and passed a good one, and comes with what it finds today and what it would have
    blocked.

    \b
    Examples:
      flightrules standards suggest
      flightrules standards suggest --write
    """
    from flightrules.authoring.suggestions.command import suggest
    from flightrules.authoring.views import suggested_lines

    with progress_bar() as progress:
        result = suggest(**options, progress=progress)
    return finish(result.to_json, lambda: suggested_lines(result), as_json, result.ok)


@click.command("try")
@click.argument("name", metavar="[ID]", shell_complete=complete_ids, required=False)
@field_options
@example_options
@_last_option
@against_option
@common_options
def try_checker(as_json: bool, **options: Any) -> int:
    """Run a checker on examples, the tree and recent history, and write nothing.

    With an ID, the options add to that rule's own fields, and its scenarios are run too.

    \b
    Examples:
      flightrules standards try --pattern 'eval($$$)' --bad 'eval(text)' --good 'model.eval()'
      flightrules standards try HYG-004
    """
    from flightrules.authoring.trying import try_checker
    from flightrules.authoring.views import tried_lines

    with progress_bar() as progress:
        result = try_checker(take_fields(options), **options, progress=progress)
    return finish(result.to_json, lambda: tried_lines(result), as_json, not result.problems)


@click.command("set")
@click.argument("names", metavar="ID...", shell_complete=complete_ids, nargs=-1, required=True)
@field_options
@example_options
@click.option("--new-examples", is_flag=True, help="Keep the rule's earlier examples only as plain text.")
@click.option("--statement", metavar="TEXT", help="Reword the rule.")
@click.option("--level", type=click.Choice(["must", "should"], case_sensitive=False), help="Only a MUST can block.")
@click.option("--waivable/--no-waivable", default=None, help="Whether a waiver may excuse it.")
@against_option
@common_options
def set_rule(as_json: bool, **options: Any) -> int:
    """Give a rule a checker and examples, or change its other fields. An empty value takes a field away.

    It writes only if the examples hold. It raises the revision when due, and updates the ledger and the exports.

    \b
    Examples:
      flightrules standards set HYG-004 --bad 'x = 1  # DO NOT SUBMIT'
      flightrules standards set HYG-001 HYG-004 --level should
    """
    from flightrules.authoring.setting import set_rules

    fields = take_fields(options, "statement", "level", "waivable")
    with progress_bar() as progress:
        result = set_rules(options.pop("names"), fields, **options, progress=progress)
    return show_authored(result, as_json)
