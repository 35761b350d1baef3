import hashlib
import os

import pytest

from flightrules.pack import corpus
from flightrules.pack.ownership import OwnFiles
from tests.support import (
    ACCEPTED,
    CONTRACT,
    RFC_PATH,
    TOML,
    gate_table,
    load,
    refused,
    rfc_text,
    rule_path,
    rule_text,
    undecided,
)

PROMPT = '\n[[prompt]]\nname = "p"\nrole = "worker"\n'


def test_the_digest_is_the_one_that_kranz_gives(repo):
    """The value below is what kranz 0.4.3 printed for these files."""
    rule = rule_text(checker="gate:g", domains="[b, a]", task_classes="[Ops]", waivable="true")
    contract = CONTRACT + gate_table("sh check.sh", whenPaths=["z/", "a"]) + gate_table("true", name="unused")
    repo.write({TOML: contract, rule_path(): rule, RFC_PATH: rfc_text(effective_at="2026-09-01T02:00:00+02:00")})
    canonical = repo.text("standards", "manifest", "--canonical").out
    assert (
        hashlib.sha256(canonical.encode()).hexdigest()
        == repo.lint().json["digest"]
        == "81db2f4b3d19f59e4428bf2b1bdb9057c452418570e2658c651082c468f771a4"
    )


@pytest.mark.parametrize(
    ("text", "field", "line"),
    [
        (CONTRACT + "[[gates]]\n", "gates", 7),
        (CONTRACT + "[[evaluator]]\n", "evaluator", 7),
        (CONTRACT + "[gate]\n", "gate", 7),
        (CONTRACT.replace("4", '"4"'), "schema", 3),
        (CONTRACT.replace("4", "true"), "schema", 3),
        (CONTRACT.replace("4", "6"), "schema", 3),
        (CONTRACT.replace("4", "3"), "standards", 5),
        (CONTRACT.replace("rfcs", "../x"), "root", 6),
        (CONTRACT.replace("rfcs", "typo"), "root", None),
        (CONTRACT.replace('"acme"', "acme"), None, 2),
        (CONTRACT + gate_table(" "), "command", 10),
        (CONTRACT + gate_table("a\nb"), "command", 10),
        (CONTRACT + gate_table("a") + gate_table("b"), "name", 13),
        (CONTRACT + gate_table("a", name="env-sensitive"), "name", 9),
        (CONTRACT + gate_table("a", name="flightrules:lint"), "name", 9),
        (CONTRACT + gate_table("a", kind="model-judged"), "kind", 11),
        (CONTRACT + gate_table("a", whenPaths="src"), "whenPaths", 11),
        (CONTRACT + gate_table("a", ignoreCodes=["E1"]), "ignoreCodes", 11),
        (CONTRACT + gate_table("a", env=["A=1"]), "env", 11),
        (CONTRACT + PROMPT, "textFile", 8),
        (CONTRACT + PROMPT + 'textFile = "gone.md"\n', "textFile", None),
        (CONTRACT + '[[checklist]]\nname = "c"\nitems = []\n', "items", 9),
        (CONTRACT + '[[artefact_store]]\nname = "s"\n', "kind", 7),
        (CONTRACT + "[flightrules]\njudgeTimeoutSecs = 5\n", "judgeTimeoutSecs", 8),
    ],
)
def test_a_bad_contract_names_the_field_and_line(text, field, line):
    assert [(problem.file, problem.field, problem.line) for problem in load({TOML: text}).problems] == [
        (TOML, field, line)
    ]


def test_declarations_count_at_schema_2(repo):
    declared = (
        gate_table("sh standards/checks/x.sh") + PROMPT + 'text = "Hi"\n[[checklist]]\nname = "c"\nitems = ["x"]\n'
    )
    repo.write({TOML: '\ufeff[pack]\r\nname = "a"\r\nschema = 2\r\n' + declared, "standards/checks/x.sh": ""})
    answer = repo.run("pack", "lint").json
    assert answer["gates"][0]["ownFiles"] == ["standards/checks/x.sh"]
    assert (answer["prompts"][0]["role"], answer["checklists"][0]["items"]) == ("worker", ["x"])
    assert "never executed" in repo.text("pack", "lint").out


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "main/rules/README.md",
        "main/rules/.gitkeep",
        "main/rules/R-1.md~",
        "main/flow.svg",
        "main/notes.md",
    ],
)
def test_what_cannot_be_a_rule_is_passed_over(name):
    assert load({f"standards/rfcs/{name}": "# Notes\n"}).require().digest == load().pack.digest


