"""Which files are policy, and which of them each gate depends on."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache

from flightrules.model.glob import Glob, plain_path
from flightrules.model.reach import Paths
from flightrules.model.records import Gate, Pack
from flightrules.model.scope import Scope
from flightrules.model.text import content_hash
from flightrules.model.tree import Tree, is_within, join
from flightrules.pack.locate import CONFIG, is_outside

_INTERPRETER = re.compile(
    r"\.|source|(ba|da|z|k|fi)?sh|(python|pypy)[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|pwsh|Rscript|[gm]?awk"
)
_WRAPPERS = {"!", "{", "if", "then", "else", "elif", "do", "while", "until", "exec", "env", "time", "command", "nice"}
_WRAPPERS |= {"timeout", "xargs", "npx", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "bundle", "run"}
_MAKE = ("GNUmakefile", "makefile", "Makefile")
_NODE = ("package.json", ".npmrc")
_RECIPES = {
    "make": _MAKE,
    "gmake": _MAKE,
    "just": ("justfile", "Justfile", "JUSTFILE", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"),
    "npm": _NODE,
    "pnpm": _NODE,
    "yarn": (*_NODE, ".yarnrc", ".yarnrc.yml"),
    "bun": (*_NODE, "bunfig.toml"),
    "rake": ("Rakefile", "rakefile"),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
    "pre-commit": (".pre-commit-config.yaml",),
}


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each simple command in a shell line, less assignments and wrappers such as `env`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();|&`")
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = line.split()
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token and not token.strip("();|&`"):
            if words:
                yield words
            words = []
        elif words or not (token in _WRAPPERS or re.match(r"\w+=|-|\d+[smh]?$", token)):
            words.append(token)


def _option(words: list[str], *names: str) -> str | None:
    for word, following in zip(words, [*words[1:], None], strict=True):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None


def _files_run(line: str, with_recipes: bool, folder: str = "") -> Iterator[str]:
    for first, *arguments in _commands(line):
        program = posixpath.basename(first)
        operands = [word for word in arguments if word not in ("run", "pipefail") and not word.startswith("-")]
        files = [first] if "/" in first else []
        if program == "cd" and operands:
            folder = posixpath.join(folder, operands[0])
        elif _INTERPRETER.fullmatch(program):
            if program.endswith("sh") and (inline := _option(arguments, "-c", "-ec", "-lc")):
                yield from _files_run(inline, with_recipes, folder)
            elif not (program.startswith("py") and arguments[:1] in (["-m"], ["-c"])):
                files += operands[:1]
        if with_recipes and program in _RECIPES:
            named = _option(arguments, "-f", "--file", "--makefile", "--justfile", "--taskfile")
            place = _option(arguments, "-C", "--directory", "--prefix", "--dir") or ""
            files += [posixpath.join(place, name) for name in ([named] if named else _RECIPES[program])]
        yield from (posixpath.normpath(posixpath.join(folder, file)) for file in files)


class OwnFiles:
    """The files that decide how a gate judges, and so always come from the base.

    A path counts whether or not it exists, or a change could supply a script that the base lacks.
    """

    def __init__(self, pack: Pack, gate: Gate) -> None:
        command = re.sub(r"\$\{?FLIGHTRULES_PACK_DIR\b\}?", lambda _: pack.home(gate) or ".", pack.command(gate))
        run = _files_run(command, with_recipes=not gate.trusted_paths)
        self._folders = sorted(
            {
                join(pack.home(gate), "" if pack.is_shared(gate.name) else "checks"),
                *(path for path in run if path != "." and not is_outside(path)),
            }
        )
        self._plain: list[Glob] = [plain_path(folder, below=True) for folder in self._folders]
        # A linter reads a configuration file wherever it lies, so a bare name counts at any depth.
        anywhere = ["**/" + entry for entry in gate.trusted_paths if "/" not in entry and entry[0] != "!"]
        self._trusted = Scope((*gate.trusted_paths, *anywhere)) if gate.trusted_paths else None

    def __contains__(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self._plain) or bool(self._trusted and self._trusted.matches(path))

    def among(self, paths: Iterable[str]) -> list[str]:
        listed = list(paths)
        trusted = Paths(listed).select([self._trusted]) if self._trusted else []
        starts = tuple(self._folders)
        return sorted({*trusted, *(path for path in listed if path.startswith(starts) and path in self)})

    def digest(self, commit: Tree) -> str:
        folders = [""] if self._trusted else self._folders
        entries = {path: entry for folder in folders for path, entry in commit.entries(folder).items()}
        return content_hash([[path, entries[path].mode, entries[path].oid] for path in self.among(entries)])


class PolicyFiles:
    """Everything whose change is a change of policy."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.own = {name: OwnFiles(pack, gate) for name, gate in pack.gates.items()}
        family = [member for _, member in pack.family()]
        self._declarations = {CONFIG, *(member.path("pack.toml") for member in family)}
        self._declarations |= {m.path(p.text_file) for m in family for p in m.prompts.values() if p.text_file}
        self._corpora = [member.path(member.root) for member in family if member.root]
        self._vendored = [pack.path("vendor", name) for name in pack.requires]
        self._others = [*self._vendored, *map(pack.path, ("checks", "scenarios", "approvers", "ledger.json"))]

    def is_loaded(self, path: str) -> bool:
        """Whether the loader reads it, so that comparing two packs already shows what changed in it."""
        return path in self._declarations or any(is_within(path, corpus) for corpus in self._corpora)

    def is_vendored(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._vendored)

    def could_alter_loading(self, path: str) -> bool:
        """False only if a change to this path leaves the tree with the same pack, in the same place."""
        places = (*self._declarations, *self._corpora, "standards/pack.toml")
        loaded = self.is_loaded(path) or self.is_vendored(path) or path.endswith("pack.toml")
        return loaded or any(is_within(place, path) for place in places)

    def without_examples(self, paths: Iterable[str]) -> list[str]:
        """Leave out the places where rules keep their own bad examples."""
        folders = tuple(f"{folder}/" for folder in (*self._corpora, *self._vendored, self.pack.path("scenarios")))
        return [path for path in paths if not path.startswith(folders)]

    def gates_owning(self, path: str) -> list[str]:
        return [name for name, own in self.own.items() if path in own]

    def __contains__(self, path: str) -> bool:
        return (
            self.is_loaded(path)
            or any(is_within(path, other) for other in self._others)
            or any(path in own for own in self.own.values())
        )


@lru_cache(maxsize=4)
def policy_files(pack: Pack) -> PolicyFiles:
    """Scenarios and backtests ask about one pack many times."""
    return PolicyFiles(pack)
