"""The commands that ask for, sign and list decisions."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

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

if TYPE_CHECKING:
    from flightrules.ops.decide import Decided
    from flightrules.ops.rulings import Ruling

_rule_option = partial(
    click.option,
    "--rule",
    "rules",
    metavar="ID",
    multiple=True,
    shell_complete=complete_ids,
    help="A rule. Repeatable.",
)
_reason_option = partial(click.option, "--reason", metavar="TEXT", help="Why, for whoever reads this later.")
_expires_option = click.option("--expires", metavar="WHEN", help="A date, an instant, or days from now as in 30d.")
_places_argument = click.argument("places", metavar="[PATH[:LINE]]...", nargs=-1)


def _signing_options(command: Command) -> Command:
    return key_option(yes_option(change_options(at_option(common_options(command)))))


def _tell(text: str) -> None:
    from flightrules.report.text import line

    echo([line(text)], err=True)


def _show(rulings: Sequence["Ruling"], *, as_json: bool) -> None:
    from flightrules.report.decisions import binding_lines

    for ruling in rulings:
        echo(binding_lines(ruling.decision, ruling.rule, ruling.outcome, ruling.changes), err=as_json)


def _review(rulings: Sequence["Ruling"], *, as_json: bool, yes: bool) -> None:
    _show(rulings, as_json=as_json)
    confirm(f"Sign this {rulings[0].decision.kind}?" if len(rulings) == 1 else "Sign all of these?", yes)


def _finish(decided: "Decided", as_json: bool, *more: str) -> int:
    from flightrules.report.text import line

    wrote = [
        f"wrote {s.path}{' (self-approved)' * s.self_approved}; commit it with the change" for s in decided.written
    ]
    return finish(decided.to_json, lambda: [line(text) for text in (*wrote, *more)], as_json)


def _decide(kind: Literal["waiver", "dismissal", "attestation"], as_json: bool, yes: bool, **options: Any) -> int:
    from flightrules.ops.decide import decide

    with progress_bar() as progress:
        review = partial(_review, as_json=as_json, yes=yes)
        decided = decide(kind, **options, review=review, tell=_tell, progress=progress)
    return _finish(decided, as_json)


@click.command()
@_places_argument
@_rule_option(required=True)
@_reason_option(required=True)
@_expires_option
@change_options
@at_option
@common_options
def request(as_json: bool, **options: Any) -> int:
    """Ask for a waiver or an attestation. It needs no key, and counts for nothing until it is granted.

    \b
    Examples:
      flightrules standards request --rule ERR-001 --reason 'Vendor API forces it'
    """
    from flightrules.ops.decide import decide
    from flightrules.ops.judged_change import options_text

    with progress_bar() as progress:
        decided = decide("request", **options, review=partial(_show, as_json=as_json), progress=progress)
    same_change = {key: options[key] for key in ("pack", "against", "plan", "merge", "title")}
    more = options_text(same_change | {"all": options["all_files"]})
    steps = (f"{one.why}: flightrules standards grant {one.to_json()['id']}{more}" for one in decided.written)
    return _finish(decided, as_json, *steps)


@click.command()
@click.argument("name", metavar="ID")
@_expires_option
@_signing_options
def grant(as_json: bool, yes: bool, **options: Any) -> int:
    """Show what a request asks for, sign it, and remove the request. It runs no gate.

    \b
    Examples:
      flightrules standards grant "$ID" --expires 14d
    """
    from flightrules.ops.granting import grant

    return _finish(grant(**options, review=partial(_review, as_json=as_json, yes=yes), tell=_tell), as_json)


@click.command()
@click.argument("file", type=click.Path())
@_reason_option()
@_expires_option
@key_option
@yes_option
@against_option
@at_option
@common_options
def renew(as_json: bool, yes: bool, **options: Any) -> int:
    """Sign a waiver's findings again, for 30 days from now unless you say otherwise.

    \b
    Examples:
      flightrules standards renew "$FILE" --expires 60d
    """
    from flightrules.decisions.format import Decision
    from flightrules.ops.granting import renew
    from flightrules.report.decisions import renewal_lines

    def review(renewal: Decision, waiver: Decision) -> None:
        echo(renewal_lines(renewal, waiver), err=as_json)
        confirm("Sign this renewal?", yes)

    return _finish(renew(**options, review=review, tell=_tell), as_json)


@click.command()
@_places_argument
@_rule_option(required=True)
@_reason_option(required=True)
@_signing_options
def dismiss(**options: Any) -> int:
    """Sign that one finding of a waivable rule is a false alarm. This does not expire.

    \b
    Examples:
      flightrules standards dismiss lib/a.py:1 --rule ERR-001 --reason 'It is our own eval'
    """
    return _decide("dismissal", **options)


@click.command()
@_places_argument
@_rule_option(required=True)
@_reason_option(required=True)
@_expires_option
@_signing_options
def waive(**options: Any) -> int:
    """Sign an exception to a waivable rule, for exactly this change's findings.

    It lasts 30 days unless you say otherwise. With paths, it covers only the findings there.

    \b
    Examples:
      flightrules standards waive --rule ERR-001 --reason 'Vendor API forces it' --expires 14d
    """
    return _decide("waiver", **options)


@click.command()
@_rule_option()
@click.option("--gate", metavar="NAME", help="Accept the change's version of this gate's own files instead.")
@click.option("--policy", is_flag=True, help="Accept the change's weakening of policy instead, for `signWeakening`.")
@_reason_option(required=True)
@_expires_option
@_signing_options
def attest(**options: Any) -> int:
    """Sign that this change meets a `manual-attestation` rule, or may be judged by its own configuration.

    \b
    Examples:
      flightrules standards attest --rule DB-002 --reason 'Ran the migration on a copy of production'
      flightrules standards attest --gate ruff --reason 'The new line length was agreed'
    """
    return _decide("attestation", **options)


@click.command()
@click.option("--expiring", metavar="WHEN", help="Exit 1 if a waiver ends by then, as in 14d.")
@against_option
@at_option
@common_options
def decisions(as_json: bool, expiring: str | None, **options: Any) -> int:
    """List every decision and request, with its state and expiry.

    \b
    Examples:
      flightrules standards decisions
      flightrules standards decisions --at 2027-06-01
    """
    from flightrules.model.problem import Refused, envelope
    from flightrules.ops import standings
    from flightrules.ops.rulings import instant_of
    from flightrules.repo.workspace import moment
    from flightrules.report.decisions import standing_lines

    horizon = expiring and instant_of(expiring, moment(options["at"]), "--expiring")
    found = standings.list_decisions(**options)
    if horizon and (problems := list(standings.expiring(found, horizon))):
        raise Refused(*problems)
    return finish(
        lambda: envelope((), decisions=[one.to_json() for one in found]), lambda: standing_lines(found), as_json
    )
