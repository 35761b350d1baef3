"""A gate passes only on evidence, and what real tools print is read."""

import json

import pytest

from flightrules.checkers.gate import reading
from tests.support import ACCEPTED, BLOCKED, TOML, UNCHECKED

EDIT = {"src/app.py": "x = 1\ny = 2\n"}
SAYS = "cat said; exit $(cat status)"


def saying(repo, before, after, statuses=(1, 1), rule=None, change=EDIT, **options):
    """A tool that prints one thing on the base, and another on the change."""
    old = {"said": before + "\n", "status": f"{statuses[0] if before else 0}", "src/old.py": "x = 1\n"}
    repo.with_gate(
        SAYS.replace("said", "sa''id").replace("status", "st''atus"), old, rule, **{"output": "lines"} | options
    )
    return repo.commit(change | {"said": after + "\n", "status": f"{statuses[1]}"}).check()


def sarif(*results, **run):
    return json.dumps({"runs": [{"results": list(results)} | run]})


def at(uri, line=1, **artifact):
    return [{"physicalLocation": {"artifactLocation": {"uri": uri} | artifact, "region": {"startLine": line}}}]


@pytest.mark.parametrize(
    ("printed", "code"),
    [
        ("src/app.py:2 error MD040/fenced-code-language No language", "MD040"),
        ("src/app.py:2:6 error MD009/no-trailing-spaces Spaces", "MD009"),
        ("src/app.py(2,5): error TS2322: Wrong type.", "TS2322"),
        ('src/app.py\n  src/app.py:2:8 - warning: "os" is not accessed (reportUnusedImport)', "reportUnusedImport"),
        ("src/app.py:2:1: [error] duplication of key (key-duplicates)", "key-duplicates"),
        ("src/app.py:2: \x1b[31merror:\x1b(B\x1b[m Bad  \x1b[33m[assignment]\x1b(B\x1b[m", "assignment"),
        ('src/app.py:2: error: Bad (has type "str",\nnot "int")  [assignment]\n    y = 2', "assignment"),
        ("src/app.py:2:0: W0611: Unused import os (unused-import)", "W0611"),
        ("src/app.py:2:1: note: Double quote this [SC2086]", "SC2086"),
        ("error[E0308]: mismatched types\n --> src/app.py:2:5\n  |\n2 | y = 2", "E0308"),
    ],
)
def test_lines_are_read_as_real_tools_print_them(repo, printed, code):
    ran = saying(repo, "", printed, rule={"codes": f"[{code}]"})
    assert (ran.verdict, ran.places(), ran.rule()["findings"][0]["code"]) == (BLOCKED, [("src/app.py", 2)], code)


OLD = "src/old.py:1: E1 old"


@pytest.mark.parametrize(
    ("after", "status", "reason"),
    [
        (f"{OLD}\nIn src/app.py line 2: bad", 1, "`In src/app.py line 2: bad`"),
        (f"{OLD}\nsrc/app.py\n  2:1  error  bad  no-eval", 1, "is not a finding: `src/app.py`"),
        (f"{OLD}\nFound 1 error in 1 file (errors prevented further checking)", 1, "stopped part of the way"),
        (f"{OLD}\nsrc/app.py:2:7: E0001: Parsing failed", 1, "could not read src/app.py:2"),
        (f"{OLD}\nsrc/old.py(1,1): error TS1005: ';' expected.", 1, "stopped part of the way"),
        (f"{OLD}\nsrc/app.py:2: error: its code is lost", 1, "no rule's `codes` claims"),
        (OLD, 2, "exited with 2, and with 1 before it"),
    ],
)
def test_an_old_finding_does_not_vouch_for_the_rest_of_a_run(repo, after, status, reason):
    ran = saying(repo, OLD, after, (1, status), {"codes": "[E1]"}, ignoreCodes=["*"])
    assert (ran.verdict, reason in ran.rule()["reason"]) == (UNCHECKED, True)


@pytest.mark.parametrize(
    ("before", "after", "statuses"),
    [
        (f"{OLD}\nRead src/old.py in 3 ms", f"{OLD}\nRead src/old.py in 41 ms", (1, 1)),
        (f"{OLD}\nsrc/app.py:1: W2 mended", OLD, (20, 16)),
        (OLD, f"{OLD}\nsrc/app.py:2: I1 ignored", (16, 20)),
        (OLD, f"{OLD}\nsrc/app.py:2: note: See the manual", (1, 1)),
        ("", "src/app.py:2: note: Untyped functions are not checked  [annotation-unchecked]", (0, 0)),
        ("", "/usr/lib/plugin.py:2: UserWarning: deprecated\n  warn()", (0, 0)),
        ("src/old.py:1: E999 old syntax", "src/old.py:1: E999 old syntax", (1, 1)),
    ],
)
def test_what_is_no_new_finding_refuses_nothing(repo, before, after, statuses):
    assert saying(repo, before, after, statuses, ignoreCodes=["I1"]).verdict == ACCEPTED


