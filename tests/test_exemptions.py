"""What is not judged, and that nothing else can pass for it."""

import json

import pytest

from tests.support import (
    ACCEPTED,
    BLOCKED,
    CONTRACT,
    TOML,
    Repo,
    gate_table,
    pack_files,
    refused,
    rfc_text,
    rule_path,
    rule_text,
)

STATEMENT = "Code must not call eval(x) in _any_ file."
EXPORTED = f"- R-1 r1, MUST (enforced): {STATEMENT}"


@pytest.fixture
def everywhere(repo):
    return repo.start({rule_path(): rule_text(when_paths=None, statement=STATEMENT)})


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (EXPORTED, ACCEPTED),
        (EXPORTED.replace("- ", "*   ").replace("_", "*").replace("R-1", r"R\-1"), ACCEPTED),
        (EXPORTED.replace(" call ", "\r\n  call "), ACCEPTED),
        (EXPORTED.replace("R-1", "R-2"), BLOCKED),
        (EXPORTED.replace("r1", "r2"), BLOCKED),
        (EXPORTED.replace("enforced", "enforced\neval(\n"), BLOCKED),
        (EXPORTED.replace("eval(x) in", "eval(xin)"), BLOCKED),
    ],
)
def test_only_a_line_that_the_pack_exports_is_passed_over(everywhere, line, verdict):
    everywhere.run("agents", "export")
    assert everywhere.edit("AGENTS.md", EXPORTED, line).check().verdict == verdict


OTHER_RFC = {
    "standards/rfcs/other/rfc.md": rfc_text("RFC-2"),
    "standards/rfcs/other/rules/O.md": rule_text("O", rfc="RFC-2", pattern="exec"),
}


def scenario(rule):
    folder = "standards/scenarios/s"
    return {f"{folder}/scenario.toml": f'rule = "{rule}"\nkind = "bad"\n', f"{folder}/after/src/a": "exec(eval(x))\n"}


@pytest.mark.parametrize(
    ("files", "disposition"),
    [
        ({"standards/rfcs/main/notes/a.txt": "eval(x)"}, "passed"),
        ({"standards/rfcs/other/rules/N.md": rule_text("N", status="trial", body="eval(x)")}, "passed"),
        (scenario("R-1"), "passed"),
        ({"standards/rfcs/other/notes/a.txt": "eval(x)"}, "failed"),
        ({"standards/rfcs/other/rfc.md": rfc_text("RFC-2", body="eval(x)")}, "failed"),
        ({"standards/rfcs/main-2/a.txt": "eval(x)"}, "failed"),
        (scenario("O"), "failed"),
        ({"standards/vendor/none/a.py": "eval(x)"}, "failed"),
    ],
)
def test_examples_are_exempt_only_from_their_own_rfc(everywhere, files, disposition):
    assert everywhere.start(OTHER_RFC).write(files).check().rule()["disposition"] == disposition


def test_every_example_is_exempt_from_a_gate_and_none_from_an_attestation(repo):
    attested = {rule_path("A"): rule_text("A", checker="manual-attestation", when_paths="[standards/rfcs/main]")}
    repo.with_gate("! grep -Hn 'eval('", OTHER_RFC | attested, {"when_paths": None}, output="lines", passFiles=True)
    ran = repo.write({"standards/rfcs/other/a.py": "eval(x)", "standards/rfcs/main/a.py": "eval(x)"}).check()
    assert ran.rule()["disposition"] == "passed"
    assert ran.rule("A")["disposition"] == "not-evaluated"


@pytest.mark.parametrize(("goal", "verdict"), [("Parse it", ACCEPTED), ("Use eval(x)", BLOCKED)])
@pytest.mark.parametrize("plan", ["standards/plans/p.json", "plan.json"])
def test_a_plans_own_keys_are_searched_and_its_pin_is_not(everywhere, goal, verdict, plan):
    header = rule_text("H", when_paths="['*.json']", checker="require-pattern", pattern="SPDX")
    everywhere.start({rule_path("H"): header}).write({plan: json.dumps({"goal": goal})})
    everywhere.run("plan", "approve", plan, "--touch", "src/**")
    assert everywhere.check("--plan", plan).verdict == verdict


@pytest.mark.parametrize(("reason", "verdict"), [("Needed", ACCEPTED), ("Like eval(y)", BLOCKED)])
def test_a_decisions_reason_is_searched_and_its_findings_are_not(repo, reason, verdict):
    repo.start(
        {
            TOML: CONTRACT + "[flightrules]\nunsignedDecisions = true\n",
            rule_path(): rule_text(when_paths=None, waivable="true"),
        }
    )
    repo.write({"src/b": "eval(x)\n"}).run("standards", "waive", "--rule", "R-1", "--reason", reason, "--yes")
    assert repo.check().verdict == verdict


EXCLUDING = CONTRACT + '[flightrules]\nexclude = ["src/gen"]\n'


def test_only_the_base_can_exclude_and_adding_to_that_weakens(repo):
    ran = (
        repo.start({rule_path("A"): rule_text("A", checker="manual-attestation")})
        .write({TOML: EXCLUDING, "src/gen/a": "eval(x)"})
        .check()
    )
    assert ran.verdict == refused("rule-failed", "not-evaluated")
    assert ran.json["changes"][0]["weakening"]
    assert repo.land().write({"src/gen/b": "eval(y)"}).check().verdict == ACCEPTED
    assert repo.check("--all").verdict == ACCEPTED
    assert not repo.write({TOML: CONTRACT}).check().json["changes"][0]["weakening"]


def test_an_excluded_file_is_no_business_of_a_gate_or_a_plan_but_can_be_a_required_change(repo):
    needs = rule_text("N", checker="require-change", pattern="src/gen/*", when_paths="[schema]")
    rules = {
        rule_path(): rule_text(checker="gate:g", when_paths="[src, schema]"),
        rule_path("N"): needs,
        rule_path("S"): rule_text("S"),
    }
    repo.start({TOML: EXCLUDING + gate_table("! git grep -n eval -- src", output="lines")} | rules)
    repo.run("plan", "approve", "standards/plans/p.json", "--touch", "schema")
    assert repo.commit({"schema": "new", "src/gen/a": "eval(x)"}).check().verdict == ACCEPTED


def test_a_vendored_copy_is_exempt_only_while_it_matches_its_hash(everywhere, tmp_path):
    shared = Repo(tmp_path / "shared").commit(pack_files() | {"standards/checks/a.py": "eval(x)"})
    everywhere.run("pack", "add", shared.root, "--name", "org")
    assert everywhere.check().verdict == ACCEPTED
    assert everywhere.land().check("--all").verdict == ACCEPTED
    everywhere.git("mv", "standards", "policy")
    assert everywhere.write({".kranz/config.json": '{"packDir": "policy"}'}).check().verdict == ACCEPTED
    everywhere.land().write({"policy/vendor/org/checks/a.py": "eval(y)"})
    assert everywhere.check().verdict == refused("rule-failed", "vendor-edited")


def test_a_change_cannot_call_its_code_a_vendored_copy(everywhere, tmp_path):
    shared = Repo(tmp_path / "shared").commit(pack_files() | {"standards/a.py": "eval(x)"})
    everywhere.git("mv", "standards", "app")
    everywhere.write({".kranz/config.json": '{"packDir": "app"}'}).run("pack", "add", shared.root, "--name", "org")
    assert ("app/vendor/org/a.py", 1) in everywhere.check().places()
