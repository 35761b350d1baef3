from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightrules.authoring.render import render
from flightrules.model.checkers import ARGUMENTS
from flightrules.model.problem import Problem
from flightrules.model.records import STAGES, Rule
from flightrules.model.text import UNSAFE
from flightrules.pack import fields
from tests.support import CONTRACT, RFC_PATH, TOML, gate_table, load, rfc_text, rule_path, rule_text

words = st.text(min_size=1, max_size=12).filter(lambda text: text.strip() and not UNSAFE.search(text))
rules = st.builds(
    Rule,
    id=st.just("R-1"),
    revision=st.integers(1, 10**6),
    rfc=st.just("RFC-1"),
    level=st.sampled_from(["must", "should"]),
    status=st.sampled_from(["active", "trial", "retired"]),
    statement=words,
    domains=st.sets(words, max_size=3).map(lambda values: tuple(sorted(values))),
    stages=st.sets(st.sampled_from(STAGES), min_size=1).map(lambda values: tuple(sorted(values))),
    when_paths=st.sampled_from([(), ("src",), ("!src/a b", "**/*.{a,b}", "app/[id]")]),
    task_classes=st.just(()),
    checker=st.just("agent-judgement"),
    waivable=st.booleans(),
    arguments=st.just(()),
    pattern_text=st.just(""),
)


@given(rules)
def test_a_rule_that_we_write_reads_back_the_same(rule):
    assert load({rule_path(): render(rule, "")}).require().rules["R-1"] == rule


@given(st.lists(rules, min_size=1, max_size=4), st.randoms(use_true_random=False), st.text())
def test_the_digest_ignores_order_paths_and_prose(listed, random, prose):
    named = [rule._replace(id=f"R-{number}") for number, rule in enumerate(listed, 1)]
    plain = {rule_path(rule.id): render(rule, "") for rule in named}
    shuffled = {rule_path(): None}
    for rule in random.sample(named, len(named)):
        mixed = rule._replace(
            stages=tuple(random.sample(rule.stages * 2, len(rule.stages) * 2)), domains=rule.domains[::-1]
        )
        lines = render(mixed, "").decode().split("\n")
        header = lines[1 : lines.index("---", 1)]
        random.shuffle(header)
        shuffled[f"standards/rfcs/é {random.random()}/rules/{len(shuffled)}.md"] = "\n".join(
            ["---", *header, "---", prose]
        )
    assert load(shuffled).require().digest == load(plain).require().digest


RULE_EDITS = {"id": "R-9", "revision": 2, "rfc": "RFC-2", "level": "should", "status": "trial", "statement": "Other."}
RULE_EDITS |= {"domains": "[a]", "stages": "[merge]", "when-paths": "[lib]", "task-classes": "[a]", "waivable": "true"}
RULE_EDITS |= {"checker": "agent-judgement", "pattern": "other", "codes": "[E1]"}
RFC_EDITS = {
    "id": "RFC-9",
    "title": "Other",
    "owner": "x",
    "status": "draft",
    "effective-at": "2030-01-01",
    "supersedes": "[A]",
}
GATE_EDITS = {"whenPaths": ["a"], "timeoutSecs": 1, "output": "sarif", "ignoreCodes": ["a"], "passFiles": True}
GATE_EDITS |= {"trustedPaths": ["a"], "borrow": ["a"], "env": ["a"], "command": "other"}
GATE_EDITS |= {"fileCodes": ["a"], "functionCodes": ["a"], "dir": "a", "scenarioFiles": ["a"]}
SETTINGS_EDITS = {
    "requirePlan": "true",
    "unsignedDecisions": "true",
    "maxPlanRules": 1,
    "maxPlanBytes": 1,
    "maxWaiverDays": 1,
}
SETTINGS_EDITS |= {"judge": '"other"', "judgeEnv": '["A"]', "judgeTimeoutSecs": 1, "judgeBatchBytes": 1000}
SETTINGS_EDITS |= {
    "exclude": '["gen"]',
    "selfApproval": "false",
    "signWeakening": "true",
    "planExemptPaths": '["docs"]',
}


