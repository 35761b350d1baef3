"""`flightrules init`."""

from collections.abc import Iterator

import click

from flightrules.cli.common import finish, format_option, progress_bar, repo_option


@click.command()
@repo_option
@format_option
def init(repo: str | None, as_json: bool) -> int:
    """Start a pack in standards/, with a few rules that hold anywhere, and a few for the project's languages.

    Each linter that the project configures gets a gate and a rule, which are tried with the real tool. It asks nothing
    and overwrites nothing.

    \b
    Examples:
      flightrules init
    """
    from flightrules.authoring.init import init
    from flightrules.model.text import count
    from flightrules.report.check import finding_lines
    from flightrules.report.text import line, next_lines

    with progress_bar() as progress:
        result = init(repo, progress=progress)

    def lines() -> Iterator[str]:
        others = [path for path in result.files if not path.startswith(result.pack.dir)]
        yield line(
            f"wrote {result.pack.dir}/ with {count(len(result.pack.rules), 'rule')}", *(f", and {p}" for p in others)
        )
        yield from map(line, result.notes)
        yield from ("", line(("what the rules find here today", "bold"), " (old findings never block a change):"))
        for name, outcome in result.today.items():
            findings = outcome.findings
            state = (
                ("not evaluated", "yellow")
                if outcome.error
                else (count(len(findings), "finding"), "yellow" if findings else "green")
            )
            yield line((name, "bold"), " ", state, f"  {result.pack.rules[name].statement}")
            yield from [line(f"  {outcome.error}")] if outcome.error else finding_lines(findings, 3)
        yield from ("", *next_lines(result.next_steps))

    return finish(result.to_json, lines, as_json)
