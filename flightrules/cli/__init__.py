"""The command line. Commands are thin, and import what they need only when they run."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from itertools import pairwise

import click

from flightrules.cli.common import LazyGroup, fail, repo_option
from flightrules.model.problem import FlightRulesError, Problem

_INTERRUPTED = 130
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


@click.group(
    cls=LazyGroup,
    lazy={
        "init": "init:init",
        "standards": "standards:standards",
        "pack": "pack:pack",
        "plan": "plan:plan",
        "check": "check:check",
        "agents": "agents:agents",
        "completion": "completion:completion",
    },
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="flightrules", prog_name="flightrules")
@repo_option
def cli(repo: str | None) -> None:
    """Govern engineering standards, for people and for coding agents.

    Exit status: 0 accepted, 1 refused, 2 could not decide.

    \b
    Examples:
      flightrules init
      flightrules standards lint --against main
      flightrules check
    """


def _interrupt(*_: object) -> None:
    """Unwind, so that gates and scratch trees are cleaned up. A second Ctrl-C must not cut that short."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None, name: str = "flightrules") -> None:
    """The one place where errors become exit codes."""
    # Loading a pack makes a great many records and no cycles, so collecting as often as usual only wastes time.
    gc.set_threshold(200_000)
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    words = list(sys.argv[1:] if arguments is None else arguments)
    wants_json = "--format=json" in words or ("--format", "json") in pairwise(words)
    try:
        status = cli.main(words, name, standalone_mode=False)
    except FlightRulesError as error:
        status = fail(error, wants_json)
    except click.ClickException as error:
        if wants_json:
            fail(FlightRulesError(Problem("usage", error.format_message())), as_json=True)
        else:
            error.show()
        status = 2
    except (click.Abort, KeyboardInterrupt):
        click.echo("interrupted", err=True)
        if wants_json:
            fail(
                FlightRulesError(Problem("interrupted", "the command was stopped before it could decide")), as_json=True
            )
        status = _INTERRUPTED
    except OSError as error:
        file = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else None
        status = fail(FlightRulesError(Problem("system-error", error.strerror or str(error), file)), wants_json)
    except Exception as error:
        if os.environ.get("FLIGHTRULES_DEBUG"):
            raise
        # Python's own exit status would be 1, which says that the change was judged and refused.
        message, fix = (
            f"flightrules has a bug: {error!r}",
            "run it again with FLIGHTRULES_DEBUG=1, and report what it prints",
        )
        status = fail(FlightRulesError(Problem("internal-error", message, fix=fix)), wants_json)
    sys.exit(status or 0)


def run() -> None:
    """`main`, as the whole of a process."""
    try:
        main()
    finally:
        gc.freeze()  # Or leaving would take a last look at every object, which is a tenth of a small run.
