"""`forbid-syntax` and `require-syntax` in a check, and wherever else a rule is used."""

import json
import subprocess
import sys

import pytest

from tests.governed import after_edit
from tests.support import ACCEPTED, BLOCKED, UNCHECKED, make_key, refused, rule_path, rule_text

OLD = "import os\n\n\ndef run(text):\n    size = eval(text + 'a')\n    return size\n"


def start(repo, files=None, checker="forbid-syntax", pattern="eval($$$)", **fields):
    return repo.start({rule_path(): rule_text(checker=checker, pattern=f"'{pattern}'", **fields)} | (files or {}))


def test_code_is_refused_however_it_is_laid_out_and_words_are_not(repo):
    start(repo).write({"src/b.py": "# eval(a)\nx = 'eval(a)'\nmodel.eval()\n", "src/b.md": "eval(a)\n"})
    assert repo.check().verdict == ACCEPTED
    ran = repo.write({"src/c.py": "é = (eval\n  (a)); eval(b); eval(c)\n"}).check()
    assert ran.verdict == BLOCKED
    ranges = [(one["line"], one["column"], one["endLine"], one["endColumn"]) for one in ran.rule()["findings"]]
    assert ranges == [(1, 6, 2, 6), (2, 9, 2, 16), (2, 18, 2, 25)]


@pytest.mark.parametrize("ending", ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "JS"])
def test_one_pattern_serves_javascript_and_its_relatives(repo, ending):
    assert start(repo, language="typescript").write({f"src/b.{ending}": "eval(a)"}).check().verdict == BLOCKED


def test_a_pages_scripts_are_checked_in_their_place(repo):
    page = "<p>eval(a)</p>\n<script>\n  // eval(b)\n  eval(c)\n</script>\n"
    assert start(repo).write({"src/b.html": page}).check().places() == [("src/b.html", 4)]


@pytest.mark.parametrize(
    "data", ["#\neval(a)\n".encode("utf-16"), "#\r\neval(a)\r\n".encode("utf-8-sig"), b"# \xff\neval(a)", b"#\reval(a)"]
)
def test_a_file_is_read_however_it_was_saved(repo, data):
    assert start(repo).write({"src/b.py": data}).check().places() == [("src/b.py", 2)]


def test_a_finding_is_underlined_and_its_range_is_in_each_report(repo, tmp_path):
    start(repo).write({"src/b.py": "if a:\n\tx = '漢' + eval(a) + 1\n"})
    assert "      | x = '漢' + eval(a) + 1\n      |            ^^^^^^^\n" in repo.text("check").out
    shown = repo.text("check", "--format", "github", "--report", f"sarif={tmp_path}/a.sarif").out
    assert "line=2,col=12,endColumn=18," in shown
    (result,) = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 12, "endLine": 2, "endColumn": 19}


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"src/b.py": OLD.replace("(text + 'a')", '(\n        text\n        + "a",\n    )')}, ACCEPTED),
        ({"src/b.py": None, "src/moved/c.py": OLD}, ACCEPTED),
        ({"src/b.py": "import os\n", "src/c.py": OLD.removeprefix("import os\n")}, ACCEPTED),
        ({"src/c.py": OLD}, BLOCKED),
        ({"src/b.py": OLD.replace("(text + 'a')", "(\n        request.q)")}, BLOCKED),
    ],
    ids=["reformatted", "renamed", "split", "copied", "rewritten"],
)
def test_only_new_findings_count(repo, files, verdict):
    assert start(repo, {"src/b.py": OLD}).write(files).check().verdict == verdict


@pytest.mark.parametrize(
    ("pattern", "path", "code"),
    [
        ("class $A(Legacy): $$$", "src/b.py", "class A(Legacy):\n    x = 1\n    y = 2\n"),
        ("describe.skip($$$)", "src/b.ts", "describe.skip('a', () => {\n  x = 1;\n});\n"),
        ("<center>$$$</center>", "src/b.tsx", "a = (\n  <center>\n    {(x = 1)}\n  </center>\n);\n"),
    ],
)
def test_work_in_the_body_of_an_old_match_is_not_a_new_finding(repo, pattern, path, code):
    ran = start(repo, {path: code}, pattern=pattern).edit(path, "x = 1", "z = other()").check()
    assert ran.verdict == ACCEPTED
    assert ran.rule()["oldFindings"] == 1


