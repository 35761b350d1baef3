"""What a pack declares. Each record holds normalised values, so equal meaning is equal records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from flightrules.model.scope import Scope
from flightrules.model.tree import join

Status = Literal["draft", "approved", "enforced", "retired"]

IN_FORCE = ("approved", "enforced")
STAGES = ("planning", "implementation", "validation", "merge")
ROLES = ("worker", "validator-scrutiny", "validator-functional")
AGENT_TARGETS = ("agents-md", "claude", "copilot", "cursor")
SEARCH_CHECKERS = ("forbid-pattern", "require-pattern")
PATTERN_CHECKERS = (*SEARCH_CHECKERS, "require-change")
CHECKERS = (*PATTERN_CHECKERS, "agent-judgement", "manual-attestation", "none")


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
    pattern: str | None = None
    codes: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return Scope(self.when_paths)

    @property
    def gate(self) -> str | None:
        return self.checker[5:] if self.checker and self.checker.startswith("gate:") else None

    @property
    def mechanical(self) -> bool:
        """Whether a program, and not a model or a person, checks it."""
        return self.checker in PATTERN_CHECKERS or self.gate is not None

    @property
    def guidance(self) -> bool:
        """Whether nothing checks it."""
        return self.checker in (None, "none")


class Gate(NamedTuple):
    name: str
    command: str
    when_paths: tuple[str, ...] = ()
    timeout_secs: int = 600
    output: Literal["exit", "lines", "sarif", "eslint-json"] = "exit"
    ignore_codes: tuple[str, ...] = ()
    pass_files: bool = False
    trusted_paths: tuple[str, ...] = ()
    borrow: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    @property
    def options(self) -> dict[str, object]:
        """The settings beyond kranz's that differ from their defaults."""
        return {key: value for key, value in _not_default(self).items() if key != "whenPaths"}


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

    @property
    def options(self) -> dict[str, object]:
        return _not_default(self)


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


@dataclass(frozen=True, eq=False)
class Pack:
    """A loaded pack. RFCs and rules are in order of ID; everything else is in the order declared.

    To tell whether two packs govern alike, compare their digests.
    """

    name: str = ""
    schema: int = 4
    dir: str = ""
    """From the repository's root, which is the empty string. Absolute for a pack outside the repository."""
    root: str | None = None
    rfcs: Mapping[str, Rfc] = field(default_factory=dict, repr=False)
    rules: Mapping[str, Rule] = field(default_factory=dict, repr=False)
    gates: Mapping[str, Gate] = field(default_factory=dict, repr=False)
    prompts: Mapping[str, Prompt] = field(default_factory=dict, repr=False)
    checklists: Mapping[str, Checklist] = field(default_factory=dict, repr=False)
    artefact_stores: Mapping[str, ArtefactStore] = field(default_factory=dict, repr=False)
    settings: Settings = field(default=Settings(), repr=False)
    sources: Mapping[str, Source] = field(default_factory=dict, repr=False)
    external: bool = False
    requires: Mapping[str, Requirement] = field(default_factory=dict, repr=False)
    shared: Mapping[str, "Pack"] = field(default_factory=dict, repr=False)
    """Each required pack as it stands alone. Its RFCs, rules, gates and prompts are also in this one, prefixed."""
    commands: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What a shared gate runs here, where its files have another path."""

    @cached_property
    def digest(self) -> str:
        from flightrules.model.digest import digest

        return digest(self)

    def path(self, *parts: str) -> str:
        return join(self.dir, *parts)

    @property
    def has_standards(self) -> bool:
        return self.root is not None or bool(self.rfcs)

    def is_shared(self, name: str) -> bool:
        """Whether an RFC, rule or gate comes from a required pack."""
        prefix, dot, _ = name.partition(".")
        return bool(dot) and prefix in self.requires

    def declaring(self, name: str) -> tuple["Pack", str]:
        """The pack that declares an RFC, rule or gate, and what that pack calls it."""
        prefix, _, rest = name.partition(".")
        return self.shared[prefix].declaring(rest) if rest and prefix in self.shared else (self, name)

    def home(self, gate: Gate) -> str:
        return self.declaring(gate.name)[0].dir

    def command(self, gate: Gate) -> str:
        return self.commands.get(gate.name, gate.command)

    def family(self, prefix: str = "") -> Iterator[tuple[str, "Pack"]]:
        """This pack and all that it requires, at any depth, each with the prefix of its IDs."""
        yield prefix, self
        for name, shared in self.shared.items():
            yield from shared.family(f"{prefix}{name}.")

    def keeps(self, folder: Literal["decisions", "plans"], path: str) -> bool:
        """Whether a path is one of the JSON files in that folder of the pack."""
        return path.endswith(".json") and path.startswith(self.path(folder) + "/")

    def is_paperwork(self, path: str) -> bool:
        """A plan and a decision are about a change; they are not part of what is judged."""
        return self.keeps("decisions", path) or self.keeps("plans", path)

    def status(self, rule: Rule, at: str | None = None) -> Status:
        """A rule's effective status at an instant or, with none, once its RFC has come into effect."""
        if rule.status == "retired":
            return "retired"
        rfc = self.rfcs.get(rule.rfc)
        if rfc is None:
            return "draft"
        if rfc.status == "enforced" and (rule.status == "trial" or (at and at < (rfc.effective_at or ""))):
            return "approved"
        return rfc.status

    def with_drafts_approved(self) -> "Pack":
        """For trying rules out before they are in force."""
        rfcs = {name: rfc._replace(status="approved") for name, rfc in self.rfcs.items() if rfc.status == "draft"}
        return replace(self, rfcs={**self.rfcs, **rfcs})

    def blocks(self, rule: Rule, at: str | None = None) -> bool:
        return rule.level == "must" and self.status(rule, at) == "enforced"
