import pytest

from tests.support import RFC_PATH, load, rfc_text, rule_path, rule_text

CLEAN = rule_text()
STAGES = "stages: [implementation, merge]"
STATEMENT = "statement: Code must not call eval."


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n \n" + CLEAN.replace("---\n", "---  \n"),
        CLEAN.removesuffix("\nWhy.\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", ":\u00a0"),
        CLEAN.replace("level: must", "Level : MUST  # strong"),
        CLEAN.replace("level: must", "# agreed\n\n  # twice\nlevel: 'must'"),
        CLEAN.replace(STAGES, "stages:\n- merge\n- implementation # first"),
        CLEAN.replace(STAGES, "stages: # when\n  - \"merge\"\n  # and\n  - 'implementation'"),
        CLEAN.replace(STAGES, "stages:\n  [\n    merge, # last\n    implementation,\n  ]"),
        CLEAN.replace(STAGES, "stages: [merge,\n  implementation\n]  # both"),
        CLEAN.replace(STAGES, "stages: merge, implementation"),
        CLEAN.replace(STATEMENT, "statement: >-\n  Code must\n  not call eval."),
        CLEAN.replace(STATEMENT, "statement: |\n  Code must not call eval.\n"),
        CLEAN.replace(STATEMENT, "statement:\n  Code must not\n  call eval."),
        CLEAN.replace(STATEMENT, 'statement: "Code must\n  not call eval."'),
        CLEAN.replace("[src]", "./src//"),
        CLEAN.replace("domains: []", "domains:\ntask-classes:\nwaivable: No"),
        CLEAN.replace(r"\beval\(", r"'\beval\('"),
        CLEAN.replace(r"\beval\(", r'"\\beval\\(" # why'),
        CLEAN + "\n---\nid: other\n---\n",
    ],
)
def test_a_rule_as_people_save_it_has_the_clean_digest(text):
    assert load({rule_path(): text}).require().digest == load().pack.digest


@pytest.mark.parametrize(
    ("field", "written", "value"),
    [
        ("id", "1.10", "1.10"),
        ("id", "0010", "0010"),
        ("statement", "`eval` is banned: use a parser", "`eval` is banned: use a parser"),
        ("statement", r'"Say \"no\" to C:\\temp # always"', r'Say "no" to C:\temp # always'),
        ("statement", "'It''s so'", "It's so"),
        ("statement", "C# and F# are fine", "C# and F# are fine"),
        ("pattern", r"[a-z]+ #\d", r"[a-z]+ #\d"),
        ("pattern", '"use strict";', '"use strict";'),
        ("when_paths", "[**/*.py, !src/gen]", ("!src/gen", "**/*.py")),
        ("when_paths", "**/*.{ts,tsx}, docs", ("**/*.{ts,tsx}", "docs")),
        ("when_paths", '\n  - app/[id]/**\n  - "a, b"', ("a, b", "app/[id]/**")),
        ("domains", '[b, "a, z", 10, 9]', ("10", "9", "a, z", "b")),
    ],
)
def test_values_are_text_as_typed(field, written, value):
    (rule,) = load({rule_path(): rule_text(**{field: written})}).require().rules.values()
    assert getattr(rule, field) == value


def test_rfc_values_are_text_as_typed():
    text = rfc_text(title="a---b", owner="no", effective_at="2026-09-01 02:00:00.75+0200", body="a\n---\nb\n")
    rfc = load({RFC_PATH: text}).require().rfcs["RFC-1"]
    assert (rfc.title, rfc.owner, rfc.effective_at) == ("a---b", "no", "2026-09-01T00:00:00Z")


def test_agent_judgment_may_be_spelt_either_way():
    assert load({rule_path(): rule_text(checker="Agent-Judgment")}).require().rules["R-1"].checker == "agent-judgement"


