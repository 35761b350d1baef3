import re

import pytest

from flightrules.model.companions import Companions
from tests.governed import UNSIGNED, after_edit, backtested, disposition, enforce, lint_problem, move, prose, waive
from tests.support import ACCEPTED, BLOCKED, TOML


@pytest.fixture
def named(repo):
    return enforce(repo, "require-name", {"src/Old.py": prose("old")}, pattern=r"'^[a-z_]+\.\w+$'")


def test_a_bad_name_is_refused_whatever_the_file_holds(named):
    named.write({"src/Bad.py": "", "src/Logo.png": b"\0", "src/Folder/good.py": "x", "docs/Free.md": "y"})
    assert named.check().places() == [("src/Bad.py", None), ("src/Logo.png", None)]


def test_a_line_break_does_not_make_a_name_good(named):
    assert named.write({"src/BAD\ngood.py": ""}).check().verdict == BLOCKED


def test_an_old_bad_name_may_be_edited_and_moved(named):
    assert named.write({"src/Old.py": "rewritten"}).check().verdict == ACCEPTED
    assert named.write({"src/Old.py": None, "src/deep/Old.py": prose("old") + "more"}).check().verdict == ACCEPTED


@pytest.mark.parametrize("name", ["src/Other.py", "src/Old2.py"])
def test_a_rename_to_another_bad_name_is_new(named, name):
    assert move(named, "src/Old.py", name).check().places() == [(name, None)]


def test_a_copy_of_a_bad_name_is_new(named):
    assert named.write({"src/deep/Old.py": prose("old")}).check().verdict == BLOCKED


def test_a_link_is_judged_by_its_own_name(named):
    (named.root / "src/Link.py").symlink_to("app.py")
    assert named.check().places() == [("src/Link.py", None)]


def test_names_in_an_audit_the_hook_and_a_backtest(named):
    assert named.check("--all").places() == [("src/Old.py", None)]
    assert "its name does not match" in after_edit(named, "src/Bad.py", "")
    assert backtested(named.commit(), 1) == {"applied": 1, "blocked": 1}


def test_a_waiver_is_for_one_name(named):
    waive(named.write({"src/Bad.py": prose("bad")}))
    assert disposition(named) == "waived"
    move(named.land(), "src/Bad.py", "src/Worse.py")
    assert disposition(named) == "failed"


@pytest.mark.parametrize(
    ("glob", "regex"),
    [
        ("*.test.ts", r"^.*\.test\.ts$"),
        ("test_*.py", r"^test_.*\.py$"),
        ("**/*.{ts,tsx}", r"^(.*\.ts|.*\.tsx)$"),
    ],
)
def test_a_glob_is_answered_with_its_regex(repo, glob, regex):
    assert f"write pattern: '{regex}'" in lint_problem(repo, "require-name", pattern=f"'{glob}'")
    assert not lint_problem(repo, "require-name", pattern=f"'{regex}'")


@pytest.mark.parametrize(("pattern", "why"), [("^src/a", "when-paths"), ("(a", "RE2")])
def test_a_pattern_that_no_name_could_match_is_refused(repo, pattern, why):
    assert why in lint_problem(repo, "require-name", pattern=f"'{pattern}'")


@pytest.mark.parametrize("pattern", ["^[^/]+$", "^[a-z]*$", "[0-9]{4}_.*", "Dockerfile.*"])
def test_a_regex_is_not_taken_for_a_glob(repo, pattern):
    assert not lint_problem(repo, "require-name", pattern=f"'{pattern}'")


BESIDE = "'{dir}/{stem}.test.{ts,tsx}'"
FILES = {"src/had.ts": prose("had"), "src/had.test.ts": prose("test"), "src/lacked.ts": prose("lacked")}


@pytest.fixture
def paired(repo):
    return enforce(repo, "require-companion", FILES, pattern=BESIDE, when_paths="['*.ts', '*.tsx']")


@pytest.mark.parametrize("stem", ["src/new", "root", "src/[id]", "src/(a)/[...b]/{c,d}", "src/a*", "src/a\\b"])
def test_a_file_needs_its_very_companion(paired, stem):
    paired.write({f"{stem}.tsx": "code", "src/i.test.ts": "", "src/ab.test.ts": ""})
    assert paired.check().places() == [(f"{stem}.tsx", None)]
    assert paired.write({f"{stem}.test.tsx": "test"}).check().verdict == ACCEPTED


def test_a_file_that_lacked_one_may_be_edited_and_renamed(paired):
    assert paired.write({"src/lacked.ts": prose("lacked").replace("=", " = ")}).check().verdict == ACCEPTED
    assert move(paired, "src/lacked.ts", "lib/other.ts").check().verdict == ACCEPTED
    assert paired.check("--all").places() == [("lib/other.ts", None)]


