import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightrules.checkers.patterns import search
from tests.support import (
    ACCEPTED,
    BLOCKED,
    CONTRACT,
    RFC_PATH,
    UNCHECKED,
    Repo,
    pack_files,
    refused,
    rfc_text,
    rule_path,
    rule_text,
)

LEGACY = "import os\n\n\ndef first(a, b):\n    return eval(a) + len(b)\n\n\n"
LEGACY += "def second(c):\n    total = sum(c)\n    return total\n"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0 eval( \0"


@pytest.fixture
def legacy(repo):
    return repo.start({"src/old.py": LEGACY})


def test_a_violation_blocks_and_the_report_leads_with_it(repo):
    ran = repo.write({"src/app.py": "x = 1\ny = eval(x)\n"}).check()
    assert (ran.verdict, ran.rule()["disposition"], ran.places()) == (BLOCKED, "failed", [("src/app.py", 2)])
    lines = repo.text("check").out.splitlines()
    assert lines[0].startswith("pack acme registers 1 rule")
    assert lines[3:7] == [
        "BLOCKED R-1 (enforced MUST) Code must not call eval.",
        r"  src/app.py:2: matches the forbidden pattern \beval\(",
        "      | y = eval(x)",
        "  mend it, then run: flightrules check",
    ]


def test_every_live_rule_has_a_disposition_and_only_an_enforced_must_blocks(repo):
    rules = {
        "SHOULD": {"level": "should"},
        "TRIAL": {"status": "trial"},
        "FAR": {"when_paths": "[docs]"},
        "PLANNING": {"stages": "[planning]"},
        "GUIDE": {"checker": "none", "level": "should"},
        "GONE": {"status": "retired"},
        "R-1": {"pattern": "exec"},
    }
    ran = (
        repo.start({rule_path(name): rule_text(name, **fields) for name, fields in rules.items()})
        .write({"src/a": "eval(1)"})
        .check()
    )
    assert ran.verdict == ACCEPTED
    assert {rule["id"]: rule["disposition"] for rule in ran.json["rules"]} == {
        "SHOULD": "advisory",
        "TRIAL": "advisory",
        "FAR": "not-applicable",
        "PLANNING": "not-applicable",
        "GUIDE": "not-evaluated",
        "R-1": "passed",
    }


@pytest.mark.parametrize(
    "change",
    [
        {"src/old.py": "# A new first line\n" + LEGACY},
        {"src/old.py": LEGACY.replace("\n", "\r\n")},
        {"src/old.py": LEGACY.replace("return eval(a) + len(b)", "return (\n        eval(a)\n        + len(b)\n    )")},
        {"src/old.py": "\n\n\n".join(reversed(LEGACY.split("\n\n\n")))},
        {"src/old.py": None, "src/moved/new.py": LEGACY},
        {
            "src/old.py": None,
            "src/new.py": LEGACY.replace("    ", "\t").replace("eval(a) + len(b)", "eval( a )+len( b )"),
        },
    ],
)
@pytest.mark.parametrize("commit", [True, False])
def test_old_findings_in_a_touched_renamed_or_reformatted_file_do_not_block(legacy, change, commit):
    ran = (legacy.commit if commit else legacy.write)(change).check()
    assert (ran.verdict, ran.rule()["oldFindings"]) == (ACCEPTED, 1)


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"src/old.py": "    return eval(a) + len(b)\n" + LEGACY}, ("src/old.py", 1)),
        ({"src/old.py": LEGACY.replace("len(b)", "eval(b)")}, ("src/old.py", 5)),
        ({"src/old.py": LEGACY.replace("eval(a)", "int(a)").replace("sum(c)", "eval(c)")}, ("src/old.py", 9)),
        ({"src/copy.py": LEGACY}, ("src/copy.py", 5)),
        ({"src/old.py": None, "src/a.py": LEGACY, "src/b.py": LEGACY}, ("src/b.py", 5)),
        ({"src/old.py": None, "src/new.py": LEGACY + "eval(z)\n"}, ("src/new.py", 11)),
    ],
)
def test_a_further_finding_beside_old_ones_is_new(legacy, change, place):
    assert legacy.write(change).check().places() == [place]