def digest_with(rule=None, rfc=None, gate=None, settings=None):
    rule = rule or {}
    on_gate = {"codes": rule.pop("codes")} if "codes" in rule else {}
    lines = "".join(f"{key} = {value}\n" for key, value in ({"judge": '"j"'} | (settings or {})).items())
    contract = CONTRACT + gate_table(**{"command": "x", "output": "lines"} | (gate or {})) + "[flightrules]\n" + lines
    files = {"standards/pack.toml": contract, rule_path(): rule_text(**rule), RFC_PATH: rfc_text()}
    files |= {rule_path("G"): rule_text("G", checker="gate:g", **on_gate), "standards/rfcs/b/rfc.md": rfc_text("RFC-2")}
    return load(files | {"standards/rfcs/c/rfc.md": rfc_text("RFC-3", **(rfc or {}))}).require().digest


@pytest.mark.parametrize(
    ("kind", "edits", "table", "exempt"),
    [
        ("rule", RULE_EDITS, fields.RULE_FIELDS, ARGUMENTS.keys() - RULE_EDITS.keys()),
        ("rfc", RFC_EDITS, fields.RFC_FIELDS, set()),
        ("gate", GATE_EDITS, fields.GATE_FIELDS, {"name", "kind", "preset", "args", "suppressions"}),
        ("settings", SETTINGS_EDITS, fields.SETTINGS_FIELDS, {"agentExports"}),
    ],
)
def test_the_digest_changes_with_every_governing_field(kind, edits, table, exempt):
    assert edits.keys() == table.keys() - exempt
    digests = [digest_with(), *(digest_with(**{kind: {key: value}}) for key, value in edits.items())]
    assert len(set(digests)) == len(digests)


def test_the_digest_changes_with_every_argument_of_a_checker():
    pack = load().require()
    edited = (pack.rules["R-1"]._replace(arguments=((key, value),)) for key in ARGUMENTS for value in (1, 2))
    digests = [replace(pack, rules={"R-1": rule}).digest for rule in edited]
    assert len(set(digests)) == len(digests)


@given(rules, rules)
def test_rules_have_one_digest_only_if_they_are_equal(first, second):
    digests = [load({rule_path(): render(rule, "")}).require().digest for rule in (first, second)]
    assert (digests[0] == digests[1]) == (first == second)


SEEDS = {
    rule_path(): rule_text(when_paths='["a/{b,c}", !d]', task_classes="\n  - x"),
    RFC_PATH: rfc_text(effective_at="2026-01-01T00:00:00+01:00", supersedes="[A]"),
    "standards/pack.toml": CONTRACT
    + gate_table("x", whenPaths=["a"], timeoutSecs=3)
    + '[[prompt]]\nname="p"\nrole="worker"\ntextFile="p"\n',
}
fragments = st.sampled_from(
    [*"[]{}\"'#:,-*&!|>\\\n\r\t =.\0", "---", "\n  ", "[[", "9" * 5000, "[" * 3000, "{a," * 2000]
)


@given(
    st.sampled_from(sorted(SEEDS)),
    st.lists(
        st.tuples(st.integers(0, 300), st.integers(0, 8), fragments.map(str.encode) | st.binary(max_size=6)), max_size=5
    ),
)
@settings(max_examples=1500)
def test_no_input_makes_the_loader_raise(path, splices):
    data = SEEDS[path].encode()
    for position, length, inserted in splices:
        data = data[:position] + inserted + data[position + length :]
    loaded = load({path: data})
    assert all(isinstance(problem, Problem) and problem.file and problem.message for problem in loaded.problems)
    assert len(loaded.pack.digest) == 64


def test_the_digest_changes_with_every_key_of_a_preset():
    edits = [{}, {"preset": "mypy"}, {"args": ["-q"]}, {"suppressions": "allow"}]
    contracts = [CONTRACT + gate_table("x", **{"preset": "ruff"} | edit) for edit in edits]
    loaded = [load({TOML: contract, rule_path(): rule_text(checker="gate:g")}) for contract in contracts]
    assert len({one.require().digest for one in loaded}) == len(edits)


def test_the_digest_changes_with_every_key_of_an_authority():
    entries = [
        "",
        *(f"[[authority]]\napprovers = ['{who}']\n{key} = ['x']\n" for who in "ab" for key in ("rules", "paths")),
    ]
    assert len({load({TOML: CONTRACT + entry}).require().digest for entry in entries}) == len(entries)
