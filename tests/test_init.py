import json
import os
import shlex
import sys
import tomllib

import pytest
import yaml

from flightrules.authoring import proving, workflows
from flightrules.authoring.installs import installs_for
from flightrules.authoring.linter_scopes import scope_of
from flightrules.authoring.linters import find_linters
from flightrules.authoring.project import Project
from flightrules.authoring.semgrep_samples import semgrep_samples
from flightrules.authoring.versions import pinned
from flightrules.model.tree import MemoryTree
from tests.support import ACCEPTED, BIN, refused

RULE = "standards/rfcs/hygiene/rules/HYG-005.md"
WORKFLOW = ".github/workflows/flightrules.yml"


def project(files):
    return Project(MemoryTree({path: text.encode() for path, text in files.items()}), files)


def linters(files, notes=None):
    return find_linters(project(files), os.devnull, [] if notes is None else notes)


def note(ran):
    return next(note for note in ran.json["notes"] if "HYG-005" in note)


@pytest.mark.parametrize(
    ("path", "text", "tool"),
    [
        ("pyproject.toml", "[tool.ruff.lint]\nselect = []", "ruff"),
        ("pyproject.toml", "[tool.ruff]", "ruff"),
        (".ruff.toml", "", "ruff"),
        ("pyproject.toml", "[tool]\nmypy.strict = true", "mypy"),
        ("setup.cfg", "[mypy]\nstrict = True", "mypy"),
        ("pyrightconfig.json", "{}", "pyright"),
        ("eslint.config.mjs", "", "eslint"),
        ("tsconfig.json", "{}", "tsc"),
        (".golangci.yml", "", "golangci-lint"),
        ("Cargo.toml", "[workspace]", "clippy"),
        (".shellcheckrc", "", "shellcheck"),
        (".semgrep/python/rules.yml", "", "semgrep"),
        (".semgrep.yml", "", "semgrep"),
    ],
)
def test_each_tool_is_found_at_the_root_and_below_it(path, text, tool):
    (root,), (below,) = linters({path: text}), linters({f"apps/web/{path}": text})
    assert tomllib.loads(root.gate + below.gate)["gate"] == [
        {"name": tool, "preset": tool},
        {"name": f"{tool}-apps-web", "preset": tool, "dir": "apps/web"},
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "# [tool.ruff]\n[tool.black]"),
        ("pyproject.toml", "[tool.ruff"),
        ("setup.cfg", "[DEFAULT]\na = 1\n[flake8]"),
        ("tsconfig.base.json", "{}"),
        (".semgrepignore", ""),
        (".github/workflows/semgrep.yml", ""),
        *[
            (f"{folder}/ruff.toml", "")
            for folder in ("examples/a", "a/__fixtures__", "template-vue", "vendor/b", "tests/c", "${{ x }}", "a\nb")
        ],
    ],
)
def test_what_is_no_configuration_of_the_projects(path, text):
    assert linters({path: text}) == []


def test_the_topmost_configuration_is_taken_and_the_number_is_capped():
    notes, folders = [], ["a b", "a-b", "a b/inner", "c", "d", "e"]
    found = linters({f"{folder}/ruff.toml": "" for folder in folders}, notes)
    assert [linter.name for linter in found] == ["ruff-a-b", "ruff-a-b-2", "ruff-c", "ruff-d"]
    assert "also configured in e;" in notes[0]


def test_go_modules_and_referenced_typescript_projects_get_their_own_gates():
    files = {".golangci.yml": "", "api/go.mod": "", "tsconfig.json": '{"files": []}', "web/tsconfig.json": "{}"}
    assert [linter.name for linter in linters(files)] == ["tsc-web", "golangci-lint-api"]


PYTHON = dict.fromkeys(["src/a.py", "src/gen/b.py", "examples/c.py", "d.py"], "")


@pytest.mark.parametrize(
    ("files", "scope"),
    [
        ({"mypy.ini": "[mypy]\nfiles = src, d.py"}, "src/**/*.py src/**/*.pyi d.py"),
        ({"mypy.ini": "[mypy]\nfiles = $HOME/src"}, "*.py *.pyi !examples"),
        (
            {"pyproject.toml": "[tool.mypy]\nfiles = 3\nexclude = ['^src/gen/', '(a|b)']"},
            "*.py *.pyi !src/gen !examples",
        ),
        ({"pyrightconfig.json": '{"include": ["./src/**",], // c\n}'}, "src/**/*.py src/**/*.pyi"),
        ({"pyrightconfig.json": '{"include": ["../x"]}'}, "*.py *.pyi !examples"),
        ({"ruff.toml": "extend-exclude = ['gen', 'absent']"}, "*.py *.pyi *.ipynb !**/gen"),
        ({"src/ruff.toml": ""}, "src/**/*.py src/**/*.pyi src/**/*.ipynb"),
        ({"tsconfig.json": '{"include": ["*.ts", "lib/*"]}', "a.ts": "", "x/b.ts": ""}, "a.ts lib/*.{ts,tsx,mts,cts}"),
        ({"Cargo.toml": "[package]", "a.rs": "", "fuzz/Cargo.toml": "", "fuzz/b.rs": ""}, "*.rs !fuzz"),
    ],
)
def test_a_rules_scope_follows_the_configuration(files, scope):
    assert scope_of(linters(files)[0], project(PYTHON | files)) == tuple(scope.split())


