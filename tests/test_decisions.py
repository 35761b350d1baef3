import json
import os
import pty
import subprocess

import pytest

from tests.support import (
    ACCEPTED,
    BIN,
    BLOCKED,
    CONTRACT,
    TOML,
    UNCHECKED,
    make_key,
    refused,
    rule_path,
    rule_text,
    undecided,
)

NOW, LATER = "2030-01-01", "2030-03-01"
FILLER = "".join(f"line_{n} = {n}\n" for n in range(20))
BAD = {"src/app.py": FILLER + "eval(x)\n"}
WAIVABLE = {rule_path(): rule_text(waivable="true")}


@pytest.fixture
def signed(repo, tmp_path):
    """R-1 is waivable, and git is set to sign as Lead, whom the base lists."""
    key, line = make_key(tmp_path, "lead")
    repo.git("config", "user.signingkey", key)
    return repo.start(WAIVABLE | {"standards/approvers": line, "src/app.py": FILLER})


def decide(repo, *options, command="waive"):
    return repo.run("standards", command, "--rule", "R-1", "--reason", "Needed", "--yes", "--at", NOW, *options)


def check(repo, *options, at=NOW):
    return repo.check("--at", at, *options)


@pytest.fixture
def waiver(signed):
    """The path of a committed waiver for the violation in BAD."""
    path = decide(signed.commit(BAD)).json["decision"]["file"]
    signed.commit()
    return path


def rewrite(repo, path, edit):
    document = json.loads(repo.read(path))
    edit(document)
    repo.write({path: json.dumps(document)})


def test_a_refusal_prints_the_command_that_waives_it(signed):
    (hint,) = [line for line in signed.commit(BAD).text("check").out.splitlines() if "waive" in line]
    ran = signed.text(*hint.split("flightrules ")[1].replace("'WHY'", "Needed").split(), "--yes")
    assert all(shown in ran.out for shown in ("Code must not call eval.", "src/app.py:21", "| eval(x)", "expires: "))
    assert (signed.check().verdict, signed.check().rule()["disposition"]) == (ACCEPTED, "waived")
    assert "waiver by lead@example.com until" in signed.text("check").out


@pytest.mark.parametrize(("answer", "status", "files"), [("n", 1, 0), ("y", 0, 1)])
def test_it_asks_before_it_signs(signed, answer, status, files):
    command = [BIN / "flightrules", "standards", "waive", "--rule", "R-1", "--reason", "Needed"]
    controller, terminal = pty.openpty()
    os.write(controller, f"{answer}\n".encode())
    done = subprocess.run(command, cwd=signed.commit(BAD).root, stdin=terminal, capture_output=True, text=True)
    os.close(controller), os.close(terminal)
    assert (done.returncode, "eval(x)" in done.stdout, len(list(signed.root.glob("standards/decisions/*")))) == (
        status,
        True,
        files,
    )


def test_with_no_terminal_and_no_yes_nothing_is_signed(signed):
    assert signed.commit(BAD).run("standards", "waive", "--rule", "R-1", "--reason", "x").verdict == undecided("usage")


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (["--expires", "2030-04-02"], refused("bad-expiry")),
        (["--expires", "2029-01-01"], refused("bad-expiry")),
        (["--expires", "soon"], undecided("usage")),
        (["--rule", "R-2"], undecided("unknown-rule")),
        (["--key", "missing"], undecided("cannot-sign")),
        (["--reason", " "], undecided("usage")),
    ],
)
def test_a_waiver_that_could_not_count_is_not_written(signed, options, verdict):
    before = signed.commit(BAD).snapshot()
    assert (decide(signed, *options).verdict, signed.snapshot()) == (verdict, before)


def test_there_must_be_something_to_decide_and_a_rule_that_allows_it(signed):
    assert decide(signed.commit({"src/fine": ""})).verdict == refused("nothing-to-decide")
    assert decide(signed, command="attest").verdict == refused("not-attestable")
    assert decide(signed.start({rule_path(): rule_text()}).commit(BAD | WAIVABLE)).verdict == refused("not-waivable")


