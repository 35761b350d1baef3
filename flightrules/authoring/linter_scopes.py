"""The scope of a linter's rule: the files that the project itself has the tool check."""

import posixpath
import re
from typing import Any

from flightrules.authoring.linters import AST_GREP_PATHS, NOT_THE_PROJECTS, Linter, is_spellable
from flightrules.authoring.project import Project, listed
from flightrules.model.glob import names_a_file
from flightrules.model.presets import PRESETS
from flightrules.model.reach import Paths
from flightrules.model.scope import Scope, normalise_entries
from flightrules.model.tree import ancestors, is_within, join

_MOST_ENTRIES = 40


def scope_of(linter: Linter, project: Project) -> tuple[str, ...]:
    preset = PRESETS.get(linter.tool)
    endings = preset.when_paths if preset else AST_GREP_PATHS
    if preset and (preset.shebang or "**" in endings):
        return (linter.dir,) if linter.dir else ()
    whole = [f"{linter.dir}/**/{ending}" if linter.dir else ending for ending in endings]
    files = Paths(project.paths).select([Scope(tuple(whole))])
    included, excluded = _configured(linter, project)
    added = [_entries(pattern, linter.dir, endings, files) for pattern in included]
    chosen = [entry for entries in added for entry in entries or ()]
    if None in added or not 0 < len(chosen) <= _MOST_ENTRIES:
        chosen = whole
        excluded += _foreign_folders(linter, files)
    files = Paths(files).select([Scope(tuple(chosen))])
    subtracted = [entry for pattern in excluded if (entry := _subtracted(pattern, linter.dir, files))]
    return tuple(dict.fromkeys([*chosen, *subtracted[:_MOST_ENTRIES]]))


def _configured(linter: Linter, project: Project) -> tuple[list[Any], list[Any]]:
    """The patterns that the configuration includes and excludes, from the linter's folder."""

    def first(*places: tuple[str, ...]) -> dict[str, Any]:
        return next(filter(None, (project.table(join(linter.dir, name), *keys) for name, *keys in places)), {})

    def nested(name: str) -> list[str]:
        folders = project.folders_with(name)
        return [
            _relative(folder, linter) for folder in folders if folder != linter.dir and is_within(folder, linter.dir)
        ]

    match linter.tool:
        case "ruff":
            settings = first((".ruff.toml",), ("ruff.toml",), ("pyproject.toml", "tool", "ruff"))
            patterns = [*listed(settings.get("exclude")), *listed(settings.get("extend-exclude"))]
            return [], [pattern if "/" in str(pattern).rstrip("/") else f"**/{pattern}" for pattern in patterns]
        case "mypy":
            settings = first(
                ("mypy.ini", "mypy"), (".mypy.ini", "mypy"), ("pyproject.toml", "tool", "mypy"), ("setup.cfg", "mypy")
            )
            files, exclude = settings.get("files"), settings.get("exclude")
            named = [name.strip() for name in files.split(",") if name.strip()] if isinstance(files, str) else files
            # These are regular expressions, of which only a plain path is understood.
            plain = (
                re.fullmatch(r"(\^?)((?:[\w/-]|\\?\.)+)\$?", str(one)) for one in listed(exclude) or [exclude or ""]
            )
            return listed(named), [
                ("" if one[1] else "**/") + one[2].replace("\\", "").strip("/") for one in plain if one
            ]
        case "pyright":
            settings = first(("pyrightconfig.json",), ("pyproject.toml", "tool", "pyright"))
            return listed(settings.get("include")), [*listed(settings.get("exclude")), *listed(settings.get("ignore"))]
        case "tsc":
            settings = first(("tsconfig.json",))
            return [*listed(settings.get("files")), *listed(settings.get("include"))], listed(settings.get("exclude"))
        case "golangci-lint":
            return [], [*nested("go.mod"), "**/testdata", "vendor"]
        case "clippy":
            workspace = first(("Cargo.toml", "workspace"))
            apart = [
                folder
                for folder in nested("Cargo.toml")
                if not workspace
                or re.search(r"(?m)^\[workspace\b", project.text(join(linter.dir, folder, "Cargo.toml")))
            ]
            return [], [*apart, *listed(workspace.get("exclude"))]
    return [], []


def _relative(path: str, linter: Linter) -> str:
    return path.removeprefix(f"{linter.dir}/")


def _foreign_folders(linter: Linter, files: list[str]) -> list[str]:
    """A type checker reads all of its scope at once, and stops at two examples with one module name."""
    if linter.tool not in ("mypy", "pyright"):
        return []
    folders = {folder for path in files for folder in ancestors(_relative(path, linter))}
    foreign = {folder for folder in folders if NOT_THE_PROJECTS.fullmatch(folder.rpartition("/")[2])}
    return sorted(folder for folder in foreign if foreign.isdisjoint(ancestors(folder)))


def _simple(pattern: object, folder: str) -> str | None:
    """A tool's pattern from the root, if it means the same in a scope."""
    if not isinstance(pattern, str) or not is_spellable(pattern.replace("*", "x")) or re.match(r"[/~$]", pattern):
        return None
    path = posixpath.normpath(join(folder, re.sub(r"(?:^|/)\*\*(?:/\*)?/?$", "", pattern)))
    path = "" if path == "." else path
    try:
        normalise_entries([join(path, "**/*.x")])
    except ValueError:
        return None
    return path if is_within(path, folder) else None


def _entries(pattern: object, folder: str, endings: tuple[str, ...], files: list[str]) -> list[str] | None:
    if (path := _simple(pattern, folder)) is None:
        return None
    if path.endswith("/*"):
        return [f"{path[:-2]}/{ending}" for ending in endings]
    if "*" in path and "/" not in path:
        # In a scope, it would match at any depth.
        return [file for file in files if "/" not in file and is_spellable(file) and Scope((path,)).matches(file)]
    if names_a_file(path) and not any(file.startswith(f"{path}/") for file in files):
        return [path] if Paths(files).witness(Scope((path,))) else []
    return [f"{path}/**/{ending}" if path else ending for ending in endings]


def _subtracted(pattern: object, folder: str, files: list[str]) -> str | None:
    """Only what takes away some of today's files, and not all."""
    if (path := _simple(pattern, folder)) and ("/" in path or "*" not in path):
        for entry in (path, f"{path}/**"):
            if 0 < len(Paths(files).select([Scope((entry,))])) < len(files):
                return f"!{entry}"
    return None
