"""A new kind of checker takes one module and one line."""

import json
import shutil

from tests.support import PROJECT, refused, rule_path, rule_text

MODULE = """
from flightrules.checkers.side import Found
from flightrules.model.findings import Finding

def find(rules, side):
    def examine(blob):
        large = [rule for rule in rules if rule.scope.matches(blob.path) and blob.size > rule.argument("max-size")]
        return {rule.id: [Finding(blob.path, None, "is too large")] for rule in large}

    return Found(side.examine(examine))
"""
LINE = 'Kind("size", "built-in", "files", "size", (Argument("max-size", "number", required=True),)),'


def test_a_kind_that_is_declared_works_everywhere(repo, tmp_path, monkeypatch):
    package = tmp_path / "copy/flightrules"
    shutil.copytree(PROJECT / "flightrules", package)
    (package / "checkers/size.py").write_text(MODULE)
    table = package / "model/checkers.py"
    table.write_text(table.read_text().replace('Kind("none"', f'{LINE} Kind("none"'))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    def run(*arguments):
        return repo.spawn(*arguments, "--format", "json")

    body = "```bad path=src/a\nfar too large\n```\n"
    repo.start({rule_path(): rule_text(checker="size", max_size=10, body=body), "src/old": "large already"})
    assert run("pack", "test", "--adopt").json["scenarios"][0]["verdict"] == "REFUSED"
    repo.land().commit({"src/old": "larger than ever", "src/new": "much too large"})
    assert run("check").places() == [("src/new", None)]
    assert run("standards", "backtest", "--against", "HEAD", "--last", "1").rule()["blocked"] == 1
    assert run("plan", "approve", tmp_path / "plan", "--touch", "src").rule()["maxSize"] == 10
    assert "  max-size: 10\n" in repo.spawn("standards", "manifest", "--canonical").out
    event = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "src/new"}}
    assert "breaks R-1" in repo.spawn("agents", "hook", input=json.dumps(event)).out
    run("standards", "site", tmp_path / "site")
    assert any("Max-size" in page.read_text() for page in (tmp_path / "site").rglob("*.html"))
    repo.edit(rule_path(), "max-size: 10", "max-size: 11")
    assert run("standards", "lint", "--against", "main").verdict == refused("revision-not-bumped")