def test_semgrep_is_tried_on_its_own_patterns():
    rules = "rules:\n- {id: no-eval, languages: [python], pattern: 'eval($X, ...)'}\n- 3"
    assert semgrep_samples(project({".semgrep.yml": rules}), "").bad == (("no-eval", "eval(value, value)\n"),)


@pytest.mark.parametrize(
    ("files", "path", "bad"),
    [
        ({"ruff.toml": "", "src/a.py": "import os\n"}, "src/b.py", "import os\n"),
        ({"ruff.toml": "lint.select = ['B']", "a.py": ""}, "b.py", "def f(a=[]): ...\n"),
        ({"ruff.toml": "lint.select = ['F', 'INP', 'D1']", "p/a.py": ""}, "p/b.py", "import os\n"),
        ({"it's here/ruff.toml": "", "it's here/a.py": ""}, "it's here/b.py", "import os\n"),
        ({"pyproject.toml": "[tool.mypy]\nstrict = true\nfiles = ['p']", "p/a.py": ""}, "p/b.py", "def f(a): ...\n"),
    ],
)
def test_a_real_linter_is_proven_and_then_blocks(empty, files, path, bad):
    assert "prove HYG-005" in note(empty.start(files).run("init"))
    tested = empty.run("pack", "test")
    assert (tested.verdict, tested.json["unproven"]) == (ACCEPTED, [])
    assert empty.land().run("standards", "promote", "RFC-001").verdict == ACCEPTED
    assert empty.land().commit({path: bad}).check().verdict == refused("rule-failed")


def assert_a_trial(repo, why):
    ran = repo.run("init")
    assert (ran.verdict, repo.run("pack", "test").verdict) == (ACCEPTED, ACCEPTED)
    assert why in note(ran)
    assert "status: trial" in repo.read(RULE)
    assert "```" not in repo.read(RULE)


def test_a_linter_that_catches_no_example_stays_a_trial(empty):
    assert_a_trial(empty.start({"ruff.toml": "lint.select = ['W605']"}), "caught none")


def test_a_broken_configuration_stays_a_trial(empty):
    assert_a_trial(empty.start({"ruff.toml": "no-such-key = 1"}), "gate `ruff`")


def test_a_missing_tool_stays_a_trial(empty, monkeypatch):
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if not os.path.exists(f"{folder}/ruff")]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    assert str(BIN) not in folders
    assert_a_trial(empty.start({"ruff.toml": ""}), "installed")


def test_a_slow_tool_stays_a_trial(empty, monkeypatch):
    monkeypatch.setattr(proving, "SECONDS", 1)
    empty.start({"ruff.toml": "", ".gitignore": ".venv\n"}).write({".venv/bin/ruff": "#!/bin/sh\nexec sleep 60\n"})
    assert_a_trial(empty, "timed out")
    assert "timeout" not in empty.read("standards/pack.toml")


def test_a_linter_that_cannot_check_the_repository_stays_a_trial(empty):
    ran = empty.start({"mypy.ini": "[mypy]", "a/same.py": "", "b/same.py": ""}).run("init")
    assert "cannot check the repository" in note(ran)
    assert ("status: trial" in empty.read(RULE), empty.run("pack", "test").verdict) == (True, ACCEPTED)


def test_eslints_rule_leaves_out_an_ending_that_it_has_no_configuration_for(empty):
    eslint = f"""#!{sys.executable}
import json, os, sys
ignored = [{{"severity": 1, "message": "File ignored because no matching configuration was supplied."}}]
paths = [os.path.abspath(word) for word in sys.argv[1:] if os.path.isfile(word)]
print(json.dumps([{{"filePath": path, "messages": ignored * path.endswith(".vue")}} for path in paths]))
"""
    empty.start({"eslint.config.js": "", "a.ts": "", "b.vue": "", ".gitignore": "node_modules\n"})
    ran = empty.write({"node_modules/.bin/eslint": eslint}).run("init")
    assert ('}", "!*.vue"]' in empty.read(RULE), ran.json["rules"][-1]["error"]) == (True, None)


