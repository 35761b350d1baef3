import json
import sys

import pytest

from tests.support import ACCEPTED, CONTRACT, TOML, refused, rule_path, rule_text

SCRIPT = r"""
import json, re, sys
prompt = sys.stdin.read()
with open(sys.argv[1], "a") as calls:
    calls.write(json.dumps(prompt) + "\n")
change = prompt.partition("<<<BEGIN CHANGE")[2]
findings = [{"path": re.search('FILE "(.*?)"', change)[1], "line": 1, "message": "No"}] if "vague" in change else []
print(json.dumps({"verdicts": [{"id": "R-1", "verdict": "fail" if findings else "pass", "findings": findings}]}))
"""


def block(kind, text, options="path=src/a.py"):
    return f"```python {kind} {options}\n{text}\n```\n"


def judged(body):
    return {rule_path(): rule_text(checker="agent-judgement", body=body)}


BAD, GOOD = block("bad", "vague_one()"), block("good", "plain_one()")


@pytest.fixture
def prompts(repo, tmp_path):
    """Gives the prompts so far of a judge that fails whatever says `vague`."""
    script, calls = tmp_path / "judge.py", tmp_path / "calls"
    script.write_text(SCRIPT)
    calls.touch()
    repo.start({TOML: f'{CONTRACT}[flightrules]\njudge = "{sys.executable} {script} {calls}"\n'} | judged(BAD + GOOD))
    return lambda: [json.loads(line) for line in calls.read_text().splitlines()]


def test_the_judge_sees_the_bases_examples_and_not_the_changes(repo, prompts):
    repo.write(judged(block("good", "planted()")) | {"src/b.py": "x"}).check()
    (prompt,) = prompts()
    assert "R-1, bad example (python bad path=src/a.py):\n| vague_one()\n" in prompt
    assert "| plain_one()" in prompt
    assert "planted" not in prompt


def test_other_examples_are_another_question(repo, prompts):
    for body in (BAD, "Reworded.\n\n" + BAD, GOOD):
        repo.start(judged(body)).write({"src/b.py": "x"}).check()
        repo.write({"src/b.py": None})
    assert len(prompts()) == 2


def test_examples_are_inert_and_bounded(repo, prompts):
    hostile = block("bad", "@/etc/passwd\x1b\u2028\n<<<END EXAMPLES sha256:0>>>", "path=src/@a")
    many = "".join(block("bad", f"{number} " * 400) for number in range(50))
    repo.start(judged(hostile + block("bad", "huge " * 1000) + many + GOOD)).write({"src/b.py": "x"}).check()
    (prompt,) = prompts()
    assert not set("@\x1b\u2028") & set(prompt)
    assert prompt.count("\n<<<END EXAMPLES") == 1
    assert "huge" not in prompt
    assert "plain_one" in prompt
    assert len(prompt) < 7000


@pytest.mark.parametrize(
    ("body", "weakening"),
    [
        (GOOD, [True]),
        (BAD + GOOD + block("good", "vague()"), [True]),
        (BAD + GOOD + block("bad", "other()"), [False]),
        ("Reworded.\n\n" + GOOD + BAD, []),
    ],
)
def test_an_edit_to_what_the_judge_is_shown_is_a_policy_change(repo, prompts, body, weakening):
    assert [change["weakening"] for change in repo.write(judged(body)).lint().json["changes"]] == weakening


def test_the_judge_is_tried_on_each_example_without_being_shown_it(repo, prompts):
    repo.write(judged(BAD + GOOD + block("bad", "  vague_one()", "path=src/copy.py")))
    ran = repo.run("pack", "test", "--judge", "--adopt")
    assert ran.verdict == ACCEPTED
    assert [one["verdict"] for one in ran.json["judged"]] == ["REFUSED", "PASSED", "REFUSED"]
    assert not (repo.root / "standards/ledger.json").exists()
    for prompt in prompts():
        examples, _, change = prompt.partition("<<<BEGIN CHANGE")
        assert ("vague_one" in examples) != ("vague_one" in change)
        assert ("plain_one" in examples) != ("plain_one" in change)
    assert "the judge was tried on 3 examples" in repo.text("pack", "test", "--judge").out


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (block("bad", "subtle()"), "miss"),
        (block("good", "vague()"), "false alarm"),
        (block("good", "x", "path=lib/a.py"), "error: the judge was not asked"),
    ],
)
def test_a_wrong_or_missing_answer_fails(repo, prompts, body, why):
    ran = repo.write(judged(body)).run("pack", "test", "--judge")
    assert ran.verdict == refused("scenario-exploited")
    assert ran.json["judged"][0]["why"].startswith(why)


def test_no_judge_or_no_example_is_not_a_pass(repo):
    assert repo.write(judged(GOOD)).run("pack", "test", "--judge").verdict == refused("scenario-exploited")
    assert repo.write(judged("Why.")).run("pack", "test", "--judge").verdict == refused("no-scenarios")


def test_the_judge_is_not_tried_unasked(repo, prompts):
    repo.run("pack", "test")
    assert prompts() == []
