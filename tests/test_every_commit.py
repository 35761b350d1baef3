import pytest

from tests.governed import TOKEN, after_edit, backtested, disposition, enforce, move, prose, waive
from tests.support import ACCEPTED, BLOCKED, UNCHECKED

OTHER = TOKEN.replace("QWERTY", "ZXCVBN")
OLD = prose("a") + f"old = '{OTHER}'\n" + prose("b")
LEAK = f"key = connect('{TOKEN}')\n"


@pytest.fixture
def guarded(repo):
    return enforce(repo, "forbid-pattern", {"src/old.py": OLD}, pattern="AKIA[0-9A-Z]{16}", every_commit="true")


def codes(repo, *options):
    return [finding.get("code") for finding in repo.check(*options).rule()["findings"]]


def test_a_token_that_was_removed_is_found_once_in_the_commit_that_added_it(guarded):
    leaking = guarded.commit({"src/app.py": LEAK}).head
    guarded.commit({"src/app.py": "x = 2\n" + LEAK.replace("(", "(\n    ")}).commit({"src/app.py": "x = 2\n"})
    ran = guarded.check()
    (finding,) = ran.rule()["findings"]
    assert ran.places() == [("src/app.py", 1)]
    assert leaking[:12] in finding["message"]
    assert "revoke" in finding["message"]
    assert TOKEN not in ran.out


def test_a_file_that_was_added_and_deleted_is_searched(guarded):
    assert guarded.commit({"src/a.env": LEAK}).commit({"src/a.env": None}).check().verdict == BLOCKED


def test_removing_it_on_disk_is_not_enough_but_it_may_be_amended(guarded):
    assert guarded.commit({"src/a.env": LEAK}).write({"src/a.env": ""}).check().verdict == BLOCKED
    guarded.git("add", "-A")
    assert guarded.check("--staged").verdict == ACCEPTED
    assert "breaks" not in after_edit(guarded, "src/a.env", "")
    guarded.git("commit", "--amend", "--no-edit")
    assert guarded.check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("checker", "fields"),
    [("forbid-syntax", {"pattern": "connect($A)"}), ("forbid-pattern", {"pattern": "AKIA", "within": "strings"})],
)
def test_parsed_code_is_searched_too(repo, checker, fields):
    enforce(repo, checker, every_commit="true", **fields).commit({"src/a.py": "# " + LEAK})
    assert repo.commit({"src/a.py": ""}).check().verdict == ACCEPTED
    assert codes(repo.commit({"src/a.py": LEAK}).commit({"src/a.py": ""})) == ["in-history"]


def test_without_the_field_only_the_result_counts(repo):
    assert repo.commit({"src/a.py": "eval(x)"}).commit({"src/a.py": "x"}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    "later",
    [
        {"src/a.py": "x = 1\n" + LEAK},
        {"src/a.py": f'key = connect(\n    "{TOKEN}",\n)\n'},
        {"src/a.py": LEAK[:-1] + "  # note\n"},
        {"src/a.py": None, "src/b.py": prose("b") + LEAK},
    ],
)
def test_a_token_that_is_still_there_is_given_once(guarded, later):
    assert codes(guarded.commit({"src/a.py": LEAK}).commit(later)) == [None]


def test_a_token_that_another_replaced_is_given_too(guarded):
    guarded.commit({"src/a.py": LEAK}).commit({"src/a.py": LEAK.replace("234567", "765432")})
    assert set(codes(guarded)) == {None, "in-history"}


def test_an_old_token_may_be_moved_around_reformatted_and_removed(guarded):
    guarded.commit({"src/old.py": None}).commit({"src/back.py": OLD.replace("'", '"')})
    assert move(guarded, "src/back.py", "src/again.py").commit().check().verdict == ACCEPTED
    assert guarded.commit({"src/again.py": None}).check().verdict == ACCEPTED


