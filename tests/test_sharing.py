import shutil

import pytest

from tests.support import (
    ACCEPTED,
    CONTRACT,
    RFC_PATH,
    TOML,
    Repo,
    gate_table,
    pack_files,
    refused,
    rfc_text,
    rule_path,
    rule_text,
    undecided,
)

COPY = "standards/vendor/org"
GATED = {
    "checker": "gate:g",
    "statement": "Nothing may call exit.",
    "when_paths": None,
    "body": "```bad path=lib/a\nexit()\n```\n",
}
EXIT = {"src/b.py": "exit()\n"}


@pytest.fixture
def upstream(tmp_path):
    contract = CONTRACT.replace("acme", "org") + gate_table("sh standards/checks/run.sh", output="lines")
    files = {
        TOML: contract,
        rule_path(): rule_text(**GATED),
        "standards/checks/run.sh": "#!/bin/sh\n! git grep -n 'exit()'\n",
    }
    return Repo(tmp_path / "upstream").commit(pack_files() | files | {"standards/approvers": "theirs", "other.txt": ""})


@pytest.fixture
def sharing(repo, upstream):
    """The shared pack has landed, and its rule is still held."""
    assert repo.run("pack", "add", f"file://{upstream.root}", "--ref", "main").verdict == ACCEPTED
    assert repo.commit().lint().verdict == repo.check().verdict == ACCEPTED
    return repo.land()


def statuses(repo):
    return {rule["id"]: rule["effectiveStatus"] for rule in repo.run("standards", "manifest").json["rules"]}


def test_a_shared_rule_is_held_until_promoted_and_its_gate_works_where_it_lands(sharing, upstream):
    shutil.rmtree(upstream.root)
    assert (statuses(sharing), sharing.run("pack", "test").verdict) == (
        {"R-1": "enforced", "org.R-1": "approved"},
        ACCEPTED,
    )
    assert sorted(path.name for path in (sharing.root / COPY).iterdir()) == ["checks", "pack.toml", "rfcs"]
    assert sharing.run("standards", "promote", "org.RFC-1").verdict == sharing.check().verdict == ACCEPTED
    assert sharing.land().write(EXIT).check().places("org.R-1") == [("src/b.py", 1)]
    assert sharing.write({f"{COPY}/checks/run.sh": "true"}).check().verdict == refused("rule-failed", "vendor-edited")


def test_a_pack_at_a_repositorys_root_is_shared_without_the_rest(repo, tmp_path):
    files = {
        "pack.toml": CONTRACT + gate_table("./run.sh"),
        "run.sh": "#!/bin/sh\n! grep -r 'exit()' lib",
        "src/app": "",
    }
    root = Repo(tmp_path / "root").commit(
        files | {"rfcs/a/rfc.md": rfc_text(), "rfcs/a/rules/r.md": rule_text(**GATED)}
    )
    repo.run("pack", "add", root.root, "--name", "org")
    assert (sorted(p.name for p in (repo.root / COPY).iterdir()), repo.run("pack", "test").verdict) == (
        ["pack.toml", "rfcs", "run.sh"],
        ACCEPTED,
    )


def test_a_rule_that_arrives_enforced_without_its_hold_is_refused(repo, upstream):
    repo.run("pack", "add", upstream.root)
    assert repo.run("standards", "promote", "org.R-1").verdict == refused("enforced-too-soon")
    assert repo.edit(TOML, 'held = ["org.R-1"]', "").lint().verdict == refused("enforced-too-soon")


