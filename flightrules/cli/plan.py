"""`flightrules plan`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import (
    Command,
    against_option,
    at_option,
    common_options,
    confirm,
    echo,
    echo_json,
    finish,
    key_option,
    task_class_option,
    yes_option,
)
from flightrules.model.records import ROLES

if TYPE_CHECKING:
    from flightrules.ops.plans import Approval, Projection


@click.group()
def plan() -> None:
    """Pin the rules for a piece of work, hand them to agents, and refuse drift.

    \b
    Examples:
      flightrules plan approve plan.json --touch 'src/**'
      flightrules plan verify plan.json
    """


def _plan_options(command: Command) -> Command:
    return click.argument("plan", metavar="PLAN", type=click.Path())(against_option(common_options(command)))


def _input_options(command: Command) -> Command:
    touch = click.option("--touch", metavar="GLOB", multiple=True, help="Set the plan's touchSet. Repeatable.")
    context = click.option(
        "--context", metavar="PATH", type=click.Path(), multiple=True, help="Set its contextPaths. Repeatable."
    )
    return touch(task_class_option(context(at_option(command))))


def _print(projection: "Projection", as_json: bool) -> None:
    """Only the prompt goes to standard output, so that it can be piped to an agent."""
    from flightrules.report.text import problem_lines

    if as_json:
        echo_json(projection.to_json())
    else:
        echo(problem_lines(projection.problems), err=True)
        click.echo(projection.text, nl=False)


@plan.command()
@_input_options
@_plan_options
def seed(as_json: bool, **options: Any) -> None:
    """Print the planning rules that the plan's author has not seen yet.

    Run it again after the touch set grows. After three such rounds it refuses.

    \b
    Examples:
      flightrules plan seed plan.json --touch 'src/**'
    """
    from flightrules.ops.plans import seed_plan

    projection = seed_plan(**options)
    _print(projection, as_json)
    if projection.digest and not projection.text and not as_json:
        echo(["no new planning rules"], err=True)


@plan.command()
@_input_options
@click.option("--reapprove", is_flag=True, help="Show how the plan's pin differs from a new one, and replace it.")
@key_option
@yes_option
@_plan_options
def approve(as_json: bool, yes: bool, **options: Any) -> int:
    """Show the base's rules for the plan, and pin them into it.

    Where the base sets requirePlan, the approval is also signed.

    \b
    Examples:
      flightrules plan approve plan.json --touch 'src/**' --touch README.md
      flightrules plan approve plan.json --reapprove
    """
    from flightrules.ops.plans import approve_plan
    from flightrules.report import text

    def review(approval: "Approval", signed: bool) -> None:
        if signed or not as_json:
            echo(_approval_lines(approval), err=as_json)
        if signed:
            confirm("Sign this approval?", yes)

    approval = approve_plan(**options, review=review)

    def lines() -> Iterator[str]:
        yield from text.problem_lines(approval.problems)
        if approval.decision:
            yield text.line(
                f"signed{' (self-approved)' * approval.self_approved}: commit {approval.decision} with the plan"
            )
        yield text.verdict(approval.problems, f"{options['plan']} is {'approved' if approval.pin else 'unchanged'}")

    return finish(approval.to_json, lines, as_json)


def _approval_lines(approval: "Approval") -> Iterator[str]:
    from flightrules.model.text import count
    from flightrules.report.text import line, rule_lines

    pin = approval.pin or {}
    yield line("pack ", (pin["packName"], "bold"), f" at {approval.base or 'no commit: it is external, so advisory'}")
    yield line((f"digest sha256:{pin['digest']}", "dim"))
    for key in ("touchSet", "contextPaths"):
        yield from [line(f"{key}: {', '.join(pin.get(key, []))}")] * (key in pin)
    yield from [line(f"taskClass: {pin.get('taskClass')}")] * ("taskClass" in pin)
    yield line((f"{count(len(pin['rules']), 'rule')} accepted:", "bold"))
    for rule in pin["rules"]:
        yield from rule_lines(rule, "  ")
    checkers = {rule.get("checker") for rule in pin["rules"]}
    for gate in pin.get("gates", []):
        runs = gate["command"] or f"preset {gate.get('preset')}"
        yield from [line(f"  gate {gate['id']} runs: {runs}")] * (f"gate:{gate['id']}" in checkers)
    if approval.differences:
        yield line(("differences from the earlier pin:", "bold"))
        yield from (line(f"  {difference}") for difference in approval.differences)


@plan.command()
@click.option("--role", type=click.Choice(ROLES), required=True, help="Whose prompt it is.")
@_plan_options
def prompt(as_json: bool, **options: Any) -> None:
    """Print the pack's prompts and the pinned rules for one role.

    \b
    Examples:
      flightrules plan prompt plan.json --role worker
    """
    from flightrules.ops.plans import plan_prompt

    _print(plan_prompt(**options), as_json)


@plan.command()
@at_option
@_plan_options
def verify(as_json: bool, **options: Any) -> int:
    """Refuse a forged pin, a change that left it, or policy that has drifted.

    \b
    Examples:
      flightrules plan verify plan.json --against main
    """
    from flightrules.ops.verify import verify_plan
    from flightrules.report import text

    result = verify_plan(**options)

    def lines() -> Iterator[str]:
        yield from [text.line(f"base {result.base}")] * bool(result.base)
        yield from text.problem_lines(result.problems)
        held = "the pin is genuine, and its enforced rules are still the base's"
        yield text.verdict(result.problems, held if result.base and result.pin else "there is no policy to enforce")

    return finish(result.to_json, lines, as_json, result.ok)
