import json

import pytest

from tests.support import ACCEPTED, CONTRACT, RFC_PATH, gate_table, refused, rfc_text, rule_path, rule_text

LEDGER = "standards/ledger.json"
BAD = "```python bad path=src/a.py\neval(x)\n```\n"
GOOD = "```python good path=src/a.py\nint(x)\n```\n"


def verdicts(repo, *options):
    return [scenario["verdict"] for scenario in repo.run("pack", "test", *options).json["scenarios"]]


@pytest.fixture
def proven(repo):
    assert repo.write({rule_path(): rule_text(body=BAD + GOOD)}).run("pack", "test", "--adopt").verdict == ACCEPTED
    return repo.land()


@pytest.mark.parametrize(
    ("block", "verdict", "why"),
    [
        (BAD, "REFUSED", ""),
        (GOOD, "PASSED", ""),
        ("```python bad\neval(x)\n```", "REFUSED", ""),
        ("- In a list:\n\n  ~~~bad path='src/a b'\n  eval(x)\n  ~~~", "REFUSED", ""),
        ('```bad path=src/a bounded="Aliases are not followed"\nf = eval\n```', "BOUNDED", "Aliases"),
        (BAD.replace("eval", "int"), "EXPLOITED", "miss: nothing was found"),
        (BAD.replace("src/", "lib/"), "EXPLOITED", "miss: the rule does not apply"),
        (BAD.replace("a.py", "a.py expect=other"), "EXPLOITED", "nothing said `other`"),
        (GOOD.replace("int", "eval"), "EXPLOITED", "false alarm"),
    ],
)
def test_the_four_verdicts(repo, block, verdict, why):
    ran = repo.write({rule_path(): rule_text(body=block), RFC_PATH: rfc_text(status="draft")}).run(
        "pack", "test", "--adopt"
    )
    (scenario,) = ran.json["scenarios"]
    assert (scenario["verdict"], scenario["line"] >= 14, why in scenario["why"]) == (verdict, True, True)
    assert (ran.status, (repo.root / LEDGER).exists()) == ((1, False) if verdict == "EXPLOITED" else (0, True))


@pytest.mark.parametrize(
    "info", ["bad path=../x", "bad path=.git/config", "bad pth=src/a", "good path=src/a bounded=x", "bad path='src"]
)
def test_a_malformed_scenario_is_an_error(repo, info):
    assert repo.write({rule_path(): rule_text(body=f"```{info}\n```")}).run("pack", "test").verdict == refused(
        "bad-scenario"
    )


def test_an_empty_run_is_not_green_and_lists_what_is_unproven(repo):
    ran = repo.run("pack", "test")
    assert (ran.verdict, ran.json["unproven"]) == (refused("no-scenarios"), ["R-1"])


def test_a_folder_scenario_has_a_before_and_an_after(repo):
    def folder(name, kind, after):
        files = {"scenario.toml": f'rule = "R-1"\nkind = "{kind}"', "before/src/a": "eval(old)\n", "after/src/a": after}
        return {f"standards/scenarios/{name}/{path}": text for path, text in files.items()}

    repo.write(folder("a", "good", "x\neval(old)\n") | folder("b", "bad", "eval(old)\neval(new)\n"))
    assert verdicts(repo) == ["PASSED", "REFUSED"]
    assert (
        repo.write({"standards/scenarios/c/after/x": ""})
        .run("pack", "test")
        .problem("bad-scenario")["file"]
        .endswith("c/scenario.toml")
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('sh "$FLIGHTRULES_PACK_DIR/checks/x.sh"', ["REFUSED", "PASSED"]),
        ("! git diff $FLIGHTRULES_BASE | grep eval", ["REFUSED", "PASSED"]),
        ("true", ["EXPLOITED", "PASSED"]),
        ("no-such-tool", ["EXPLOITED", "EXPLOITED"]),
        ("python3 -m no_such_tool", ["EXPLOITED", "EXPLOITED"]),
    ],
)
def test_a_gate_runs_in_a_disposable_repository_and_a_missing_tool_is_no_catch(repo, command, expected):
    files = {
        "standards/pack.toml": CONTRACT + gate_table(command),
        "standards/checks/x.sh": "touch litter; ! git grep eval -- src",
    }
    before = repo.write(files | {rule_path(): rule_text(checker="gate:g", body=BAD + GOOD)}).snapshot()
    assert (verdicts(repo), repo.snapshot()) == (expected, before)


def test_the_nonce_is_of_content_not_position(proven):
    proven.write(
        {rule_path(): None, rule_path("moved"): rule_text(body=f"More prose.\n\n{GOOD}\n{BAD}").replace("\n", "\r\n")}
    )
    assert (proven.run("pack", "test").verdict, proven.check().verdict) == (ACCEPTED, ACCEPTED)


