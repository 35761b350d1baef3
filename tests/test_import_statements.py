"""What is taken from one document."""

import time

import pytest
from markdown_it import MarkdownIt

from flightrules.authoring.asciidoc import extract_asciidoc
from flightrules.authoring.extract import extract
from flightrules.authoring.heading_scope import endings_named, narrowed
from flightrules.authoring.references import references_in

FENCE = "```py\nx\n```"


def texts(markdown):
    return [statement.text for statement in extract(markdown).statements]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Avoid globals.", ["Avoid globals."]),
        ("Build status", []),
        (f"Never build queries by hand:\n{FENCE}", ["Never build queries by hand"]),
        (f"**Use the helper here:**\n{FENCE}", ["**Use the helper here**"]),
        (f"- Use tabs\n## Prefer pathlib\n{FENCE}", ["Use tabs", "Prefer pathlib"]),
        (f"Run the server:\n{FENCE}", []),
        (f"Do this instead:\n{FENCE}", []),
        ("@docs/a.md\n\n- Run the tests", ["Run the tests"]),
        ("@docs/a.md\nRun the tests first.", ["Run the tests first."]),
        ("See @docs/a.md\n- Run the tests", ["Run the tests"]),
        ("We use tabs, not spaces.", ["We use tabs, not spaces."]),
        ("## Jobs\n- Queues are slow; keep the payload small", ["Queues are slow; keep the payload small"]),
        ("## Jobs\n- Every job needs a timeout", ["Every job needs a timeout"]),
        ("## Jobs\n- Queues are quite slow\n- `make jobs` - run the jobs", []),
        ("## Conventions\n### Jobs\n- One job to a file", ["One job to a file"]),
        ("## Shared state through the context\nKeep values immutable.", ["Keep values immutable."]),
        ("| Kind | Convention |\n|-|-|\n| Files | kebab-case |", ["Files: kebab-case"]),
        ("## Don't store it\nStored hosts:\n- May leak the map\n- Couple your code to it", []),
        ("## Jobs\nStoring routes:\n- Creates state that must be saved\n- Opens a window", []),
        ("## Jobs\nWhy not a cache:\n- It must be warmed\n- Never add one", ["Never add one"]),
        ("## Jobs\nThe rules are here:\n- **Testing**: `rules/testing.md`", []),
        (
            "- Never cast. (An error is fine.) Two safe ways:\n  - Use a field",
            ["Never cast. (An error is fine.)", "Two safe ways: Use a field"],
        ),
        ("Therefore:\n- Never sleep", ["Never sleep"]),
        ("**Therefore:** never sleep here.", ["never sleep here."]),
        ("Never use `a`. Exceptions: tests must use it.", ["Never use `a`. Exceptions: tests must use it."]),
        ("Never use `a`.\n\n**Exception**: use it in tests.", ["Never use `a`. **Exception**: use it in tests."]),
        ("- Never use `a`\n  - Exceptions: old tests", ["Never use `a`. Exceptions: old tests"]),
        ("- Never use `a`\n\nExceptions:\n- tests\n- tools", ["Never use `a`. Exceptions: tests; tools"]),
        ("Never use `a`. Exceptions:\n- tests\n- tools", ["Never use `a`. Exceptions: tests; tools"]),
        ("- Use tabs\n- Exceptions: never swallow them", ["Use tabs", "Exceptions: never swallow them"]),
        ("## 1. Context Coupling\n**Instead**: Push the data", ["Context Coupling: **Instead**: Push the data"]),
        ("Then squash the commits.", ["Then squash the commits."]),
        ("Then lint the package.", ["Then lint the package."]),
    ],
)
def test_what_is_a_rule(markdown, expected):
    assert texts(markdown) == expected


@pytest.mark.parametrize(
    ("item", "level"),
    [
        ("Fax is gone - do not add it", "must"),
        ("Audit tables **never** drop a partition", "must"),
        ("Prefer events; don\u2019t sleep", "must"),
        ("Prefer events, and never sleep", "must"),
        ("Avoid it, as it is not allowed", "must"),
        ("No `any` allowed", "must"),
        ("No `any`", "should"),
        ("No setup is required", "should"),
        ("Use tabs, not spaces", "should"),
        ("Remove code that is never called", "should"),
        ("Install it if you don't have it", "should"),
        ("You SHOULD page. Do not guess", "should"),
    ],
)
def test_the_level_comes_from_the_wording(item, level):
    assert extract(f"- {item}").statements[0].level == level


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("When you change | Also update", "`a.py` | b.md", "When you change `a.py`, also update `b.md`."),
        ("If you modify... | You must also", "`a` | Run `make`", "When you change `a`, also run `make`."),
        ("Don't | Do", "`var` | `let`", "Do not use `var`; use `let` instead."),
        ("Use instead | Why | Avoid", "`b` | Speed | `a`", "Do not use `a`; use `b` instead."),
        ("\u274c | \u2705", "Commit keys | Use the vault", "Do not commit keys; use the vault instead."),
        ("Avoid | Use instead", "`a` | -", "Do not use `a`."),
    ],
)
def test_a_table_gives_a_rule_for_each_row(header, row, expected):
    assert texts(f"|{header}|\n{'|-' * (header.count('|') + 1)}|\n|{row}|") == [expected]


