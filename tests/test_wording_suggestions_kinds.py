"""The looser wordings of a ban, and the rules about new files, companions and the shape of code."""

import pytest

from flightrules.authoring.candidates import Candidate
from flightrules.authoring.suggestions.from_wording import Proposer
from flightrules.model.records import Rule
from flightrules.repo.repository import discover
from tests.test_wording_suggestions import COMMON, TREES, failures

WIDGETS = [f"src/components/{name}{kind}.tsx" for name in ("Cart", "Menu") for kind in ("", ".test", ".stories")]
PATHS = {**TREES, "ui": [*TREES["ts"], *WIDGETS, "pnpm-lock.yaml"], "proto": [*TREES["go"], "api/cart.pb.go"]}


def proposed(tree: str, statement: str, scope: tuple[str, ...] = ()) -> list[Candidate]:
    rule = Rule("R-001", 1, "RFC-001", "must", "active", statement, (), ("merge",), scope)
    return Proposer([*COMMON, *PATHS[tree]]).candidates(rule, "")


RIGHT = [
    ("ts", "`clock.now()` should be used instead of `Date.now()`.", "pattern", "Date.now($$$)"),
    ("ts", "Instead of `Date.now()`, `clock.now()` must be used.", "pattern", "Date.now($$$)"),
    ("ts", "In Shop, we don't use `Date.now()`.", "pattern", "Date.now($$$)"),
    ("ts", "Never call `Date.now()`. Pass the time in where possible.", "pattern", "Date.now($$$)"),
    ("ts", "Never access `process.env` directly; use `settings`.", "pattern", r"\bprocess\.env\b"),
    ("ts", "Never use blocking functions such as `readFileSync`.", "pattern", r"\breadFileSync\b"),
    ("ts", "`src/web` must not import server-only modules (`src/db`, etc.).", "modules", ["src/db"]),
    ("ts", "Never call `Date.now()` (see the clock: it can be frozen).", "pattern", "Date.now($$$)"),
    ("ts", "Use `clone(value)`, not `structuredClone(value)`.", "pattern", "structuredClone($A0)"),
    ("java", "Never use `@Label`; a method's name is enough.", "pattern", r"@Label\b"),
    ("go", "Never mention issue numbers in commit messages.", "checker", "forbid-message"),
    ("ts", "Never skip tests.", "checker", "forbid-pattern"),
    ("ts", "No emojis.", "checker", "forbid-pattern"),
    ("ts", "No dynamic imports.", "checker", "forbid-pattern"),
    ("ts", "Do not prefix interfaces with `I`.", "checker", "forbid-pattern"),
    ("ts", "Use ES modules.", "pattern", "require($$$)"),
    ("ts", "Use the `node:` prefix for built-in modules.", "checker", "forbid-pattern"),
    ("ts", "Import `render` from `@/testing`, not from `test-kit`.", "checker", "forbid-pattern"),
    ("ts", "Do not create `.js` files.", "when-paths", ["**/*.js"]),
    ("ts", "Never commit `.env` files.", "when-paths", ["**/.env"]),
    ("ts", "Name test files `*.test.ts`, not `*.spec.ts`.", "when-paths", ["**/*.spec.ts"]),
    ("ts", "No new files in `src/db`.", "when-paths", ["src/db"]),
    ("ts", "Do not add new files to `src/db/`.", "when-paths", ["src/db"]),
    ("ui", "Use pnpm, not npm.", "when-paths", ["**/package-lock.json"]),
    ("ui", "Always use `pnpm`.", "checker", "require-name"),
    ("ui", "Do not use `text-red-500`; use `text-danger`.", "checker", "forbid-pattern"),
    ("ui", "Use `<Picture>` instead of `<img>` tags.", "checker", "forbid-pattern"),
    ("ui", "Never call `fetch()` in components.", "when-paths", ["src/components", "!*.test.*"]),
    ("ui", "Every component has a test.", "pattern", "{dir}/{stem}.test.tsx"),
    ("ui", "Add a story for each new component.", "pattern", "{dir}/{stem}.stories.tsx"),
    ("py", "All functions must have type hints.", "unless", "def $F($$$) -> $R: $$$"),
    ("py", "Never call `httpx.get()` without `timeout=`.", "unless", "httpx.get($$$, timeout=$V, $$$)"),
    ("py", "Import `Field` from `shop.db`, not from `pydantic`.", "checker", "forbid-pattern"),
    ("py", "Use f-strings.", "checker", "forbid-pattern"),
    ("py", "Never use `raise Exception(...)`.", "pattern", r"\braise\s+Exception\b"),
    ("go", "Wrap errors with `%w`.", "checker", "forbid-pattern"),
    ("proto", "No `Get` prefix on getters.", "when-paths", ["**", "!*.pb.go"]),
    ("go", "No `Impl` suffix.", "checker", "forbid-pattern"),
    ("go", "Write commit messages in the imperative.", "checker", "forbid-message"),
    ("go", "No emojis in commit messages.", "checker", "forbid-message"),
    ("rs", "Prefer top-level imports.", "language", "rust"),
    ("java", "Do not catch the generic `Exception`.", "checker", "forbid-pattern"),
]


@pytest.mark.parametrize(("tree", "statement", "key", "value"), RIGHT, ids=[case[1] for case in RIGHT])
def test_the_rule_gets_a_checker_whose_examples_hold(empty, tree, statement, key, value):
    best = proposed(tree, statement)[0]
    assert best.fields[key] == value
    assert failures(best, (), discover(str(empty.root))) == []


@pytest.mark.parametrize(
    ("tree", "statement"),
    [
        ("ts", "Avoid `Date.now()` where possible."),
        ("ts", "Never call `Date.now()` in this folder."),
        ("ts", "Never call `fetch()` in components."),
        ("ts", "Avoid redundant functions like `parseInt()`."),
        ("ts", "Never use blocking functions (`readFileSync`) in a request."),
        ("ts", "Never commit `package.json`."),
        ("ts", "Do not create new files."),
        ("ts", "Do not add `.cache` files."),
        ("ts", "Never call `logger.info(error)`."),
        ("ts", "Use `parseInt(value, 10)`, not `parseInt(value)`."),
        ("ts", "Never call `Date.now()` (note: only the hot path matters)."),
        ("ts", "Do not create `.js` files unless a tool needs one."),
        ("ts", "Use `.toEqual`, not `.toBe`, for objects."),
        ("ts", "Always use pnpm."),
        ("ts", "Every component has a test."),
        ("ui", "Use pnpm to run the linter."),
        ("ui", "Write tests for new components with state."),
        ("py", "All public functions must have type hints."),
        ("py", "Never call `httpx.get()` without `timeout`."),
    ],
)
def test_a_rule_that_says_more_or_less_than_the_checker_gets_nothing(tree, statement):
    assert proposed(tree, statement) == []


def test_a_nested_rule_may_write_a_path_from_a_folder_above_it():
    paths = ["shop/web/cart.py", "shop/store/db/client.py", "tests/store/db/test_client.py"]
    statement = "Do not import `store/db` from anything in this directory."
    rule = Rule("R-001", 1, "RFC-001", "must", "active", statement, (), ("merge",), ("shop/web/**",))
    assert Proposer(paths).candidates(rule, "")[0].fields["modules"] == ["shop/store/db"]


def test_python_tests_keep_their_asserts():
    assert proposed("py", "Use `wait_until()` instead of a bare `assert`.", ("tests/**",)) == []
