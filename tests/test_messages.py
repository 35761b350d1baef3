import json
import shlex
import subprocess

import pytest

import flightrules
from tests.governed import TOKEN, backtested, disposition, enforce, lint_problem, said, waive
from tests.support import ACCEPTED, BLOCKED, UNCHECKED, Repo, refused

CONVENTIONAL = r"'^(feat|fix)(\(.+\))?: .+$'"


def requiring(repo, pattern=CONVENTIONAL, **fields):
    return enforce(repo, "require-message", **{"pattern": pattern, "when_paths": None} | fields)


@pytest.mark.parametrize(
    ("message", "verdict"),
    [("feat: a", ACCEPTED), ("fix(x): a\n\nWhy.\n", ACCEPTED), ("wip", BLOCKED), ("wip\n\nfeat: a", BLOCKED)],
)
def test_only_the_subject_can_match_at_the_start(repo, message, verdict):
    assert requiring(repo).commit({"a": "1"}, message).check().verdict == verdict


def test_a_trailer_is_found_with_the_multiline_flag(repo):
    requiring(repo, "'(?m)^Signed-off-by: .+>$'").commit({"a": "1"}, "A\n\nSigned-off-by: D <d@e>\nOther: x")
    assert repo.check().verdict == ACCEPTED
    assert "(?m)" in lint_problem(repo, "forbid-message", pattern="'^Co-authored-by:'")


def test_each_commit_is_named_even_an_empty_one(repo):
    empty = requiring(repo).commit(message="wip").head
    ran = repo.commit(message="feat: a").check()
    (finding,) = ran.rule()["findings"]
    assert empty[:12] in finding["message"]
    assert not ran.warnings


def test_uncommitted_work_has_no_message(repo):
    assert disposition(requiring(repo).write({"a": "1"})) == "not-applicable"


def test_a_commit_hook_lets_a_bad_message_be_amended(repo):
    assert requiring(repo).commit({"a": "1"}, "wip").check("--staged").verdict == ACCEPTED


def test_merges_and_the_bases_commits_are_not_judged(repo):
    requiring(repo).commit({"a": "1"}, "feat: a").move_main({"b": "1"}).git("merge", "--no-edit", "main")
    repo.move_main({"c": "1"}).git("checkout", "--detach", "main")
    repo.git("merge", "--no-ff", "--no-edit", "work")
    assert disposition(repo) == "passed"


def test_a_side_branch_is_judged(repo):
    requiring(repo).git("checkout", "-b", "side")
    repo.commit({"a": "1"}, "wip").git("checkout", "work")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    assert repo.check().verdict == BLOCKED
    assert backtested(repo, 1) == {"applied": 1, "blocked": 1}


def test_a_scope_leaves_other_commits_alone(repo):
    requiring(repo, when_paths="[src]").commit({"docs/a": "1"}, "wip")
    assert disposition(repo) == "not-applicable"
    assert len(said(repo.commit({"src/a": "1"}, "wip").commit({"src/a": None}, "fix: a"))) == 1


def test_a_shallow_clone_that_lacks_a_commit_does_not_pass(repo):
    requiring(repo).git("checkout", "-b", "side")
    repo.commit({"a": "1"}, "wip").commit({"a": "2"}, "fix: a").git("checkout", "work")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    ran = repo.clone("shallow", "--depth=2", "--no-single-branch").check("--against", "origin/main")
    assert ran.verdict == UNCHECKED
    assert "--unshallow" in ran.rule()["reason"]


def test_a_shallow_clone_that_holds_the_change_is_enough(repo):
    clone = requiring(repo).commit({"a": "1"}, "fix: a").clone("shallow", "--depth=2", "--no-single-branch")
    assert disposition(clone, "--against", "origin/main") == "passed"


@pytest.mark.parametrize(("header", "verdict"), [(b"encoding ISO-8859-1\n", ACCEPTED), (b"", BLOCKED)])
def test_a_message_is_read_in_its_own_encoding(repo, header, verdict):
    requiring(repo, "'^café'").git("config", "i18n.logOutputEncoding", "UTF-16")
    start = f"tree {repo.git('rev-parse', 'HEAD^{tree}')}\nparent {repo.head}\n"
    people = "author D <d@e> 1 +0000\ncommitter D <d@e> 1 +0000\n"
    command = ["git", "hash-object", "-w", "-t", "commit", "--stdin"]
    made = subprocess.check_output(command, cwd=repo.root, input=(start + people).encode() + header + b"\ncaf\xe9\n")
    repo.git("update-ref", "HEAD", made.decode().strip())
    assert repo.check().verdict == verdict


