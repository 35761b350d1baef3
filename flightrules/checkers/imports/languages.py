"""The languages whose imports can be read."""

from collections.abc import Mapping

from flightrules.checkers.imports import go, java
from flightrules.checkers.imports.javascript import mentions as javascript_mentions
from flightrules.checkers.imports.javascript import packages, tsconfig
from flightrules.checkers.imports.javascript import reader as javascript
from flightrules.checkers.imports.javascript.resolver import JavaScriptResolver
from flightrules.checkers.imports.python import mentions as python_mentions
from flightrules.checkers.imports.python import reader as python
from flightrules.checkers.imports.python.resolver import PythonResolver
from flightrules.checkers.imports.records import Language
from flightrules.checkers.imports.rust import reader as rust
from flightrules.checkers.imports.rust.resolver import RustResolver, read_manifest
from flightrules.model.tree import Entry
from flightrules.syntax.grammars import grammar_of

LANGUAGES = (
    Language(("python",), python_mentions.mentions, python.read, PythonResolver),
    Language(
        ("javascript", "typescript", "tsx"),
        javascript_mentions.mentions,
        javascript.read,
        JavaScriptResolver,
        (
            ("tsconfig", tsconfig.read_config),
            ("jsconfig", tsconfig.read_config),
            ("package.json", packages.read_aliases),
            ("pnpm-workspace.yaml", packages.read_pnpm_members),
        ),
    ),
    Language(("go",), go.mentions, go.read, go.GoResolver, (("go.mod", go.read_module_name),)),
    Language(("rust",), rust.mentions, rust.read, RustResolver, (("Cargo.toml", read_manifest),)),
    Language(("java",), java.mentions, java.read, java.JavaResolver),
)
_BY_GRAMMAR = {name: language for language in LANGUAGES for name in language.grammars}


def in_language(language: Language, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    return {path: entry for path, entry in entries.items() if language_of(path) is language}


def language_of(path: str) -> Language | None:
    grammar = grammar_of(path)
    return _BY_GRAMMAR.get(grammar.name) if grammar else None