@pytest.mark.parametrize(
    "edit",
    [
        lambda document: document.pop("signature"),
        lambda document: document.update(reason="Other"),
        lambda document: document.update(expires="2030-02-01T00:00:00Z"),
        lambda document: document["findings"][0].update(count=9),
        lambda document: document.update(signature=["junk"]),
        lambda document: document.update(version=3),
        lambda document: document.update(findings=[1]),
    ],
)
def test_an_unsigned_or_edited_decision_does_not_count(signed, waiver, edit):
    rewrite(signed, waiver, edit)
    assert check(signed).verdict == refused("decision-invalid", "rule-failed")


def test_a_key_that_only_the_branch_lists_does_not_count(signed, tmp_path):
    key, line = make_key(tmp_path, "intruder")
    signed.commit({"standards/approvers": line}).git("branch", "own")
    assert decide(signed.commit(BAD), "--key", key).verdict == refused("decision-invalid")
    assert decide(signed, "--key", key, "--against", "own").verdict == ACCEPTED
    assert check(signed).verdict == refused("decision-invalid", "rule-failed")


def test_a_decision_that_landed_unsigned_does_not_count(signed, waiver):
    rewrite(signed, waiver, lambda document: document.pop("signature"))
    ran = check(signed.write({"src/app.py": FILLER}).land().commit(BAD))
    assert (ran.verdict, ran.rule()["notes"]) == (BLOCKED, [f"{waiver} does not count: it is not signed"])


def test_a_solo_maintainer_may_go_unsigned(repo):
    repo.start(WAIVABLE | {TOML: CONTRACT + "[flightrules]\nunsignedDecisions = true\n"}).commit(BAD)
    assert (decide(repo).json["decision"]["selfApproved"], check(repo).verdict) == (True, ACCEPTED)


def test_an_expired_waiver_does_not_count(signed, waiver):
    assert (check(signed, at="2030-01-30T23:59:59Z").verdict, check(signed, at="2030-01-31").verdict) == (
        ACCEPTED,
        BLOCKED,
    )


def test_a_waiver_dated_in_the_future_is_too_long(signed, waiver):
    assert check(signed, at="2029-01-01").verdict == refused("decision-invalid", "rule-failed")


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({TOML: CONTRACT + "[flightrules]\nmaxWaiverDays = 7\n"}, "longer than the 7 days"),
        ({rule_path(): rule_text(waivable="true", revision=2)}, "revised"),
        ({rule_path(): rule_text(waivable="true", statement="Reworded.")}, "revised"),
        ({rule_path(): rule_text(waivable="false")}, "revised"),
        ({"standards/approvers": ""}, "not signed by a key"),
    ],
)
def test_the_live_base_can_end_a_waiver(signed, waiver, files, why):
    ran = check(signed.move_main(files))
    assert (ran.rule()["disposition"], why in ran.rule()["notes"][0]) == ("failed", True)


@pytest.mark.parametrize(
    "more",
    [{"src/b.py": "eval(x)\n"}, {"src/app.py": "eval(x)\n" + BAD["src/app.py"]}, {"src/app.py": FILLER + "eval(y)\n"}],
)
def test_a_further_finding_is_not_covered(signed, waiver, more):
    assert check(signed.commit(more)).verdict == BLOCKED
    decide(signed)
    assert check(signed).verdict == ACCEPTED


def test_a_landed_waiver_does_not_cover_another_copy(signed, waiver):
    ran = check(signed.land().commit({"src/app.py": "eval(x)\n" + BAD["src/app.py"]}))
    assert (ran.verdict, "further finding" in ran.rule()["notes"][0]) == (BLOCKED, True)


