"""Which files are read, and where their rules apply."""

import pytest

from flightrules.pack.corpus import MAX_FILE_BYTES

ITEM = "- Use tabs for indentation\n"


def imported(repo, path="."):
    return repo.run("standards", "import", path, "--dry-run").json


@pytest.mark.parametrize(
    ("path", "header", "scope", "classes"),
    [
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: *.ts", [], []),
        (".windsurf/rules/a.md", "trigger: manual", [], ["on-request"]),
        (".windsurf/rules/a.md", "trigger: model_decision", [], ["on-request"]),
        (".windsurf/rules/a.md", "trigger: glob\nglobs:", [], ["on-request"]),
        ("web/.windsurf/rules/a.md", "trigger: glob\nglobs: *.ts", ["web/**/*.ts"], []),
        (".kiro/steering/a.md", 'inclusion: fileMatch\nfileMatchPattern: ["a/*", "b/*"]', ["a/*", "b/*"], []),
        (".kiro/steering/a.md", "inclusion: manual", [], ["on-request"]),
        (".kiro/steering/a.md", "inclusion: auto", [], ["on-request"]),
        (".clinerules/a.txt", 'paths: ["api/**"]', ["api/**"], []),
        (".cline/rules/a.md", "a: b", [], []),
        (".clinerules", "a: b", [], []),
        (".windsurfrules", "a: b", [], []),
        ("api/GEMINI.md", "a: b", ["api"], []),
    ],
)
def test_each_tools_activation_is_kept(repo, path, header, scope, classes):
    (rule,) = imported(repo.write({path: f"---\n{header}\n---\n{ITEM}", "other.md": "- Use spaces"}))["rules"]
    assert rule["whenPaths"] == scope
    assert rule["taskClasses"] == classes


@pytest.mark.parametrize(
    ("path", "header"), [(".clinerules/a.md", "paths: []"), (".kiro/steering/a.md", "inclusion: x")]
)
def test_a_rule_that_is_off_or_has_an_unknown_mode_is_named(repo, path, header):
    result = imported(repo.write({path: f"---\n{header}\n---\n@../b.md\n{ITEM}", "b.md": ITEM, "CLAUDE.md": ""}))
    assert result["rules"] == []
    assert path in [item["file"] for item in result["leftOut"]]


def test_references_are_followed_with_the_referrers_scope(repo):
    files = {
        "a/CLAUDE.md": "@../docs/x.md\n\n`@../docs/no.md`, @someone and @types/node",
        "b/GEMINI.md": "See @docs/x.md.",
        "docs/x.md": "#[[file:docs/y.md]]",
        "docs/y.md": f"@x.md\n## Go\n{ITEM}",
        "docs/no.md": "- Use spaces",
    }
    (rule,) = imported(repo.write(files))["rules"]
    assert rule["whenPaths"] == ["a/**/*.go", "b/**/*.go"]
    assert rule["origin"] == "docs/y.md:3"


@pytest.mark.parametrize("target", ["gone.md", "../outside.md", "~/mine.md", "a.json", "private.md", "link.md"])
def test_a_reference_that_is_not_followed_is_named(repo, target):
    repo.write({"CLAUDE.md": f"@{target}", "a.json": ITEM, "private.md": ITEM, ".gitignore": "private.md"})
    (repo.root.parent / "outside.md").write_text(ITEM)
    (repo.root / "link.md").symlink_to("../outside.md")
    result = imported(repo, "CLAUDE.md")
    assert result["rules"] == []
    assert f"CLAUDE.md:1: did not follow {target}" in result["notes"][0]


def test_references_stop_five_deep(repo):
    files = {f"{n}.md": f"@{n + 1}.md\n- Use rule {n}" for n in range(1, 8)}
    result = imported(repo.write({"CLAUDE.md": "@1.md", **files}), "CLAUDE.md")
    assert len(result["rules"]) == 5
    assert result["notes"] == ["5.md:1: did not follow 6.md: it is more than 5 references deep"]


def test_linked_agent_files_are_read_once_or_named(repo):
    repo.write({"CLAUDE.md": ITEM, "shared/a.md": "- Use spaces"})
    for link, target in {"AGENTS.md": "CLAUDE.md", "GEMINI.md": "gone", ".clinerules": "shared"}.items():
        (repo.root / link).symlink_to(target)
    result = imported(repo)
    assert [rule["origin"] for rule in result["rules"]] == ["CLAUDE.md:1"]
    for name in ("AGENTS.md", "GEMINI.md", ".clinerules", "shared/a.md"):
        assert name in " ".join(result["notes"])


@pytest.mark.parametrize("content", [b"x" * (MAX_FILE_BYTES + 1), b"\xff", b"\0"], ids=["large", "not-utf8", "binary"])
@pytest.mark.parametrize("path", ["AGENTS.md", "."])
def test_the_only_source_must_be_readable(repo, content, path):
    assert repo.write({"AGENTS.md": content}).run("standards", "import", path).verdict[0] == 2


def test_a_folder_of_asciidoc_gives_only_its_marked_rules(repo):
    files = {"g/a.adoc": "[#1]\n== {MUST} page\n\nstatus: deprecated", "g/intro.adoc": "* Always read this"}
    result = imported(repo.write(files), "g")
    assert [rule["statement"] for rule in result["rules"]] == ["MUST page"]
    assert "g/intro.adoc" in result["notes"][0]


def test_a_heading_or_a_referrer_does_not_change_a_mark(repo):
    repo.write({"style.md": ITEM}).run("standards", "import", "style.md")
    rule = next(repo.root.glob("standards/rfcs/style/rules/*"))
    rule.write_text(rule.read_text().replace("Use tabs", "Reworded"))
    assert imported(repo.write({"style.md": f"## Go\n{ITEM}", "a/CLAUDE.md": "@../style.md"}))["rules"] == []
