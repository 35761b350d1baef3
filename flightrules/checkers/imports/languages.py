"""The languages whose imports can be read."""

from flightrules.checkers.imports import go, java
from flightrules.checkers.imports.javascript import mentions as javascript_mentions
from flightrules.checkers.imports.javascript import reader as javascript
from flightrules.checkers.imports.javascript.resolver import JavaScriptResolver
from flightrules.checkers.imports.python import mentions as python_mentions
from flightrules.checkers.imports.python import reader as python
from flightrules.checkers.imports.python.resolver import PythonResolver
from flightrules.checkers.imports.records import Language
from flightrules.checkers.imports.rust import reader as rust
from flightrules.checkers.imports.rust.resolver import RustResolver
from flightrules.syntax.grammars import grammar_of

LANGUAGES = (
    Language(("python",), python_mentions.mentions, python.read, PythonResolver),
    Language(
        ("javascript", "typescript", "tsx"),
        javascript_mentions.mentions,
        javascript.read,
        JavaScriptResolver,
        ("tsconfig", "jsconfig", "package.json", "pnpm-workspace.yaml"),
    ),
    Language(("go",), go.mentions, go.read, go.GoResolver, ("go.mod",)),
    Language(("rust",), rust.mentions, rust.read, RustResolver, ("Cargo.toml",)),
    Language(("java",), java.mentions, java.read, java.JavaResolver),
)
_BY_GRAMMAR = {name: language for language in LANGUAGES for name in language.grammars}


def language_of(path: str) -> Language | None:
    grammar = grammar_of(path)
    return _BY_GRAMMAR.get(grammar.name) if grammar else None
