"""`flightrules completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in a shell.

    Load it from your shell's start-up file, as in: eval "$(flightrules completion bash)"

    \b
    Examples:
      flightrules completion bash
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "flightrules", "_FLIGHTRULES_COMPLETE").source())