HOOK = "repos:\n- repo: https://example.com/astral-sh/ruff-pre-commit\n  rev: "


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        ("uv.lock", '[[package]]\nname = "ruff"\nversion = "0.5.1"\n', "0.5.1"),
        ("poetry.lock", '[[package]]\nname = "ruff"\nversion = "1; touch x"\n', None),
        ("requirements/dev.txt", "ruff-lsp==9\nruff==0.5.1 \\\n", "0.5.1"),
        ("dev-requirements.txt", "ruff==0.5.*\n", None),
        ("requirements.txt", "ruff==1$(touch x)\n", None),
        ("pyproject.toml", '# "ruff==1"\ndev = ["a", "ruff==0.5.1"]', "0.5.1"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nruff = "0.5.1"', "0.5.1"),
        (".pre-commit-config.yaml", f"{HOOK}v0.5.1", "0.5.1"),
        (".pre-commit-config.yaml", f"{HOOK}abc123  # frozen: v0.5.1", "0.5.1"),
        (".pre-commit-config.yaml", "[", None),
    ],
)
def test_pins(path, text, version):
    assert pinned(project({path: text}), "below", "ruff") == version


def commands(files):
    """As each service's YAML gives them."""
    installs = installs_for(linters(files), project(files))
    github = yaml.safe_load(workflows.github("source", "main", installs))["jobs"]["flightrules"]["steps"]
    gitlab = yaml.safe_load(workflows.gitlab("source", installs))["flightrules"]["script"]
    runs = [step["run"] for step in github if "run" in step][1:-1]
    assert set(installs.commands) <= set(runs) & set(gitlab)
    return runs


@pytest.mark.parametrize(
    ("lock", "text", "manager", "words"),
    [
        ("package-lock.json", "", None, "npm ci --ignore-scripts"),
        ("pnpm-lock.yaml", "lockfileVersion: '6.0'", "pnpm@1; x", "pnpm@8 install --frozen-lockfile --ignore-scripts"),
        ("pnpm-lock.yaml", "", "pnpm@9.1.0+sha512.ab", "pnpm@9.1.0 install"),
        ("yarn.lock", "", None, "yarn@1 install --frozen-lockfile --ignore-scripts"),
        ("yarn.lock", "__metadata:\n", "yarn@4.5.0", "@4.5.0 yarn install --immutable --mode skip-build"),
        ("bun.lock", "", None, 'bun" install --frozen-lockfile --ignore-scripts'),
    ],
)
def test_ci_installs_once_by_the_nearest_lock_file(lock, text, manager, words):
    files = {"web/a/eslint.config.js": "", "web/a/tsconfig.json": "{}", "package-lock.json": "", f"web/{lock}": text}
    (command,) = commands(files | {"web/package.json": json.dumps({"packageManager": manager})})
    assert command.startswith("(cd ./web && ")
    assert words in command


def test_a_folders_name_stays_text_in_the_workflow():
    folder = "a: b #'\"; $(c) é"
    (command,) = commands({f"{folder}/eslint.config.js": "", f"{folder}/package-lock.json": ""})
    assert shlex.split(command)[:3] == ["(cd", f"./{folder}", "&&"]


def test_go_and_rust_have_steps():
    go, rust = commands({".golangci.yml": "", "go.mod": "", "core/Cargo.toml": ""})
    assert (go.split()[:2], rust) == (["go", "install"], "(cd ./core && rustup component add clippy)")


def test_init_writes_the_pinned_version_and_says_what_ci_lacks(empty):
    files = {"ruff.toml": "", "requirements.txt": "ruff==0.5.1\n", ".github/CODEOWNERS": ""}
    ran = empty.start(files | {".golangci.yml": "", ".gitlab-ci.yml": ""}).run("init")
    assert "--only-binary :all: ruff==0.5.1" in empty.read(WORKFLOW)
    assert any("that install golangci-lint" in note for note in ran.json["notes"])


def test_each_language_of_the_project_gets_rules_with_examples_that_hold(empty):
    sources = {f"src/a.{ending}": "" for ending in ("py", "ts", "go", "rs", "java", "rb", "php")}
    assert empty.commit(sources | {"web/vendor/a.js": "eval(a)"}).run("init").rule("JS-002")["findings"] == []
    ran = empty.run("pack", "test")
    assert ran.verdict == ACCEPTED
    offered = [(one["rule"], one["verdict"]) for one in ran.json["scenarios"] if not one["rule"].startswith("HYG")]
    assert len({rule.partition("-")[0] for rule, _ in offered}) == 7
    assert sorted(offered) == sorted({(rule, verdict) for rule, _ in offered for verdict in ("PASSED", "REFUSED")})
    assert empty.commit().run("standards", "lint").warnings == []
    assert empty.write({"src/a.py": "breakpoint()"}).check().rule("PY-001")["disposition"] == "advisory"


def test_a_language_that_is_only_vendored_gets_no_rule(empty):
    assert empty.commit({"vendor/a.go": "", "a.min.js": ""}).run("init").ids == [f"HYG-00{n}" for n in range(1, 5)]