def test_a_file_that_moves_into_scope_brings_its_findings(repo):
    repo.start({"lib/old.py": LEGACY}).git("mv", "lib/old.py", "src/")
    assert repo.check().verdict == BLOCKED


def test_a_rule_applies_to_the_place_that_a_file_left(repo):
    repo.start({rule_path(): rule_text(checker="manual-attestation")}).git("mv", "src/app.py", "misc.py")
    assert repo.check().verdict == UNCHECKED


@settings(max_examples=25)
@given(*[st.lists(st.sampled_from(["eval(a)", "eval(b)", "eval(a); eval(a)", "x", "y", ""]), max_size=8)] * 2)
def test_the_number_of_findings_can_only_fall(tmp_path_factory, before, after):
    old, new = ("".join(f"{line}\n" for line in lines) for lines in (before, after))
    ran = Repo(tmp_path_factory.mktemp("repo")).start(pack_files() | {"src/a": old}).write({"src/a": new}).check()
    assert ran.status == 1 or new.count("eval(") <= old.count("eval(")
    assert ran.status == 0 or not all(after.count(line) <= before.count(line) for line in after)


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b"# \0\nimport eval(", 2),
        (b"\xef\xbb\xbfimport eval(\r\n", 1),
        (b"x\rimport eval(\r", 2),
        (b"import \xe9 eval(\n", 1),
    ],
)
def test_no_stray_byte_hides_a_match(repo, data, line):
    repo.start({rule_path(): rule_text(pattern=r"^import.*eval\($")})
    assert repo.write({"src/a.py": data}).check().places() == [("src/a.py", line)]


def test_a_match_never_spans_lines(repo):
    repo.start({rule_path(): rule_text(pattern=r"a\s+b|^$")})
    assert repo.write({"src/a": "a\nb\n", "src/empty": ""}).check().verdict == ACCEPTED
    assert repo.write({"src/a": "a\n\nb\n"}).check().places() == [("src/a", 2)]


def test_only_a_nul_with_a_binary_ending_is_skipped(repo):
    ran = repo.write({"src/logo.PNG": PNG, "src/huge.zip": PNG + bytes(17 * 2**20)}).check()
    assert (ran.verdict, ran.rule()["skipped"]) == (ACCEPTED, ["src/huge.zip", "src/logo.PNG"])
    assert repo.write({"src/text.png": "eval(1)", "src/logo.py": PNG}).check().places() == [
        ("src/logo.py", 3),
        ("src/text.png", 1),
    ]


@pytest.mark.parametrize(
    "data",
    ["eval(1)\n".encode("utf-16-be"), b"x" * (32 * 2**20 + 1)],
    ids=["UTF-16 with no mark", "a long line"],
)
def test_a_file_that_cannot_be_searched_is_not_evaluated_by_name(repo, data):
    ran = repo.write({"src/odd.py": data}).check()
    assert (ran.verdict, "src/odd.py" in ran.rule()["reason"]) == (UNCHECKED, True)


def test_a_pattern_set_that_runs_out_of_memory_still_finds_everything(monkeypatch):
    monkeypatch.setattr(search, "_SET_MEMORY", 1000)
    assert search.PatternSet([rf"\w{{20}}x{n}\b" for n in range(50)], by_line=True).matching(b"a" * 20 + b"x7") == [
        r"\w{20}x7\b"
    ]


def test_require_pattern_holds_new_files_and_spares_old_ones(legacy):
    legacy.start({rule_path(): rule_text(checker="require-pattern", pattern=r"\A# SPDX"), "src/ok.py": "# SPDX\n"})
    assert legacy.write({"src/old.py": "changed\n", "src/new.py": "# SPDX\n"}).check().verdict == ACCEPTED
    assert legacy.write({"src/ok.py": "", "src/bare.py": "\n# SPDX"}).check().places() == [
        ("src/bare.py", None),
        ("src/ok.py", None),
    ]


