"""`files: added`, and `when-pattern`."""

import pytest

from tests.governed import (
    UNSIGNED,
    after_edit,
    backtested,
    disposition,
    enforce,
    lfs_pointer,
    lint_problem,
    move,
    prose,
    waive,
)
from tests.support import ACCEPTED, BLOCKED, TOML, UNCHECKED, gate_table, load, refused, rule_path, rule_text

BAD = prose("a") + "eval(x)\n" + prose("b")
FILES = {"src/old.py": BAD, "lib/outside.py": prose("c") + "eval(y)\n"}


@pytest.fixture
def narrowed(repo):
    return enforce(repo, "forbid-pattern", FILES, files="added")


def test_only_a_new_file_is_judged(narrowed):
    assert disposition(narrowed.write({"src/app.py": "eval(z)\n"})) == "not-applicable"
    assert (
        disposition(narrowed.write({"src/good.py": "y = 2\n", "src/app.py": "x".encode("utf-16-le") * 9})) == "passed"
    )
    narrowed.write({"src/app.py": "eval(z)\n", "src/new.py": "eval(n)\n"})
    assert narrowed.check().places() == [("src/new.py", 1)]
    assert narrowed.check("--all").places() == [("src/new.py", 1)]


def test_a_file_renamed_within_the_scope_is_not_new(narrowed):
    move(narrowed, "src/old.py", "src/renamed.py")
    assert "breaks" not in after_edit(narrowed, "src/renamed.py", BAD + "eval(more)\n")
    assert disposition(narrowed) == "not-applicable"
    assert disposition(narrowed, "--all") == "not-applicable"


def test_a_file_moved_in_or_copied_is_new(narrowed):
    move(narrowed, "lib/outside.py", "src/inside.py").write({"src/copy.py": BAD, "src/old.py": BAD + "x = 1\n"})
    assert [path for path, _ in narrowed.check().places()] == ["src/copy.py", "src/inside.py"]


def test_old_code_that_is_split_off_stays_old(narrowed):
    assert disposition(narrowed.write({"src/old.py": prose("a"), "src/part.py": "eval(x)\n" + prose("b")})) == "passed"


def test_new_files_in_the_hook_a_backtest_and_a_waiver(narrowed):
    assert "breaks" not in after_edit(narrowed, "src/app.py", "eval(z)\n")
    assert "breaks" in after_edit(narrowed.commit(), "src/new.py", "eval(n)\n")
    assert backtested(narrowed.commit(), 2) == {"applied": 1, "blocked": 1}
    waive(narrowed)
    assert disposition(narrowed) == "waived"


@pytest.mark.parametrize(
    "gate", [gate_table("! grep -Hn eval", passFiles=True), gate_table("grep -rn eval src; true", output="lines")]
)
def test_a_gate_is_narrowed_for_that_rule_alone(repo, gate):
    files = FILES | {TOML: UNSIGNED + gate, rule_path("ALL"): rule_text("ALL", checker="gate:g")}
    enforce(repo, "gate:g", files, files="added").commit({"src/app.py": "eval(z)\n", "src/new.py": "y = 2\n"})
    ran = repo.check()
    assert ran.rule()["disposition"] == "passed"
    assert ran.rule("ALL")["disposition"] == "failed"
    assert disposition(repo.commit({"src/new.py": "eval(n)\n"})) == "failed"


def test_an_attestation_binds_only_the_new_files(repo):
    enforce(repo, "manual-attestation", files="added")
    assert disposition(repo.write({"src/app.py": "x = 2\n"})) == "not-applicable"
    assert repo.write({"src/new.py": "y\n"}).check().verdict == UNCHECKED
    repo.run("standards", "attest", "--rule", "R-1", "--reason", "Read", "--yes")
    assert repo.write({"src/app.py": "x = 3\n"}).check().verdict == ACCEPTED


def test_the_judge_is_shown_only_the_new_files(repo, tmp_path):
    contract = UNSIGNED + f'judge = "cat > {tmp_path}/prompt"\n'
    enforce(repo, "agent-judgement", {TOML: contract}, files="added")
    repo.write({"src/app.py": "edited_old\n", "src/new.py": "brand_new\n"}).check()
    assert "brand_new" in (tmp_path / "prompt").read_text()
    assert "edited_old" not in (tmp_path / "prompt").read_text()


