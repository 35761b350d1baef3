import json
import subprocess

import pytest

from tests.support import BIN, CONTRACT, rule_path, rule_text, undecided


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records.jsonl"


def metrics(repo, *files):
    return repo.run("standards", "metrics", *files)


def test_each_figure_has_its_denominator(repo, records):
    unsigned = {
        "standards/pack.toml": CONTRACT + "[flightrules]\nunsignedDecisions = true\n",
        rule_path(): rule_text(waivable="true"),
    }
    repo.start(unsigned | {"src/old": "eval(0)\n"}).check("--all", "--record", records, "--at", "2030-01-01")
    for text in ("eval(1)", "mended"):
        repo.commit({"src/a": text}).check("--record", records)
    repo.git("checkout", "-b", "second", "main")
    repo.commit({"README.md": ""}).check("--record", records)
    repo.commit({"src/b": "eval(2)"}).run("standards", "waive", "--rule", "R-1", "--reason", "x", "--yes")
    repo.check("--record", records)
    repo.check("--all", "--record", records, "--at", "2030-01-02")
    rule = metrics(repo, records, records).rule()
    figures = {
        key: (rule[key]["count"], rule[key]["of"])
        for key in ("applied", "evaluated", "caught", "fixedAfterwards", "waived")
    }
    assert figures == {
        "applied": (3, 4),
        "evaluated": (3, 3),
        "caught": (2, 3),
        "fixedAfterwards": (1, 2),
        "waived": (1, 2),
    }
    assert [(point["date"], point["count"]) for point in rule["oldFindings"]] == [("2030-01-01", 1), ("2030-01-02", 2)]
    assert (rule["decisions"], rule["runTime"]["of"], rule["flags"]) == ({"valid waiver": 1}, 3, [])
    assert "eval" not in records.read_text().replace("evaluated", "")


def test_no_flag_is_raised_on_fewer_than_five_samples(repo, records):
    repo.start({rule_path("FAR"): rule_text("FAR", when_paths="[docs]")}).commit({"src/a": "eval(1)"})
    flags = []
    for _ in range(5):
        repo.check("--record", records)
        flags.append([rule["flags"] for rule in metrics(repo, records).json["rules"]])
    assert flags == [[[], []]] * 4 + [[["never-applies"], ["always-fails"]]]
    records.write_text(records.read_text().replace('"failed"', '"waived"'))
    assert "often-waived" in metrics(repo, records).rule()["flags"]


def test_no_data_is_not_zero(repo, records):
    repo.check("--record", records)
    assert metrics(repo, records).rule()["applied"] == metrics(repo).rule()["caught"] == {"count": None, "of": 0}
    assert "no data" in repo.text("standards", "metrics").out
    assert metrics(repo, "missing").verdict == undecided("unreadable")


def test_revisions_and_repositories_are_told_apart_and_no_credential_is_recorded(repo, records, tmp_path):
    repo.commit({"src/a": ""}).check("--record", records)
    repo.git("remote", "add", "origin", "https://me:secret@example.com/acme/app.git")
    repo.move_main({rule_path(): rule_text(revision=2)}).check("--record", records)
    answer = repo.run("standards", "metrics", records, cwd="..").json
    assert (answer["repositories"], [rule["revision"] for rule in answer["rules"]]) == (
        ["example.com/acme/app", "repo"],
        [1, 2],
    )


def test_a_damaged_line_is_named_and_the_rest_counts(repo, records):
    repo.commit({"src/a": ""}).check("--record", records)
    good = records.read_text()
    damaged = [
        b"\xff",
        b"[]",
        good.replace('"version":1', '"version":2').strip().encode(),
        good.replace('"passed"', "7").strip().encode(),
    ]
    records.write_bytes(b"\n".join([b"\xef\xbb\xbf" + good.strip().encode() + b"\r", *damaged, good[:40].encode()]))
    repo.check("--record", records)
    answer = metrics(repo, records).json
    assert (answer["runs"], [problem["line"] for problem in answer["problems"]]) == (2, [2, 3, 4, 5, 6])
    assert "version 2" in answer["problems"][2]["message"]


def test_records_from_parallel_runs_do_not_interleave(repo, records):
    repo.start({rule_path(f"N{n}"): rule_text(f"N{n}") for n in range(200)}).commit({"src/a": ""})
    runs = [
        subprocess.Popen([BIN / "flightrules", "check", "--record", records], cwd=repo.root, stdout=subprocess.DEVNULL)
        for _ in range(8)
    ]
    assert [run.wait() for run in runs] == [0] * 8
    assert [len(json.loads(line)["rules"]) for line in records.read_text().splitlines()] == [201] * 8


@pytest.mark.parametrize("mend", [{"src/a": "mended"}, {"src/a": None}])
def test_a_fix_is_seen_on_a_detached_head_and_when_nothing_is_left_of_the_change(repo, records, mend):
    repo.git("checkout", "--detach")
    for files in ({"src/a": "eval(1)"}, mend):
        repo.commit(files).check("--record", records)
    assert metrics(repo, records).rule()["fixedAfterwards"] == {"count": 1, "of": 1}
