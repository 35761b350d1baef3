import pytest

from flightrules.model.content import count_lines
from flightrules.model.tree import Blob
from tests.governed import (
    after_edit,
    backtested,
    disposition,
    enforce,
    lfs_pointer,
    lint_problem,
    move,
    prose,
    said,
    waive,
)
from tests.support import ACCEPTED, BLOCKED, UNCHECKED, rule_path, rule_text

LONG = "src/long.py"


@pytest.fixture
def limited(repo):
    return enforce(repo, "limit", {LONG: prose("long", 20)}, max_lines=10)


def test_a_file_may_reach_its_limit_and_not_pass_it(limited):
    assert limited.write({"src/a.py": prose("a", 10)}).check().verdict == ACCEPTED
    assert said(limited.write({"src/a.py": prose("a", 10) + "x"})) == ["the file has 11 lines, over the limit of 10"]


@pytest.mark.parametrize("text", [prose("long", 20).replace(" = ", "="), prose("long", 15)])
def test_a_file_that_was_over_may_be_edited_shrunk_and_moved(limited, text):
    assert limited.write({LONG: text}).check().verdict == ACCEPTED
    assert move(limited, LONG, "src/deep/moved.py").check().verdict == ACCEPTED


def test_a_file_that_was_over_may_not_grow_even_as_it_moves(limited):
    assert limited.write({LONG: prose("long", 21)}).check().places() == [(LONG, None)]
    assert move(limited, LONG, "src/moved.py").check().places() == [("src/moved.py", None)]


def test_each_limit_is_held_by_itself(repo):
    enforce(repo, "limit", {LONG: prose("long", 20)}, max_lines=10, max_bytes=50)
    (finding,) = repo.write({LONG: prose("longer", 20)}).check().rule()["findings"]
    assert finding["code"] == "max-bytes"


def test_limits_in_an_audit_the_hook_and_a_backtest(limited):
    assert limited.check("--all").places() == [(LONG, None)]
    assert "breaks" not in after_edit(limited, LONG, prose("long", 19))
    assert "the file has 21 lines" in after_edit(limited, LONG, prose("long", 21))
    assert backtested(limited.commit(), 1) == {"applied": 1, "blocked": 1}


def test_a_binary_file_has_bytes_and_no_lines(repo):
    enforce(repo, "limit", max_lines=10, max_bytes=200, max_changed_lines=10)
    assert repo.write({"src/a.png": b"\0\n" * 100}).check().verdict == ACCEPTED
    assert said(repo.write({"src/a.png": b"\0\n" * 101})) == ["the file has 202 bytes, over the limit of 200"]


def test_a_file_in_lfs_has_the_size_of_its_content(repo):
    enforce(repo, "limit", max_bytes=1000, max_changed_lines=1).write({"src/a.bin": lfs_pointer(1001)})
    assert said(repo) == ["the file has 1001 bytes, over the limit of 1000"]
    assert repo.write({"src/a.bin": lfs_pointer(1000)}).check().verdict == ACCEPTED


def test_lines_that_are_not_here_are_not_passed(limited):
    assert limited.write({"src/a.txt": lfs_pointer(1001)}).check().verdict == UNCHECKED


def test_a_file_may_be_of_any_size(repo):
    huge = b"x" * 34 * 2**20 + b"\n"
    enforce(repo, "limit", {"src/a.json": huge}, max_lines=2, max_changed_lines=1)
    assert repo.write({"src/a.json": huge + b"y\n"}).check().verdict == ACCEPTED
    rule = repo.write({"src/a.json": huge + b"y\nz\n"}).check().rule()
    assert rule["findings"][0]["message"].startswith("the file has 3 lines")
    assert rule["reason"].startswith("it changes 2 lines")


@pytest.mark.parametrize(
    ("chunks", "lines"),
    [([b""], 0), ([b"a"], 1), ([b"a\r", b"\nb\r\n"], 2), ([b"a\rb\r"], 2), (["a\n\u0a0a\n".encode("utf-16")], 2)],
)
def test_counting_lines(chunks, lines):
    assert count_lines(Blob("a", "", 10**9, chunks[0], chunks.__iter__)) == lines


def test_a_waiver_is_for_a_size_and_no_more(limited):
    waive(limited.write({LONG: prose("long", 25)}))
    assert disposition(limited.write({LONG: prose("long", 24)})) == "waived"
    assert "larger than what was signed" in limited.write({LONG: prose("long", 26)}).check().rule()["notes"][0]
    limited.write({LONG: prose("long", 25)}).land()
    assert disposition(move(limited, LONG, "src/moved.py"), "--all") == "waived"
    limited.write({"src/moved.py": prose("long", 26)})
    assert disposition(limited) == "failed"
    assert disposition(limited, "--all") == "failed"


def test_changed_lines_are_those_added_and_removed_in_scope(repo):
    enforce(repo, "limit", {LONG: prose("long", 20)}, max_changed_lines=4)
    repo.write({LONG: prose("long", 18), "src/app.py": "x = 2\n", "docs/a.md": prose("docs")})
    assert repo.check().verdict == ACCEPTED
    ran = repo.write({"src/new.py": "y"}).check()
    assert ran.verdict == BLOCKED
    assert ran.rule()["reason"].startswith("it changes 5 lines, over the limit of 4")


@pytest.mark.parametrize(("old", "new"), [(LONG, "src/moved.py"), (LONG, "lib/out.py"), ("lib/in.py", "src/in.py")])
def test_a_rename_is_one_file_and_no_lines(repo, old, new):
    enforce(repo, "limit", {old: prose("long")}, max_changed_lines=1, max_changed_files=1)
    assert disposition(move(repo, old, new)) == "passed"
    assert repo.write({"src/empty.py": ""}).check().rule()["reason"].startswith("it changes 2 files")


def test_a_waiver_of_a_large_change_binds_all_of_it(repo):
    enforce(repo, "limit", {LONG: prose("long", 20)}, max_lines=10, max_changed_lines=5)
    waive(repo.write({"src/a.py": prose("a", 11)}))
    assert disposition(repo.commit()) == "waived"
    assert disposition(repo, "--all") == "failed"
    assert disposition(repo.write({"src/b.py": "more"})) == "failed"


def test_a_limit_is_required(repo):
    assert "add one of max-lines" in lint_problem(repo, "limit")


@pytest.mark.parametrize(
    ("limits", "weakening"),
    [
        ({"max_lines": 9}, False),
        ({"max_lines": 10, "max_bytes": 5}, False),
        ({"max_lines": 11}, True),
        ({"max_bytes": 5}, True),
    ],
)
def test_only_raising_or_removing_a_limit_is_weakening(limited, limits, weakening):
    limited.write({rule_path(): rule_text(checker="limit", waivable="true", revision=2, **limits)})
    assert limited.lint().json["changes"][0]["weakening"] is weakening