@pytest.mark.parametrize(
    ("bad", "good"), [("Bad:", "**Good**"), ("\u274c", "\u2705"), ("Don't do this:", "Bad luck apart, this works:")]
)
def test_examples_keep_their_labels_and_lines(bad, good):
    (statement,) = extract(f"# T\n- Use tabs\n\n{bad}\n{FENCE}\n{good}\n{FENCE}\nThe end of it.").statements
    assert statement.context == [bad, FENCE, good, FENCE]
    assert statement.lines == range(2, 12)


@pytest.mark.parametrize(
    "example",
    [
        "```bad\nx\n```",
        "```py good path=a.py\nx\n```",
        "\u2705 ~~~ bad. Never sleep. Always wait.",
        "````\n```bad\nx\n```\n````",
        "\u2705 <pre> Never sleep. Always wait.\n````\n</pre>\n\n```bad\nx\n```\n````",
    ],
)
def test_no_example_becomes_a_scenario(example):
    for statement in extract(f"- Use tabs\n\n{example}").statements:
        fences = [token for token in MarkdownIt().parse("\n\n".join(statement.context)) if token.type == "fence"]
        assert not [fence for fence in fences if {"bad", "good"} & set(fence.info.split())]


def test_a_long_lead_in_is_cut_between_words():
    (text,) = texts(f"Never {'abcdefg ' * 60}:\n- Use tabs")
    assert text.endswith(" abcdefg…: Use tabs")


def test_every_part_that_is_passed_over_is_named():
    markdown = f"It is a shop.\n\n{FENCE}\n\n<!-- a -->\n\nParts:\n- `a`\n"
    assert [line for line, _, _ in extract(markdown).left_out] == [1, 3, 7, 9, 10]


@pytest.mark.parametrize("heading", ["Go to production", "Migrating from Java", "C. Testing", "Frontend", "Go live"])
def test_a_guess_gives_no_scope(heading):
    assert not endings_named(heading)


@pytest.mark.parametrize(
    ("own", "heading", "expected"),
    [
        ((), "2. Go code", ("**/*.go",)),
        (("web",), "Frontend (TypeScript)", ("web/**/*.{cts,mts,ts,tsx}",)),
        (("!a/gen", "a/**"), "Rust", ("!a/gen", "a/**/*.rs")),
        (("*.{go,py}", "*.ts"), "Python", ("*.py",)),
        (("*.ts",), "Python", ("*.ts",)),
    ],
)
def test_a_heading_narrows_the_files_scope(own, heading, expected):
    assert narrowed(own, endings_named(heading)) == expected


def test_a_headings_scope_lasts_for_its_section():
    markdown = "## Go\n### Errors\n- Use a\n### Commits\n- Use b\n## Other\n- Use c"
    assert [statement.endings for statement in extract(markdown).statements] == [("go",), (), ()]


def test_asciidoc_rules_are_the_headings_with_a_level():
    extraction = extract_asciidoc(
        "= URLs\n\nAlways read this.\n\n[#135]\n== {MUST} not use /api\n\nSee <<1, that>>.\n\n=== Example\n"
        "[source,bad]\n----\n== {MUST} be code\n----\n[#7]\n== {May} cache\n////\n== {MUST} hide\n////\n== Notes\nA."
    )
    first, second = extraction.statements
    assert (first.text, first.level, first.number) == ("MUST not use /api", "must", 135)
    assert first.context == ["See that.\n\n### Example\n\n```\n== {MUST} be code\n```"]
    assert first.lines == range(6, 15)
    assert (second.text, second.level, second.number) == ("MAY cache", "should", 7)
    assert [line for line, _, _ in extraction.left_out] == [1, 20, 17]


def test_other_asciidoc_is_read_as_prose():
    (statement,) = extract_asciidoc("= T\n:toc:\n\n* Never sleep\n").statements
    assert (statement.text, statement.line) == ("Never sleep", 4)


@pytest.mark.parametrize(
    "grow",
    [
        lambda n: f"## {'word ' * n}\n" + "- Use tabs\n" * n,
        lambda n: f"Never {'word ' * n}:\n" + "- Use tabs\n" * n,
        lambda n: f"|{'word ' * n}|b|\n|-|-|\n" + "|Never do it|b|\n" * n,
        lambda n: "Use the tabs. " * n,
    ],
)
def test_time_and_size_grow_in_proportion(grow):
    def cost(size):
        start = time.process_time()
        statements = extract(grow(size)).statements
        references_in(grow(size))
        return time.process_time() - start, sum(len("".join([s.text, s.section, *s.context])) for s in statements)

    small, large = cost(400), cost(3200)
    assert large[0] < 25 * small[0]
    assert large[1] < 9 * small[1]
