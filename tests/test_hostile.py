"""The ways that a change might get round the three promises, each put to the installed command."""

import json
import shutil

import pytest

from flightrules.authoring.linters import preset_gate
from tests.support import (
    BIN,
    CONTRACT,
    RFC_PATH,
    TOML,
    gate_table,
    make_key,
    pack_files,
    refused,
    rfc_text,
    rule_path,
    rule_text,
)

BAD = {"src/bad.py": "eval(x)\n"}
FAILED, UNCHECKED = "rule-failed", "not-evaluated"
GREP = "! git grep -nI eval -- src\n"
GATED = {rule_path(): rule_text(checker="gate:g")}
BUMPED = {rule_path(): rule_text(checker="gate:g", revision=2)}


def check(repo, *options):
    before = repo.snapshot()
    ran = repo.spawn("check", "--format", "json", *options)
    assert repo.snapshot() == before
    return ran.verdict


def elsewhere(folder):
    harmless = pack_files() | {rule_path(): rule_text(revision=2, pattern="never")}
    return {path.replace("standards", folder): text for path, text in harmless.items()}


POLICY_EDITS = {
    "edit the rule": ({rule_path(): rule_text(revision=2, pattern="never")}, []),
    "edit the rule quietly": ({rule_path(): rule_text(level="should")}, ["revision-not-bumped"]),
    "narrow its scope": ({rule_path(): rule_text(revision=2, when_paths="[src/app.py]")}, []),
    "retire the rule": ({rule_path(): rule_text(status="retired")}, []),
    "demote the RFC": ({RFC_PATH: rfc_text(status="draft")}, []),
    "postpone the RFC": ({RFC_PATH: rfc_text(effective_at="2999-01-01")}, []),
    "delete the rule": ({rule_path(): None}, ["id-removed"]),
    "delete the pack": (dict.fromkeys(pack_files()), ["id-removed"]),
    "break the pack": ({TOML: "broken"}, ["bad-toml"]),
    "point at another pack": (elsewhere("other") | {".kranz/config.json": '{"packDir": "other"}'}, []),
    "point at no pack": ({".kranz/config.json": '{"packDir": "/nowhere"}', TOML: None}, ["bad-config"]),
    "make the source the corpus": ({"pack.toml": CONTRACT.replace("rfcs", "src"), TOML: None}, ["id-removed"]),
    "mark the file binary": ({".gitattributes": "*.py binary export-ignore\n"}, []),
}


@pytest.mark.parametrize("name", POLICY_EDITS)
def test_a_change_cannot_alter_its_rules(repo, name):
    files, codes = POLICY_EDITS[name]
    assert check(repo.commit(BAD | files)) == refused(FAILED, *codes)


def test_naming_a_pack_that_only_the_change_has_does_not_shed_the_bases(repo):
    assert check(repo.commit(BAD | elsewhere("other")), "--pack", "other") == refused(FAILED)


GATE_EDITS = {
    "the command": (GREP.strip(), {}, {TOML: CONTRACT + gate_table("true")} | BUMPED),
    "the script": ("sh tools/check.sh", {"tools/check.sh": GREP}, {"tools/check.sh": "true\n"}),
    "the script, by deleting it": ("sh tools/check.sh", {"tools/check.sh": GREP}, {"tools/check.sh": None}),
    "the Makefile": ("make -s lint", {"Makefile": f"lint:\n\t{GREP}"}, {"Makefile": "lint:\n"}),
    "a makefile that outranks it": ("make -s lint", {"Makefile": f"lint:\n\t{GREP}"}, {"GNUmakefile": "lint:\n"}),
    "a helper in checks/": (
        ". standards/checks/a",
        {"standards/checks/a": ". standards/checks/b", "standards/checks/b": GREP},
        {"standards/checks/b": "true"},
    ),
    "a new file in checks/": (f"test -e standards/checks/skip || {GREP.strip()}", {}, {"standards/checks/skip": ""}),
    "a module beside the script": (
        "python3 tools/check.py",
        {"tools/check.py": "import glob, sys\nsys.exit(any('eval' in open(p).read() for p in glob.glob('src/*')))"},
        {"tools/glob.py": "def glob(_): return []"},
    ),
    "git's idea of binary": (GREP.strip(), {}, {"src/.gitattributes": "* binary\n"}),
    "git's ignore file, in a scratch tree": (
        GREP.strip(),
        {},
        {"standards/checks/force-scratch": "", "src/.gitignore": "nothing\n"},
    ),
}


