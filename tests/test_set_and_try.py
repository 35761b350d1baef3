"""`standards try` and `standards set`, and what follows from any edit to a rule."""

import pytest

from tests.support import ACCEPTED, BLOCKED, RFC_PATH, load, refused, rfc_text, rule_path, rule_text, undecided

EVAL = ("--pattern", "eval($$$)", "--bad", "eval(text)", "--good", "model.eval()")


@pytest.fixture
def guided(repo):
    """R-1 is guidance in an enforced RFC, and the code has one old eval."""
    return repo.start({rule_path(): rule_text(checker="none", status="trial"), "src/old.py": "eval(1)\n"})


def standards(repo, *words):
    return repo.run("standards", *words)


def test_trying_gives_the_examples_the_tree_and_the_history_and_writes_nothing(guided):
    before = guided.commit({"src/b.py": "# eval(a)\n"}).land().snapshot()
    ran = standards(guided, "try", *EVAL)
    evidence = ran.json["evidence"]
    assert ran.json["fields"] == {"checker": "forbid-syntax", "pattern": "eval($$$)"}
    assert [one["verdict"] for one in evidence["examples"]] == ["REFUSED", "PASSED"]
    assert [one["path"] for one in evidence["today"]["findings"]] == ["src/old.py"]
    assert evidence["history"]["blocked"] == 1
    assert guided.snapshot() == before


def test_trying_needs_neither_a_pack_nor_a_commit(empty):
    ran = standards(empty.write({"a.py": "eval(1)\n"}), "try", *EVAL)
    assert ran.json["evidence"]["today"]["count"] == 1
    assert ran.json["evidence"]["history"] is None


def test_trying_fails_on_a_missed_example_and_refuses_a_checker_that_runs_code(guided):
    assert standards(guided, "try", "--pattern", "exec($$$)", "--bad", "eval(a)").verdict == refused(
        "scenario-exploited"
    )
    assert standards(guided, "try", "--pattern", "eval(", "--checker", "forbid-syntax").verdict == refused(
        "invalid-value"
    )
    assert standards(guided, "try", "--checker", "agent-judgement").verdict == undecided("usage")
    assert standards(guided, "try").verdict == undecided("usage")


def test_trying_a_rule_runs_its_scenarios_under_the_other_fields(repo):
    repo.start({rule_path(): rule_text(body="```bad path=src/a.py\neval(1)\n```\n")})
    assert standards(repo, "try", "R-1").verdict == ACCEPTED
    assert standards(repo, "try", "R-1", "--within", "comments").verdict == refused("scenario-exploited")


@pytest.mark.parametrize(
    ("options", "change"),
    [
        (EVAL, {"src/b.py": "eval(a)"}),
        (("--module", "pdb", "--bad", "import pdb"), {"src/b.py": "import pdb"}),
        (("--pattern", "TODO", "--within", "comments", "--bad", "# TODO ``` a"), {"src/b.py": "# TODO"}),
        (("--checker", "require-name", "--pattern", "^[a-z.]+$", "--bad", "B.py", "--good", "b.py"), {"src/B": ""}),
        (("--checker", "forbid-edit"), {"src/old.py": ""}),
        (("--max-lines", "3"), {"src/b.py": "a\n" * 4}),
        (
            ("--checker", "require-change", "--pattern", "NEWS", "--bad", "src/a", "--good", "src/a, NEWS"),
            {"src/b": "a"},
        ),
        (
            ("--checker", "forbid-message", "--pattern", "^change", "--bad", "change it", "--good", "Mend"),
            {"src/b": ""},
        ),
    ],
    ids=lambda value: " ".join(value[:2]) if isinstance(value, tuple) else "",
)
def test_guidance_comes_to_block_with_no_edit_by_hand(guided, options, change):
    ran = standards(guided, "set", "R-1", *options)
    assert ran.verdict == ACCEPTED
    assert ran.json["next"] == ["once this has landed: flightrules standards promote R-1"]
    assert guided.check().verdict == ACCEPTED
    assert standards(guided.land(), "promote", "R-1").verdict == ACCEPTED
    assert guided.check().verdict == ACCEPTED
    assert guided.land().commit(change).check().verdict == BLOCKED


def test_the_revision_rises_once_and_only_when_it_is_due(guided):
    def revision(*options):
        assert standards(guided, "set", "R-1", *options).verdict == ACCEPTED
        return standards(guided, "manifest").rule()["revision"]

    assert revision(*EVAL) == 2
    assert revision("--level", "should") == 2
    guided.land()
    assert revision("--bad", "eval(other)") == 2
    assert revision("--path", "lib", "--path", "src") == 3
    assert guided.check().verdict == ACCEPTED


def test_a_rule_that_would_start_to_block_untried_becomes_a_trial(repo):
    repo.start({rule_path(): rule_text(checker="none", level="should")})
    standards(repo, "set", "R-1", *EVAL, "--level", "must")
    assert standards(repo, "manifest").rule()["status"] == "trial"
    assert repo.check().verdict == ACCEPTED


def test_only_the_fields_that_differ_are_rewritten(guided):
    text = rule_text(checker="none  # For now.", status="trial", when_paths="\n  - src\n# A note.\n  - lib")
    saved = text.replace("\n", "\r\n").encode("utf-8-sig")
    standards(guided.start({rule_path(): saved}), "set", "R-1", *EVAL, "--path", "src")
    expected = text.replace("\n  - src\n# A note.\n  - lib", "[src]\n# A note.").replace("revision: 1", "revision: 2")
    expected = expected.replace("none  # For now.", "forbid-syntax\npattern: eval($$$)")
    assert (guided.root / rule_path()).read_bytes().startswith(expected.replace("\n", "\r\n").encode("utf-8-sig"))


