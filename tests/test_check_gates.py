import json
import os
import signal
import subprocess
import time

import pytest

from flightrules.checkers import process
from flightrules.checkers.gate import invocation
from tests.support import (
    ACCEPTED,
    BIN,
    BLOCKED,
    CONTRACT,
    TOML,
    UNCHECKED,
    gate_table,
    is_running,
    rule_path,
    rule_text,
)

GREP = "! git grep -n eval -- src"
# Reports each word that starts with a capital and a digit as a finding with that code.
LINTER = r"""#!/bin/sh
echo run >> "$HOME/runs"
! grep -rnoE '[A-Z][0-9]+' src | sed -E 's/:([A-Z][0-9]+)$/:1: \1 found/' | grep .
"""


def runs():
    with open(os.path.expanduser("~/runs")) as file:
        return len(file.readlines())


@pytest.fixture
def linted(repo):
    rules = {
        rule_path("W"): rule_text("W", checker="gate:g", codes="[W*]"),
        "standards/checks/lint": LINTER,
        "src/old": "E1\n",
    }
    return repo.with_gate("standards/checks/lint", rules, {"codes": "[E1]"}, output="lines", ignoreCodes=["I1"])


def test_an_exit_code_passes_or_fails_as_a_whole(repo):
    repo.with_gate("echo why; test ! -e src/bad")
    assert repo.write({"src/good": ""}).check().rule()["disposition"] == "passed"
    ran = repo.write({"src/bad": ""}).check()
    assert (ran.verdict, ran.rule()["output"]) == (BLOCKED, "why")


def test_a_gate_runs_only_when_its_rule_applies(repo):
    assert repo.with_gate("false").write({"README.md": "new"}).check().verdict == ACCEPTED


def test_a_gate_that_no_rule_names_is_advice_by_its_own_paths(repo):
    repo.start({TOML: CONTRACT + gate_table("false", whenPaths=["docs"])})
    assert repo.write({"src/b": ""}).check().json["gates"] == []
    ran = repo.write({"docs/b": ""}).check()
    assert (ran.verdict, [(gate["id"], gate["disposition"]) for gate in ran.json["gates"]]) == (
        ACCEPTED,
        [("g", "advisory")],
    )