def test_an_update_shows_the_policy_change_holds_what_is_new_and_can_roll_back(sharing, upstream):
    sharing.run("standards", "promote", "org.R-1")
    first, before = upstream.head, sharing.land().snapshot()
    upstream.commit({"other.txt": "not in the pack"})
    assert sharing.run("pack", "update", "--check").verdict == ACCEPTED
    upstream.commit({rule_path("N"): rule_text("N"), rule_path(): rule_text(**GATED | {"revision": 2})})
    assert (sharing.run("pack", "update", "--check").verdict, sharing.snapshot()) == (
        refused("update-available"),
        before,
    )
    assert [change["id"] for change in sharing.run("pack", "update").json["changes"]] == ["org", "org.N", "org.R-1"]
    assert (sharing.check().verdict, statuses(sharing)["org.N"], statuses(sharing)["org.R-1"]) == (
        ACCEPTED,
        "approved",
        "enforced",
    )
    sharing.land().run("pack", "update", "org", "--ref", first)
    assert (sharing.check().verdict, list(statuses(sharing))) == (ACCEPTED, ["R-1", "org.R-1"])


def test_removing_a_shared_pack_passes_the_lint_and_shows_as_weakening(sharing):
    sharing.run("pack", "remove", "org")
    ran = sharing.check()
    assert (ran.verdict, sharing.read(TOML).strip(), (sharing.root / COPY).exists()) == (
        ACCEPTED,
        CONTRACT.strip(),
        False,
    )
    assert {"id": "org.R-1", "weakening": True}.items() <= next(
        c for c in ran.json["changes"] if c["kind"] == "rule"
    ).items()


@pytest.mark.parametrize(
    "edit", [{f"{COPY}/checks/run.sh": "true"}, {f"{COPY}/extra": ""}, {f"{COPY}/rfcs/main/rules/R-1.md": None}]
)
def test_an_edited_copy_is_refused_and_not_overwritten(sharing, edit):
    before = sharing.write(edit).snapshot()
    assert sharing.lint().verdict == sharing.run("pack", "update").verdict == refused("vendor-edited")
    assert sharing.snapshot() == before
    assert sharing.run("pack", "update", "--force").verdict == sharing.lint().verdict == ACCEPTED


def test_a_new_hash_at_the_same_commit_is_refused(sharing, upstream):
    old = upstream.head
    upstream.commit({"standards/checks/run.sh": "true"})
    sharing.run("pack", "update")
    assert sharing.edit(TOML, upstream.head, old).lint().verdict == refused("vendor-edited")


def test_a_missing_copy_is_refused_and_can_be_fetched_again(sharing):
    shutil.rmtree(sharing.root / COPY)
    assert sharing.lint().verdict == refused("vendor-missing")
    sharing.run("pack", "update")
    assert sharing.git("status", "--short") == ""


def test_a_crlf_checkout_is_not_an_edited_copy(sharing):
    assert sharing.clone("clone", "-c", "core.autocrlf=true").lint().json["digest"] == sharing.lint().json["digest"]


def test_paths_can_be_excluded_with_a_reason(sharing):
    sharing.run("standards", "promote", "org.R-1")
    contract = sharing.land().read(TOML)
    assert sharing.write({TOML: contract + 'exclude = [{ paths = ["lib"] }]\n'}).lint().status == 1
    ran = sharing.write({TOML: contract + 'exclude = [{ paths = ["lib"], reason = "Scripts" }]\n'}).check()
    assert (ran.verdict, all(change["weakening"] for change in ran.json["changes"])) == (ACCEPTED, True)
    assert sharing.land().write(EXIT | {"lib/a.py": "exit()"}).check().places("org.R-1") == [("src/b.py", 1)]


def test_a_pack_cannot_override_what_it_requires_nor_hide_behind_it(repo, upstream):
    repo.start({rule_path("x"): rule_text("org.R-1")})
    assert repo.run("pack", "add", upstream.root).verdict == refused("duplicate-id")
    repo.write({rule_path("x"): None}).run("pack", "add", upstream.root)
    assert repo.lint().verdict == refused("id-removed")


def test_shared_packs_nest_and_a_cycle_is_refused(sharing, upstream, tmp_path):
    outer = Repo(tmp_path / "outer").start(pack_files() | {"src/a": ""})
    outer.run("pack", "add", sharing.root, "--ref", "main", "--name", "team")
    assert (list(statuses(outer)), outer.check().verdict) == (["R-1", "team.R-1", "team.org.R-1"], ACCEPTED)
    assert outer.land().write(EXIT).check().places("team.org.R-1") == [("src/b.py", 1)]
    assert upstream.run("pack", "add", sharing.root, "--ref", "main").verdict == refused("vendor-cycle")