def test_a_tool_that_stops_in_a_dependency_has_checked_nothing(repo):
    repo.write({".gitignore": "node_modules\n", "node_modules/a.d.ts": ""})
    said = "node_modules/a.d.ts(1,1): error TS1005: ';' expected."
    assert saying(repo, said, said, borrow=["node_modules"]).verdict == UNCHECKED


def test_a_line_of_code_cannot_pose_as_a_note(repo):
    repo.with_gate("! git grep -n eval -- src", {"src/old.py": "eval\n"}, output="lines")
    assert repo.commit({"src/app.py": " note: eval(x)\n"}).check().verdict == BLOCKED


@pytest.mark.parametrize(
    "command", ["no-such 2>&1 | tee /dev/null", "echo linting; ! no-such", "bash -c no-such; true"]
)
def test_a_missing_tool_is_noticed_whatever_the_exit(repo, command):
    ran = repo.with_gate(command).commit(EDIT).check()
    assert (ran.verdict, "no-such" in ran.rule()["reason"]) == (UNCHECKED, True)


def test_too_many_findings_are_refused_while_they_are_read(repo, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FINDINGS", 3)
    ran = saying(repo, "", "src/app.py:1: a\n" * 4 + "src/nowhere.py:1: never reached")
    assert (ran.verdict, "findings; narrow" in ran.rule()["reason"]) == (UNCHECKED, True)


def test_a_sarif_result_with_no_location_is_a_finding_like_any_other(repo):
    about = {"ruleId": "Y", "message": {"text": "about the project"}, "locations": []}
    assert saying(repo, sarif(about), sarif(about), output="sarif").verdict == ACCEPTED
    ran = repo.commit({"said": sarif(about, about | {"ruleId": "Z"})}).check()
    assert (ran.verdict, ran.places()) == (BLOCKED, [(TOML, None)])


def test_sarif_base_uris_are_followed_to_the_end(repo):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "./"}}
    result = {"ruleId": "Y", "message": {"text": "no"}, "locations": at("app.py", 2, uriBaseId="SRC")}
    ran = saying(repo, sarif(), sarif(result, originalUriBaseIds=bases), (0, 1), output="sarif")
    assert ran.places() == [("src/app.py", 2)]


@pytest.mark.parametrize(("places", "reason"), [(at("src/app.py"), "could not read src/app.py"), ([], "stopped")])
def test_an_error_that_sarif_notifies_is_not_a_pass(repo, places, reason):
    notices = [{"level": "error", "message": {"text": "cannot parse"}, "locations": places}]
    after = sarif(invocations=[{"executionSuccessful": True, "toolExecutionNotifications": notices}])
    ran = saying(repo, sarif(), after, (0, 0), output="sarif")
    assert (ran.verdict, reason in ran.rule()["reason"]) == (UNCHECKED, True)


def eslint(**message):
    return json.dumps([{"filePath": "src/app.py", "messages": [{"line": 2, "message": "no", "severity": 1} | message]}])


@pytest.mark.parametrize(
    ("said", "rule", "verdict"),
    [
        (eslint(ruleId="no-console"), {}, ACCEPTED),
        (eslint(ruleId="no-console"), {"codes": "[no-console]"}, BLOCKED),
        (eslint(message="File ignored because no matching configuration was supplied."), {}, UNCHECKED),
    ],
)
def test_an_eslint_warning_counts_only_if_a_rule_names_it(repo, said, rule, verdict):
    assert saying(repo, "[]", said, (0, 0), rule, output="eslint-json").verdict == verdict


@pytest.mark.parametrize(("prefix", "options", "verdict"), [("cd web; ", {}, UNCHECKED), ("", {"dir": "web"}, BLOCKED)])
def test_a_tool_in_a_subfolder_is_not_taken_to_mean_the_roots_file(repo, prefix, options, verdict):
    files = {"web/src/app.py": "x = 1\n"}
    repo.with_gate(f"{prefix}! grep -rn eval src", files, {"when_paths": "[web]"}, output="lines", **options)
    assert repo.commit({"web/src/app.py": "eval(x)\n"}).check().verdict == verdict


def test_a_file_that_the_tool_reaches_by_an_import_keeps_its_old_findings(repo):
    script = '#!/bin/sh\n! grep -Hn eval "$@" $(sed -n "s/^import //p" "$@")\n'
    files = {"standards/checks/lint": script, "src/old.py": "eval(x)\n"}
    repo.with_gate("standards/checks/lint", files, output="lines", passFiles=True)
    assert repo.commit({"src/app.py": "import src/old.py\n"}).check().verdict == ACCEPTED


def test_a_link_that_leads_nowhere_is_not_handed_to_a_tool(repo):
    repo.with_gate("cat", passFiles=True)
    (repo.root / "src/built.py").symlink_to("nowhere.py")
    assert repo.commit().check().verdict == ACCEPTED
