import shutil

import pytest

from flightrules.model.exports import FURTHER_RULES
from tests.support import ACCEPTED, CONTRACT, refused, undecided

CARDS = "Never log card numbers"
GREET = "Always greet the reviewer"
SOURCE = f"# Project\n\n- {CARDS}.\n- {GREET}.\n"
CARDS_RULE = "standards/rfcs/agents/rules/AGENTS-001.md"
GREET_RULE = "standards/rfcs/agents/rules/AGENTS-002.md"
FOLDERS = {"claude": ".claude/rules", "copilot": ".github/instructions", "cursor": ".cursor/rules"}


def run_import(repo, *arguments):
    return repo.run("standards", "import", *arguments)


def imported(repo, files=None):
    """Imported, approved and landed."""
    rfcs = run_import(repo.write(files or {"AGENTS.md": SOURCE}), ".").json["rfcs"]
    assert repo.run("standards", "promote", *(rfc["id"] for rfc in rfcs)).verdict == ACCEPTED
    return repo.land()


def exported_to(repo, words=CARDS):
    assert repo.run("agents", "export").verdict == ACCEPTED
    assert repo.run("agents", "export", "--check").verdict == ACCEPTED
    texts = {
        name: "".join(path.read_text() for path in repo.root.glob(f"{folder}/flightrules-*"))
        for name, folder in FOLDERS.items()
    }
    texts["block"] = repo.read("AGENTS.md").partition("flightrules:begin")[2]
    texts["further"] = "".join(path.read_text() for path in repo.root.glob(FURTHER_RULES))
    return {name for name, text in texts.items() if words in text}


def record(repo):
    (path,) = repo.root.glob("standards/imports/*")
    return path


def without_records(repo):
    """As an earlier release left the pack."""
    shutil.rmtree(repo.root / "standards/imports")
    return repo.land()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": SOURCE}, set()),
        ({"api/AGENTS.md": SOURCE}, set()),
        ({"a/AGENTS.md": SOURCE, "b/AGENTS.md": SOURCE}, set()),
        ({"AGENTS.md": SOURCE, "CLAUDE.md": "Hello"}, {"claude"}),
        ({"AGENTS.md": SOURCE, "CLAUDE.md": "@AGENTS.md"}, set()),
        ({"AGENTS.md": SOURCE, "CLAUDE.md": "`@AGENTS.md`"}, {"claude"}),
        ({"api/AGENTS.md": SOURCE, "CLAUDE.md": "@AGENTS.md"}, {"claude"}),
        ({"CLAUDE.md": SOURCE}, {"block"}),
        ({".claude/rules/a.md": f"---\npaths: src/**\n---\n{SOURCE}"}, {"cursor", "copilot", "further"}),
        ({".cursor/rules/a.mdc": f"---\nalwaysApply: true\n---\n{SOURCE}"}, {"claude", "copilot", "further"}),
        ({".cursor/rules/a.mdc": f"---\ndescription: Asked for\n---\n{SOURCE}"}, set()),
        ({".github/copilot-instructions.md": SOURCE}, {"claude", "cursor", "further"}),
        (
            {".github/instructions/a.instructions.md": f"---\napplyTo: src\n---\n{SOURCE}"},
            {"claude", "cursor", "further"},
        ),
        ({"docs/style.md": SOURCE}, {"claude", "block"}),
    ],
)
def test_a_rule_goes_only_to_agents_that_do_not_load_its_source(repo, files, expected):
    assert exported_to(imported(repo, files)) == expected


def test_a_link_gives_its_readers_the_source(repo):
    (repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    imported(repo, {"CLAUDE.md": SOURCE})
    assert exported_to(repo) == set()
    assert run_import(repo, "AGENTS.md", "--check").verdict == ACCEPTED


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (CARDS_RULE, CARDS, f"{CARDS} or names"),
        ("AGENTS.md", f"- {CARDS}.\n", ""),
        ("AGENTS.md", CARDS, f"{CARDS} in full"),
        ("AGENTS.md", f"- {CARDS}.", f"<!-- {CARDS}. -->"),
    ],
)
def test_a_rule_that_its_source_no_longer_states_is_exported(repo, path, old, new):
    imported(repo).edit(path, old, new)
    assert "block" in exported_to(repo)
    assert exported_to(repo, GREET) == set()


