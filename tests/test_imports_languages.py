"""What `forbid-import` finds in each language. Each case gives the text that is underlined, in the first file."""

import json

import pytest

from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Runner
from flightrules.checkers.subject import Subject
from flightrules.model.tree import Change, MemoryTree, edits_between
from flightrules.repo.repository import discover
from tests.support import load, rule_path, rule_text


@pytest.fixture
def outcome(empty):
    def of(entry, path, text, others):
        rule = rule_text(checker="forbid-import", modules=json.dumps(entry.split()), when_paths=f"[{path}]")
        pack = load({rule_path(): rule}).pack
        before, after = MemoryTree({}), MemoryTree({k: v.encode() for k, v in (others | {path: text}).items()})
        change = Change(before, after, edits_between({}, after.entries()))
        with Runner(discover(str(empty.root))) as runner:
            return evaluate([pack.rules["R-1"]], Subject(pack, change, runner, before))["R-1"]

    return of


def underlined(outcome, text):
    assert outcome.error is None
    lines, findings = text.split("\n"), sorted(outcome.findings, key=lambda one: (one.line, one.column))
    return " ".join(lines[one.line - 1][one.column - 1 : one.end_column - 1] for one in findings)


def cases(path, *rows):
    return [
        pytest.param(entry, path, text, more[0] if more else {}, marks, id=f"{path} {entry} {text[:50]}")
        for entry, text, marks, *more in rows
    ]


PACKAGE = {"src/app/__init__.py": "", "src/app/web/__init__.py": ""}
PYTHON_BARREL = {
    "src/app/shared/__init__.py": "from ..db import Session as S\nfrom .more import *\nfrom .text import slug\n",
    "src/app/shared/more.py": "from app.db.pool import *\nfrom app.shared import *\ndef own(): pass\n",
    "src/app/db/pool.py": "class Pool: pass\n",
    "src/app/service.py": "from app.db import Session\ndef load(): return Session()\n",
}
PYTHON = cases(
    "src/app/web/view.py",
    ("a.b", "import x, a.b as c, a.bc, a.b.d", "a.b a.b.d"),
    ("a.b", "from a import bc, b as c", "b"),
    ("a.b", "from a.b.c import d, e", "d e"),
    ("a.b", "from a import (\n  x,  # )\n  b,\n)", "b"),
    ("a.b", "from a \\\n  import b", "b"),
    ("a.b", "# import a.b\ns = 'import a.b'\n'''\nfrom a import b\n'''\nimport a\nx.a.b", ""),
    ("a.b", "if TYPE_CHECKING:\n  import a.b\ndef f():\n  from a import b", "a.b b"),
    ("db", "x = 'é😀'; import \uff44\uff42", "\uff44\uff42"),
    ("typing.Optional", "from typing import Any, Optional", "Optional"),
    ("typing.Optional", "import typing as t\nx: t.Optional[int]", "t.Optional"),
    ("typing.Optional", "from typing import *\nx: Optional[int]", "Optional"),
    ("typing.Optional", "from typing import *\nx: Any  # Optional", ""),
    ("__future__", "from __future__ import annotations", "annotations"),
    ("app.db", "from ..db import y", "y"),
    ("app.db", "from .. import db, dbx", "db"),
    ("app.db", "from .db import y\nfrom .......db import z", ""),
    ("app.web.secret", "from . import secret", "secret"),
    ("app.db", "import app.web\napp.db.query()", "app.db.query"),
    ("app.db", "import app.api, app.db\napp.db.query()", "app.db"),
    ("os.system", "import os\ndef f():\n  import os\n  os.system(a)\nos.system(b)", "os.system os.system"),
    ("os.path os.system", "import os.path\nos.path.join(os.system(a))", "os.path os.system"),
    ("a a.b", "from a import b", "b"),
    ("requests", "from .requests import y", ""),
    ("db", "from ..db import y", "", PACKAGE),
    ("src/app/db", "import app.db.models", "app.db.models"),
    ("src/app/db.py", "from ..db import y", "y"),
    ("./src/app/db/", "from app import db", "db", PACKAGE),
    ("src/app/logging", "import logging", "", PACKAGE),
    ("libs", "import os", ""),
    ("libs/store/src/store/db", "import store.db", "store.db"),
    ("libs/store", "import acme.x, os", "acme.x", {"libs/store/pyproject.toml": "", "libs/store/src/acme/x.py": ""}),
    ("other/app/db", "import app.db", "", {"src/app/db.py": "", "other/app/db.py": ""}),
    ("app.web", "from . import other\nimport app.web.more", ""),
    ("src/app/web", "from . import other\nimport app.web.more", ""),
    ("view", "import view", "view"),
    ("a.b", "importlib.import_module('a.b')\n__import__(name='a.' 'b')\nprint('a.b')", "a.b a.' 'b"),
    ("a.b", "from importlib import import_module as load\nload(f'a.b.{x}')\nload(x)", "a.b.{x}"),
    ("a.b", "import_module('.b', 'a')\n__import__('a', fromlist=['b'])", ".b b"),
    ("app.db", "import_module('..db', __package__)", "..db"),
    ("app.db", "from app.shared import slug, S, own, Pool", "S Pool", PYTHON_BARREL),
    ("src/app/db", "from .. import shared\nshared.S()", "shared.S", PYTHON_BARREL),
    ("app.db", "from .. import shared\nshared.slug()\nfrom ..service import load", "", PYTHON_BARREL),
    ("app.db", "from app import S", "S", {"src/app/__init__.py": "from .db import S"}),
)


