import shlex

import pytest

from tests.support import (
    ACCEPTED,
    CONTRACT,
    RFC_PATH,
    TOML,
    gate_table,
    pack_files,
    rfc_text,
    rule_path,
    rule_text,
    undecided,
)

BODY = "It runs anything.\n\n```python bad path=src/a.py\neval(x)\n```\n\n```python good path=src/a.py\nint(x)\n```\n"


@pytest.fixture
def mixed(repo):
    return repo.start(
        {
            TOML: CONTRACT + gate_table("true"),
            "standards/rfcs/next/rfc.md": rfc_text("RFC-2", status="draft"),
            rule_path(): rule_text(body=BODY),
            rule_path("DRAFT"): rule_text("DRAFT", rfc="RFC-2"),
            rule_path("GATE"): rule_text("GATE", checker="gate:g", level="should"),
            rule_path("GONE"): rule_text("GONE", status="retired"),
            rule_path("JUDGE"): rule_text("JUDGE", checker="agent-judgement"),
            rule_path("PROSE"): rule_text("PROSE", checker="none", status="trial", statement="Be kind."),
        }
    )


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ("", "DRAFT GATE JUDGE PROSE R-1"),
        ("--status retired --status draft", "DRAFT GONE"),
        ("--status approved", "PROSE"),
        ("--rfc RFC-2", "DRAFT"),
        ("--checker gate", "GATE"),
        ("--checker gate:g --checker none", "GATE PROSE"),
        ("--level must --status enforced", "JUDGE R-1"),
        ("KIND be", "PROSE"),
        ("absent", ""),
    ],
)
def test_list_filters(mixed, filters, ids):
    assert mixed.run("standards", "list", *filters.split()).ids == ids.split()
    lines = mixed.text("standards", "list", *filters.split()).out.splitlines()
    assert [line.split()[0] for line in lines[:-1]] == ids.split()


def test_a_mistyped_name_is_an_error_and_not_an_empty_answer(mixed):
    assert mixed.run("standards", "list", "--rfc", "RFC-9").verdict == undecided("unknown-rule")
    assert mixed.run("standards", "list", "--checker", "gate:x").verdict == undecided("usage")
    assert mixed.run("standards", "show", "r-1").problem("unknown-rule")["fix"] == "did you mean R-1?"


def test_show_gives_a_rule_with_its_reason_examples_and_checker(mixed):
    rule = mixed.run("standards", "show", "R-1").json["rule"]
    assert [(one["kind"], one["text"]) for one in rule["examples"]] == [("bad", "eval(x)\n"), ("good", "int(x)\n")]
    out = mixed.text("standards", "show", "R-1").out
    for part in ("It runs anything.", "eval(x)", r"pattern: \beval\(", "RFC-1 Safety"):
        assert part in out
    assert mixed.run("standards", "show", "GATE").json["gate"]["command"] == "true"


def test_show_gives_an_rfc_with_its_rules(mixed):
    assert mixed.run("standards", "show", "RFC-2").ids == ["DRAFT"]
    assert "DRAFT" in mixed.text("standards", "show", "RFC-2").out


def test_show_reads_the_body_from_the_ref(mixed):
    mixed.write({rule_path(): rule_text(body="Edited.")})
    assert "anything" in mixed.run("standards", "show", "R-1", "--ref", "main").json["rule"]["rationale"]


def test_a_body_stays_text(repo):
    out = repo.write({rule_path(): rule_text(body="\x07\x1b]0;x\n::error::x\n")}).text("standards", "show", "R-1").out
    assert out.splitlines()[-2:] == [r"  | \x07\x1b]0;x", "  | ::error::x"]


def test_a_pack_outside_the_repository_can_be_read(empty, tmp_path):
    files = pack_files() | {RFC_PATH: rfc_text(status="approved")}
    empty.commit().write({f"../{path}": text for path, text in files.items()})
    for words in (["list"], ["show", "R-1"], ["coverage"]):
        assert empty.run("standards", *words, "--pack", tmp_path / "standards").verdict == ACCEPTED


