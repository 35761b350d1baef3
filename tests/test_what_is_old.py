"""`whole-file` and `compare: match`, which change what counts as an old finding."""

import pytest

from tests.governed import enforce, lint_problem, move, prose, waive
from tests.support import ACCEPTED, BLOCKED

OLD = "import os\n" + prose("old") + "eval(x)\n"
STRICT = {
    "forbid-pattern": {},
    "require-pattern": {"pattern": "Licence"},
    "forbid-syntax": {"pattern": "eval($$$)"},
    "require-syntax": {"pattern": "main()"},
    "forbid-import": {"modules": "[os]"},
    "require-name": {"pattern": "^good"},
    "require-companion": {"pattern": "tests/{name}"},
    "limit": {"max_lines": 3},
}


def lines(repo):
    return [finding["line"] for finding in repo.check().rule()["findings"]]


@pytest.fixture
def strict(repo):
    return enforce(repo, "forbid-pattern", {"src/a.py": OLD, "src/other.py": "eval(y)\n"}, whole_file="true")


@pytest.mark.parametrize("checker", STRICT)
def test_an_edit_makes_old_findings_count_and_a_rename_does_not(repo, checker):
    enforce(repo, checker, {"src/a.py": OLD}, whole_file="true", **STRICT[checker])
    assert move(repo, "src/a.py", "src/b/a.py").check().verdict == ACCEPTED
    ran = repo.edit("src/b/a.py", "old_1 = ", "old_1=").check()
    assert ran.verdict == BLOCKED
    assert "`whole-file: true`" in ran.rule()["notes"][0]


def test_only_the_edited_file_needs_mending(strict):
    assert "old findings count too" in strict.edit("src/a.py", "old_1 ", "one ").text("check").out
    assert strict.edit("src/a.py", "eval", "int").check().verdict == ACCEPTED


def test_a_new_mode_is_no_edit(strict):
    (strict.root / "src/a.py").chmod(0o755)
    assert strict.check().verdict == ACCEPTED


def test_a_landed_waiver_outlasts_further_edits_and_covers_no_copy(strict):
    waive(strict.edit("src/a.py", "old_1 ", "one "))
    assert strict.check().verdict == ACCEPTED
    assert strict.land().edit("src/a.py", "old_2 ", "two ").check().verdict == ACCEPTED
    assert strict.edit("src/a.py", "import os\n", "import os\neval(x)\n").check().verdict == BLOCKED


MODULES = "require (\n\ta.io/lib1 v1.0\n\ta.io/lib2 v1.0\n)\n"


@pytest.fixture
def modules(repo):
    pattern = r"^\s*(require\s+)?(?P<module>[\w-]+\.\S+)\s+v"
    return enforce(repo, "forbid-pattern", {"src/go.mod": MODULES}, pattern=pattern, compare="match")


@pytest.mark.parametrize(
    ("text", "new"),
    [
        (MODULES.replace("v1.0", "v2.1 // indirect"), []),
        ("require a.io/lib2 v3\r\n\r\nrequire a.io/lib1   v4\r\n", []),
        (MODULES.replace("lib2", "lib3"), [3]),
        (MODULES + "require b.io/new v1\n", [5]),
        (MODULES + "require a.io/lib1 v2\n", [5]),
    ],
)
def test_a_match_is_old_whatever_else_is_on_its_line(modules, text, new):
    assert lines(modules.write({"src/go.mod": text})) == new


def test_a_match_may_move_to_another_file(modules):
    modules.edit("src/go.mod", "\ta.io/lib2 v1.0\n", "").write({"src/b/go.mod": "require a.io/lib2 v5\n"})
    assert modules.check().verdict == ACCEPTED


def test_a_waived_match_may_be_bumped_once_it_has_landed(modules):
    waive(modules.write({"src/go.mod": MODULES + "require b.io/new v1\n"}))
    assert modules.check().verdict == ACCEPTED
    assert modules.land().edit("src/go.mod", "new v1", "new v2").check().verdict == ACCEPTED


@pytest.mark.parametrize("within", [None, "strings"])
def test_each_match_on_a_line_is_compared(repo, within):
    tree = {"src/a.py": 'é = ["lib1==1", "lib2==1"]\n'}
    enforce(repo, "forbid-pattern", tree, pattern=r"lib\d", compare="match", within=within)
    assert lines(repo.write({"src/a.py": "é = [\n    'lib2==2',\n    'lib1==1',\n]\n"})) == []
    (finding,) = repo.write({"src/a.py": 'é = ["lib1==1", "lib3==1", "lib2==1"]\n'}).check().rule()["findings"]
    assert (finding["column"], finding["endColumn"]) == (18, 22)


def test_a_match_may_span_lines(repo):
    tree = {"src/a": "[[package]]\nname = a # one\n"}
    enforce(repo, "forbid-pattern", tree, pattern=r"\]\]\nname = \w+", compare="match")
    assert lines(repo.write({"src/a": "[[package]]\nname = b\n[[package]]\nname = a # two\n"})) == [1]


@pytest.mark.parametrize(
    ("checker", "fields", "said"),
    [
        ("forbid-edit", {"whole_file": "true"}, "does nothing"),
        ("limit", {"whole_file": "true"}, "add max-lines"),
        ("limit", {"whole_file": "true", "max_changed_lines": 9}, "does nothing"),
        ("forbid-pattern", {"whole_file": "always"}, "true"),
        ("forbid-pattern", {"compare": "line"}, "match"),
        ("forbid-pattern", {"compare": "match", "every_commit": "true"}, "does not work with"),
        ("require-pattern", {"pattern": "a", "compare": "match"}, "does nothing"),
    ],
)
def test_the_lint_refuses(repo, checker, fields, said):
    assert said in lint_problem(repo, checker, **fields)
