"""What a syntax pattern matches, and which patterns the lint refuses."""

import random
import re

import pytest
from ast_grep_py import SgRoot

from flightrules.checkers.patterns.search import PatternSet
from flightrules.syntax.grammars import GRAMMARS
from flightrules.syntax.parsed import Parsed
from flightrules.syntax.patterns import meaning
from flightrules.syntax.words import is_met, words_of
from tests.support import load, rule_path, rule_text

GO, JAVA = "package a\nfunc f() {{ {} }}\n".format, "class A {{ void f() {{ {} }} }}".format
MATCHES = [
    ("go", "fmt.Println($$$)", GO('fmt.Println(x); fmt.Println("a", 1); fmt.Println(); fmt.Print(x)'), 3),
    ("go", "fmt.Println($A)", GO("fmt.Println(x); _ = fmt.Println(a.b); fmt.Println(a, b)"), 2),
    ("go", "InsecureSkipVerify: true", GO("c := tls.Config{InsecureSkipVerify: true}"), 1),
    ("go", "interface{}", "package a\nfunc f(a interface{}) {}\n", 1),
    ("go", "func init() { $$$ }", "package a\nfunc init() { a(); b() }\nfunc other() {}\n", 1),
    ("c", "gets($A)", "int f() { gets(b); x = gets(c); if (gets(d)) {} fgets(e); }", 3),
    ("c", "goto $L", "int f() { goto a; }", 1),
    ("cpp", "using namespace std", "using namespace std;\nusing namespace app;", 1),
    ("java", "System.out.println($$$)", JAVA("System.out.println(1); out.println(1);"), 1),
    ("java", "catch (Exception $E) { $$$ }", JAVA("try {} catch (Exception e) { a(); } catch (Error e) {}"), 1),
    ("java", "@Autowired", "class A { @Autowired B b; @Autowired(required = false) C c; @Inject D d; }", 2),
    ("csharp", "async void $F($$$) { $$$ }", "class A { async void f() { a(); } async Task g() {} }", 1),
    ("rust", "$A.unwrap()", "fn f() { a.b().unwrap(); c.unwrap_or(1); }", 1),
    ("rust", "#[allow($$$)]", "#[allow(a)] fn f() {}", 1),
    ("python", "except: $$$", "try: a\nexcept E: b\nexcept:\n  b\n  c", 1),
    ("python", "shell=True", "run(a, shell=True); run(a, shell=False)", 1),
    ("python", "Optional[$T]", "def f(a: Optional[x]) -> Optional[y]: pass", 2),
    ("python", "@pytest.mark.skip", "@pytest.mark.skip\ndef f(): pass", 1),
    ("python", "get($$$, timeout=$T, $$$)", "get(u, timeout=1); get(timeout=1, b=2); get(u)", 2),
    ("python", "open('a')", """open("a"); open('a'); open("b")""", 2),
    ("python", "setup($$$)", "setup(1); x.setup(1); a = [*setup(2)]", 2),
    ("python", "sum($$$)", "sum(x for x in y if x); sum(y); any(x for x in y)", 2),
    ("python", "$A.join($B)", "a.join(x for x in y)", 1),
    ("python", "from typing import List", "from typing import (\n  Dict,\n  List,\n)\nfrom typing import Lists", 1),
    ("python", "import pdb", "import os, pdb\nimport a.pdb\nimport os as pdb\nfrom a import pdb", 1),
    ("javascript", "for ($$$) { $$$ }", "for (;;) {} for (const a of b) c(); for (a in b) {} while (a) {}", 3),
    ("javascript", "for ($A of $B) { $$$ }", "for (const a of b) {} for (a of b) {} for (let a in b) {}", 2),
    ("javascript", "f(($$$) => $B)", "f(x => x); f((x) => x); f(x)", 2),
    ("typescript", "any", "let a: any; f(x as any); let many", 2),
    ("typescript", "debugger;", "debugger\ndebugger;", 2),
    ("typescript", "export * from $A", """export * from 'a'; export * from "b";""", 2),
    ("typescript", "catch ($E) {}", "try {} catch (e) {}; try {} catch (e) { a() }", 1),
    ("typescript", "strict: false", "a = { strict: false, b: 1 }", 1),
    ("typescript", "eval($A)", "eval(a); interface A { eval(x) }", 1),
    ("javascript", "for (const $A of $B) { $$$ }", "async function f() { for await (const a of b) { c } }", 1),
    ("javascript", "new Array($$$)", "a = [...new Array(3)]; new ArrayBuffer(1)", 1),
    ("javascript", "it.only($$$)", "it.only(1); a = [...it.only(2)]; x.it.only(3)", 2),
    ("tsx", "dangerouslySetInnerHTML={$A}", "<a dangerouslySetInnerHTML={{ a }} />", 1),
    ("tsx", "<button $$$>", "x = <button a='1'>b</button>", 1),
    ("tsx", "<img $$$ alt=$A $$$ />", "<img alt='b' />; <img a alt={b} c />; <img a />", 2),
    ("typescript", "if ($C) $A else $B", "if (c) { a() } else { b() }; if (c) a(); else b(); if (c) a()", 2),
    ("typescript", "function $F() { $$$ a(); $$$ }", "function f() { b(); a(); c() } function g() { b() }", 1),
    ("typescript", "for ($$$) $B", "for (const a of b) c()", 1),
    ("ruby", "rescue Exception", "begin\n a\nrescue Exception\n b\nend", 1),
    ("php", "var_dump($$$)", "<?php var_dump($a);", 1),
    ("kotlin", "$A!!", "val a = b!!", 1),
    ("swift", "try! $A", "let a = try! b()", 1),
    ("bash", "rm -rf $A", "rm -rf x", 1),
    ("css", "!important", "a { b: c !important; }", 1),
    ("json", '"private": false', '{"private": false}', 1),
    ("yaml", "privileged: true", "a:\n  privileged: true\n", 1),
    ("hcl", 'acl = "public-read"', 'resource "a" "b" {\n acl = "public-read"\n}\n', 1),
]


