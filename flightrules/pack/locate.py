"""Where a tree keeps its pack."""

import json
import posixpath
from typing import NamedTuple

from flightrules.model.problem import Problem, Refused
from flightrules.model.text import UNSAFE, decode
from flightrules.model.tree import KIND_NAMES, SUBMODULE, Entry, Tree, ancestors, join
from flightrules.pack.corpus import not_regular
from flightrules.pack.loader import read_policy_files

CONFIG = ".kranz/config.json"
USUAL_PLACES = ("standards", "")


class Location(NamedTuple):
    dir: str | None
    """None if the tree has no pack."""
    problems: tuple[Problem, ...] = ()
    configured: str | None = None
    """What the configuration names, if that is not in the tree: it may be an external pack."""


def is_outside(pack_dir: str) -> bool:
    return pack_dir.startswith("/") or pack_dir.split("/")[0] == ".."


def locate(tree: Tree, named: str | None = None) -> Location:
    """The pack at `named` if there is one; else where the configuration says; else in a usual place."""
    first = [] if named is None else [named]
    found = dict(tree.find(_probes([*first, *USUAL_PLACES]) | {CONFIG, ".kranz"}))
    if named is not None and (location := _look(found, named)):
        return location
    problems: list[Problem] = []
    configured = _configured(tree, problems) if CONFIG in found or ".kranz" in found else None
    if configured is not None and not is_outside(configured):
        found |= tree.find(_probes([configured]))
        if location := _look(found, configured):
            return location
    candidates = [location for place in USUAL_PLACES if (location := _look(found, place))]
    best = min(candidates, key=lambda location: bool(location.problems), default=Location(None))
    return Location(best.dir, (*best.problems, *problems), configured)


def _probes(folders: list[str]) -> set[str]:
    files = [join(folder, "pack.toml") for folder in folders]
    return {*files, *(folder for file in files for folder in ancestors(file))}


def _look(found: dict[str, Entry], folder: str) -> Location | None:
    file = join(folder, "pack.toml")
    for path in ancestors(file):
        if path in found and found[path].mode == SUBMODULE:
            message = f"the pack's folder `{folder}` is inside a submodule, whose files no commit here holds"
            fix = "commit the pack to this repository, or share it with `flightrules pack add`"
            return Location(folder, (Problem("pack-in-submodule", message, path, fix=fix),))
        if path in found and found[path].mode in KIND_NAMES:
            return Location(folder, (not_regular(path, found[path]),))
    return Location(folder) if file in found else None


def _configured(tree: Tree, problems: list[Problem]) -> str | None:
    data = read_policy_files(tree, [CONFIG], problems).get(CONFIG)
    if data is None:
        return None
    try:
        config = json.loads(decode(data))
    except (Refused, ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        problems.append(Problem("bad-config", f"this is not valid JSON: {error}", CONFIG, line, fix="mend the syntax"))
        return None
    value = config.get("packDir") if isinstance(config, dict) else False
    if value is None:
        return None
    if not isinstance(value, str) or not value.strip() or UNSAFE.search(value):
        fix = 'write {"packDir": "standards"}'
        problems.append(Problem("bad-config", "`packDir` is not a path", CONFIG, field="packDir", fix=fix))
        return None
    folder = posixpath.normpath(value)
    return "" if folder == "." else folder
