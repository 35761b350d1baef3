"""Presets, with the real ruff and mypy. `make presets` does the same for the other tools."""

import json
import os
import re
import shutil

import pytest

from flightrules.model.presets import PRESETS
from tests.support import ACCEPTED, BIN, BLOCKED, CONTRACT, TOML, UNCHECKED, load, rule_path, rule_text

OLD = {"ruff": "print(missing, 1)\n", "mypy": "len(1, 2)\n"}
REFORMATTED = {"ruff": "print(\n    missing,\n    1,\n)\n", "mypy": "len(\n    1,\n    2,\n)\n"}
NEW = {"ruff": "print(unknown)", "mypy": 'y: int = "a"'}
COMMENT = {"ruff": "  # noqa", "mypy": "  # type: ignore"}
STRICT = {"ruff": '[tool.ruff.lint]\nselect = ["F"]\n', "mypy": "[tool.mypy]\npretty = true\n"}
WEAK = {"ruff": "[tool.ruff.lint]\nselect = []\n", "mypy": "[tool.mypy]\nignore_errors = true\n"}

each_tool = pytest.mark.parametrize("tool", ["ruff", "mypy"])


def gate(**keys):
    return '\n[[gate]]\nname = "g"\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def with_preset(repo, tool, files=None, scope="[src]", **keys):
    pack = {TOML: CONTRACT + gate(preset=tool, **keys), rule_path(): rule_text(checker="gate:g", when_paths=scope)}
    return repo.start(pack | {"src/app.py": OLD[tool], "pyproject.toml": STRICT[tool]} | (files or {}))


@each_tool
def test_an_old_error_passes_and_so_does_its_reformat(repo, tool):
    ran = with_preset(repo, tool).commit({"src/app.py": "x = 1\n" + REFORMATTED[tool]}).check()
    assert (ran.verdict, ran.rule()["disposition"], ran.rule()["oldFindings"] > 0) == (ACCEPTED, "passed", True)
    assert repo.git("status", "--porcelain", "--ignored") == ""


@each_tool
@pytest.mark.parametrize("trick", ["none", "comment", "configuration"])
def test_a_new_error_fails_whatever_the_change_does_about_it(repo, tool, trick):
    change = {"src/app.py": OLD[tool] + NEW[tool] + COMMENT[tool] * (trick == "comment") + "\n"}
    if trick == "configuration":
        change |= {
            "pyproject.toml": WEAK[tool],
            "src/ruff.toml": "lint.select = []",
            "mypy.ini": "[mypy]\nignore_errors = 1",
        }
    ran = with_preset(repo, tool).commit(change).check()
    assert (ran.verdict, ran.places()) == (BLOCKED, [("src/app.py", 2)])


@each_tool
def test_a_missing_tool_is_not_evaluated(repo, tool, tmp_path, monkeypatch):
    with_preset(repo, tool).commit({"src/b.py": ""})
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert repo.check().verdict == UNCHECKED


@each_tool
def test_a_file_that_does_not_parse_is_not_excused(repo, tool):
    assert with_preset(repo, tool, ignoreCodes=["*"]).commit({"src/b.py": "def f(:\n"}).check().verdict == UNCHECKED


def test_a_note_of_mypys_refuses_nothing(repo):
    with_preset(repo, "mypy").commit({"src/app.py": "def f():\n    x: int = 1\n"})
    assert repo.check().verdict == ACCEPTED


@pytest.mark.parametrize("comment", ["// @ts-noCheck", "/* why\n @ts-ignore */", "{/** @ts-expect-error */}"])
def test_each_spelling_of_a_comment_that_tsc_heeds_is_known(comment):
    assert re.search(PRESETS["tsc"].suppression, comment, re.MULTILINE)