@pytest.mark.parametrize(
    ("checker", "command", "disposition"),
    [("forbid-pattern", "waive", "waived"), ("gate:g", "waive", "waived"), ("manual-attestation", "attest", "passed")],
)
@pytest.mark.parametrize("journey", ["rebase", "squash", "merge", "queue", "crlf"])
def test_a_decision_survives_the_ways_that_a_change_travels(signed, checker, command, disposition, journey):
    gate = '[[gate]]\nname = "g"\ncommand = "date +%N; ! grep -r eval src"\n'
    signed.start(
        {rule_path(): rule_text(waivable="true", checker=checker), TOML: CONTRACT + gate * (checker == "gate:g")}
    )
    assert decide(signed.commit(BAD), command=command).verdict == ACCEPTED
    signed.commit().move_main({"src/app.py": "unrelated = 1\n" + FILLER})
    if journey == "squash":
        signed.git("checkout", "-b", "squashed", "main")
        signed.git("merge", "--squash", "work")
    elif journey in ("rebase", "merge"):
        signed.git(journey, "main")
    elif journey == "crlf":
        signed = signed.clone("clone", "-c", "core.autocrlf=true")
        signed.git("reset", "origin/main~1")
    ran = check(signed, "--against", "main", *["--merge"] * (journey == "queue"))
    assert (ran.verdict, ran.rule()["disposition"]) == (ACCEPTED, disposition)


def test_an_attestation_binds_the_hunks_in_scope(signed):
    signed.start({rule_path(): rule_text(checker="manual-attestation")}).commit(BAD)
    assert "standards attest --rule R-1" in signed.text("check").out
    assert "+eval(x)" in signed.text("standards", "attest", "--rule", "R-1", "--reason", "Read it", "--yes").out
    assert signed.commit({"README.md": "outside the scope"}).check().verdict == ACCEPTED
    ran = signed.commit({"src/logo.png": b"\0"}).check()
    assert (ran.verdict, ran.rule()["notes"][0].endswith("in src/logo.png")) == (refused("not-evaluated"), True)


def test_once_a_waiver_expires_its_findings_are_new_when_their_file_is_touched(signed, waiver):
    signed.land()
    assert check(signed.commit({"src/other": ""}), at=LATER).verdict == ACCEPTED
    signed.commit({"src/app.py": "touched = 1\n" + FILLER + "eval( x )\n"})
    assert (check(signed).verdict, check(signed, at=LATER).verdict) == (ACCEPTED, BLOCKED)


def test_a_waiver_cannot_be_removed_while_its_findings_remain(signed, waiver):
    assert check(signed.land().commit({waiver: None})).verdict == refused("waiver-removed")
    signed.git("mv", "src/app.py", "src/moved.py")
    assert check(signed).verdict == refused("waiver-removed")
    assert check(signed.write({"src/moved.py": FILLER})).verdict == ACCEPTED


def test_decisions_are_listed_with_their_state(signed, waiver):
    signed.write({"standards/decisions/junk.json": "{"})
    listed = [signed.run("standards", "decisions", "--at", at).json["decisions"] for at in (NOW, LATER)]
    assert [[found["state"] for found in decisions] for decisions in listed] == [
        ["invalid", "valid"],
        ["invalid", "expired"],
    ]
    assert (listed[0][1]["signer"], listed[0][1]["expires"]) == ("lead@example.com", "2030-01-31T00:00:00Z")


def test_a_self_approval_is_labelled(signed, waiver):
    assert "self-approved" not in signed.text("check", "--at", NOW).out
    signed.git("config", "user.email", "Lead@example.com")
    assert "(self-approved)" in signed.commit({"src/more": ""}).text("check", "--at", NOW).out


def test_the_base_can_require_a_signed_plan(signed):
    plan = "standards/plans/p.json"
    signed.start({TOML: CONTRACT + "[flightrules]\nrequirePlan = true\n"}).write({"src/b": ""})
    assert signed.check().verdict == refused("plan-required")
    assert (signed.run("plan", "approve", plan, "--touch", "src/**").status, (signed.root / plan).exists()) == (
        2,
        False,
    )
    signed.run("plan", "approve", plan, "--touch", "src/**", "--yes")
    assert (signed.check().verdict, signed.check().json["approvals"][0]["signer"]) == (ACCEPTED, "lead@example.com")
    approved = signed.read(plan)
    assert signed.edit(plan, '"touchSet"', '"goal": "more", "touchSet"').check().status == 1
    signed.write({plan: approved}).land().write({plan: approved + "\n", "src/c": ""})
    assert signed.check().verdict == refused("plan-required")
    assert signed.check("--plan", plan).verdict == ACCEPTED


