"""`flightrules standards waive`, `attest` and `decisions`."""

from functools import partial
from typing import Any, Literal

import click

from flightrules.cli.common import (
    Command,
    against_option,
    at_option,
    change_options,
    common_options,
    complete_ids,
    confirm,
    echo,
    finish,
    key_option,
    progress_bar,
    yes_option,
)

_rule_option = partial(click.option, "--rule", metavar="ID", shell_complete=complete_ids, help="The rule.")


def _decision_options(command: Command) -> Command:
    reason = click.option("--reason", metavar="TEXT", required=True, help="Why, for whoever reads this later.")
    expires = click.option("--expires", metavar="WHEN", help="A date, an instant, or days from now as in 30d.")
    return reason(expires(key_option(yes_option(change_options(at_option(common_options(command)))))))


def _decide(kind: Literal["waiver", "attestation"], as_json: bool, yes: bool, **options: Any) -> int:
    from flightrules.ops.decide import Ruling, decide
    from flightrules.report.decisions import binding_lines
    from flightrules.report.text import line

    def review(ruling: Ruling) -> None:
        echo(binding_lines(ruling.decision, ruling.rule, ruling.outcome, ruling.changes), err=as_json)
        confirm(f"Sign this {kind}?", yes)

    with progress_bar() as progress:
        ruling = decide(kind, **options, review=review, progress=progress)
    written = [f"wrote {s.path}{' (self-approved)' * s.self_approved}" for s in [ruling.written] if s]
    return finish(ruling.to_json, lambda: [line(*written, "; commit it with the change")], as_json)


@click.command()
@_rule_option(required=True)
@_decision_options
def waive(**options: Any) -> int:
    """Sign an exception to a waivable rule, for exactly this change's findings.

    It lasts 30 days unless you say otherwise.

    \b
    Examples:
      flightrules standards waive --rule ERR-001 --reason 'Vendor API forces it' --expires 14d
    """
    return _decide("waiver", **options)


@click.command()
@_rule_option()
@click.option("--gate", metavar="NAME", help="Accept the change's version of this gate's own files instead.")
@_decision_options
def attest(**options: Any) -> int:
    """Sign that this change meets a `manual-attestation` rule, or may be judged by its own configuration.

    \b
    Examples:
      flightrules standards attest --rule DB-002 --reason 'Ran the migration on a copy of production'
      flightrules standards attest --gate ruff --reason 'The new line length was agreed'
    """
    return _decide("attestation", **options)


@click.command()
@against_option
@at_option
@common_options
def decisions(as_json: bool, **options: Any) -> int:
    """List every waiver, attestation and plan approval, with its state and expiry.

    \b
    Examples:
      flightrules standards decisions
      flightrules standards decisions --at 2027-06-01
    """
    from flightrules.model.problem import envelope
    from flightrules.ops.decide import list_decisions
    from flightrules.report.decisions import standing_lines

    found = list_decisions(**options)
    return finish(
        lambda: envelope((), decisions=[one.to_json() for one in found]), lambda: standing_lines(found), as_json
    )