@pytest.mark.parametrize("pattern", ["a: b", " #x", "'q' \"r\"", r"\bx\\y ", "[a-z]+!", "- x", "---"])
def test_any_pattern_reads_back_as_it_was_given(guided, pattern):
    assert standards(guided, "set", "R-1", "--pattern", pattern).warnings == ["unproven"]
    assert load({rule_path(): guided.read(rule_path())}).require().rules["R-1"].pattern == pattern


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (("--pattern", "exec($$$)", "--bad", "eval(a)"), refused("scenario-exploited")),
        (("--pattern", "eval", "--bad", "eval(a)", "--good", "# eval"), refused("scenario-exploited")),
        (("--pattern", "a\nstatus: retired"), refused("invalid-value")),
        (("--checker", "forbid-import"), refused("missing-field")),
        (("--checker", "gate:absent"), refused("unknown-gate")),
        (("--pattern", "a", "--bad", "a", "--example-path", "../a"), refused("bad-scenario")),
        ((), undecided("usage")),
    ],
)
def test_nothing_is_written_unless_all_of_it_holds(guided, options, verdict):
    before = guided.snapshot()
    assert standards(guided, "set", "R-1", *options).verdict == verdict
    assert guided.snapshot() == before


def test_an_earlier_example_holds_a_new_checker_until_it_is_set_aside_with_its_text(guided):
    standards(guided, "set", "R-1", *EVAL)
    other = ("set", "R-1", "--pattern", "exec($$$)", "--bad", "exec(a)")
    assert "--new-examples" in standards(guided.land(), *other).problem("scenario-exploited")["fix"]
    assert standards(guided, *other, "--new-examples").verdict == ACCEPTED
    assert "```py\neval(text)\n```" in guided.read(rule_path())
    assert guided.check().verdict == ACCEPTED


def test_setting_the_same_again_changes_nothing(guided):
    standards(guided, "set", "R-1", *EVAL)
    assert standards(guided, "set", "R-1", *EVAL).json["files"] == []


def test_an_example_is_taken_for_a_file_of_a_language_in_which_it_holds(guided):
    guided.start({f"src/{name}.go": "package a\n" for name in "abcde"})
    ran = standards(guided, "try", "--pattern", "def $F(): $$$", "--bad", "def a(): pass")
    assert ran.json["evidence"]["examples"][0]["paths"] == ["example.py"]


@pytest.mark.parametrize("words", [("bump", "R-1"), ("retire", "R-1"), ("set", "R-1", "--statement", "Never eval.")])
def test_an_edit_leaves_the_ledger_and_the_exports_that_exist_up_to_date(guided, words):
    standards(guided, "set", "R-1", *EVAL)
    assert not (guided.root / "AGENTS.md").exists()
    guided.run("agents", "export", "--to", "claude", "--to", "agents-md")
    assert standards(guided.land(), *words).verdict == ACCEPTED
    assert guided.run("agents", "export", "--to", "claude", "--to", "agents-md", "--check").verdict == ACCEPTED
    assert not (guided.root / ".cursor").exists()
    assert guided.check().verdict == ACCEPTED


def test_promoting_all_takes_each_rfc_as_far_as_the_lint_allows(empty):
    def statuses():
        assert standards(empty, "promote", "--all").verdict == ACCEPTED
        return [rfc["status"] for rfc in standards(empty, "manifest").json["rfcs"]]

    empty.start({"a": ""}).run("init")
    standards(empty, "new", "Be kind.", "--title", "Manners")
    assert statuses() == ["approved", "approved"]
    assert statuses() == ["approved", "approved"]
    empty.land()
    assert statuses() == ["enforced", "enforced"]
    assert empty.check().verdict == ACCEPTED


def test_a_new_rule_takes_any_checkers_fields(repo):
    repo.start({RFC_PATH: rfc_text(status="approved")})
    standards(repo, "new", "No database.", "--id", "N", "--module", "src/db", "--direct-only")
    rule = standards(repo, "manifest").rule("N")
    assert (rule["checker"], rule["modules"], rule["directOnly"]) == ("forbid-import", ["src/db"], True)


@pytest.mark.parametrize("option", ["--max-lines", "--max-changed-lines", "--max-bytes"])
@pytest.mark.parametrize("words", [(), ("--good", "y")])
def test_the_examples_that_were_made_for_a_limit_follow_it(guided, option, words):
    standards(guided, "set", "R-1", option, "40")
    for limit in ("80", "30"):
        assert standards(guided.land(), "set", "R-1", option, limit, *words).verdict == ACCEPTED
        assert guided.read(rule_path()).count(" bad ") == 1
        assert guided.run("pack", "test").verdict == guided.check().verdict == ACCEPTED


def test_a_limit_keeps_an_example_that_a_person_wrote(guided):
    standards(guided, "set", "R-1", "--max-lines", "2", "--bad", "a\nb\nc")
    assert standards(guided, "set", "R-1", "--max-lines", "5").verdict == refused("scenario-exploited")


def test_an_unknown_id_points_to_the_list(repo):
    assert "standards list" in repo.check("--rule", "NOPE-1").problem("unknown-rule")["fix"]