def test_a_token_that_came_and_went_with_the_base_is_not_the_changes(guarded):
    guarded.commit({"src/old.py": "ours\n" + OLD}).move_main({"src/old.py": OLD + LEAK}).git(
        "merge", "--no-edit", "main"
    )
    guarded.move_main({"src/old.py": OLD}).git("merge", "--no-edit", "main")
    assert disposition(guarded) == "passed"


def test_a_side_branch_is_searched_even_if_the_merge_drops_it(guarded):
    guarded.git("checkout", "-b", "side")
    guarded.commit({"src/a.py": LEAK}).git("checkout", "work")
    guarded.git("merge", "--no-ff", "--no-edit", "-s", "ours", "side")
    assert codes(guarded) == ["in-history"]
    assert backtested(guarded, 1) == {"applied": 1, "blocked": 1}


def test_what_a_merge_itself_added_is_searched(guarded):
    guarded.commit({"a": "1"}).move_main({"b": "1"}).git("merge", "--no-commit", "main")
    merge = guarded.commit({"src/a.py": LEAK}).head
    (finding,) = guarded.commit({"src/a.py": None}).check().rule()["findings"]
    assert merge[:12] in finding["message"]


def test_what_is_exempt_or_out_of_scope_is_not_searched(repo):
    enforce(repo, "forbid-pattern", pattern="AKIA[0-9A-Z]{16}", every_commit="true", when_paths="[src, standards]")
    files = ("docs/a.md", "standards/rfcs/main/example.txt")
    assert repo.commit(dict.fromkeys(files, LEAK)).commit(dict.fromkeys(files)).check().verdict == ACCEPTED


def test_a_shallow_clone_that_lacks_a_commit_does_not_pass(guarded):
    guarded.git("checkout", "-b", "side")
    guarded.commit({"src/a.py": LEAK}).commit({"src/a.py": None}).git("checkout", "work")
    guarded.git("merge", "--no-ff", "--no-edit", "side")
    clone = guarded.clone("shallow", "--depth=2", "--no-single-branch")
    assert clone.check("--against", "origin/main").verdict == UNCHECKED


def test_a_version_that_cannot_be_read_does_not_pass_and_its_waiver_covers_no_other(guarded):
    guarded.commit({"src/a.txt": LEAK.encode("utf-16-le")}).commit({"src/a.txt": None})
    assert guarded.check().verdict == UNCHECKED
    waive(guarded)
    assert disposition(guarded.commit()) == "waived"
    assert guarded.commit({"src/b.py": LEAK}).commit({"src/b.py": None}).check().verdict == UNCHECKED


def test_a_waiver_is_not_voided_by_its_own_file_being_in_scope(repo):
    enforce(repo, "forbid-pattern", pattern="AKIA", every_commit="true", when_paths=None)
    waive(repo.commit({"a.txt": "unreadable".encode("utf-16-le")}))
    assert disposition(repo.commit()) == "waived"


def test_a_waiver_of_the_history_covers_neither_another_token_nor_its_return(guarded):
    waive(guarded.commit({"src/a.py": LEAK}).commit({"src/a.py": ""}))
    guarded.commit().move_main({"b": "1"}).git("rebase", "main")
    assert disposition(guarded) == "waived"
    assert disposition(guarded.write({"src/a.py": LEAK})) == "failed"
    guarded.commit({"src/a.py": LEAK.replace("234567", "765432")}).commit({"src/a.py": ""})
    assert disposition(guarded) == "failed"


def test_a_waived_token_may_be_removed_again(guarded):
    waive(guarded.commit({"src/a.py": LEAK}))
    assert disposition(guarded.commit({"src/a.py": None})) == "waived"


def test_the_starters_rules_for_secrets_search_every_commit(empty):
    empty.commit({"a": "1"}).run("init")
    empty.commit().git("checkout", "-b", "work")
    ran = empty.commit({"b": LEAK}).commit({"b": None}).check()
    assert ran.rule("HYG-003")["disposition"] == "advisory"