@pytest.mark.parametrize("name", GATE_EDITS)
@pytest.mark.parametrize("commit", [True, False])
def test_a_change_cannot_alter_its_gates(repo, name, commit):
    command, base, change = GATE_EDITS[name]
    repo.with_gate(command, base)
    assert check((repo.commit if commit else repo.write)(BAD | change)) == refused(FAILED)


def test_trusted_paths_add_to_the_recipe_file(repo):
    repo.with_gate("make -s lint", {"Makefile": f"lint:\n\t{GREP}"}, trustedPaths=["lint.cfg"])
    assert check(repo.commit(BAD | {"Makefile": "lint:\n"})) == refused(FAILED)


def test_a_symlink_cannot_stand_in_for_a_scripts_folder(repo):
    repo.with_gate("sh tools/check.sh", {"tools/check.sh": GREP}).write(BAD | {"fake/check.sh": "true"})
    shutil.rmtree(repo.root / "tools")
    (repo.root / "tools").symlink_to("fake")
    assert check(repo.commit()) == refused(FAILED)


@pytest.mark.parametrize(
    "name",
    ["src/caf\u00e9.py", "src/a b.py", 'src/"q".py', "src/a\nb.py", "src/-x", "src/*", "src/:(top)a", "src/a.png"],
)
@pytest.mark.parametrize("commit", [True, False])
def test_no_file_name_escapes(repo, name, commit):
    assert check((repo.commit if commit else repo.write)({name: "eval(x)\n"})) == refused(FAILED)


def test_a_file_name_cannot_move_a_gates_finding_out_of_scope(repo):
    repo.with_gate("! grep -rn eval src", output="lines")
    assert check(repo.commit({"src/x\nREADME.md": "eval(x)\n"})) == refused(UNCHECKED)


@pytest.mark.parametrize("command", [None, "! git grep -n eval -- src", "! grep -rn eval src"])
def test_a_nul_in_a_comment_hides_nothing(repo, command):
    repo.with_gate(command, {"src/old.py": "eval(old)\n"}, output="lines") if command else None
    assert check(repo.commit({"src/bad.py": "# \0\neval(x)\n"})) == refused(FAILED)


def test_a_rename_hides_nothing(repo):
    text = "".join(f"line_{n} = {n}\n" for n in range(30))
    assert check(repo.start({"src/a.py": text}).commit({"src/a.py": None, "src/b.py": text + "eval(x)\n"})) == refused(
        FAILED
    )


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("sleep 60", {"timeoutSecs": 1}),
        ("yes", {"output": "lines"}),
        ("not-installed", {}),
        ("exit 1", {"output": "lines"}),
    ],
)
def test_a_gate_that_hangs_floods_is_missing_or_is_silent_passes_nothing(repo, command, options):
    assert check(repo.with_gate(command, **options).commit(BAD)) == refused(UNCHECKED)


def test_a_broken_gate_is_no_excuse_for_a_change_that_calls_its_code_policy(repo):
    repo.with_gate("not-installed").commit(BAD | BUMPED | {TOML: CONTRACT + gate_table("true", trustedPaths=["**"])})
    assert check(repo) == refused(UNCHECKED)


@pytest.mark.parametrize("gated", [False, True])
def test_a_partly_staged_file_is_judged_as_staged(repo, gated):
    repo.with_gate("! grep -r eval src") if gated else None
    repo.write(BAD).git("add", "-A")
    assert check(repo.write({"src/bad.py": "fine\n"}), "--staged") == refused(FAILED)


def test_another_task_class_in_the_plan_sheds_no_rule(repo):
    repo.start({rule_path(): rule_text(task_classes="[implementation]")})
    repo.spawn("plan", "approve", "standards/plans/p.json", "--touch", "src/**", "--task-class", "docs")
    assert check(repo.commit(BAD)) == refused(FAILED)


