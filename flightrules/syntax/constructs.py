"""Patterns that stand for a whole kind of code, which ast-grep would take to mean just one way of writing it."""

import re
from typing import Any

from flightrules.syntax.grammars import Grammar

Rule = dict[str, Any]

_ANY = r"\s*\$\$\$\s*"
_NAME = r"\s+(?P<name>\$?\w+)\s*"
_ASYNC = r"(?P<is_async>async\s+)?"
_PARAMETERS, _BLOCK = rf"\({_ANY}\)\s*", rf"\{{{_ANY}\}}"
_LOOP = rf"for\s*(?:{_PARAMETERS}|{_ANY})(?:{_BLOCK}|\$_?[A-Z]?)"
_CLASS = rf"class{_NAME}{_BLOCK}"

_LOOPS = {
    "javascript": "for_statement for_in_statement",
    "go": "for_statement",
    "java": "for_statement enhanced_for_statement",
    "csharp": "for_statement foreach_statement",
    "c": "for_statement",
    "cpp": "for_statement for_range_loop",
}
_DEFINITIONS = {
    "python": {
        rf"{_ASYNC}def{_NAME}{_PARAMETERS}:{_ANY}": "function_definition",
        rf"class{_NAME}:{_ANY}": "class_definition",
    },
    "javascript": {
        rf"{_ASYNC}function{_NAME}{_PARAMETERS}{_BLOCK}": "function_declaration generator_function_declaration",
        rf"{_ASYNC}{_PARAMETERS}=>\s*{_BLOCK}": "arrow_function",
        _CLASS: "class_declaration",
    },
    "go": {rf"func{_NAME}{_PARAMETERS}{_BLOCK}": "function_declaration method_declaration"},
    "rust": {rf"{_ASYNC}fn{_NAME}{_PARAMETERS}{_BLOCK}": "function_item", rf"mod{_NAME}{_BLOCK}": "mod_item"},
    "java": {_CLASS: "class_declaration"},
    "csharp": {_CLASS: "class_declaration"},
}


def _of_kinds(kinds: str) -> Rule:
    return {"any": [{"kind": kind} for kind in kinds.split()]}


def definition(pattern: str, grammar: Grammar) -> Rule | None:
    """A function or class with any modifiers, type parameters, parents and result."""
    for shape, kinds in _DEFINITIONS.get(grammar.family or grammar.name, {}).items():
        if found := re.fullmatch(shape, pattern):
            rule, name = _of_kinds(kinds), found.groupdict().get("name")
            if name:
                rule["has"] = {"field": "name", **({"pattern": name} if name[0] == "$" else {"regex": f"^{name}$"})}
            return rule | ({"regex": r"^(?:pub\S*\s+)?async\b"} if found.groupdict().get("is_async") else {})
    return None


def loop(pattern: str, grammar: Grammar) -> Rule | None:
    kinds = _LOOPS.get(grammar.family or grammar.name)
    return _of_kinds(kinds) if kinds and re.fullmatch(_LOOP, pattern) else None


def python_forms(pattern: str) -> list[Rule]:
    """An import among other names or in brackets, and a call whose one argument is a generator."""
    if found := re.fullmatch(r"(from\s+[\w.]+\s+)?import\s+([\w.]+)", pattern):
        start, name = (r"\s+".join(map(re.escape, text.split())) for text in (f"{found[1] or ''} import", found[2]))
        kinds = "import_from_statement future_import_statement" if found[1] else "import_statement"
        return [_of_kinds(kinds) | {"regex": rf"^{start}\b(?s:.*,)?[\s(\\]*\b{name}(?:[\s,)]|$)"}]
    if found := re.fullmatch(r"([\w.$]+)\((?:\$\$\$\w*|(\$\w+))\)", pattern):
        argument = {"field": "arguments", "kind": "generator_expression"} | ({"pattern": found[2]} if found[2] else {})
        return [{"kind": "call", "all": [{"has": argument}, {"has": {"field": "function", "pattern": found[1]}}]}]
    return []
