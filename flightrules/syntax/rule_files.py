"""An ast-grep rule file. Every function raises ValueError saying what is wrong, and after `; ` how to mend it."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import yaml
from ast_grep_py import SgRoot

from flightrules.model.glob import expand_braces
from flightrules.syntax.grammars import BY_NAME, Grammar
from flightrules.syntax.patterns import examples, matches, need_of_example, readings
from flightrules.syntax.words import NOTHING, Need, both, either, need_of_regex

_MOST_VALUES = 20_000
_MOST_LEVELS = 50
_NUMBERS = ("line", "column", "startChar", "endChar")
_FLAGS = ("reverse", "caseInsensitive")
_DECIDING = ("rule", "language", "constraints", "utils", "files", "ignores")
_RELATIONS = ("inside", "precedes", "follows")


class Document(NamedTuple):
    id: str
    language: str
    config: dict[str, Any]
    """What decides a match, in ast-grep's form."""
    message: str
    covers: Callable[[str], bool]
    """Whether its `files` and `ignores` let a path through."""


@lru_cache(maxsize=1024)
def documents(text: str) -> list[Document]:
    """Those of a file's rules that are switched on."""
    try:
        # Every scalar stays text, or `pattern: on` and `regex: 1.0` would not be what ast-grep reads.
        written = list(filter(None, yaml.load_all(text, yaml.BaseLoader)))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        raise ValueError(f"is not YAML{where}: {getattr(error, 'problem', 'it nests too deeply')}; mend it") from None
    values = count()
    typed = [_typed(one, "", 0, values) for one in written]
    if not all(isinstance(one, dict) and isinstance(one.get("rule"), dict) for one in typed) or not typed:
        raise ValueError("is not an ast-grep rule; give it `language:` and `rule:`")
    if not (found := [_document(one) for one in typed if one.get("severity") != "off"]):
        raise ValueError("has `severity: off`, so it would check nothing; remove that line")
    return found


def _typed(value: Any, key: str, level: int, values: Iterator[int]) -> Any:
    if level > _MOST_LEVELS or next(values) > _MOST_VALUES:
        raise ValueError(f"is over the limit of {_MOST_VALUES:,} values, {_MOST_LEVELS} deep; split it")
    if isinstance(value, dict):
        return {name: _typed(inner, name, level + 1, values) for name, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner, key, level + 1, values) for inner in value]
    if key in _NUMBERS and re.fullmatch(r"-?[0-9]{1,9}", value):
        return int(value)
    return value.lower() == "true" if key in _FLAGS else value


def _document(written: dict[str, Any]) -> Document:
    # Rule files in use have keys of their own, so only one that looks like a slip is refused.
    for key in written.keys() - _DECIDING:
        if close := get_close_matches(key, _DECIDING, 1, 0.8):
            raise ValueError(f"has the key `{key}`, which does nothing; write `{close[0]}`")
    config = {key: written[key] for key in ("rule", "utils", "constraints") if written.get(key)}
    if written.get("transform") and not written.get("rewriters"):
        config["transform"] = written["transform"]  # Only the message can use it.
    wanted, ignored = (_globs(written.get(key), key) for key in ("files", "ignores"))

    def covers(path: str) -> bool:
        return not (ignored and ignored.match(path)) and (not wanted or bool(wanted.match(path)))

    name, language, message = (str(written.get(key, "")).strip() for key in ("id", "language", "message"))
    return Document(name, language.lower(), config, " ".join(message.split()), covers)


def _globs(entries: Any, key: str) -> re.Pattern[str] | None:
    """As ast-grep has them, `*` also matches a `/`."""
    if not isinstance(entries or [], list):
        raise ValueError(f"has `{key}` that is not a list; write it as [a, b]")
    sources = []
    for entry in entries or ():
        options = entry if isinstance(entry, dict) else {"glob": entry}
        for glob in expand_braces(str(options.get("glob", ""))):
            if glob.startswith(("./", "/")):
                raise ValueError(f"has `{glob}` in `{key}`, which matches no path; write `{glob.lstrip('./')}`")
            source = fnmatch.translate(glob.replace("**/", "\0")).replace("\0", "(?:.*/)?")
            sources.append(f"(?i:{source})" if options.get("caseInsensitive") else source)
    return re.compile("|".join(sources)) if sources else None


