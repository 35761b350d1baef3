import json
import os
import shutil

import pytest

from tests.support import ACCEPTED, Repo, pack_files, refused, rule_path, rule_text, undecided

BAD = {"src/bad.py": "eval(x)\n"}


def test_the_answer_is_the_same_from_anywhere(repo, tmp_path):
    expected = repo.commit({rule_path(): rule_text(level="should")}).lint().json
    assert (
        repo.lint(cwd="src").json
        == repo.lint("../standards", cwd="src").json
        == repo.lint("standards", cwd="src").json
        == expected
    )
    assert (
        repo.lint("--repo", repo.root, cwd="..").json
        == repo.lint("standards", "--repo", "repo", cwd="..").json
        == expected
    )
    assert repo.run("--repo", repo.root, "standards", "lint", "--against", "main", cwd="..").json == expected
    repo.git("checkout", "--detach")
    assert repo.lint().json == expected


def test_origin_main_stands_in_for_main(repo):
    clone = repo.clone("clone")
    ran = clone.lint()
    assert (ran.json["base"]["ref"], "base-fallback" in ran.warnings) == ("origin/main", True)


def test_a_base_behind_its_upstream_is_said(repo):
    clone = repo.clone("clone", "-b", "main")
    repo.move_main({"a": ""})
    clone.git("fetch")
    assert "1 commit behind origin/main" in clone.lint().problem("base-behind")["message"]


def test_a_tag_and_a_branch_of_one_name_are_ambiguous(repo):
    repo.git("tag", "main")
    assert (
        repo.lint().verdict
        == repo.check().verdict
        == repo.check("--against", "main~0").verdict
        == undecided("ambiguous-base")
    )
    assert repo.check("--against", "refs/heads/main").verdict == ACCEPTED


def test_a_tag_cannot_stand_in_for_a_branch_that_is_only_on_the_remote(repo):
    clone = repo.commit(BAD).clone("clone")
    clone.git("tag", "main")
    assert clone.check("--against", "main").verdict == undecided("ambiguous-base")


@pytest.mark.parametrize("name", ["nope", "--all", "", "HEAD~9", "main:README.md", "^main", "main..work"])
def test_a_base_that_is_no_commit_cannot_be_decided(repo, name):
    assert repo.check(f"--against={name}").verdict == undecided("no-base")


def test_outside_a_repository_only_what_needs_no_base_works(repo):
    shutil.rmtree(repo.root / ".git")
    repo.edit("standards/rfcs/main/rfc.md", "enforced", "approved")
    assert (repo.run("standards", "lint").verdict, repo.lint().verdict) == (ACCEPTED, undecided("no-repository"))


def test_a_shallow_clone_lints_directly_and_cannot_be_checked(repo):
    clone = repo.commit({rule_path(): rule_text(level="should")}).clone("clone", "--depth=1", "--no-single-branch")
    assert (clone.lint().verdict, "no-merge-base" in clone.lint().warnings) == (refused("revision-not-bumped"), True)
    ran = clone.check("--against", "main")
    assert ran.verdict == undecided("no-merge-base")
    assert "shallow" in ran.problem("no-merge-base")["message"]
    assert os.system(f"cd {clone.root} && {ran.problem('no-merge-base')['fix']} 2>/dev/null") == 0
    assert clone.check("--against", "main").verdict == refused("revision-not-bumped")


