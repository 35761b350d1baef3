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
@click.argument("paths", metavar="[PATH]...", type=click.Path(), nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and write nothing.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a source's rules have changed.")
@click.option("--replace", is_flag=True, help="Move the rules out of their sources, approve them and export them.")
@against_option
@common_options
def import_rules(as_json: bool, **options: Any) -> int:
    """Make draft rules from agent files, guidelines and decision records.

    It reads AGENTS.md, CLAUDE.md and GEMINI.md; the rule files of Claude Code, Cline, Copilot, Cursor, Kiro and
    Windsurf; and any other Markdown or AsciiDoc.
    An edited source revises its rules. With no PATH, it reads the sources that were imported before.

    \b
    Examples:
      flightrules standards import AGENTS.md --dry-run
      flightrules standards import .
      flightrules standards import --check
    """
    from flightrules.authoring.importing import import_rules

    result = import_rules(**options)
    if options["check"]:
        return finish(result.to_json, lambda: _check_lines(result), as_json, result.ok)
    return finish(result.to_json, lambda: _import_lines(result, options["dry_run"]), as_json, result.ok)


def _check_lines(result: "Imported") -> Iterator[str]:
    from flightrules.model.text import count
    from flightrules.report.text import line, problem_lines, verdict

    yield from map(line, result.notes)
    yield from problem_lines(result.problems)
    yield verdict(result.problems, f"{count(result.sources, 'source')} unchanged")


def _import_lines(result: "Imported", dry_run: bool) -> Iterator[str]:
    from flightrules.model.text import count, shorten, some
    from flightrules.report.text import line, more, next_lines, problem_lines

    for rule, _ in result.rules[:_MOST_LISTED]:
        yield line(("+ ", "green"), (rule.id, "bold"), f" {rule.level.upper()}  {shorten(rule.statement, 120)}")
    yield from more(len(result.rules) - _MOST_LISTED, "rules")
    for rule in result.revised[:_MOST_LISTED]:
        yield line(("~ ", "yellow"), (rule.id, "bold"), f" r{rule.revision}  {shorten(rule.statement, 120)}")
    yield from more(len(result.revised) - _MOST_LISTED, "revised rules")
    examples = {item.reason: item for item in reversed(result.left_out)}
    for reason, number in Counter(item.reason for item in result.left_out).most_common():
        item = examples[reason]
        example = f"{item.file}:{item.line}: {shorten(item.text, 60)}" if item.line else item.file
        yield line(f"left out {number:,} ({reason})", (f", such as {example}", "dim"))
    yield from map(line, result.notes)
    yield from problem_lines(result.problems)
    added = (
        f"{count(len(result.rules), 'rule' if result.approved else 'draft rule')} and {count(len(result.rfcs), 'RFC')}"
    )
    repeats = f"; {count(result.merged, 'repeat')} merged, {result.known:,} already in the pack"
    yield line(f"{'would add' if dry_run else 'added'} {added} from {count(result.sources, 'file')}{repeats}")
    if result.revised:
        yield line(f"{'would revise' if dry_run else 'revised'} {count(len(result.revised), 'rule')}")
    if result.dropped:
        how = "to bring back a deleted draft, delete its line in the pack's imports/ folder"
        yield line(f"passed over {count(result.dropped, 'dropped statement')}; {how}")
    if result.approved:
        yield line(f"{'would approve' if dry_run else 'approved'} {some(result.approved)}, as drafts are not exported")
    for cut in result.cuts:
        moved = f"{count(cut.statements, 'statement')} out of {cut.record.source}"
        yield line(f"{'would move' if dry_run else 'moved'} {moved}")
    if result.rules and not dry_run:
        yield from next_lines(["flightrules standards suggest --write"])