def test_whoever_rewords_a_waived_line_owns_it(signed, waiver):
    assert check(signed.land().commit({"src/app.py": FILLER + "eval(x)  # reworded\n"})).verdict == BLOCKED


def test_an_attestation_that_has_landed_fits_no_later_change(signed):
    signed.start({rule_path(): rule_text(checker="manual-attestation")}).commit(BAD)
    path = decide(signed, command="attest").json["decision"]["file"]
    attestation = signed.land().read(path)
    assert check(signed.write({"src/app.py": "eval(x)\n" + BAD["src/app.py"]})).verdict == refused("not-evaluated")
    signed.write({path: None, "src/app.py": FILLER}).land().commit(
        BAD | {"standards/decisions/again.json": attestation}
    )
    assert "has landed" in check(signed).rule()["notes"][0]


def test_a_signer_is_shown_all_of_a_file_that_moves_into_scope(signed):
    signed.start({rule_path(): rule_text(checker="manual-attestation"), "misc/b.py": "eval(x)\n"}).git(
        "mv", "misc/b.py", "src/"
    )
    assert "+eval(x)" in signed.text("standards", "attest", "--rule", "R-1", "--reason", "Read it", "--yes").out


def test_an_unsigned_plan_does_not_widen_a_signed_one(signed):
    signed.start({TOML: CONTRACT + "[flightrules]\nrequirePlan = true\n"}).write({"src/b": ""})
    signed.run("plan", "approve", "standards/plans/narrow.json", "--touch", "README.md", "--yes")
    wide = signed.run("plan", "approve", "standards/plans/wide.json", "--touch", "**", "--yes").json["decision"]
    assert (signed.check().verdict, signed.write({wide: None}).check().verdict) == (
        ACCEPTED,
        refused("envelope-escaped", "outside-touch-set"),
    )


def test_a_base_that_requires_plans_but_lists_no_approver_can_be_repaired(repo, tmp_path):
    repo.start({TOML: CONTRACT + "[flightrules]\nrequirePlan = true\n"}).write(
        {"standards/approvers": make_key(tmp_path, "lead")[1]}
    )
    assert (repo.check().verdict, repo.write({"src/b": ""}).check().verdict) == (ACCEPTED, refused("plan-required"))


def test_an_instant_at_the_end_of_time_is_a_usage_error(signed):
    assert decide(signed.commit(BAD), "--at", "9999-12-30").verdict == undecided("usage")


def test_mending_a_waived_line_is_seen_beside_an_old_one_like_it(signed):
    path = decide(signed.start(BAD).commit({"src/app.py": "eval(x)\n" + BAD["src/app.py"]})).json["decision"]["file"]
    signed.land().commit(BAD)
    assert check(signed, at=LATER).verdict == check(signed.write({path: None})).verdict == ACCEPTED


@pytest.mark.parametrize("line", ["eval( x)", "  eval(x)", "eval(x) "])
def test_until_it_lands_a_waiver_binds_the_very_bytes_of_its_line(signed, waiver, line):
    ran = check(signed.commit({"src/app.py": f"{FILLER}{line}\n"}))
    assert ran.verdict == BLOCKED
    assert ran.rule()["notes"] == [f"{waiver} does not count: src/app.py:21 is not exactly the line that was signed"]


def test_a_waiver_binds_every_line_of_a_match(signed):
    signed.start({rule_path(): rule_text(waivable="true", pattern=r"eval\(\n.*")}).commit({"src/b": "eval(\na)\n"})
    decide(signed)
    assert check(signed).verdict == ACCEPTED
    assert check(signed.write({"src/b": "eval(\nb)\n"})).verdict == BLOCKED


