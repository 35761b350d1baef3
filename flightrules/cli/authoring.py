"""`flightrules standards new`, `promote`, `retire` and `bump`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import against_option, common_options, complete_ids, finish, progress_bar
from flightrules.cli.field_options import field_options, take_fields
from flightrules.model.records import STAGES

if TYPE_CHECKING:
    from flightrules.authoring.edits import Authored


def show_authored(result: "Authored", as_json: bool, unchanged: str = "nothing to change") -> int:
    from flightrules.report import text

    def lines() -> Iterator[str]:
        yield from text.change_lines(result.changes) if result.changes else ()
        yield from _written_lines(result, unchanged)

    return finish(result.to_json, lines, as_json, result.ok)


def _written_lines(result: "Authored", unchanged: str) -> Iterator[str]:
    from flightrules.model.text import some
    from flightrules.report import text

    yield from text.problem_lines(result.problems)
    if result.ok:
        yield text.line(f"wrote {some(result.files)}" if result.files else unchanged)
    yield from text.next_lines(result.next_steps)


@click.command()
@click.argument("statement", required=False)
@click.option("--rfc", metavar="ID", shell_complete=complete_ids, help="The RFC that the rule belongs to.")
@click.option("--title", metavar="TEXT", help="Start a draft RFC with this title, for the rule if there is one.")
@click.option("--owner", metavar="NAME", help="The new RFC's owner. By default, git's user.name.")
@click.option(
    "--id", "name", metavar="ID", help="The new ID. By default, the next one that is free here and on the base."
)
@click.option("--level", type=click.Choice(["must", "should"], case_sensitive=False), default="must", show_default=True)
@click.option(
    "--stage", "stages", type=click.Choice(STAGES), multiple=True, help="By default, all but planning. Repeatable."
)
@click.option("--domain", "domains", metavar="NAME", multiple=True, help="A label. Repeatable.")
@field_options
@against_option
@common_options
def new(as_json: bool, **options: Any) -> int:
    """Add a rule, a draft RFC, or both.

    \b
    Examples:
      flightrules standards new --title 'Error handling'
      flightrules standards new 'Libraries must not exit.' --rfc RFC-001 --path src --pattern 'sys\\.exit'
    """
    from flightrules.authoring.lifecycle import new

    return show_authored(new(fields=take_fields(options), **options), as_json)


@click.command()
@click.argument("names", metavar="[ID]...", shell_complete=complete_ids, nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every RFC that can take a step now.")
@against_option
@common_options
def promote(as_json: bool, **options: Any) -> int:
    """Take an RFC or rule one step on.

    An RFC goes from draft to approved to enforced, a rule from trial to active, and a shared rule out of its hold.
    See first what it would have blocked, with `standards backtest`.

    \b
    Examples:
      flightrules standards promote RFC-001
      flightrules standards promote --all
    """
    from flightrules.authoring.lifecycle import promote

    with progress_bar() as progress:
        result = promote(**options, progress=progress)

    def lines() -> Iterator[str]:
        yield from result.change_lines()
        yield from _written_lines(result, "nothing to change")
        yield from result.blocking_lines()

    return finish(result.to_json, lines, as_json, result.ok)


@click.command()
@click.argument("names", metavar="ID...", shell_complete=complete_ids, nargs=-1, required=True)
@against_option
@common_options
def retire(as_json: bool, **options: Any) -> int:
    """Retire an RFC or rule for good. Its file stays, so that its ID is never reused.

    \b
    Examples:
      flightrules standards retire HYG-004
    """
    from flightrules.authoring.lifecycle import retire

    return show_authored(retire(**options), as_json)


@click.command()
@click.argument("names", metavar="[ID]...", shell_complete=complete_ids, nargs=-1)
@against_option
@common_options
def bump(as_json: bool, **options: Any) -> int:
    """Raise a rule's revision or, with no ID, those that the lint asks for.

    \b
    Examples:
      flightrules standards bump
      flightrules standards bump HYG-001
    """
    from flightrules.authoring.lifecycle import bump

    return show_authored(bump(**options), as_json, "the lint asks for no new revision")
