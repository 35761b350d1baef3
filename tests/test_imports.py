"""`forbid-import` as its users meet it."""

import json

import pytest

from flightrules.checkers.imports.languages import LANGUAGES
from flightrules.syntax.module_names import GRAMMARS_WITH_IMPORTS
from tests.governed import enforce, waive
from tests.support import ACCEPTED, BLOCKED, UNCHECKED, load, make_key, rule_path, rule_text

BAD = "import x from '../db/client'\n"
ALIAS = '{"compilerOptions": {"paths": {"@store": ["./src/%s"]}}}'
BODY = "".join(f"const line{n} = {n}\n" for n in range(12))


def rule(modules="[src/db]", when_paths="[src/web]", **fields):
    return {rule_path(): rule_text(checker="forbid-import", modules=modules, when_paths=when_paths, **fields)}


@pytest.fixture
def web(repo):
    return repo.start(rule())


def test_a_bad_change_is_refused(web):
    ran = web.commit({"src/web/a.ts": "\n" + BAD}).check()
    assert ran.verdict == BLOCKED
    assert ran.places() == [("src/web/a.ts", 2)]
    assert ran.rule()["findings"][0]["message"] == "imports client from the forbidden module src/db"


def test_a_good_change_passes(web):
    files = {"src/web/a.ts": "import x from '../api'\n", "src/api.ts": "import './db'\n", "src/web/a.css": ""}
    assert web.commit(files).check().verdict == ACCEPTED


REWRITES = {
    "quotes": ("ts", BAD, 'import x from "../db/client";\n'),
    "split": ("ts", "import {a, type B} from '../db'\n", "import type {B} from '../db'\nimport {a} from '../db'\n"),
    "narrowed": ("ts", "import {a, b} from '../db'\n", "import {b} from '../db'\n"),
    "rewrapped": ("ts", "import {a, b} from '../db'\n", "import {\n  a,\n  b,\n} from '../db'\n"),
    "python split": ("py", "from db import a, b\n", "from db import a\nfrom db import b\n"),
    "python module": ("py", "import src.db.m as m\n", "from src.db import m\n"),
    "rust split": (
        "rs",
        "use crate::db::{self, a, m::b};\n",
        "use crate::db;\nuse crate::db::a;\nuse crate::db::m::b;\n",
    ),
    "rust hoisted": ("rs", "fn f() { crate::db::q(); }\n", "use crate::db::q;\nfn f() { q(); }\n"),
    "sorted": ("ts", BAD + "import a from 'a'\n", "import a from 'a'\n" + BAD),
    "python": ("py", "import z\nfrom db import b, a\n", "from db import (\n    a,\n    b,\n)\nimport z\n"),
    "python name": ("py", "from .. import db\n", "from .. import (\n    api,\n    db,\n    ui,\n)\n"),
    "rust": ("rs", "use crate::db::{b, a};\nuse z;\n", "use y;\nuse crate::db::{\n    a, b,\n};\n"),
    "go": ("go", 'package p\nimport "m/src/db"\n', 'package p\nimport (\n\t"a"\n\t"m/src/db"\n\t"z"\n)\n'),
    "rewrapped and sorted": (
        "ts",
        "import {a, b} from '../db'\nimport 'z'\n",
        "import 'z'\nimport {\n  a,\n  b,\n} from '../db'\n",
    ),
    "require": (
        "js",
        "const {b, a} = require('../db')\nrequire('z')\n",
        "require('z')\nconst {a, b} = require('../db')\n",
    ),
    "respelled": ("py", "from ..db import a\n", "from src.db import a\n"),
}


@pytest.mark.parametrize("name", REWRITES)
def test_an_old_import_stays_old(web, name):
    ending, before, after = REWRITES[name]
    path = f"src/web/a.{ending}"
    assert web.start({path: before}).commit({path: after}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("ending", "before", "after"),
    [
        ("py", "from db import a\n", "from db import a, b\n"),
        ("py", "from db import a\n", "from db import *\n"),
        ("py", "from db.m import *\n", "from db.admin import *\n"),
        ("ts", "import {a} from '../db'\n", "import {b, a} from '../db'\n"),
        ("ts", "import {a} from '../db'\n", "import * as a from '../db'\n"),
        ("rs", "use crate::db::a;\n", "use crate::db::{a, b};\n"),
        ("rs", "use crate::db::a;\n", "use crate::db::*;\n"),
    ],
)
def test_a_wider_import_is_new(web, ending, before, after):
    path = f"src/web/a.{ending}"
    assert web.start({path: before}).commit({path: after}).check().places() == [(path, 1)]


