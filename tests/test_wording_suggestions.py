"""Checkers that are proposed from a rule's wording, tried in the real engine."""

import json

import pytest

from flightrules.authoring.candidates import Candidate
from flightrules.authoring.suggestions.from_wording import Proposer
from flightrules.checkers.runner import Runner
from flightrules.model.records import Rule
from flightrules.model.tree import MemoryTree
from flightrules.pack.loader import Loader
from flightrules.repo.repository import Repository, discover
from flightrules.scenarios.play import play

COMMON = ["README.md", "CHANGELOG.md", "docs/api.md", "db/migrations/0001_users.sql", "db/migrations/index.json"]
TREES = {
    "ts": ["src/web/cart.ts", "src/web/cart.test.ts", "src/db/client.ts", "src/log/index.ts", "package.json"],
    "py": ["shop/web/cart.py", "shop/db/client.py", "shop/__init__.py", "tests/test_cart.py"],
    "go": ["pkg/cart/cart.go", "pkg/cart/cart_test.go", "pkg/log/log.go", "go.mod"],
    "rs": ["src/cart.rs", "tests/cart.rs"],
    "java": ["src/main/java/shop/Cart.java", "src/test/java/shop/CartTest.java"],
    "mixed": ["web/cart.ts", "web/menu.ts", "core/cart.rs", "tools/release.py"],
}


def proposed(tree: str, statement: str, body: str = "", scope: tuple[str, ...] = ()) -> list[Candidate]:
    rule = Rule("R-001", 1, "RFC-001", "must", "active", statement, (), ("merge",), scope)
    return Proposer([*COMMON, *TREES[tree]]).candidates(rule, body)


def failures(candidate: Candidate, scope: tuple[str, ...], repository: Repository) -> list[str]:
    fields = {"when-paths": list(scope)} if scope else {}
    lines = "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in {**fields, **candidate.fields}.items()
    )
    head = "id: R-001\nrevision: 1\nrfc: RFC-001\nlevel: must\nstatus: active\nstatement: A rule.\ndomains: []\n"
    files = {
        "standards/pack.toml": '[pack]\nname = "shop"\nschema = 4\n[standards]\nroot = "rfcs"\n',
        "standards/rfcs/a/rfc.md": "---\nid: RFC-001\ntitle: A\nowner: Us\nstatus: approved\n---\nWhy.\n",
        "standards/rfcs/a/rules/R-001.md": f"---\n{head}stages: [merge]\n{lines}---\nWhy.\n",
    }
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    loaded = Loader().load(tree, "standards")
    if not loaded.valid:
        return [problem.message for problem in loaded.problems]
    scenarios = [example.as_scenario("R-001", "bad", f"bad{n}") for n, example in enumerate(candidate.bad)]
    scenarios += [example.as_scenario("R-001", "good", f"good{n}") for n, example in enumerate(candidate.good)]
    with Runner(repository) as runner:
        played = play(loaded.pack, tree, list, scenarios, runner, "2030-01-01T00:00:00Z")
    return [one.why for one in played if one.verdict == "EXPLOITED"]


@pytest.fixture
def repository(empty):
    return discover(str(empty.root))