def grammar_named(name: str) -> Grammar:
    if name not in BY_NAME:
        known = ", ".join(sorted({grammar.name for grammar in BY_NAME.values()}))
        raise ValueError(f"names the language `{name}`, which flightrules cannot parse; the languages are {known}")
    return BY_NAME[name]


def require_working(config: Any, grammar: Grammar) -> None:
    try:
        SgRoot("", grammar.name).root().find(config)
    except Exception as error:  # The library raises nothing narrower for a field that it does not know.
        causes = str(error).partition("Stack backtrace")[0].partition("Caused by:")
        cause = " ".join(re.sub(r"(?m)^\s*\d+: ", "", causes[2] or causes[0]).split())
        fix = "copy it into the file's `utils`" if "is not defined" in cause else "try it with `ast-grep scan --rule`"
        raise ValueError(f"is refused by ast-grep for {grammar.name}: {cause.replace('; ', ', ')}; {fix}") from error
    pattern = config["rule"].get("pattern")
    if isinstance(pattern, str) and (found := readings(pattern.strip(), grammar)):
        written = found[0].context
        nodes = (SgRoot(text, grammar.name).root() for text in examples(written))
        if not any(root.find(pattern=pattern) for root in nodes):
            form = f"pattern: {{context: {_quoted(written)}, selector: {found[0].selector}}}"
            raise ValueError(f"has a pattern that ast-grep misreads in {grammar.name}, and never matches; write {form}")


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', width=10**6).strip()


class Needs:
    """The words that a valid rule needs."""

    def __init__(self, config: Mapping[str, Any], grammar: Grammar, *, around_too: bool) -> None:
        """Unless `around_too`, only those within the node that it matches."""
        self._config, self._grammar = config, grammar
        self._relations = ("has", *_RELATIONS) if around_too else ("has",)
        self._of_util: dict[str, Need] = {}

    def of_all(self) -> Need:
        rule = self._config["rule"]
        # A constraint holds only where its variable is bound, which the rule's own pattern makes sure of.
        bound = (
            re.findall(r"(?<!\$)\$([A-Z][A-Z_0-9]*)", pattern)
            if isinstance(pattern := rule.get("pattern"), str)
            else []
        )
        constraints = self._config.get("constraints", {})
        return both(map(self._of, [rule, *(constraints[name] for name in bound if name in constraints)]))

    def _of(self, rule: Mapping[str, Any]) -> Need:
        needs = [self._of(inner) for inner in (*rule.get("all", ()), *filter(None, map(rule.get, self._relations)))]
        if "any" in rule:
            needs.append(either(map(self._of, rule["any"])))
        if "regex" in rule:
            needs.append(need_of_regex(rule["regex"]))
        if "pattern" in rule:
            needs.append(self._of_pattern(rule["pattern"]))
        if isinstance(name := rule.get("matches"), str) and name in self._config.get("utils", {}):
            if name not in self._of_util:
                self._of_util[name] = NOTHING  # It may refer to itself.
                self._of_util[name] = self._of(self._config["utils"][name])
            needs.append(self._of_util[name])
        return both(needs)

    def _of_pattern(self, pattern: Any) -> Need:
        options = pattern if isinstance(pattern, dict) else {"context": pattern}
        strictness, selector = options.get("strictness", "smart"), options.get("selector")
        if strictness == "signature":
            return NOTHING
        root = SgRoot(next(examples(options["context"].strip())), self._grammar.name).root()
        node = root.find(kind=selector) if selector else root
        while node and not selector and len(node.children()) == 1:
            node = node.children()[0]
        if not (node and matches(node, {"pattern": pattern})):
            return NOTHING
        return need_of_example(node, self._grammar, only_named=strictness not in ("smart", "cst"))
