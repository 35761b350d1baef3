"""Print docs/cli.md, from the commands' own help. `make docs` runs this."""

import inspect
from collections.abc import Iterator

import click

from flightrules.cli import cli

INTRODUCTION = """\
# Command reference

<!-- Generated from the commands' help by `make docs`. -->

Exit status is 0 for accepted, 1 for refused, 2 for could not decide, and 130 for interrupted. Commands work from any
folder of the repository. [Output](output.md) describes the JSON and lists the problem codes.
"""


def commands(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    if not isinstance(group, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        yield from commands(click.Context(group.get_command(context, name), context, name))


def cell(text: str) -> str:
    return text.replace("|", "\\|")


def section(context: click.Context) -> str:
    command = context.command
    description, _, examples = inspect.cleandoc(command.help or "").partition("\b\nExamples:\n")
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    options = filter(
        None,
        (parameter.get_help_record(context) for parameter in command.params if isinstance(parameter, click.Option)),
    )
    rows = [f"| `{cell(names)}` | {cell(text)} |" for names, text in options]
    table = "\n".join(["| Option | |", "|---|---|", *rows]) if rows else ""
    heading = f"## {context.command_path.removeprefix('flightrules ')}"
    parts = [heading, f"`{usage}`", description.strip(), table, f"```sh\n{inspect.cleandoc(chr(10) + examples)}\n```"]
    return "\n\n".join(filter(None, parts))


def reference() -> str:
    sections = map(section, commands(click.Context(cli, info_name="flightrules")))
    return "\n".join([INTRODUCTION, "\n\n".join(sections), ""])


if __name__ == "__main__":
    print(reference(), end="")
