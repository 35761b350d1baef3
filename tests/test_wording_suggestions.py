"""Checkers that are proposed from a rule's wording, tried in the real engine."""

import json

from flightrules.authoring.candidates import Candidate
from flightrules.authoring.suggestions.from_wording import Proposer
from flightrules.checkers.runner import Runner
from flightrules.model.records import Rule
from flightrules.model.tree import MemoryTree
from flightrules.pack.loader import Loader
from flightrules.repo.repository import Repository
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
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {**fields, **candidate.fields}.items())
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