def test_require_change_wants_its_companion_written(repo):
    repo.start({rule_path(): rule_text(checker="require-change", pattern="docs/*.md"), "docs/log.md": ""})
    assert repo.write({"src/app.py": "2"}).check().verdict == BLOCKED
    (repo.root / "docs/log.md").chmod(0o755)
    assert repo.check().verdict == BLOCKED
    assert repo.write({"docs/log.md": None}).check().verdict == BLOCKED
    assert repo.write({"docs/log.md": "Changed"}).check().verdict == ACCEPTED


def test_a_rule_does_not_catch_its_own_examples(repo):
    repo.start({rule_path(): rule_text(when_paths=None)})
    assert repo.write({rule_path(): rule_text(when_paths=None, body="Not eval(x).\n")}).check().verdict == ACCEPTED
    assert repo.write({"standards/decisions/hidden.py": "eval(x)"}).check().verdict == BLOCKED


def test_a_submodule_selects_the_rules_beneath_it(repo, tmp_path):
    inner = Repo(tmp_path / "inner").commit({"a": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.root, "dep")
    repo.write({".gitmodules": repo.read(".gitmodules") + "\tignore = all\n"})
    repo.commit(
        {
            rule_path("IN"): rule_text("IN", when_paths="[dep/src]"),
            rule_path("ALL"): rule_text("ALL", when_paths="*.py"),
        }
    ).land()
    Repo(repo.root / "dep").commit({"a": "bumped"})
    ran = repo.check()
    assert (ran.rule("IN")["disposition"], ran.rule("ALL")["skipped"], ran.rule()["disposition"]) == (
        "not-evaluated",
        ["dep"],
        "not-applicable",
    )


def test_all_audits_old_findings_too(legacy):
    legacy.start({rule_path("ASK"): rule_text("ASK", checker="manual-attestation")})
    ran = legacy.check("--all", "--against", "HEAD")
    assert (ran.verdict, ran.places(), ran.warnings) == (BLOCKED, [("src/old.py", 5)], [])
    assert ran.rule("ASK")["disposition"] == "not-applicable"


def test_staged_judges_the_index_alone(repo):
    repo.write({"src/app.py": "eval(1)\n", "src/untracked.py": "eval(2)\n"})
    assert repo.check("--staged").warnings == ["nothing-compared"]
    repo.git("add", "src/app.py")
    assert repo.write({"src/app.py": "x = 1\n"}).check("--staged").places() == [("src/app.py", 1)]


def test_merge_judges_what_the_two_sides_make_together(repo):
    text = "".join(f"line {n}\n" for n in range(10))
    repo.start({rule_path(): rule_text(checker="require-pattern", pattern="KEY"), "src/a": f"KEY\n{text}KEY\n"})
    repo.write({"src/a": f"KEY\n{text}"}).move_main({"src/a": f"{text}KEY\n"})
    assert (repo.check().verdict, repo.check("--merge").verdict) == (ACCEPTED, BLOCKED)
    assert repo.write({"src/a": f"other\n{text}KEY\n"}).check("--merge").verdict == refused("merge-conflict")


def test_the_live_base_judges_an_old_branch(repo):
    repo.commit({"src/b.py": "exec(1)"}).move_main(
        {rule_path("N"): rule_text("N", pattern="exec"), "src/theirs.py": "exec(2)"}
    )
    assert repo.check().places("N") == [("src/b.py", 1)]


def test_preview_tries_new_and_draft_rules_as_advice(repo):
    draft = {
        "standards/rfcs/new/rfc.md": rfc_text("RFC-2", status="draft"),
        rule_path("N"): rule_text("N", rfc="RFC-2", pattern="exec"),
    }
    repo.write(draft | {"src/b.py": "exec(1)"})
    ran = repo.check("--preview")
    assert (repo.check().ids, ran.verdict, ran.rule("N")["disposition"], ran.rule("N")["preview"]) == (
        ["R-1"],
        ACCEPTED,
        "advisory",
        True,
    )


def test_a_task_class_adds_rules_and_a_report_names_those_left_out(repo):
    repo.start({rule_path(): rule_text(task_classes="[ops]")}).write({"src/b.py": "eval(1)"})
    assert (repo.check().verdict, repo.check().warnings) == (ACCEPTED, ["left-out-by-class"])
    assert repo.check("--task-class", "OPS").verdict == BLOCKED


def test_the_first_pack_governs_nothing_yet_and_says_so(empty):
    empty.start({"a": ""}).commit(pack_files() | {RFC_PATH: rfc_text(status="approved"), "src/a": "eval(1)"})
    assert (empty.check().verdict, empty.check().warnings) == (ACCEPTED, ["no-pack"])
    assert empty.check("--preview").rule()["disposition"] == "advisory"


@pytest.mark.parametrize(
    "broken", [{rule_path("X"): "broken"}, {"standards/pack.toml": "broken"}, {".kranz/config.json": "{"}]
)
def test_a_broken_base_refuses_all_but_its_repair(repo, broken):
    repo.start(broken).write(dict.fromkeys(broken) | {"standards/pack.toml": CONTRACT})
    assert (repo.check().verdict, repo.check().warnings) == (ACCEPTED, ["base-broken"])
    assert repo.write({"src/app.py": "x = 2\n"}).check().verdict == refused("base-broken")


def test_plans_in_the_pack_are_verified_without_an_option(repo):
    repo.run("plan", "approve", "standards/plans/p.json", "--touch", "src/**")
    assert repo.commit({"src/b.py": ""}).check().verdict == ACCEPTED
    assert repo.move_main({rule_path("N"): rule_text("N")}).check().verdict == refused("standards.drifted")


def test_two_plans_may_share_a_change(repo):
    repo.start({rule_path("DOC"): rule_text("DOC", when_paths="[docs]")}).write({"src/b": "", "docs/b": ""})
    repo.run("plan", "approve", "standards/plans/a.json", "--touch", "src/**")
    assert repo.check().verdict == refused("envelope-escaped")
    repo.run("plan", "approve", "standards/plans/b.json", "--touch", "docs/**")
    assert repo.check().verdict == ACCEPTED


@given(st.lists(st.text("ab \n", max_size=12).map(str.encode), min_size=1, max_size=4))
def test_searching_only_unseen_lines_finds_the_same(texts):
    patterns = ["a", r"\Aa", r"b\z", "^$", r"a\s*b", r"\bb*", "^"]
    plain, remembering = search.Search(patterns, 1000, by_line=True), search.RememberingSearch(patterns, 1000)
    for text in texts:
        expected, given = (
            {pattern: lines for pattern, spans in one.hits(search.Window(text), bool) if (lines := list(spans))}
            for one in (plain, remembering)
        )
        assert given == expected


def test_a_symlink_that_leads_to_no_file_of_the_tree_is_listed_and_never_followed(repo, tmp_path):
    (tmp_path / "outside").write_text("eval(1)")
    for name, target in (("out", "../../outside"), ("loop", "loop"), ("folder", ".")):
        (repo.root / "src" / name).symlink_to(target)
    assert (repo.check().verdict, repo.check().rule()["skipped"]) == (ACCEPTED, ["src/loop", "src/out"])


def test_moving_the_pack_does_not_make_its_examples_findings(repo):
    files = {rule_path(): rule_text(when_paths=None, body="Not eval(x).\n"), "standards/rfcs/main/bad.txt": "eval(x)"}
    repo.start(files).git("mv", "standards", "pol")
    assert repo.write({".kranz/config.json": '{"packDir": "pol"}'}).check().verdict == ACCEPTED
    assert repo.write({"pol/rfcs/main/new.py": "eval(y)"}).check().verdict == BLOCKED


def test_what_flightrules_wrote_into_the_checkout_is_not_judged(repo):
    repo.start({rule_path(): rule_text(when_paths=None, body="Not eval(x).\n")}).run("standards", "site", "site")
    assert repo.write({"src/b": "eval(1)"}).check("--report", "json=out.json").places() == [("src/b", 1)]
    assert repo.write({"src/b": ""}).check("--report", "json=out.json").verdict == ACCEPTED
    assert repo.commit({"out.json": "eval(1)"}).check("--report", "json=out.json").verdict == BLOCKED


@pytest.mark.parametrize(
    ("notes", "verdict"),
    [
        ({"notes/log.md": "- one\n- two\n- three\n"}, ACCEPTED),
        ({"notes/log.md": "- one\n"}, ACCEPTED),
        ({"notes/new.md": "Text"}, ACCEPTED),
        ({"notes/log.md": "- one\r\n\r\n-  two\r\n\r\n"}, BLOCKED),
        ({"notes/log.md": ""}, BLOCKED),
        ({"notes/new.md": " \u00a0\u200b\n"}, BLOCKED),
        ({"notes/log.md": None, "notes/new.md": "- one\n- two\n"}, BLOCKED),
        ({"notes/log.md": None, "src/app.py": None}, ACCEPTED),
        ({"notes/log.md": "", "src/app.py": None}, BLOCKED),
    ],
)
def test_require_change_needs_more_than_blank_space_or_a_rename(repo, notes, verdict):
    repo.start({rule_path(): rule_text(checker="require-change", pattern="notes/**"), "notes/log.md": "- one\n- two\n"})
    assert repo.write({"src/app.py": "x = 2\n"} | notes).check().verdict == verdict


@pytest.mark.parametrize(("own", "status"), [("fine", 0), ("eval(1)", 1)])
def test_a_pre_merge_commit_hook_does_not_blame_the_change_for_what_the_base_brings(repo, own, status):
    repo.commit({"src/b.py": own}).move_main({"src/legacy.py": "eval(2)"})
    repo.write({".git/hooks/pre-merge-commit": "#!/bin/sh\nexec flightrules check --staged\n"})
    assert (
        subprocess.run(["git", "merge", "--no-edit", "main"], cwd=repo.root, capture_output=True).returncode == status
    )


def test_guidance_is_one_count_in_every_report(repo, tmp_path):
    repo.start({rule_path(f"G{n}"): rule_text(f"G{n}", checker="none", level="should") for n in range(3)}).commit(
        {"src/b": ""}
    )
    said = repo.text("check", f"--report=markdown={tmp_path}/summary", f"--record={tmp_path}/records").out
    assert said.endswith("ok: 1 passed, 3 guidance\n")
    assert repo.check().json["guidance"] == 3
    others = [repo.text("standards", *words).out for words in (["backtest"], ["metrics", tmp_path / "records"])]
    assert all("guidance, with no checker: 3 rules" in text for text in others)
    assert [text for text in (said, (tmp_path / "summary").read_text(), *others) if "G1" in text] == []


def test_a_scope_of_many_braces_is_an_error_that_names_its_file(repo):
    ran = repo.write({rule_path(): rule_text(revision=2, when_paths=f'"{"{" * 1000}"')}).lint()
    assert ran.problem("invalid-value")["file"] == rule_path()


def test_more_findings_than_the_limit_are_not_a_pass(repo, monkeypatch):
    monkeypatch.setattr("flightrules.checkers.driver.MAX_FINDINGS", 2)
    assert repo.write({"src/a": "eval(1)\n" * 3}).check().verdict == UNCHECKED


def test_an_audit_keeps_every_one_of_many_findings_in_order(repo):
    repo.start({f"src/{n:02}": "eval(1)\n" * 30 for n in range(20)})
    assert repo.check("--all").places() == [(f"src/{n:02}", line) for n in range(20) for line in range(1, 31)]


def test_an_audit_takes_no_file_for_a_folder_that_a_scope_could_reach_into(repo):
    repo.start({rule_path(): rule_text(when_paths="src/**/*.ts")})
    assert repo.check("--all").rule()["disposition"] == "not-applicable"
    assert repo.start({"src/a.ts": ""}).check("--all").rule()["disposition"] == "passed"
