"""What users stored with an earlier release still opens, whole."""

import json

import pytest

from tests.support import ACCEPTED, PROJECT


@pytest.mark.parametrize("release", sorted((PROJECT / "tests/stored").glob("*.json")), ids=lambda path: path.stem)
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
