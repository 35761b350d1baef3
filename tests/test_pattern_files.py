"""An ast-grep rule file as a rule's `pattern-file`."""

import json
import subprocess
from itertools import pairwise

import pytest

from tests.support import ACCEPTED, BIN, BLOCKED, UNCHECKED, Repo, load, pack_files, refused, rule_path, rule_text

FILE = "standards/patterns/a.yml"
RULE = rule_text(checker="forbid-syntax", pattern_file="patterns/a.yml")
SIMPLE = "id: no-eval\nlanguage: python\nrule:\n  pattern: eval($$$)\n"
ELABORATE = """\
id: no-console
language: TypeScript
severity: warning
message: Do not call console.$METHOD with $$$ARGS
ignores: ["**/*.test.ts", {glob: "SRC/OLD/*", caseInsensitive: true}]
utils:
  in-handler:
    inside: {kind: catch_clause, stopBy: end}
rule:
  pattern: console.$METHOD($$$ARGS)
  not: {matches: in-handler}
constraints:
  METHOD: {regex: ^(log|on)$}
fix: logger.$METHOD($$$ARGS)
---
id: last-argument
language: python
files: [src/*.py]
rule:
  kind: integer
  regex: "1"
  nthChild: {position: 1, reverse: true}
  inside: {kind: argument_list}
---
id: switched-off
language: python
severity: off
rule: {kind: call}
"""
SCRIPT = "console.log(1, 2)\ntry {} catch { console.log(3) }\nconsole.warn(4); console\n  .on(5)\n"


def start(repo, text=SIMPLE, rule=RULE):
    return repo.start({rule_path(): rule, FILE: text})


def test_a_rule_file_gives_the_findings_that_ast_grep_does(repo):
    start(repo, ELABORATE).write(dict.fromkeys(("src/b.ts", "src/b.tsx", "src/b.test.ts", "src/old/c/b.ts"), SCRIPT))
    repo.write({"src/deep/b.py": "f(1, 10)\nf(1, 2)\n"})
    scan = subprocess.run([BIN / "ast-grep", "scan", "-r", FILE, "--json"], cwd=repo.root, capture_output=True)
    ends = [(end, key) for end in ("start", "end") for key in ("line", "column")]
    theirs = [
        (o["file"], o["ruleId"], *(o["range"][end][key] + 1 for end, key in ends)) for o in json.loads(scan.stdout)
    ]
    findings = repo.check().rule()["findings"]
    keys = ("path", "code", "line", "column", "endLine", "endColumn")
    assert [tuple(map(one.get, keys)) for one in findings] == sorted(theirs)
    assert len(theirs) == 3
    assert findings[0]["message"] == "Do not call console.log with 1, 2"


def test_a_relative_of_its_language_is_checked_if_the_scope_names_it(repo):
    rule = rule_text(checker="forbid-syntax", pattern_file="patterns/a.yml", when_paths='["*.{ts,tsx,go}"]')
    assert start(repo, ELABORATE, rule).write({"src/b.tsx": "console.log(1)"}).check().verdict == BLOCKED
    assert repo.write({"src/b.tsx": None, "src/b.go": "package a\n"}).check().verdict == UNCHECKED


def test_a_comment_cannot_suppress_a_finding(repo):
    start(repo).write({"src/b.py": "# ast-grep-ignore\n\neval(a)  # ast-grep-ignore\n"})
    assert repo.check().verdict == BLOCKED


def test_the_bases_file_judges_and_an_edit_to_it_is_a_change_of_the_rule(repo):
    start(repo).edit(FILE, "eval", "other")
    assert repo.lint().verdict == refused("revision-not-bumped")
    assert repo.run("standards", "bump").status == 0
    (change,) = repo.lint().json["changes"]
    assert change["weakening"]
    assert repo.check().verdict == ACCEPTED
    assert repo.write({"src/b.py": "eval(a)"}).check().verdict == BLOCKED


def test_an_edit_to_it_is_drift(repo, tmp_path):
    start(repo).run("plan", "approve", tmp_path / "plan", "--touch", "src")
    repo.commit({"src/b.py": ""}).move_main({FILE: SIMPLE.replace("eval", "exec")})
    assert "patternDigest" in repo.run("plan", "verify", tmp_path / "plan").problem("standards.drifted")["details"][0]


def test_its_content_is_in_the_digest_but_not_how_it_was_saved():
    def digest(text):
        return load({rule_path(): RULE, FILE: text}).require().digest

    assert digest(SIMPLE) == digest(SIMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert digest(SIMPLE) != digest(SIMPLE.replace("eval", "exec"))


def test_a_shared_pack_brings_its_file(repo, tmp_path):
    shared = Repo(tmp_path / "shared").commit(pack_files() | {rule_path(): RULE, FILE: SIMPLE})
    assert repo.run("pack", "add", shared.root, "--ref", "main", "--name", "org").status == 0
    assert repo.land().write({"src/b.py": "eval(a)"}).check().places("org.R-1") == [("src/b.py", 1)]


BOMB = "a: &a [x]\n" + "".join(f"{new}: &{new} [{f'*{old}, ' * 9}]\n" for old, new in pairwise("abcdefghijk"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "is missing"),
        (b"\xff", "not UTF-8"),
        ("rule: [", "is not YAML on line"),
        ("- a", "is not an ast-grep rule"),
        ("rule: {pattern: a}", "does not say its language"),
        (SIMPLE.replace("python", "vue"), "cannot parse"),
        (SIMPLE + "severity: off", "would check nothing"),
        (SIMPLE + "constraint: {}", "write `constraints`"),
        (SIMPLE + "files: [./src/**]", "write `src/**`"),
        (SIMPLE + "files: src", "not a list"),
        (SIMPLE.replace("pattern: eval($$$)", "kind: nothing"), "Kind `nothing` is invalid"),
        (SIMPLE.replace("pattern", "patern"), "unknown field `patern`"),
        (SIMPLE.replace("pattern: eval($$$)", "matches: elsewhere"), "copy it into the file's `utils`"),
        ("language: go\nrule: {pattern: 'fmt.Println($A)'}", "selector: call_expression"),
        (BOMB + SIMPLE, "over the limit"),
        ("[" * 5000, "is not YAML"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_work_is_refused(text, said):
    (problem,) = load({rule_path(): RULE, FILE: text}).problems
    assert said in f"{problem.message}; {problem.fix}"
    assert "backtrace" not in problem.message


def test_nobody_can_write_its_digest_or_a_pattern_beside_it():
    def problems(**fields):
        rule = rule_text(checker="forbid-syntax", pattern_file="patterns/a.yml", **fields)
        return [problem.code for problem in load({rule_path(): rule, FILE: SIMPLE}).problems]

    assert problems(pattern_digest="abc") == ["unknown-field"]
    assert problems(pattern="a()") == ["invalid-value"]
