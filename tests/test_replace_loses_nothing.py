"""After `--replace`, an agent loads all that it loaded before, and what stays in a source reads whole."""

import random
import re
from itertools import pairwise

import pytest

from tests.support import ACCEPTED

# Each `#` inside a line becomes a word of its own, so that every piece of text can be followed.
STATED = [
    "- Never call # here.\n- Always close the #.",
    "Never log the #. Use the # for it.",
    "Never import #.\n\nExceptions: the # tests.",
    "Always check these #:\n- the # flag\n- the # file",
    "- Avoid the # helper\n  - Prefer the # one",
]
SAYS_MORE = [
    "All # files require a header:\n```go\n// #\n```",
    "Always go through the #. Bypassing it is a # hole.",
    "Always release the #. Common # patterns that leak:\n\n- Goroutines with no #\n- Caches of #",
    "Agents MUST be invoked for #:",
    "A struct with too many # fields.\n\n**Instead**: Extract the # module.",
    "| Kind | Convention |\n|-|-|\n| # | kebab-case # |",
    "1. Run the # first\n2. Push the # branch",
    "- Never skip the # <!-- # -->",
    "[#]: https://example.com/#",
]
HEADINGS = ["## Rules", "## Rules", "### Guidelines", "## About the #", "## Never touch the # table"]
LOADED = {
    "AGENTS.md": ["AGENTS.md"],
    "CLAUDE.md": ["CLAUDE.md", ".claude/rules/*"],
    ".claude/rules/a.md": [".claude/rules/*"],
    ".cursorrules": [".cursorrules", ".cursor/rules/*", "AGENTS.md"],
    "GEMINI.md": ["GEMINI.md"],
}


def sections_of(seed):
    chance, numbers = random.Random(seed), iter(range(1000))
    for _ in range(chance.randint(1, 8)):
        parts = [chance.choice(chance.choice([STATED, STATED, SAYS_MORE])) for _ in range(chance.randint(1, 2))]
        text = "\n\n".join([chance.choice(HEADINGS), *parts])
        yield re.sub(r"(?<=[ /\[])#", lambda _: f"w{next(numbers)}x", text)


def words(text):
    return set(re.findall(r"w\d+x", text))


@pytest.mark.parametrize("seed", range(30))
def test_no_text_is_lost_and_no_section_is_cut(repo, seed):
    source, sections = list(LOADED)[seed % len(LOADED)], list(sections_of(seed))
    text = "\n\n".join(["# Shop", *sections]) + "\n"
    repo.write({source: text}).run("agents", "export")
    assert repo.run("standards", "import", ".", "--replace").verdict == ACCEPTED
    loaded = "".join(path.read_text() for glob in LOADED[source] for path in repo.root.glob(glob))
    assert words(text) <= words(loaded)
    left = repo.read(source).partition("<!-- flightrules:begin")[0]
    staying = [section for section in sections if words(section) & words(left)]
    assert left.strip() == ("\n\n".join(["# Shop", *staying]) if staying else "")
    for section, following in pairwise(sections):
        assert not section.endswith(":") or section not in staying or following in staying
    assert repo.run("standards", "import", "--check").verdict == ACCEPTED
    assert repo.run("agents", "export", "--check").verdict == ACCEPTED


@pytest.mark.parametrize("section", STATED)
def test_a_section_that_the_export_holds_whole_is_moved(repo, section):
    repo.write({"CLAUDE.md": f"# Shop\n\nIt sells.\n\n## Rules\n\n{section.replace('#', 'cart')}\n"})
    repo.run("standards", "import", ".", "--replace")
    assert repo.read("CLAUDE.md").strip() == "# Shop\n\nIt sells."