def test_an_old_error_of_tscs_stays_old_when_the_type_that_it_quotes_grows(repo):
    error = "src/a.ts(2,1): error TS2339: Not on '$(head -1 src/a.ts)'."
    tsc = f'#!/bin/sh\necho "$PWD/src/a.ts\n{error}\nCheck time: 1s"\n'
    files = {"src/a.ts": "{ a: 1; }\no.nope;\n", "standards/checks/tsc": tsc}
    contract = CONTRACT + gate(preset="tsc", command="standards/checks/tsc")
    repo.start(files | {TOML: contract, rule_path(): rule_text(checker="gate:g")})
    ran = repo.edit("src/a.ts", "a: 1;", "a: 1; b: 2;").check()
    assert (ran.verdict, ran.rule()["oldFindings"]) == (ACCEPTED, 1)


def test_a_stub_beside_a_module_hides_only_that_module_from_mypy(repo):
    with_preset(repo, "mypy", {"src/b.py": "x = 1\n", "src/b.pyi": "x: int\n"})
    assert repo.commit({"src/c.py": "z = 1\n"}).check().verdict == ACCEPTED
    assert "did not read src/b.py" in repo.commit({"src/b.py": NEW["mypy"]}).check().rule()["reason"]


@pytest.mark.parametrize(
    "text",
    [" [mypy]\n ignore_errors = 1\n", "[a]\r[mypy]\rignore_errors = 1\r", "[mypy]\n[DEFAULT]\nignore_errors = 1\n"],
)
def test_a_section_of_an_ini_file_is_found_wherever_the_tool_finds_it(repo, text):
    with_preset(repo, "mypy", {"pyproject.toml": "", "setup.cfg": "[metadata]\nname = a\n"})
    assert repo.commit({"setup.cfg": text, "src/b.py": NEW["mypy"]}).check().verdict == BLOCKED


