"""Short steps for the tests of one rule: enforce it, waive it, and edit under the hook."""

import json

from tests.support import CONTRACT, TOML, rule_path, rule_text

UNSIGNED = CONTRACT + "\n[flightrules]\nunsignedDecisions = true\n"
TOKEN = "AKIA" + "QWERTYUIOP234567"


def prose(word, lines=12):
    """Text that is like no other word's, so that no rename is seen between the two."""
    return "".join(f"{word}_{n} = {word}({n})\n" for n in range(lines))


def enforce(repo, checker, tree=None, **fields):
    """Start from a base where R-1 has this checker, and anyone may waive it."""
    rule = rule_text(checker=checker, waivable="true", **fields)
    return repo.start({TOML: UNSIGNED, rule_path(): rule} | (tree or {}))


def move(repo, old, new):
    return repo.write({new: (repo.root / old).read_bytes(), old: None})


def waive(repo, *options):
    ran = repo.run("standards", "waive", "--rule", "R-1", "--reason", "Needed", "--yes", *options)
    assert ran.status == 0, ran.text
    return ran


def disposition(repo, *options):
    return repo.check(*options).rule()["disposition"]


def said(repo, *options):
    return [finding["message"] for finding in repo.check(*options).rule()["findings"]]


def after_edit(repo, path, text):
    event = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": path}}
    return repo.write({path: text}).text("agents", "hook", stdin=json.dumps(event)).out


def lint_problem(repo, checker, **fields):
    """Why a rule does not load."""
    problems = repo.write({rule_path(): rule_text(checker=checker, **fields)}).run("standards", "lint").json["problems"]
    return " ".join(f"{problem['message']} {problem.get('fix')}" for problem in problems)


def backtested(repo, last):
    rule = repo.run("standards", "backtest", "--against", "HEAD", "--last", last).rule()
    return {"applied": rule["applied"], "blocked": rule["blocked"]}


def lfs_pointer(size):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize {size}\n"
