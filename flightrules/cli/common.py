"""Options and output that commands share."""

import importlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.text import printable

Command = TypeVar("Command", bound=Callable[..., Any])


class LazyGroup(click.Group):
    """A group whose commands are named as `module:attribute` in this package, and imported when used."""

    def __init__(self, *arguments: Any, lazy: Mapping[str, str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._lazy = lazy

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self._lazy]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return super().get_command(ctx, cmd_name)
        module, attribute = self._lazy[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"flightrules.cli.{module}"), attribute)
        return command


def _inherit_repo(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    """`--repo` may stand before the command, as git's -C does, or after it."""
    return value or context.find_root().params.get("repo")


repo_option = click.option(
    "--repo",
    metavar="PATH",
    type=click.Path(),
    callback=_inherit_repo,
    help="The repository, if not the one you are in.",
)
pack_option = click.option(
    "--pack", metavar="DIR", type=click.Path(), help="The pack's folder, if it is not found by itself."
)
against_option = click.option(
    "--against", metavar="REF", help="The base. By default, what the CI service says, or the default branch."
)
at_option = click.option("--at", metavar="INSTANT", help="Take this date or RFC 3339 instant as now.")
task_class_option = click.option(
    "--task-class", metavar="CLASS", help="A task class to count besides `implementation`."
)
key_option = click.option(
    "--key", metavar="FILE", type=click.Path(), help="The SSH key to sign with. By default, git's user.signingkey."
)
yes_option = click.option("--yes", is_flag=True, help="Do not ask before signing.")
format_option = click.option(
    "--format",
    "as_json",
    type=click.Choice(["text", "json"]),
    default="text",
    callback=lambda _context, _parameter, value: value == "json",
    help="Print text, or one JSON object.",
)


def complete_ids(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    from flightrules.repo.workspace import Workspace

    try:
        loaded = Workspace(context.params.get("repo"), context.params.get("pack")).working
    except FlightRulesError:
        return []
    return sorted(name for name in (loaded.pack.sources if loaded else ()) if name.startswith(start))


def common_options(command: Command) -> Command:
    """`--pack`, `--repo` and `--format`, which arrive as `pack`, `repo` and `as_json`."""
    return pack_option(repo_option(format_option(command)))


def change_options(command: Command) -> Command:
    """The options that say which change is meant."""
    options = (
        against_option,
        click.option(
            "--plan", metavar="PLAN", type=click.Path(), help="The approved plan that the change was made under."
        ),
        click.option("--staged", is_flag=True, help="Judge the index, as a commit hook should."),
        click.option("--merge", is_flag=True, help="Judge the result of merging into the base as it is now."),
        click.option("--all", "all_files", is_flag=True, help="Audit the whole tree, old findings included."),
        click.option("--title", metavar="TEXT", help="The pull request's title. By default, what the CI service says."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def pack_argument(command: Command) -> Command:
    """An optional DIR, for the commands whose subject is the pack. See `one_pack`."""
    return click.argument("folder", metavar="[DIR]", type=click.Path(), required=False)(command)


def one_pack(folder: str | None, pack: str | None) -> str | None:
    if folder is not None and pack is not None:
        raise click.UsageError("Give DIR or --pack, not both.")
    return pack if folder is None else folder


def echo(lines: Iterable[str], *, err: bool = False) -> None:
    """Print lines made by `report.text.line`."""
    if listed := list(lines):
        click.echo("\n".join(listed), err=err, color=False if os.environ.get("NO_COLOR") else None)


def echo_json(document: Json) -> None:
    click.echo(json.dumps(document, indent=2))


def finish(document: Callable[[], Json], lines: Callable[[], Iterable[str]], as_json: bool, ok: bool = True) -> int:
    """Print a result one way or the other, and give the exit status."""
    if as_json:
        echo_json(document())
    else:
        echo(lines())
    return 0 if ok else 1


def fail(error: FlightRulesError, as_json: bool) -> int:
    from flightrules.report.text import problem_lines

    if as_json:
        echo_json(envelope(error.problems))
    else:
        echo(problem_lines(error.problems), err=True)
    return error.exit_code


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """A callback that shows progress on a terminal, and leaves nothing behind. Without a terminal, None."""
    if not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:
        bars: list[Any] = []

        def show(title: str, done: int, total: int) -> None:
            from rich import console, progress

            if not bars:
                columns = (progress.SpinnerColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
                text = progress.TextColumn("{task.description}", markup=False)
                bar = progress.Progress(*columns, text, console=console.Console(stderr=True), transient=True)
                bars.append((stack.enter_context(bar), bar.add_task("")))
            bars[0][0].update(bars[0][1], description=printable(title), completed=done, total=total)
            if done == total:
                stack.close()
                bars.clear()

        yield show


def confirm(question: str, yes: bool) -> None:
    """Ask the person at the terminal. With nobody there, only `--yes` will do."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        fix = "run this in a terminal, or pass --yes"
        raise FlightRulesError(Problem("usage", "signing needs a person's consent, and there is no terminal", fix=fix))
    if not click.confirm(question, err=True):
        raise Refused(Problem("declined", "nothing was signed or written"))