def test_a_forbidden_line_is_shown_as_text_and_masked(repo):
    enforce(repo, "forbid-message", pattern="AKIA", when_paths=None).commit(message=f"A\n\n\x1b[2J {TOKEN}")
    out = repo.text("check", "--format", "github").out
    assert r"\x1b[2J AKIA****" in out
    assert TOKEN not in out + repo.text("standards", "waive", "--rule=R-1", "--reason=x", "--yes").text


def test_a_waiver_binds_the_very_messages(repo):
    waive(requiring(repo).commit({"a": "1"}, "wip"))
    repo.commit(message="fix: waive").move_main({"b": "1"}).git("rebase", "main")
    assert disposition(repo) == "waived"
    for message in ("other", "wip"):
        assert disposition(repo.commit(message=message)) == "failed"
        repo.git("reset", "HEAD~1")
    repo.git("branch", "-f", "main", "HEAD")
    assert disposition(repo.commit(message="wip")) == "failed"


@pytest.fixture
def titled(repo):
    return requiring(repo, of="title").commit({"a": "1"}, "wip")


def test_with_no_title_the_rule_does_not_apply(titled):
    rule = titled.check().rule()
    assert rule["disposition"] == "not-applicable"
    assert "--title" in rule["reason"]


def test_a_title_is_given_or_comes_from_the_service(titled, tmp_path, monkeypatch):
    assert not flightrules.check(titled.root, title="wip").ok
    monkeypatch.setenv("CI_MERGE_REQUEST_TITLE", "Draft: feat: a")
    assert disposition(titled) == "passed"
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"title": "wip \ud800"}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    assert disposition(titled) == "failed"
    assert disposition(titled, "--title", "fix: a") == "passed"


def test_the_suggested_waiver_binds_the_title(titled, monkeypatch):
    monkeypatch.setenv("CI_MERGE_REQUEST_TITLE", "It's $(odd)")
    (hint,) = [line for line in titled.text("check").out.splitlines() if "standards waive" in line]
    monkeypatch.delenv("CI_MERGE_REQUEST_TITLE")
    assert titled.text(*shlex.split(hint.split("flightrules ")[1].replace("WHY", "Needed")), "--yes").status == 0
    assert disposition(titled, "--title", "It's $(odd)") == "waived"
    assert disposition(titled, "--title", "Another") == "failed"


def test_a_backtest_takes_a_squashed_subject_for_the_title(repo):
    requiring(repo, "'^fix: [a-z]+$'", of="title").commit({"a": "1"}, "fix: a (#12)").commit({"a": "2"}, "wip (#13)")
    assert backtested(repo, 2) == {"applied": 2, "blocked": 1}


@pytest.mark.parametrize("of", [None, "title"])
def test_a_scenario_gives_a_message(repo, of):
    body = '```bad message=wip expect=wip\n```\n```good message="feat: a"\n```\n```text good\nfix: a\n\nWhy.\n```\n'
    folder = {"standards/scenarios/a/scenario.toml": 'rule = "R-1"\nkind = "bad"\nmessage = "oops"\n'}
    ran = requiring(repo, body=body, of=of).write(folder).run("pack", "test", "--adopt")
    assert [one["verdict"] for one in ran.json["scenarios"]] == ["REFUSED", "PASSED", "PASSED", "REFUSED"]


def test_a_scenario_of_a_message_rule_needs_one(repo):
    folder = {"standards/scenarios/a/scenario.toml": 'rule = "R-1"\nkind = "good"\n'}
    assert requiring(repo).write(folder).run("pack", "test").verdict == refused("bad-scenario")


def test_a_shared_rule_judges_messages_too(repo, tmp_path):
    shared = requiring(Repo(tmp_path / "shared").commit({p: repo.read(p) for p in repo.git("ls-files").split()}))
    assert repo.run("pack", "add", shared.root, "--ref", "main", "--name", "org").status == 0
    ran = repo.land().commit({"a": "1"}, "wip").check()
    assert len([finding for rule in ran.json["rules"] for finding in rule["findings"]]) == 1