def test_a_file_may_not_leave_its_companion_behind(paired):
    assert move(paired, "src/had.ts", "lib/had.ts").check().places() == [("lib/had.ts", None)]
    assert move(paired, "src/had.test.ts", "lib/had.test.ts").check().verdict == ACCEPTED


@pytest.mark.parametrize("new_name", [None, "tests/unit/test_other.py"])
def test_taking_away_a_companion_outside_the_scope_is_a_finding_of_the_untouched_file(repo, new_name):
    files = {"src/[a].py": prose("a"), "tests/unit/test_[a].py": prose("test")}
    enforce(repo, "require-companion", files, pattern="'tests/**/test_{name}'")
    repo.write({"tests/unit/test_[a].py": None} | ({new_name: prose("test")} if new_name else {}))
    assert repo.check().places() == [("src/[a].py", None)]
    assert backtested(repo.commit(), 1) == {"applied": 1, "blocked": 1}
    waive(repo)
    assert disposition(repo) == "waived"


def test_a_file_and_its_companion_may_go_together(paired):
    assert paired.write({"src/had.ts": None, "src/had.test.ts": None}).check().verdict == ACCEPTED


def test_an_excluded_file_is_a_companion_and_needs_none(repo):
    files = {TOML: UNSIGNED + 'exclude = ["gen", "src/made.py"]\n', "src/made.py": "a", "gen/made.c": "b"}
    enforce(repo, "require-companion", files | {"gen/app.c": "c"}, pattern="'gen/{stem}.c'")
    assert repo.write({"gen/made.c": None, "gen/app.c": None}).check().places() == [("src/app.py", None)]


def test_the_hook_names_the_companion(paired):
    assert "add src/new.test.ts or src/new.test.tsx" in after_edit(paired, "src/new.ts", "")


@pytest.mark.parametrize(
    ("pattern", "companion"),
    [
        ("{dir}/../include/{stem}.h", "lib/include/a.b.h"),
        ("tests/{dir}/{name}", "tests/lib/src/a.b.c"),
        ("{stem}*.md", "any/where/a.b-notes.md"),
        ("docs/{dir}.md", "docs/lib/src.md"),
        ("{dir}/README.md", "lib/src/README.md"),
    ],
)
def test_where_a_companion_lies(pattern, companion):
    companions = Companions(pattern)
    assert companions.of("lib/src/a.b.c")[0].matches(companion)
    assert companions.include(companion)
    assert not companions.include("lib/src/a.b.c")


@pytest.mark.parametrize(
    ("pattern", "why"),
    [
        ("{dir}/{root}.md", "stands for nothing"),
        ("/{stem}.md", "absolute"),
        ("../{stem}.md", r"`\.\.`"),
        ("x{dir}/a", "at the start"),
        ("{dir}/{stem}*", "nothing would be checked"),
    ],
)
def test_a_companion_pattern_that_cannot_work_is_refused(repo, pattern, why):
    assert re.search(why, lint_problem(repo, "require-companion", pattern=f"'{pattern}'"))


@pytest.mark.parametrize(("checker", "pattern"), [("require-name", "[a-z-]*"), ("require-message", "^(feat|fix)*")])
def test_a_pattern_that_every_text_holds_is_refused(repo, checker, pattern):
    assert "found in every text" in lint_problem(repo, checker, pattern=f"'{pattern}'")
    assert lint_problem(repo, checker, pattern="'^[^_]*$'") == ""


def test_a_companion_can_go_by_the_start_of_a_name_and_not_by_a_relative_path(repo):
    enforce(repo, "require-companion", pattern="'{dir}/{base}.down.sql'").write({"src/1.up.sql": "a"})
    assert repo.check().verdict == BLOCKED
    assert repo.write({"src/1.down.sql": "b"}).check().verdict == ACCEPTED
    assert "write `{dir}/`" in lint_problem(repo, "require-companion", pattern="'./{stem}.test.ts'")


@pytest.mark.parametrize(("file", "link"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_a_linked_companion_is_no_copy(repo, file, link):
    enforce(repo, "require-companion", when_paths="['**/AGENTS.md']", pattern="'{dir}/CLAUDE.md'", linked="true")
    assert repo.write({f"src/{file}": "a", f"src/{link}": "a"}).check().verdict == BLOCKED
    (repo.write({f"src/{link}": None}).root / "src" / link).symlink_to(file)
    assert repo.check().verdict == ACCEPTED
    assert repo.land().write({f"src/{link}": None}).write({f"src/{link}": "a"}).check().verdict == BLOCKED