@pytest.mark.parametrize(
    "name", ["x.md", "main/x.md", "main/rules/x.txt", "main/rules/x.MD", "main/rules/old/x.md", "a/b/rules/x.md"]
)
def test_a_rule_in_the_wrong_place_is_never_skipped(name):
    (problem,) = load({f"standards/rfcs/{name}": rule_text("X")}).problems
    assert (problem.code, problem.file) == ("misplaced-file", f"standards/rfcs/{name}")


def test_rfcs_and_rules_share_one_namespace():
    assert "duplicate-id" in [problem.code for problem in load({rule_path("x"): rule_text("RFC-1")}).problems]


@pytest.mark.parametrize(
    "path", [rule_path("link"), "standards/rfcs/linked", "standards/p.md", "standards/rfcs/main/a.png"]
)
def test_a_symlink_is_refused_on_disk_and_in_git(repo, tmp_path, path):
    (tmp_path / "outside").write_text(rule_text("X"))
    repo.write(
        {TOML: CONTRACT + PROMPT + 'textFile = "p.md"\n'} | ({} if path.endswith("p.md") else {"standards/p.md": "Hi"})
    )
    (repo.root / path).symlink_to(tmp_path / "outside")
    repo.commit()
    for ran in (repo.run("standards", "lint"), repo.run("standards", "manifest", "--ref", "HEAD")):
        assert (ran.status, ran.problem("not-regular-file")["file"]) == (1, path)


@pytest.mark.parametrize("folder", ["standards", "standards/rfcs"])
def test_a_symlink_on_the_way_is_refused(repo, folder):
    (repo.root / folder).rename(repo.root / "real")
    (repo.root / folder).symlink_to(repo.root / "real")
    repo.commit()
    for ran in (repo.lint(), repo.run("standards", "manifest", "--ref", "HEAD")):
        assert ran.problem("not-regular-file")["file"] == folder


@pytest.mark.parametrize("path", [rule_path("pipe"), TOML])
def test_a_fifo_is_refused_without_waiting(repo, path):
    (repo.root / path).unlink(missing_ok=True)
    os.mkfifo(repo.root / path)
    assert repo.spawn("standards", "lint", "--format", "json").problem("not-regular-file")["file"] == path


def test_an_oversized_file_is_refused_and_the_rest_is_still_read(repo):
    repo.commit(
        {
            rule_path("A"): rule_text("A", body="x" * 2**20),
            rule_path("Z"): "bad",
            "standards/rfcs/main/big.png": "x" * 2**21,
        }
    )
    for ran in (repo.run("standards", "lint"), repo.run("standards", "manifest", "--ref", "HEAD")):
        assert ran.verdict == refused("limit-exceeded", "bad-frontmatter")
        assert ran.problem("limit-exceeded")["file"] == rule_path("A")


def test_too_many_rules_are_refused_before_any_is_read():
    (problem,) = load({rule_path(str(number)): "" for number in range(corpus.MAX_RULES)}).problems
    assert (problem.code, problem.file) == ("limit-exceeded", "standards/rfcs")