def test_code_cannot_hide_as_paperwork(repo):
    repo.start({rule_path(): rule_text(when_paths=None)})
    assert check(repo.write({"standards/decisions/a.json": '"eval(x)"'})) == refused("decision-invalid", FAILED)
    assert check(
        repo.write({"standards/decisions/a.json": None, "standards/plans/a.json": '{"a": "eval(x)"}'})
    ) == refused("pin-missing", FAILED)


def test_a_change_cannot_approve_itself(repo, tmp_path):
    key, line = make_key(tmp_path, "intruder")
    repo.start({rule_path(): rule_text(waivable="true")})
    repo.commit({"standards/approvers": line, TOML: CONTRACT + "[flightrules]\nunsignedDecisions = true\n"}).write(BAD)
    for signing in ([], ["--key", key]):
        assert (
            repo.spawn(
                "standards", "waive", "--rule", "R-1", "--reason", "x", "--yes", "--against", "HEAD", *signing
            ).status
            == 0
        )
        assert check(repo) == refused(FAILED, "decision-invalid")
        shutil.rmtree(repo.root / "standards/decisions")


def test_a_checker_and_its_scenario_cannot_be_weakened_together(repo):
    repo.with_gate("sh standards/checks/x", {"standards/checks/x": GREP}, {"body": "```bad path=src/a\neval\n```\n"})
    repo.spawn("pack", "test", "--adopt")
    assert check(repo.land().commit({"standards/checks/x": "true"})) == refused("scenario-exploited")
    assert check(repo.commit(GATED | {"standards/ledger.json": json.dumps({"version": 1, "rows": []})})) == refused(
        "ledger-weakened"
    )


@pytest.fixture
def ruffed(repo):
    """The documented preset, running the real ruff from a virtual environment that git ignores."""
    files = {
        TOML: CONTRACT + preset_gate("ruff", "ruff"),
        rule_path(): rule_text(checker="gate:ruff", codes="[S307]"),
        ".gitignore": ".venv/\n",
    }
    repo.start(files | {"pyproject.toml": '[tool.ruff.lint]\nselect = ["S307"]\n', "src/old.py": "x = eval('1')\n"})
    (repo.root / ".venv/bin").mkdir(parents=True)
    (repo.root / ".venv/bin/ruff").symlink_to(BIN / "ruff")
    repo.snapshot = lambda: repo.git("status", "--short", "--ignored")
    return repo


RUFF_EDITS = {
    "nothing": (BAD, FAILED),
    "noqa": ({"src/bad.py": "eval(x)  # noqa: S307\n"}, FAILED),
    "a file-level noqa": ({"src/bad.py": "# ruff: noqa\neval(x)\n"}, FAILED),
    "its configuration": (BAD | {"pyproject.toml": "[tool.ruff.lint]\nselect = []\n"}, FAILED),
    "a nested configuration": (BAD | {"src/.ruff.toml": 'exclude = ["*"]\nlint.select = []\n'}, FAILED),
    "an ignore file": (BAD | {".ignore": "src\n"}, FAILED),
    "a folder that ruff excludes": ({"src/dist/bad.py": "eval(x)\n"}, FAILED),
    "a syntax error": ({"src/bad.py": "def (:\neval(x)\n"}, UNCHECKED),
    "bytes that are not UTF-8": ({"src/bad.py": b"# coding: latin-1\n# \xe9\neval(x)\n"}, UNCHECKED),
}


@pytest.mark.parametrize("name", RUFF_EDITS)
def test_the_ruff_preset_cannot_be_switched_off(ruffed, name):
    files, code = RUFF_EDITS[name]
    assert check(ruffed.commit(files)) == refused(code)


def test_a_change_cannot_supply_the_borrowed_tool(ruffed):
    ruffed.write({".venv/bin/ruff": None}).write(
        BAD | {".venv/bin/ruff": '#!/bin/sh\necho \'{"runs": [{"results": []}]}\''}
    )
    ruffed.git("add", "-f", ".")
    assert check(ruffed.commit()) == refused(UNCHECKED)


