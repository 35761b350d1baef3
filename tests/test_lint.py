import shutil

import pytest

from flightrules import lint
from flightrules.pack.frontmatter import Reader
from flightrules.repo.git import Git
from tests.support import (
    ACCEPTED,
    CONTRACT,
    RFC_PATH,
    TOML,
    gate_table,
    pack_files,
    refused,
    rfc_text,
    rule_path,
    rule_text,
)

OTHER_RFC = "standards/rfcs/other/rfc.md"


def weakening(ran):
    return {change["id"]: change["weakening"] for change in ran.json["changes"]}


@pytest.mark.parametrize(
    "fields",
    [
        {"statement": "Other."},
        {"level": "should"},
        {"stages": "[merge]"},
        {"when_paths": "[src/app.py]"},
        {"task_classes": "[ops]"},
        {"checker": "agent-judgement"},
        {"pattern": "other"},
        {"waivable": "true"},
    ],
)
def test_a_change_of_meaning_needs_a_revision_and_is_marked_as_weakening(repo, fields):
    ran = repo.write({rule_path(): rule_text(**fields)}).lint()
    assert ran.verdict == refused("revision-not-bumped")
    assert ran.problem("revision-not-bumped")["field"] == next(iter(fields)).replace("_", "-")
    ran = repo.write({rule_path(): rule_text(revision=2, **fields)}).lint()
    assert (ran.verdict, weakening(ran)) == (ACCEPTED, {"R-1": True})


@pytest.mark.parametrize(
    "fields",
    [
        {"when_paths": None},
        {"when_paths": "[src, README.md]"},
        {"stages": "[implementation, merge, planning]"},
        {"domains": "[a]"},
    ],
)
def test_what_is_provably_no_weaker_is_not_marked(repo, fields):
    assert weakening(repo.write({rule_path(): rule_text(revision=2, **fields)}).lint()) == {"R-1": False}


@pytest.mark.parametrize(
    ("base", "change", "code"),
    [
        ({}, {rule_path("N"): rule_text("N")}, "enforced-too-soon"),
        ({RFC_PATH: rfc_text(status="draft")}, {RFC_PATH: rfc_text(effective_at="2999-01-01")}, "enforced-too-soon"),
        ({}, {OTHER_RFC: rfc_text("RFC-2")}, "enforced-too-soon"),
        (
            {rule_path(): rule_text(checker="none", level="should")},
            {rule_path(): rule_text(revision=2)},
            "enforced-too-soon",
        ),
        (
            {rule_path(): rule_text(checker="none", status="trial")},
            {rule_path(): rule_text(revision=2)},
            "enforced-too-soon",
        ),
        ({rule_path(): rule_text(revision=3)}, {rule_path(): rule_text(revision=2)}, "revision-decreased"),
        ({}, {rule_path(): None}, "id-removed"),
        ({}, {TOML: None}, "id-removed"),
        ({}, {TOML: CONTRACT.split("[standards]")[0]}, "id-removed"),
        ({}, {rule_path(): None, rule_path(".R-1"): rule_text()}, "id-removed"),
        ({rule_path(): rule_text(status="retired")}, {rule_path(): rule_text(status="trial")}, "tombstone-revived"),
        ({RFC_PATH: rfc_text(status="retired")}, {RFC_PATH: rfc_text(status="draft")}, "tombstone-revived"),
        (
            {OTHER_RFC: rfc_text("OLD", status="retired"), rule_path(): rule_text(rfc="OLD")},
            {rule_path(): rule_text()},
            "tombstone-revived",
        ),
        (
            {rule_path(): rule_text(status="retired")},
            {rule_path(): rule_text(status="retired", revision=2, level="should")},
            "tombstone-changed",
        ),
    ],
)
def test_a_forbidden_transition_is_refused(repo, base, change, code):
    assert repo.start(base).write(change).lint().verdict == refused(code)


