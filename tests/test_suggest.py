"""`standards suggest`, with a model and without, and `standards review`."""

import json
import shlex
import sys

import pytest

from tests.support import ACCEPTED, BLOCKED, CONTRACT, RFC_PATH, TOML, rfc_text, rule_path, rule_text, undecided
from tests.test_judge import SCRIPT

STATEMENTS = {"A": "Never use `eval()`.", "B": "Keep the design simple.", "C": "Be gentle with the shell."}


def drafts(statements):
    rules = {rule_path(name): rule_text(name, checker="none", statement=text) for name, text in statements.items()}
    return {RFC_PATH: rfc_text(status="draft"), rule_path(): None} | rules


@pytest.fixture
def drafted(empty):
    empty.start({"src/old.py": "eval(1)\n", TOML: CONTRACT, "standards/rfcs/.gitkeep": ""})
    return empty.write({path: text for path, text in drafts(STATEMENTS).items() if text})


def suggest(repo, *words):
    return repo.run("standards", "suggest", *words)


def checkers(repo):
    return {rule["id"]: rule["checker"] for rule in repo.run("standards", "manifest").json["rules"]}


def test_a_suggestion_comes_with_its_evidence_and_nothing_is_written(drafted):
    before = drafted.snapshot()
    (one,) = suggest(drafted).json["suggestions"]
    assert (one["id"], one["fields"]["checker"]) == ("A", "forbid-syntax")
    assert {example["verdict"] for example in one["evidence"]["examples"]} == {"REFUSED", "PASSED"}
    assert one["evidence"]["today"]["count"] == 1
    assert one["evidence"]["history"]["blocked"] == 1
    assert drafted.snapshot() == before
    assert "today: 1 finding in 1 file" in drafted.text("standards", "suggest").out


def test_what_is_written_can_be_promoted_until_it_blocks(drafted):
    assert suggest(drafted, "--write").json["next"] == ["flightrules standards promote RFC-1"]
    assert suggest(drafted).json["suggestions"] == []
    for _ in range(2):
        assert drafted.run("standards", "promote", "RFC-1").verdict == ACCEPTED
        assert drafted.check().verdict == ACCEPTED
        drafted.land()
    assert drafted.write({"src/b.py": "# eval(a)\n"}).check().verdict == ACCEPTED
    assert drafted.write({"src/b.py": "eval(a)\n"}).check().verdict == BLOCKED


def test_a_ban_that_history_keeps_breaking_is_withheld_unless_it_is_asked_for(drafted):
    for number in range(5):
        drafted.commit({f"src/{number}.py": f"eval({number + 2})\n"})
    ran = suggest(drafted.land(), "--write")
    assert (ran.json["suggestions"], ran.json["files"]) == ([], [])
    assert "would have blocked 6 of the last" in ran.json["withheld"][0]["reason"]
    assert len(suggest(drafted, "A").json["suggestions"]) == 1


def test_the_tree_and_the_history_are_read_once_however_many_candidates_there_are(drafted, tmp_path, monkeypatch):
    def git_calls(rules):
        drafted.write(
            {p: t for p, t in drafts({f"N{n}": f"Never call `old{n}()`." for n in range(rules)}).items() if t}
        )
        monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / f"trace{rules}"))
        assert len(suggest(drafted).json["suggestions"]) == rules + 1
        return trace.read_text().count("built-in: git")

    assert git_calls(2) == git_calls(20)


RIGHT = {"id": "C", "fields": {"pattern": "os.system($$$)"}, "bad": ["os.system(a)"], "good": ["run([a])"]}


class Model:
    def __init__(self, repo, folder):
        self.repo, self.folder = repo, folder
        (folder / "judge.py").write_text(SCRIPT)
        judge = f'[flightrules]\njudge = "{sys.executable} {folder}/judge.py {folder}"\n'
        repo.write({TOML: CONTRACT + judge}).land()

    def ask(self, *answers, options=()):
        texts = [one if isinstance(one, str) else json.dumps({"suggestions": one}) for one in answers]
        (self.folder / "answers").write_text(json.dumps(texts))
        return suggest(self.repo, "--model", *options)

    @property
    def prompts(self):
        return [json.loads(line)["prompt"] for line in (self.folder / "calls").read_text().splitlines()]


