"""A rule with other fields, as a person, an agent or a model gave them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flightrules.authoring.candidates import Fields
from flightrules.model.checkers import ARGUMENTS
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import Rule, make_rule
from flightrules.model.tree import Tree
from flightrules.pack import values
from flightrules.pack.consistency import inconsistencies
from flightrules.pack.fields import WRITTEN_RULE_FIELDS, Field, unknown_key_fix
from flightrules.pack.frontmatter import invalid_value
from flightrules.pack.loader import with_pattern_files

CHECKER_FIELDS = {
    key: field for key, field in WRITTEN_RULE_FIELDS.items() if key in ("checker", "when-paths", *ARGUMENTS)
}
SETTABLE_FIELDS = CHECKER_FIELDS | {key: WRITTEN_RULE_FIELDS[key] for key in ("statement", "level", "waivable")}


def with_fields(rule: Rule, fields: Fields, allowed: Mapping[str, Field] = SETTABLE_FIELDS) -> Rule:
    """An empty value takes a field away, and another checker takes all the old one's. Raises Refused."""
    given = {key: _parsed(key, value, allowed) for key, value in fields.items()}
    if "checker" not in given and rule.guidance and given.keys() & ARGUMENTS.keys():
        given["checker"] = _likely_checker(given)
    kept = dict(rule.arguments) if given.get("checker", rule.checker) == rule.checker else {}
    kept.pop("pattern-digest", None)
    own = {key: value for key, value in rule._asdict().items() if key not in ("arguments", "pattern_text")}
    return make_rule(**own | kept | {allowed[key].attribute: value for key, value in given.items()})


def _likely_checker(given: Mapping[str, Any]) -> str:
    if "modules" in given:
        return "forbid-import"
    if any(key.startswith("max-") for key in given):
        return "limit"
    has_variable = re.search(r"(?<!\\)\$(?:\$\$|[A-Z_])", given.get("pattern") or "")
    is_syntax = has_variable or given.keys() & {"pattern-file", "inside", "not-inside", "unless", "language"}
    return "forbid-syntax" if is_syntax else "forbid-pattern"


def _parsed(key: str, value: object, allowed: Mapping[str, Field]) -> Any:
    if (field := allowed.get(key)) is None:
        message = f"`{key}` is not a field that can be set here"
        raise Refused(Problem("unknown-field", message, field=key, fix=unknown_key_fix(key, allowed)))
    try:
        if field.shape in ("list", "paths"):
            items = value if isinstance(value, list | tuple) else [value]
            return field.parse([_text(item) for item in items if item not in ("", None)])
        if value in ("", None) and key in ARGUMENTS:
            return ARGUMENTS[key].default
        return field.parse(_text(value))
    except ValueError as error:
        raise Refused(invalid_value(key, error, None)) from None


def _text(value: object) -> str:
    if not isinstance(value, str | int):
        raise ValueError("must be text; give one value")
    return values.one_line(str(value).lower() if isinstance(value, bool) else str(value))


def loaded_alone(pack: Pack, rule: Rule, tree: Tree) -> Pack:
    """The pack with only this rule, read and validated as the loader would. Raises Refused."""
    problems: list[Problem] = []
    alone = with_pattern_files(tree, replace(pack, rules={rule.id: rule}), problems)
    if problems := problems or list(inconsistencies(alone, all_gates_known=True, all_rfcs_known=True)):
        # They would point into a file that does not have these fields.
        raise Refused(*(problem._replace(file=None, line=None) for problem in problems))
    return alone
