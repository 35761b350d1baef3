"""What a pack declares. Each record holds normalised values, so equal meaning is equal records."""

from typing import Any, Literal, NamedTuple

from flightrules.model.checkers import ARGUMENTS, KINDS, Kind
from flightrules.model.presets import PRESETS, Preset
from flightrules.model.scope import Scope

Status = Literal["draft", "approved", "enforced", "retired"]

IN_FORCE = ("approved", "enforced")
STAGES = ("planning", "implementation", "validation", "merge")
ROLES = ("worker", "validator-scrutiny", "validator-functional")
AGENT_TARGETS = ("agents-md", "claude", "copilot", "cursor")
CHECK_STAGES = ("implementation", "validation", "merge")


def can_block(level: str, status: str) -> bool:
    """Only an enforced MUST can refuse a change."""
    return level == "must" and status == "enforced"


class Rfc(NamedTuple):
    id: str
    title: str
    owner: str
    status: Status
    effective_at: str | None = None
    supersedes: tuple[str, ...] = ()


class Rule(NamedTuple):
    id: str
    revision: int
    rfc: str
    level: Literal["must", "should"]
    status: Literal["active", "trial", "retired"]
    statement: str
    domains: tuple[str, ...]
    stages: tuple[str, ...]
    when_paths: tuple[str, ...] = ()
    task_classes: tuple[str, ...] = ()
    checker: str | None = None
    waivable: bool = False
    arguments: tuple[tuple[str, Any], ...] = ()
    """The fields of its checker that are not at their defaults, in order of key."""
    pattern_text: str = ""
    """The content of its `pattern-file`. The argument `pattern-digest` stands for it wherever a rule is hashed."""

    def argument(self, key: str) -> Any:
        for name, value in self.arguments:
            if name == key:
                return value
        return ARGUMENTS[key].default

    @property
    def pattern(self) -> str | None:
        pattern: str | None = self.argument("pattern")
        return pattern

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(self.argument("codes"))

    @property
    def picks_files(self) -> bool:
        """Whether it is for new files alone, or for existing ones."""
        return self.argument("files") is not None

    @property
    def kind(self) -> Kind:
        return KINDS[(self.checker or "none").partition(":")[0]]

    @property
    def scope(self) -> Scope:
        return Scope(self.when_paths)

    @property
    def gate(self) -> str | None:
        return self.checker[5:] if self.checker and self.checker.startswith("gate:") else None

    @property
    def mechanical(self) -> bool:
        """Whether a program, and not a model or a person, checks it."""
        return self.kind.by in ("built-in", "gate")

    @property
    def needs_a_parse(self) -> bool:
        """Whether the language of a file decides if it can check it."""
        return bool(self.arguments) and (
            self.kind.module in ("syntax", "imports") or self.argument("within") is not None
        )

    @property
    def guidance(self) -> bool:
        """Whether nothing checks it."""
        return self.kind.by == "nobody"


def make_rule(**values: Any) -> Rule:
    """A rule from its fields, among which are its checker's."""
    given = [(key, values.pop(key)) for key in sorted(ARGUMENTS.keys() & values.keys())]
    return Rule(**values, arguments=tuple([(key, value) for key, value in given if value != ARGUMENTS[key].default]))


class Gate(NamedTuple):
    name: str
    command: str = ""
    """With a preset, it only says how the tool is started, and may be empty."""
    when_paths: tuple[str, ...] = ()
    timeout_secs: int = 600
    output: Literal["exit", "lines", "sarif", "eslint-json"] = "exit"
    ignore_codes: tuple[str, ...] = ()
    pass_files: bool = False
    trusted_paths: tuple[str, ...] = ()
    borrow: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    file_codes: tuple[str, ...] = ()
    function_codes: tuple[str, ...] = ()
    preset: str | None = None
    args: tuple[str, ...] = ()
    dir: str = ""
    scenario_files: tuple[str, ...] = ()
    suppressions: Literal["refuse", "allow"] = "refuse"

    @property
    def tool(self) -> Preset | None:
        return PRESETS[self.preset] if self.preset else None

    @property
    def gives_findings(self) -> bool:
        return self.output != "exit" or self.preset is not None

    @property
    def scope(self) -> Scope:
        """The files that are its business, within its `dir`."""
        return Scope((*self.tool.when_paths, *self.when_paths) if self.tool else self.when_paths)

    @property
    def summary(self) -> str:
        """What it runs, for people."""
        return " ".join(
            filter(None, [self.command, self.preset and f"(preset {self.preset})", self.dir and f"in {self.dir}"])
        )

    @property
    def options(self) -> dict[str, object]:
        """The settings beyond kranz's that differ from their defaults."""
        return {key: value for key, value in _not_default(self).items() if key not in ("command", "whenPaths")}


class Prompt(NamedTuple):
    name: str
    role: str
    text: str = ""
    text_file: str | None = None


class Checklist(NamedTuple):
    name: str
    items: tuple[str, ...]


class ArtefactStore(NamedTuple):
    name: str
    kind: str


class Exclusion(NamedTuple):
    paths: tuple[str, ...]
    reason: str


class Requirement(NamedTuple):
    """A shared pack, vendored under vendor/<name>/."""

    name: str
    url: str
    ref: str
    commit: str
    hash: str
    dir: str = ""
    """Where the pack lies in its own repository."""
    held: tuple[str, ...] = ()
    exclude: tuple[Exclusion, ...] = ()

    @property
    def excluded(self) -> tuple[str, ...]:
        return tuple(sorted({path for exclusion in self.exclude for path in exclusion.paths}))


class Settings(NamedTuple):
    require_plan: bool = False
    unsigned_decisions: bool = False
    max_plan_rules: int = 256
    max_plan_bytes: int = 64 * 1024
    max_waiver_days: int = 90
    judge: str | None = None
    judge_env: tuple[str, ...] = ()
    judge_timeout_secs: int = 300
    judge_batch_bytes: int = 100_000
    agent_exports: tuple[str, ...] = AGENT_TARGETS
    exclude: tuple[str, ...] = ()
    self_approval: bool = True
    sign_weakening: bool = False
    plan_exempt_paths: tuple[str, ...] = ()

    @property
    def options(self) -> dict[str, object]:
        return _not_default(self)


class Authority(NamedTuple):
    """Who alone may decide on some rules, or in some paths. All three are globs."""

    approvers: tuple[str, ...]
    rules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        where = [f"{key} {', '.join(globs)}" for key, globs in (("rules", self.rules), ("paths", self.paths)) if globs]
        return " in ".join(where)


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


def _not_default(record: Gate | Settings) -> dict[str, object]:
    values = record._asdict()
    return {camel_case(key): values[key] for key, default in record._field_defaults.items() if values[key] != default}


class Source(NamedTuple):
    """Where an RFC or rule was written."""

    path: str
    keys: tuple[str | None, ...]
    """The frontmatter key that starts on each line of the file."""

    def line(self, key: str | None) -> int:
        return self.keys.index(key) + 1 if key and key in self.keys else 1
