"""Finding the linters that a project configures, and the gate for each."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

import tomlkit

from flightrules.authoring.project import Project, listed
from flightrules.authoring.render import slug, unused
from flightrules.model.presets import PRESETS
from flightrules.model.text import printable, some
from flightrules.model.tree import ancestors, at_and_above, is_within
from flightrules.pack.sections import parts, split_entry

MOST_FOR_A_TOOL = 4
NOT_THE_PROJECTS = re.compile(
    r"(?i)_*(?:(?:.*[-_])?(?:fixtures?|examples?|templates?|samples?|demos?|playgrounds?|test[-_]?data)"
    r"|(?:fixture|example|template)s?[-_].*|vendor(?:ed)?|third[-_]?party|node_modules|site-packages|venv)_*"
)
"""The name of a folder whose code is someone else's, or only there to be looked at."""

_TESTS = re.compile(r"_*tests?_*")
# A name that no scope or fence could spell. Without braces, a workflow cannot take one for an expression either.
_UNSPELLABLE = re.compile(r"[*?\[\]{}\\`]|^[!\s]|\s$")
# These adjust a tool, but do not show that the project runs it in their folder.
_NOT_ENOUGH = ("eslint-suppressions.json", "tsconfig.*.json", ".semgrepignore")

# ast-grep has no switch for its suppression comments, and skips a file that is not UTF-8 without a word.
# The two greps report each of those as a finding.
_AST_GREP = (
    'scan() { grep -aHno ast-grep-ignore "$@"; LC_ALL=C.UTF-8 grep -aHnvx -m1 ".*" "$@";'
    ' PROGRAM scan --report-style short --color never "$@"; }; scan'
)
AST_GREP_PATHS = ("*.{c,cc,cpp,cs,css,go,h,html,java,js,jsx,kt,lua,php,py,rb,rs,scala,sh,swift,ts,tsx}",)
LOCAL_AST_GREP = "node_modules/.bin/ast-grep"


class Linter(NamedTuple):
    name: str
    """Its gate's."""
    tool: str
    dir: str
    gate: str
    """Its [[gate]] table."""

    @property
    def title(self) -> str:
        return f"{self.tool} in {self.dir}" if self.dir else self.tool


def is_spellable(path: str) -> bool:
    return path.isprintable() and printable(path) == path and len(path) < 200 and not _UNSPELLABLE.search(path)


def preset_gate(name: str, preset: str, folder: str = "") -> str:
    return tomlkit.dumps({"gate": [{"name": name, "preset": preset} | ({"dir": folder} if folder else {})]})


def ast_grep_gate(*, local: bool, rule_folders: tuple[str, ...] = ()) -> str:
    """It runs the project's own copy of the tool, or the one on PATH."""
    table = {
        "name": "ast-grep",
        "command": tomlkit.string(_AST_GREP.replace("PROGRAM", LOCAL_AST_GREP if local else "ast-grep"), literal=True),
        "output": "lines",
        "passFiles": True,
        "whenPaths": list(AST_GREP_PATHS),
        "trustedPaths": ["sgconfig.yml", "sgconfig.yaml", ".gitignore", ".ignore", *rule_folders],
    }
    return tomlkit.dumps({"gate": [table | ({"borrow": ["node_modules"]} if local else {})]})


def find_linters(project: Project, root: str, notes: list[str]) -> list[Linter]:
    found: dict[str, Linter] = {}
    for tool in PRESETS:
        folders = sorted(_folders(project, tool), key=lambda folder: (len(at_and_above(folder)), folder))
        for folder in folders[:MOST_FOR_A_TOOL]:
            name = unused(f"{tool}-{slug(folder)}" if folder else tool, found)
            found[name] = Linter(name, tool, folder, preset_gate(name, tool, folder))
        if others := folders[MOST_FOR_A_TOOL:]:
            notes.append(
                f"{tool} is also configured in {some(others, 3)}; add a gate with `dir` for any that needs one"
            )
    if "sgconfig.yml" in project.paths:
        local = os.path.exists(os.path.join(root, LOCAL_AST_GREP))
        gate = ast_grep_gate(local=local, rule_folders=_ast_grep_folders(project))
        found["ast-grep"] = Linter("ast-grep", "ast-grep", "", gate)
    return list(found.values())


def _folders(project: Project, tool: str) -> set[str]:
    """Where to run a tool."""
    configured = set(filter(_is_the_projects, _configured(project, tool)))
    if tool == "tsc":
        # One that only lists other projects checks no file itself.
        configured -= {
            folder
            for folder in configured
            if project.table(os.path.join(folder, "tsconfig.json")).get("files") == []
            and not project.table(os.path.join(folder, "tsconfig.json")).get("include")
            and any(other != folder and is_within(other, folder) for other in configured)
        }
    topmost = {folder for folder in configured if configured.isdisjoint(at_and_above(folder)[1:])}
    if tool != "golangci-lint":
        return topmost
    # It checks one module at a time, by the nearest configuration at or above it.
    modules = set(filter(_is_the_projects, project.folders_with("go.mod")))
    return {
        place for folder in topmost for place in [module for module in modules if is_within(module, folder)] or [folder]
    }


def _configured(project: Project, tool: str) -> Iterator[str]:
    entries = ("Cargo.toml",) if tool == "clippy" else PRESETS[tool].configuration
    for name, part in (split_entry(entry) for entry in entries if entry not in _NOT_ENOUGH):
        stem = name.removeprefix("**/").partition("*")[0]
        for path in (path for path in project.paths if stem in path):
            folder, _, file = path.rpartition("/")
            if name.endswith("/**"):
                above, inside, _ = f"/{path}".partition(f"/{stem}")
                yield from [above[1:]] if inside else []
            elif fnmatchcase(file, name) and (not part or _has_part(path, project.data(path), part)):
                yield folder


def _has_part(path: str, data: bytes, part: str) -> bool:
    named, rest = parts(path, data, [part])
    # A broken file is all of both, and every section of an INI file inherits from [DEFAULT].
    return named != rest and named != parts(path, data, [])[0]


def _is_the_projects(folder: str) -> bool:
    names = folder.split("/")
    if any(name.startswith(".") or NOT_THE_PROJECTS.fullmatch(name) for name in names):
        return False
    # A project inside a folder of tests is what they run on.
    return is_spellable(folder) and not any(_TESTS.fullmatch(above.rpartition("/")[2]) for above in ancestors(folder))


def _ast_grep_folders(project: Project) -> tuple[str, ...]:
    settings = project.table("sgconfig.yml")
    named = [*listed(settings.get("ruleDirs")), *listed(settings.get("utilDirs"))]
    folders = [os.path.normpath(folder) for folder in named if isinstance(folder, str)]
    return tuple(f"{folder}/**" for folder in folders if is_spellable(folder) and not re.match(r"/|\.\.|\.$", folder))