def test_what_cannot_be_added_leaves_nothing(repo, upstream, tmp_path):
    before = repo.snapshot()
    assert repo.run("pack", "add", tmp_path / "nowhere").verdict == undecided("git-failed")
    assert repo.run("pack", "add", upstream.root, "--ref", "v9").verdict == undecided("usage")
    assert repo.run("pack", "add", upstream.root, "--name", "../x").verdict == undecided("usage")
    assert repo.run("pack", "add", upstream.commit({RFC_PATH: "broken"}).root).verdict == refused("bad-frontmatter")
    assert repo.snapshot() == before


def test_a_copy_that_git_would_ignore_is_a_warning(repo, upstream):
    assert repo.write({".gitignore": "vendor/\n"}).run("pack", "add", upstream.root).warnings == ["ignored-by-git"]


def test_litter_that_is_committed_into_a_copy_is_refused_and_can_be_cleared(sharing):
    sharing.write({".git/info/exclude": ".DS_Store\n", f"{COPY}/.DS_Store": ""})
    assert sharing.lint().verdict == ACCEPTED
    sharing.git("add", "-f", COPY)
    assert sharing.commit().lint().verdict == refused("vendor-edited")
    assert sharing.run("pack", "update", "--force").verdict == sharing.lint().verdict == ACCEPTED


@pytest.mark.parametrize("folder", [".", ".standards", ".kranz/pack"])
def test_an_update_keeps_to_the_pack_that_was_added(repo, upstream, folder):
    files = {"pack.toml": CONTRACT.replace("rfcs", "decisions"), "decisions/a/rfc.md": rfc_text("MINE", status="draft")}
    upstream.commit({f"{folder}/{path}": text for path, text in files.items()})
    assert repo.run("pack", "add", upstream.root, "--dir", folder, "--name", "org").verdict == ACCEPTED
    assert (repo.run("pack", "update").json["files"], repo.run("standards", "manifest").json["rfcs"][1]["id"]) == (
        [],
        "org.MINE",
    )


def test_a_shared_packs_own_examples_do_not_block_its_arrival(repo, upstream):
    repo.start({rule_path(): rule_text(when_paths=None, pattern="exit")}).run("pack", "add", upstream.root)
    assert repo.check().verdict == ACCEPTED
    assert repo.write({"standards/vendor/other/a.py": "exit()"}).check().verdict == refused("rule-failed")


def test_new_prose_in_a_shared_pack_is_not_drift(sharing, upstream):
    sharing.run("standards", "promote", "org.R-1")
    sharing.land().run("plan", "approve", "../plan.json", "--touch", "src")
    upstream.commit({RFC_PATH: rfc_text(body="Better words.")})
    sharing.run("pack", "update")
    assert sharing.land().write({"src/b": ""}).run("plan", "verify", "../plan.json").verdict == ACCEPTED


def test_a_script_that_does_not_come_along_is_a_warning(repo, upstream):
    upstream.edit(TOML, "standards/checks/run.sh", "other.txt").commit()
    assert repo.run("pack", "add", upstream.root).warnings == ["missing-file"]


def test_guidance_that_an_update_makes_able_to_block_is_held(repo, tmp_path):
    shared = Repo(tmp_path / "guide").commit(pack_files() | {rule_path(): rule_text(checker="none", level="should")})
    repo.run("pack", "add", shared.root, "--name", "org")
    repo.land().run("standards", "promote", "org.R-1")
    assert "held" not in repo.land().read(TOML)
    shared.commit({rule_path(): rule_text(revision=2)})
    assert repo.run("pack", "update").verdict == ACCEPTED
    assert repo.lint().verdict == ACCEPTED
    assert repo.edit(TOML, 'held = ["org.R-1"]', "").lint().verdict == refused("enforced-too-soon")
