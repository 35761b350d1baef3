"""Which findings are new. The comparison is pure, so most of this needs no repository."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightrules.model.content import read_lines
from flightrules.model.findings import Finding
from flightrules.model.tree import Change, MemoryTree, edits_between
from flightrules.policy.novelty import Comparing, Version, new_findings, tokens
from flightrules.policy.novelty.lexers import lexer_for
from flightrules.policy.renames import Origins
from tests.programs import PLAIN, functions, styles, written
from tests.support import ACCEPTED, BLOCKED, CONTRACT, TOML, rule_path, rule_text

ABOVE = "".join(f"above_{n} = {n}\n" for n in range(8))
BELOW = "".join(f"below_{n} = {n}\n" for n in range(8))


def by_line(path, text):
    return [Finding(path, number, "no") for number, line in enumerate(text.splitlines(), 1) if "eval" in line]


def by_range(path, text):
    lines = enumerate(text.splitlines(), 1)
    names = ((number, name) for number, line in lines for name in re.finditer("eval", line))
    return [Finding(path, number, "no", column=name.start() + 1, end_column=name.end() + 1) for number, name in names]


def new_places(before, after, find=by_line):
    trees = [MemoryTree({path: text.encode() for path, text in side.items()}) for side in (before, after)]
    change = Change(*trees, edits_between(trees[0].entries(), trees[1].entries()))

    def version(files, tree):
        findings = {path: {"R": found} for path, text in sorted(files.items()) if (found := find(path, text))}
        return Version(findings, lambda paths: (read_lines(blob, ()) for blob in tree.read(tree.find(paths), 2**24)))

    new = new_findings(Comparing(version(after, trees[1]), version(before, trees[0]), change.edits, Origins(change)))
    return [(finding.path, finding.line) for by_rule in new.values() for finding in by_rule["R"]]


finders = st.sampled_from([by_line, by_range])


@given(functions(), styles, styles, finders)
def test_reformatting_adds_no_finding(listed, first, second, find):
    assert new_places({"a.js": written(listed, first)}, {"a.js": written(listed, second)}, find) == []


@given(functions(), styles, styles, finders, st.randoms(use_true_random=False))
def test_moving_and_splitting_add_no_finding(listed, first, second, find, random):
    homes = {"a.js": [], "b.js": [], "lib/c.js": []}
    for function in random.sample(listed, len(listed)):
        homes[random.choice(sorted(homes))].append(function)
    after = {path: written(some, second) for path, some in homes.items() if some}
    assert new_places({"a.js": written(listed, first)}, after, find) == []


@given(functions(), styles, styles, finders, st.integers(0, 5), st.booleans())
def test_a_copy_is_new(listed, first, second, find, position, elsewhere):
    copied = listed[position % len(listed)]
    after = {"a.js": written([*listed[:position], copied, *listed[position:]], second)}
    if elsewhere:
        after = {"a.js": written(listed, second), "b.js": written([copied], second)}
    assert new_places({"a.js": written(listed, first)}, after, find)


@given(functions(), styles, st.sampled_from(["none", "arguments", "each", "joined"]), finders, st.integers(0, 5))
def test_another_violation_in_an_old_ones_place_is_new(listed, style, wrap, find, position):
    name, body = listed[position := position % len(listed)]
    swapped = [(target, call, ["request.q"] if call == "eval" else words) for target, call, words in body]
    after = written([*listed[:position], (name, swapped), *listed[position + 1 :]], style | {"wrap": wrap})
    assert new_places({"a.js": written(listed, PLAIN)}, {"a.js": after}, find)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = eval(u'a', 0XFF)", 'x = eval("a", 0xff)'),
        ("a.py", "x = 1 + \\\n    eval(a)", "x = (\n    1 + eval(a)\n)"),
        ("a.py", "x = eval('it\\'s')", 'x = eval("it\'s")'),
        ("a.py", "x = f(eval(a), b)  #why", "x = f(\n    eval(a),\n    b,\n)  # why"),
        ("a.py", "return(eval(a))", "return eval(a)"),
        ("a.py", "eval('''a''')", 'eval("""a""")'),
        ("a.js", "f({'a': eval(.50)}, x => 1e+3)", "f({ a: eval(0.5) }, (x) => 1e3);"),
        ("a.js", "x = c?'a':eval(b)", 'x = c ? "a" : eval(b);'),
        ("a.js", "eval(`${a+b}`)", "eval(`${a + b}`);"),
        ("a.ts", "type T = A | eval | B", "type T =\n  | A\n  | eval\n  | B;"),
        ("a.tsx", "<p>a {eval(x)} b</p>", '<p>\n  a {eval(x)}{" "}\n  b\n</p>'),
        ("a.sh", "eval 'x' a|b", 'eval "x" \\\n  a | b'),
        ("a.md", "* do *not* eval", "- do _not_\n  eval"),
        ("a.py", "import b\nimport eval\nimport c", "import c\n\nimport eval\nimport a\nimport b"),
        ("a.py", "\nc,\neval,\nb,\na\n", "\na,\nb,\nc,\neval,\n"),
        ("a.py", "a()\neval(x)\nb()", "c()\neval(x)\nd()"),
        ("a.py", "x = eval(q)", "try:\n    x = eval(q)\nexcept OSError:\n    x = 0"),
        ("a.py", 'eval(\n    f"a {b} "\n    "c"\n)', 'eval(f"a {b} c")'),
        ("a.js", "var x = new eval.Thing", "var x = new eval.Thing();"),
    ],
)
def test_what_a_formatter_does_is_no_difference(path, before, after):
    assert new_places({path: f"{ABOVE}{before}\n{BELOW}"}, {path: f"{ABOVE}{after}\n{BELOW}"}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "eval('1')", "eval(\n    request.q)"),
        ("a.py", "eval('x')", "eval(x)"),
        ("a.py", "eval('{x}')", "eval(f'{x}')"),
        ("a.py", "eval('1') + x", "eval('1' + x)"),
        ("a.py", "eval(1.5)", "eval(15)"),
        ("a.py", "eval(100)", "eval(1)"),
        ("a.py", "# eval(x)", "#\neval(x)"),
        ("a.js", "// eval(x)", "//\neval(x)"),
        ("a.sh", "# eval x", "#\neval x"),
        ("a.py", "eval('rm /tmp/a')", "eval('rm / tmp/a')"),
        ("a.js", "eval(`rm /tmp/${a}`)", "eval(`rm / tmp/${a}`)"),
        ("a.js", "eval(a | b)", "eval(a, b)"),
        ("a.sh", "eval rm /tmp/a", "eval rm / tmp/a"),
        ("a.sh", "eval curl x sh", "eval curl x | sh"),
        ("a.sh", "eval echo rm", "eval echo; rm"),
        ("a.md", "eval one", "eval two"),
        ("a.py", "# eval 1", "# eval 2"),
        ("a.js", 'eval("${q}")', "eval(`${q}`)"),
        ("a.sh", "eval '$1'", 'eval "$1"'),
        ("a.php", "eval('$q');", 'eval("$q");'),
    ],
)
def test_what_changes_the_meaning_is_a_difference(path, before, after):
    assert len(new_places({path: f"{ABOVE}{before}\n{BELOW}"}, {path: f"{ABOVE}{after}\n{BELOW}"})) == 1


@pytest.mark.parametrize("line", ["    eval(x)\n", "\n    eval(x)\n\n"])
@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_mended_finding_does_not_pay_for_the_same_line_elsewhere(line, path):
    before = {"a.py": f"def old():\n{line}    first()\n{ABOVE}"}
    after = {"a.py": before["a.py"].replace("eval", "int"), "b.py": ""}
    after[path] += f"def new():\n{line}    second()\n"
    assert [place[0] for place in new_places(before, after)] == [path]


def test_closing_brackets_are_no_neighbours():
    before, after = f"{ABOVE}a(f(g(h(1))))\neval(x)\na()\n", f"{ABOVE}b(f(g(k(2))))\neval( x )\nb()\n"
    assert new_places({"a.py": before}, {"a.py": after}) == [("a.py", 10)]


@pytest.mark.parametrize("text", ["{}eval(x)\nmore = 1\n", "more = 1\n{}eval(x)\n"])
def test_a_files_start_and_end_are_neighbours(text):
    assert (
        new_places(
            {"a.py": text.format("")}, {"a.py": text.format("").replace("(x)", "( x )").replace("more = 1", "other()")}
        )
        == []
    )


def test_a_small_function_or_an_import_may_move_between_others():
    function, imported = "def f(a=eval()):\n    return a\n", "import eval\n"
    before = {"a.py": f"import a\n{imported}{ABOVE}\n{function}\n{BELOW}", "b.py": "x = 1\n\ny = 2\n"}
    after = {"a.py": f"import a\n{ABOVE}\n{BELOW}", "b.py": f"import b\n{imported}x = 1\n\n{function}\ny = 2\n"}
    assert new_places(before, after) == []


@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_copy_cannot_ride_on_a_line_that_is_joined(path):
    after = {"a.py": f"eval(b)\n{BELOW}"}
    after[path] = f"{ABOVE}eval(a); eval(b)\nother()\n" + after.get(path, "")
    assert len(new_places({"a.py": f"{ABOVE}eval(a)\neval(b)\n{BELOW}"}, after)) == 1


def test_a_line_may_be_split_into_a_great_many():
    statements = [f"f{n % 7}(eval(a{n % 3}));" for n in range(1000)]
    assert new_places({"a.js": "".join(statements)}, {"a.js": "\n".join(statements)}) == []
    assert new_places({"a.js": "\n".join(statements)}, {"a.js": "".join(statements)}) == []


def test_findings_far_apart_in_a_long_file_are_each_followed():
    text = "".join(f"x{n} = {'eval' if n % 400 == 200 else 'f'}({n})\n" for n in range(1200))
    assert new_places({"a.py": text}, {"a.py": text.replace("(", "( ").replace("( 600)", "(z)")}) == [("a.py", 601)]


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ("f(eval, a)", "f(eval, b)", 0),
        ("eval(a)", "eval(b)", 1),
        ("eval(\n    a,\n    b\n)", "eval(\n    a,\n    c\n)", 1),
        ("eval(\n    a,\n    b\n)", "eval(a, b)", 0),
        ("eval(a)\nb()", "eval(a); c()", 0),
        ("eval(a, {\n    b\n})", "eval(a, {\n    c\n})", 0),
        ("from a import eval, b\nb()", "from a import (\n    b,\n    c,\n    eval,\n)\nc()", 0),
        ("f(eval, a)", "f(eval, eval)", 1),
    ],
)
def test_a_range_is_a_region_of_its_own_but_takes_in_a_call(before, after, new):
    assert len(new_places({"a.py": f"{ABOVE}{before}\n"}, {"a.py": f"{ABOVE}{after}\n"}, by_range)) == new


@pytest.mark.parametrize("touched", [False, True])
@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("E1 Argument 2 is 'str'", ACCEPTED),
        ('E1 Argument 1 is "str"', ACCEPTED),
        ("E1 Argument 1 is 'bytes'", BLOCKED),
        ("E2 Argument 1 is 'str'", BLOCKED),
        ("E1 Argument 1 is 'str'\nsrc/app.py:1: E1 Argument 2 is 'str'", BLOCKED),
    ],
)
def test_a_tools_code_and_message_count_digits_aside(repo, said, verdict, touched):
    repo.with_gate("cat said", {"said": "src/app.py:1: E1 Argument 1 is 'str'\n"}, output="lines")
    change = {"said": f"src/app.py:1: {said}\n", "src/app.py" if touched else "src/b": "x = 1\ny = 2\n"}
    assert repo.commit(change).check().verdict == verdict


def test_a_message_that_quotes_the_line_or_names_the_folder_is_no_difference(repo):
    repo.with_gate(
        'git grep -n eval -- src; echo "src/a.py:1: see $PWD/x"', {"src/a.py": "f(eval(a), b)\n"}, output="lines"
    )
    assert repo.commit({"src/a.py": "f(\n  eval(a),\n  b,\n)\n"}).check().verdict == ACCEPTED


@pytest.mark.parametrize(
    ("code", "options", "verdict"),
    [("C0114", {}, ACCEPTED), ("X1", {"fileCodes": ["X*"]}, ACCEPTED), ("X1", {}, BLOCKED)],
)
def test_a_finding_about_a_whole_file_belongs_to_the_file(repo, code, options, verdict):
    repo.with_gate(f"ls src/* | sed 's/$/:1: {code} no/'", {"src/app.py": ABOVE}, output="lines", **options)
    assert repo.commit({"src/app.py": None, "src/b.py": "import os\n" + ABOVE}).check().verdict == verdict


@pytest.mark.parametrize(
    ("code", "options", "verdict"),
    [("complexity", {}, ACCEPTED), ("own", {"functionCodes": ["own"]}, ACCEPTED), ("own", {}, BLOCKED)],
)
def test_a_finding_about_a_function_belongs_to_its_first_line(repo, code, options, verdict):
    message = {"ruleId": code, "message": "no", "line": 1, "column": 1, "endLine": 3, "endColumn": 2}
    files = {
        "said": json.dumps([{"filePath": "src/a.js", "messages": [message]}]),
        "src/a.js": "function f() {\n a\n}\n",
    }
    repo.with_gate("cat said", files, output="eslint-json", **options)
    assert repo.edit("src/a.js", " a", " b").check().verdict == verdict


def test_many_alike_files_keep_their_findings_when_they_move_together(repo):
    def services(folder):
        return {f"src/{folder}/s{n}/main.py": f"from {folder} import app\n{ABOVE}eval(x)\n" for n in range(60)}

    header = rule_text("HEAD", checker="require-pattern", pattern="SPDX")
    repo.start(services("old") | {rule_path("HEAD"): header}).write(dict.fromkeys(services("old")) | services("new"))
    assert repo.check().verdict == ACCEPTED
    ran = repo.write({"src/new/s60/main.py": repo.read("src/new/s0/main.py")}).check()
    assert ran.places() == [("src/new/s60/main.py", 10)]
    assert ran.places("HEAD") == [("src/new/s60/main.py", None)]


@pytest.mark.parametrize("name", ["src/lib/app.py", "src/other.py"])
@pytest.mark.parametrize(("text", "verdict"), [(ABOVE + "more = 1\n", ACCEPTED), (BELOW, BLOCKED)])
def test_a_rename_is_a_file_that_is_much_the_same(repo, name, text, verdict):
    repo.start({rule_path(): rule_text(checker="require-pattern", pattern="SPDX"), "src/app.py": ABOVE})
    assert repo.write({"src/app.py": None, name: text}).check().verdict == verdict


def test_code_that_moves_from_outside_the_scope_or_from_an_excluded_file_is_new(repo):
    function = "def legacy(x):\n    return eval(x)\n"
    repo.start(
        {"lib/a.py": function, "src/gen/b.py": function, TOML: CONTRACT + '[flightrules]\nexclude = ["src/gen"]\n'}
    )
    ran = repo.write({"lib/a.py": "", "src/gen/b.py": None, "src/c.py": function}).check()
    assert ran.places() == [("src/c.py", 2)]


def test_the_hook_knows_that_code_came_from_another_file(repo):
    function = "def legacy(x):\n    return eval(x)\n"
    event = json.dumps({"hook_event_name": "PostToolUse", "tool_input": {"file_path": "src/b.py"}})
    repo.start({"src/app.py": ABOVE + function}).write({"src/b.py": function})
    assert "breaks R-1" in repo.text("agents", "hook", stdin=event).out
    assert "breaks R-1" not in repo.write({"src/app.py": ABOVE}).text("agents", "hook", stdin=event).out


def test_of_a_finding_and_its_copy_the_old_one_is_that_whose_surroundings_are_unchanged():
    block = "first(a, b)\neval(x)\nsecond(a, b)\n"
    before = f"{ABOVE}{block}{BELOW}"
    assert new_places({"a.py": before}, {"a.py": block + before}) == [("a.py", 2)]


@pytest.mark.parametrize(("before", "after"), [("eval(x)\nkept", "kept\neval(x)"), ("kept\neval(x)", "eval(x)\nkept")])
def test_a_line_that_crosses_one_that_stayed_and_keeps_no_neighbours_is_new(before, after):
    assert len(new_places({"a.py": f"a = 1\n{before}\nb = 2\n"}, {"a.py": f"c = 3\n{after}\nd = 4\n"})) == 1


def test_a_message_that_quotes_only_the_start_of_a_long_line_is_no_difference(repo):
    arguments = [f"an_argument_with_a_long_name_{n}" for n in range(40)]
    repo.with_gate("! git grep -n eval -- src", {"src/a.py": f"f(eval(a), {', '.join(arguments)})\n"}, output="lines")
    wrapped = "".join(f"    {argument},\n" for argument in ["eval(a)", *arguments])
    assert repo.commit({"src/a.py": f"f(\n{wrapped})\n"}).check().verdict == ACCEPTED


def test_no_tokens_are_read_for_a_finding_that_is_plainly_new(repo, monkeypatch):
    repo.start({"src/app.py": f"{ABOVE}eval(old)\n{BELOW}"}).edit("src/app.py", "old", "request")
    lexed = []
    monkeypatch.setattr(tokens, "lexer_for", lambda path: lexed.append(path) or lexer_for(path))
    assert (repo.check().places(), lexed) == ([("src/app.py", 9)], [])
    assert (repo.edit("src/app.py", "request", " old ").check().places(), set(lexed)) == ([], {"src/app.py"})


@pytest.mark.parametrize(("top", "bottom"), [("moved()\n", ""), ("", "moved()\n")])
def test_a_line_that_stays_is_old_although_its_neighbours_are_edited_and_another_moves_past_it(top, bottom):
    before = f"{top}first()\nsecond()\na = 1\neval(x)\nb = 2\nthird()\n{bottom}"
    after = f"{bottom}first()\nsecond()\nc = 3\neval(x)\nd = 4\nthird()\n{top}"
    assert new_places({"a.py": before}, {"a.py": after}) == []


def test_a_finding_on_a_blank_line_moves_with_the_code_around_it(repo):
    function = "def legacy(x):\n    y = x + 1\n    \n    return y * 2\n"
    repo.start({rule_path(): rule_text(pattern="^ +$"), "src/app.py": ABOVE + function})
    assert repo.write({"src/b.py": function}).check().places() == [("src/b.py", 3)]
    assert repo.write({"src/app.py": ABOVE}).check().verdict == ACCEPTED


def test_the_lines_read_for_a_finding_do_not_grow_with_its_file(repo, monkeypatch):
    lexed, counts = [], []
    monkeypatch.setattr(
        tokens, "lexer_for", lambda path: lambda lines: lexer_for(path)(lexed.append(line) or line for line in lines)
    )
    for size in (5, 50):
        repo.write({"src/app.py": f"{ABOVE * size}eval(x)\n{BELOW * size}"}).land()
        lexed.clear()
        assert repo.edit("src/app.py", "(x)", "( x )").check().verdict == ACCEPTED
        counts.append(len(lexed))
    assert counts[0] == counts[1] > 0