def test_a_rule_is_exported_where_its_source_is_not_loaded(repo):
    imported(repo, {".claude/rules/a.md": f"---\npaths: src/**\n---\n{SOURCE}"})
    repo.edit("standards/rfcs/a/rules/A-001.md", "src/**", "**")
    assert "claude" in exported_to(repo)
    assert "claude" not in exported_to(repo, GREET)
    assert "claude" in exported_to(repo.edit(".claude/rules/a.md", "src/**", "lib/**"), GREET)


def test_a_reformat_or_our_own_block_is_no_change(repo):
    exported_to(imported(repo))
    text = repo.read("AGENTS.md").replace(f"- {CARDS}.", "* _Never_ log\n  card numbers").replace("- Al", "* Al")
    before = repo.write({"AGENTS.md": text.replace("\n", "\r\n")}).snapshot()
    assert run_import(repo, "--check").verdict == ACCEPTED
    assert repo.run("agents", "export", "--check").verdict == ACCEPTED
    assert run_import(repo).json["files"] == []
    assert repo.snapshot() == before


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize(
    ("text", "changes"),
    [
        (SOURCE, []),
        (SOURCE + "- Use tabs here\n", [("added", None)]),
        (SOURCE.replace("numbers", "numbers or names"), [("edited", "AGENTS-001")]),
        (f"- {CARDS}\n", [("gone", "AGENTS-002")]),
    ],
)
def test_check_says_what_changed_and_writes_nothing(repo, text, changes, legacy):
    imported(repo)
    if legacy:
        without_records(repo)
    before = repo.write({"AGENTS.md": text}).snapshot()
    ran = run_import(repo, "--check")
    assert ran.verdict == (refused("source-changed") if changes else ACCEPTED)
    assert [(change["change"], change["id"]) for change in ran.json["sourceChanges"]] == changes
    assert repo.snapshot() == before
    run_import(repo)
    assert run_import(repo, "--check").verdict == ACCEPTED


def test_a_source_that_is_deleted_renamed_or_unreadable(repo):
    imported(repo).write({"AGENTS.md": b"\xff"})
    assert run_import(repo, "--check").verdict == refused("not-utf8")
    assert run_import(repo, "AGENTS.md").verdict == undecided("not-utf8")
    assert run_import(repo.write({"AGENTS.md": None}), "--check").verdict == refused("source-changed")
    ran = run_import(repo.write({"CLAUDE.md": f"- {CARDS}\n"}), ".")
    assert ran.json["rules"] == []
    assert [problem["id"] for problem in ran.json["problems"]] == ["AGENTS-002"]
    assert run_import(repo, "--check").verdict == ACCEPTED


@pytest.mark.parametrize("legacy", [False, True])
def test_an_edited_source_revises_the_rule_and_keeps_the_rest_of_it(repo, legacy):
    imported(repo).edit(CARDS_RULE, "checker: none", "# Ours\nchecker: forbid-pattern\npattern: card_number")
    repo.write({CARDS_RULE: repo.read(CARDS_RULE) + "\n```bad path=a.py\ncard_number\n```\n"}).land()
    if legacy:
        without_records(repo)
    for ending in ("or names", "or full names"):
        ran = run_import(repo.write({"AGENTS.md": SOURCE.replace("numbers", f"numbers {ending}")}))
        assert ran.json["revised"] == [{"id": "AGENTS-001", "revision": 2, "statement": f"{CARDS} {ending}."}]
        assert ran.json["rfcs"] == []
        assert ran.warnings == ["checker-kept"]
    assert "# Ours\nchecker: forbid-pattern\npattern: card_number" in repo.read(CARDS_RULE)
    assert "```bad path=a.py" in repo.read(CARDS_RULE)
    assert repo.lint().verdict == ACCEPTED
    assert exported_to(repo) == set()


def test_a_draft_that_has_not_landed_keeps_its_revision(repo):
    run_import(repo.write({"AGENTS.md": SOURCE}), ".")
    assert run_import(repo.edit("AGENTS.md", "numbers", "numbers or names")).json["revised"][0]["revision"] == 1