def test_code_that_leaves_its_excuse_is_a_new_finding(repo):
    start(repo, pattern="sleep($$$)", not_inside="'def main($$$): $$$'")
    repo.write({"src/b.py": "def main() -> None:\n    sleep(1)\n"})
    assert repo.check().rule()["disposition"] == "passed"
    repo.land().write({"src/b.py": "def serve() -> None:\n    sleep(1)\n"})
    assert repo.check().rule()["disposition"] == "failed"


def test_inside_narrows_a_rule_whatever_the_function_returns(repo):
    code = "def a():\n  sleep(1)\nasync def b() -> None:\n  if c:\n    sleep(2)\nasync def d(e):\n  sleep(3)\n"
    start(repo, pattern="sleep($$$)", inside="'async def $F($$$): $$$'").write({"src/b.py": code})
    assert repo.check().places() == [("src/b.py", 5), ("src/b.py", 7)]


def test_unless_excuses_a_match_and_taking_the_excuse_away_is_new(repo):
    code = "get(a, timeout=1)\nget(b, timeout=1, c=2)\n"
    start(repo, {"src/b.py": code}, pattern="get($$$)", unless="'get($$$, timeout=$T, $$$)'")
    assert repo.write({"src/c.py": code}).check().verdict == ACCEPTED
    assert repo.edit("src/b.py", "a, timeout=1", "a").check().places() == [("src/b.py", 1)]


def test_an_excuse_that_a_language_cannot_write_does_not_switch_the_rule_off_there(repo):
    start(repo, unless="'eval($A as Safe)'").write({"src/b.js": "eval(a)", "src/c.ts": "eval(a as Safe)"})
    assert repo.check().places() == [("src/b.js", 1)]


def test_require_syntax(repo):
    needed = "from __future__ import annotations"
    start(repo, {"src/b.py": OLD, "src/c.py": needed}, checker="require-syntax", pattern=needed)
    repo.write({"src/b.py": None, "src/moved.py": OLD.replace("'", '"'), "src/d.py": f"({needed!r})\n{needed}"})
    assert repo.write({"src/notes.txt": "", "src/e.go": "package a\n"}).check().verdict == ACCEPTED
    assert repo.write({"src/c.py": f"# {needed}"}).check().places() == [("src/c.py", None)]


@pytest.mark.parametrize(("name", "cause"), [("b.vue", "parse (.vue)"), ("b.sql", "(.sql)"), ("b.yml", "is yaml")])
def test_a_file_that_the_scope_names_and_the_rule_cannot_check_is_not_evaluated(repo, name, cause):
    start(repo, {f"src/{name}": "a\n"}, when_paths='["*.{py,vue,sql,yml}"]')
    assert repo.run("standards", "lint").warnings == ["language-not-covered"]
    assert repo.write({"src/b.py": "a\n"}).check().verdict == ACCEPTED
    ran = repo.write({f"src/{name}": "b\n"}).check()
    assert ran.verdict == UNCHECKED
    assert cause in ran.rule()["reason"]


def test_a_file_in_a_folder_of_the_scope_is_passed_over_and_a_component_is_listed(repo):
    ran = start(repo).write({"src/b.vue": "eval(a)", "src/b.sql": "eval(a)", "src/b": "eval(a)"}).check()
    assert ran.verdict == ACCEPTED
    assert ran.rule()["skipped"] == ["src/b.vue"]


def test_the_lint_warns_of_a_rule_that_is_valid_for_none_of_its_files(repo):
    assert start(repo, pattern="$A as any", language="ts").run("standards", "lint").warnings == ["language-not-covered"]


def test_a_language_lets_a_rule_read_a_named_file_with_no_known_ending(repo):
    start(repo, language="python", when_paths="[bin/deploy, '*.star', src]")
    repo.write(dict.fromkeys(("bin/deploy", "a.star", "src/b.js", "src/other"), "eval(a)\n"))
    assert repo.check().places() == [("a.star", 1), ("bin/deploy", 1)]


BROKEN = "def a(:\n    pass\n\n\ndef b():\n    pass\n"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("", "x = eval(a b c\n", UNCHECKED),
        ("", "x = = eval(\n  a ]\n", UNCHECKED),
        ("", BROKEN, ACCEPTED),
        (OLD, f"{OLD}\n\n{BROKEN}", ACCEPTED),
        ("", f"{BROKEN}\n# eval(a)\n", ACCEPTED),
        ("x = eval(a b c\n", "y = 1\n\nx = eval(a b c\n", ACCEPTED),
        ("x = eval(a b c\n", "x = eval(a b c\nx = eval(d e f\n", UNCHECKED),
        (BROKEN, f"{BROKEN}\neval(a)\n", BLOCKED),
    ],
)
def test_code_that_does_not_parse_matters_only_if_it_is_new_and_could_hold_a_match(repo, before, after, verdict):
    assert start(repo, {"src/b.py": before}).write({"src/b.py": after}).check().verdict == verdict


