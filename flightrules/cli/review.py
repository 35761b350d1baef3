"""`flightrules standards review`. Each answer is written at once, so stopping loses nothing."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from flightrules.cli.common import against_option, common_options, complete_ids, echo, finish, progress_bar
from flightrules.model.problem import FlightRulesError, Refused, envelope

if TYPE_CHECKING:
    from flightrules.authoring.reviewing import Item, Review, Typed


@click.command()
@click.argument("names", metavar="[ID]...", shell_complete=complete_ids, nargs=-1)
@click.option("--suggested", is_flag=True, help="Only the rules that have a suggestion.")
@click.option("--from", "first", metavar="ID", shell_complete=complete_ids, help="Go on from this rule.")
@click.option("--model", is_flag=True, help="Also ask the base's judge command for suggestions.")
@against_option
@common_options
def review(as_json: bool, first: str | None, suggested: bool, **options: Any) -> int:
    """Step through the drafts and the suggestions, and keep, drop or edit each.

    \b
    Examples:
      flightrules standards review
      flightrules standards review RFC-001 --suggested
    """
    from flightrules.authoring.reviewing import Review
    from flightrules.report.text import line, next_lines

    with progress_bar() as progress:
        session = Review(**options, progress=progress)
    items, done, steps = session.items(first, only_suggested=suggested), Counter[str](), []
    for number, item in enumerate(items, 1):
        echo(["", line((f"{number:,} of {len(items):,}", "dim")), *item.lines()], err=as_json)
        if (action := _settle(session, item, as_json)) == "quit":
            again = [*options["names"], *(["--suggested"] if suggested else []), "--from", item.rule.id]
            steps.append(f"flightrules standards review {' '.join(again)}")
            break
        done[action] += 1
    steps = steps or (["flightrules standards promote --all"] if items else [])
    summary = ", ".join(f"{number:,} {action}" for action, number in done.items()) or "nothing was changed"
    lines = ["", line(summary if items else "there is no draft and no suggestion to review"), *next_lines(steps)]
    return finish(lambda: envelope((), reviewed=dict(done), next=steps), lambda: lines, as_json)


def _settle(session: "Review", item: "Item", as_json: bool) -> str:
    from flightrules.authoring.reviewing import Typed
    from flightrules.report.text import line

    typed, action = Typed(item), "quit"
    try:
        action = _choose(session, item, typed, as_json)
    finally:  # An interrupt must not lose the answers either.
        if action == "quit" and typed.answers:
            echo(["", line(f"your edit was not written; it was: {typed.as_command()}")], err=as_json)
    return action


def _choose(session: "Review", item: "Item", typed: "Typed", as_json: bool) -> str:
    from flightrules.report.text import problem_lines

    actions: dict[str, tuple[str, Callable[[], object]]] = {"keep": ("kept", lambda: None)}
    if item.suggestion:
        actions = {"keep": ("given a checker", lambda: session.accept(item)), "guidance": actions["keep"]}
    actions["drop"] = "dropped", lambda: session.drop(item)
    actions["edit"] = "edited", lambda: _edit(session, item, typed, as_json)
    question = ", ".join(f"[{word[0]}]{word[1:]}" for word in (*actions, "quit"))
    question = question.replace("[k]eep, [g]uidance", "[k]eep with this checker, keep as [g]uidance")
    while True:
        try:
            answer = _ask(question, "", as_json).strip().lower()
            if answer and "quit".startswith(answer):
                return "quit"
            for word, (action, act) in actions.items():
                if answer and word.startswith(answer):
                    act()
                    return action
        except EOFError:
            return "quit"
        except FlightRulesError as error:
            echo(problem_lines(error.problems), err=True)


def _edit(session: "Review", item: "Item", typed: "Typed", as_json: bool) -> None:
    from flightrules.report.text import problem_lines

    echo(["Enter keeps what is in brackets, and - empties it."], err=as_json)
    for key, usual in typed.questions():
        while True:
            answer = _ask(key, usual, as_json)
            try:
                typed.answer(key, "" if answer == "-" != usual else answer)
                break
            except Refused as refusal:
                echo(problem_lines(refusal.problems), err=True)
    try:
        session.edit(item, typed)
    except FlightRulesError as error:
        *others, last = error.problems
        kept = last._replace(details=(*last.details, "nothing was written; [e]dit offers your answers again"))
        raise Refused(*others, kept) from None


def _ask(question: str, usual: str, as_json: bool) -> str:
    """Raises EOFError when there is no more input."""
    from flightrules.model.text import printable

    click.echo(printable(f"{question} [{usual}]: " if usual else f"{question}: "), nl=False, err=as_json)
    if not (answer := sys.stdin.readline() if sys.stdin else ""):
        raise EOFError
    return answer.rstrip("\r\n") or usual
