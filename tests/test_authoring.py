import json

import pytest
import yaml

from flightrules.authoring import workflows
from tests.support import ACCEPTED, RFC_PATH, make_key, refused, rfc_text, rule_path, rule_text, undecided

BAD = "```bad path=src/a.py\neval(x)\n```\n"


def standards(repo, *arguments):
    return repo.run("standards", *arguments)


def test_init_works_before_the_first_commit_and_its_pack_passes_unedited(empty):
    ran = empty.write({"notes.txt": "<<<<<<< HEAD\n"}).run("init")
    assert (ran.verdict, ran.places("HYG-001")) == (ACCEPTED, [("notes.txt", 1)])
    assert standards(empty, "lint").verdict == empty.run("pack", "test").verdict == ACCEPTED
    assert empty.run("pack", "test").json["unproven"] == []


def test_from_nothing_to_a_blocked_change(empty):
    empty.start({"a": "", "ruff.toml": ""}).run("init")
    empty.run("agents", "export")
    assert empty.commit().check("--preview", "--all").verdict == ACCEPTED
    assert standards(empty, "promote", "RFC-001").verdict == refused("enforced-too-soon")
    assert standards(empty.land(), "promote", "RFC-001").verdict == empty.check().verdict == ACCEPTED
    assert empty.land().check("--all").verdict == ACCEPTED
    assert empty.write({"a": ">>>>>>> topic\n"}).check().verdict == refused("rule-failed")


@pytest.mark.parametrize(
    "mine", ["standards/pack.toml", "pack.toml", "standards/approvers", "standards/rfcs/notes.md", "standards"]
)
def test_init_overwrites_nothing(empty, mine):
    before = empty.write({mine: "mine"}).snapshot()
    assert (empty.run("init").status > 0, empty.snapshot()) == (True, before)


@pytest.mark.parametrize("form", ["{key}", "{key}.pub", "key::{public}"])
def test_init_enrols_the_signing_key_and_only_its_public_half(empty, tmp_path, form):
    key, line = make_key(tmp_path, "dev")
    empty.git("config", "user.signingkey", form.format(key=key, public=line.partition(" ")[2].strip()))
    empty.run("init")
    assert empty.read("standards/approvers").splitlines()[1:] == [line.strip()]


def test_init_adds_what_it_finds(empty):
    files = {
        "ruff.toml": "",
        "a.py": "import os\n",
        ".gitlab-ci.yml": "mine",
        ".github/CODEOWNERS": "",
        "AGENTS.md": "- Use tabs",
    }
    ran = empty.start(files).run("init")
    assert (ran.places("HYG-005"), ran.json["next"][0]) == ([("a.py", 1)], "flightrules standards import AGENTS.md")
    workflow = yaml.safe_load(empty.read(".github/workflows/flightrules.yml"))
    assert ("merge_group" in workflow[True], workflow["jobs"]["flightrules"]["steps"][0]["with"]["fetch-depth"]) == (
        True,
        0,
    )
    assert (
        empty.read(".gitlab-ci.yml"),
        "flightrules" in yaml.safe_load(empty.read(".gitlab/ci/flightrules.yml")),
    ) == ("mine", True)
    number = int(next(note for note in ran.json["notes"] if "fill in" in note).split()[3])
    assert "FILL-IN" in empty.read(".github/workflows/flightrules.yml").splitlines()[number - 1]


