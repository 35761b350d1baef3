"""Who may decide, and asking for a decision."""

import json
import os
import shutil
import subprocess

import pytest

from flightrules.decisions.format import Decision
from tests.support import (
    ACCEPTED,
    BLOCKED,
    CONTRACT,
    TOML,
    gate_table,
    make_key,
    refused,
    rule_path,
    rule_text,
    undecided,
)

NOW, LATER = "2030-01-01", "2030-03-01"
TEAMS = """
[[authority]]
paths = ["src/pay"]
approvers = ["ana@*", "sec@*"]
[[authority]]
paths = ["src/web"]
approvers = ["bo@*"]
[[authority]]
rules = ["SEC-*"]
approvers = ["sec@example.com"]
"""
PAY, WEB = {"src/pay/a.py": "eval(x)\n"}, {"src/web/a.py": "eval(y)\n"}
INVALID = refused("decision-invalid")


@pytest.fixture
def start(repo, tmp_path):
    lines = {name: make_key(tmp_path, name)[1] for name in ("ana", "bo", "sec")}

    def start(settings="", files=None, rename=("", "")):
        rules = {
            rule_path(): rule_text(waivable="true"),
            rule_path("SEC-1"): rule_text("SEC-1", waivable="true", pattern="md5"),
        }
        approvers = "".join(lines.values()).replace(*rename)
        return repo.start(rules | {TOML: CONTRACT + settings, "standards/approvers": approvers} | (files or {}))

    return start


def sign(repo, who, *words, at=NOW):
    return repo.run("standards", *words, "--key", repo.root.parent / who, "--yes", "--at", at)


def waive(repo, who, *places, rule="R-1", verb="waive"):
    return sign(repo, who, verb, *places, "--rule", rule, "--reason", "Needed")


def request(repo, *places, rule="R-1"):
    ran = repo.run("standards", "request", *places, "--rule", rule, "--reason", "Needed", "--at", NOW)
    return ran.json["decision"]


def check(repo, at=NOW):
    return repo.check("--at", at)


def commit_as(repo, who, files=None):
    repo.write(files or {}).git("add", "-A")
    repo.git("commit", "-qm", "Work", f"--author=Someone <{who}@example.com>")
    return repo


def forge(repo, asked, edit):
    """Another request, with the ID that its content gives."""
    content = json.loads(repo.read(asked["file"]))
    edit(content["asks"][0])
    forged = Decision(content)
    repo.write({asked["file"]: None, f"standards/decisions/{forged.file_name}": forged.render().decode()})
    return forged.id[:20]


def test_two_teams_go_from_a_refusal_to_a_renewal(start):
    repo = start(TEAMS).commit(PAY | WEB)
    assert "flightrules standards request --rule R-1" in repo.text("check").out
    pay, web = repo.run("standards", "request", "--rule", "R-1", "--reason", "Needed", "--at", NOW).json["decisions"]
    assert web["why"] == "an approver among bo@* can grant it"
    ran = check(repo.commit())
    assert (ran.verdict, set(ran.warnings)) == (BLOCKED, {"request-open"})
    assert sign(repo, "bo", "grant", pay["id"]).verdict == INVALID
    waiver = sign(repo, "ana", "grant", pay["id"]).json["decision"]["file"]
    assert [finding["path"] for finding in check(repo.commit()).rule()["findings"]] == ["src/web/a.py"]
    assert request(repo)["id"] == web["id"]
    sign(repo, "bo", "grant", web["id"])
    repo.commit().move_main({"other.txt": "x\n"}).git("rebase", "-q", "main")
    assert (check(repo).verdict, check(repo).warnings) == (ACCEPTED, [])
    repo.land().commit({"src/pay/a.py": None, "src/pay/b.py": "eval(x)\n"}).land()
    repo.commit({"src/pay/b.py": "eval(x)\ny = 1\n"})
    assert check(repo, LATER).verdict == BLOCKED
    assert sign(repo, "bo", "renew", waiver, at=LATER).verdict == INVALID
    assert sign(repo, "ana", "renew", waiver, at=LATER).verdict == ACCEPTED
    assert check(repo.commit(), LATER).verdict == ACCEPTED
    assert check(repo, "2030-06-01").verdict == BLOCKED


