"""The name `kranz`: ours for the two lints, and the real tool's for the rest if it is installed too."""

import os
import sys

from flightrules import cli

_OURS = (["standards", "lint"], ["pack", "lint"])
_TAKES_A_VALUE = ("--repo", "--mission")


def _command(arguments: list[str]) -> list[str]:
    previous = ["", *arguments]
    pairs = zip(previous, arguments, strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in _TAKES_A_VALUE][:2]


def _real_kranz() -> str | None:
    """The first `kranz` on PATH that is not a copy of this one, such as one in another virtual environment."""
    for folder in os.get_exec_path():
        path = os.path.join(folder, "kranz")
        if os.path.isfile(path) and os.access(path, os.X_OK | os.R_OK):
            with open(path, "rb") as file:
                if b"flightrules.cli.kranz" not in file.read(4096):
                    return path
    return None


def main() -> None:
    arguments = sys.argv[1:]
    # A version manager's shim looks like another kranz but leads back here, in the same process.
    came_back = os.environ.get("FLIGHTRULES_KRANZ_HANDOVER") == str(os.getpid())
    if _command(arguments) not in _OURS and not came_back and (real := _real_kranz()):
        os.execve(real, [real, *arguments], os.environ | {"FLIGHTRULES_KRANZ_HANDOVER": str(os.getpid())})
    cli.main(arguments, "kranz")