def test_the_workflow_installs_from_where_this_copy_came_without_its_credentials(monkeypatch):
    class Installed:
        def read_text(self, _):
            return json.dumps(
                {"url": "https://me:secret@example.com/f.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
            )

    monkeypatch.setattr(workflows, "distribution", lambda _: Installed())
    assert workflows.install_source() == "git+https://example.com/f.git@abc"


def test_new_takes_an_id_that_is_free_here_and_on_the_base(repo):
    repo.move_main({rule_path("R-7"): rule_text("R-7")})
    ran = standards(repo, "new", 'Say "no": #1 rule', "--path", "**/*.{a,b}", "--pattern", "'x' #y")
    assert (ran.json["files"], repo.lint().verdict) == ([rule_path("R-008")], ACCEPTED)
    rule = standards(repo, "manifest").rule("R-008")
    assert (rule["status"], rule["waivable"], rule["statement"], rule["pattern"]) == (
        "trial",
        True,
        'Say "no": #1 rule',
        "'x' #y",
    )


def test_new_can_start_an_rfc(repo):
    ran = standards(repo, "new", "Log it.", "--title", "Logging: basics")
    assert ran.json["files"] == [
        "standards/rfcs/logging-basics/rfc.md",
        "standards/rfcs/logging-basics/rules/LOGGING-001.md",
    ]
    assert standards(repo, "manifest").rule("LOGGING-001")["effectiveStatus"] == "draft"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a\nb"],
        ["A.", "--id", "r-1"],
        ["A.", "--owner", "x"],
        ["--title", "T", "--path", "src"],
        ["A.", "--id", "../x"],
        ["A.", "--rfc", "X"],
        ["A.", "--pattern", "("],
        ["A.", "--path", "a\nlevel: x"],
    ],
)
def test_new_writes_nothing_that_would_not_lint(repo, arguments):
    before = repo.snapshot()
    assert (standards(repo, "new", *arguments).status > 0, repo.snapshot()) == (True, before)


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        ("retire", 'Status:   "Active"  # status: active', 'Status:   "retired"  # status: active'),
        ("retire", "status:\r\n  active", "status:\r\n  retired"),
        ("bump", "revision: '9' # 9", "revision: '10' # 9"),
    ],
)
def test_an_edit_changes_one_word_and_no_other_byte(repo, command, old, new):
    line = "revision: 1" if command == "bump" else "status: active"
    text = "\ufeff\r\n" + rule_text(body="status: active\nrevision: 1").replace("\n", "\r\n").replace(
        "id:", "# Note\r\nid:"
    )
    standards(repo.start({rule_path(): text.replace(line, old, 1)}), command, "R-1")
    assert repo.read(rule_path()) == text.replace(line, new, 1)


def test_bump_with_no_id_does_what_the_lint_asks(repo):
    repo.start({rule_path("SAME"): rule_text("SAME"), rule_path("LOW"): rule_text("LOW", revision=5)})
    repo.write({rule_path(): rule_text(level="should"), rule_path("LOW"): rule_text("LOW", revision=2)})
    assert (len(standards(repo, "bump").json["files"]), repo.lint().verdict, standards(repo, "bump").json["files"]) == (
        2,
        ACCEPTED,
        [],
    )
    assert [rule["revision"] for rule in standards(repo, "manifest").json["rules"]] == [6, 2, 1]


def test_promote_wants_a_scenario_that_catches_something(repo):
    guide = {
        rule_path("GUIDE"): rule_text("GUIDE", checker="none"),
        rule_path("TIP"): rule_text("TIP", checker="none", level="should"),
    }
    before = repo.start(guide | {RFC_PATH: rfc_text(status="approved")}).snapshot()
    assert (standards(repo, "promote", "RFC-1").verdict, repo.snapshot()) == (refused("unproven"), before)
    assert standards(
        repo.write({rule_path(): rule_text(body=BAD.replace("eval", "int"))}), "promote", "RFC-1"
    ).verdict == refused("unproven")
    ran = standards(repo.write({rule_path(): rule_text(body=BAD)}), "promote", "RFC-1")
    assert (ran.verdict, repo.lint().verdict, [step.split()[2] for step in ran.json["next"]]) == (
        ACCEPTED,
        ACCEPTED,
        ["backtest"],
    )
    assert [rule["effectiveStatus"] for rule in standards(repo, "manifest").json["rules"]] == [
        "approved",
        "enforced",
        "enforced",
    ]
    assert standards(repo.land(), "promote", "GUIDE").verdict == refused("invalid-value")


def test_promote_goes_one_step_a_change(repo):
    repo.start({RFC_PATH: rfc_text(status="draft"), rule_path(): rule_text(body=BAD)})
    assert [standards(repo, "promote", "RFC-1").verdict for _ in range(2)] == [ACCEPTED, refused("enforced-too-soon")]
    assert standards(repo, "promote", "R-1").verdict == refused("cannot-promote")
    assert standards(repo, "promote", "R-2").verdict == undecided("unknown-rule")
