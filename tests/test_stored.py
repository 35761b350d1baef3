"""What users stored with an earlier release still opens, whole."""

import json

import pytest

from tests.support import ACCEPTED, PROJECT, refused


@pytest.mark.parametrize("release", sorted((PROJECT / "tests/stored").glob("v?.json")), ids=lambda path: path.stem)
def test_a_released_pack_pin_decision_ledger_and_record_still_count(empty, tmp_path, monkeypatch, release):
    stored = json.loads(release.read_text())
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2027-01-01T00:00:00Z")  # So that the pin's commit is made again.
    ran = empty.start(stored["base"]).write(stored["change"]).check("--at", "2027-01-02")
    assert (ran.verdict, ran.json["digest"], len(ran.json["approvals"])) == (ACCEPTED, stored["digest"], 1)
    assert (ran.rule("R-1")["disposition"], ran.rule("A")["disposition"]) == ("waived", "passed")
    assert empty.run("pack", "test").verdict == ACCEPTED
    (tmp_path / "records").write_text(stored["records"])
    assert empty.run("standards", "metrics", tmp_path / "records").rule()["waived"] == {"count": 1, "of": 1}


def test_a_pin_is_verified_by_the_definition_of_own_files_that_it_used(empty, monkeypatch):
    stored = json.loads((PROJECT / "tests/stored/v1-recipe-pin.json").read_text())
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2027-01-01T00:00:00Z")
    empty.start(stored["base"]).write(stored["change"])
    assert empty.run("plan", "verify", "plan.json").verdict == ACCEPTED
    assert empty.run("plan", "approve", "plan.json").verdict == ACCEPTED
    assert empty.read("plan.json") == stored["change"]["plan.json"]
    assert empty.run("plan", "approve", "plan.json", "--reapprove").json["pin"]["gates"][0]["filesVersion"] == 2
    empty.move_main({"Makefile": "lint:\n"})
    assert empty.run("plan", "verify", "plan.json").verdict == refused("standards.drifted")


def test_a_released_pack_with_every_built_in_checker_keeps_its_digest_and_its_ledger(empty):
    stored = json.loads((PROJECT / "tests/stored/checkers.json").read_text())
    ran = empty.start(stored["base"]).run("pack", "test")
    assert ran.verdict == ACCEPTED
    assert ran.json["digest"] == stored["digest"]


def test_a_released_import_record_still_knows_its_rules_and_what_was_dropped(empty):
    stored = json.loads((PROJECT / "tests/stored/import.json").read_text())
    assert empty.start(stored["base"]).run("standards", "import", "--check").verdict == ACCEPTED
    empty.run("standards", "import", "AGENTS.md")
    assert empty.git("status", "--short") == ""
    empty.write({"AGENTS.md": stored["base"]["AGENTS.md"].replace("small functions", "small, pure functions")})
    assert empty.text("standards", "import", "--check").status == 1


def test_a_released_request_dismissal_renewal_and_signed_weakening_still_count(empty):
    stored = json.loads((PROJECT / "tests/stored/teams.json").read_text())
    ran = empty.start(stored["base"]).write(stored["change"]).check("--at", "2030-03-02")
    assert (ran.verdict, ran.json["digest"], ran.warnings) == (ACCEPTED, stored["digest"], ["request-open"])
    assert [decision["kind"] for decision in ran.rule()["decisions"]] == ["dismissal", "waiver"]
