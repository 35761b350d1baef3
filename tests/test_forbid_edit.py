import pytest

from tests.governed import after_edit, backtested, disposition, enforce, move, prose, said, waive
from tests.support import ACCEPTED, BLOCKED

FIRST, SECOND = "db/1.sql", "db/2.sql"


@pytest.fixture
def frozen(repo):
    return enforce(repo, "forbid-edit", {FIRST: prose("one"), "notes.txt": prose("notes")}, when_paths="[db]")


def test_a_file_may_be_added_and_then_edited(frozen):
    assert disposition(frozen.commit({SECOND: "a"}).commit({SECOND: "b"}).write({SECOND: "c"})) == "passed"


def test_a_file_may_be_moved_in(frozen):
    assert disposition(move(frozen, "notes.txt", SECOND)) == "passed"


@pytest.mark.parametrize(
    ("files", "harm"),
    [
        ({FIRST: prose("one") + "\n"}, "was edited"),
        ({FIRST: None}, "was deleted"),
        ({FIRST: None, SECOND: prose("one")}, f"was moved to {SECOND}"),
    ],
)
def test_a_file_of_the_base_stays_as_it_is(frozen, files, harm):
    (message,) = said(frozen.write(files))
    assert message.startswith(harm)
    assert backtested(frozen.commit(), 1) == {"applied": 1, "blocked": 1}


def test_a_mode_is_part_of_the_file(frozen):
    (frozen.root / FIRST).chmod(0o755)
    assert "mode" in said(frozen)[0]


def test_a_file_may_not_become_a_link_to_its_copy(frozen):
    move(frozen, FIRST, "copy.sql")
    (frozen.root / FIRST).symlink_to("../copy.sql")
    assert frozen.check().places() == [(FIRST, None)]


def test_an_edit_behind_a_link_is_an_edit(frozen):
    (frozen.root / SECOND).symlink_to("../notes.txt")
    assert frozen.check().verdict == ACCEPTED
    assert frozen.land().write({"notes.txt": "other"}).check().places() == [(SECOND, None)]


def test_a_crlf_checkout_is_no_edit(frozen):
    frozen.git("config", "core.autocrlf", "true")
    assert frozen.write({FIRST: prose("one").replace("\n", "\r\n")}).check().verdict == ACCEPTED


def test_a_file_that_the_base_gained_is_the_bases(frozen):
    frozen.move_main({SECOND: "theirs"})
    assert frozen.check().verdict == ACCEPTED
    assert frozen.write({SECOND: "theirs"}).check().verdict == ACCEPTED
    assert frozen.write({SECOND: "ours"}).check().verdict == BLOCKED


def test_an_edit_that_the_base_has_too_is_none(frozen):
    assert frozen.move_main({FIRST: "mended"}).commit({FIRST: "mended"}).check().verdict == ACCEPTED


def test_the_hook_reports_an_edit_at_once(frozen):
    assert "breaks" not in after_edit(frozen, SECOND, "new")
    assert "was edited" in after_edit(frozen, FIRST, "edited")


def test_a_waiver_is_for_that_edit_alone(frozen):
    waive(frozen.write({FIRST: prose("one") + "typo\n"}))
    assert disposition(frozen.commit({SECOND: "added later"})) == "waived"
    assert "breaks" not in after_edit(frozen, FIRST, prose("one") + "typo\n")
    assert disposition(frozen.write({FIRST: "more\n" + prose("one") + "typo\n"})) == "failed"


def test_a_waived_move_may_not_be_edited_on_the_way(frozen):
    waive(move(frozen, FIRST, SECOND))
    assert disposition(frozen) == "waived"
    assert disposition(frozen.write({SECOND: prose("one") + "more\n"})) == "failed"