@pytest.mark.parametrize(
    ("who", "files", "rule", "verdict"),
    [
        ("ana", PAY, "R-1", ACCEPTED),
        ("ana", PAY | WEB, "R-1", INVALID),
        ("bo", {"src/other.py": "eval(x)\n"}, "R-1", ACCEPTED),
        ("ana", {"src/pay/a.py": "md5\n"}, "SEC-1", INVALID),
        ("sec", {"src/pay/a.py": "md5\n"}, "SEC-1", ACCEPTED),
        ("sec", {"src/web/a.py": "md5\n"}, "SEC-1", INVALID),
    ],
)
@pytest.mark.parametrize("verb", ["waive", "dismiss"])
def test_every_entry_that_holds_must_list_the_signer(start, who, files, rule, verdict, verb):
    if verb == "dismiss" and len(files) > 1:
        verdict = undecided("usage")
    assert waive(start(TEAMS).commit(files), who, rule=rule, verb=verb).verdict == verdict


def test_only_the_bases_authority_counts(start):
    repo = start().commit(PAY)
    waive(repo, "bo")
    repo.commit().move_main({TOML: CONTRACT + TEAMS}).git("rebase", "-q", "main")
    ran = check(repo.commit({TOML: CONTRACT}))
    assert set(ran.errors) == {"decision-invalid", "rule-failed"}
    assert [(one["kind"], one["weakening"]) for one in ran.json["changes"]] == [("authority", True)] * 3


@pytest.mark.parametrize("name", ["ana@example.com", "*@example.com", "lead,ana@example.com", "ANA@example.com"])
def test_no_way_of_naming_a_key_hides_self_approval(start, name):
    repo = start("[flightrules]\nselfApproval = false\n", rename=("ana@example.com", name))
    assert waive(commit_as(repo, "ana", PAY), "ana").verdict == INVALID


def test_a_signer_is_an_author_only_of_the_change_that_they_work_on(start):
    repo = commit_as(start("[flightrules]\nselfApproval = false\n"), "dev", PAY)
    waive(repo, "ana")
    assert check(commit_as(repo, "ana")).rule()["decisions"][0]["selfApproved"] is False
    assert set(check(commit_as(repo, "ana", {"src/b.py": "y\n"})).errors) == {"decision-invalid", "rule-failed"}
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert check(commit_as(repo.land(), "ana", {"src/pay/a.py": "eval(x)\ny = 1\n"})).verdict == ACCEPTED


def test_a_decision_covers_several_rules_or_one_of_two_equal_lines(start):
    repo = start().commit({"src/a.py": "eval(x)\nmd5\neval(x)\n"})
    assert waive(repo, "ana", "src/a.py:9").verdict == refused("nothing-to-decide")
    assert len(waive(repo, "ana", "src/a.py:1", "src/a.py:2", "--rule", "SEC-1").json["decisions"]) == 2
    waive(repo, "bo", "src/a.py:1", verb="dismiss")
    assert [check(repo).rule(name)["disposition"] for name in ("R-1", "SEC-1")] == ["failed", "waived"]
    waive(repo, "ana", "src/a.py:3")
    assert check(repo).verdict == ACCEPTED
    assert check(repo.write({"src/a.py": "eval(x)\nmd5\neval(x)\neval(x)\n"})).verdict == BLOCKED


def test_a_dismissal_never_ends_and_counts_against_its_rule(start):
    repo = start().commit(PAY)
    waive(repo, "ana", verb="dismiss")
    assert check(repo.commit(), "2040-01-01").verdict == ACCEPTED
    assert repo.run("standards", "metrics").rule()["flags"] == ["false-alarms"]
    assert repo.run("standards", "decisions", "--expiring", "9999d").verdict == ACCEPTED


def test_an_unwaivable_rule_has_no_way_round(start):
    repo = start(files={rule_path(): rule_text()}).commit(PAY)
    assert waive(repo, "ana", verb="dismiss").verdict == refused("not-waivable")
    assert repo.run("standards", "request", "--rule", "R-1", "--reason", "x").verdict == refused("not-waivable")


def test_a_request_counts_for_nothing_even_where_decisions_need_no_signature(start):
    repo = start("[flightrules]\nunsignedDecisions = true\n").commit(PAY)
    request(repo)
    assert check(repo.commit()).verdict == BLOCKED