RIGHT = [
    ("ts", "Never call `crypto.randomUUID()`.", "pattern", "crypto.randomUUID($$$)"),
    ("ts", "Use `clock.now()`, not `Date.now()`.", "pattern", "Date.now($$$)"),
    ("ts", "Use `clock.now()` (not `Date.now()`)", "pattern", "Date.now($$$)"),
    ("ts", "Prefer `clock.now()` over `Date.now()` for consistency.", "pattern", "Date.now($$$)"),
    ("ts", "Replace `Date.now()` with `clock.now()`.", "pattern", "Date.now($$$)"),
    ("ts", "Instead of `Date.now()`, use `clock.now()`.", "pattern", "Date.now($$$)"),
    ("ts", "Do not use `Date.now()`; use `clock.now()` instead.", "pattern", "Date.now($$$)"),
    ("ts", "Don't: Call `Date.now()`", "pattern", "Date.now($$$)"),
    ("ts", "**Types**: no `any`", "pattern", "any"),
    ("ts", "Avoid type assertions.", "unless", "$A as const"),
    ("ts", "Anti-patterns: Never use `as any`.", "pattern", "$A as any"),
    ("ts", "Prefer interfaces over types.", "within", "code"),
    ("ts", "No em dashes.", "pattern", "\u2014"),
    ("ts", "No non-null assertions.", "pattern", "$A!"),
    ("ts", "No default exports.", "within", "code"),
    ("ts", "`@ts-ignore` is forbidden.", "within", "comments"),
    ("ts", "No console.log in production code.", "when-paths", ["**", "!*.test.*"]),
    ("ts", "Never call `console.log` outside `src/log`.", "when-paths", ["**", "!src/log"]),
    ("ts", "Do not use `setTimeout()` in tests.", "when-paths", ["*.test.*"]),
    ("ts", "In `src/web`, never use `localStorage`.", "when-paths", ["src/web"]),
    ("ts", "Do not use moment in new files.", "files", "added"),
    ("ts", "Never import from `zod/v3`.", "modules", ["zod/v3"]),
    ("ts", "`src/web` must not import from `src/db`.", "modules", ["src/db"]),
    ("ts", "Use kebab-case for file names.", "checker", "require-name"),
    ("ts", "Keep files under 300 lines.", "max-lines", 300),
    ("ts", "Line length: 100 characters", "pattern", "^.{101}"),
    ("ts", "Keep pull requests under 400 lines.", "max-changed-lines", 400),
    ("ts", "When you change `src/web`, also update `docs/api.md`.", "pattern", "docs/api.md"),
    ("ts", "Update the changelog with every change.", "pattern", "CHANGELOG.md"),
    ("ts", "Never edit an existing migration.", "when-paths", ["db/migrations/**/*[0-9][0-9]*"]),
    ("py", "No bare except.", "pattern", "except: $$$"),
    ("py", "No print statements.", "pattern", "print($$$)"),
    ("py", "No inline imports.", "inside", "def $F($$$): $$$"),
    ("py", "Never add `# noqa`.", "within", "comments"),
    ("py", "Use `pathlib` instead of `os.path`.", "modules", ["os.path"]),
    ("py", "`shop.web` must not import `shop.db`.", "when-paths", ["shop/web"]),
    ("py", "Code in `shop/web` must not import `shop/db`.", "modules", ["shop/db"]),
    ("py", "Every Python file starts with `from __future__ import annotations`.", "checker", "require-pattern"),
    ("go", "Do not use `github.com/pkg/errors`.", "modules", ["github.com/pkg/errors"]),
    ("go", "`pkg/cart` must not import `pkg/log`.", "modules", ["pkg/log"]),
    ("go", "All new Go files need an SPDX header.", "files", "added"),
    ("go", "Every source file has a copyright header.", "checker", "require-pattern"),
    ("go", "Use `t.TempDir()`.", "pattern", "os.MkdirTemp($$$)"),
    ("rs", "Avoid `dbg!`, `todo!` and `.unwrap()`.", "pattern", r"\bdbg!|\btodo!|\.unwrap\(\)"),
    ("java", "No wildcard imports.", "checker", "forbid-pattern"),
    ("java", "We don't use `@Autowired`.", "pattern", r"@Autowired\b"),
    ("mixed", "Never use `unwrap()`.", "when-paths", ["*.rs"]),
    ("go", "Sign off every commit.", "pattern", "(?im)^Signed-off-by: "),
    ("go", "Never add Co-authored-by lines to commits.", "checker", "forbid-message"),
    ("go", "Commit messages follow Conventional Commits.", "checker", "require-message"),
    ("go", "We do not use conventional commits.", "checker", "forbid-message"),
    ("go", "Pull request titles have at most 60 characters.", "of", "title"),
    ("go", "Keep the subject line under 72 characters.", "pattern", "^.{72}"),
    ("go", "Do not end the subject line with a full stop.", "pattern", r"^.*\.$"),
    ("go", "No merge commits.", "checker", "forbid-merge"),
]


