"""The rules that a new pack is offered for each language that the project has. Few teams would dispute any of them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from flightrules.authoring.starter import USUAL_STAGES
from flightrules.model.reach import Paths
from flightrules.model.records import Rfc, Rule, make_rule
from flightrules.model.scope import Scope

RFC_BODY = """\
A few rules for the languages of this project. They match code, and so never a word in a comment or a string.

They start approved: `flightrules check` reports what they find, and does not block. To drop one, delete its file before
this lands, and run `flightrules pack test --adopt`. Once it has landed, `flightrules standards promote RFC-002` makes
the others block.
"""

_NOT_OURS = ("*.min.js", "**/.yarn/**", "**/node_modules/**", "**/third_party/**", "**/vendor/**", "**/dist/**")


class _Offer(NamedTuple):
    statement: str
    pattern: str
    reason: str
    bad: str
    good: str
    is_regex: bool = False
    """For words that have many forms as syntax. They are searched for in code alone."""


class _Language(NamedTuple):
    name: str
    prefix: str
    endings: str
    offers: tuple[_Offer, ...]


_STOPS = "It stops the program, and waits for someone who is not there."
_RUNS_TEXT = "It runs whatever the text holds. Parse the text as data instead."
_NOISE = "It was there to find one bug. Log what is worth keeping."

_PYTHON = (
    _Offer("Code must not call `breakpoint()`.", "breakpoint($$$)", _STOPS, "breakpoint()", "# breakpoint()"),
    _Offer("Code must not call `eval()`.", "eval($$$)", _RUNS_TEXT, "size = eval(text)", "model.eval()"),
    _Offer(
        "An `except` must name what it catches.",
        "except: $$$",
        "A bare one also catches Ctrl-C, and the request to exit.",
        "try:\n    save()\nexcept:\n    undo()",
        "try:\n    save()\nexcept OSError:\n    undo()",
    ),
)
_JAVASCRIPT = (
    _Offer("Code must not have a `debugger` statement.", "debugger", _STOPS, "debugger;", "// debugger;"),
    _Offer("Code must not call `eval()`.", "eval($$$)", _RUNS_TEXT, "eval(text);", "JSON.parse(text);"),
    _Offer(
        "A test must not be focused with `.only`.",
        r"\b(it|test|describe|context|suite)(\.\w+)?\.only\b",
        "The other tests are then skipped, and the run still passes.",
        'it.only("saves", () => {});',
        'it("saves", () => {});',
        is_regex=True,
    ),
)
_GO = (
    _Offer(
        "Code must not switch off the check of TLS certificates.",
        r"\bInsecureSkipVerify\s*[:=]\s*true\b",
        "Anyone on the network can then pose as the server. Trust its certificate with `RootCAs` instead.",
        "package app\n\nvar config = tls.Config{InsecureSkipVerify: true}",
        "package app\n\nvar config = tls.Config{RootCAs: pool}",
        is_regex=True,
    ),
    _Offer(
        "Code must not call the built-in `println`.",
        "println($$$)",
        _NOISE,
        'package app\n\nfunc run() { println("here") }',
        'package app\n\nfunc run() { log.Println("started") }',
    ),
)
_RUST = (
    _Offer("Code must not use `dbg!`.", r"\bdbg!", _NOISE, "fn run() { dbg!(1); }", "// dbg!(1)", is_regex=True),
    _Offer(
        "Code must not use `todo!`.",
        r"\btodo!",
        "It compiles, and panics when it is reached.",
        "fn run() { todo!() }",
        "fn run() {} // todo!()",
        is_regex=True,
    ),
)
_JAVA = (
    _Offer(
        "Code must not call `printStackTrace()`.",
        "$ERROR.printStackTrace()",
        "The error then bypasses the log. Log it, or throw it again.",
        "class App { void run(Exception e) { e.printStackTrace(); } }",
        'class App { void run(Exception e) { log.error("failed", e); } }',
    ),
)
_RUBY = (_Offer("Code must not call `binding.pry`.", "binding.pry", _STOPS, "binding.pry", "# binding.pry"),)
_PHP = (_Offer("Code must not call `var_dump()`.", "var_dump($$$)", _NOISE, "<?php var_dump($a);", "<?php log($a);"),)

_LANGUAGES = (
    _Language("python", "PY", "py", _PYTHON),
    # A project in JavaScript gets TypeScript's endings too, so that its first such file is checked.
    _Language("javascript", "JS", "{js,jsx,mjs,cjs,ts,tsx,mts,cts}", _JAVASCRIPT),
    _Language("go", "GO", "go", _GO),
    _Language("rust", "RS", "rs", _RUST),
    _Language("java", "JAVA", "java", _JAVA),
    _Language("ruby", "RB", "rb", _RUBY),
    _Language("php", "PHP", "php", _PHP),
)


def rfc(owner: str) -> Rfc:
    return Rfc("RFC-002", "Safe code", owner, "approved")


def rules_for(paths: Collection[str]) -> Iterator[tuple[Rule, str]]:
    """Each with its body."""
    files = Paths(paths)
    for language in _LANGUAGES:
        glob = f"*.{language.endings}"
        found = Paths(files.select([Scope((glob,))]))
        scope = tuple(sorted([glob, *(f"!{entry}" for entry in _NOT_OURS if found.witness(Scope((entry,))))]))
        if found.witness(Scope(scope)):
            for number, offer in enumerate(language.offers, 1):
                yield _rule(f"{language.prefix}-{number:03}", offer, scope), _body(offer, language)


def _rule(name: str, offer: _Offer, scope: tuple[str, ...]) -> Rule:
    return make_rule(
        id=name,
        revision=1,
        rfc="RFC-002",
        level="must",
        status="active",
        statement=offer.statement,
        domains=(),
        stages=USUAL_STAGES,
        when_paths=scope,
        checker="forbid-pattern" if offer.is_regex else "forbid-syntax",
        within="code" if offer.is_regex else None,
        waivable=True,
        pattern=offer.pattern,
    )


def _body(offer: _Offer, language: _Language) -> str:
    path = f"example.{language.endings.strip('{}').partition(',')[0]}"
    examples = {"bad": offer.bad, "good": offer.good}
    fences = [f"```{language.name} {kind} path={path}\n{code}\n```" for kind, code in examples.items()]
    return "\n\n".join([offer.reason, *fences])