def test_findings_beside_code_that_does_not_parse_are_still_reported(repo):
    ran = start(repo).write({"src/b.py": "eval(a)\ny = 1\nz = 2\nx = eval(a b c\n"}).check()
    assert ran.verdict == UNCHECKED
    assert ran.places() == [("src/b.py", 1)]
    assert ran.rule()["reason"].startswith("src/b.py:4 does not parse")


@pytest.mark.parametrize(
    ("path", "filler", "cause"),
    [
        ("src/b.js", "a;\n" * 160_000, "300,000 words and signs"),
        ("src/b.js", " " * 2**22, "4 MiB"),
        ("src/b.js", "x = eval(1);" * 10_000, "on one line"),
        ("src/b.yml", "".join(" " * depth + "a:\n" for depth in range(300)), "120 columns"),
        ("src/b.kt", '"${' * 2000, "100 levels"),
    ],
    ids=["tokens", "bytes", "line", "indent", "strings"],
)
def test_a_file_past_a_limit_is_not_evaluated_if_it_could_hold_a_match(repo, path, filler, cause):
    pattern, code = ("eval($$$)", "eval(a)") if not path.endswith(".yml") else ("eval: $A", "eval: a")
    assert start(repo, pattern=pattern).write({path: filler.replace("eval", "fine")}).check().verdict == ACCEPTED
    ran = repo.write({path: f"{filler}\n{code}\n"}).check()
    assert ran.verdict == UNCHECKED
    assert cause in ran.rule()["reason"]


def python(repo, code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=repo.root, capture_output=True, text=True
    ).stdout


def test_many_files_give_the_same_answer_on_every_core_as_on_one(repo):
    files = {f"src/{number}.py": f"x{number} = {'eval' if number % 7 else 'int'}(a)\n" for number in range(700)}
    start(repo, files | {"src/broken.py": "eval(a b c\n", "src/wide.py": "eval(a)".encode("utf-16-le")})
    code = "import os, flightrules.cli as c; os.sched_getaffinity = lambda _: range({}); c.run()"
    one, three = (json.loads(python(repo, code.format(n), "check", "--all", "--format", "json")) for n in (1, 3))
    assert len(three["rules"][0]["findings"]) == 600
    assert one["rules"] == three["rules"]


def test_a_pack_with_no_rule_that_parses_does_not_load_the_parser(repo):
    code = "import sys, flightrules; flightrules.check(); print([m for m in sys.modules if 'ast_grep' in m])"
    assert python(repo.write({"src/b.py": "eval(a)"}), code) == "[]\n"


def test_a_finding_can_be_waived_and_another_cannot_ride_on_it(repo, tmp_path):
    key, line = make_key(tmp_path, "lead")
    start(repo, {"standards/approvers": line}, waivable="true").write({"src/b.py": "x = eval(\n  a)\n"})
    assert repo.run("standards", "waive", "--rule", "R-1", "--reason", "Trusted", "--key", key, "--yes").status == 0
    assert repo.check().rule()["disposition"] == "waived"
    assert repo.write({"src/b.py": "x = eval(\n  b)\n"}).check().verdict == BLOCKED
    repo.write({"src/b.py": "x = eval(\n  a)\n"}).land()
    assert repo.write({"src/b.py": "x = eval(a)\n"}).check().verdict == ACCEPTED


def test_it_works_in_scenarios_backtests_the_hook_plans_and_the_site(repo, tmp_path):
    body = "```python bad path=src/x.py\neval(a)\n```\n\n```python good path=src/x.py\n# eval(a)\n```\n"
    start(repo, body=body, unless="'eval(1)'")
    assert {one["verdict"] for one in repo.run("pack", "test", "--adopt").json["scenarios"]} == {"REFUSED", "PASSED"}
    repo.land().commit({"src/b.py": "eval(a)\n"}).commit({"src/b.py": "eval(a)\n# eval(b)\n"})
    assert repo.run("standards", "backtest", "--against", "HEAD", "--last", "2").rule()["blocked"] == 1
    event = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "src/b.py"}}
    assert "src/b.py:1 breaks R-1" in repo.text("agents", "hook", stdin=json.dumps(event)).out
    repo.run("standards", "site", tmp_path / "site")
    assert any("eval(1)" in page.read_text() for page in (tmp_path / "site").rglob("*.html"))
    assert repo.run("plan", "approve", tmp_path / "plan", "--touch", "src").rule()["unless"] == "eval(1)"
    repo.move_main({rule_path(): rule_text(checker="forbid-syntax", pattern="eval($$$)", body=body, revision=2)})
    assert repo.run("plan", "verify", tmp_path / "plan").verdict == refused("standards.drifted")


