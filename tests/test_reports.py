import json
import subprocess

import pytest

from tests.support import ACCEPTED, refused, rule_path, rule_text

NASTY = "<img src=x> [a](http://b) @team \x1b[2J ##[error]x 100%"


@pytest.fixture
def failing(repo):
    rules = {
        rule_path("TIP"): rule_text("TIP", level="should"),
        rule_path("ASK"): rule_text("ASK", checker="manual-attestation"),
    }
    return repo.start(rules).write({"src/a,b: c.py": f"eval(1) # {NASTY}\n" * 2})


def test_one_run_writes_several_reports(failing, tmp_path):
    styles = ("json", "sarif", "gitlab", "markdown", "text")
    ran = failing.text("check", *(f"--report={style}={tmp_path}/out/{style}" for style in styles))
    assert (ran.status, (tmp_path / "out/text").read_text()) == (1, ran.out)
    for style in styles[:3]:
        assert (tmp_path / "out" / style).read_text() == failing.text("check", "--format", style).out


def test_sarif_has_what_code_scanning_needs(failing):
    (run,) = failing.text("check", "--format", "sarif").json["runs"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["ASK", "R-1", "TIP"]
    assert all(
        rule[key]["text"]
        for rule in run["tool"]["driver"]["rules"]
        for key in ("shortDescription", "fullDescription", "help")
    )
    places = [
        (r["ruleId"], r["level"], r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for r in run["results"]
    ]
    odd = "src/a%2Cb%3A%20c.py"
    assert places == [("ASK", "error", rule_path("ASK")), *[("R-1", "error", odd)] * 2, *[("TIP", "warning", odd)] * 2]


def test_gitlab_fingerprints_are_distinct_and_survive_a_move(failing):
    first = failing.text("check", "--format", "gitlab").json
    moved = (
        failing.write({"src/a,b: c.py": "\n" + failing.read("src/a,b: c.py")}).text("check", "--format", "gitlab").json
    )
    assert [issue["fingerprint"] for issue in first] == [issue["fingerprint"] for issue in moved]
    assert len({issue["fingerprint"] for issue in first}) == 5
    assert (first[1]["severity"], first[1]["location"]) == ("blocker", {"path": "src/a,b: c.py", "lines": {"begin": 1}})


def test_github_gets_annotations_and_a_summary_in_which_text_stays_text(failing, tmp_path, monkeypatch):
    summary = tmp_path / "summary"
    summary.write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    out = failing.text("check", "--format", "github").out
    assert "::error file=src/a%2Cb%3A c.py,line=1,title=R-1::Code must not call eval.%0Amatches" in out
    assert not any(danger in out for danger in ("\x1b", "##["))
    assert summary.read_text().startswith("earlier\n## flightrules: refused")
    assert not any(danger in summary.read_text() for danger in ("<img", "](", "@team", "\x1b"))


def test_neither_a_gate_nor_a_file_name_can_issue_a_workflow_command(repo):
    repo.with_gate(
        "echo ::add-mask::x; echo '  ::stop-commands::y'; false", {rule_path("N"): rule_text("N", when_paths=None)}
    )
    out = repo.write({"src/b": "", "::notice::z": "eval(1)", "a\n::notice::z": "eval(1)"}).text("check").out
    assert "add-mask" in out
    assert not [line for line in out.splitlines() if line.strip().startswith("::")]


def test_the_same_inputs_give_the_same_bytes(failing):
    assert len({failing.spawn("check", "--format", "json", "--at", "2027-01-01").out for _ in range(3)}) == 1


def test_a_usage_error_is_json_when_json_was_asked_for(repo):
    assert repo.check("--nonsense").verdict == (2, ["usage"])
    assert repo.check("--at", "tomorrow").verdict == (2, ["usage"])


def test_a_file_name_that_is_not_utf8_is_reported(repo):
    try:
        repo.write({"src/\udcff.py": "eval(1)"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert repo.check().verdict == refused("rule-failed")
    assert all(json.loads(repo.spawn("check", "--format", style).out) for style in ("sarif", "gitlab"))
    assert (r"src/\udcff.py:1" in repo.spawn("check").out, repo.write({"src/\udcff.py": ""}).check().verdict) == (
        True,
        ACCEPTED,
    )


@pytest.mark.parametrize("target", ["-", "/dev/stdout", "/dev/stderr", "/dev/fd/3", "../log"])
@pytest.mark.parametrize("redirect", [">> ../log", "> ../log", "| cat > ../log"])
def test_a_report_to_an_open_stream_adds_to_the_log(failing, target, redirect):
    if target == "../log" and "cat" in redirect:
        target = ">(cat)"
    script = f"(echo earlier; flightrules check --report gitlab={target} 2>&1 3>&1; echo later) {redirect}"
    subprocess.run(["bash", "-c", script], cwd=failing.root, check=True)
    log = failing.read("../log")
    assert [text for text in ("earlier\n", '"check_name"', "refused for", "later\n") if text not in log] == []