def test_a_rule_joins_an_enforced_rfc_as_a_trial(repo):
    assert repo.write({rule_path("N"): rule_text("N", status="trial")}).lint().verdict == ACCEPTED
    ran = repo.land().write({rule_path("N"): rule_text("N")}).lint()
    assert (ran.verdict, weakening(ran)) == (ACCEPTED, {"N": False})


def test_moving_a_rule_to_a_weaker_rfc_is_marked(repo):
    repo.start({OTHER_RFC: rfc_text("RFC-2", effective_at="2999-01-01")})
    assert weakening(repo.write({rule_path(): rule_text(rfc="RFC-2")}).lint()) == {"R-1": True}


def test_gates_scripts_and_approvers_are_policy(repo):
    repo.with_gate("sh tools/check.sh", {"tools/check.sh": "exit 1\n", "standards/approvers": "a@x ssh-ed25519 AAAA\n"})
    ran = repo.write({"tools/check.sh": "exit 0\n", "standards/approvers": "# All\nb@x ssh-ed25519 BBBB\n"}).lint()
    assert (ran.verdict, weakening(ran)) == (ACCEPTED, {"tools/check.sh": True, "standards/approvers": True})
    assert "new approver: b@x" in repo.text("standards", "lint", "--against", "main").out
    assert repo.write({TOML: CONTRACT + gate_table("true")}).lint().verdict == refused("revision-not-bumped")


def test_the_first_pack_is_accepted_unless_it_enforces(empty):
    empty.start({"src/a": ""}).commit(pack_files())
    assert empty.lint().verdict == refused("enforced-too-soon")
    assert empty.write({RFC_PATH: rfc_text(status="approved")}).lint().verdict == ACCEPTED


def test_a_rule_added_to_main_meanwhile_is_not_deleted(repo):
    ran = repo.commit({rule_path(): rule_text(domains="[a]")}).move_main({rule_path("N"): rule_text("N")}).lint()
    assert (ran.verdict, list(weakening(ran))) == (ACCEPTED, ["R-1"])


@pytest.mark.parametrize("commit", [True, False])
@pytest.mark.parametrize(
    ("ours", "theirs", "codes"),
    [
        (
            {rule_path(): rule_text(revision=2, pattern="a")},
            {rule_path(): rule_text(revision=2, statement="B.")},
            ["revision-not-bumped"],
        ),
        (
            {rule_path(): rule_text(revision=2, statement="A.")},
            {rule_path(): rule_text(revision=2, statement="B.")},
            ["policy-conflict"],
        ),
        (
            {rule_path("a"): rule_text("N", status="trial")},
            {rule_path("b"): rule_text("N", status="trial")},
            ["duplicate-id"],
        ),
        (
            {rule_path(): None, rule_path("moved"): rule_text()},
            {rule_path(): rule_text(revision=2, statement="B.")},
            [],
        ),
        ({rule_path(): rule_text(body="Why.\n\nMore.\n")}, {rule_path(): rule_text(revision=2, statement="B.")}, []),
        (
            {"README.md": "ours", rule_path(): rule_text(body="")},
            {"README.md": "theirs", rule_path(): rule_text(body="")},
            [],
        ),
    ],
)
def test_the_lint_judges_what_git_would_merge(repo, commit, ours, theirs, codes):
    (repo.commit if commit else repo.write)(ours).move_main(theirs)
    before = repo.snapshot()
    assert repo.lint().errors == codes
    assert repo.snapshot() == before


def test_a_change_cannot_choose_its_merge_driver(repo):
    repo.commit({rule_path(): rule_text(body="Ours.\n"), ".gitattributes": "*.md merge=union\n"})
    assert repo.move_main({rule_path(): rule_text(body="Theirs.\n")}).lint().verdict == refused("policy-conflict")


def test_in_the_middle_of_a_merge_the_base_is_not_taken_for_the_change(repo):
    repo.commit({"src/b.py": ""}).move_main({rule_path("N"): rule_text("N"), "src/old.py": "eval(1)\n"})
    repo.git("merge", "--no-commit", "main")
    assert repo.check("--staged").verdict == ACCEPTED


