"""A credential that a change brings is named, and never copied."""

import json

import pytest

from flightrules.model.secrets import masked
from tests.support import BLOCKED, CONTRACT, TOML, gate_table, rule_path, rule_text

BODY = "a1B" * 12
TOKEN = f"ghp_{BODY}"
STYLES = ("text", "json", "markdown", "sarif", "gitlab")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"TOKEN={TOKEN} # x", "TOKEN=ghp_**** # x"),
        (f"cut: {TOKEN[:14]}…", "cut: ghp_****…"),
        ("AKIA" + "0" * 16 + ",wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "AKIA****,wJal****"),
        ("key = GkqSCtDbxAlg3/FmLYbbj/SjRQHn8XGnOyJtNds8", "key = GkqS****"),
        ("token%3DAKIA" + "0" * 16, "token%3DAKIA****"),
        ("src/main/java/com/example/Base64EncoderFactory", "src/main/java/com/example/Base64EncoderFactory"),
        ("glpat-" + "a-" * 10, "glpa****"),
        ("xoxb-12345678-abcdefghij", "xoxb****"),
        (f"own_{BODY}", "own_a1Ba****"),
        ("PRIVATE KEY-----\n" + "A" * 70 + "\n-----END", "PRIVATE KEY-----\nAAAA****\n-----END"),
        ("convertToBase64String(" + "0123abcd" * 5, "convertToBase64String(" + "0123abcd" * 5),
    ],
)
def test_a_credential_keeps_only_its_first_characters(text, shown):
    assert masked(text) == shown


@pytest.mark.parametrize("output", [None, "lines", "exit"])
def test_no_report_waiver_hook_or_backtest_holds_a_token(repo, tmp_path, output):
    contract = CONTRACT + "[flightrules]\nunsignedDecisions = true\n"
    fields = {"pattern": "TOKEN"}
    if output:
        contract, fields = contract + gate_table("! git grep -n TOKEN -- src", output=output), {"checker": "gate:g"}
    repo.start({TOML: contract, rule_path(): rule_text(waivable="true", **fields)}).commit(
        {"src/a": f"TOKEN={TOKEN}\n"}
    )
    assert repo.check(*(f"--report={style}={tmp_path / style}" for style in STYLES)).verdict == BLOCKED
    edited = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "src/a"}}
    said = [(tmp_path / style).read_text() for style in STYLES]
    said.append(repo.text("agents", "hook", stdin=json.dumps(edited)).text)
    said.append(repo.run("standards", "backtest", "--against", "HEAD").text)
    said.append(repo.text("standards", "waive", "--rule", "R-1", "--reason", "Revoked", "--yes").text)
    (waiver,) = (repo.root / "standards/decisions").iterdir()
    assert "ghp_****" in said[0]
    assert [text for text in (*said, waiver.read_text()) if BODY in text] == []