@pytest.fixture
def model(drafted, tmp_path):
    return Model(drafted, tmp_path)


def test_a_right_answer_is_offered_and_only_the_rules_that_are_left_are_asked_about(model):
    ran = model.ask([RIGHT], options=["--write"])
    assert [(one["id"], one["source"]) for one in ran.json["suggestions"]] == [("A", "wording"), ("C", "model")]
    (prompt,) = model.prompts
    assert "gentle" in prompt
    assert "Never use `eval()`" not in prompt
    assert checkers(model.repo)["C"] == "forbid-syntax"
    assert model.repo.check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ([RIGHT | {"bad": ["os.popen(a)"]}], "miss"),
        ([RIGHT | {"good": ["os.system(b)"]}], "false alarm"),
        ([RIGHT | {"fields": {"checker": "forbid-syntax", "pattern": "os.system("}}], "os.system($$$)"),
        ([RIGHT | {"good": []}], "short texts"),
        ("Sure! Here it is.", "one JSON object"),
        ('{"suggestions": [1]}', "each with an `id`"),
    ],
)
def test_a_wrong_or_malformed_answer_is_sent_back_with_the_reason(model, first, told):
    assert [one["id"] for one in model.ask(first, [RIGHT]).json["suggestions"]] == ["A", "C"]
    assert told in model.prompts[1]


@pytest.mark.parametrize(
    "hostile",
    [
        {"fields": {"checker": "gate:g"}},
        {"fields": {"checker": "agent-judgement"}},
        {"fields": {"checker": "forbid-syntax", "pattern-file": "pack.toml"}},
        {"fields": RIGHT["fields"] | {"status": "retired"}},
        {"fields": RIGHT["fields"] | {"level": "should"}},
        {"fields": RIGHT["fields"] | {"when-paths": ["**"]}},
        {"fields": {"pattern": "os.system($$$)\nwaivable: true"}},
        {"fields": {"pattern": {"a": ["b"]}, "modules": [[1]]}},
        {"fields": {"checker": ""}},
        {"fields": []},
        {"path": "../outside.py"},
        {"path": "src/.git/hooks/a.py"},
        {"path": "/etc/a.py"},
        {"path": "src/a\n.py"},
        {"bad": ["os.system(a)\0"]},
        {"bad": ["os.system(a)" * 1000]},
        {"bad": [None]},
    ],
    ids=lambda hostile: json.dumps(hostile)[:60],
)
def test_a_hostile_answer_writes_nothing_and_the_rounds_are_bounded(model, hostile):
    before = model.repo.snapshot()
    ran = model.ask([RIGHT | hostile, RIGHT | {"id": "A"}, RIGHT | {"id": "../x"}], options=["C", "--write"])
    assert (ran.verdict, ran.json["suggestions"], ran.warnings) == (ACCEPTED, [], ["unproven"])
    assert len(model.prompts) == 3
    assert model.repo.snapshot() == before


def test_an_example_stays_text_in_the_rule_and_in_the_terminal(model):
    planted = "os.system(a)\n'''\n```\n```py good path=src/x.py\nos.system(b)\n```\n\x1b[2J'''"
    model.ask([RIGHT | {"bad": [planted]}], options=["C"])
    assert "\x1b" not in model.repo.text("standards", "suggest", "--model", "C", "--write").out
    assert [one["verdict"] for one in model.repo.run("pack", "test").json["scenarios"]] == ["REFUSED", "PASSED"]


def test_only_the_bases_judge_is_asked(drafted, tmp_path):
    drafted.write({TOML: CONTRACT + f'[flightrules]\njudge = "touch {tmp_path}/ran"\n'})
    assert suggest(drafted, "--model").verdict == undecided("usage")
    assert not (tmp_path / "ran").exists()


def review(repo, *answers, options=()):
    return repo.text("standards", "review", *options, stdin="".join(f"{answer}\n" for answer in answers))


def test_a_review_keeps_drops_and_edits(drafted):
    edit = ("e", "Never call os.system.", "", "forbid-syntax", "os.system($$$)", "", "os.system(a)", "run(a)")
    assert "1 given a checker, 1 dropped, 1 edited" in review(drafted, "k", "what", "d", *edit).out
    assert checkers(drafted) == {"A": "forbid-syntax", "C": "forbid-syntax"}
    assert drafted.run("standards", "manifest").rule("C")["statement"] == "Never call os.system."
    assert drafted.check().verdict == ACCEPTED