def test_a_new_scope_revises_the_rule_unless_a_person_gave_it_one(repo):
    imported(repo, {".claude/rules/a.md": f"---\npaths: src/**\n---\n{SOURCE}"})
    repo.edit("standards/rfcs/a/rules/A-002.md", "src/**", "src/a/**")
    assert run_import(repo.edit(".claude/rules/a.md", "src/**", "lib/**")).warnings == ["scope-kept"]
    assert "lib/**" in repo.read("standards/rfcs/a/rules/A-001.md")
    assert "src/a/**" in repo.read("standards/rfcs/a/rules/A-002.md")


def test_an_edit_never_starts_a_rule_blocking(repo):
    imported(repo, {"AGENTS.md": "- You should sign each commit\n"})
    repo.edit("standards/rfcs/agents/rfc.md", "approved", "enforced").land()
    ran = run_import(repo.write({"AGENTS.md": "- You must sign each commit\n- Never push to main\n"}))
    assert "level: must\nstatus: trial" in repo.read(CARDS_RULE)
    assert repo.run("standards", "manifest").rule(ran.json["rules"][0]["id"])["effectiveStatus"] == "draft"


@pytest.mark.parametrize("legacy", [False, True])
def test_a_rewording_stands_until_its_source_changes_too(repo, legacy):
    imported(repo).edit(CARDS_RULE, CARDS, ">-\n  Never log the card\n  numbers").land()
    if legacy:
        without_records(repo)
    assert run_import(repo, "--dry-run").json["revised"] == []
    assert run_import(repo.edit("AGENTS.md", "numbers", "numbers or names")).warnings == ["rewording-replaced"]
    assert f"statement: {CARDS} or names.\ndomains" in repo.read(CARDS_RULE)
    assert "Never log the card numbers." in repo.read(CARDS_RULE)


def test_a_rule_that_another_source_still_states_is_not_revised(repo):
    imported(repo, {"AGENTS.md": SOURCE, "CLAUDE.md": SOURCE})
    repo.edit("AGENTS.md", "numbers", "numbers or names")
    assert run_import(repo, "--dry-run").json["revised"] == []
    ran = run_import(repo.edit("CLAUDE.md", "numbers", "numbers or names"))
    assert len(ran.json["revised"]) == 1
    assert ran.json["rules"] == []


@pytest.mark.parametrize("how", ["file", "folder", "retire"])
def test_a_dropped_draft_stays_dropped(repo, how):
    run_import(repo.write({"AGENTS.md": SOURCE}), ".")
    if how == "retire":
        repo.land().run("standards", "retire", "AGENTS-002")
    elif how == "file":
        repo.write({GREET_RULE: None})
    else:
        shutil.rmtree(repo.root / "standards/rfcs/agents")
    assert run_import(repo, "--check").verdict == ACCEPTED
    ran = run_import(repo.write({"AGENTS.md": SOURCE + "- Use tabs here\n", "api/AGENTS.md": f"- {GREET}"}), ".")
    assert [rule["id"] for rule in ran.json["rules"]] == ["AGENTS-003"]
    ran = run_import(repo.edit("AGENTS.md", "reviewer", "reviewer first"))
    assert ran.json["rules"] == []
    assert ran.warnings == ["still-dropped"]


def test_a_deleted_draft_comes_back_when_its_line_of_the_record_is_deleted(repo):
    run_import(repo.write({"AGENTS.md": SOURCE}), ".")
    repo.write({GREET_RULE: None})
    lines = record(repo).read_text().splitlines(keepends=True)
    record(repo).write_text("".join(line for line in lines if GREET not in line))
    assert [rule["statement"] for rule in run_import(repo).json["rules"]] == [f"{GREET}."]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version": 1', '"version": 2'),
        ('"source": "AGENTS.md"', '"source": "../AGENTS.md"'),
        ('"paths": []', '"paths": [1]'),
        ('{"mark"', '<<<<<<< ours\n{"mark"'),
        ('{"mark"', '[]\n{"mark"'),
    ],
)
def test_a_broken_record_is_named(repo, old, new):
    path = record(imported(repo))
    path.write_text(path.read_text().replace(old, new))
    assert run_import(repo).verdict == refused("bad-import-record")
    assert repo.run("agents", "export").verdict == refused("bad-import-record")


