"""`flightrules standards import`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import against_option, common_options, finish

if TYPE_CHECKING:
    from flightrules.authoring.importing import Imported

_MOST_LISTED = 20


@click.command("import")
@click.argument("paths", metavar="PATH...", type=click.Path(), nargs=-1, required=True)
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
    from flightrules.report.text import line, more, next_lines, problem_lines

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
        yield from next_lines(
            [f"delete the drafts that are not rules, then: flightrules standards promote {result.rules[0][0].rfc}"]
        )
