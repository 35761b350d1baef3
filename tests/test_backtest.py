import random

import pytest

from flightrules.insight import backtest
from tests.support import CONTRACT, RFC_PATH, Repo, gate_table, pack_files, rfc_text, rule_path, rule_text, undecided

RULES = {
    rule_path("HEAD"): rule_text("HEAD", checker="require-pattern", pattern="^# ok"),
    rule_path("LOG"): rule_text("LOG", checker="require-change", pattern="docs"),
    rule_path("GATE"): rule_text("GATE", checker="gate:lines"),
    rule_path("FILES"): rule_text("FILES", checker="gate:files"),
    "standards/checks/run.sh": "! git grep -n exec -- src\n",
    "standards/pack.toml": CONTRACT
    + gate_table("sh standards/checks/run.sh", "lines", output="lines")
    + gate_table("! grep -Hn exit", "files", output="lines", passFiles=True),
}


def grow(repo, seed, commits):
    """Random edits, renames and deletions, some of them merged in from a side branch."""
    chance, lines = random.Random(seed), ["# ok", "eval(a)", "eval(b)", "exec(c)", "exit(d)", "x = 1", "y = 2", "z = 3"]
    files = {}
    for number in range(commits):
        if merged := number % 5 == 4:
            repo.git("checkout", "-qB", "side")
        name, act = f"{chance.choice(['src', 'src', 'docs'])}/{chance.choice('abc')}", chance.random()
        if act < 0.25 and files and name not in files:
            old = chance.choice(sorted(files))
            files[name] = files.pop(old)
            repo.write({old: None})
        else:
            files[name] = [line for line in files.get(name, []) if chance.random() < 0.8]
            files[name].insert(chance.randint(0, len(files[name])), chance.choice(lines))
        repo.commit({name: "".join(f"{line}\n" for line in files[name])}, f"Change {number}")
        if merged:
            repo.git("checkout", "-q", "main")
            repo.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    return repo


@pytest.mark.parametrize("seed", [1, 2])
def test_it_agrees_with_check_on_each_commit(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(backtest, "_COMMITS_A_BATCH", 7)
    repo = grow(Repo(tmp_path / "repo").commit(pack_files() | RULES), seed, 20)
    replayed = repo.run("standards", "backtest", "--last", "20").json
    expected = {rule["id"]: {"applied": 0, "blockedCommits": []} for rule in replayed["rules"]}
    for commit in repo.git("rev-list", "--first-parent", "-20", "main").split():
        repo.git("checkout", "-q", commit)
        for rule in repo.check("--against", "HEAD~1").json["rules"]:
            expected[rule["id"]]["applied"] += rule["disposition"] != "not-applicable"
            expected[rule["id"]]["blockedCommits"] += [commit] * rule["blocking"]
    assert {
        rule["id"]: {key: rule[key] for key in ("applied", "blockedCommits")} for rule in replayed["rules"]
    } == expected
    assert sum(bool(rule["blockedCommits"]) for rule in expected.values()) >= 4


def test_it_replays_drafts_and_gates_that_history_never_had(empty):
    empty.commit({"src/a": "eval(1)\n"}, "First").commit({"README": ""}).commit(
        {"src/a": "eval(1)\nexec(2)\n"}, "Third"
    )
    asked = {rule_path("ASK"): rule_text("ASK", checker="manual-attestation"), RFC_PATH: rfc_text(status="draft")}
    before = empty.write(pack_files() | RULES | asked).snapshot()
    ran = empty.run("standards", "backtest", "R-1", "GATE", "ASK")
    assert [(rule["id"], rule["applied"], rule["blocked"]) for rule in ran.json["rules"]] == [
        ("ASK", 2, None),
        ("GATE", 2, 1),
        ("R-1", 2, 1),
    ]
    assert {"commit": empty.head, "subject": "Third", "path": "src/a", "line": 2}.items() <= ran.rule("GATE")[
        "examples"
    ][0].items()
    assert ("src/a:1: eval(1)" in empty.text("standards", "backtest").out, empty.snapshot()) == (True, before)
    assert empty.run("standards", "backtest", "R-9").verdict == undecided("unknown-rule")


def test_a_shallow_clones_first_commit_is_not_taken_for_a_change(repo):
    clone = repo.commit({"src/a": "eval(1)"}).commit({"src/b": ""}).land().clone("clone", "--depth=2", "-b", "main")
    ran = clone.run("standards", "backtest")
    assert (ran.json["changes"], ran.rule()["blocked"], ran.warnings) == (1, 0, ["no-merge-base"])


@pytest.mark.parametrize("lost", ["src/old", "docs/old", "link"])
def test_a_missing_blob_spoils_only_what_needs_it(empty, lost):
    (empty.root / "link").symlink_to("src")
    empty.commit({"src/old": "one\n", "docs/old": "two\n"}, "First")
    oid = empty.git("rev-parse", f"HEAD:{lost}")
    empty.commit({"src/old": None, "docs/old": None, "link": None}).commit({"src/new": "eval(exec)\n"})
    (empty.root / ".git/objects" / oid[:2] / oid[2:]).unlink()
    ran = empty.write(pack_files() | RULES | {RFC_PATH: rfc_text(status="draft")}).run("standards", "backtest")
    assert ran.status == 0
    for name in ("R-1", "GATE"):
        assert ran.rule(name)["examples"][0]["path"] == "src/new"
    assert bool(ran.rule()["notEvaluated"]) == (lost != "docs/old")
    for example in ran.rule()["examples"][1:]:
        assert example["message"].startswith(f"{lost}: unreadable")