def test_grant_refuses_an_edited_request_and_changed_code(start):
    repo = start().commit(PAY)
    asked = request(repo)
    repo.commit().edit(asked["file"], '"count": 1', '"count": 2')
    assert sign(repo, "ana", "grant", asked["id"]).verdict == refused("request-stale")
    repo.git("checkout", "--", ".")
    assert sign(repo.write({"src/pay/a.py": "eval(z)\n"}), "ana", "grant", asked["id"]).verdict == refused(
        "request-stale"
    )


@pytest.mark.parametrize("lie", [{"count": 5}, {"old": -5, "count": -4}, {"exact": "0" * 32}, {"path": "../a"}])
def test_a_request_cannot_ask_for_more_than_is_shown(start, lie):
    repo = start().commit(PAY)
    name = forge(repo, request(repo), lambda ask: ask["findings"][0].update(lie))
    assert sign(repo, "ana", "grant", name).verdict == refused("request-stale")


def test_grant_needs_no_tool_and_shows_the_real_code(start, tmp_path, monkeypatch):
    tool = tmp_path / "bin/stand-in"
    tool.parent.mkdir()
    tool.write_text("#!/bin/sh\n! grep -rHn eval src\n")
    tool.chmod(0o755)
    gate = {rule_path(): rule_text(waivable="true", checker="gate:g", pattern=None), "src/ok.py": "x\n"}
    repo, with_tool = (
        start(gate_table("stand-in", output="lines"), gate).commit(PAY),
        f"{tool.parent}:{os.environ['PATH']}",
    )
    with monkeypatch.context() as patch:
        patch.setenv("PATH", with_tool)
        name = forge(repo, request(repo), lambda ask: ask["findings"][0].update(text="harmless()"))
    assert waive(repo, "ana").verdict == undecided("not-evaluated")
    shown = repo.text("standards", "grant", name, "--key", tmp_path / "ana", "--yes", "--at", NOW).out
    assert "eval(x)" in shown
    assert "harmless" not in shown
    monkeypatch.setenv("PATH", with_tool)
    assert check(repo.commit()).rule()["disposition"] == "waived"


def test_an_attestation_can_be_asked_for(start):
    repo = start(files={rule_path(): rule_text(checker="manual-attestation", pattern=None)}).commit(PAY)
    assert sign(repo, "ana", "grant", request(repo)["id"]).json["decision"]["kind"] == "attestation"
    assert check(repo.commit()).verdict == ACCEPTED
    assert repo.land().run("standards", "decisions").json["decisions"][0]["state"] == "spent"


def test_decisions_say_where_and_when_they_end(start):
    repo = start().commit(PAY)
    file = waive(repo, "ana").json["decision"]["file"]

    def listed(*options):
        return repo.run("standards", "decisions", "--at", "2030-01-20", *options)

    assert "src/pay/a.py: eval(x)" in repo.commit().land().text("standards", "decisions").out
    assert (listed("--expiring", "7d").verdict, listed("--expiring", "14d").verdict) == (
        ACCEPTED,
        refused("waiver-expiring"),
    )
    assert listed("--expiring", "0d").verdict == ACCEPTED
    sign(repo, "bo", "renew", file, at="2030-01-20")
    assert listed("--expiring", "14d").verdict == ACCEPTED
    repo.commit({"src/pay/a.py": "x\n"}).land()
    assert {one["kind"]: one["state"] for one in listed().json["decisions"]}["waiver"] == "spent"


def test_a_forged_waiver_cannot_be_renewed(start):
    repo = start().commit(PAY)
    file = waive(repo, "ana").json["decision"]["file"]
    repo.edit(file, '"count": 1', '"count": 9')
    assert sign(repo, "ana", "renew", file).verdict == INVALID


def approve(repo, who, name, *touched, base="main"):
    touch = [word for path in touched for word in ("--touch", path)]
    (repo.root / "standards/plans").mkdir(exist_ok=True)
    key = repo.root.parent / who
    ran = repo.run("plan", "approve", f"standards/plans/{name}.json", *touch, "--against", base, "--key", key, "--yes")
    assert ran.verdict == ACCEPTED