def tsconfig(**options):
    return json.dumps({"compilerOptions": options})


ALIAS = tsconfig(paths={"@/*": ["./src/*"]})
BARREL = {
    "src/lib/index.ts": "export { pool as p } from '../db'\nexport * from './more'\nexport * from './text'\n"
    "import { a } from '../db'\nexport { a }\nexport default a\nexport const b = a\nexport const wrap = () => a()",
    "src/lib/more.ts": "export * from '../db/rows'\nexport * from '.'\nexport * as all from '../db'",
    "src/lib/text.ts": "export function slug() {}",
    "src/db/rows.ts": "export interface Row {}",
}
WORKSPACE = {"package.json": '{"workspaces": ["packages/*"]}', "packages/db/package.json": '{"name": "@acme/db"}'}
TYPESCRIPT = cases(
    "src/web/page.ts",
    ("pg", "import a from 'pg'\nimport type {T} from \"pg/x\"\nimport 'pg'\nimport 'pgx'", "pg T pg"),
    ("pg", "export {a} from 'pg'\nexport * from 'pg'\nexport * as n from 'pg'", "a pg pg"),
    ("pg", "require('pg')\nimport(/* c */ `pg`)\nimport x = require('pg')\nlet t: import('pg').T", "pg pg pg T"),
    ("pg", "export type * from 'pg'", "pg"),
    ("pg", "export type A<S = unknown> = import('pg').A<S>;", "A"),
    ("pg", "export import y = require('pg')", "pg"),
    ("pg", "require('\\x70g')\nimport(`pg/${x}`)\nimport(`pg${x}`)\nrequire(x)\nrequire()", "\\x70g pg"),
    ("pg", "// import 'pg'\nconst s = \"require('pg')\"\nf('pg')\nimport './pg'", ""),
    ("pg", "import '../../node_modules/pg/lib'", "node_modules/pg/lib"),
    ("fs", "import 'node:fs/promises'", "node:fs/promises"),
    ("node:fs", "import 'fs'", "fs"),
    ("@aws-sdk", "import '@aws-sdk/s3/x'\nimport '@aws-sdkx/s3'", "@aws-sdk/s3/x"),
    ("lodash/fp", "import 'lodash/fp.js'\nimport 'lodash'", "lodash/fp.js"),
    ("fs.readFileSync", "import { readFile, readFileSync } from 'node:fs'", "readFileSync"),
    ("fs.rm", "import a from 'fs'\nconst b = require('fs')\na.rm(b.rm, b.rmdir)\nrequire('fs').rm()", "a.rm b.rm rm"),
    ("fs.rm", "import { rm } from './x'", "rm", {"src/web/x.ts": "export * from 'fs'"}),
    ("chart", "import 'chart.js'", ""),
    ("src/db", "import x from '../db/client'\nimport '../db'\nimport '../dbx'\nimport './db'", "db/client db"),
    ("src/db/client.ts", "import '../db/client.js'\nimport '../db/client?raw'", "db/client.js db/client?raw"),
    ("src/db/index.ts", "import '../db'\nimport '../db/other'", "db"),
    ("src/web", "import './other'", ""),
    ("src/db", "import '@/db/x'\nimport '@/ui'", "@/db/x", {"tsconfig.json": ALIAS}),
    ("src/db", "import '@/db'", "@/db", {"jsconfig.json": '/* c */ {"a": "//", // d\n' + ALIAS[1:-1] + ",}"}),
    ("@/db", "import '../db/x'\nimport '../ui'", "db/x", {"tsconfig.json": ALIAS}),
    ("src/db", "import 'db/x'\nimport 'react'", "db/x", {"tsconfig.json": tsconfig(baseUrl="src")}),
    ("lib", "import 'react'\nimport 'x'", "x", {"tsconfig.json": tsconfig(baseUrl="lib"), "lib/x.ts": ""}),
    ("src/db", "import 'q'", "q", {"tsconfig.json": tsconfig(baseUrl="src", paths={"q": ["db"], "*": ["ui"]})}),
    (
        "src/db",
        "import '~/db'",
        "~/db",
        {
            "tsconfig.json": '{"extends": ["@tsconfig/node20", "./config/a"]}',
            "config/a.json": '{"extends": ["../tsconfig.json", "./b.json"]}',
            "config/b.json": tsconfig(paths={"~/*": ["../src/*"]}),
        },
    ),
    ("src/db", "import '@/db'", "@/db", {"tsconfig.json": '{"references":[{"path":"./a.json"}]}', "a.json": ALIAS}),
    ("src/db", "import '@/db'", "", {"tsconfig.json": ALIAS, "src/web/tsconfig.json": ALIAS}),
    ("src/db", "import '@/db'", "@/db", {"tsconfig.json": ALIAS, "src/web/tsconfig.json": "{}"}),
    ("db", "import '@/x'", "", {"tsconfig.json": '{"references":[{"path":"db"}]}', "db/tsconfig.json": ALIAS}),
    ("src/db", "import '#db/x'", "#db/x", {"package.json": '{"imports": {"#db/*": {"node": "./src/db/*.js"}}}'}),
    ("pg", "import '#db'", "#db", {"package.json": '{"imports": {"#db": "pg"}}'}),
    ("packages/db", "import '@acme/db/x'\nimport '@acme/ui'", "@acme/db/x", WORKSPACE),
    ("@acme/db", "import '../../packages/db/src/x'", "packages/db/src/x", WORKSPACE),
    (
        "packages/db",
        "import '@acme/db'",
        "@acme/db",
        WORKSPACE | {"package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - packages/**\n"},
    ),
    ("src/db", "import { slug, p, Row, all, a, b, wrap } from '../lib'", "p Row all a b", BARREL),
    ("pg", "import { a } from './x'", "", {"src/web/x.ts": "export type * as b from 'pg'\nexport * from 'y'"}),
    ("src/db", "import x from '../lib/index.js'\nimport '../lib'", "lib/index.js", BARREL),
    ("src/db", "import * as one from '../lib'\nimport * as two from '../lib'\none.slug(two.p)", "two.p", BARREL),
    ("src/db", "const { slug, p: q } = await import('../lib')\nrequire('../lib').a", "p a", BARREL),
    ("src/db", "export { slug, p } from '../lib'\nexport * from '../lib'", "p lib", BARREL),
    ("pg", "import { Pool, own } from './x'", "Pool", {"src/web/x.ts": "export * from 'pg'\nexport class own {}"}),
    (
        "pg",
        "const { pg, f } = require('./x')",
        "pg",
        {"src/web/x.js": "const pg = require('pg')\nmodule.exports = { f() { pg.x() }, pg }"},
    ),
)
GO_MOD = {"go.mod": "// c\nmodule example.com/m // d\n"}
GO = cases(
    "web/a.go",
    ("a/b", 'package p\nimport "a/b"\nimport (\n x "a/b/c"\n . `a/b`\n _ "a/b"\n "a/bc"\n)\n', "a/b a/b/c a/b a/b"),
    ("a/b", 'package p\n// import "a/b"\nvar s = "a/b"\n', ""),
    ("db", 'package p\nimport "example.com/m/db/x"\nimport "other.com/db"\n', "example.com/m/db/x", GO_MOD),
    ("os.Exit", 'package p\nimport "os"\nfunc f() { os.Exit(1); os.Getenv("os.Exit") }\n', "os.Exit"),
    ("os.Exit", 'package p\nimport (\n o "os"\n . "os"\n)\nfunc f() { o.Exit(1); Exit(2) }\n', "o.Exit Exit"),
    ("math/rand/v2.Int", 'package p\nimport "math/rand/v2"\nvar n = rand.Int()\n', "rand.Int"),
    ("store", 'package p\nimport "x.org/y/z"\n', "x.org/y/z", GO_MOD | {"store/go.mod": "module x.org/y"}),
    ("internal/db", 'package p\nimport "x.org/m/internal/db"\n', "x.org/m/internal/db"),
    ("internal/db", 'package p\nimport "x.org/m/internal/db"\n', "", GO_MOD),
    ("example.com/m/web", 'package p\nimport "example.com/m/web/x"\n', "", GO_MOD),
)
CRATE = {"Cargo.toml": '[package]\nname = "my-app"\n[dependencies]\nq = { package = "sqlx" }\n'}
LIBRARY = {
    "src/lib.rs": "mod db;\npub use db::{Pool, rows::*};\npub fn own() {}",
    "src/db/mod.rs": "",
    "src/db/rows.rs": "pub struct Row;",
}
RUST = cases(
    "src/web/page.rs",
    ("std::fs", "use std::{io, fs::{self, File}};\nuse std::fs::*;\nuse ::std::fs as f;", "self File * fs"),
    ("std::fs", 'fn f() { std::fs::read(); println!("{}", std::fs::x()); std::fsx::y(); }', "std::fs::read std::fs::x"),
    ("std::fs", '// use std::fs;\nconst S: &str = "std::fs";\nuse other::std::fs;', ""),
    ("std::process::exit", "use std::process;\nfn f() { process::exit(1) }", "process::exit"),
    ("std::fs", "use std as s;\nuse s::fs::{a, b};", "a b"),
    ("std::fs", "use std::*;\nfn f() { fs::read() }", "fs::read"),
    ("serde-json", "extern crate serde_json as j;\n#[derive(serde_json::X)] struct A;", "serde_json serde_json::X"),
    ("log", "use crate::log;\nfn f() { log::x() }", ""),
    ("anyhow", "use anyhow::anyhow;", "anyhow"),
    ("std::fs", "fn f()->std::fs::A { return ::std::fs::b() }", "std::fs::A ::std::fs::b"),
    ("log", "mod log;\nfn f() { log::x() }", ""),
    ("src/db", "pub use crate::db::Pool;\nuse super::super::db;\nuse super::db as x;", "Pool db"),
    ("crate::db", "mod t { use super::super::super::db::X; }\nuse self::db::Y;", "X"),
    ("src/db", "use crate::db;\nfn f() { db::a(); db::b(); }", "db"),
    ("src/web", "use super::other;", ""),
    ("my_app::db", "use crate::db::X;", "X", CRATE),
    ("sqlx", "use q::X;", "X", CRATE),
    ("crates/store", "use my_app::X;", "X", {"crates/store/Cargo.toml": CRATE["Cargo.toml"]}),
    ("src/db", "use crate::{own, Pool, Row};", "Pool Row", LIBRARY),
    ("src/db", "use crate::*;\nfn f(a: Pool) {}", "Pool", LIBRARY),
)
JAVA = cases(
    "src/main/java/a/web/Page.java",
    ("a.db", "import a.db.X;\nimport static a.db.X.y;\nimport a.db.*;\nimport a.dbx.X;", "a.db.X a.db.X.y a.db"),
    ("a.db", "class A { a.db.X x = new a.db.X(); int y = a.db.size; }", "a.db.X a.db.X"),
    ("a.db", '// import a.db.X;\nclass A { String s = "a.db.X"; }', ""),
    ("java.util.Date", "import java.util.*;\nclass A { Date d; }", "Date"),
    ("java.util.Date", "import java.util.*;\nimport java.sql.Date;\nclass A { Date d; }", ""),
    ("src/main/java/a/db", "import a.db.X;", "a.db.X"),
    ("src/main/java/a/db/X.java", "import a.db.X;\nimport a.db.Y;", "a.db.X"),
    ("store", "import b.c.X;\nimport java.util.List;", "b.c.X", {"store/src/main/java/b/c/X.java": ""}),
    ("a.web", "package a.web;\nimport a.web.more.X;", ""),
)