@pytest.mark.parametrize(
    ("pattern", "ending", "code"),
    [
        ("except Exception: pass", "py", "try:\n    a()\nexcept Exception:  # noqa\n    # Why.\n    pass\n"),
        ("if err != nil { return nil }", "go", "package a\nfunc f() {\nif err != nil {\n// é\nreturn nil\n}\n}\n"),
        ("$A as any", "ts", "b as /* c */ any"),
        ("eval($$$)", "js", "eval /* c */ (a)"),
        ("JSON.parse(JSON.stringify($A))", "ts", "JSON.parse(\n  // c\n  JSON.stringify(a))"),
        ("f(g($A))", "js", "f(\n  // c\n  g(a))"),
    ],
)
def test_a_comment_hides_no_match(repo, pattern, ending, code):
    assert start(repo, pattern=pattern).write({f"src/b.{ending}": code}).check().verdict == BLOCKED


@pytest.mark.parametrize(
    ("inside", "ending", "within", "outside"),
    [
        ("async def $F($$$): $$$", "py", "async def f[T](a: T):\n  bad()", "def f():\n  bad()"),
        ("def setup($$$): $$$", "py", "def setup() -> None:\n  bad()", "def setups():\n  bad()"),
        ("async fn $F($$$) { $$$ }", "rs", "pub async fn f<T>() where T: A { bad(); }", "fn f() { bad(); }"),
        ("function $F($$$) { $$$ }", "ts", "export function f<T>(a: T): T { bad() }", "bad()"),
        ("func $F($$$) { $$$ }", "go", "package a\nfunc (a A) f() error { bad() }", "package a\nvar a = bad()"),
        ("class Job { $$$ }", "java", "public class Job extends A { int a = bad(); }", "class B { int a = bad(); }"),
        ("for ($$$) { $$$ }", "js", "for (const a of b) { bad() }", "bad()"),
    ],
)
def test_inside_takes_a_construct_however_it_is_declared(repo, inside, ending, within, outside):
    start(repo, pattern="bad()", inside=f"'{inside}'").write({f"src/b.{ending}": within, f"src/c.{ending}": outside})
    assert [path for path, _ in repo.check().places()] == [f"src/b.{ending}"]


@pytest.mark.parametrize("text", ["Profiler & debugger tools", "Q&A: debugger & more", '<a href="?a&debugger=1" />'])
def test_an_ampersand_in_jsx_is_no_error(repo, text):
    assert start(repo, pattern="debugger").write({"src/b.tsx": f"a = <p>{text}</p>\n"}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("pattern", "ending", "before", "after"),
    [
        (
            "todo!($$$)",
            "rs",
            "fn f() { match a {\nA => 1,\nB | C => todo!(),\nD => 2 } }",
            ("todo!(),", "{\ntodo!()\n}"),
        ),
        ("$A.unwrap()", "rs", "fn f() { a.map(|b| g(b).unwrap()).c(); }", ("g(b).unwrap()", "{\ng(b).unwrap()\n}")),
        ("eval($$$)", "js", "a();\nget(/\\/user\\//, eval(req));\nb();", (" eval(req)", "\n  eval(req),\n")),
        ("if $A: $$$", "py", "a()\nif b and c:\n    d('e')\n", ("b and c", "(\n    b\n    and c\n)")),
        ("def $F($$$): $$$", "py", "def f(a, b):\n    c = 1\n", ("a, b):\n    c = 1", "\n    a, b\n):\n    d = 2")),
    ],
)
def test_what_a_formatter_adds_around_an_old_match_does_not_make_it_new(repo, pattern, ending, before, after):
    ran = start(repo, {f"src/b.{ending}": before}, pattern=pattern).edit(f"src/b.{ending}", *after).check()
    assert ran.verdict == ACCEPTED
    assert ran.rule()["oldFindings"] == 1


def test_the_hook_says_when_an_edit_cannot_be_checked(repo):
    assert "R-1 cannot be checked: src/b.py:1 does not parse" in after_edit(start(repo), "src/b.py", "x = eval(a b c")