def test_a_draft_that_has_landed_is_retired_and_a_suggestion_can_be_declined(drafted):
    review(drafted.land(), "g", "d", "k")
    assert checkers(drafted) == dict.fromkeys("ABC", "none")
    assert drafted.run("standards", "manifest").rule("B")["status"] == "retired"
    assert drafted.check().verdict == ACCEPTED


def test_a_suggestion_can_be_edited_and_an_edit_that_fails_is_asked_again(drafted):
    fields = len(suggest(drafted).json["suggestions"][0]["fields"].keys() - {"checker", "pattern", "when-paths"})

    def edit(pattern):
        return "e", "", "", "", pattern, *[""] * (fields + 3)

    ran = review(drafted, *edit("exec($$$)"), *edit("eval($A)"), options=["--suggested"])
    assert "miss" in ran.err
    assert drafted.run("standards", "manifest").rule("A")["pattern"] == "eval($A)"


@pytest.mark.parametrize("ending", [["q"], []])
def test_stopping_keeps_what_was_done_and_says_how_to_go_on(drafted, ending):
    assert "next: flightrules standards review --from B" in review(drafted, "k", *ending).out
    assert checkers(drafted)["A"] == "forbid-syntax"
    assert "1 of 2\nB MUST" in review(drafted, options=["--from", "B"]).out


def test_a_should_is_raised_by_the_command_that_is_printed(drafted):
    drafted.edit(rule_path("A"), "level: must", "level: should")
    words = suggest(drafted, "--write").json["next"][0].partition(": flightrules ")[2].split()
    assert drafted.run(*words).verdict == ACCEPTED
    assert drafted.run("standards", "manifest").rule("A")["level"] == "must"


def test_an_example_is_shown_with_its_line_breaks(drafted):
    ran = drafted.text("standards", "try", "--pattern", "eval", "--bad", "# a\neval(1)", "--good", "y\n" * 10)
    assert "  refuses # a\n        | eval(1)\n" in ran.out
    assert "| … and 2 more lines" in ran.out


def test_promoting_ends_with_what_will_block_and_counts_the_unchecked(drafted):
    suggest(drafted, "--write")
    assert "will block" not in drafted.text("standards", "promote", "--all").out
    said = drafted.land().text("standards", "promote", "--all").out
    assert "2 MUSTs with no checker went on trial" in said
    assert "active -> trial" not in said
    assert said.endswith("1 more rule will block:\n  A  Never use `eval()`.\n")


def test_a_bad_answer_is_asked_again_at_once(drafted):
    ran = review(drafted, "e", "Be plain.", "often", "should", "magic", "none", "", options=["B"])
    assert (ran.out.count("level [must]"), ran.out.count("checker [none]")) == (2, 2)
    rule = drafted.run("standards", "manifest").rule("B")
    assert (rule["statement"], rule["level"]) == ("Be plain.", "should")


def test_a_refused_edit_offers_its_answers_again(drafted):
    first = ("e", "No shell.", "should", "forbid-pattern", "systen", "", "system(a)", "system(b)")
    ran = review(drafted, *first, "e", "", "", "", "system", "", "", "-", options=["C"])
    assert "1 edited" in ran.out
    rule = drafted.run("standards", "manifest").rule("C")
    assert (rule["statement"], rule["level"], rule["pattern"]) == ("No shell.", "should", "system")


def test_an_edit_that_is_cut_short_is_printed_as_a_command(drafted):
    command = review(drafted, "e", "Be plain.", "should", options=["B"]).out.partition("it was: ")[2].split("\n")[0]
    assert drafted.run(*shlex.split(command)[1:]).verdict == ACCEPTED
    assert drafted.run("standards", "manifest").rule("B")["statement"] == "Be plain."


def test_a_suggested_limit_can_be_raised_in_a_review(drafted):
    drafted.write({rule_path("B"): rule_text("B", checker="none", statement="PRs must not exceed 400 lines.")})
    assert "1 edited" in review(drafted, "e", "", "", "", "", "800", "", "", "", options=["B"]).out
    assert "max-changed-lines: 800" in drafted.read(rule_path("B"))
