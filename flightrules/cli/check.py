"""`flightrules check`."""

import json
import os
import sys
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import (
    at_option,
    change_options,
    complete_ids,
    echo,
    pack_option,
    progress_bar,
    repo_option,
    task_class_option,
)

if TYPE_CHECKING:
    from flightrules.report.results import CheckResult

_FORMATS = ("text", "json", "github", "sarif", "gitlab")
_FILE_FORMATS = ("text", "json", "markdown", "sarif", "gitlab")


def _parse_reports(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> list[list[str]]:
    reports = [value.split("=", 1) for value in values]
    for report in reports:
        if len(report) != 2 or report[0] not in _FILE_FORMATS or not report[1]:
            raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is one of {', '.join(_FILE_FORMATS)}")
    return reports


@click.command()
@change_options
@click.option("--preview", is_flag=True, help="Also try the working tree's draft and new rules, as advice.")
@click.option(
    "--rule",
    "only",
    metavar="ID",
    multiple=True,
    shell_complete=complete_ids,
    help="Show only this rule's findings, a draft's too. That is never the verdict on a change. Repeatable.",
)
@task_class_option
@at_option
@pack_option
@repo_option
@click.option(
    "--format",
    "style",
    type=click.Choice(_FORMATS),
    default="text",
    help="What to print. `github` is text with annotations, and writes the step summary.",
)
@click.option(
    "--report",
    "reports",
    metavar="FORMAT=FILE",
    multiple=True,
    callback=_parse_reports,
    help=f"Also write a report: {', '.join(_FILE_FORMATS)}. Repeatable.",
)
@click.option(
    "--record", metavar="FILE", type=click.Path(), help="Append the outcome to this file, for `standards metrics`."
)
def check(style: str, reports: list[list[str]], record: str | None, **options: Any) -> int:
    """Judge a change by the base's rules: the one command for CI.

    \b
    Examples:
      flightrules check
      flightrules check --staged
      flightrules check --all --against HEAD
      flightrules check --all --rule HYG-001
      flightrules check --format github --report sarif=flightrules.sarif
    """
    from flightrules.ops.check import check
    from flightrules.repo.files import write_output
    from flightrules.report.check import check_lines

    # A record, or a CI service's report, would be read as saying that the other rules found nothing.
    if options["only"] and (record or {style, *(name for name, _ in reports)} - {"text", "json"}):
        raise click.UsageError("--rule gives no verdict, so it writes no record, and no format but text and json.")
    with progress_bar() as progress:
        result = check(**options, outputs=[*(file for _, file in reports), *filter(None, [record])], progress=progress)
    if record:
        from flightrules.insight.records import append_record

        append_record(record, result, options["repo"])
    for report_style, file in reports:
        write_output(file, "".join(_render(result, report_style)).encode())
    if style in ("text", "github"):
        echo(check_lines(result))
    else:
        sys.stdout.writelines(_render(result, style))
        sys.stdout.flush()
    if style == "github":
        from flightrules.report.ci import github_annotations

        echo(github_annotations(result))
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary, "ab") as step_summary:
                step_summary.write("".join(_render(result, "markdown")).encode())
    _note_reports(result, [*(file for _, file in reports), *filter(None, [record])], options["repo"])
    return 0 if result.ok else 1


def _note_reports(result: "CheckResult", files: list[str], repo: str | None) -> None:
    """So that later commands do not take what this one wrote in the checkout for part of the change."""
    if files or result.reports:
        from flightrules.repo.reports import note_reports
        from flightrules.repo.workspace import Workspace

        sys.stdout.flush()
        workspace = Workspace(repo)
        if inside := {*result.reports, *filter(None, map(workspace.name_of, files))}:
            note_reports(workspace.root, inside)


def _render(result: "CheckResult", style: str) -> Iterable[str]:
    if style == "json":
        return _json(result.to_json())

    from flightrules.report import ci
    from flightrules.report.check import check_lines
    from flightrules.report.text import plain

    if style == "text":
        return [plain(check_lines(result)), "\n"]
    if style == "markdown":
        return [ci.github_summary(result)]
    return _json(ci.sarif(result) if style == "sarif" else ci.gitlab_code_quality(result))


def _json(document: object) -> Iterable[str]:
    """A piece at a time, since an audit's may be very long."""
    return chain(json.JSONEncoder(indent=2).iterencode(document), ["\n"])