def test_a_blobless_clone_with_no_remote_is_an_error(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.commit({rule_path(): rule_text(level="should")}).clone("clone", "--filter=blob:none")
    shutil.rmtree(repo.root)
    assert clone.lint().verdict == undecided("unreadable")


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats_work(empty, tmp_path, option):
    if empty.git("init", option, tmp_path / "probe", check=False) == "":
        pytest.skip(f"this git has no {option}")
    other = Repo(tmp_path / "other", option).start(pack_files()).with_gate("! git grep -n eval -- src", output="lines")
    other.write(BAD | {rule_path(): rule_text(checker="gate:g", body="Ours")}).move_main(
        {rule_path(): rule_text(checker="gate:g", revision=2)}
    )
    assert (other.lint().verdict, other.check().places()) == (ACCEPTED, [("src/bad.py", 1)])


def test_a_crlf_checkout_changes_nothing(repo):
    clone = repo.clone("clone", "-c", "core.autocrlf=true", "-b", "main")
    assert "\r\n" in clone.read(rule_path())
    ran = clone.lint()
    assert (ran.json["digest"], ran.json["changes"], ran.warnings) == (
        repo.lint().json["digest"],
        [],
        ["nothing-compared"],
    )


def test_nothing_to_compare_is_not_called_a_pass(repo):
    for command in (["check"], ["standards", "lint", "--against", "main"]):
        ran = repo.text(*command)
        assert (ran.status, "ok:" in ran.out) == (0, False)
        assert all(words in ran.out for words in ("nothing-compared", "--against HEAD~1", "check --all"))


def test_a_pack_in_a_submodule_is_refused_as_such(repo, tmp_path):
    inner = Repo(tmp_path / "inner").commit(
        {path.removeprefix("standards/"): text for path, text in pack_files().items()}
    )
    outer = Repo(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", inner.root, "standards")
    outer.start().write(BAD)
    assert outer.lint().verdict == outer.run("standards", "lint", "standards").verdict == refused("pack-in-submodule")
    assert "submodule" in outer.check().problem("base-broken")["details"][0]


def test_a_checkout_of_another_owner_passes_on_gits_message(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    ran = repo.lint()
    assert ran.verdict == undecided("git-failed")
    assert "safe.directory" in ran.out


def test_a_replace_ref_cannot_swap_the_base(repo):
    repo.commit({rule_path(): rule_text(status="retired")} | BAD)
    repo.git("replace", repo.git("rev-parse", f"main:{rule_path()}"), repo.git("rev-parse", f"HEAD:{rule_path()}"))
    assert repo.check().verdict == refused("rule-failed")


def test_a_commit_hook_reads_its_own_index_and_leaks_it_to_no_gate(repo):
    repo.with_gate('test -z "$GIT_DIR$GIT_INDEX_FILE" && ! git grep -n eval -- src', output="lines")
    linked = repo.root.parent / "linked"
    repo.git("worktree", "add", "-q", "-b", "other", linked)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\ncd src && flightrules check --staged >>../../log 2>&1\n"})
    other = Repo(linked).write({"src/app.py": "eval(1)\n", "src/untracked.py": ""})
    other.git("commit", "-am", "bad", check=False)
    assert other.head == repo.head
    assert "src/app.py:1" in (linked.parent / "log").read_text()
    other.write({"src/app.py": "fine = 1\n"}).git("commit", "-am", "good")
    assert other.git("status", "--short") == "?? src/untracked.py"


@pytest.mark.parametrize(
    ("variables", "event", "expected"),
    [
        ({"GITHUB_BASE_REF": "release"}, {"pull_request": {"base": {"sha": "HEAD"}}}, "release"),
        ({}, {"merge_group": {"base_sha": "release"}}, "release"),
        ({}, {"ref": "refs/heads/main", "before": "release", "repository": {"default_branch": "main"}}, "release"),
        ({}, {"ref": "refs/heads/work", "before": "release", "repository": {"default_branch": "main"}}, "main"),
        ({}, {"ref": "refs/heads/main", "before": "0" * 40, "repository": {"default_branch": "main"}}, "main"),
        ({"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release"}, None, "release"),
        ({"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": "release"}, None, "release"),
        ({"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "work", "CI_COMMIT_BEFORE_SHA": "release"}, None, "main"),
    ],
)
def test_the_ci_service_names_the_base(repo, tmp_path, monkeypatch, variables, event, expected):
    repo.commit().git("branch", "release")
    if event:
        (tmp_path / "event.json").write_text(json.dumps(event))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert repo.commit().check().json["base"]["commit"] == repo.git("rev-parse", expected)


def test_a_base_that_ci_names_is_never_swapped_for_another(repo, monkeypatch):
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    ran = repo.check()
    assert (ran.verdict, "git fetch origin release" in ran.out) == (undecided("no-base"), True)