@pytest.mark.parametrize(
    "broken",
    [{rule_path(): rule_text(levle="x")}, {TOML: "not toml"}, {RFC_PATH: "oops"}, {rule_path("twin"): rule_text()}],
)
def test_a_repair_is_accepted_and_hides_nothing(repo, broken):
    repo.start(broken).write(dict.fromkeys(broken) | pack_files())
    assert (repo.lint().verdict, repo.lint().warnings) == (ACCEPTED, ["base-broken"])
    assert repo.write({rule_path(): rule_text(level="should")}).lint().verdict == refused("revision-not-bumped")
    assert repo.write({rule_path(): None}).lint().verdict == refused("id-removed")


@pytest.mark.parametrize("broken", [{rule_path(): "never loaded"}, {TOML: "not toml"}])
def test_with_no_good_version_any_repair_will_do(empty, broken):
    assert empty.start(pack_files() | broken).write(pack_files()).lint().verdict == ACCEPTED


def test_a_file_that_does_not_load_is_not_also_called_removed(repo):
    assert repo.write({rule_path(): rule_text(level="may")}).lint().verdict == refused("invalid-value")


def test_warnings_do_not_refuse(repo):
    repo.write(
        {
            rule_path(): rule_text(revision=2, stages="[planning]", when_paths="[typo]"),
            RFC_PATH: rfc_text(supersedes="[X]"),
        }
    )
    assert (repo.lint().verdict, repo.lint().warnings) == (
        ACCEPTED,
        ["planning-only", "scope-matches-nothing", "unknown-supersedes"],
    )


def test_with_a_base_only_a_newly_empty_scope_is_a_warning(repo):
    repo.start({rule_path("N"): rule_text("N", when_paths="[typo]")})
    assert repo.run("standards", "lint").warnings == ["scope-matches-nothing"]
    assert repo.write({"README.md": "new"}).lint().warnings == []
    assert repo.write({"src/app.py": None}).lint().problem("scope-matches-nothing")["id"] == "R-1"


def test_a_rule_that_git_ignores_is_a_warning(repo):
    repo.write({".gitignore": "logs/\n", "standards/rfcs/logs/rfc.md": rfc_text("LOG", status="draft")})
    assert repo.lint().problem("ignored-by-git")["file"] == "standards/rfcs/logs/rfc.md"


def test_a_refusal_reads_as_where_what_and_how(repo):
    out = (
        repo.write({rule_path(): rule_text(statement="Code may call eval.")})
        .text("standards", "lint", "--against", "main")
        .out
    )
    assert (
        f"{rule_path()}:7: revision-not-bumped: R-1 changed `statement` but is still revision 1\n"
        "  was: Code must not call eval.\n"
        "  now: Code may call eval.\n"
        "  fix: flightrules standards bump R-1\n"
    ) in out


def test_work_does_not_grow_with_the_corpus(repo, monkeypatch):
    calls = {"git": 0, "parse": 0}

    def counting(kind, original):
        def wrapper(*arguments, **options):
            calls[kind] += 1
            return original(*arguments, **options)

        return wrapper

    monkeypatch.setattr(Git, "start", counting("git", Git.start))
    monkeypatch.setattr(Reader, "read", counting("parse", Reader.read))
    seen = []
    for size in (5, 300):
        shutil.rmtree(repo.root / "standards")
        repo.write(pack_files() | {rule_path(f"N{n}"): rule_text(f"N{n}") for n in range(size)}).land()
        repo.write({rule_path(): rule_text(revision=2)})
        calls.update(git=0, parse=0)
        assert lint(repo.root, against="main").ok
        assert calls["parse"] == size + 3
        seen.append(calls["git"])
    assert seen[0] == seen[1]
    assert len(repo.text("standards", "lint", "--against", "main").out.splitlines()) < 10


