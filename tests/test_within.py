"""Patterns that look only at code, at comments or at strings."""

import pytest

from tests.support import ACCEPTED, BLOCKED, UNCHECKED, rule_path, rule_text

SOURCES = {
    "py": 'é = word\n# word\nx = "word"\ny = f"é {word}"\n',
    "ts": "let é: string = word\n/* word */\nx = 'word'\ny = `é ${word}`\n",
    "tsx": "x = <a b={word}>\n{/* word */}\nword\n{word}</a>\n",
    "go": "package word\n// word\nvar x = `word`\nvar y = word\n",
    "rs": 'fn word() {}\n/// word\nconst X: &str = r"word";\nuse word;\n',
    "java": 'class word {\n/** word */\nString x = "word";\nint word; }\n',
    "sh": "word\n# word\nx='word'\ny=\"$(word)\"\n",
    "yml": 'word: 1\n# word\nx: "word"\ny: word\n',
}


def start(repo, within, pattern="word", files=None, **fields):
    return repo.start({rule_path(): rule_text(pattern=pattern, within=within, **fields)} | (files or {}))


@pytest.mark.parametrize(("within", "lines"), [("code", [1, 4]), ("comments", [2]), ("strings", [3])])
def test_a_pattern_matches_only_in_its_part(repo, within, lines):
    start(repo, within).write({f"src/b.{ending}": text for ending, text in SOURCES.items()})
    assert repo.check().places() == [(f"src/b.{ending}", line) for ending in sorted(SOURCES) for line in lines]


@pytest.mark.parametrize(
    ("within", "pattern", "text", "lines"),
    [
        ("code", r"a.*b", "a = 1  # b\na = b  # b\n", [2]),
        ("code", r"\s+$", "a = 1  # b\na = 1 \n", [2]),
        ("comments", r"^\s*# x", "if a:\n  # x\n  b  # x\n", [2]),
        ("comments", r".*TODO", "a = 1  # TODO\nTODO = 1\n", [1]),
        ("comments", r"one\n# two", "# one\n# two\n# one\nx = 1\n# two\n", [1]),
        ("strings", r"http://", "a('http://a', 'http://b')\n'''\nhttp://\n'''\n", [1, 3]),
    ],
)
def test_a_match_lies_wholly_in_its_part_and_anchors_are_still_a_lines(repo, within, pattern, text, lines):
    assert [line for _, line in start(repo, within, pattern).write({"src/b.py": text}).check().places()] == lines


def test_old_matches_may_be_reformatted_and_moved_but_not_brought_out_of_a_string(repo):
    old = "def f():\n    x = word('a')\n    return x\n"
    start(repo, "code", files={"src/b.py": old, "src/c.py": "'''\nword()\n'''\n"})
    assert repo.write({"src/b.py": None, "src/d.py": old.replace("'a'", '\n  "a"')}).check().verdict == ACCEPTED
    assert repo.write({"src/c.py": "\nword()\n\n"}).check().verdict == BLOCKED


def test_a_required_pattern_counts_only_in_its_part(repo):
    start(repo, "comments", "Copyright", checker="require-pattern").write({"src/b.py": "# Copyright", "src/b.txt": ""})
    assert repo.check().verdict == ACCEPTED
    assert repo.write({"src/b.py": "'Copyright'"}).check().places() == [("src/b.py", None)]


def test_a_language_that_the_scope_names_and_we_lack_is_not_evaluated(repo):
    start(repo, "code", when_paths='[src, "*.sql"]').write({"src/notes.md": "word"})
    assert repo.check().verdict == ACCEPTED
    assert repo.write({"b.sql": "select 1"}).check().verdict == UNCHECKED


def test_a_match_that_broken_code_may_have_put_in_the_wrong_part_is_not_evaluated(repo):
    assert start(repo, "strings").write({"src/b.js": "x = 'word\n"}).check().verdict == UNCHECKED


def test_it_shares_a_pass_with_patterns_that_look_anywhere(repo):
    start(repo, "code", files={rule_path("R-2"): rule_text("R-2", pattern="word")}).write({"src/b.py": "# word"})
    assert [rule["disposition"] for rule in repo.check().json["rules"]] == ["passed", "failed"]