@pytest.mark.parametrize(("tree", "statement", "key", "value"), RIGHT, ids=[case[1] for case in RIGHT])
def test_a_flat_rule_gets_a_checker_whose_examples_hold(repository, tree, statement, key, value):
    best = proposed(tree, statement)[0]
    assert best.fields[key] == value
    assert best.bad
    assert best.good
    assert failures(best, (), repository) == []


@pytest.mark.parametrize(
    "statement",
    [
        "Use `Date.now()`.",
        "Never use `Date.now()` unless the clock is missing.",
        "Never use `Date.now()`. The exception is the clock itself.",
        "Never use `createHash()` for hashing passwords.",
        "Avoid `JSON.parse()` in hot paths.",
        "Do not call `fetch()` directly.",
        "Do not call `fetch()` without a timeout.",
        "Do not use `lockRow()` and `lockTable()` together.",
        "No `eval()` or `runScript()` on user input.",
        "When rendering: never call `Date.now()`.",
        "If the list is long, use `sortFast()` instead of `sortSlow()`.",
        "Use `parseDay()` for dates, not `parseInt()`.",
        "Avoid `any` outside tests, demos and setup code.",
        "Never use `any` in `src/missing`.",
        "Don't: Use `clock.now()` instead of `Date.now()`",
        "Things you must not do here: Use `clock.now()` instead of `Date.now()`",
        "Bad: use `clock.now()` instead of `Date.now()`",
        "Don't: Hardcode addresses - use `homeUrl()`",
        "Never fetch, pull or push changes.",
        "Prefer `loadAll()` over `loadOne()`; use `loadOne()` when the list is long.",
        "To read dates, use `parseDay()` instead of `parseInt()`.",
        "Get sign-off from a maintainer before you commit.",
        "Use `orderId`, not `order_id`.",
        "Never use `git push --force`.",
        "Use `pnpm`, not `npm`.",
        "Never use `--no-verify`.",
        "Do not commit `config.json`.",
        "Do not use `images.example.co`.",
        "Use the `searchCode` tool instead of `readAll`.",
        "Import from `icons/small`, not `icons`.",
        "Never use `unwrap_or` names.",
        "Never edit generated files by hand.",
        "When you change `src/web`, also update `docs/missing.md`.",
        "Update the changelog for user-facing changes.",
        "Wrap the body of commit messages to 72 characters.",
        "Keep the subject of an email under 60 characters.",
        "Conventional Commits are optional.",
        "Keep functions under 50 lines.",
        "No bare except.",
    ],
)
def test_a_qualified_rule_or_one_that_is_not_about_code_gets_nothing(statement):
    assert proposed("ts", statement) == []


def test_rust_tests_are_left_out_by_their_module():
    assert proposed("rs", "No `unwrap()` outside tests.")[0].fields["not-inside"] == "mod $M { $$$ }"


def test_an_exception_in_the_body_counts():
    assert proposed("ts", "Never call `Date.now()`.", "It is fine in the clock itself.") == []


def test_what_a_good_example_does_is_not_forbidden():
    body = "Good:\n\n```ts\nconst started = Date.now();\n```\n"
    assert proposed("ts", "Avoid `Date.now()`.", body) == []


def test_a_place_narrows_the_scope_that_the_rule_has(repository):
    best = proposed("go", "Never call `time.Sleep()` in tests.", scope=("pkg/cart/**",))[0]
    assert best.fields["when-paths"] == ["pkg/cart/**/*_test.go"]
    assert failures(best, ("pkg/cart/**",), repository) == []
