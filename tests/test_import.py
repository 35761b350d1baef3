import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightrules.authoring.extract import extract
from tests.support import ACCEPTED, RFC_PATH, Repo, pack_files, rfc_text, undecided

ITEM = "- Use tabs for indentation\n"


def run_import(repo, *arguments):
    ran = repo.run("standards", "import", *arguments)
    assert repo.lint().verdict == ACCEPTED
    return ran


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (
            "- Never log secrets\n* Prefer small functions\n\n1. You MUST test it",
            [("must", "Never log secrets"), ("should", "Prefer small functions"), ("must", "You MUST test it")],
        ),
        ("- [ ] \u2705 Keep lines\n  short", [("should", "Keep lines short")]),
        (
            "## Must\n- Sign each commit\n## Should\n- Write docs first",
            [("must", "Sign each commit"), ("should", "Write docs first")],
        ),
        (
            "## Don'ts\n- Use global state\n- Do not sleep",
            [("should", "Don'ts: Use global state"), ("must", "Do not sleep")],
        ),
        ("Never use:\n- `eval`\n- `exec`", [("must", "Never use: `eval`; `exec`")]),
        ("- **Errors**:\n  - Wrap them with context", [("should", "Errors: Wrap them with context")]),
        ("## Naming\n- Constants are UPPER_CASE", [("should", "Constants are UPPER_CASE")]),
        ("## Tech stack\n- React with TypeScript\n## Rules\n- [Docs](http://a)\n- Is it fast?", []),
        ("```md\n- Never do this\n```\n\n    - Always do that\n\n<!--\n- Use hidden text\n-->", []),
        ("", []),
        (
            "You must never, under any circumstances:\n- Delete the database",
            [("must", "You must never, under any circumstances: Delete the database")],
        ),
        (
            "## Common mistakes\n### Other\n- Store keys with no cipher",
            [("should", "Common mistakes: Store keys with no cipher")],
        ),
        ("- Never:\n  - For speed:\n    - Disable TLS", [("must", "Never: For speed: Disable TLS")]),
        (
            "## Pitfalls\n- \u274c Use sleep\n- \u2705 Use events",
            [("should", "Avoid: Use sleep"), ("should", "Instead: Use events")],
        ),
        (
            "- Use tabs\n## RULE 1: Never rebase a shared branch",
            [("should", "Use tabs"), ("must", "Never rebase a shared branch")],
        ),
        ("| Rule | Why |\n|---|---|\n| Never commit secrets | Leaks |\n| a | b |", [("must", "Never commit secrets")]),
        ("- Every <img> must have alt text", [("must", "Every <img> must have alt text")]),
        (
            "Run tests before pushing\n\n- Use rebase here",
            [("should", "Run tests before pushing"), ("should", "Use rebase here")],
        ),
        (
            "## Sicherheit\n- Eingaben m\u00fcssen gepr\u00fcft werden\n- \u7981\u6b62\u786c\u7f16\u7801",
            [("should", "Eingaben m\u00fcssen gepr\u00fcft werden"), ("should", "\u7981\u6b62\u786c\u7f16\u7801")],
        ),
        ("## Leaks\n- Timers whose stop is never called", []),
        ("<rules>\n- Use named exports\n</rules>", [("should", "Use named exports")]),
        (
            '<a name="x">:white_check_mark:</a> **DO** return 404. It helps.\n\n**YOU MAY** cache it.',
            [("must", "**DO** return 404. It helps.")],
        ),
        (
            "# 7. Use PostgreSQL for storage\n\n## Context\n\nWe have data.\n\n## Decision\n\n"
            "That took long. Services must not share tables.",
            [("should", "Use PostgreSQL for storage"), ("must", "Services must not share tables.")],
        ),
    ],
)
def test_what_becomes_a_statement(markdown, expected):
    assert [(found.level, found.text) for found in extract(markdown).statements] == expected


@pytest.mark.parametrize(
    ("path", "header", "scope", "classes"),
    [
        (".cursor/rules/a.mdc", "globs: **/*.{ts,tsx}, docs/**", ["**/*.{ts,tsx}", "docs/**"], []),
        (".cursor/rules/a.mdc", 'globs: ["*.py", "app/[id]/**"]\nalwaysApply: false', ["*.py", "app/[id]/**"], []),
        (".cursor/rules/a.mdc", "globs: *.py\nalwaysApply: true", [], []),
        (".cursor/rules/a.mdc", "description: On request: yes\nglobs:", [], ["on-request"]),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", ["web/**/*.ts"], []),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.cs, **.vb'", ["**/*.cs", "**/*.vb"], []),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', [], []),
        (".claude/rules/a.md", 'paths:\n  - "src/**" # code\n  - lib/*.go', ["lib/*.go", "src/**"], []),
        (".claude/rules/a.md", "globs: src/**", ["src/**"], []),
        ("api/AGENTS.md", None, ["api"], []),
        ("CLAUDE.md", None, [], []),
    ],
)
def test_each_tools_scope_is_kept(repo, path, header, scope, classes):
    text = "\ufeff" + (f"---\n{header}\n---\n" if header else "") + ITEM
    (rule,) = run_import(repo.write({path: text.replace("\n", "\r\n").replace(" ", "\u00a0")}), ".").json["rules"]
    assert (rule["whenPaths"], rule["taskClasses"], rule["origin"]) == (scope, classes, f"{path}:{text.count(chr(10))}")