def test_every_commit_is_narrowed_too(repo):
    enforce(repo, "forbid-pattern", files="added", every_commit="true")
    assert repo.commit({"src/app.py": "eval(z)\n"}).commit({"src/app.py": "z\n"}).check().verdict == ACCEPTED
    assert repo.commit({"src/new.py": "eval(n)\n"}).commit({"src/new.py": None}).check().verdict == BLOCKED


def test_it_may_not_leave_a_rule_nothing_to_check(repo):
    assert "nothing to check" in lint_problem(repo, "forbid-edit", files="added")


@pytest.mark.parametrize(
    ("fields", "setting_weakens"),
    [
        ({"files": "added"}, True),
        ({"every_commit": "true"}, False),
        ({"checker": "require-change", "pattern": "docs", "when_pattern": "x"}, True),
    ],
)
def test_which_way_is_weakening(repo, fields, setting_weakens):
    plain = {key: value for key, value in fields.items() if key in ("checker", "pattern")}
    for old, new, weakening in ((plain, fields, setting_weakens), (fields, plain, not setting_weakens)):
        repo.start({rule_path(): rule_text(**old)}).write({rule_path(): rule_text(revision=2, **new)})
        assert repo.lint().json["changes"][0]["weakening"] is weakening


def test_narrowing_is_pinned_and_shown(narrowed, tmp_path):
    plan = tmp_path / "plan.json"
    assert narrowed.run("plan", "approve", plan, "--touch", "src").rule()["files"] == "added"
    narrowed.run("standards", "site", tmp_path / "site")
    assert any("added" in page.read_text() for page in (tmp_path / "site").rglob("R-1*.html"))
    narrowed.move_main({rule_path(): rule_text(waivable="true")}).write({"src/new.py": ""})
    assert narrowed.check("--plan", plan).verdict == refused("standards.drifted")


ROUTES = prose("a") + "@route('/a')\n" + prose("b")


@pytest.fixture
def documented(repo):
    return enforce(repo, "require-change", {"src/api.py": ROUTES}, pattern="docs/api.md", when_pattern="'@route'")


@pytest.mark.parametrize("text", [ROUTES + "@route('/b')\n", ROUTES.replace("/a", "/ a"), prose("a"), None])
def test_a_matching_line_that_is_added_or_removed_needs_the_other_change(documented, text):
    assert documented.write({"src/api.py": text, "src/app.py": "x = 2\n"}).check().places() == [("src/api.py", None)]
    assert documented.write({"docs/api.md": "Routes\n"}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    "text", [ROUTES + "x = 1\n", *(ROUTES.replace("('/a')", form) for form in ('("/a");', "(\n    '/a',\n)"))]
)
def test_other_edits_a_reformat_and_a_rename_do_not(documented, text):
    assert documented.write({"src/api.py": text}).check().verdict == ACCEPTED
    assert move(documented, "src/api.py", "src/moved.py").check().verdict == ACCEPTED


@pytest.mark.parametrize("content", ["@route".encode("utf-16-le"), lfs_pointer(5)])
def test_lines_that_cannot_be_read_do_not_pass(documented, content):
    assert documented.write({"src/new.py": content}).check().verdict == UNCHECKED


@pytest.mark.parametrize(
    ("plain", "field"),
    [
        ({}, {"files": "added"}),
        ({}, {"every_commit": "true"}),
        ({"checker": "require-change", "pattern": "docs"}, {"when_pattern": "x"}),
        ({"checker": "require-message", "pattern": "x"}, {"of": "title"}),
        ({"checker": "limit", "max_lines": 1}, {"max_changed_files": 1}),
    ],
)
def test_a_field_is_hashed_only_where_it_is_set(plain, field):
    def digest(**fields):
        return load({rule_path(): rule_text(**plain, **fields)}).require().digest

    assert digest(**field) != digest()
    assert digest(every_commit="false") == digest()


def test_a_rule_for_existing_files_follows_a_rename_and_leaves_new_files_alone(repo):
    enforce(repo, "limit", {"src/old.sql": prose("a")}, max_lines=1, files="existing")
    assert disposition(repo.write({"src/new.sql": prose("b")})) == "not-applicable"
    assert repo.write({"src/old.sql": None, "src/moved.sql": prose("a", 11)}).check().verdict == ACCEPTED
    assert repo.write({"src/moved.sql": prose("a", 13)}).check().places() == [("src/moved.sql", None)]