def test_signed_plans_bound_the_work_to_their_signers_paths(start):
    repo = start('[flightrules]\nrequirePlan = true\nplanExemptPaths = ["*.md"]\n' + TEAMS)
    assert repo.commit({"notes.md": "x\n"}).check().verdict == ACCEPTED
    assert repo.write({rule_path(): rule_text(waivable="true", body="More.\n")}).check().verdict == refused(
        "plan-required"
    )
    repo.git("checkout", "--", ".")
    approve(repo, "ana", "pay", "src/pay", "src/web")
    assert repo.commit({"src/pay/a.py": "x\n"}).check().verdict == ACCEPTED
    assert repo.commit({"src/web/a.py": "x\n"}).check().verdict == refused("outside-touch-set")
    approve(repo, "bo", "web", "src/web")
    assert repo.commit().check().verdict == ACCEPTED
    assert repo.commit({"src/other.py": "x\n"}).check().verdict == refused("outside-touch-set")


@pytest.mark.parametrize(("below", "verdict"), [({}, ACCEPTED), ({rule_path(): None}, refused("pin-tampered"))])
def test_a_stacked_plan_outlives_a_squash_only_if_the_base_gives_its_pin(start, below, verdict):
    repo = start("[flightrules]\nrequirePlan = true\n").commit({"src/first.py": "x\n"} | below)
    first = repo.head
    approve(repo, "ana", "second", "src/second.py", base=first)
    repo.commit({"src/second.py": "y\n"}).move_main({"src/first.py": "x\n"})
    repo.move_main({rule_path("OTHER"): rule_text("OTHER", when_paths="[lib]")})
    repo.git("rebase", "-q", "--onto", "main", first)
    assert repo.check().verdict == verdict


@pytest.mark.parametrize(
    "rename",
    [("ana@example.com ", ""), ("ana@example.com", 'ana@example.com namespaces="git"'), ("ana@example.com", "Ana Li")],
)
def test_the_lint_names_a_line_that_nobody_can_sign_by(start, rename):
    repo = start(rename=rename)
    assert repo.lint().problem("bad-approver")["line"] == 1
    assert waive(repo.commit(PAY), "ana").verdict == INVALID


def test_a_key_that_ends_first_cannot_sign_a_waiver(start):
    repo = start(rename=("ana@example.com", 'ana@example.com valid-before="20300110"')).commit(PAY)
    assert "bad-approver" not in repo.lint().warnings
    assert waive(repo, "ana").verdict == refused("bad-expiry")
    assert waive(repo, "ana", "--expires", "5d").verdict == ACCEPTED


def test_a_broken_ssh_keygen_is_not_taken_for_a_bad_signature(start, tmp_path, monkeypatch):
    repo = start().commit(PAY)
    waive(repo, "ana")
    broken = tmp_path / "bin/ssh-keygen"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'No user exists for uid 1234' >&2; exit 255\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
    ran = check(repo.commit())
    assert ran.verdict == undecided("cannot-verify")
    assert "uid 1234" in ran.text


def test_gits_signing_program_is_used_and_heard(start, tmp_path):
    program = tmp_path / "signer"
    program.write_text(f'#!/bin/sh\necho "Touch your key" >&2; exec {shutil.which("ssh-keygen")} "$@"\n')
    program.chmod(0o755)
    repo = start().commit(PAY)
    subprocess.run(["git", "config", "gpg.ssh.program", program], cwd=repo.root, check=True)
    ran = waive(repo, "ana")
    assert (ran.verdict, ran.err.count("Touch your key")) == (ACCEPTED, 1)


def test_a_placeholder_is_no_reason_and_an_unreadable_waiver_is_not_written(start):
    repo = start().commit({"src/a.py": "".join(f"eval({n})\n" for n in range(35_000))})
    assert sign(repo, "ana", "waive", "--rule", "R-1", "--reason", "WHY").verdict == undecided("usage")
    assert waive(repo, "ana").verdict == refused("limit-exceeded")
    assert not (repo.root / "standards/decisions").exists()


def test_a_renewal_does_not_follow_code_into_another_teams_folder(start):
    repo = start(TEAMS).commit(PAY)
    file = waive(repo, "ana").json["decision"]["file"]
    repo.commit().land().commit({"src/pay/a.py": None, "src/web/a.py": "eval(x)\n"}).land()
    sign(repo, "ana", "renew", file, "--expires", "80d")
    repo.commit().land().commit({"src/web/a.py": "eval(x)\ny = 1\n"})
    assert (check(repo).verdict, check(repo, LATER).verdict) == (ACCEPTED, BLOCKED)
    waive_anew = ("waive", "--rule", "R-1", "--reason", "Ours now")
    assert sign(repo, "bo", *waive_anew, at=LATER).verdict == check(repo, LATER).verdict == ACCEPTED


