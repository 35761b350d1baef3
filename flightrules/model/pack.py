"""A loaded pack."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from flightrules.model.digest import digest
from flightrules.model.records import (
    ArtefactStore,
    Authority,
    Checklist,
    Gate,
    Prompt,
    Requirement,
    Rfc,
    Rule,
    Settings,
    Source,
    Status,
    can_block,
)
from flightrules.model.tree import join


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
    authorities: Mapping[str, Authority] = field(default_factory=dict, repr=False)
    sources: Mapping[str, Source] = field(default_factory=dict, repr=False)
    external: bool = False
    requires: Mapping[str, Requirement] = field(default_factory=dict, repr=False)
    shared: Mapping[str, "Pack"] = field(default_factory=dict, repr=False)
    """Each required pack as it stands alone. Its RFCs, rules, gates and prompts are also in this one, prefixed."""
    commands: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What a shared gate runs here, where its files have another path."""

    @cached_property
    def digest(self) -> str:
        return digest(self)

    def path(self, *parts: str) -> str:
        return join(self.dir, *parts)

    @property
    def has_standards(self) -> bool:
        return self.root is not None or bool(self.rfcs)

    @property
    def pattern_files(self) -> dict[str, str]:
        """The path of each of its own rules' `pattern-file`."""
        named = ((rule.id, rule.argument("pattern-file")) for rule in self.rules.values() if rule.arguments)
        return {name: self.path(file) for name, file in named if file and not self.is_shared(name)}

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

    def enforced_from(self, rule: Rule, at: str) -> str | None:
        """The instant that a rule waits for, if only its RFC's `effective-at` keeps it from being enforced."""
        is_waiting = self.status(rule, at) != self.status(rule)
        return self.rfcs[rule.rfc].effective_at if is_waiting else None

    def with_drafts_approved(self) -> "Pack":
        """For trying rules out before they are in force."""
        rfcs = {name: rfc._replace(status="approved") for name, rfc in self.rfcs.items() if rfc.status == "draft"}
        return replace(self, rfcs={**self.rfcs, **rfcs})

    def blocks(self, rule: Rule, at: str | None = None) -> bool:
        return can_block(rule.level, self.status(rule, at))