@pytest.mark.parametrize(
    ("fields", "code", "field", "hint"),
    [
        ({"statement": "Fix PR #12 first"}, "invalid-value", "statement", "double quotes"),
        ({"statement": "Fix PR\n  #12 first"}, "invalid-value", "statement", "double quotes"),
        ({"statement": "&anchor text"}, "invalid-value", "statement", "anchor"),
        ({"statement": "!!str text"}, "invalid-value", "statement", "tag"),
        ({"statement": "\n  a: b"}, "invalid-value", "statement", "nested map"),
        ({"statement": '"a" b'}, "invalid-value", "statement", "quote"),
        ({"statement": "a\u202eb"}, "invalid-value", "statement", "U+202E"),
        ({"statement": "a\x1b[2Jb"}, "invalid-value", "statement", "U+001B"),
        ({"statement": ""}, "invalid-value", "statement", "blank"),
        ({"statement": "Text\n  waivable: true"}, "bad-frontmatter", "waivable", "indented"),
        ({"when_paths": "[*.{ts,tsx}]"}, "invalid-value", "when-paths", "double quotes"),
        ({"when_paths": "[src, docs"}, "invalid-value", "when-paths", "never closed"),
        ({"when_paths": "[src\n  docs]"}, "invalid-value", "when-paths", "comma"),
        ({"when_paths": "[!docs]"}, "invalid-value", "when-paths", "subtracts"),
        ({"when_paths": "[.]"}, "invalid-value", "when-paths", "names no path"),
        ({"when_paths": "[/src]"}, "invalid-value", "when-paths", "absolute"),
        ({"when_paths": "[../x]"}, "invalid-value", "when-paths", ".."),
        ({"when_paths": r"[src\lib]"}, "invalid-value", "when-paths", "backslash"),
        ({"when_paths": "[\u201csrc\u201d]"}, "invalid-value", "when-paths", "typographic"),
        ({"when_paths": '"{1..99999}"'}, "invalid-value", "when-paths", "alternatives"),
        ({"when_paths": "*a" * 20}, "invalid-value", "when-paths", "wildcards"),
        ({"stages": "[]"}, "invalid-value", "stages", "at least one"),
        ({"stages": "[merg]"}, "invalid-value", "stages", "did you mean `merge`"),
        ({"revision": "0"}, "invalid-value", "revision", "from 1"),
        ({"id": "a b"}, "invalid-value", "id", "ASCII"),
        ({"when_path": "[src]"}, "unknown-field", "when-path", "did you mean `when-paths`"),
        ({"pattern": "(?<=a)b"}, "invalid-value", "pattern", "RE2"),
        ({"pattern": r'"\beval"'}, "invalid-value", "pattern", "single quotes"),
        ({"checker": "none", "level": "should", "pattern": "x"}, "invalid-value", "pattern", "does nothing"),
        ({"codes": "[E1]"}, "invalid-value", "codes", "does nothing"),
        ({"checker": "none"}, "invalid-value", "checker", "enforced MUST"),
        ({"checker": "gate:nope"}, "unknown-gate", "checker", "nope"),
        ({"rfc": "RFC-404"}, "unknown-rfc", "rfc", "RFC-404"),
    ],
)
def test_a_bad_value_is_placed_and_explained(fields, code, field, hint):
    text = rule_text(**fields)
    (problem,) = load({rule_path(): text}).problems
    assert (problem.code, problem.file, problem.field) == (code, rule_path(), field)
    assert text.split("\n")[problem.line - 1].strip().startswith(f"{field}:")
    assert hint in str(problem)


@pytest.mark.parametrize("written", ["2026-02-30", "01/09/2026", "2026-09-01T10:00:00", "0001-01-01T00:00:00+05:00"])
def test_an_unclear_or_impossible_date_is_refused(written):
    (problem,) = load({RFC_PATH: rfc_text(effective_at=written)}).problems
    assert (problem.file, problem.line, problem.field) == (RFC_PATH, 6, "effective-at")


def test_a_repeated_key_names_both_lines():
    (problem,) = load({rule_path(): CLEAN.replace("domains", "Status: retired\ndomains")}).problems
    assert (problem.code, problem.message) == ("duplicate-field", "`status` is set on line 6 and again on line 8")


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (CLEAN.encode("utf-16"), "not-utf8"),
        (CLEAN.encode("utf-16-le"), "not-utf8"),
        (CLEAN.replace("Why", "Caf\xe9").encode("latin-1"), "not-utf8"),
        (CLEAN.replace("level", "<<<<<<< HEAD\nlevel"), "conflict-marker"),
        ("<<<<<<< HEAD\n" + CLEAN, "conflict-marker"),
        ("---\nid: X\n", "bad-frontmatter"),
        ("", "bad-frontmatter"),
        (rule_text(stages=None), "missing-field"),
        (rule_text(checker=None), "missing-field"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(data, code):
    assert [(problem.code, problem.file) for problem in load({rule_path(): data}).problems] == [(code, rule_path())]


def test_every_problem_comes_in_one_run_with_what_did_load():
    loaded = load({rule_path("A"): rule_text("A", level="may", revision="x"), rule_path("B"): "no"})
    assert [(p.file, p.field) for p in loaded.problems] == [
        (rule_path("A"), "revision"),
        (rule_path("A"), "level"),
        (rule_path("B"), None),
    ]
    assert list(loaded.pack.rules) == ["R-1"]