def test_coverage_counts_each_live_rule_once(mixed):
    ran = mixed.run("standards", "coverage")
    assert ran.json["counts"] == {"blocking": 1, "advisory": 1, "judged": 1, "draft": 1, "guidance": 1}
    assert {rule["id"]: rule["next"] for rule in ran.json["rules"]} == {
        "DRAFT": "flightrules standards promote RFC-2",
        "GATE": "flightrules standards set GATE --level must",
        "JUDGE": None,
        "PROSE": "flightrules standards suggest PROSE",
        "R-1": None,
    }
    assert "no judge is set" in mixed.text("standards", "coverage").out


@pytest.mark.parametrize("status", ["active", "trial"])
def test_following_the_next_steps_takes_a_draft_to_blocking(repo, status):
    rule = rule_text("NEW", rfc="RFC-2", status=status, body=BODY)
    repo.write(
        {"standards/rfcs/next/rfc.md": rfc_text("RFC-2", status="draft"), "standards/rfcs/next/rules/n.md": rule}
    )
    repo.run("pack", "test", "--adopt")
    for _ in range(3):
        words = shlex.split(repo.run("standards", "coverage").rule("NEW")["next"])[1:]
        assert repo.run(*words).verdict == ACCEPTED
        if words == ["check"]:
            repo.land()
    assert repo.run("standards", "coverage").rule("NEW")["effect"] == "blocking"


def test_a_rule_that_holds_its_rfc_back_is_named(repo):
    repo.start({RFC_PATH: rfc_text(status="approved"), rule_path("READY"): rule_text("READY", body=BODY)})
    assert "waits for R-1" in repo.run("standards", "coverage").rule("READY")["why"]


def test_a_rule_that_no_check_runs_is_not_counted_as_blocking(repo):
    repo.write({rule_path(): rule_text(stages="[planning]")})
    assert repo.run("standards", "coverage").rule()["effect"] == "guidance"


@pytest.fixture
def older(empty):
    return empty.start({"src/a.py": ""}).move_main(pack_files())


@pytest.mark.parametrize("command", ["resolve src/a.py", "list", "show RFC-1"])
def test_a_branch_older_than_the_pack_reads_the_bases(older, command):
    ran = older.run("standards", *command.split())
    assert ran.ids == ["R-1"]
    assert ran.warnings == ["no-pack"]


@pytest.mark.parametrize(
    "command", ["standards manifest", "standards lint", "standards coverage", "standards backtest", "pack test"]
)
def test_a_branch_older_than_the_pack_is_not_told_to_make_another(older, command):
    assert older.run(*command.split()).problem("no-pack")["fix"].startswith("merge or rebase onto main")


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "check --format json",
        "check --format sarif",
        "check --format gitlab",
        "standards resolve src/b.py",
        "standards resolve src/b.py --format json",
        "standards show R-1",
        "standards coverage",
    ],
)
def test_advice_says_from_when_it_is_enforced(repo, command):
    repo.start({RFC_PATH: rfc_text(effective_at="2040-01-02")}).write({"src/b.py": "eval(1)"})
    assert "2040-01-02" in repo.text(*command.split()).out
    assert "2040-01-02" not in repo.text(*command.split(), "--at", "2041-01-01").out


def test_a_long_example_is_shown_by_its_start_and_is_whole_in_json(repo):
    text = "".join(f"eval({number})\n" for number in range(400))
    repo.write({rule_path(): rule_text(body=f"\n\nWhy.\n\n```python bad path=src/b.py\n{text}```\n\n{BODY}")})
    shown = repo.text("standards", "show", "R-1").out
    assert "  | eval(4)\n  … and 395 more lines (--format json lists all)\n  | ```\n" in shown
    assert shown.endswith("  | int(x)\n  | ```\n")
    assert repo.run("standards", "show", "R-1").json["rule"]["examples"][0]["text"] == text


def test_coverage_says_what_to_do_where_nothing_is_suggested(mixed):
    command = mixed.run("standards", "coverage").rule("PROSE")["otherwise"]
    assert f"where that proposes nothing: {command}" in mixed.text("standards", "coverage").out
    assert mixed.run(*shlex.split(command.replace("PATTERN", "BAD"))[1:]).verdict == ACCEPTED
