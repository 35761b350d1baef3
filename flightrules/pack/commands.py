"""Which files of the repository a shell command runs: its scripts, and the recipes of `make` and its like."""

import posixpath
import re
import shlex
from collections.abc import Iterator

_INTERPRETER = re.compile(
    r"\.|source|(ba|da|z|k|fi)?sh|(python|pypy)[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|pwsh|Rscript|[gm]?awk"
)
_WRAPPERS = {"!", "{", "if", "then", "else", "elif", "do", "while", "until", "exec", "env", "time", "command", "nice"}
_WRAPPERS |= {"timeout", "xargs", "npx", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "bundle", "run"}
# Options whose value is the next word, which is therefore not the program or the script.
_WRAPPER_OPTION = re.compile(
    r"-[uksnIPLpw]|--(unset|signal|kill-after|with[a-z-]*|project|python|from|package|group|extra|env-file)"
)
_INTERPRETER_OPTIONS = {
    r".*sh": r"[-+][a-z]*[oO]|--rcfile",
    r"py.*": r"-[WX]",
    r"node|deno|bun|tsx|ts-node": r"-r|--(require|import|loader|env-file|config)",
    r"ruby|perl": r"-[Ir]",
    r".*awk": r"-[Fv]",
}
_MOST_FOLDERS = 8
_NAMES_ITS_RECIPE = ("make", "gmake", "just", "task", "rake", "nox")
_THE_ROOT = re.compile(r"\$\{?PWD\b\}?|\$\((pwd|git rev-parse --show-toplevel)\)")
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
    lexer = shlex.shlex(_THE_ROOT.sub(".", line), posix=True, punctuation_chars="();|&`<>")
    lexer.whitespace_split = True
    try:
        tokens = iter([*lexer, ";"])
    except ValueError:
        tokens = iter([*line.split(), ";"])
    words: list[str] = []
    for token in tokens:
        if token and not token.strip("();|&`"):
            if words:
                yield words
            words = []
        elif (">" in token and not token.strip("<>&|")) or (not words and _WRAPPER_OPTION.fullmatch(token)):
            next(tokens, None)
        elif token != "<" and (
            words
            or not (
                token.removeprefix("/usr").removeprefix("/bin/") in _WRAPPERS
                or re.match(r"\w+=|-|[\d.]+[smh]?$(?<!^\.)", token)
            )
        ):
            words.append(token)


def _option(words: list[str], letter: str, *names: str) -> str | None:
    """The value of `-f x`, `-sf x`, `-fx`, `--file x` or `--file=x`."""
    for word, following in zip(words, [*words[1:], None], strict=False):
        if found := re.fullmatch(rf"-[a-z]*?{letter}(.*)|(?:{'|'.join(names)})(?:=(.*))?", word):
            return found[1] or found[2] or following
    return None


def _scripts(program: str, arguments: list[str], with_recipes: bool) -> Iterator[str]:
    """An interpreter's script, and any file that it is told to load first."""
    words = iter(arguments)
    takes_a_value = next((options for name, options in _INTERPRETER_OPTIONS.items() if re.fullmatch(name, program)), "")
    for word in words:
        if program.endswith("sh") and re.fullmatch(r"-[a-z]*c", word):
            yield from files_run(next(words, ""), with_recipes)
            return
        if program.startswith("py") and re.fullmatch(r"-[A-Za-z]*?[mc].*", word) and word[1] not in "WX":
            return
        if re.fullmatch(takes_a_value, word):
            value = next(words, "")
            yield from [value] * ("/" in value and word != "-I")
        elif word != "run" and not word.startswith("-"):
            yield from (
                [word, f"{word}/__main__.py"] if program.startswith("py") and not word.endswith(".py") else [word]
            )
            return


def files_run(line: str, with_recipes: bool) -> Iterator[str]:
    """From where the line starts. Some may not exist, or lie outside the repository."""
    folders = {""}
    for first, *arguments in _commands(line):
        program, files = posixpath.basename(first), [first] * ("/" in first or first.endswith(".py"))
        if program == "cd" and arguments:
            # A subshell, or `cd -`, goes back, so then the earlier folders stay possible.
            moved = {posixpath.join(folder, arguments[-1]) for folder in sorted(folders)[:_MOST_FOLDERS]}
            folders = moved | folders if "(" in line or "cd -" in line else moved
        elif _INTERPRETER.fullmatch(program):
            files += _scripts(program, arguments, with_recipes)
        if with_recipes and program in _RECIPES:
            own = arguments[: arguments.index("--")] if "--" in arguments else arguments
            named = program in _NAMES_ITS_RECIPE and _option(
                own, "f", "--file", "--makefile", "--justfile", "--taskfile"
            )
            place = _option(own, "C", "--directory", "--prefix", "--dir") or ""
            files += [posixpath.join(place, name) for name in ([named] if named else _RECIPES[program])]
        yield from (posixpath.normpath(posixpath.join(folder, file)) for folder in folders for file in files)