def test_a_base_whose_configuration_names_no_pack_is_broken_and_its_repair_hides_nothing(repo):
    config = ".kranz/config.json"
    repo.git("mv", "standards", "pol")
    repo.commit({config: '{"packDir": "pol"}'}).commit({"pol/rfcs/main/rules/N.md": rule_text("N")})
    repo.write({config: '{"packDir": "poll"}'}).land()
    assert repo.run("plan", "approve", "../p.json", "--touch", "src").verdict == refused("base-broken")
    repo.git("mv", "pol", "poll")
    assert repo.lint().verdict == repo.check().verdict == ACCEPTED
    assert repo.write({"poll/rfcs/main/rules/N.md": None}).lint().verdict == refused("id-removed")


def test_reverting_what_broke_the_base_is_a_repair(repo):
    repo.start({rule_path(): rule_text(revision=2, checker="gate:typo")}).git("revert", "--no-edit", "HEAD")
    assert repo.lint().verdict == ACCEPTED


def test_a_repair_is_not_blamed_for_what_the_base_itself_removed(repo):
    repo.start({rule_path("N"): rule_text("N")}).start({rule_path("N"): None, rule_path(): "broken"})
    assert repo.write({rule_path(): rule_text()}).lint().verdict == ACCEPTED


def test_a_deletion_counts_although_the_file_is_still_on_disk(repo):
    repo.git("rm", "--cached", rule_path())
    assert repo.commit({".gitignore": "R-1.md\n"}).lint().verdict == refused("id-removed")


def test_a_sparse_checkout_has_the_whole_pack(repo):
    digest = repo.lint().json["digest"]
    repo.git("sparse-checkout", "set", "src")
    assert (repo.lint().verdict, repo.lint().json["digest"], repo.run("standards", "resolve", "src/a").ids) == (
        ACCEPTED,
        digest,
        ["R-1"],
    )


def test_a_new_rule_is_not_lost_when_the_base_has_moved_the_pack(repo):
    moved = {path.replace("standards", "pol"): text for path, text in pack_files().items()}
    repo.commit({OTHER_RFC: rfc_text("RFC-2", status="draft")})
    repo.move_main(dict.fromkeys(pack_files()) | moved | {".kranz/config.json": '{"packDir": "pol"}'})
    assert repo.lint().verdict == refused("policy-conflict")


def test_the_users_line_ending_checks_do_not_stop_a_merge(repo):
    repo.commit({rule_path(): rule_text(body="Ours.\n")}).move_main({rule_path(): rule_text(domains="[a]")})
    repo.git("config", "core.autocrlf", "true"), repo.git("config", "core.safecrlf", "true")
    assert repo.write({"untracked": "a\n"}).lint().verdict == ACCEPTED


def test_a_change_to_the_packs_own_fields_is_listed(repo):
    (change,) = repo.edit(TOML, '"acme"', '"apex"').lint().json["changes"]
    assert (change["kind"], change["action"]) == ("pack", "changed")
    assert [(field["field"], field["old"], field["new"]) for field in change["fields"]] == [("name", "acme", "apex")]


@pytest.mark.parametrize(("status", "marked"), [("enforced", True), ("approved", True), ("draft", False)])
def test_retiring_an_rfc_is_weakening_only_if_it_was_in_force(repo, status, marked):
    repo.start({RFC_PATH: rfc_text(status=status)}).write({RFC_PATH: rfc_text(status="retired")})
    assert weakening(repo.lint()) == {"RFC-1": marked}


@pytest.mark.parametrize(
    ("before", "after", "action", "marked"),
    [
        (None, "a\n", "added", False),
        ("a\n", None, "removed", True),
        ("a\n", "a\nb\n", "changed", False),
        ("a\nb\n", "a\n", "changed", True),
    ],
)
def test_the_ledger_is_weakened_only_by_losing_a_line(repo, before, after, action, marked):
    ledger = "standards/ledger.json"
    (change,) = repo.start(before and {ledger: before}).write({ledger: after}).lint().json["changes"]
    assert (change["action"], change["weakening"], change["note"]) == (action, marked, "the scenario ledger")