def test_a_record_changes_no_digest_and_weakens_nothing(repo):
    digest = run_import(imported(repo), "--check").json["digest"]
    shutil.rmtree(repo.root / "standards/imports")
    assert run_import(repo, "--check").json["digest"] == digest
    assert repo.lint().json["changes"] == []
    assert repo.check().verdict == ACCEPTED


def test_usage(repo):
    assert run_import(repo).verdict == undecided("usage")
    assert run_import(repo, "--check").verdict == ACCEPTED
    assert run_import(repo, "--check", "--replace").verdict == undecided("usage")
    assert "standards suggest --write" in repo.write({"AGENTS.md": SOURCE}).text("standards", "import", ".").text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_replace_moves_the_text_into_the_pack_and_agents_keep_the_rules(repo, ending):
    kept = "# Project\n\nThis is a shop.\n\n## Speed\n\n- Is it fast?\n- Use tabs here\n\n"
    section = f"## Cards\n\n- {CARDS}.\n- {GREET}."
    text = kept.replace("## Speed", f"{section}\n\n## Speed")
    before = repo.write({"AGENTS.md": text.replace("\n", ending)}).snapshot()
    assert run_import(repo, ".", "--replace", "--dry-run").json["replaced"] == [{"file": "AGENTS.md", "statements": 2}]
    assert repo.snapshot() == before
    assert run_import(repo, ".", "--replace").json["approved"] == ["RFC-002"]
    kept += "<!-- flightrules:begin"
    assert (repo.root / "AGENTS.md").read_bytes().startswith(kept.replace("\n", ending).encode())
    assert section in repo.read(CARDS_RULE)
    assert repo.run("agents", "export", "--check").verdict == ACCEPTED
    assert "block" in exported_to(repo)
    assert run_import(repo, "--check").verdict == ACCEPTED
    assert run_import(repo, "--replace").json["files"] == []
    assert repo.lint().verdict == ACCEPTED


def test_replace_leaves_what_was_dropped_and_what_it_hangs_on(repo):
    text = f"- {CARDS}.\n  - {GREET}.\n"
    run_import(repo.write({"AGENTS.md": f"{text}- Use tabs here\n"}), ".")
    assert run_import(repo.write({GREET_RULE: None}), "--replace").warnings == ["not-replaced"]
    assert repo.read("AGENTS.md").startswith(text)


def test_replace_takes_out_nothing_that_would_not_be_exported(repo):
    repo.write({"CLAUDE.md": SOURCE, "standards/pack.toml": CONTRACT + '[flightrules]\nagentExports = ["cursor"]\n'})
    assert run_import(repo, ".", "--replace").warnings == ["not-replaced"]
    repo.write({"standards/pack.toml": CONTRACT, "AGENTS.md": "```\nnever closed\n"})
    assert run_import(repo, "--replace").verdict == refused("bad-export")
    assert repo.read("CLAUDE.md") == SOURCE
    assert run_import(repo.write({"AGENTS.md": "Mended\n"}), "--replace").verdict == ACCEPTED
    assert CARDS not in repo.read("CLAUDE.md")


def test_what_replace_leaves_is_not_taken_for_a_new_rule(repo):
    repo.write({"AGENTS.md": f"## Use tabs here\n\nThey are wide.\n\n## Cards\n\n- {CARDS}.\n"})
    assert run_import(repo, ".", "--replace").json["replaced"]
    assert run_import(repo, "--check").verdict == ACCEPTED


def test_a_referenced_file_keeps_its_scope_and_its_reader(repo):
    imported(repo, {"api/CLAUDE.md": "@../docs/style.md\n", "docs/style.md": SOURCE})
    assert run_import(repo, "--check").verdict == ACCEPTED
    assert "claude" not in exported_to(repo)


def test_a_guidelines_own_number_is_its_rules_id(repo):
    text = "[#101]\n== {MUST} provide a specification\n\nWhy.\n\n[#7]\n== {SHOULD} write a manual\n\nWhy.\n"
    ran = run_import(repo.write({"rest.adoc": text}), "rest.adoc")
    assert [rule["id"] for rule in ran.json["rules"]] == ["REST-101", "REST-007"]