def test_a_rule_is_a_draft_with_its_example_and_origin(repo):
    ran = run_import(
        repo.write({"docs/style.md": f"# Style: Go\n## Layout\n{ITEM}\n```go\n\tx\n```\n"}), "docs/style.md"
    )
    assert ran.json["rfcs"] == [{"id": "RFC-002", "title": "Style: Go"}]
    rule = repo.run("standards", "manifest").rule("STYLE-001")
    assert (rule["effectiveStatus"], rule["checker"]) == ("draft", "none")
    assert '```go\n\tx\n```\n\nImported from `docs/style.md:3`, under "Layout".' in repo.read(rule["file"])


def test_repeats_are_merged_and_a_second_run_adds_nothing(repo):
    repo.write(
        {
            "a/AGENTS.md": ITEM + "- Code must not call eval\n",
            "src/AGENTS.md": "- use **tabs** for indentation.\n- Code must not call eval",
        }
    )
    first = run_import(repo, ".").json
    assert ([rule["whenPaths"] for rule in first["rules"]], first["merged"], first["known"]) == (
        [["a", "src"], ["a"]],
        1,
        1,
    )
    before = repo.edit("standards/rfcs/agents/rules/AGENTS-001.md", "Use tabs for", "Reworded").snapshot()
    assert (run_import(repo, ".").json["rules"], repo.snapshot()) == ([], before)


def test_a_new_statement_never_arrives_in_force(repo):
    run_import(repo.write({"AGENTS.md": ITEM}), "AGENTS.md")
    assert run_import(repo.write({"AGENTS.md": ITEM + "- Use two\n"}), "AGENTS.md").json["rfcs"] == []
    repo.run("standards", "promote", "RFC-002")
    assert run_import(repo.write({"AGENTS.md": "- Use three\n"}), "AGENTS.md").json["rules"][0]["rfc"] == "RFC-003"


def test_a_dry_run_writes_nothing_and_says_what_is_left_out(repo):
    files = {"AGENTS.md": ITEM + "- Why not?\n", "a.mdc": "---\nglobs: ../x\n---\n" + ITEM, "b.mdc": b"\xff"}
    before = repo.write(files).snapshot()
    ran = repo.run("standards", "import", ".", "--dry-run")
    assert (len(ran.json["rules"]), ran.warnings, repo.snapshot()) == (1, ["invalid-value", "not-utf8"], before)
    assert ran.json["leftOut"][0] == {"file": "AGENTS.md", "line": 2, "reason": "a question", "text": "Why not?"}
    assert repo.run("standards", "import", "nowhere").verdict == undecided("unreadable")


def test_our_own_exports_are_skipped_and_a_title_survives_the_round_trip(repo):
    title = "Errors: C# & <b> \\ more"
    repo.write({RFC_PATH: rfc_text(title=title), "AGENTS.md": ITEM}).run("agents", "export")
    assert [rule["statement"] for rule in run_import(repo, ".").json["rules"]] == ["Use tabs for indentation"]
    (exported,) = repo.root.glob(".claude/rules/*")
    repo.write({"copy.mdc": exported.read_text().replace("Written by", "")})
    assert run_import(repo, "copy.mdc").json["rfcs"][0]["title"] == title


pieces = st.sampled_from(
    [
        "- ",
        "\n",
        "\n\n",
        "  ",
        "# ",
        "Use ",
        "never ",
        ": ",
        " #",
        "`",
        "```",
        '"',
        "\\",
        "---",
        "> ",
        "<a>",
        "**",
        "\t",
        "\u202e",
    ]
)


@settings(max_examples=60)
@given(st.lists(pieces | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=3), max_size=30).map("".join))
def test_whatever_is_imported_lints(tmp_path_factory, text):
    repo = Repo(tmp_path_factory.mktemp("repo")).start(pack_files()).write({"AGENTS.md": f"# {text}\n- Use {text}"})
    assert run_import(repo, "AGENTS.md").verdict == ACCEPTED


def test_a_folder_of_records_is_read_but_for_what_is_not_guidance(repo):
    files = {
        "README.md": "- Use this index",
        "license-policy.md": ITEM,
        "1.md": "## Status\n\nSuperseded by 2\n\n- Use spaces only",
    }
    ran = run_import(repo.write({f"adr/{name}": text for name, text in files.items()}), "adr").json
    assert ([rule["origin"] for rule in ran["rules"]], ran["leftOut"][0]["file"], "README.md" in ran["notes"][0]) == (
        ["adr/license-policy.md:1"],
        "adr/1.md",
        True,
    )