def test_golangci_lint_is_not_run_where_it_would_drop_its_findings(repo, tmp_path, monkeypatch):
    (tmp_path / "go").write_text(f"#!/bin/sh\necho {str(repo.root)[:-1]}\n")
    os.chmod(tmp_path / "go", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    repo.start({TOML: CONTRACT + gate(preset="golangci-lint"), rule_path(): rule_text(checker="gate:g")})
    ran = repo.commit({"src/a.go": ""}).check()
    assert (ran.verdict, "GOCACHE hides this folder" in ran.rule()["output"]) == (UNCHECKED, True)


def test_a_caller_that_breaks_in_an_untouched_file_is_caught(repo):
    with_preset(repo, "mypy", {"src/lib.py": "def f(a: int) -> None: ...\n", "src/use.py": "import lib\nlib.f(1)\n"})
    assert repo.edit("src/lib.py", "int", "str").check().places() == [("src/use.py", 2)]


def test_what_a_configuration_extends_is_the_bases_too(repo):
    with_preset(
        repo, "ruff", {"ruff.toml": 'extend = "lint/shared.toml"\n', "lint/shared.toml": 'lint.select = ["F"]\n'}
    )
    assert repo.commit({"lint/shared.toml": "lint.select = []\n", "src/b.py": NEW["ruff"]}).check().verdict == BLOCKED


def test_the_base_may_allow_suppressions_which_are_then_listed(repo):
    with_preset(repo, "ruff", suppressions="allow").commit({"src/b.py": NEW["ruff"] + COMMENT["ruff"]})
    ran = repo.text("check")
    assert (ran.status, "src/b.py:1 adds a suppression comment" in ran.out) == (0, True)


def notebook(*lines):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": list(lines)}
    return {"src/n.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)}


def test_a_notebook_is_checked_and_its_old_errors_stay_old(repo):
    with_preset(repo, "ruff", notebook(OLD["ruff"]))
    assert repo.commit(notebook("z = 0\n", OLD["ruff"])).check().verdict == ACCEPTED
    assert repo.commit(notebook(OLD["ruff"], NEW["ruff"])).check().places() == [("src/n.ipynb", None)]


def test_a_gate_runs_in_its_folder_with_the_tool_that_is_installed_there(repo):
    files = {"web/ruff.toml": 'lint.select = ["T20"]\n', "web/a.py": "print(1)\n", ".gitignore": ".venv\n"}
    with_preset(repo, "ruff", files, "[web]", dir="web", command="our-ruff")
    repo.write({"web/.venv/bin/our-ruff": f'#!/bin/sh\nexec {BIN}/ruff "$@"\n'})
    assert repo.commit({"web/a.py": "print(1)\nprint(2, 3)\n"}).check().places() == [("web/a.py", 2)]


def test_a_change_cannot_bring_its_own_tool(repo):
    ran = with_preset(repo, "ruff").commit({".venv/bin/ruff": "#!/bin/sh\necho []\n", "src/b.py": NEW["ruff"]}).check()
    assert ran.verdict == UNCHECKED


@pytest.mark.parametrize(("ci", "runs"), [("", [2, 1, 2]), ("true", [2, 2, 2])])
def test_the_bases_result_is_kept_outside_ci_until_the_tool_changes(repo, tmp_path, monkeypatch, ci, runs):
    log, version = tmp_path / "log", tmp_path / "version"
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec cat {version}\necho >> {log}\nexec {BIN}/ruff "$@"\n'
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ruff").write_text(script)
    os.chmod(tmp_path / "bin/ruff", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("CI", ci)
    with_preset(repo, "ruff").commit({"src/app.py": OLD["ruff"] + NEW["ruff"]})
    seen = []
    for number in "112":
        version.write_text(number)
        log.write_text("")
        assert repo.check().places() == [("src/app.py", 2)]
        seen.append(len(log.read_text()))
    assert seen == runs


@pytest.mark.parametrize(
    "keys", [{"preset": "ruf"}, {"preset": "ruff", "dir": "../x"}, {"command": "x", "args": ["a"]}, {}]
)
def test_a_declaration_that_cannot_work_is_refused(keys):
    assert not load({TOML: CONTRACT + gate(**keys)}).valid


@pytest.mark.parametrize(
    ("preset", "path", "passed", "withheld"),
    [
        (
            "golangci-lint",
            "src/a.go",
            {"GOPROXY": "off", "GOPRIVATE": "corp.invalid", "GOMODCACHE": "/modules"},
            {"GOFLAGS": "-tags=quiet", "GOENV": "/env", "CARGO_NET_OFFLINE": "true"},
        ),
        (
            "clippy",
            "src/a.rs",
            {"CARGO_NET_OFFLINE": "true", "CARGO_REGISTRIES_OURS_INDEX": "ssh://git@corp.invalid/index"},
            {"RUSTFLAGS": "-Awarnings", "CARGO_REGISTRIES_OURS_TOKEN": "t", "GOPROXY": "off"}
            | {"CARGO_HTTP_PROXY": "http://me:word@corp.invalid"},
        ),
    ],
)
def test_a_tool_learns_where_to_fetch_from_and_no_more(repo, tmp_path, monkeypatch, preset, path, passed, withheld):
    stand_ins, seen = tmp_path / "stand-ins", tmp_path / "seen"
    stand_ins.mkdir()
    failing = f"env > {seen}; echo 'cannot fetch' >&2; exit 3"
    for name, script in {"golangci-lint": failing, "cargo": failing, "go": "echo /no-cache"}.items():
        (stand_ins / name).write_text(f"#!/bin/sh\n{script}\n")
        (stand_ins / name).chmod(0o755)
    for name, value in (passed | withheld | {"PATH": f"{stand_ins}{os.pathsep}{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    repo.start({TOML: CONTRACT + gate(preset=preset), rule_path(): rule_text(checker="gate:g")}).commit({path: "\n"})
    assert repo.check().verdict == UNCHECKED
    environment = dict(line.partition("=")[::2] for line in seen.read_text().splitlines())
    assert passed.items() <= environment.items()
    assert not withheld.keys() & environment.keys()
    said = repo.text("check").out
    assert f"run `{PRESETS[preset].fetch_command}` first" in said
    assert ("CARGO_HTTP_PROXY holds a login" in said) == (preset == "clippy")
    assert "me:word" not in said
