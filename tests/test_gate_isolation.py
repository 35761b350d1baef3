"""A change cannot alter a gate through its scripts, and the run on the base sees only the base."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ACCEPTED, BLOCKED, TOML, make_key, refused

SCRIPT = "! git grep -n eval -- src\n"
BAD = {"src/app.py": "eval(x)\n"}


@pytest.mark.parametrize(
    "command",
    [
        'S=tools/c.sh; sh "$S"',
        'for f in tools/*.sh; do sh "$f" || exit 1; done',
        "cat tools/c.sh | sh",
        "cat tools/c.sh | sh && test -e src/app.py",
    ],
)
def test_a_script_cannot_be_emptied_however_it_is_run(repo, command):
    repo.with_gate(command, {"tools/c.sh": SCRIPT})
    assert repo.commit({"tools/c.sh": "", "src/b.py": "fine\n"}).check().verdict == ACCEPTED
    ran = repo.commit(BAD).check()
    assert (ran.verdict, "the base's tools/c.sh" in " ".join(ran.rule()["notes"])) == (BLOCKED, True)


def test_a_named_file_is_still_checked_and_can_be_mended(repo):
    repo.with_gate("! grep -n eval src/app.py", BAD)
    assert repo.commit({"src/app.py": "mended\n", "src/b.py": ""}).check().verdict == ACCEPTED
    assert repo.land().commit(BAD).check().verdict == BLOCKED


@pytest.mark.parametrize("output", ["exit", "lines"])
def test_a_gates_script_is_checked_like_any_other_file(repo, output):
    script = "! git grep -n 'ev[a]l' -- src\n"
    repo.with_gate("sh src/lint.sh", {"src/lint.sh": script}, output=output)
    assert repo.commit({"src/lint.sh": script + "# fine\n"}).check().rule()["disposition"] == "passed"
    ran = repo.commit({"src/lint.sh": script + "eval x\n"}).check()
    assert (ran.rule()["disposition"], ran.places()) == ("failed", [("src/lint.sh", 2)] * (output == "lines"))


def test_the_base_does_not_see_the_change_through_a_workspace_link(repo):
    command = "! grep -q eval node_modules/lib/app.py || echo 'src/caller.py:1: broken'"
    repo.with_gate(
        command, {".gitignore": "node_modules\n", "src/caller.py": "f()\n"}, output="lines", borrow=["node_modules"]
    )
    (repo.root / "node_modules").mkdir()
    (repo.root / "node_modules/lib").symlink_to("../src")
    assert repo.commit(BAD).check().places() == [("src/caller.py", 1)]


@pytest.mark.parametrize("borrowed", [True, False])
def test_the_base_does_not_see_the_change_through_an_editable_install(repo, tmp_path, monkeypatch, borrowed):
    environment = repo.root / ".venv" if borrowed else tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/*/site-packages")) / "project.pth").write_text(f"{repo.root}/src\n")
    monkeypatch.setenv("PATH", f"{environment}/bin", prepend=":")
    command = """python -B -c 'import app; print("src/caller.py:1: broken" * (app.x != 1))'"""
    files = {".gitignore": ".venv\n", "src/caller.py": "f()\n"}
    repo.with_gate(command, files, output="lines", borrow=[".venv"] * borrowed)
    assert repo.commit({"src/app.py": "x = 2\n"}).check().places() == [("src/caller.py", 1)]


def test_the_base_does_not_write_into_a_borrowed_folder(repo):
    command = "git grep -n eval -- src > target/out; cat target/out"
    repo.with_gate(command, {".gitignore": "target\n", "target/out": ""}, output="lines", borrow=["target"])
    assert (repo.commit(BAD).check().verdict, repo.read("target/out")) == (BLOCKED, "src/app.py:1:eval(x)\n")


def test_a_kept_scratch_tree_keeps_nothing_that_a_gate_did_there(repo):
    command = (
        "! git grep -n eval -- src && test ! -e left; s=$?; echo eval > src/app.py; touch left; git add -A; exit $s"
    )
    repo.with_gate(command).write({"src/new.py": "untracked\n"})
    assert [repo.check().verdict for _ in range(3)] == [ACCEPTED] * 3


@pytest.mark.parametrize("seed", range(4))
def test_a_kept_scratch_tree_is_the_same_as_a_fresh_one(repo, monkeypatch, seed):
    chance = random.Random(seed)
    listing = "find src ! -type d | sort | while read f; do ls -l $f | cut -c1-4; echo $f; cat $f; done > $HOME/seen"
    litter = "for f in src/*; do echo litter >> $f; done; chmod +x src/a; rm -rf src/b; mkdir src/c; touch src/c/d"
    repo.with_gate(f"({listing}; {litter}) 2>/dev/null; true")
    for step in range(5):
        place = repo.root / "src" / chance.choice("abc")
        subprocess.run(["rm", "-rf", place], check=True)
        if (kind := chance.choice(["file", "script", "folder", "link", "nothing"])) == "link":
            place.symlink_to("app.py")
        elif kind != "nothing":
            repo.write({place / "d" if kind == "folder" else place: "#!" * (kind == "script") + f"{step}\n"})
        if chance.random() < 0.5:
            repo.commit()
        repo.write({f"src/untracked{step}": ""})
        seen = []
        for ci in ("", "true"):
            monkeypatch.setenv("CI", ci)
            assert repo.check().verdict == ACCEPTED
            seen.append((Path.home() / "seen").read_text())
        assert seen[0] == seen[1]
        assert f"src/untracked{step}" in seen[0]


def test_a_partial_clone_fetches_what_a_scratch_tree_needs(repo):
    repo.with_gate(SCRIPT.strip(), {"src/old.py": "eval(a)\n", "gone": "only on the base\n"}, output="lines")
    repo.commit({"gone": None, "src/app.py": "y = 2\n"}).git("config", "uploadpack.allowFilter", "true")
    ran = repo.clone("partial", "--filter=blob:none").check("--against", "origin/main")
    assert (ran.verdict, ran.rule()["oldFindings"]) == (ACCEPTED, 1)


def test_what_finds_a_toolchain_is_passed_on(repo, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", "here")
    assert repo.with_gate('test "$RUSTUP_HOME" = here').commit(BAD).check().verdict == ACCEPTED


def test_a_longer_timeout_needs_no_new_revision(repo):
    repo.with_gate("true", timeoutSecs=60).edit(TOML, "= 60", "= 90")
    assert repo.commit().lint().verdict == ACCEPTED


def manifest(lint="true", **others):
    return json.dumps({"scripts": {"lint": lint}} | others)


def test_only_the_trusted_section_of_a_file_is_the_bases(repo):
    command = "grep -q bumped package.json && ! grep -q weakened package.json"
    repo.with_gate(
        command.replace("package", "pack''age"), {"package.json": manifest()}, trustedPaths=["package.json#scripts"]
    )
    ran = repo.commit({"package.json": manifest(version="bumped"), "src/b.py": ""}).check()
    assert (ran.verdict, ran.json["changes"]) == (ACCEPTED, [])
    ran = repo.commit({"package.json": manifest("weakened", version="bumped")}).check()
    assert (ran.rule()["disposition"], len(ran.json["changes"])) == ("passed", 1)


def test_a_dependency_bump_is_no_drift(repo):
    repo.with_gate("true", {"package.json": manifest()}, trustedPaths=["package.json#scripts"])
    assert repo.run("plan", "approve", "plan.json", "--touch", "src").json["pin"]["gates"][0]["filesVersion"] == 3
    assert (
        repo.move_main({"package.json": manifest(version="2")}).run("plan", "verify", "plan.json").verdict == ACCEPTED
    )
    ran = repo.move_main({"package.json": manifest("other")}).run("plan", "verify", "plan.json")
    assert ran.verdict == refused("standards.drifted")


@pytest.fixture
def contested(repo, tmp_path):
    """A change that is right only under its own configuration."""
    key, approver = make_key(tmp_path, "lead")
    files = {
        "standards/approvers": approver,
        "banned": "eval\n",
        "standards/checks/c.sh": "! git grep -nf banned -- src\n",
    }
    repo.with_gate("sh standards/checks/c.sh", files, output="lines", trustedPaths=["banned"])
    repo.commit(BAD | {"banned": "exec\n"})
    return lambda *more: repo.run(
        "standards", "attest", "--gate", "g", "--reason", "Agreed", "--yes", *more or ("--key", key)
    )


def test_an_approver_can_accept_a_changes_configuration(repo, contested):
    assert "standards attest --gate g" in repo.check().rule()["notes"][0]
    assert contested().verdict == ACCEPTED
    ran = repo.check()
    assert (ran.verdict, "lead@example.com accepted" in ran.rule()["notes"][0]) == (ACCEPTED, True)
    assert repo.write({"src/b.py": "exec(x)\n"}).check().places() == [("src/b.py", 1)]


@pytest.mark.parametrize("edit", [{"banned": "nothing\n"}, {"standards/checks/c.sh": ""}])
def test_it_binds_the_exact_files(repo, contested, edit):
    contested()
    ran = repo.write(edit).check()
    assert (ran.rule()["disposition"], ran.warnings) == ("failed", ["decision-stale"])


def test_it_is_spent_once_it_lands(repo, contested):
    path = contested().json["decision"]["file"]
    repo.land().commit({"banned": "eval\n"}).land()
    change = {
        "banned": "exec\n",
        "src/b.py": "eval(y)\n",
        path: None,
        path.replace(".json", "-2.json"): repo.read(path),
    }
    assert repo.commit(change).check().rule()["disposition"] == "failed"


def test_it_is_always_signed(repo, contested):
    repo.move_main({TOML: repo.read(TOML) + "[flightrules]\nunsignedDecisions = true\n"})
    assert contested("--at", "2027-01-01").errors == ["cannot-sign"]
    path = contested().json["decision"]["file"]
    unsigned = {key: value for key, value in json.loads(repo.read(path)).items() if key != "signature"}
    assert repo.write({path: json.dumps(unsigned)}).check().verdict == refused("decision-invalid", "rule-failed")
