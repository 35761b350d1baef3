"""Letting a preset's tool fetch its dependencies from where the user does."""

import os
import re
from fnmatch import fnmatchcase

from flightrules.model.records import Gate

_LOGIN = re.compile(r"(?:^|(?<!ssh:)//)[^/@]+@")


def fetch_variables(gate: Gate) -> list[str]:
    """A tool that builds runs the change's own code, so it is given no address with a login in it."""
    builds = gate.tool and gate.tool.keeps_cache
    return [name for name in _that_are_set(gate) if not (builds and _LOGIN.search(os.environ[name]))]


def _that_are_set(gate: Gate) -> list[str]:
    globs = gate.tool.fetch_variables if gate.tool else ()
    return sorted(name for name in os.environ if any(fnmatchcase(name, glob) for glob in globs))


def fetch_notes(gate: Gate) -> tuple[str, ...]:
    """For a run that gave no answer. They name variables, and never give a value."""
    if not (gate.tool and gate.tool.fetch_command):
        return ()
    found, given = _that_are_set(gate), {*fetch_variables(gate), *gate.env}
    note = f"if it could not fetch its dependencies, run `{gate.tool.fetch_command}` first"
    if passed := [name for name in found if name in given]:
        note += f"; it was given your {', '.join(passed)}"
    withheld = [name for name in found if name not in given]
    return note, *(f"{name} holds a login, so it is passed only if the gate's `env` lists it" for name in withheld)
