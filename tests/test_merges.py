"""`forbid-merge`."""

import json

import pytest

from tests.governed import backtested, disposition, enforce, lint_problem, said, waive
from tests.support import ACCEPTED, BLOCKED, RFC_PATH, rfc_text, rule_path, rule_text


@pytest.fixture
def branch(repo):
    return enforce(repo, "forbid-merge", when_paths=None).commit({"a": "1"}, "Merge two helpers")


def merge_main(repo, path="b"):
    repo.move_main({path: "1"}).git("merge", "--no-edit", "main")
    return repo


def merge_onto_main(repo, *branches):
    repo.git("checkout", "-q", "--detach", "main")
    for name in branches:
        repo.git("merge", "--no-ff", "--no-edit", name)
    return repo


def test_a_merge_of_main_is_refused_until_the_branch_is_rebased(branch):
    assert disposition(branch) == "passed"
    merge = merge_main(branch).head
    assert said(branch.commit({"c": "1"})) == [
        f"commit {merge[:12]} is a merge; rebase the branch instead, with `git rebase`"
    ]
    assert disposition(branch, "--staged") == "not-applicable"
    branch.git("rebase", "main")
    assert disposition(branch) == "passed"


def test_a_services_merge_does_not_count_even_if_main_has_moved_since(branch):
    assert disposition(merge_onto_main(branch, "work").move_main({"b": "1"})) == "passed"


def test_a_queues_merges_do_not_count(branch):
    branch.git("checkout", "-q", "-b", "other", "main")
    assert disposition(merge_onto_main(branch.commit({"c": "1"}), "work", "other")) == "passed"


def test_a_real_merge_counts_below_a_services(branch):
    merge = merge_main(branch).head
    (message,) = said(merge_onto_main(branch, "work"))
    assert merge[:12] in message


def test_a_merge_of_main_counts_on_a_branch_with_no_other_commit(repo):
    enforce(repo, "forbid-merge", when_paths=None)
    repo.move_main({"b": "1"}).git("merge", "--no-ff", "--no-edit", "main")
    assert repo.check().verdict == BLOCKED


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_an_author_cannot_pass_for_the_service(branch, monkeypatch, tmp_path_factory, service):
    head = merge_onto_main(branch, "work").head
    if service == "github":
        event = tmp_path_factory.mktemp("event") / "event.json"
        event.write_text(json.dumps({"pull_request": {"head": {"sha": head}}}))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(event))
    else:
        monkeypatch.setenv("CI_MERGE_REQUEST_EVENT_TYPE", "detached")
        monkeypatch.setenv("CI_COMMIT_SHA", head)
    assert branch.check().verdict == BLOCKED


def test_a_merge_that_has_landed_is_old(branch):
    assert disposition(merge_main(branch).land().commit({"c": "1"})) == "passed"


def test_a_scope_is_asked_of_the_whole_change(repo):
    merge_main(enforce(repo, "forbid-merge").commit({"a": "1"}))
    assert disposition(repo) == "not-applicable"
    assert repo.commit({"src/a": "1"}).check().verdict == BLOCKED


def test_a_waiver_lets_no_further_merge_through(branch):
    waive(merge_main(branch))
    assert branch.commit().check().verdict == ACCEPTED
    assert merge_main(branch, "c").check().verdict == BLOCKED


def test_a_backtest_counts_only_merges_within_a_branch(branch):
    merge_onto_main(merge_main(branch), "work").git("checkout", "-q", "-B", "main")
    branch.git("checkout", "-q", "-B", "work")
    assert backtested(merge_onto_main(branch.commit({"c": "1"}), "work"), 2) == {"applied": 2, "blocked": 1}


def test_scenarios_prove_it_so_that_it_can_be_enforced(repo):
    body = "```text bad parents=2\nMerge main\n```\n\n```text good\nMerge main\n```\n"
    rule = rule_text(checker="forbid-merge", when_paths=None, body=body)
    repo.start({RFC_PATH: rfc_text(status="approved"), rule_path(): rule})
    assert "1 REFUSED, 1 PASSED" in repo.text("pack", "test", "--adopt").out
    assert repo.run("standards", "promote", "RFC-1").verdict == ACCEPTED
    assert repo.commit().check().verdict == ACCEPTED
    assert merge_main(repo.land().commit({"a": "1"})).check().verdict == BLOCKED


@pytest.mark.parametrize(
    ("checker", "option", "problem"),
    [
        ("forbid-merge", "", "add parents=2"),
        ("forbid-merge", "parents=two", "must be 1 or 2"),
        ("forbid-pattern", "parents=2", "only for forbid-merge"),
    ],
)
def test_a_mistaken_scenario_is_explained(repo, checker, option, problem):
    repo.write({rule_path(): rule_text(checker=checker, body=f"```text bad {option}\nMerge\n```\n")})
    assert problem in repo.text("pack", "test").text


def test_it_takes_no_pattern(repo):
    assert "does nothing" in lint_problem(repo, "forbid-merge", pattern="^Merge")
