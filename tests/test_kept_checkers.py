"""An import that rewords a rule says how to bring its checker into line."""

import subprocess

import pytest

from flightrules.authoring.set_command import set_command
from tests.support import ACCEPTED, CONTRACT, TOML

RULE = "standards/rfcs/agents/rules/AGENTS-001.md"


def enforced(repo, statement):
    repo.start({"src/a.py": "x = 1\n", TOML: CONTRACT, "standards/rfcs/.gitkeep": "", "AGENTS.md": f"- {statement}\n"})
    for words in ("import .", "suggest --write", "set AGENTS-001 --level must", "promote --all"):
        assert repo.run("standards", *words.split()).verdict == ACCEPTED
    assert repo.land().run("standards", "promote", "--all").json["blocking"] == ["AGENTS-001"]
    return repo.land()


def fix_after(repo, statement):
    return repo.write({"AGENTS.md": f"- {statement}\n"}).run("standards", "import").problem("checker-kept")["fix"]


def run_printed(repo, fix):
    """A shell splits the words, as it would for a person who pastes them."""
    script = "printf '%s\\0' " + fix.partition(": flightrules ")[2]
    return repo.run(*subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout.split("\0")[:-1])


@pytest.mark.parametrize(
    ("wording", "old", "new", "field"),
    [
        ("PRs must not exceed {} lines.", "400", "800", "max-changed-lines: 800"),
        ("Never call `{}()` anywhere.", "eval", "exec", "exec($$$)"),
        ("Keep the commit subject under {} characters.", "50", "72", "72"),
    ],
)
def test_the_printed_command_gives_the_checker_of_the_new_wording(empty, wording, old, new, field):
    fix = fix_after(enforced(empty, wording.format(old)), wording.format(new))
    assert fix.startswith("the new wording suggests: ")
    assert run_printed(empty, fix).verdict == ACCEPTED
    assert field in empty.read(RULE).partition("checker:")[2].partition("---")[0]
    assert empty.run("pack", "test").verdict == empty.lint().verdict == ACCEPTED


def test_a_suggested_limit_is_given_no_second_set_of_examples(empty):
    assert enforced(empty, "PRs must not exceed 400 lines.").read(RULE).count(" bad ") == 1


def test_wording_that_suggests_nothing_gets_the_present_fields_to_change(empty):
    fix = fix_after(
        enforced(empty, "Never call `eval()` anywhere."), "Never call `eval()` anywhere, unless it is safe."
    )
    assert "standards set AGENTS-001 --checker forbid-syntax" in fix
    assert run_printed(empty, fix).verdict == ACCEPTED


def test_wording_that_suggests_the_same_checker_says_so(empty):
    fix = fix_after(enforced(empty, "Never call `eval()` anywhere."), "Never use `eval()` anywhere.")
    assert "the checker that it has" in fix


def test_an_example_of_many_lines_survives_the_shell(empty):
    bad = "if x:\n\teval('%s\\n')"
    command = set_command("AGENTS-001", {"pattern": "eval($A)"}, [bad], options=["--example-path", "a.py"])
    assert "\n" not in command
    assert run_printed(enforced(empty, "Never call `eval()` anywhere."), f": {command}").verdict == ACCEPTED
    assert bad in empty.read(RULE)
