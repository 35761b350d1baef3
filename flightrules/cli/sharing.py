"""`flightrules pack add`, `update` and `remove`."""

from typing import Any

import click

from flightrules.cli.authoring import show_authored
from flightrules.cli.common import against_option, common_options

_force_option = click.option("--force", is_flag=True, help="Discard any edits that were made to the vendored copy.")


@click.command()
@click.argument("url", metavar="GIT-URL")
@click.option("--ref", metavar="REF", default="HEAD", help="The tag, branch or commit. By default, its default branch.")
@click.option("--name", metavar="NAME", help="The prefix for its IDs. By default, the pack's own name.")
@click.option(
    "--dir", "folder", metavar="DIR", help="The pack's folder in that repository, if it is not found by itself."
)
@against_option
@common_options
def add(as_json: bool, **options: Any) -> int:
    """Vendor another repository's pack, and require it.

    \b
    Examples:
      flightrules pack add https://example.com/acme/standards.git --ref v3
    """
    from flightrules.authoring.sharing import add

    return show_authored(add(**options), as_json)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--ref", metavar="REF", help="Move one shared pack to this tag, branch or commit.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if there is an update.")
@_force_option
@against_option
@common_options
def update(as_json: bool, **options: Any) -> int:
    """Fetch shared packs again, and show how policy changes.

    \b
    Examples:
      flightrules pack update --check
      flightrules pack update acme --ref v4
    """
    from flightrules.authoring.sharing import update

    return show_authored(update(**options), as_json, "every shared pack is up to date")


@click.command()
@click.argument("name")
@_force_option
@common_options
def remove(as_json: bool, **options: Any) -> int:
    """Stop requiring a shared pack, and delete its copy.

    \b
    Examples:
      flightrules pack remove acme
    """
    from flightrules.authoring.sharing import remove

    return show_authored(remove(**options), as_json)
