"""`flightrules standards`."""

from collections.abc import Iterator
from dataclasses import replace

import click

from flightrules.cli.common import (
    LazyGroup,
    at_option,
    common_options,
    finish,
    one_pack,
    pack_argument,
    task_class_option,
)
from flightrules.model.records import STAGES

_ref_option = click.option("--ref", metavar="REF", help="Read the pack from this commit instead of the working tree.")


@click.group(
    cls=LazyGroup,
    lazy={
        "request": "decide:request",
        "grant": "decide:grant",
        "waive": "decide:waive",
        "dismiss": "decide:dismiss",
        "renew": "decide:renew",
        "attest": "decide:attest",
        "decisions": "decide:decisions",
        "new": "authoring:new",
        "promote": "authoring:promote",
        "retire": "authoring:retire",
        "bump": "authoring:bump",
        "import": "importing:import_rules",
        "suggest": "checkers:suggest",
        "try": "checkers:try_checker",
        "set": "checkers:set_rule",
        "review": "review:review",
        "list": "reading:list_rules",
        "show": "reading:show",
        "coverage": "reading:coverage",
        "backtest": "insight:backtest",
        "metrics": "insight:metrics",
        "site": "insight:site",
    },
)
def standards() -> None:
    """Lint, read, write and decide on a pack's RFCs and rules.

    \b
    Examples:
      flightrules standards lint --against main
      flightrules standards resolve src/app.py
    """


@standards.command()
@pack_argument
@click.option("--against", metavar="REF", help="Also check each transition from this base, and summarise the change.")
@common_options
def lint(folder: str | None, against: str | None, pack: str | None, repo: str | None, as_json: bool) -> int:
    """Validate the pack, and its lifecycle against a base.

    \b
    Examples:
      flightrules standards lint
      flightrules standards lint --against main
    """
    from flightrules.ops.lint import lint
    from flightrules.report import text

    result = lint(repo, pack=one_pack(folder, pack), against=against)

    def lines() -> Iterator[str]:
        yield from text.pack_heading(result.pack) if result.pack else ()
        if result.base:
            yield text.line(f"base {result.base}")
            yield from text.change_lines(result.changes) if result.changes or result.pack else ()
        yield from text.problem_lines(result.problems)
        unchecked = "the pack is valid; add --against REF to check its lifecycle"
        yield text.verdict(result.problems, "the pack is valid, and may land" if result.base else unchecked)

    return finish(result.to_json, lines, as_json, result.ok)


@standards.command()
@pack_argument
@_ref_option
@click.option("--canonical", is_flag=True, help="Print the exact bytes that the digest is the SHA-256 of.")
@at_option
@common_options
def manifest(
    folder: str | None,
    ref: str | None,
    canonical: bool,
    at: str | None,
    pack: str | None,
    repo: str | None,
    as_json: bool,
) -> int:
    """Print every RFC and rule in normal form, with the digest.

    \b
    Examples:
      flightrules standards manifest
      flightrules standards manifest --ref main --format json
      flightrules standards manifest --canonical
    """
    from flightrules.model.digest import canonical_text
    from flightrules.ops import packs
    from flightrules.repo.workspace import Workspace, moment
    from flightrules.report.packs import manifest_lines

    now = moment(at)
    loaded = packs.require_pack(Workspace(repo, one_pack(folder, pack)), ref)
    if canonical and not as_json:
        click.echo(canonical_text(loaded).encode(), nl=False)
        return 0
    extra = {"canonical": canonical_text(loaded)} if canonical else {}
    return finish(lambda: packs.manifest(loaded, now) | extra, lambda: manifest_lines(loaded, now), as_json)


@standards.command()
@click.argument("paths", metavar="PATH...", type=click.Path(), nargs=-1, required=True)
@click.option("--stage", type=click.Choice(STAGES, case_sensitive=False), help="Only the rules of this stage.")
@task_class_option
@click.option("--why", is_flag=True, help="Say why each rule was selected, or was not.")
@_ref_option
@at_option
@common_options
def resolve(
    paths: tuple[str, ...],
    stage: str | None,
    task_class: str | None,
    why: bool,
    ref: str | None,
    at: str | None,
    pack: str | None,
    repo: str | None,
    as_json: bool,
) -> int:
    """List the rules that apply to these paths. A folder stands for all that could lie in it.

    \b
    Examples:
      flightrules standards resolve src/app.py
      flightrules standards resolve src docs/guide.md --stage merge --why
    """
    from flightrules.model.text import count
    from flightrules.ops import packs
    from flightrules.repo.workspace import Workspace
    from flightrules.report import text

    workspace = Workspace(repo, pack)
    files, folders = packs.repository_paths(workspace, paths)
    loaded, _, notes = packs.readable_pack(workspace, ref)
    result = packs.resolve(loaded, files, stage=stage, task_class=task_class, at=at, folders=folders)
    result = replace(result, notes=notes)

    def lines() -> Iterator[str]:
        for found in result.selected:
            yield from text.rule_lines(result.rule_json(found))
            yield from [text.line((f"  because {found.reason}", "dim"))] * why
        for found in result.selections if why else ():
            if found.left_out_by:
                yield text.line((f"{found.rule.id} is left out: {found.reason}", "dim"))
        yield from text.problem_lines(result.problems)
        yield text.line(f"{len(result.selected):,} of {count(len(loaded.rules), 'rule')} selected")

    return finish(lambda: result.to_json(why=why), lines, as_json)