@pytest.mark.parametrize(("entry", "path", "text", "others", "expected"), PYTHON + TYPESCRIPT + GO + RUST + JAVA)
def test_what_is_underlined(outcome, entry, path, text, others, expected):
    assert underlined(outcome(entry, path, text, others), text) == expected


CHAIN = {f"src/b{n}.ts": f"export * from './b{n + 1}'" for n in range(40)} | {"src/b40.ts": "export * from 'pg'"}
GENERATED = {"tsconfig.json": '{"extends": "./.kit/tsconfig.json"}', "package.json": '{"dependencies": {"kit": "1"}}'}


@pytest.mark.parametrize(
    ("path", "text", "others", "cause"),
    [
        ("src/a.ts", "import '@/x'", {"tsconfig.json": "{\n,,"}, "tsconfig.json cannot be read (line 2"),
        ("src/a.ts", "import '@/x'", {"tsconfig.json": "[" * 100_000}, "nested too deeply"),
        ("src/a.ts", "import '@/x'", {"tsconfig.json": tsconfig(paths=[])}, "`paths` must be an object"),
        ("src/a.ts", "import '#x'", {"package.json": "[]"}, "package.json cannot be read"),
        ("src/a.ts", "import '$lib/x'", GENERATED, "which is not in the repository"),
        ("src/a.ts", "import { from 'pg' (", {}, "does not parse"),
        ("src/a.ts", "import {x} from './b'", {"src/b.ts": "export { x from 'pg' ("}, "src/b.ts does not parse"),
        ("src/a.ts", "import {x} from './b0'", CHAIN, "too many re-exports"),
        ("src/a.py", "from import pg ((", {}, "does not parse"),
        ("src/a.go", 'package p\nimport "x"\n', {"go.mod": ""}, "no `module` line"),
        ("src/a.rs", "use x::y;", {"Cargo.toml": "["}, "Cargo.toml cannot be read"),
        ("src/a.rs", "use " + "pg::{" * 50 + "}" * 50 + ";", {}, "nested too deeply"),
        ("src/a.kt", "", {}, "whose imports cannot be read"),
    ],
)
def test_what_cannot_be_told_is_not_evaluated(outcome, path, text, others, cause):
    assert cause in outcome("pg", path, text, others).error


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("import './x'\nimport 'node:fs'", {"tsconfig.json": "{,,"}),
        ("import 'x'", {"other/tsconfig.json": "{,,", "other/package.json": "{,,"}),
        ("import 'kit'", GENERATED),
        ("import 'x'\nfunction ( {", {}),
    ],
)
def test_what_is_broken_and_does_not_matter_passes(outcome, text, others):
    assert outcome("pg", "src/a.ts", text, others).held