def has_the_words(found, code):
    words = PatternSet(sorted(words_of(found.need)), by_line=False, bytewise=True)
    return is_met(found.need, frozenset(words.matching(code.encode())))


@pytest.mark.parametrize(("language", "pattern", "code", "number"), MATCHES)
def test_a_pattern_matches_the_code_that_it_looks_like(language, pattern, code, number):
    found = meaning(pattern, GRAMMARS[language])
    assert len(SgRoot(code, language).root().find_all({"rule": found.rule})) == number
    assert has_the_words(found, code)


GAPS = [" ", "\n", "\r\n", "\t", "\u00a0", "/* a */", "/** b **/", "/* /* c */ */", "// d\n", "# e\n", "\\\n", "?", "!"]


@pytest.mark.parametrize("seed", range(5))
def test_no_layout_or_comment_hides_a_match_from_the_search_for_words(seed):
    chance, matched = random.Random(seed), 0
    for language, pattern, code, _ in MATCHES * 20:
        found, tokens = meaning(pattern, GRAMMARS[language]), re.findall(r"\w+|\W", code)
        spread = "".join(token + chance.choice(GAPS) * (chance.random() < 0.15) for token in tokens)
        root = SgRoot(spread, language).root()
        if root.find({"rule": found.rule}) and not root.find(kind="ERROR"):
            matched += 1
            assert has_the_words(found, spread), (pattern, spread)
    assert matched > 100


@pytest.mark.parametrize("code", ["# do not eval it", "x.eval(1)", "evaluate(1)", "eval = 1"])
def test_a_file_that_only_has_the_word_is_not_worth_parsing(code):
    assert not has_the_words(meaning("eval($$$)", GRAMMARS["python"]), code)


@pytest.mark.parametrize("grammar", GRAMMARS.values(), ids=GRAMMARS)
def test_every_grammar_has_the_kinds_of_node_that_the_table_names(grammar):
    assert {stretch.part for stretch in Parsed("a", b"1", grammar).stretches} <= {"code", "strings"}


def problem(**fields):
    quoted = {key: value if key == "when_paths" else f"'{value}'" for key, value in fields.items()}
    (found,) = load({rule_path(): rule_text(checker="forbid-syntax", **quoted)}).problems
    return found


@pytest.mark.parametrize(
    ("fields", "cause", "fix"),
    [
        ({"pattern": "eval("}, "not one whole piece of code in any language", "`eval($$$)`"),
        ({"pattern": "eval(...)"}, "has `...`", "`eval($$$)`"),
        ({"pattern": r"\beval\("}, "regular expression", "`eval($$$)`"),
        ({"pattern": "`eval($$$)`"}, "not one whole piece", "`eval($$$)`"),
        ({"pattern": "eval($x)", "when_paths": "[*.py]"}, "taken literally", "`eval($X)`"),
        ({"pattern": "def $F($$$)", "language": "python"}, "in python", "`def $F($$$): $$$`"),
        ({"pattern": "function $F($$$) {", "language": "js"}, "javascript", "`function $F($$$) {$$$}`"),
        ({"pattern": ".unwrap()", "language": "rust"}, "in rust", "`$A.unwrap()`"),
        ({"pattern": "a(); b()", "language": "python"}, "in python", "`a()`"),
        ({"pattern": "use$HOOK($$$)"}, "part of a name", "`constraints`"),
        ({"pattern": "$A"}, "only a variable", "`eval($A)`"),
        ({"pattern": "// TODO"}, "is a comment", "`within: comments`"),
        ({"pattern": "a" * 1001}, "over the limit", "`$$$`"),
        ({"pattern": "a()", "language": "sql"}, "cannot parse `sql`", "forbid-pattern"),
        ({"pattern": "a()", "inside": "b()"}, "no room", "`$$$`"),
        ({"pattern": "a()", "not_inside": "b()"}, "`not-inside` has no room", "`$$$`"),
        ({"pattern": "a()", "inside": "b($$$)", "not_inside": "b($$$)"}, "excuses all", "differ"),
        ({"pattern": "a()", "inside": "for $A in", "language": "py"}, "`inside` is not one whole", "write"),
        ({"pattern": "a($B)", "unless": "a($B"}, "`unless` is not one whole", "`a($B)`"),
        ({"pattern": "a()", "unless": "a()"}, "excuses all", "narrower"),
        ({"pattern": "eval($$)", "language": "js"}, "taken literally", "`eval($$$)`"),
        ({"pattern": "get($$$)", "unless": "timeout=$T", "language": "py"}, "excuses nothing", "all of the excused"),
        ({}, "needs a `pattern` or a `pattern-file`", "add one"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused_with_a_form_that_does(fields, cause, fix):
    found = problem(**fields)
    assert cause in found.message
    assert fix in found.fix
    assert found.file == rule_path()


@pytest.mark.parametrize("seed", range(3))
def test_no_pattern_makes_the_parser_panic(seed, capfd):
    chance = random.Random(seed)
    parts = [*'(){}[]<>.,;:=!?@#$%&*\\/"`~ ', "$A", "$$$", "$$A", "a", "if", "é", "\u00a7", "\U0001f600"]
    for _ in range(20):
        pattern = "".join(chance.choices(parts, k=chance.randint(1, 8)))
        problems = load({rule_path(): rule_text(checker="forbid-syntax", pattern=f"'{pattern}'")}).problems
        assert {one.code for one in problems} <= {"invalid-value", "missing-field"}
    assert capfd.readouterr().err == ""
