"""Looking for a good and a bad scenario that a linter, as the project configures it, really tells apart."""

import re
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from flightrules.authoring.linters import NOT_THE_PROJECTS, Linter, is_spellable
from flightrules.authoring.project import Project
from flightrules.authoring.samples import SAMPLES, Samples
from flightrules.authoring.semgrep_samples import semgrep_samples
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.text import shorten
from flightrules.model.tree import is_within, join
from flightrules.scenarios.collect import Scenario
from flightrules.scenarios.play import Played

SECONDS = 60
"""The most that `init` waits for one run of a tool, and the time after which it starts no more of a gate's."""

_HOPELESS = re.compile(r"timed out|installed|not found")


class Proof(NamedTuple):
    played: tuple[Played, ...] = ()
    """A bad scenario and a good one, or neither."""
    language: str = ""
    why_not: str = ""


def narrowed(linter: Linter, rule: Rule, project: Project, play: Callable[[Scenario], Played]) -> Rule:
    """Without the kinds of file that ESLint has no configuration for. That is a program, so only a run can tell."""
    files = Paths(project.paths).select([rule.scope]) if linter.tool == "eslint" else []
    usual = {path.rpartition(".")[2]: path for path in sorted(files, key=_is_aside, reverse=True)}
    unread = []
    for ending in sorted(usual.keys() - {"js", "mjs", "cjs"}):
        why = play(Scenario(rule.id, "good", "", None, {}, {usual[ending]: b"\n"})).why
        if "no matching configuration" in why:
            unread.append(f"!{linter.dir}/**/*.{ending}" if linter.dir else f"!*.{ending}")
        elif _is_hopeless(why):
            break
    return rule._replace(when_paths=(*rule.when_paths, *unread))


def prove(linter: Linter, rule: Rule, project: Project, play: Callable[[Scenario], Played]) -> Proof:
    samples = semgrep_samples(project, linter.dir) if linter.tool == "semgrep" else SAMPLES.get(linter.tool)
    if samples is None:
        return Proof(why_not="its checks are the project's own, so there is no example to try")
    deadline, failures = time.monotonic() + SECONDS, list[str]()

    def first(kind: str, path: str, texts: list[tuple[str | None, str]]) -> Played | None:
        for expect, text in texts:
            if failures and (time.monotonic() > deadline or _is_hopeless(failures[-1])):
                break
            played = play(Scenario(rule.id, kind, "", None, {}, {path: text.encode()}, expect))
            if played.verdict != "EXPLOITED":
                return played
            failures.append(played.why)
            if kind == "good" and played.why.startswith("error"):
                break  # Other text would fare no better here.
        return None

    for path in _places(linter, rule, project, samples):
        good = first("good", path, [(None, text) for text in samples.good])
        if good and (bad := first("bad", path, list(samples.bad))):
            language = samples.language if path.endswith(f".{samples.endings[0]}") and linter.tool != "eslint" else ""
            return Proof((bad, good), language or path.rpartition(".")[2])
    return Proof(why_not=_why_not(failures))


def _is_hopeless(why: str) -> bool:
    return why.startswith("error") and bool(_HOPELESS.search(why))


def _why_not(failures: list[str]) -> str:
    if not failures:
        return "no example fits its scope"
    if not _is_hopeless(failures[-1]) and any(why.startswith("miss") for why in failures):
        return "as it is configured, it caught none of the bad examples"
    why = failures[-1] if _is_hopeless(failures[-1]) else failures[0]
    return shorten(why.removeprefix("error: ").replace("false alarm:", "it refused the good example:", 1), 300)


def _places(linter: Linter, rule: Rule, project: Project, samples: Samples) -> list[str]:
    """Paths for the example. A configuration often covers only the folders where the project's code is."""
    if linter.tool == "golangci-lint":
        paths = [join(linter.dir, "example/example.go")]
    elif linter.tool == "clippy":
        # Cargo finds a file in these folders without a `mod` line.
        crates = sorted((one for one in project.folders_with("Cargo.toml") if is_within(one, linter.dir)), key=len)
        packages = [crate for crate in crates if project.table(join(crate, "Cargo.toml"), "package")]
        paths = [join(crate, name, "flightrules_example.rs") for crate in packages for name in ("examples", "src/bin")]
    else:
        code = [
            path for path in Paths(project.paths).select([rule.scope]) if path.rpartition(".")[2] in samples.endings
        ]
        counts = Counter((path.rpartition("/")[0], path.rpartition(".")[2]) for path in code if is_spellable(path))
        usual = sorted(counts, key=lambda place: (_is_aside(place[0]), -counts[place], place))[:2]
        places = usual or [(linter.dir, ending) for ending in samples.endings[:2]]
        paths = [join(folder, f"example.{ending}") for folder, ending in places]
        if linter.tool == "ruff":
            paths.insert(1, join(places[0][0], "__init__.py"))  # Alone, any other file is in no package.
        paths += code[:1]  # For a configuration that lists its files one by one.
    return [path for path in dict.fromkeys(paths) if is_spellable(path) and rule.scope.matches(path)][:3]


def _is_aside(path: str) -> bool:
    """Projects relax their checks for tests and the like."""
    return any(
        re.search(r"^\.|test|spec|^docs?$", name) or NOT_THE_PROJECTS.fullmatch(name) for name in path.split("/")
    )
