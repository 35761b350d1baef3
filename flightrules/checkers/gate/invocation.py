"""How a gate is started: its command, its files, and the folders and variables that find its tool."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from flightrules.checkers.gate.fetching import fetch_variables
from flightrules.checkers.runner import cleared_environment
from flightrules.checkers.subject import Subject
from flightrules.model.records import Gate
from flightrules.model.tree import HEAD_BYTES, REGULAR, Entry, Tree, at_and_above, is_within, join
from flightrules.repo.git import LOCATING_VARIABLES

_BATCH_BYTES = 100_000


def program(gate: Gate, subject: Subject) -> str:
    return subject.pack.command(gate) if gate.command or not gate.tool else gate.tool.program


def command(gate: Gate, subject: Subject) -> str:
    if (tool := gate.tool) is None:
        return program(gate, subject)
    deaf = tool.deaf if gate.suppressions == "refuse" else ""
    return " ".join(
        filter(None, [tool.before, program(gate, subject), tool.arguments, deaf, shlex.join(gate.args), tool.last])
    )


def takes_files(gate: Gate) -> bool:
    return gate.tool.given != "none" if gate.tool else gate.pass_files


def its_files(gate: Gate, tree: Tree, entries: Mapping[str, Entry]) -> list[str]:
    """Those of some files that are the gate's business. A link that is still one here leads to no file."""
    scope = gate.scope
    inside = {path: entry for path, entry in entries.items() if entry.mode in REGULAR and is_within(path, gate.dir)}
    wanted = set(filter(scope.matches, inside))
    if gate.tool and gate.tool.shebang:
        bare = {path: entry for path, entry in inside.items() if "." not in posixpath.basename(path)}
        wanted.update(
            blob.path for blob in tree.read(bare, HEAD_BYTES) if re.match(gate.tool.shebang.encode(), blob.data)
        )
    return [path for path in inside if path in wanted]


def as_arguments(gate: Gate, files: Sequence[str]) -> list[str]:
    return [path[len(gate.dir) + 1 :] for path in files] if gate.dir else list(files)


def batches(gate: Gate, files: Sequence[str]) -> Iterator[list[str]]:
    """A tool that reads across files has to be given them all at once."""
    batch: list[str] = []
    size = 0
    for path in as_arguments(gate, files) if takes_files(gate) else ():
        if size > _BATCH_BYTES and not (gate.tool and gate.tool.given == "all"):
            yield batch
            batch, size = [], 0
        batch.append(f"./{path}" if path[0] in "-@+" else path)  # Or the tool would take it for an option.
        size += len(path) + 10
    yield batch


def tool_folders(gate: Gate) -> list[str]:
    """Where its tool may be installed, the nearest first."""
    parents = at_and_above(gate.dir)
    return [
        *gate.borrow,
        *(join(parent, name) for parent in parents for name in (gate.tool.borrow if gate.tool else ())),
    ]


def borrowed(gate: Gate, subject: Subject) -> list[str]:
    folders = tool_folders(gate)
    if gate.tool and "node_modules" in gate.tool.borrow:  # Each package of a workspace may have its own.
        folders += [path[:-1] for path in subject.runner.ignored if path.endswith("/node_modules/")]
    root = subject.runner.repository.root
    return [folder for folder in dict.fromkeys(folders) if os.path.exists(f"{root}/{folder}")]


def environment(gate: Gate, subject: Subject) -> dict[str, str]:
    """As it is for a run in the checkout."""
    env = cleared_environment([*fetch_variables(gate), *(name for name in gate.env if name not in LOCATING_VARIABLES)])
    root = subject.runner.repository.root
    places = (f"{root}/{folder}/{name}" for folder in tool_folders(gate) for name in ("bin", ".bin"))
    if gate.tool and (found := list(filter(os.path.isdir, places))):
        env["PATH"] = os.pathsep.join([*found, env.get("PATH", os.defpath)])
    return env | {"PYTHONSAFEPATH": "1", "GIT_OPTIONAL_LOCKS": "0"}
