"""`standards list` and `standards show`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flightrules.model.checkers import KINDS
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.tree import read_files
from flightrules.ops.packs import Readable, readable_pack, rfc_json
from flightrules.pack.consistency import unknown_id
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.examples import Example, examples_in
from flightrules.pack.frontmatter import split
from flightrules.pack.locate import is_outside
from flightrules.policy.pin import gate_json, rule_json
from flightrules.repo.files import read_bytes
from flightrules.repo.workspace import StrPath, Workspace, moment


def listed_rule(pack: Pack, rule: Rule, at: str) -> Json:
    """As the manifest gives it, and what a reader would otherwise work out."""
    document = rule_json(rule, pack.status(rule, at))
    document |= {"status": rule.status, "checker": rule.checker or "none", "file": pack.sources[rule.id].path}
    if since := pack.enforced_from(rule, at):
        document["enforcedFrom"] = since
    return document


@dataclass(frozen=True)
class Listing:
    pack: Pack
    at: str
    rules: Sequence[Rule]
    problems: Sequence[Problem]

    def to_json(self) -> Json:
        rules = [listed_rule(self.pack, rule, self.at) for rule in self.rules]
        return envelope(self.problems, digest=self.pack.digest, total=len(self.pack.rules), rules=rules)


def list_rules(
    words: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    statuses: Collection[str] = (),
    rfcs: Collection[str] = (),
    checkers: Collection[str] = (),
    level: str | None = None,
    pack: StrPath | None = None,
    ref: str | None = None,
    at: str | None = None,
) -> Listing:
    """The rules that pass every filter. A retired one is listed only if `statuses` asks for it."""
    now = moment(at)
    loaded, _, notes = readable_pack(Workspace(repo, pack), ref)
    for name in rfcs:
        if name not in loaded.rfcs:
            raise unknown_id(name, loaded.rfcs, "the pack has no RFC")
    known = {*KINDS, *(f"gate:{name}" for name in loaded.gates)}
    for name in checkers:
        if name not in known:
            fix = f"use one of {', '.join(sorted(known))}"
            raise FlightRulesError(Problem("usage", f"`{name}` is not a checker", fix=fix))

    def is_wanted(rule: Rule) -> bool:
        text = " ".join([rule.id, rule.statement, *rule.domains]).casefold()
        return (
            loaded.status(rule, now) in (statuses or ("draft", *IN_FORCE))
            and (not rfcs or rule.rfc in rfcs)
            and (not checkers or rule.kind.name in checkers or rule.checker in checkers)
            and level in (None, rule.level)
            and all(word.casefold() in text for word in words)
        )

    return Listing(loaded, now, list(filter(is_wanted, loaded.rules.values())), notes)


@dataclass(frozen=True)
class Shown:
    pack: Pack
    at: str
    id: str
    body: str
    """The Markdown below its frontmatter, examples included."""
    body_line: int
    """The line of its file on which that starts."""
    examples: Sequence[Example]
    problems: Sequence[Problem]

    @property
    def rules(self) -> list[Rule]:
        """Those of an RFC."""
        return [rule for rule in self.pack.rules.values() if rule.rfc == self.id]

    def to_json(self) -> Json:
        pack = self.pack
        if (rule := pack.rules.get(self.id)) is None:
            rfc = rfc_json(pack, pack.rfcs[self.id]) | {"rationale": self.body}
            rules = [listed_rule(pack, rule, self.at) for rule in self.rules]
            return envelope(self.problems, digest=pack.digest, rfc=rfc, rules=rules)
        examples = [example._asdict() for example in self.examples]
        return envelope(
            self.problems,
            digest=pack.digest,
            rule=listed_rule(pack, rule, self.at) | {"rationale": self.body, "examples": examples},
            rfc=rfc_json(pack, pack.rfcs[rule.rfc]),
            gate=gate_json(pack.gates[rule.gate]) if rule.gate else None,
        )


def show(
    name: str,
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    ref: str | None = None,
    at: str | None = None,
) -> Shown:
    """One rule or RFC, with its body."""
    now, readable = moment(at), readable_pack(Workspace(repo, pack), ref)
    if name not in readable.pack.sources:
        raise unknown_id(name, readable.pack.sources, "the pack has no RFC or rule")
    data = _source(readable, readable.pack.sources[name].path)
    document = split(data)
    blank_lines = len(document.body) - len(document.body.lstrip("\n"))
    body_line = document.first_line + len(document.header) + 1 + blank_lines
    return Shown(readable.pack, now, name, document.body.strip("\n"), body_line, examples_in(data), readable.notes)


def _source(readable: Readable, path: str) -> bytes:
    if is_outside(readable.pack.dir):
        return read_bytes(path, MAX_FILE_BYTES)
    (blob,) = read_files(readable.tree, [path], MAX_FILE_BYTES)
    return blob.data