def test_a_name_that_leaves_a_file_excuses_only_itself(web):
    web.start({"src/web/o.py": "from db import a, b\n"})
    web.commit({"src/web/o.py": "from db import a\n", "src/web/p.py": "from db import b\nfrom db import c\n"})
    assert web.check().places() == [("src/web/p.py", 2)]


@pytest.mark.parametrize(
    ("entry", "moved", "path", "text"),
    [
        ("app.db", "app/db/old.py", "app/a.py", "from app.db.old import x\nfrom app.db.old import *\n"),
        ("app.db", "lib/app/db/old.py", "lib/app/a.py", "import app.db.old\nfrom .db import old\n"),
        ("app/db", "app/db/old.py", "app/a.py", "import app.db.old\nfrom app.db import old\n"),
        ("src/db", "src/db/old.ts", "src/a.ts", "import x, {y} from './db/old'\n"),
        ("src/db", "src/db/old/index.ts", "src/a.ts", "import * as x from './db/old'\n"),
        ("crate::db", "src/db/old.rs", "src/a.rs", "use crate::db::old;\nfn f() { crate::db::old::q() }\n"),
        ("m/db", "db/old/a.go", "web/a.go", 'package p\nimport "m/db/old"\n'),
        ("a.db", "src/a/db/old/X.java", "src/a/A.java", "import a.db.old.X;\nimport static a.db.old.X.y;\n"),
    ],
)
def test_a_rename_within_the_forbidden_module_leaves_its_importers_old(repo, entry, moved, path, text):
    repo.start(
        rule(f"['{entry}']", f"[{path}]") | {moved: BODY, path: text, "go.mod": "module m\n", "src/db/mod.rs": ""}
    )
    repo.commit({moved: None, moved.replace("old", "fresh"): BODY, path: text.replace("old", "fresh")})
    assert repo.check().verdict == ACCEPTED
    assert repo.commit({path: text.replace("old", "other")}).check().verdict == BLOCKED


def test_each_use_of_a_member_is_a_finding(repo):
    old = "import os\n\nos.system('ls')\n"
    repo.start(rule("[os.system]") | {"src/web/a.py": old})
    assert repo.write({"src/web/a.py": old + "os.system(q)\n"}).check().places() == [("src/web/a.py", 4)]
    assert repo.write({"src/web/a.py": 'import os\n\nos.system(\n    "ls",\n)\n'}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("ending", "signed", "old", "new"),
    [
        ("py", "import os\nos.system('ls')\n", "ls", "rm"),
        ("py", "import os\nos.system('ls')\n", ")\n", ")\nos.system(q)\n"),
        ("py", "import os\nos.system(\n    'ls'\n)\n", "ls", "rm"),
        ("py", "from db import (\n    a,\n)\n", "a,", "a,\n    b,"),
        ("ts", "import {\n  a,\n} from '../db/c'\n", "a,", "a,\n  b,"),
    ],
)
def test_a_waiver_covers_only_what_was_signed(repo, tmp_path, ending, signed, old, new):
    key, line = make_key(tmp_path, "lead")
    path = f"src/web/a.{ending}"
    repo.git("config", "user.signingkey", key)
    repo.start(rule("[src/db, os.system]", waivable="true") | {"standards/approvers": line}).commit({path: signed})
    repo.run("standards", "waive", "--rule", "R-1", "--reason", "Needed", "--yes")
    assert repo.commit().check().rule()["disposition"] == "waived"
    assert repo.commit({path: signed.replace(old, new)}).check().verdict == BLOCKED


