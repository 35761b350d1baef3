"""Noticing a failure that the shell turned into success.

`! tool` and `tool | filter` exit with 0 when the tool is missing or dies, and then only its complaint is left to go by.
"""

import re
from collections.abc import Iterable

from flightrules.checkers.process import Finished
from flightrules.model.tree import Blob

_ONE_NEGATED_COMMAND = re.compile(r"""(?:\w*sh -\w*c ["'])?! (?!.*(?:;|&&|\|\|))""")
_HIDES_STATUS = re.compile(r"""(?:^|[;&(@'"])\s*! |[^|]\|[^|]""", re.MULTILINE)
_HARMLESS = re.compile(r"\s*$|\+ |.*\bwarning\b|grep: .*: (?:No such file or directory|Is a directory)$", re.IGNORECASE)
_NOT_FOUND = re.compile(r"^\S+: (?:(?:line )?\d+: \S+: (?:command )?|\S+: command )not found$", re.MULTILINE)
_CRASH = re.compile(
    r"^(?:Traceback \(most recent|thread .* panicked|fatal:|panic:|\w*SyntaxError\b|Exception in thread).*",
    re.MULTILINE,
)
_STOPPED = re.compile(r"^Found .*\(errors prevented further checking\)", re.MULTILINE)
_GAVE_UP = re.compile(
    r"\S+: .*\b(?:not found|cannot open|Permission denied|No module named|can't open file)\b"
    r"|(?:fatal|error|[ef]?grep|rg): "
    r"|Traceback \(most|\S*sh: .*No such file"
)


def missing_program(finished: Finished) -> str | None:
    """The line in which a shell said so, whatever became of its exit status."""
    found = (_NOT_FOUND.search(text) for text in (finished.stderr, finished.stdout) if "not found" in text)
    return next((one[0] for one in found if one), None)


def gave_up(finished: Finished) -> str | None:
    """The line in which a tool that has findings said that it went no further."""
    found = finished.status and (_CRASH.search(finished.stderr) or _STOPPED.search(finished.stdout[-1000:]))
    return found[0] if found else None


def hidden_failure(command: str, finished: Finished, scripts: Iterable[Blob]) -> str | None:
    """The line in which a program said that it failed, if the gate's exit of 0 could be hiding that."""
    said = [line for line in finished.stderr.split("\n") if not _HARMLESS.match(line)]
    if not said or finished.stdout.strip():
        return None
    if _ONE_NEGATED_COMMAND.match(command):
        return said[0]
    if (complaint := next(filter(_GAVE_UP.match, said), None)) is None:
        return None
    # Where the author wrote `||`, they expected a failure and dealt with it.
    shell = "\n".join([command, *(script.data.decode(errors="replace") for script in scripts)])
    return complaint if _HIDES_STATUS.search(shell) and "||" not in shell else None
