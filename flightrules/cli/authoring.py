"""`flightrules init`, and the `standards` commands that write rules."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import against_option, common_options, finish, format_option, progress_bar, repo_option
from flightrules.model.records import STAGES

if TYPE_CHECKING:
    from flightrules.authoring.edits import Authored
    from flightrules.authoring.importing import Imported

_MOST_LISTED = 20


def _next_lines(steps: Iterable[str]) -> Iterator[str]:
    from flightrules.report.text import line

    return (line(("next: ", "cyan"), step) for step in steps)


def show_authored(result: "Authored", as_json: bool, unchanged: str = "nothing to change") -> int:
    from flightrules.model.text import some
    from flightrules.report import text

    def lines() -> Iterator[str]:
        yield from text.change_lines(result.changes) if result.changes else ()
        yield from text.problem_lines(result.problems)
        if result.ok:
            yield text.line(f"wrote {some(result.files)}" if result.files else unchanged)
        yield from _next_lines(result.next_steps)

    return finish(result.to_json, lines, as_json, result.ok)


@click.command()
@repo_option
@format_option
def init(repo: str | None, as_json: bool) -> int:
    """Start a pack in standards/, with a few rules that hold in any language.

    It asks nothing and overwrites nothing.

    \b
    Examples:
      flightrules init
    """
    from flightrules.authoring.init import init
    from flightrules.model.text import count
    from flightrules.report.check import finding_lines
    from flightrules.report.text import line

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
            findings = list(dict.fromkeys(outcome.findings))
            state = (
                ("not evaluated", "yellow")
                if outcome.error
                else (count(len(findings), "finding"), "yellow" if findings else "green")
            )
            yield line((name, "bold"), " ", state, f"  {result.pack.rules[name].statement}")
            yield from [line(f"  {outcome.error}")] if outcome.error else finding_lines(findings, 3)
        yield from ("", *_next_lines(result.next_steps))

    return finish(result.to_json, lines, as_json)


@click.command()
@click.argument("statement", required=False)
@click.option("--rfc", metavar="ID", help="The RFC that the rule belongs to.")
@click.option("--title", metavar="TEXT", help="Start a draft RFC with this title, for the rule if there is one.")
@click.option("--owner", metavar="NAME", help="The new RFC's owner. By default, git's user.name.")
@click.option(
    "--id", "name", metavar="ID", help="The new ID. By default, the next one that is free here and on the base."
)
@click.option("--level", type=click.Choice(["must", "should"], case_sensitive=False), default="must", show_default=True)
@click.option(
    "--path", "paths", metavar="GLOB", multiple=True, help="Where it applies; by default, everywhere. Repeatable."
)
@click.option(
    "--stage", "stages", type=click.Choice(STAGES), multiple=True, help="By default, all but planning. Repeatable."
)
@click.option("--domain", "domains", metavar="NAME", multiple=True, help="A label. Repeatable.")
@click.option("--checker", metavar="CHECKER", help="By default `forbid-pattern` with --pattern, and otherwise `none`.")
@click.option("--pattern", metavar="PATTERN", help="The argument of a built-in checker.")
@click.option(
    "--code", "codes", metavar="CODE", multiple=True, help="A code of the gate's that is this rule's. Repeatable."
)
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

    return show_authored(new(**options), as_json)


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@against_option
@common_options
def promote(as_json: bool, **options: Any) -> int:
    """Take an RFC or rule one step on.

    An RFC goes from draft to approved to enforced, a rule from trial to active, and a shared rule out of its hold.
    See first what it would have blocked, with `standards backtest`.

    \b
    Examples:
      flightrules standards promote RFC-001
    """
    from flightrules.authoring.lifecycle import promote

    with progress_bar() as progress:
        result = promote(**options, progress=progress)
    return show_authored(result, as_json)


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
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
@click.argument("names", metavar="[ID]...", nargs=-1)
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


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and write nothing.")
@against_option
@common_options
def import_rules(as_json: bool, **options: Any) -> int:
    """Make draft rules from agent files, guidelines and decision records.

    It reads Cursor and Copilot rules, .claude/rules, AGENTS.md, CLAUDE.md and any other Markdown.

    \b
    Examples:
      flightrules standards import AGENTS.md --dry-run
      flightrules standards import .
    """
    from flightrules.authoring.importing import import_rules

    result = import_rules(**options)
    return finish(result.to_json, lambda: _import_lines(result, options["dry_run"]), as_json, result.ok)


def _import_lines(result: "Imported", dry_run: bool) -> Iterator[str]:
    from flightrules.model.text import count, shorten
    from flightrules.report.text import line, more, problem_lines

    for rule, _ in result.rules[:_MOST_LISTED]:
        yield line(("+ ", "green"), (rule.id, "bold"), f" {rule.level.upper()}  {shorten(rule.statement, 120)}")
    yield from more(len(result.rules) - _MOST_LISTED, "rules")
    examples = {item.reason: item for item in reversed(result.left_out)}
    for reason, number in Counter(item.reason for item in result.left_out).most_common():
        item = examples[reason]
        example = f"{item.file}:{item.line}: {shorten(item.text, 60)}" if item.line else item.file
        yield line(f"left out {number:,} ({reason})", (f", such as {example}", "dim"))
    yield from map(line, result.notes)
    yield from problem_lines(result.problems)
    added = f"{count(len(result.rules), 'draft rule')} and {count(len(result.rfcs), 'RFC')}"
    repeats = f"; {count(result.merged, 'repeat')} merged, {result.known:,} already in the pack"
    yield line(f"{'would add' if dry_run else 'added'} {added} from {count(result.sources, 'file')}{repeats}")
    if result.rules and not dry_run:
        yield from _next_lines(
            [f"delete the drafts that are not rules, then: flightrules standards promote {result.rules[0][0].rfc}"]
        )