def test_a_landed_plan_does_not_serve_its_own_signer(start):
    repo = start("[flightrules]\nrequirePlan = true\nselfApproval = false\n")
    approve(repo, "ana", "pay", "src/pay")
    commit_as(repo.commit().land(), "dev", {"src/pay/a.py": "x\n"})
    named = ("--plan", "standards/plans/pay.json")
    assert repo.check(*named).verdict == ACCEPTED
    assert commit_as(repo, "ana", {"src/pay/a.py": "y\n"}).check(*named).verdict == refused("plan-required")


SIGNED = "[flightrules]\nsignWeakening = true\n"
UNSIGNED = refused("weakening-unsigned")


def accept(repo, who):
    return sign(repo, who, "attest", "--policy", "--reason", "Agreed")


def narrowed(scope, revision=2):
    return {rule_path("SEC-1"): rule_text("SEC-1", waivable="true", pattern="md5", revision=revision, when_paths=scope)}


def test_a_weakening_needs_its_rules_keeper_to_sign_exactly_that(start):
    repo = start(SIGNED + TEAMS, {"src/a/x.py": "", "src/b/x.py": ""}).commit(narrowed("[src/a]"))
    assert check(repo).verdict == UNSIGNED
    accept(repo, "ana")
    assert check(repo).verdict == UNSIGNED
    accept(repo, "sec")
    repo.commit().move_main({"other.txt": "x\n"}).git("rebase", "-q", "main")
    assert check(repo).verdict == ACCEPTED
    assert check(repo.write(narrowed("[src/b]"))).verdict == UNSIGNED


def test_no_lead_alone_can_remove_an_authority_or_the_setting(start):
    repo = start(SIGNED + TEAMS).commit({TOML: CONTRACT})
    accept(repo, "sec")
    assert set(check(repo).errors) == {"weakening-unsigned"}
    accept(repo, "bo")
    assert check(repo).verdict == ACCEPTED


def test_a_new_approver_is_bound_by_their_key_and_a_signature_serves_once(start, tmp_path):
    repo, (_, new), (_, other) = start(SIGNED), make_key(tmp_path, "cy"), make_key(tmp_path, "di")
    listed = repo.read("standards/approvers")
    accept(repo.commit({"standards/approvers": listed + new}), "ana")
    assert check(repo.commit()).verdict == ACCEPTED
    assert check(repo.write({"standards/approvers": listed + other.replace("di@", "cy@")})).verdict == UNSIGNED
    repo.write({"standards/approvers": listed + new}).land().commit({"standards/approvers": listed})
    assert (check(repo).verdict, accept(repo, "ana").verdict) == (ACCEPTED, refused("nothing-to-decide"))
    assert check(repo.land().commit({"standards/approvers": listed + new})).verdict == UNSIGNED


@pytest.mark.parametrize(
    "files",
    [
        {"standards/approvers": "# Nobody\n"},
        {"standards/approvers": None},
        {TOML: CONTRACT + SIGNED + TEAMS + '[[authority]]\npaths = ["standards"]\napprovers = ["bo@*"]\n'},
    ],
)
def test_a_change_that_would_let_the_next_one_go_unsigned_needs_signing(start, files):
    assert check(start(SIGNED + TEAMS).commit(files)).verdict == UNSIGNED


def test_a_stricter_rule_with_scenarios_needs_no_signature(start):
    repo = start(SIGNED, {rule_path(): rule_text(waivable="true", body="```bad path=src/a.py\neval(x)\n```\n")})
    repo.run("pack", "test", "--adopt")
    repo.land().edit(rule_path(), "waivable: true", "waivable: false")
    repo.run("standards", "bump", "R-1")
    repo.run("pack", "test", "--adopt")
    assert '"revision": 2' in repo.read("standards/ledger.json")
    assert check(repo).verdict == ACCEPTED


def test_a_move_of_the_pack_is_signed_in_its_new_folder(start):
    repo = start(SIGNED + TEAMS)
    repo.git("mv", "standards", "policy")
    assert check(repo.commit({".kranz/config.json": '{"packDir": "policy"}'})).verdict[0] == 1
    for who in ("sec", "bo"):
        assert accept(repo, who).json["decision"]["file"].startswith("policy/decisions/")
    assert check(repo.commit()).verdict == ACCEPTED