def test_too_many_bytes_are_refused(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_TOTAL_BYTES", 100)
    assert [problem.code for problem in load().problems] == ["limit-exceeded"]


def test_a_pack_that_git_does_not_track_may_only_advise(empty, repo, tmp_path):
    os.rename(repo.root / "standards", tmp_path / "outside")
    ran = repo.run("standards", "lint", tmp_path / "outside")
    assert (ran.verdict, ran.problem("external-enforced")["file"]) == (
        refused("external-enforced"),
        f"{tmp_path}/outside/rfcs/main/rfc.md",
    )
    os.rename(tmp_path / "outside", repo.root / "untracked")
    assert repo.run("standards", "lint", "untracked").verdict == refused("external-enforced")
    repo.edit("untracked/rfcs/main/rfc.md", "enforced", "approved")
    assert repo.run("standards", "lint", "untracked").verdict == ACCEPTED


def test_the_pack_is_found_by_configuration_then_by_place(repo):
    repo.git("mv", "standards", "policy")
    assert repo.run("standards", "lint").verdict == undecided("no-pack")
    repo.write({".kranz/config.json": '{"packDir": "./policy/", "other": 1}'})
    assert repo.lint().json["pack"]["dir"] == "policy"
    assert repo.lint().verdict == ACCEPTED
    repo.write({".kranz/config.json": "{"})
    assert repo.lint().verdict == refused("bad-config")
    repo.write({".kranz/config.json": None}).git("mv", "policy/pack.toml", "policy/rfcs", ".")
    assert (repo.lint().verdict, repo.lint().json["pack"]["dir"]) == (ACCEPTED, ".")


def test_a_folder_that_is_a_pack_on_neither_side_cannot_be_decided(repo):
    assert repo.lint("src").verdict == undecided("no-pack")


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("./tools/a.sh --strict src/b.py", ["tools/a.sh"]),
        ("! FOO=1 env bash -eu tools/a.sh src/b.py", ["tools/a.sh"]),
        ("cd tools && python3 -u c.py | sh a.sh", ["tools/a.sh", "tools/c.py"]),
        ("uv run python tools/c.py", ["tools/c.py"]),
        ("sh -c 'tools/a.sh src/b.py'", ["tools/a.sh"]),
        ('sh "$FLIGHTRULES_PACK_DIR/x.sh"', ["standards/x.sh"]),
        ("python -m pytest src/b.py", []),
        ("python -W error -m pytest src/b.py", []),
        ("uv run ruff check src/b.py", []),
        ("node --test src", []),
        ('"$PWD/tools/a.sh"', ["tools/a.sh"]),
        (". tools/a.sh", ["tools/a.sh"]),
        ("python3 -W ignore -X utf8 tools/c.py", ["tools/c.py"]),
        ("python3 <tools/c.py", ["tools/c.py"]),
        ("bash -euo pipefail -O globstar tools/a.sh", ["tools/a.sh"]),
        ("timeout -k 5s -s KILL 60 env -u FOO tools/c.py", ["tools/c.py"]),
        ("uv run --with ruff python tools/c.py", ["tools/c.py"]),
        ("node --require ./tools/a.sh tools/c.py", ["tools/a.sh", "tools/c.py"]),
        ("python3 -I -O tools/c.py", ["tools/c.py"]),
        ("python3 tools", ["tools/Makefile", "tools/a.sh", "tools/c.py"]),
        ("/usr/bin/env bash -r tools/a.sh>/dev/null 2>&1", ["tools/a.sh"]),
        ("./tools/a.sh>src/b.py", ["tools/a.sh"]),
        ("(cd src && true) && ./tools/a.sh", ["tools/a.sh"]),
        ("cd tools; uv run c.py", ["tools/c.py"]),
        ("npm run -s lint -- -f unix", ["package.json"]),
        ("make -Ctools", ["tools/Makefile"]),
        ("make -sf tools/Makefile", ["tools/Makefile"]),
        ("grep -r x src", []),
        ("make lint", ["GNUmakefile", "Makefile"]),
        ("make -C tools lint", ["tools/Makefile"]),
        ("npm run lint", ["package.json"]),
    ],
)
def test_a_gate_owns_what_it_runs(command, own):
    pack = load({TOML: CONTRACT + gate_table(command)}).require()
    files = [
        "tools/a.sh",
        "tools/c.py",
        "tools/Makefile",
        "src/b.py",
        "standards/x.sh",
        "Makefile",
        "GNUmakefile",
        "package.json",
    ]
    assert OwnFiles(pack, pack.gates["g"]).among(files) == own