def test_the_environment_is_cleared(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    monkeypatch.setenv("WANTED", "2")
    repo.with_gate(f'env > {tmp_path}/env; cat - "$FLIGHTRULES_FILES" > {tmp_path}/files', env=["WANTED"]).commit(
        {"src/a b": "", "x": ""}
    )
    assert repo.check().verdict == ACCEPTED
    env = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
    assert ("SECRET" in env, env["WANTED"], env["PYTHONSAFEPATH"], env["PWD"]) == (False, "2", "1", str(repo.root))
    assert env["FLIGHTRULES_BASE"] == env["KRANZ_BASE_SHA"] == repo.git("rev-parse", "main")
    assert (env["FLIGHTRULES_PACK_DIR"], (tmp_path / "files").read_text()) == (f"{repo.root}/standards", "src/a b\0")


def test_files_are_passed_as_data_in_batches(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(invocation, "_BATCH_BYTES", 20)
    names = ["-rf", "$(touch pwned)", "a b", "c'd", "e"]
    repo.with_gate(f"printf '%s\\n' - >> {tmp_path}/seen", rule={"when_paths": None}, passFiles=True)
    assert repo.write(dict.fromkeys(names, "") | {"README.md": None}).check().verdict == ACCEPTED
    seen = (tmp_path / "seen").read_text().splitlines()
    assert (sorted(name for name in seen if name != "-"), seen.count("-") > 1) == (sorted(["./-rf", *names[1:]]), True)


def test_gates_run_in_parallel(repo, tmp_path):
    def waiting(mine, other):
        return gate_table(
            f"touch {tmp_path}/{mine}; until test -e {tmp_path}/{other}; do sleep 0.05; done", mine, timeoutSecs=20
        )

    rules = {rule_path(name): rule_text(name, checker=f"gate:{name}") for name in "ab"}
    assert (
        repo.start({TOML: CONTRACT + waiting("a", "b") + waiting("b", "a")} | rules)
        .commit({"src/b": ""})
        .check()
        .verdict
        == ACCEPTED
    )


@pytest.mark.parametrize(
    ("command", "options", "reason"),
    [
        ("sleep 30", {"timeoutSecs": 1}, "timed out after 1 s"),
        ("yes", {"output": "lines"}, "printed more than"),
        ("yes", {}, "printed more than"),
        ("no-such-tool", {}, "is it installed"),
        ("kill -9 $$", {}, "killed by signal 9"),
        ("exit 3", {"output": "lines"}, "no readable finding"),
        ("echo /etc/hosts:1: bad", {"output": "lines"}, "not a file of the tree"),
        ("echo src/nowhere.py:1: bad", {"output": "lines"}, "not a file of the tree"),
        ("true", {"output": "sarif"}, "not readable as sarif"),
        ('echo \'{"runs": [{"res\'', {"output": "sarif"}, "not readable as sarif"),
        ('echo \'{"runs": [{"results": [{"locations": [1]}]}]}\'', {"output": "sarif"}, "not readable as sarif"),
        ("echo '{}'", {"output": "eslint-json"}, "not readable as eslint-json"),
    ],
)
def test_a_gate_that_gives_no_verdict_is_not_a_pass(repo, monkeypatch, command, options, reason):
    monkeypatch.setattr(process, "MAX_PARSED_BYTES", 2**20)
    monkeypatch.setattr(process, "_MAX_IGNORED_BYTES", 2**20)
    ran = repo.with_gate(command, **options).commit({"src/b": ""}).check()
    assert ran.verdict == UNCHECKED
    assert reason in ran.rule()["reason"]


def test_one_run_of_a_linter_serves_every_rule(linted):
    ran = linted.commit({"src/new": "E1\nW5\nI1\n"}).check()
    assert (ran.places(), ran.places("W"), ran.rule()["oldFindings"]) == ([("src/new", 1)], [("src/new", 2)], 1)
    assert runs() == 2  # Once on the change, and once where it started.


def test_a_linters_old_findings_do_not_block(linted):
    linted.git("mv", "src/old", "src/renamed")
    assert linted.check().verdict == ACCEPTED


def test_a_new_finding_that_no_rule_claims_is_not_a_pass(linted):
    ran = linted.commit({"src/new": "X9\n"}).check()
    assert (ran.verdict, "X9" in ran.rule()["reason"]) == (UNCHECKED, True)
    assert linted.land().commit({"src/new": "fine\nX9\n"}).check().verdict == ACCEPTED


@pytest.mark.parametrize("ending", ["exit 2", "echo 'Traceback (most recent call last):' >&2; exit 1"])
def test_a_linter_that_stops_after_its_old_findings_is_not_a_pass(repo, ending):
    repo.with_gate(f"echo src/app.py:1: old; test -e src/b || exit 1; {ending}", output="lines")
    assert repo.commit({"src/b": ""}).check().verdict == UNCHECKED


@pytest.mark.parametrize("name", ["src/caf\u00e9.py", 'src/a "b".py', "src/app.py:1: x", "src/a\\b"])
@pytest.mark.parametrize("command", [GREP, "! grep -rn eval ./src"])
def test_a_finding_in_an_oddly_named_file_is_placed(repo, name, command):
    assert repo.with_gate(command, output="lines").commit({name: "\neval\n"}).check().places() == [(name, 2)]


def test_a_finding_in_a_file_that_git_ignores_does_not_count(repo):
    repo.with_gate("! grep -rn eval src", {".gitignore": "*.log\n"}, output="lines")
    assert repo.commit({"src/a.log": "eval", "src/b": ""}).check().verdict == ACCEPTED


def test_sarif_and_eslint_findings_count_even_when_suppressed(repo):
    location = {
        "physicalLocation": {"artifactLocation": {"uri": "a%20b", "uriBaseId": "SRC"}, "region": {"startLine": 1}}
    }
    result = {
        "ruleIndex": 0,
        "message": {"text": "no"},
        "locations": [location],
        "suppressions": [{"kind": "inSource"}],
    }
    run = {
        "tool": {"driver": {"rules": [{"id": "E1"}]}},
        "originalUriBaseIds": {"SRC": {"uri": "src/"}},
        "results": [result],
    }
    eslint = [
        {"filePath": "src/a b", "messages": [], "suppressedMessages": [{"ruleId": "E1", "line": 1, "message": "no"}]}
    ]
    for output, report, clean in (("sarif", {"runs": [run]}, {"runs": [{"results": []}]}), ("eslint-json", eslint, [])):
        repo.with_gate("cat report", {"report": json.dumps(clean)}, {"codes": "[E1]"}, output=output)
        assert repo.commit({"report": json.dumps(report), "src/a b": "code\n"}).check().places() == [("src/a b", 1)]


def test_a_scratch_tree_is_a_work_tree_of_exactly_the_judged_files(repo, tmp_path):
    script = f'git ls-files > {tmp_path}/index; git diff --name-only "$FLIGHTRULES_BASE" > {tmp_path}/diff'
    script += "; test -x run && .venv/tool"
    repo.with_gate(
        script, {".gitignore": ".venv/\n*.log\n", ".venv/tool": "#!/bin/sh\ntest ! -e x.log"}, borrow=[".venv"]
    )
    before = repo.write({"src/new": "", "run": "#!/bin/sh", "README.md": None, "x.log": ""}).snapshot()
    assert (repo.check().verdict, repo.snapshot()) == (ACCEPTED, before)
    assert (tmp_path / "diff").read_text().split() == ["README.md", "run", "src/new"]
    assert {"src/new", "src/app.py"} <= set((tmp_path / "index").read_text().split())


def test_own_files_are_the_live_bases(repo):
    repo.with_gate("sh tools/check.sh", {"tools/check.sh": "true"}).commit({"src/b": ""})
    assert repo.move_main({"tools/check.sh": "false"}).check().verdict == BLOCKED


def test_one_gates_own_file_is_still_checked_by_another(repo):
    contract = (
        CONTRACT + gate_table("! git grep -n eval -- tools", output="lines") + gate_table("sh tools/a.sh", "other")
    )
    repo.start({TOML: contract, rule_path(): rule_text(checker="gate:g", when_paths="[tools]"), "tools/a.sh": "true\n"})
    assert repo.commit({"tools/a.sh": "eval true\n"}).check().places() == [("tools/a.sh", 1)]


@pytest.mark.parametrize(
    ("command", "repair"),
    [
        ("sh standards/checks/x", {"standards/checks/x": "true"}),
        (
            "sh tools/gone.sh",
            {
                TOML: CONTRACT + gate_table("sh standards/checks/new.sh"),
                "standards/checks/new.sh": "",
                rule_path(): rule_text(checker="gate:g", when_paths=None, revision=2),
            },
        ),
        ("./standards/checks/missing", {"standards/checks/missing": "#!/bin/sh\n"}),
        (
            "no-such-tool",
            {
                TOML: CONTRACT + gate_table("true"),
                rule_path(): rule_text(checker="gate:g", when_paths=None, revision=2),
            },
        ),
    ],
)
def test_a_change_that_only_repairs_a_gate_is_not_refused(repo, command, repair):
    repo.with_gate(command, {"standards/checks/x": "exit 1"}, {"when_paths": None}).commit(repair)
    assert (repo.check().verdict, "on the base too" in repo.check().rule()["notes"][0]) == (ACCEPTED, True)
    assert repo.commit({"src/b": ""}).check().status == 1


def test_a_policy_change_that_breaks_a_working_gate_is_refused(repo):
    repo.with_gate("test ! -e standards/approvers", rule={"when_paths": None})
    assert repo.commit({"standards/approvers": ""}).check().verdict == BLOCKED


def test_the_changes_own_gates_get_no_secret_that_the_base_withholds(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    rule = rule_text("N", checker="gate:g", status="trial", body="```good path=src/a\n```\n")
    repo.commit(
        {
            TOML: CONTRACT + gate_table(f'echo "[$SECRET]" >> {tmp_path}/seen', env=["SECRET"]),
            rule_path("N"): rule,
            "src/b": "",
        }
    )
    repo.check("--preview")
    assert (tmp_path / "seen").read_text().split() == ["[]", "[]"]


@pytest.mark.parametrize("child", ["sleep 60", "timeout 60 sleep 60"])
def test_a_child_left_in_the_background_is_ended(repo, tmp_path, child):
    assert (
        repo.with_gate(f"{child} & echo $! > {tmp_path}/pid; sleep 0.1").commit({"src/b": ""}).check().verdict
        == ACCEPTED
    )
    assert not is_running(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing_behind(repo, tmp_path, number):
    pid = tmp_path / "pid"
    before = (
        repo.with_gate(f"sleep 60 & echo $! > {pid}.new; mv {pid}.new {pid}; wait")
        .write({"src/untracked": ""})
        .snapshot()
    )
    with subprocess.Popen(
        [BIN / "flightrules", "check"], cwd=repo.root, stderr=subprocess.PIPE, text=True, preexec_fn=default_signals
    ) as run:
        while not pid.exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(number)
        assert (run.communicate(timeout=20)[1].strip(), run.returncode) == ("interrupted", 130)
    assert (is_running(int(pid.read_text())), repo.snapshot(), os.listdir(os.environ["TMPDIR"])) == (False, before, [])


def default_signals():
    """A test run in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_report_says_when_a_scratch_tree_may_be_the_cause(repo):
    repo.with_gate(
        "sh ignored/lint", {".gitignore": "ignored/", "ignored/lint": "echo src/app.py:1: old"}, output="lines"
    )
    assert "old findings may count as new" in repo.commit({"src/app.py": "x = 1\ny = 2\n"}).check().rule()["notes"][0]
    assert "`borrow`" in repo.write({"src/untracked": ""}).check().rule()["notes"][0]


def test_a_glob_of_ignored_codes_does_not_cover_a_file_that_cannot_be_parsed(repo):
    repo.with_gate("echo src/b:1:1: invalid-syntax: oops", rule={"codes": "[E1]"}, output="lines", ignoreCodes=["*"])
    assert repo.commit({"src/b": ""}).check().verdict == UNCHECKED


def test_a_committed_file_may_be_deleted_from_a_borrowed_folder(repo):
    assert (
        repo.with_gate("true", {"deps/a": ""}, borrow=["deps"]).commit({"deps/a": None, "src/b": ""}).check().verdict
        == ACCEPTED
    )


@pytest.mark.parametrize(
    "command",
    [
        "echo 'Traceback (most recent call last):' >&2",
        "git describe --tags || true; ! git grep eval -- src",
        "! grep -r eval src gone",
    ],
)
def test_a_gate_that_passes_may_complain_on_the_way(repo, command):
    assert repo.with_gate(command).commit({"src/b": ""}).check().verdict == ACCEPTED


def test_giving_a_gates_script_its_right_name_is_a_repair(repo):
    repo.with_gate("./tools/c.sh", {"tools/cc.sh": "#!/bin/sh\n"}, {"when_paths": None}).git(
        "mv", "tools/cc.sh", "tools/c.sh"
    )
    assert repo.check().verdict == ACCEPTED