def test_a_new_scenario_fails_until_it_is_adopted(proven):
    proven.write({rule_path(): rule_text(body=BAD + GOOD + BAD.replace("x", "y"))})
    assert proven.run("pack", "test").verdict == proven.check().verdict == refused("ledger-mismatch")
    assert proven.run("pack", "test", "--adopt").verdict == proven.check().verdict == ACCEPTED


def test_a_row_is_dropped_only_with_a_revision(proven):
    ledger = proven.write({rule_path(): rule_text(body=GOOD)}).read(LEDGER)
    assert (proven.run("pack", "test", "--adopt").verdict, proven.read(LEDGER)) == (refused("ledger-weakened"), ledger)
    proven.run("standards", "bump", "R-1")
    assert proven.run("pack", "test", "--adopt").verdict == proven.check().verdict == ACCEPTED


def test_the_floor_holds_the_ledger_to_the_bases(proven):
    proven.write({rule_path(): rule_text(body=GOOD), LEDGER: None}).run("pack", "test", "--adopt")
    assert (proven.run("pack", "test").verdict, proven.check().verdict) == (ACCEPTED, refused("ledger-weakened"))


def test_the_floor_runs_the_scenarios_on_the_changes_own_checker(proven):
    proven.write({rule_path(): rule_text(body=BAD + GOOD, revision=2, pattern="never")})
    assert proven.check().verdict == refused("scenario-exploited")


@pytest.mark.parametrize(
    "text", ["<<<<<<<", "[]", json.dumps({"version": 2, "rows": []}), json.dumps({"version": 1, "rows": [{"rule": 1}]})]
)
def test_a_damaged_ledger_is_refused_and_can_be_repaired(proven, text):
    good = proven.read(LEDGER)
    assert (
        proven.write({LEDGER: text}).run("pack", "test", "--adopt").verdict
        == proven.check().verdict
        == refused("bad-ledger")
    )
    assert proven.land().write({LEDGER: good}).check().verdict == ACCEPTED


def test_what_a_gate_prints_without_the_bad_case_too_is_no_catch(repo):
    rule = rule_text(checker="gate:g", body='```bad path=src/a expect="No such"\n```')
    repo.write({"standards/pack.toml": CONTRACT + gate_table("python3 tools/missing.py"), rule_path(): rule})
    assert verdicts(repo) == ["EXPLOITED"]


def add_rule(repo, name):
    repo.write({rule_path(name): rule_text(name, status="trial", body=BAD)}).run("pack", "test", "--adopt")
    return repo.commit()


@pytest.fixture(params=["merge", "rebase"])
def conflicted(proven, request):
    add_rule(proven, "R-2").land().git("checkout", "-qb", "other", "main~2")
    add_rule(proven, "R-3").git("-c", "merge.conflictStyle=diff3", request.param, "main", check=False)
    assert "<<<<<<<" in proven.read(LEDGER)
    return proven


def test_adopting_mends_a_conflicted_ledger(conflicted):
    assert conflicted.run("pack", "test").problem("bad-ledger")["fix"] == "flightrules pack test --adopt"
    assert conflicted.run("pack", "test", "--adopt").verdict == ACCEPTED
    assert [row["rule"] for row in json.loads(conflicted.read(LEDGER))["rows"]] == ["R-1", "R-1", "R-2", "R-3"]
    assert conflicted.commit().check().verdict == ACCEPTED


def test_a_conflict_is_no_way_to_drop_a_landed_row(conflicted):
    conflicted.write({rule_path("R-2"): rule_text("R-2", status="trial"), LEDGER: "<<<<<<< a\n=======\n>>>>>>> b\n"})
    assert conflicted.run("pack", "test", "--adopt").verdict == refused("ledger-weakened")
    assert "<<<<<<<" in conflicted.read(LEDGER)


def test_a_row_that_has_not_landed_is_free(proven):
    for body in (BAD.replace("x", "y"), BAD.replace("x", "z"), ""):
        proven.write({rule_path(): rule_text(body=BAD + GOOD + body)})
        assert proven.run("pack", "test", "--adopt").verdict == ACCEPTED
        assert proven.commit().check().verdict == ACCEPTED


def test_one_new_revision_frees_a_landed_row_until_it_lands(proven):
    for body in (BAD + GOOD, BAD):
        assert proven.write({rule_path(): rule_text(revision=2, body=body)}).run("pack", "test", "--adopt").status == 0


def test_with_no_base_every_row_is_held(proven):
    proven.git("branch", "-m", "main", "trunk")
    add_rule(proven, "R-2").write({rule_path("R-2"): None, rule_path("R-3"): rule_text("R-2", status="trial")})
    assert proven.run("pack", "test", "--adopt").verdict == refused("ledger-weakened")
    assert proven.run("pack", "test", "--adopt", "--against", "trunk").verdict == ACCEPTED