@pytest.mark.parametrize(
    ("modules", "when_paths", "codes"),
    [
        ("[src]", "[src/web]", ["scope-matches-nothing"]),
        ("[app]", "[src/app/web]", ["scope-matches-nothing"]),
        ("[src/dbb]", "[src/web]", ["scope-matches-nothing"]),
        ("[pg]", "[k]", ["language-not-covered"]),
        ("[pg]", "[src/web, '*.kt']", ["language-not-covered"]),
        ("[src/db, src/db/c.js, lodash/fp, app]", "[src, tsconfig.json, go.mod]", []),
        ("[database/sql]", "[database]", []),
    ],
)
def test_a_rule_that_checks_nothing_gets_a_warning(repo, modules, when_paths, codes):
    files = dict.fromkeys(["src/web/a.ts", "src/db/c.ts", "src/app/web/v.py", "k/A.kt", "database/a.go"], "")
    problems = repo.start(files | rule(modules, when_paths)).run("standards", "lint").json["problems"]
    assert [problem["code"] for problem in problems] == codes


def test_the_lint_knows_each_language():
    assert {name for language in LANGUAGES for name in language.grammars} == GRAMMARS_WITH_IMPORTS


def test_a_file_may_move_with_its_relative_path_adjusted(web):
    web.start({"src/web/a.ts": BAD + BODY})
    web.commit({"src/web/a.ts": None, "src/web/deep/a.ts": BAD.replace("../", "../../") + BODY})
    assert web.check().verdict == ACCEPTED


def test_an_import_may_move_to_another_file_but_not_be_copied(web):
    web.start({"src/web/a.ts": BAD + BODY})
    assert web.commit({"src/web/b.ts": BAD}).check().verdict == BLOCKED
    assert web.commit({"src/web/a.ts": BODY}).check().verdict == ACCEPTED


def test_another_forbidden_module_in_an_old_ones_place_is_new(web):
    web.start({"src/web/a.ts": BAD})
    assert web.commit({"src/web/a.ts": BAD.replace("client", "admin")}).check().verdict == BLOCKED


@pytest.mark.parametrize(
    "files",
    [
        {"tsconfig.json": ALIAS % "db", "src/web/a.ts": "import '@store'\n"},
        {"src/lib.ts": "export {a} from './db'\n", "src/web/a.ts": "import {a} from '../lib'\n"},
    ],
)
def test_a_way_round_that_the_same_change_adds_is_caught(web, files):
    assert web.write(files).check().verdict == BLOCKED


@pytest.mark.parametrize("edit", [{"tsconfig.json": ALIAS % "db"}, {"src/lib.ts": "export {a} from './db'\n"}])
def test_an_untouched_file_that_comes_to_import_it_is_caught(web, edit):
    files = {"tsconfig.json": ALIAS % "ui", "src/lib.ts": "export const a = 1\n", "src/web/old.ts": BAD}
    web.start(files | {"src/web/a.ts": "import {a} from '../lib'\nimport '@store'\n"})
    ran = web.commit(edit | {"src/web/other.ts": ""}).check()
    assert [path for path, _ in ran.places()] == ["src/web/a.ts"]


def test_settings_in_the_scope_make_the_rule_run(repo):
    repo.start(rule(when_paths="[src/web, tsconfig.json]") | {"src/web/a.ts": "import '@store'\n"})
    assert repo.commit({"tsconfig.json": ALIAS % "ui"}).check().verdict == ACCEPTED
    assert repo.commit({"tsconfig.json": ALIAS % "db"}).check().verdict == BLOCKED


def test_only_new_code_that_does_not_parse_is_a_doubt(web):
    broken = "import { from '../db' (\n"
    web.start({"src/web/a.ts": BODY + broken})
    assert web.commit({"src/web/a.ts": "// More.\n" + BODY + broken}).check().verdict == ACCEPTED
    assert web.commit({"src/web/b.ts": broken}).check().verdict == UNCHECKED


def test_a_language_that_is_lacking_matters_only_if_the_scope_names_it(web):
    assert web.commit({"src/web/a.vue": BAD}).check().verdict == ACCEPTED
    web.start(rule(when_paths='["src/web/*.{ts,vue}"]'))
    assert web.commit({"src/web/a.vue": BAD}).check().verdict == UNCHECKED


def test_a_file_too_large_to_parse_is_not_evaluated(web):
    assert web.commit({"src/web/a.ts": "// x\n" * 2**20}).check().verdict == UNCHECKED


def test_each_rule_has_its_own_modules_and_scope(web):
    web.start({rule_path("PG"): rule_text("PG", checker="forbid-import", modules="[pg]")})
    ran = web.commit({"src/web/a.ts": BAD + "import 'pg'\n", "src/x/a.ts": BAD}).check()
    assert ran.places() == [("src/web/a.ts", 1)]
    assert ran.places("PG") == [("src/web/a.ts", 2)]


