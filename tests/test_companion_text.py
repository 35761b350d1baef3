"""`require-companion`: what a companion holds, which files need one, and mirrored or higher folders."""

import pytest

from flightrules.model.companions import Companions
from tests.governed import disposition, enforce, lfs_pointer, lint_problem, move, prose, waive
from tests.support import ACCEPTED, BLOCKED

INDEXED = {"pattern": "docs/index.md", "containing": r"\({name}\)"}
TREE = {"src/listed.md": prose("listed"), "src/old.md": prose("old"), "docs/index.md": "(listed.md)\n"}


def paths(repo):
    return [finding["path"] for finding in repo.check().rule()["findings"]]


@pytest.fixture
def indexed(repo):
    return enforce(repo, "require-companion", TREE, **INDEXED)


def test_a_new_file_must_be_listed_by_its_literal_name(indexed):
    indexed.write({"src/c++.md": "new\n", "docs/index.md": "(listed.md) (ccxmd)\n"})
    assert paths(indexed) == ["src/c++.md"]
    assert r"add text that matches \(c\+\+\.md\) to docs/index.md" in indexed.text("check").out
    assert indexed.write({"docs/index.md": "(listed.md) (c++.md)\n"}).check().verdict == ACCEPTED


@pytest.mark.parametrize("index", ["nothing\n", None])
def test_spoiling_the_index_is_new_on_the_untouched_file(indexed, index):
    assert paths(indexed.write({"docs/index.md": index})) == ["src/listed.md"]


def test_an_unlisted_file_may_be_reformatted_and_moved(indexed):
    indexed.write({"src/old.md": None, "src/a/older.md": prose("old").replace(" = ", "=")})
    assert indexed.write({"docs/index.md": "# All\r\n\r\n* (listed.md)\r\n"}).check().verdict == ACCEPTED


def test_a_listed_file_cannot_be_renamed_behind_the_index(indexed):
    assert paths(move(indexed, "src/listed.md", "src/other.md")) == ["src/other.md"]


def test_a_waiver_is_for_one_file(indexed):
    waive(indexed.write({"src/a.md": prose("a")}))
    assert indexed.check().verdict == ACCEPTED
    assert indexed.write({"src/b.md": prose("b")}).check().verdict == BLOCKED


@pytest.mark.parametrize("index", ["(listed.md)".encode("utf-16-le"), lfs_pointer(9)])
def test_an_index_that_cannot_be_read_is_no_pass(indexed, index):
    assert disposition(indexed.write({"docs/index.md": index})) == "not-evaluated"


def test_an_index_is_read_through_a_symlink(repo):
    (repo.root / "docs").mkdir()
    (repo.root / "docs/index.md").symlink_to("../README.md")
    enforce(repo, "require-companion", {"src/a.md": "a\n", "README.md": "(a.md)\n"}, **INDEXED)
    assert paths(repo.write({"README.md": "gone\n"})) == ["src/a.md"]


def test_only_a_file_that_matches_needs_a_companion_above_it(repo):
    tree = {"src/a/deep/x.ts": "plain\n", "src/a/config": "off\n", "src/b/config": "on\n"}
    fields = {"pattern": "'{above}/config'", "containing": "^on$", "when_pattern": "@Service"}
    enforce(repo, "require-companion", tree, **fields)
    assert repo.write({"src/a/y.ts": "plain\n"}).check().verdict == ACCEPTED
    assert paths(repo.write({"src/a/deep/x.ts": "@Service\n"})) == ["src/a/deep/x.ts"]
    assert repo.write({"src/a/config": "on\n"}).check().verdict == ACCEPTED
    assert paths(repo.land().write({"src/a/config": "off\n"})) == ["src/a/deep/x.ts"]


def test_a_file_that_may_match_and_cannot_be_read_is_no_pass(repo):
    enforce(repo, "require-companion", pattern="docs/{name}", when_pattern="@Service")
    assert disposition(repo.write({"src/a.ts": "@Service".encode("utf-16-le")})) == "not-evaluated"


def test_a_mirrored_test_cannot_be_deleted(repo):
    tree = {"src/app/a/x.py": "x\n", "tests/a/test_x.py": "t\n"}
    enforce(repo, "require-companion", tree, when_paths="[src/app]", pattern="tests/{subdir}/test_{name}")
    assert paths(move(repo, "tests/a/test_x.py", "tests/test_x.py")) == ["src/app/a/x.py"]


@pytest.mark.parametrize(
    ("scope", "companion"),
    [
        (("src/app",), "t/a/b/x.py"),
        (("src/app/**/*.py",), "t/a/b/x.py"),
        (("src/*/a/**",), "t/app/a/b/x.py"),
        (("src", "src/app/a"), "t/b/x.py"),
        (("src/{app,lib}/**",), "t/a/b/x.py"),
        (("src/app/a/b",), "t/x.py"),
        (("src/app/a/b/x.py",), "t/x.py"),
        (("*.py",), "t/src/app/a/b/x.py"),
        ((), "t/src/app/a/b/x.py"),
    ],
)
def test_subdir_is_below_the_entrys_literal_folder(scope, companion):
    assert [glob.prefix for glob in Companions("t/{subdir}/{name}", scope).of("src/app/a/b/x.py")] == [companion]


@pytest.mark.parametrize(
    ("containing", "filled"),
    [
        ("{subdir}/{stem}", r"a\.b"),
        ("{dir}/{base}", "src/a"),
        ("{stem}?", r"(?:a\.b)?"),
        (r"\{name\} \p{Greek} x{2} [{name}]", r"\{name\} \p{Greek} x{2} [{name}]"),
    ],
)
def test_placeholders_in_the_text(containing, filled):
    assert Companions("index", ("src",)).text_for("src/a.b.c", containing) == filled


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"containing": "a{title}"}, "stands for nothing"),
        ({"containing": "a{above}"}, "stands for nothing"),
        ({"containing": "a("}, "RE2"),
        ({"containing": "({name})?"}, "found in every text"),
        ({"when_pattern": "a("}, "RE2"),
        ({"pattern": "t{subdir}/{name}"}, "must stand at the start"),
        ({"pattern": "t/{above}/../x"}, "`..`"),
        ({"pattern": "'{above}/{name}'"}, "companion itself"),
    ],
)
def test_the_lint_refuses(repo, fields, said):
    assert said in lint_problem(repo, "require-companion", **INDEXED | fields)
