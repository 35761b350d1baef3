"""The one table of fields. It drives validation, the lifecycle lint, policy summaries and drift."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from flightrules.model.checkers import ARGUMENTS, Argument
from flightrules.model.clock import parse_instant
from flightrules.model.presets import PRESETS
from flightrules.model.records import AGENT_TARGETS, ROLES, STAGES, Rule, camel_case
from flightrules.model.scope import Scope
from flightrules.model.text import nearest
from flightrules.pack import values

Shape = Literal["text", "sentence", "literal", "list", "paths", "number", "flag", "tables"]
Comparison = Callable[[Any, Any], bool]

STRICTNESS = {"retired": 0, "draft": 0, "approved": 1, "trial": 1, "enforced": 2, "active": 2}


def _never(old: object, new: object) -> bool:
    return False


def _always(old: object, new: object) -> bool:
    return True


def _promoted(old: str, new: str) -> bool:
    return STRICTNESS[new] >= STRICTNESS[old]


def _grew(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return set(new) >= set(old)


def _shrank(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return _grew(new, old)


def _excludes_no_more(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return not new or (bool(old) and _widened(new, old))


def _grew_or_lifted(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """For a filter, where an empty list lets everything through."""
    return not new or (bool(old) and _grew(old, new))


def _widened(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return Scope(new).covers(Scope(old))


class Field(NamedTuple):
    key: str
    attribute: str
    shape: Shape
    parse: values.Parser
    required: bool
    no_weaker: Comparison
    """Whether going from one value to another provably lets nothing more through."""
    meaning: bool
    """Whether a change to it needs a new revision."""

    def of(self, record: object) -> Any:
        if isinstance(record, Rule) and self.key in ARGUMENTS:
            return record.argument(self.key)
        return getattr(record, self.attribute, None)


def _field(
    attribute: str,
    shape: Shape = "text",
    parse: values.Parser = values.one_line,
    *,
    required: bool = False,
    no_weaker: Comparison = _never,
    meaning: bool = False,
) -> Field:
    return Field(attribute, attribute, shape, parse, required, no_weaker, meaning)


def _frontmatter(*fields: Field) -> dict[str, Field]:
    return {key: field._replace(key=key) for field in fields for key in [field.key.replace("_", "-")]}


def _toml(*fields: Field) -> dict[str, Field]:
    return {key: field._replace(key=key) for field in fields for key in [camel_case(field.key)]}


def _first_set(old: object, new: object) -> bool:
    return old is None


_BY_EFFECT: dict[str, Comparison] = {
    "narrows": lambda _, new: not new,
    "widens": lambda _, new: bool(new),
    "caps": lambda old, new: new is not None and (old is None or new <= old),
}


def _argument_field(argument: Argument) -> Field:
    field = _field_of_form(argument)
    return field._replace(no_weaker=_BY_EFFECT.get(argument.effect, field.no_weaker))


def _field_of_form(argument: Argument) -> Field:
    key, form = argument.key, argument.form
    if form in ("list", "filter"):
        no_weaker = _grew_or_lifted if form == "filter" else _grew
        return _field(key, "list", values.set_of(values.not_blank), no_weaker=no_weaker, meaning=True)
    if form in ("number", "flag"):
        return _field(key, parse=values.whole_number if form == "number" else values.boolean, meaning=True)
    if form == "choice":
        return _field(key, parse=values.word(*argument.choices), meaning=True)
    if form == "path":  # What the file holds is compared, and not where it lies.
        return _field(key, parse=values.inner_path, no_weaker=_always, meaning=True)
    return _field(key, "literal", no_weaker=_first_set if key.startswith("pattern") else _never, meaning=True)


RFC_FIELDS = _frontmatter(
    _field("id", parse=values.identifier, required=True),
    _field("title", "sentence", required=True, no_weaker=_always),
    _field("owner", required=True, no_weaker=_always),
    _field("status", parse=values.word("draft", "approved", "enforced", "retired"), required=True, no_weaker=_promoted),
    _field("effective_at", parse=parse_instant, no_weaker=lambda old, new: (new or "") <= (old or "")),
    _field("supersedes", "list", values.set_of(values.identifier), no_weaker=_always),
)

RULE_FIELDS = _frontmatter(
    _field("id", parse=values.identifier, required=True),
    _field("revision", parse=values.whole_number, required=True, no_weaker=_always),
    _field("rfc", parse=values.identifier, required=True, no_weaker=_always),
    _field(
        "level",
        parse=values.word("must", "should"),
        required=True,
        no_weaker=lambda _, new: new == "must",
        meaning=True,
    ),
    _field("status", parse=values.word("active", "trial", "retired"), required=True, no_weaker=_promoted),
    _field("statement", "sentence", values.not_blank, required=True, meaning=True),
    _field("domains", "list", values.set_of(), required=True, no_weaker=_always),
    _field(
        "stages",
        "list",
        values.at_least_one(values.set_of(values.word(*STAGES))),
        required=True,
        no_weaker=_grew,
        meaning=True,
    ),
    _field("when_paths", "paths", values.scope, no_weaker=_widened, meaning=True),
    _field("task_classes", "list", values.set_of(), no_weaker=_grew_or_lifted, meaning=True),
    _field("checker", parse=values.checker, no_weaker=lambda old, _: old in (None, "none"), meaning=True),
    _field("waivable", parse=values.boolean, no_weaker=operator.ge, meaning=True),
) | {key: _argument_field(argument) for key, argument in ARGUMENTS.items()}

WRITTEN_RULE_FIELDS = {
    key: field for key, field in RULE_FIELDS.items() if key not in ARGUMENTS or ARGUMENTS[key].form != "derived"
}

PACK_FIELDS = _toml(
    _field("name", required=True, no_weaker=_always),
    _field("schema", "number", values.between(2, 5), required=True, no_weaker=_always),
)

STANDARDS_FIELDS = _toml(_field("root", parse=values.inner_path, required=True, no_weaker=_always))

_SECONDS = values.between(1, 86_400)

NOT_WHAT_A_GATE_MEANS = ("timeoutSecs", "scenarioFiles")
"""A change to one of these needs no new revision of its rules, and is not drift."""

GATE_FIELDS = _toml(
    _field("name", parse=values.gate_name, required=True),
    _field("command"),
    _field("kind", parse=values.gate_kind),
    _field("when_paths", "paths", values.ordered_scope, no_weaker=_widened),
    _field("timeout_secs", "number", _SECONDS, no_weaker=_always),
    _field("output", parse=values.word("exit", "lines", "sarif", "eslint-json")),
    _field("ignore_codes", "list", values.set_of(values.one_line), no_weaker=_shrank),
    _field("pass_files", "flag", bool),
    _field("trusted_paths", "paths", values.toml_scope),
    _field("borrow", "list", values.set_of(values.inner_path)),
    _field("env", "list", values.set_of(values.variable_name)),
    _field("file_codes", "list", values.set_of(values.one_line), no_weaker=_shrank),
    _field("function_codes", "list", values.set_of(values.one_line), no_weaker=_shrank),
    _field("preset", parse=values.word(*PRESETS)),
    _field("args", "list", lambda words: tuple(map(values.one_line, words))),
    _field("dir", parse=values.inner_path),
    _field("scenario_files", "paths", values.toml_scope, no_weaker=_always),
    _field("suppressions", parse=values.word("refuse", "allow"), no_weaker=lambda _, new: new == "refuse"),
)

PROMPT_FIELDS = _toml(
    _field("name", required=True),
    _field("role", parse=values.word(*ROLES), required=True),
    _field("text", parse=values.not_blank),
    _field("text_file", parse=values.inner_path, no_weaker=_always),
)

CHECKLIST_FIELDS = _toml(
    _field("name", required=True),
    _field(
        "items",
        "list",
        values.at_least_one(lambda items: tuple(map(values.not_blank, items))),
        required=True,
        no_weaker=_grew,
    ),
)

STORE_FIELDS = _toml(_field("name", required=True), _field("kind", required=True, no_weaker=_always))

REQUIRES_FIELDS = _toml(
    _field("name", parse=values.shared_name, required=True),
    _field("url", required=True),
    _field("ref", required=True, no_weaker=_always),
    _field("commit", parse=values.hexadecimal, required=True, no_weaker=_always),
    _field("hash", parse=values.hexadecimal, required=True, no_weaker=_always),
    _field("dir", parse=values.inner_path),
    _field("held", "list", values.set_of(values.identifier), no_weaker=_always),
    _field("exclude", "tables", values.exclusions, no_weaker=_shrank),
)

SETTINGS_FIELDS = _toml(
    _field("require_plan", "flag", bool, no_weaker=operator.le),
    _field("unsigned_decisions", "flag", bool, no_weaker=operator.ge),
    _field("max_plan_rules", "number", values.between(1, 50_000), no_weaker=_always),
    _field("max_plan_bytes", "number", values.between(1, 2**28), no_weaker=_always),
    _field("max_waiver_days", "number", values.between(1, 3650), no_weaker=operator.ge),
    _field("judge"),
    _field("judge_env", "list", values.set_of(values.variable_name)),
    _field("judge_timeout_secs", "number", _SECONDS, no_weaker=_always),
    _field("judge_batch_bytes", "number", values.between(1000, 2**24)),
    _field("agent_exports", "list", values.at_least_one(values.set_of(values.word(*AGENT_TARGETS))), no_weaker=_always),
    _field("exclude", "paths", values.toml_scope, no_weaker=_excludes_no_more),
    _field("self_approval", "flag", bool, no_weaker=operator.ge),
    _field("sign_weakening", "flag", bool, no_weaker=operator.le),
    _field("plan_exempt_paths", "paths", values.toml_scope, no_weaker=_excludes_no_more),
)

AUTHORITY_FIELDS = _toml(
    _field("approvers", "list", values.at_least_one(values.set_of(values.one_line)), required=True, no_weaker=_shrank),
    _field("rules", "list", values.set_of(values.one_line)),
    _field("paths", "paths", values.toml_scope),
)


def unknown_key_fix(key: str, known: Mapping[str, object]) -> str:
    close = nearest(key, known)
    return f"did you mean `{close}`?" if close else f"remove it; the keys here are {', '.join(known)}"
