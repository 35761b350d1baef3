"""`flightrules agents`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from flightrules.cli.common import against_option, common_options, echo, fail, finish, pack_option, repo_option
from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.records import AGENT_TARGETS


@click.group()
def agents() -> None:
    """Hand the rules to coding agents.

    \b
    Examples:
      flightrules agents export
      flightrules agents hook --install
    """


@agents.command()
@click.option("--to", type=click.Choice(AGENT_TARGETS), multiple=True, help="Only this tool, this time. Repeatable.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if an export is out of date.")
@common_options
def export(as_json: bool, **options: Any) -> int:
    """Write the working tree's rules for Cursor, Copilot and Claude Code, and into AGENTS.md.

    \b
    Examples:
      flightrules agents export
      flightrules agents export --check
    """
    from flightrules.exports.export import export
    from flightrules.model.text import count
    from flightrules.report import text

    result = export(**options)

    def lines() -> Iterator[str]:
        done = [*(f"wrote {path}" for path in result.writes), *(f"removed {path}" for path in result.removals)]
        yield from (*map(text.line, done[:20]), *text.more(len(done) - 20, "files"))
        yield from text.problem_lines(result.problems)
        yield text.verdict(result.problems, f"{count(len(result.writes) + result.unchanged, 'file')} up to date")

    return finish(result.to_json, lines, as_json, result.ok)


@agents.command()
@click.option("--install", is_flag=True, help="Register this hook in .claude/settings.json, keeping what is there.")
@against_option
@pack_option
@repo_option
def hook(install: bool, against: str | None, pack: str | None, repo: str | None) -> int:
    """Answer one Claude Code hook event from standard input, by the base's rules.

    \b
    Examples:
      flightrules agents hook --install
    """
    if install:
        return _install(against, pack, repo)
    if sys.stdin.isatty():
        raise click.UsageError("Claude Code runs this with an event as its input. To register it, pass --install.")

    from flightrules.agents.hook import respond

    try:
        answer = respond(sys.stdin.buffer.read(), repo, pack=pack, against=against)
    except FlightRulesError as error:
        fail(error, as_json=False)
        return 1  # To Claude Code, 2 would mean "block the agent".
    if answer:
        click.echo(json.dumps(answer))
    return 0


def _install(against: str | None, pack: str | None, repo: str | None) -> int:
    import shutil

    from flightrules.agents.install import SETTINGS, install
    from flightrules.report.text import line

    written = install(repo, pack=pack, against=against)
    echo([line(f"registered the hook in {SETTINGS}" if written else f"the hook is already in {SETTINGS}")])
    if not shutil.which("flightrules"):
        echo([line(("warning", "yellow"), ": `flightrules` is not on PATH, where Claude Code will look for it")])
    return 0


@agents.command()
@against_option
@pack_option
@repo_option
def mcp(against: str | None, pack: str | None, repo: str | None) -> None:
    """Serve the base's rules, and the check, over MCP on standard input and output.

    \b
    Examples:
      claude mcp add flightrules -- flightrules agents mcp
    """
    from flightrules.agents.answers import Answers

    try:
        from flightrules.agents.server import build_server
    except ImportError as error:
        fix = "install flightrules with its extra, as in: pip install 'flightrules[mcp] @ git+URL'"
        raise FlightRulesError(Problem("usage", f"this needs the `mcp` package ({error})", fix=fix)) from None
    build_server(Answers(repo, pack, against)).run("stdio")
