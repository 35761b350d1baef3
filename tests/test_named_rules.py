"""`check --rule`."""

import pytest

from flightrules import FlightRulesError, check
from flightrules.insight.records import append_record
from tests.support import ACCEPTED, BLOCKED, RFC_PATH, pack_files, refused, rfc_text, rule_path, rule_text, undecided


@pytest.fixture
def two(repo):
    return repo.start({rule_path("R-2"): rule_text("R-2", pattern="exec")}).write({"src/b.py": "eval(1)\n"})


def test_only_the_named_rules_run_and_the_report_says_that_it_is_no_verdict(two):
    ran = two.check("--rule", "R-2")
    assert ran.verdict == ACCEPTED
    assert ran.ids == ran.json["only"] == ["R-2"]
    assert ran.warnings == ["not-a-verdict"]
    assert two.text("check", "--rule", "R-2").out.splitlines()[-1] == "no verdict: R-2 alone (1 passed)"
    assert two.check("--rule", "R-2", "--rule", "R-1", "--rule", "R-1").verdict == BLOCKED
    assert "only" not in two.check().json


def test_all_lists_the_old_findings(two):
    assert two.land().check("--rule", "R-1", "--all").places() == [("src/b.py", 1)]


@pytest.mark.parametrize("base", [None, {"checker": "none", "level": "should"}, {"rfc": "RFC-2"}])
def test_a_rule_that_the_base_does_not_check_is_previewed_from_the_working_tree(two, base):
    two.write({"standards/rfcs/next/rfc.md": rfc_text("RFC-2", status="draft")})
    if base:
        two.write({rule_path("NEW"): rule_text("NEW", **base)})
    ran = two.land().write({rule_path("NEW"): rule_text("NEW", pattern="x = ")}).check("--rule", "NEW", "--all")
    assert ran.verdict == ACCEPTED
    assert ran.places("NEW") == [("src/app.py", 1)]
    assert ran.rule("NEW")["preview"]


@pytest.mark.parametrize("is_tracked", [True, False])
def test_it_works_before_the_pack_has_landed(empty, is_tracked):
    empty.start({"src/a.py": "eval(1)"}).write(pack_files() | {RFC_PATH: rfc_text(status="draft")})
    if is_tracked:
        empty.commit()
    assert empty.check("--rule", "R-1", "--all").places() == [("src/a.py", 1)]


def test_the_change_cannot_alter_a_rule_that_the_base_checks(two):
    ran = two.write({rule_path(): rule_text(revision=2, pattern="never")}).check("--rule", "R-1")
    assert ran.verdict == BLOCKED
    assert "ran as the base has it" in ran.out


@pytest.mark.parametrize(
    "options", ["--record out", "--report sarif=out", "--report markdown=out", "--format github", "--format gitlab"]
)
def test_it_writes_nothing_that_could_pass_for_a_whole_check(two, options):
    assert two.text("check", "--rule", "R-2", *options.split()).status == 2
    assert not (two.root / "out").exists()


def test_the_library_does_not_record_it_either(two):
    with pytest.raises(FlightRulesError):
        append_record(two.root / "out", check(two.root, only=["R-2"]), two.root)


def test_a_rule_that_cannot_run_is_an_error(two):
    assert two.check("--rule", "R-9").verdict == undecided("unknown-rule")
    assert two.write({rule_path("OLD"): rule_text("OLD", status="retired")}).check("--rule", "OLD").status == 2
    assert two.write({rule_path("NEW"): "---\n"}).check("--rule", "NEW").verdict == refused("bad-frontmatter")
    assert two.land().check("--rule", "R-1").verdict == refused("bad-frontmatter", "base-broken")
