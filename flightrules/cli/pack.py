"""`flightrules pack`."""

from collections.abc import Iterator

import click

from flightrules.cli.common import (
    LazyGroup,
    against_option,
    common_options,
    finish,
    one_pack,
    pack_argument,
    progress_bar,
)


@click.group(cls=LazyGroup, lazy={"add": "sharing:add", "update": "sharing:update", "remove": "sharing:remove"})
def pack() -> None:
    """Inspect a pack, prove its checkers, and share it.

    \b
    Examples:
      flightrules pack lint
      flightrules pack test
    """


@pack.command()
@pack_argument
@common_options
def lint(folder: str | None, pack: str | None, repo: str | None, as_json: bool) -> int:
    """Validate the pack, and list what it registers.

    \b
    Examples:
      flightrules pack lint
      flightrules pack lint standards --format json
    """
    from flightrules.ops.packs import describe_pack
    from flightrules.report import text
    from flightrules.report.packs import registration_lines

    result = describe_pack(repo, pack=one_pack(folder, pack))

    def lines() -> Iterator[str]:
        yield from registration_lines(result.pack, result.own_files) if result.pack else ()
        yield from text.problem_lines(result.problems)
        yield text.verdict(result.problems, "the pack is valid")

    return finish(result.to_json, lines, as_json, result.ok)


@pack.command()
@pack_argument
@click.option("--adopt", is_flag=True, help="Bring the ledger up to date, or mend its merge conflict.")
@click.option("--judge", is_flag=True, help="Also try the judge on the examples of the rules that it decides.")
@against_option
@common_options
def test(
    folder: str | None, adopt: bool, judge: bool, against: str | None, pack: str | None, repo: str | None, as_json: bool
) -> int:
    """Prove each checker against its scenarios, and hold them to the ledger.

    \b
    Examples:
      flightrules pack test
      flightrules pack test --adopt
    """
    from flightrules.ops.scenarios import run_scenarios
    from flightrules.report.scenarios import scenario_lines

    with progress_bar() as progress:
        result = run_scenarios(
            repo, pack=one_pack(folder, pack), adopt=adopt, judge=judge, against=against, progress=progress
        )
    return finish(result.to_json, lambda: scenario_lines(result), as_json, result.ok)
