import json

import pytest

from tests.support import rule_path, rule_text

SETTINGS = ".claude/settings.json"


def send(repo, name, session="s", **more):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(repo.root)} | more
    ran = repo.text("agents", "hook", stdin=json.dumps(event), cwd="..")
    assert (ran.status, ran.err, "permissionDecision" in ran.out) == (0, "", False)
    return ran.json if ran.out else {}


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def edit(repo, path, text, **more):
    repo.write({path: text})
    return context(
        send(repo, "PostToolUse", tool_name="Write", tool_input={"file_path": str(repo.root / path)}, **more)
    )


def test_each_rule_is_given_once_until_the_context_is_compacted(repo):
    repo.start({rule_path("ALL"): rule_text("ALL", when_paths=None, pattern="never")})
    start = context(send(repo, "SessionStart"))
    assert ("[ALL r1" in start, "[R-1" in start, edit(repo, "README.md", "")) == (True, False, "")
    first = edit(repo, "src/a.py", "")
    assert ("[R-1 r1" in first, "[ALL" in first, edit(repo, "src/b.py", "")) == (True, False, "")
    assert "[R-1" in edit(repo, "src/b.py", "", session="other")
    send(repo, "SessionStart", source="compact")
    assert "[R-1" in edit(repo, "src/b.py", "")


def test_after_an_edit_only_that_files_new_findings_are_given_by_the_bases_rules(repo):
    repo.start({"src/old.py": "eval(old)\n"}).write(
        {rule_path(): rule_text(status="retired"), "src/other.py": "eval(other)\n"}
    )
    text = edit(repo, "src/old.py", "eval(old)\n\neval(new)\n")
    assert (
        "src/old.py:3 breaks R-1" in text,
        "eval(old)" in text,
        "other" in text.replace("others", "").replace("no other", ""),
    ) == (True, False, False)


def test_more_rules_than_fit_are_counted_and_come_later(repo):
    repo.start({rule_path(f"N{n}"): rule_text(f"N{n}", statement="x" * 100) for n in range(100)})
    texts = [edit(repo, "src/a.py", "") for _ in range(3)]
    assert (
        max(map(len, texts)) < 10_000,
        "more rules apply" in texts[0],
        sum(text.count("\n- [") for text in texts),
    ) == (True, True, 101)


def test_stop_sends_the_agent_back_but_not_for_ever(repo):
    assert send(repo.start({rule_path(): rule_text(waivable="true")}), "Stop") == {}
    repo.write({"src/a.py": "eval(1)\n"})
    answers = [send(repo, "Stop", stop_hook_active=attempt > 0) for attempt in range(4)]
    assert [answer.get("decision") for answer in answers] == ["block", "block", "block", None]
    assert ("src/a.py:1" in answers[0]["reason"], "standards waive" in answers[0]["reason"]) == (True, False)
    assert "still refuses" in answers[3]["systemMessage"]
    assert send(repo, "Stop", stop_hook_active=False)["decision"] == "block"


def test_stop_does_not_send_the_agent_after_what_only_a_person_can_give(repo):
    repo.start({rule_path(): rule_text(checker="manual-attestation")}).write({"src/a.py": ""})
    assert list(send(repo, "Stop")) == ["systemMessage"]


def test_it_is_silent_with_no_pack_and_says_so_with_a_broken_one(empty):
    assert send(empty, "SessionStart") == send(empty, "Stop") == send(empty, "PreToolUse") == {}
    assert "does not load" in send(empty.start({"standards/pack.toml": "x"}), "SessionStart")["systemMessage"]


@pytest.mark.parametrize("stdin", ["", "[]", "{}"])
def test_bad_input_never_blocks_the_agent(repo, stdin):
    assert repo.text("agents", "hook", stdin=stdin).status == 1


def test_the_installer_keeps_the_users_settings_and_adds_itself_once(repo):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}
    repo.write({SETTINGS: '{\n    "model": "x",   "hooks": ' + json.dumps({"Stop": [theirs]}) + "\n}\n"}).text(
        "agents", "hook", "--install"
    )
    written = repo.read(SETTINGS)
    hooks = json.loads(written)["hooks"]
    assert (written.startswith('{\n    "model": "x",   "hooks"'), hooks["Stop"][0], sorted(hooks)) == (
        True,
        theirs,
        ["PostToolUse", "SessionStart", "Stop"],
    )
    assert (repo.text("agents", "hook", "--install").status, repo.read(SETTINGS)) == (0, written)
    for broken in ("{oops", '{"hooks": []}'):
        assert (repo.write({SETTINGS: broken}).text("agents", "hook", "--install").status, repo.read(SETTINGS)) == (
            1,
            broken,
        )


def test_installing_again_sets_the_options_as_the_root_would_name_them(repo):
    repo.text("agents", "hook", "--install")
    repo.edit(SETTINGS, '"flightrules agents', '"uvx flightrules agents').text(
        "agents", "hook", "--install", "--pack", "../standards", cwd="src"
    )
    assert repo.read(SETTINGS).count('"uvx flightrules agents hook --pack standards"') == 3
