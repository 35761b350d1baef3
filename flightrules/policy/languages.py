"""Warnings about rules that need a parse, and that check less than they seem to."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.text import some
from flightrules.model.tree import is_within
from flightrules.pack.consistency import problem_at
from flightrules.syntax import module_names
from flightrules.syntax.grammars import ending_of, grammar_of, is_named_by, named_endings
from flightrules.syntax.module_names import GRAMMARS_WITH_IMPORTS, SETTINGS_OF_IMPORTS, path_of, stem
from flightrules.syntax.rules import matchers, problem_of

# What may stand between the repository's root and a module's name, and how that name is separated.
_NAMING = {"py": (r"(?:src/|lib/)?", "."), "java": (r"(?:.*/)?(?:src|java)/", "."), "rs": (r"(?:.*/)?src/", "::")}
# A repository may well have a folder with the name of one of these.
_GO_LIBRARY = re.compile(
    r"(?:archive|compress|container|crypto|database|debug|encoding|go|hash|html|image|index|io|log|math|mime|net|os"
    r"|path|regexp|runtime|sync|testing|text|time|unicode)/"
)


def language_warnings(pack: Pack, rule: Rule, files: Paths) -> Iterator[Problem]:
    is_syntax, is_imports = rule.kind.module == "syntax", rule.kind.module == "imports"
    if is_syntax and (problem_of(rule) or not (rule.pattern or rule.pattern_text)):
        return

    if is_imports and not module_names.problem_of(rule):
        yield from _idle_entries(pack, rule, files)

    def checks(ending: str, is_named: bool) -> bool:
        if is_imports:
            return _has_imports("." + ending)
        return bool(matchers(rule, ending, is_named=is_named) if is_syntax else grammar_of("." + ending))

    tails = [tail for tail in named_endings(rule.scope) if not (is_imports and tail.endswith(SETTINGS_OF_IMPORTS))]
    named = sorted(set(filter(None, map(ending_of, tails))))
    if unable := [f".{ending}" for ending in named if not checks(ending, True)]:
        message = (
            f"the scope of {rule.id} names {some(unable)}, which it cannot check, so an edit there is not evaluated"
        )
        fix = "take those out of the scope, and give them a rule of their own"
    elif (paths := files.select([rule.scope])) and not any(
        checks(ending_of(p), is_named_by(rule.scope, p)) for p in paths
    ):
        message = f"{rule.id} checks nothing: no tracked file in its scope is in a language that it is valid for"
        fix = "name the ending in `when-paths`, and the lint will say what is wrong"
    else:
        return
    yield problem_at(pack, rule.id, "when-paths", Problem("language-not-covered", message, fix=fix).as_warning())


def _has_imports(path: str) -> bool:
    grammar = grammar_of(path)
    return grammar is not None and grammar.name in GRAMMARS_WITH_IMPORTS


def _idle_entries(pack: Pack, rule: Rule, files: Paths) -> Iterator[Problem]:
    tracked, sources = files.select([Scope()]), list(filter(_has_imports, files.select([rule.scope])))
    has_go = any(path.endswith(".go") for path in sources)
    for entry in rule.argument("modules"):
        if sources and all(_is_part_of(path, entry) for path in sources):
            message = f"the whole scope of {rule.id} lies within `{entry}`, and a module may import its own parts"
            fix = "name the parts of it that are forbidden"
        elif _is_missing_path(entry, tracked) and not (has_go and _GO_LIBRARY.match(entry)):
            message, fix = (
                f"{rule.id} forbids `{entry}`, which matches no tracked file",
                "check its spelling; case matters",
            )
        else:
            continue
        yield problem_at(pack, rule.id, "modules", Problem("scope-matches-nothing", message, fix=fix).as_warning())


def _is_part_of(path: str, entry: str) -> bool:
    if is_within(stem(path), path_of(entry)):
        return True
    if ending_of(path) not in _NAMING:
        return False
    root, separator = _NAMING[ending_of(path)]
    folder = entry.removeprefix("crate::").replace(separator, "/")
    # In Rust, a name without `crate` is another crate's.
    is_ours = separator != "::" or entry.startswith("crate::")
    return is_ours and bool(re.match(f"{root}{re.escape(folder)}[/.]", path))


def _is_missing_path(entry: str, tracked: Sequence[str]) -> bool:
    """An entry with a slash may be a package's name, so it is taken for a path only if it starts as one does."""

    def is_tracked(start: str) -> bool:
        index = bisect_left(tracked, start)
        return index < len(tracked) and tracked[index].startswith(start)

    first, slash, _ = entry.partition("/")
    is_path = bool(slash) and (first == "." or is_tracked(first + "/"))
    return is_path and not any(is_tracked(path_of(entry) + after) for after in "/.")