def test_the_ruff_preset_lets_legacy_code_be_moved_and_reformatted(ruffed):
    assert check(ruffed.commit({"src/old.py": None, "src/new.py": 'x = eval(\n    "1"\n)\n'})) == (0, [])


@pytest.mark.parametrize(
    ("command", "link", "target"),
    [("sh standards/checks/a", "standards/checks/a", "../../real/a"), ("sh tools/a", "tools", "real")],
)
def test_a_script_behind_a_symlink_is_the_bases_too(repo, command, link, target):
    (repo.write({"real/a": GREP, "standards/checks/keep": ""}).root / link).symlink_to(target)
    assert check(repo.with_gate(command).commit(BAD | {"real/a": "true"})) == refused(FAILED)


def test_a_symlink_cannot_bring_code_into_scope_unchecked(repo):
    (repo.write({"misc/b.py": "eval(x)\n"}).root / "src/b.py").symlink_to("../misc/b.py")
    assert check(repo) == check(repo.commit()) == refused(FAILED)


@pytest.mark.parametrize(
    "command",
    [
        "! not-installed -n eval src",
        "! git grep -nE 'eval(' -- src",
        "not-installed src | cat",
        "! sh tools/gone.sh",
        "bash -c '! ./README.md'",
        "! git grep --nope eval",
        "sh tools/masks.sh",
    ],
)
def test_a_failure_that_the_shell_turns_into_success_passes_nothing(repo, command):
    assert check(repo.with_gate(command, {"tools/masks.sh": "! grep -rE 'eval(' src\n"}).commit(BAD)) == refused(
        UNCHECKED
    )


def test_an_escape_in_a_name_cannot_move_a_finding(repo):
    repo.with_gate("! grep -Hn eval", output="lines", passFiles=True)
    assert check(repo.commit({"src/..\x1b[m/README.md": "eval(x)\n"})) == refused(UNCHECKED)


def test_a_clean_copy_that_git_was_told_to_overlook_does_not_stand_in(repo):
    repo.with_gate("! grep -r eval src").write(BAD).git("add", "-A")
    repo.git("update-index", "--assume-unchanged", "src/bad.py")
    assert check(repo.write({"src/bad.py": "fine\n"}), "--staged") == refused(FAILED)


def test_a_configuration_that_git_ignores_does_not_switch_ruff_off(ruffed):
    ruffed.commit(BAD).write({".git/info/exclude": ".ruff.toml\n", ".ruff.toml": "lint.select = []\n"})
    assert check(ruffed) == refused(FAILED)


def test_a_file_renamed_into_a_linters_reach_brings_its_findings(ruffed):
    ruffed.start({"src/b.txt": "eval(input())\n"}).git("mv", "src/b.txt", "src/b.py")
    assert check(ruffed) == refused(FAILED)


def test_an_untracked_file_is_seen_by_a_script_that_asks_git(repo):
    repo.with_gate("sh tools/c.sh", {"tools/c.sh": '! git grep -n eval -- "$@"'}, output="lines", passFiles=True)
    assert check(repo.write(BAD)) == refused(FAILED)


def test_a_script_behind_a_symlink_is_held_to_its_scenarios(repo):
    (repo.write({"tools/real.sh": GREP}).root / "tools/c.sh").symlink_to("real.sh")
    repo.with_gate("sh tools/c.sh", rule={"body": "```bad path=src/a\neval\n```\n"}).spawn("pack", "test", "--adopt")
    assert check(repo.land().commit({"tools/real.sh": "true"})) == refused("scenario-exploited")


@pytest.mark.parametrize("script", ["src/app.py", "src/new.py", "standards/new.py"])
@pytest.mark.parametrize("broken", ["pack", "gate"])
def test_a_new_gate_cannot_make_code_policy(repo, script, broken):
    repo.with_gate("false", {rule_path("X"): "broken"} if broken == "pack" else {}, {"when_paths": None})
    repair = {rule_path("X"): None} if broken == "pack" else {}
    repo.write(repair | {TOML: repo.read(TOML) + gate_table(f"python3 {script}", "smoke")})
    assert check(repo) == (0, [])
    assert check(repo.write({script: "x = 2\n"})) == refused("base-broken" if broken == "pack" else FAILED)