def test_a_finding_can_be_waived(repo, tmp_path):
    key, line = make_key(tmp_path, "lead")
    repo.git("config", "user.signingkey", key)
    repo.start(rule(waivable="true") | {"standards/approvers": line}).commit({"src/web/a.ts": BAD})
    repo.run("standards", "waive", "--rule", "R-1", "--reason", "Needed", "--yes")
    assert repo.commit().check().rule()["disposition"] == "waived"


def test_the_hook_tells_of_it(web):
    web.write({"src/web/a.ts": "import {a} from '../lib'\n", "src/lib.ts": "export {a} from './db'\n"})
    event = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(web.root), "tool_name": "Write"}
    event["tool_input"] = {"file_path": str(web.root / "src/web/a.ts")}
    assert "src/web/a.ts:1 breaks R-1" in web.text("agents", "hook", stdin=json.dumps(event)).out


def test_a_scenario_needs_no_other_file(repo):
    body = f"```ts bad path=src/web/a.ts\n{BAD}```\n\n```ts good path=src/web/a.ts\nimport '../api'\n```\n"
    assert repo.write(rule(body=body)).run("pack", "test", "--adopt").verdict == ACCEPTED


def test_a_backtest_resolves_each_commit_by_its_own_tree(web):
    web.start({"tsconfig.json": ALIAS % "ui", "src/web/a.ts": "import '@store'\n"})
    web.start({"tsconfig.json": ALIAS % "db", "src/web/b.ts": ""})
    assert "src/web/a.ts:1" in web.text("standards", "backtest").out


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("src/db/**", "is a glob"),
        ("../db", "is relative"),
        (".db", "is relative"),
        ("super::db", "is relative"),
        ("/src/db", "is absolute"),
        ("!src/db", "subtracts"),
        ("import os", "is not one name"),
        ("src\\db", "has a backslash"),
        ("./", "names no module"),
        ("app.", "has an empty part"),
        ("internal/db/a.go", "Go imports whole packages"),
    ],
)
def test_an_entry_that_cannot_work_is_refused(entry, cause):
    (problem,) = load(rule(f"['{entry}']")).problems
    assert cause in problem.message
    assert problem.fix


def test_every_languages_names_are_entries():
    entries = ["app.db", "@a/b", "#db", "node:fs", "std::fs", "github.com/a/nats.go", "./.hidden", ".a/b", "src/[id]/"]
    assert not load(rule(json.dumps(entries))).problems


def test_a_rule_that_is_direct_only_allows_a_packages_public_names(repo):
    repo.start(rule("[src/db/internal]", direct_only="true") | {"src/db/index.ts": "export { x } from './internal'\n"})
    assert repo.write({"src/web/a.ts": "import { x } from '../db'\n"}).check().verdict == ACCEPTED
    assert repo.write({"src/web/a.ts": "import { x } from '../db/internal'\n"}).check().verdict == BLOCKED


@pytest.mark.parametrize(
    ("importing", "path", "text"),
    [("@store", "tsconfig.json", ALIAS), ("../lib", "src/lib/index.ts", "export { x } from '../../src/%s'\n")],
)
def test_an_edit_outside_the_scope_cannot_point_an_old_import_at_a_forbidden_module(repo, importing, path, text):
    repo.start(rule() | {"src/web/a.ts": f"import {{ x }} from '{importing}'\n", path: text % "api"})
    assert repo.write({path: text % "cache"}).check().verdict == ACCEPTED
    assert repo.write({path: text % "db"}).check().places() == [("src/web/a.ts", 1)]


def test_a_waiver_of_a_name_binds_the_module_that_it_comes_from(repo):
    enforce(repo, "forbid-import", modules="[one, two]").write({"src/a.py": "from one import (\n    a,\n)\n"})
    waive(repo)
    assert repo.check().verdict == ACCEPTED
    assert repo.edit("src/a.py", "one", "two").check().verdict == BLOCKED


def test_an_import_of_another_version_is_new(repo):
    enforce(repo, "forbid-import", {"src/a.py": "from db.v1 import (\n    a,\n)\n"}, modules="[db.v1, db.v2]")
    assert repo.edit("src/a.py", "v1", "v2").check().verdict == BLOCKED
