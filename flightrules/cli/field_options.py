"""An option for each field of a checker, made from the table of checkers, and the options that give examples."""

from typing import Any

import click

from flightrules.cli.common import Command
from flightrules.model.checkers import ARGUMENTS, KINDS, Argument
from flightrules.model.text import some

_ARGUMENTS = [argument for argument in ARGUMENTS.values() if argument.form != "derived"]
_METAVARS = {"number": "N", "path": "FILE"}


def _option(argument: Argument) -> Any:
    key, name = argument.key, argument.key.replace("-", "_")
    takers = [kind.name for kind in KINDS.values() if any(one.key == key for one in kind.arguments)]
    about = f"For {some(takers, 3) or 'any checker'}."
    if argument.form == "flag":
        return click.option(f"--{key}/--no-{key}", name, default=None, help=about)
    if argument.form in ("list", "filter"):
        singular = f"--{key.removesuffix('s')}"
        return click.option(singular, f"--{key}", name, metavar="NAME", multiple=True, help=f"{about} Repeatable.")
    metavar = "|".join(argument.choices) or _METAVARS.get(argument.form, "TEXT")
    return click.option(f"--{key}", name, metavar=metavar, help=about)


def field_options(command: Command) -> Command:
    options = [
        click.option("--checker", metavar="CHECKER", help="By default, the one that the other options call for."),
        *map(_option, _ARGUMENTS),
        click.option(
            "--path", "--when-paths", "when_paths", metavar="GLOB", multiple=True, help="Where it applies. Repeatable."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def example_options(command: Command) -> Command:
    what = "A file's text; a message; or, for a checker of names or edits, paths with commas between."
    bad = click.option("--bad", metavar="TEXT", multiple=True, help=f"An example to refuse. {what} Repeatable.")
    good = click.option("--good", metavar="TEXT", multiple=True, help="An example to pass. Repeatable.")
    path = click.option(
        "--example-path", metavar="FILE", help="The examples' file. By default, one like those in scope."
    )
    return bad(good(path(command)))


def take_fields(options: dict[str, Any], *others: str) -> dict[str, Any]:
    """Take the fields out of a command's options, and give those that were typed by their keys in a rule."""
    keys = ("checker", "when-paths", *(argument.key for argument in _ARGUMENTS), *others)
    given = {key: options.pop(key.replace("-", "_")) for key in keys}
    return {key: value for key, value in given.items() if value is not None and value != ()}
