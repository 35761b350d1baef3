import contextlib
import os
import pty
import subprocess
import sys

import pytest
import yaml

from flightrules.pack.loader import Loader
from tests.support import BIN, PROJECT, undecided


def test_the_name_kranz_lints_and_hands_the_rest_to_the_real_one(repo, tmp_path, monkeypatch):
    assert "may land" in repo.write({"a": ""}).spawn("standards", "lint", "--against", "main", program="kranz").out
    assert repo.spawn("check", program="kranz").status == 0
    repo.write({"../bin/kranz": '#!/bin/sh\necho "real $*"\n'})
    monkeypatch.setenv("PATH", f"{BIN}:{tmp_path}/bin:/usr/local/bin:/usr/bin:/bin")
    assert repo.spawn("run", "--fast", program="kranz").out == "real run --fast\n"
    assert "the pack is valid" in repo.spawn("--repo", repo.root, "pack", "lint", program="kranz").out
    repo.write({"../bin/kranz": f'#!/bin/sh\nexec {BIN}/kranz "$@"\n'})
    assert "flightrules, version" in repo.spawn("--version", program="kranz").out


def test_the_shell_completes_commands_and_options(repo):
    assert "_FLIGHTRULES_COMPLETE=bash_complete" in repo.text("completion", "bash").out
    offers = {"standards ba": "plain,backtest", "check --sta": "plain,--staged", "standards retire R-": "plain,R-1"}
    for words, expected in (offers | {"standards import READ": "file,READ"}).items():
        line = {"COMP_WORDS": f"flightrules {words}", "COMP_CWORD": str(len(words.split()))}
        assert repo.spawn(env=os.environ | line | {"_FLIGHTRULES_COMPLETE": "bash_complete"}).out == f"{expected}\n"


def test_a_terminal_gets_progress_and_colour(repo):
    repo.with_gate("sleep 0.3; false").commit({"src/b": ""})
    controller, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen([BIN / "flightrules", "check"], cwd=repo.root, stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        screen = b""
        with contextlib.suppress(OSError):
            while data := os.read(controller, 4096):
                screen += data
    os.close(controller)
    assert (b"gate g" in screen.partition(b"registers")[0], b"\x1b[31mBLOCKED" in screen) == (True, True)


def test_without_git_it_says_so(repo):
    ran = repo.spawn("check", "--format", "json", env=os.environ | {"PATH": "/nonexistent"})
    assert (ran.verdict, "not on PATH" in ran.out) == (undecided("git-failed"), True)


def test_a_bug_is_never_taken_for_a_refusal(repo, monkeypatch):
    monkeypatch.delenv("FLIGHTRULES_DEBUG")
    monkeypatch.setattr("flightrules.ops.check.moment", lambda _: 1 / 0)
    assert repo.check().verdict == undecided("internal-error")


def test_the_actions_step_passes_its_inputs_as_data(repo, tmp_path):
    (tmp_path / "flightrules").symlink_to(BIN.parent)
    script = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    env = os.environ | {
        "RUNNER_TEMP": str(tmp_path),
        "AGAINST": "main",
        "PACK": "",
        "SARIF": "$(a b).sarif",
        "RECORD": "",
    }
    done = subprocess.run(
        ["bash", "-ec", script], cwd=repo.commit({"src/b": "eval(1)"}).root, env=env, capture_output=True, text=True
    )
    assert (done.returncode, "::error file=src/b" in done.stdout, (repo.root / "$(a b).sarif").exists()) == (
        1,
        True,
        True,
    )


def test_gitpython_is_loaded_only_to_clone(repo):
    script = (
        "import sys, flightrules; flightrules.check(); flightrules.lint(against='main'); print('git' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True).stdout == b"False\n"


@pytest.mark.parametrize(
    ("words", "loads"),
    [
        (["check"], 1),
        (["agents", "hook"], 1),
        (["standards", "bump"], 3),
        (["standards", "site", "../site", "--metrics", "../records"], 2),
    ],
)
def test_a_command_loads_each_pack_once(repo, monkeypatch, words, loads):
    """The base's, the working tree's, and the one that an edit would give."""
    calls, load = [], Loader.load
    monkeypatch.setattr(Loader, "load", lambda *arguments: calls.append(1) or load(*arguments))
    assert repo.write({"src/b": "", "../records": ""}).text(*words, stdin='{"hook_event_name": "Stop"}').status == 0
    assert len(calls) == loads
