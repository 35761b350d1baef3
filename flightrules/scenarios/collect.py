"""Finding a pack's scenarios: fenced blocks in its rules, and folders under scenarios/."""

import shlex
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from flightrules.model.glob import names_a_file
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rule
from flightrules.model.text import content_hash, decode, unix_lines
from flightrules.model.tree import KIND_NAMES, Tree, blob_id, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES, not_regular, too_large
from flightrules.pack.examples import Example, examples_in
from flightrules.pack.fields import unknown_key_fix
from flightrules.pack.values import inner_path

_ENDINGS = {"python": "py", "javascript": "js", "typescript": "ts", "rust": "rs", "ruby": "rb", "markdown": "md"}
_ENDINGS |= {"bash": "sh", "shell": "sh", "kotlin": "kt", "csharp": "cs", "text": "txt", "": "txt"}
_MARKS = ("bad", "good", "and", "before")
_OPTIONS = dict.fromkeys(("expect", "bounded", "message"))


class Scenario(NamedTuple):
    rule: str
    kind: str
    """`bad` or `good`."""
    file: str
    line: int | None
    before: Mapping[str, bytes]
    after: Mapping[str, bytes]
    expect: str | None = None
    """Text that the catch must show, so that it is caught for the right reason."""
    bounded: str | None = None
    """Why this bad case is known to be missed."""
    modes: Mapping[str, str] | None = None
    message: str | None = None
    """That of its one commit, and its title."""
    parents: int = 1
    """How many that commit has."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def nonce(self) -> str:
        """Of what it tests, never of where it is written. This is a stored format."""
        sides = [
            {path: blob_id(unix_lines(data), "sha256") for path, data in side.items()}
            for side in (self.before, self.after)
        ]
        tested = [self.rule, self.kind, *sides, self.expect, self.bounded]
        if self.message:
            tested.append(self.message)
        return content_hash([*tested, self.parents] if self.parents > 1 else tested)[:32]


def testable(pack: Pack) -> dict[str, Rule]:
    """A model or a person gives no repeatable verdict, so blocks in their rules are only examples."""
    return {name: rule for name, rule in pack.rules.items() if rule.mechanical and pack.status(rule) != "retired"}


def judged_rules(pack: Pack) -> dict[str, Rule]:
    return {
        name: rule for name, rule in pack.rules.items() if rule.kind.by == "model" and pack.status(rule) != "retired"
    }


def as_declared(pack: Pack, rule: Rule) -> Rule:
    """A shared rule's scenarios were written for its own scope, without this pack's exclusions."""
    home, name = pack.declaring(rule.id)
    return rule if home is pack else rule._replace(when_paths=home.rules[name].when_paths)


def collect(pack: Pack, tree: Tree) -> tuple[list[Scenario], list[Problem]]:
    problems: list[Problem] = []
    rules = testable(pack)
    found = list(_in_bodies(pack, tree, rules, problems))
    for prefix, member in pack.family():
        named = (scenario._replace(rule=prefix + scenario.rule) for scenario in _folders(member, tree, problems))
        found += [scenario for scenario in named if scenario.rule in rules]
    found.sort(key=lambda scenario: (scenario.rule, scenario.file, scenario.line or 0))
    return list({scenario.nonce: scenario for scenario in found}.values()), problems


def _with_file(scenario: Scenario, mark: str, files: Mapping[str, bytes], options: Mapping[str, str]) -> Scenario:
    if options:
        raise ValueError("a block that adds a file takes only `path`; put the other options on the first block")
    if mark == "and":
        return scenario._replace(after={**scenario.after, **files})
    return scenario._replace(before={**scenario.before, **files})


def _require_paths(paths: Iterable[str]) -> None:
    for path in paths:
        if ".git" in path.lower().split("/"):
            raise ValueError(f"`{path}` is not a path that git can hold")


def require_valid(scenario: Scenario) -> None:
    """For one that was not read from a pack, and must be the same once it has been written there."""
    try:
        paths = [*scenario.before, *scenario.after]
        _require_paths(paths)
        if odd := [path for path in paths if inner_path(path) != path]:
            raise ValueError(f"`{odd[0]}` is not a plain path; write `{inner_path(odd[0])}`")
        if any(b"\0" in data for data in (*scenario.before.values(), *scenario.after.values())):
            raise ValueError("it has a NUL character; remove that")
    except ValueError as error:
        raise Refused(Problem("bad-scenario", f"{scenario.place}: {error}", id=scenario.rule)) from None


def judged_examples(pack: Pack, tree: Tree) -> tuple[list[Scenario], list[Problem]]:
    """The examples of the rules that the judge decides, as scenarios."""
    problems: list[Problem] = []
    scenarios = _in_bodies(pack, tree, judged_rules(pack), problems)
    return sorted(scenarios, key=lambda scenario: (scenario.rule, scenario.line or 0)), problems


def _in_bodies(pack: Pack, tree: Tree, rules: Mapping[str, Rule], problems: list[Problem]) -> Iterator[Scenario]:
    by_path = {pack.sources[name].path: as_declared(pack, rule) for name, rule in rules.items()}
    for blob in read_files(tree, by_path, MAX_FILE_BYTES) if by_path else ():
        yield from _fenced(by_path[blob.path], blob.path, blob.data, problems)


def _fenced(rule: Rule, path: str, data: bytes, problems: list[Problem]) -> Iterator[Scenario]:
    for example in examples_in(data):
        try:
            mark, files, options = _block(rule, example)
            if rule.kind.reads == "messages":
                options.setdefault("message", example.text)
            scenario = Scenario(rule.id, mark, path, example.line, {}, files)
            for further in example.further:
                scenario = _with_file(scenario, *_block(rule, further))
            yield _checked(rule, scenario, options)
        except ValueError as error:
            problems.append(Problem("bad-scenario", str(error), path, example.line, id=rule.id))


def _block(rule: Rule, example: Example) -> tuple[str, dict[str, bytes], dict[str, str]]:
    """Its mark, its file, and its other options."""
    words = shlex.split(example.info)
    language = "" if words[0].lower() in _MARKS else words.pop(0).lower()
    options = {key: value for key, _, value in (word.partition("=") for word in words[1:])}
    file = inner_path(options.pop("path")) if "path" in options else _likely_path(rule, language)
    return words[0].lower(), {file: example.text.encode()}, options


def _likely_path(rule: Rule, language: str) -> str:
    name = f"example.{_ENDINGS.get(language, language)}"
    for glob in rule.scope.added:
        path = glob.prefix if names_a_file(glob.prefix) else f"{glob.prefix.rstrip('/')}/{name}".lstrip("/")
        if rule.scope.matches(path):
            return path
    raise ValueError("the scenario does not say which file it is; add path=... after `bad` or `good`")


def _checked(rule: Rule, scenario: Scenario, options: Mapping[str, object]) -> Scenario:
    if rule.kind.reads == "messages" and "message" not in options:
        raise ValueError(f'{rule.checker} judges a message; write message = "..."')
    if rule.kind.reads != "messages" and "message" in options:
        raise ValueError("`message` is only for require-message, forbid-message and forbid-merge; remove it")
    options = dict(options)
    scenario = scenario._replace(parents=_parents(rule, scenario, str(options.pop("parents", 1))))
    for key, value in options.items():
        if key not in _OPTIONS:
            fix = unknown_key_fix(key, {**_OPTIONS, "path": None, "parents": None})
            raise ValueError(f"`{key}` is not an option of a scenario; {fix}")
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f'`{key}` needs text; write {key}="..."')
        if scenario.kind == "good" and key != "message":
            raise ValueError(f"`{key}` is only for a bad case; remove it")
    _require_paths([*scenario.before, *scenario.after])
    return scenario._replace(**options)  # type: ignore[arg-type]


def _parents(rule: Rule, scenario: Scenario, given: str) -> int:
    if given not in ("1", "2"):
        raise ValueError("`parents` must be 1 or 2")
    if given == "2" and rule.checker != "forbid-merge":
        raise ValueError("`parents` is only for forbid-merge; remove it")
    if given == "1" and rule.checker == "forbid-merge" and scenario.kind == "bad":
        raise ValueError("a bad case of forbid-merge must be a merge; add parents=2")
    return int(given)


def _folders(pack: Pack, tree: Tree, problems: list[Problem]) -> Iterator[Scenario]:
    root = pack.path("scenarios")
    entries = tree.entries(root)
    problems += [not_regular(path, entry) for path, entry in entries.items() if entry.mode in KIND_NAMES]
    regular = tree.find([path for path, entry in entries.items() if entry.mode not in KIND_NAMES])
    folders: dict[str, dict[str, bytes]] = defaultdict(dict)
    for blob in tree.read(regular, MAX_FILE_BYTES):
        name, _, inner = blob.path.removeprefix(root + "/").partition("/")
        if not blob.whole:
            problems.append(too_large(blob))
        elif inner and not name.startswith("."):
            folders[f"{root}/{name}"][inner] = blob.data
    for folder, files in sorted(folders.items()):
        try:
            scenario = _folder(pack, folder, files)
        except (ValueError, Refused, RecursionError) as error:
            problems.append(Problem("bad-scenario", str(error), f"{folder}/scenario.toml"))
            continue
        modes = {path: regular[f"{folder}/after/{path}"].mode for path in scenario.after}
        yield scenario._replace(modes=modes)


def _folder(pack: Pack, folder: str, files: Mapping[str, bytes]) -> Scenario:
    if "scenario.toml" not in files:
        raise ValueError('the file is missing; write `rule = "ID"` and `kind = "bad"` (or "good") in it')
    options = tomllib.loads(decode(files["scenario.toml"]))
    rule, kind = pack.rules.get(str(options.pop("rule", ""))), options.pop("kind", None)
    if rule is None or not rule.mechanical:
        raise ValueError("`rule` must be the ID of a rule with a gate or a built-in checker")
    if kind not in ("bad", "good"):
        raise ValueError('`kind` must be "bad" or "good"')
    before, after = (
        {path.removeprefix(side): data for path, data in files.items() if path.startswith(side)}
        for side in ("before/", "after/")
    )
    if before == after and rule.kind.reads != "messages":
        raise ValueError("the scenario changes nothing; put the files in before/ and after/ beside this one")
    return _checked(rule, Scenario(rule.id, kind, folder, None, before, after), options)
