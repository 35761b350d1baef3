"""Warnings about rules that need a parse, and whose scope and languages do not meet."""

from collections.abc import Iterator

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.text import some
from flightrules.pack.consistency import problem_at
from flightrules.syntax.grammars import ending_of, grammar_of, is_named_by, named_endings
from flightrules.syntax.rules import matchers, problem_of


def language_warnings(pack: Pack, rule: Rule, files: Paths) -> Iterator[Problem]:
    is_syntax = rule.kind.module == "syntax"
    if is_syntax and (problem_of(rule) or not (rule.pattern or rule.pattern_text)):
        return

    def checks(ending: str, is_named: bool) -> bool:
        return bool(matchers(rule, ending, is_named=is_named) if is_syntax else grammar_of("." + ending))

    named = sorted(set(filter(None, map(ending_of, named_endings(rule.scope)))))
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
