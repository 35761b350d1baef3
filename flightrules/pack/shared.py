"""Folding a vendored pack into the one that requires it."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Requirement, Rule
from flightrules.model.text import content_hash, unix_lines
from flightrules.model.tree import KIND_NAMES, Entry, Tree, ancestors, is_within
from flightrules.pack.corpus import MAX_FILE_BYTES, MAX_FILES, not_regular

MAX_VENDORED_FILE_BYTES = 16 * MAX_FILE_BYTES
_WORD = re.compile(r"[^\s'\"=;|&()<>`]+")
_LITTER = ("__pycache__", ".DS_Store")


class CopyHasher:
    """Hashes vendored copies. A file that is the same in two trees is read once."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def hash(self, tree: Tree, folder: str, entries: Mapping[str, Entry]) -> str:
        """Of names and content, whatever the line endings. This is a stored format."""
        if irregular := [not_regular(path, entry) for path, entry in entries.items() if entry.mode in KIND_NAMES]:
            raise Refused(*irregular)
        if len(entries) > MAX_FILES:
            raise Refused(Problem("limit-exceeded", f"the shared pack has more than {MAX_FILES:,} files", folder))
        hashes = {path: self._known.get(entry.oid) for path, entry in entries.items()}
        for blob in tree.read(
            {path: entries[path] for path, known in hashes.items() if not known}, MAX_VENDORED_FILE_BYTES
        ):
            if not blob.whole:
                raise Refused(Problem("limit-exceeded", "a shared pack's file may have 16 MiB at most", blob.path))
            hashes[blob.path] = self._known[blob.oid] = hashlib.sha256(unix_lines(blob.data)).hexdigest()
        return content_hash({path.removeprefix(folder + "/"): value for path, value in hashes.items()})


def copied_files(tree: Tree, folder: str) -> dict[str, Entry]:
    """What a gate or a file manager leaves on disk is not part of the copy. In git, everything is."""
    listed = tree.entries(folder).items()
    return {path: entry for path, entry in listed if entry.oid or not any(part in _LITTER for part in path.split("/"))}


def conflicts(pack: Pack, requirement: Requirement, shared: Pack) -> Iterator[Problem]:
    """A pack may add to what it requires, never stand in for a part of it."""
    prefix, contract = f"{requirement.name}.", pack.path("pack.toml")
    for name in (*pack.sources, *pack.gates, *pack.prompts):
        if name.startswith(prefix):
            file = pack.sources[name].path if name in pack.sources else contract
            message = f"names that start with `{prefix}` belong to the shared pack, and this is {name}"
            yield Problem("duplicate-id", message, file, fix="give it another name")
    for name in requirement.held:
        if name.removeprefix(prefix) not in shared.rules or not name.startswith(prefix):
            message = f"`held` lists {name}, which is not a rule of the shared pack"
            yield Problem("invalid-value", message, contract, field="held", fix=f"write its ID with the `{prefix}`")


def fold(pack: Pack, requirement: Requirement, shared: Pack, files: Mapping[str, Entry]) -> Pack:
    prefix, held = f"{requirement.name}.", set(requirement.held)
    excluded = tuple(f"!{path}" for path in requirement.excluded)

    def narrowed(scope: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({*(scope or ("**",)), *excluded})) if excluded else scope

    def imported(rule: Rule) -> Rule:
        return rule._replace(
            id=prefix + rule.id,
            rfc=prefix + rule.rfc,
            status="trial" if rule.status == "active" and prefix + rule.id in held else rule.status,
            when_paths=narrowed(rule.when_paths),
            checker=f"gate:{prefix}{rule.gate}" if rule.gate else rule.checker,
        )

    rfcs = {
        prefix + name: rfc._replace(id=prefix + name, supersedes=tuple(prefix + old for old in rfc.supersedes))
        for name, rfc in shared.rfcs.items()
    }
    rules = {prefix + name: imported(rule) for name, rule in shared.rules.items()}
    gates = {
        prefix + n: g._replace(name=prefix + n, when_paths=narrowed(g.when_paths)) for n, g in shared.gates.items()
    }
    commands = {
        prefix + name: shared.commands.get(name) or _relocated(gate.command, requirement.dir, shared.dir, files)
        for name, gate in shared.gates.items()
    }
    prompts = {prefix + name: p._replace(name=prefix + name, text_file=None) for name, p in shared.prompts.items()}
    return replace(
        pack,
        rfcs=dict(sorted({**pack.rfcs, **rfcs}.items())),
        rules=dict(sorted({**pack.rules, **rules}.items())),
        gates={**pack.gates, **gates},
        prompts={**prompts, **pack.prompts},
        sources={**pack.sources, **{prefix + name: source for name, source in shared.sources.items()}},
        shared={**pack.shared, requirement.name: shared},
        commands={**pack.commands, **commands},
    )


def command_paths(command: str) -> list[str]:
    return [word.removeprefix("./") for word in _WORD.findall(command)]


def _relocated(command: str, origin: str, home: str, files: Mapping[str, Entry]) -> str:
    """A command that names the pack's files as its own repository has them, made to name the vendored ones."""
    known = {*files, *(folder for path in files if is_within(path, f"{home}/checks") for folder in ancestors(path))}

    def move(word: re.Match[str]) -> str:
        path = word[0].removeprefix("./")
        inner = path.removeprefix(origin + "/") if origin else path
        if is_within(path, origin) and f"{home}/{inner}".rstrip("/") in known - {home}:
            return f"{shlex.quote(home)}/{inner}"
        return word[0]

    return _WORD.sub(move, command)