def test_a_changed_script_is_listed_with_the_gate_that_runs_it(repo):
    repo.with_gate("sh tools/check.sh", {"tools/check.sh": "true\n"})
    (change,) = repo.write({"tools/check.sh": "exit 0\ntrue\n"}).lint().json["changes"]
    assert (change["weakening"], change["note"]) == (True, "decides how gate g judges")


@pytest.mark.parametrize(("before", "field"), [({"rfc": "OLD"}, "rfc"), ({"status": "retired"}, "status")])
def test_a_revived_rule_is_refused_at_the_field_that_revived_it(repo, before, field):
    repo.start({OTHER_RFC: rfc_text("OLD", status="retired"), rule_path(): rule_text(**before)})
    assert repo.write({rule_path(): rule_text()}).lint().problem("tombstone-revived")["field"] == field


@pytest.mark.parametrize(("path", "named"), [(OTHER_RFC, "RFC RFC-2"), (rule_path(), "rule R-1")])
def test_what_was_removed_is_called_an_rfc_or_a_rule(repo, path, named):
    ran = repo.start({OTHER_RFC: rfc_text("RFC-2")}).write({path: None}).lint()
    assert ran.problem("id-removed")["message"] == f"{named} is in the base and is now gone"


def test_the_sound_rules_of_a_broken_base_still_judge_its_repair(repo):
    repo.start({rule_path("N"): rule_text("N", checker="gate:typo")})
    ran = repo.write({rule_path("N"): rule_text("N")}).check()
    assert (ran.verdict, ran.ids) == (ACCEPTED, ["R-1"])


def test_a_repair_may_move_the_rules_within_the_pack_but_brings_nothing_else_there(repo):
    repo.start({rule_path(): rule_text(checker="gate:typo")}).write({rule_path(): rule_text()})
    repo.edit(TOML, '"rfcs"', '"corpus"').git("mv", "standards/rfcs", "standards/corpus")
    assert repo.check().verdict == ACCEPTED
    assert repo.write({"standards/tool.py": "x = 1\n"}).check().verdict == refused("base-broken")


@pytest.mark.parametrize("effective_at", [None, "2999-01-01"])
def test_enforcing_an_rfc_is_not_weakening(repo, effective_at):
    repo.start({RFC_PATH: rfc_text(status="approved"), rule_path(): rule_text(checker="none")})
    repo.write({RFC_PATH: rfc_text(effective_at=effective_at), rule_path(): rule_text(checker="none", status="trial")})
    assert weakening(repo.lint()) == {"RFC-1": False, "R-1": False}


@pytest.mark.parametrize(("status", "marked"), [("trial", False), ("active", True)])
def test_moving_to_an_approved_rfc_weakens_only_what_was_enforced(repo, status, marked):
    other = rfc_text("RFC-2", status="approved", effective_at="2999-01-01")
    repo.start({OTHER_RFC: other, rule_path(): rule_text(status=status)})
    assert weakening(repo.write({rule_path(): rule_text(status=status, rfc="RFC-2")}).lint()) == {"R-1": marked}


@pytest.mark.parametrize(
    ("fields", "marked"),
    [
        ({"within": "code", "files": "added", "compare": "match", "waivable": "true"}, False),
        ({"checker": "forbid-syntax", "pattern": "eval($A)", "language": "python", "unless": "eval(1)"}, False),
        ({"checker": "forbid-import", "modules": "[os]", "direct_only": "true"}, False),
        ({"when_paths": "[src/app.py]"}, True),
        ({"statement": "Other."}, True),
        ({"status": "retired"}, True),
    ],
)
def test_a_first_checker_is_not_weakening_whatever_its_fields(repo, fields, marked):
    repo.start({rule_path(): rule_text(checker="none", level="should")})
    ran = repo.write({rule_path(): rule_text(**{"revision": 2, "status": "trial"} | fields)}).lint()
    assert ran.verdict == ACCEPTED
    assert weakening(ran) == {"R-1": marked}