@pytest.fixture
def attested(signed):
    return signed.start({rule_path(): rule_text(checker="manual-attestation", waivable="true")})


def test_an_attestation_ends_when_a_line_feed_becomes_a_lone_return(attested):
    decide(attested.commit({"src/run.sh": "# first\nexit 7\n"}), command="attest")
    assert check(attested.write({"src/run.sh": "# first\r\nexit 7\r\n"})).verdict == ACCEPTED
    assert check(attested.write({"src/run.sh": "# first\rexit 7\n"})).verdict == UNCHECKED


@pytest.mark.parametrize(("second", "disposition"), [("attest", "passed"), ("waive", "waived")])
def test_decisions_that_each_hold_also_hold_together(attested, second, disposition):
    decide(attested.edit("src/app.py", "= 2\n", "= two\n"), command="attest")
    decide(attested.write({"src/app.py": FILLER.replace("= 15\n", "= fifteen\n")}), command=second)
    assert check(attested.edit("src/app.py", "= 2\n", "= two\n")).rule()["disposition"] == disposition
    assert check(attested.edit("src/app.py", "= 9\n", "= nine\n")).verdict == UNCHECKED


def test_an_attestation_holds_only_whole_in_order_and_once(attested):
    def inserted(*lines):
        text = FILLER
        for number, line in zip((3, 9, 15), lines, strict=False):
            text = text.replace(f"line_{number} ", f"{line}\nline_{number} ")
        return attested.write({"src/app.py": text})

    decide(inserted("guard()", "act()"), command="attest")
    decide(attested, "--reason", "Again", command="attest")
    assert check(attested).verdict == ACCEPTED
    assert check(inserted("act()")).verdict == UNCHECKED
    assert check(inserted("act()", "guard()")).verdict == UNCHECKED
    assert check(inserted("guard()").edit("src/app.py", "line_15 ", "act()\nline_15 ")).verdict == UNCHECKED
    assert check(inserted("guard()", "act()", "act()")).verdict == UNCHECKED


@pytest.mark.parametrize("writing", ["--report json=src/out", "--format json > src/out", "--record src/out"])
def test_a_report_left_in_the_checkout_voids_no_decision(attested, writing):
    decide(attested.commit(BAD), command="attest")
    assert (
        subprocess.run(f"flightrules check {writing}", shell=True, cwd=attested.root, stdout=subprocess.PIPE).returncode
        == 0
    )
    assert check(attested).verdict == ACCEPTED
    assert check(attested.write({"src/out": "mine"})).verdict == UNCHECKED
    assert subprocess.run("flightrules check >> src/out", shell=True, cwd=attested.root).returncode == 1


def test_a_decision_that_has_lapsed_is_added_with_a_warning(signed, waiver):
    assert check(signed.write({"src/app.py": FILLER}), at=LATER).warnings == ["decision-stale"]
    assert check(signed).warnings == []


def test_a_waiver_is_not_called_on_where_an_attestation_covers_the_change(attested):
    assert decide(attested.commit(BAD)).verdict == ACCEPTED
    assert check(attested).rule()["disposition"] == "waived"
    assert decide(attested, command="attest").verdict == ACCEPTED
    assert check(attested).rule()["disposition"] == "passed"


def test_a_missing_plan_is_told_from_one_that_is_not_signed(signed):
    plan = "standards/plans/p.json"
    signed.start({TOML: CONTRACT + "[flightrules]\nrequirePlan = true\n"}).write({"src/b": ""})
    assert signed.check().problem("plan-required")["message"].endswith("this change has none")
    approval = signed.run("plan", "approve", plan, "--touch", "src/**", "--yes").json["decision"]
    problem = signed.write({approval: None}).check().problem("plan-required")
    assert problem["message"].endswith("no plan has a valid, signed approval")
    assert problem["fix"].startswith(f"flightrules plan approve {plan};")
