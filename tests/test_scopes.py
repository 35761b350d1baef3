import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wcmatch import glob

from flightrules import resolve
from flightrules.model.pack import Pack
from flightrules.model.reach import Paths, ScopeIndex, TouchSet
from flightrules.model.records import STAGES, Rfc, Rule
from flightrules.model.scope import Scope


@pytest.mark.parametrize(
    ("entries", "path", "matches"),
    [
        ([], "anything", True),
        (["src"], "src", True),
        (["src"], "src/a/b.py", True),
        (["src"], "src2/a.py", False),
        (["src"], "Src/a.py", False),
        (["src"], "lib/src/a.py", False),
        (["**/*.py"], "a.py", True),
        (["**/*.py"], ".hidden/.a.py", True),
        (["**/*.py"], "a\nb/c\nd.py", True),
        (["src/*.py"], "src/a/b.py", False),
        (["*.py"], "deep/down/a.py", True),
        (["*.js"], "chart.js/index.ts", False),
        (["services/*/src"], "services/a/src/b/c.go", True),
        (["**/.github"], "a/.github/b.yml", True),
        (["*.{ts,tsx}"], "web/a.tsx", True),
        (["app/[id]/**"], "app/[id]/page.tsx", True),
        (["app/[id]/*.[jt]s"], "app/[id]/page.ts", True),
        (["app/[id]/**"], "app/i/page.tsx", True),
        (["app/[[...slug]]"], "app/[[...slug]]/page.tsx", True),
        (["{{name}}/**"], "{{name}}/a.py", True),
        (["src", "!src/**/*.md"], "ci.yml", False),
        (["!src/**/*.md", "src"], "src/a/b.md", False),
        (["!src/**/*.md", "src"], "src/a/b.py", True),
    ],
)
def test_what_a_scope_matches(entries, path, matches):
    assert Scope(tuple(entries)).matches(path) is matches


@pytest.mark.parametrize(
    ("touch", "scope", "reached"),
    [
        ("README.md", ["src"], False),
        ("api/**/*.py", ["*.ts"], False),
        ("*.md", ["src"], False),
        ("src/gen/**", ["src", "!src/gen"], False),
        ("src/li/**", ["src/lib"], False),
        ("src", ["src/lib/*.py"], True),
        ("src/**", ["*.ts"], True),
        ("**/*.py", ["src/lib"], True),
    ],
)
def test_what_a_touch_set_reaches(touch, scope, reached):
    assert (TouchSet([touch]).witness(Scope(tuple(scope))) is not None) is reached


def test_the_last_entry_of_a_touch_set_decides():
    touch_set = TouchSet(["src/**", "!src/gen/**", "src/gen/keep.py", "*.md"])
    paths = ["src/a.py", "src/gen/a.py", "src/gen/keep.py", "a.md", "docs/a.md"]
    assert [touch_set.admits(path) for path in paths] == [True, False, True, True, False]


names = st.sampled_from(["a", "b", "ab", "a.py", "b.ts", "ab.py"])
paths = st.lists(names, min_size=1, max_size=4).map("/".join)
parts = names | st.sampled_from(["*", "**", "**", "*.py", "a*", "*b", "?", "{a,b}", "*.{py,ts}", "[ab]"])
globs = st.lists(parts, min_size=1, max_size=3).map("/".join)
entries = st.builds(
    lambda added, minus: (*added, *(f"!{g}" for g in minus if added)),
    st.lists(globs, max_size=2),
    st.lists(globs, max_size=1),
)


def naive_entry(entry, path):
    """The documented meaning, with no index and no shortcut."""
    if path == entry or path.startswith(entry + "/"):
        return True
    if not set("*?[{") & set(entry):
        return False
    pattern = entry if "/" in entry else f"**/{entry}"
    patterns = [pattern] if entry.endswith((".py", ".ts", ".{py,ts}")) else [pattern, pattern + "/**"]
    return glob.globmatch(path, patterns, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB)


def naive(scope, path):
    hits = [entry for entry in scope if naive_entry(entry.removeprefix("!"), path)]
    return not scope or (bool(hits) and not any(entry[0] == "!" for entry in hits))


rule_fields = st.tuples(
    st.sampled_from(["draft", "approved", "enforced", "retired"]),
    st.sampled_from(["active", "trial", "retired"]),
    st.sets(st.sampled_from(STAGES), min_size=1),
    entries,
    st.sampled_from([(), ("Ops",), ("implementation",), ("docs", "ops")]),
)


@given(
    st.lists(rule_fields, max_size=8),
    st.lists(paths, max_size=6),
    st.sampled_from([None, *STAGES]),
    st.sampled_from([None, " OPS ", "x"]),
)
def test_resolution_equals_a_naive_reference(specs, changed, stage, task_class):
    rfcs = {status: Rfc(status, "t", "o", status) for status in ("draft", "approved", "enforced", "retired")}
    rules = {
        f"R{n}": Rule(f"R{n}", 1, rfc, "must", status, "s", (), tuple(stages), scope, classes)
        for n, (rfc, status, stages, scope, classes) in enumerate(specs)
    }
    counted = {"implementation", (task_class or "").strip().lower()}
    expected = [
        rule.id
        for rule in rules.values()
        if rule.rfc in ("approved", "enforced")
        and rule.status != "retired"
        and stage in (None, *rule.stages)
        and (not rule.task_classes or counted & {name.lower() for name in rule.task_classes})
        and (not rule.when_paths or any(naive(rule.when_paths, path) for path in changed))
    ]
    found = resolve(Pack(rfcs=rfcs, rules=rules), changed, stage=stage, task_class=task_class)
    assert [selection.rule.id for selection in found.selected] == expected


EVERY_PATH = [f"{a}/{b}/{c}" for a in "ab" for b in ("a", "ab", "b.ts") for c in ("b", "a.py")]
EVERY_PATH += [f"{a}{b}" for a in ("", "a/", "b/", "ab/", "a.py/") for b in ("a", "b", "ab", "a.py", "b.ts", "ab.py")]


@given(st.lists(entries, min_size=1, max_size=6))
def test_the_indexes_find_what_a_scan_finds(scopes):
    class AlwaysIndexed(Paths):
        _FEW = 0

    indexed, by_path = AlwaysIndexed(EVERY_PATH), ScopeIndex({str(n): Scope(s) for n, s in enumerate(scopes)})
    for number, scope in enumerate(scopes):
        expected = sorted(path for path in EVERY_PATH if naive(scope, path))
        assert indexed.select([Scope(scope)]) == expected
        assert all(str(number) in by_path.candidates(path) for path in expected)


@settings(max_examples=600)
@given(entries.filter(bool), entries)
def test_a_touch_set_reaches_the_scope_of_every_path_that_it_admits(touch, scope):
    touch_set = TouchSet(touch)
    reachable = any(touch_set.admits(path) and naive(scope, path) for path in EVERY_PATH)
    assert not reachable or touch_set.witness(Scope(scope)) is not None


@given(entries, entries)
def test_a_scope_that_covers_another_matches_all_that_it_does(wide, narrow):
    lost = [path for path in EVERY_PATH if naive(narrow, path) and not naive(wide, path)]
    assert not (lost and Scope(wide).covers(Scope(narrow)))
