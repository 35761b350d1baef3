"""Ways of writing code that rule files often forbid, where the words name no single function or keyword."""

from flightrules.authoring.suggestions.constructs import Construct, call, whole
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_PY, _GO, _CPP, _JVM = ("python",), ("go",), ("cpp",), ("java", "kotlin")
_SETTINGS = ("env.*", "*.env.*", "config.*", "*.config.*", "settings.*", "**/config/**", "**/scripts/**")
_SECRET = r"(?:secrets|api keys|API keys|credentials|tokens)"
_TOKENS = (
    r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_[0-9A-Za-z]{36}|[sr]k_live_[0-9A-Za-z]{20}|sk-(?:ant|proj)-[\w-]{48}"
    r"|AIza[\w-]{35}|xox[abp]-[0-9]{8})"
)
_INJECTED = r"@(?:Autowired|Inject)\s*\n\s*(?:private|protected) [\w<>, ?]+;"

HABITS: list[tuple[str, Construct]] = [
    (
        r"classes",
        # An error has to be a class.
        Construct(JS, r"\bclass\s+\w*(?:[^r\W]|[^o\W]r)\s*(?:\{|<|extends\b|implements\b)", "class Cart {}"),
    ),
    *(
        (f"['\"]?use {word}['\"]?", whole(JS, rf"""^\s*["']use {word}["']""", f'"use {word}";', within=""))
        for word in ("client", "server", "strict")
    ),
    (
        r"(?:1|one|single)[ -]line ifs?|braceless ifs?|omit(?:ting)? (?:curly )?braces",
        whole(
            JS, r"^\s*if \(.*\) (?:return\b|throw\b|continue\b|break\b|[\w.]+\()[^{]*;$", "if (a) return;", within=""
        ),
    ),
    (r"function(?: declarations| keyword)", whole(JS, r"\bfunction\s+\w+\s*[(<]", "function run() {}")),
    (r"switch", Construct((*JS, "java", "csharp"), r"\bswitch\s*\(", "switch (value) {}")),
    (r"promise chain(?:s|ing)|raw promises", Construct(JS, r"\.then\(", "load().then(run)", "$A.then($$$)")),
    (r"barrel (?:files?|(?:re-)?exports?)", whole(JS, r"^export\s+\*\s+from\b", 'export * from "./cart";')),
    (
        r"(?:relative )?parent imports|relative imports?",
        whole(JS, r"""\bfrom ["']\.\./""", 'import cart from "../cart";', within=""),
    ),
    (
        r"deep relative (?:imports|paths)",
        whole(JS, r"""\bfrom ["'](?:\.\./){3}""", 'import cart from "../../../cart";', within=""),
    ),
    (
        r"hard-?coded? (?:hex )?colou?r(?:s| values| codes)|hex (?:colou?rs|codes|values)",
        Construct(
            JS,
            r"""(?:["']|-\[)#[0-9a-fA-F]{6}["'\]]""",
            'run("#ff0000")',
            within="",
            belongs_in=("*.config.*", "*theme*", "**/theme*/**", "*[cC]olor*", "*token*"),
        ),
    ),
    (
        r"disabl(?:e|ing) (?:[Ee][Ss])?[Ll]int rules",
        whole(JS, "eslint-disable", "// eslint-disable", within="comments"),
    ),
    (r"snapshot test(?:s|ing)", Construct(JS, r"\.toMatch(?:Inline)?Snapshot\(", "expect(a).toMatchSnapshot()")),
    (r"throw(?:ing)? (?:raw |plain )?strings", whole(JS, r"""^\s*throw ["'`]""", 'throw "gone";', within="")),
    (r"[Jj]est", Construct(JS, r"\bjest\.(?:fn|mock|spyOn)\(", "jest.fn()")),
    (r"process\.env", Construct(JS, r"\bprocess\.env\b", "run(process.env.KEY)", belongs_in=_SETTINGS)),
    (r"os\.environ", Construct(_PY, r"\bos\.environ\b", "run(os.environ)", belongs_in=_SETTINGS)),
    (r"os\.path\.join", call(_PY, "os.path.join")),
    (
        r"test classes|(?:wrap|group)(?:ping)? tests in(?:to)? (?:test )?classes|class-based tests",
        Construct(_PY, r"^class Test", "class TestCart: ..."),
    ),
    (r"unittest(?:\.TestCase)?", Construct(_PY, r"^class \w+\((?:unittest\.)?TestCase\)", "class A(TestCase): ...")),
    (r"typing generics", Construct(_PY, r"\b(?:List|Dict|Tuple|Set)\[", "value: List[int] = []")),
    (
        r"f-strings in log(?:ging| messages|ging calls| calls| statements|s)",
        whole(_PY, r"""\blog(?:ger|ging)?\.[a-z]+\(f["']""", 'logger.info(f"{value}")', within=""),
    ),
    (r"global(?: variables| keyword)?", Construct(_PY, r"^\s*global\s+\w", "global value")),
    (
        r"except(?: Exception)?: pass",
        Construct(_PY, r"\bexcept(?: Exception)?:\s*\n?\s*pass\b", "try:\n    run()\nexcept:\n    pass"),
    ),
    # The test of an error is the one use that an assertion replaces.
    (
        r"t\.Fatal(?:\(\))?",
        Construct(_GO, r"\bif err != nil \{\n\s*t\.Fatalf?\(", "if err != nil {\nt.Fatal(err)\n}"),
    ),
    (r"log", Construct(_GO, r"\blog\.Print(?:f|ln)?\(", "log.Println(value)")),
    (
        r"(?:stor(?:e|ing) )?context(?:\.Context|s)? in (?:a )?structs?",
        whole(_GO, r"^\s+\w+\s+context\.Context$", "type A struct {\n\tctx context.Context\n}"),
    ),
    (
        r"(?:\w+::)*\.?block_on(?:\(\))?",
        Construct(("rust",), r"\bblock_on\(", "run.block_on(work)", "$A.block_on($$$)"),
    ),
    (r"let _ =", Construct(("rust",), r"\blet _ =", "let _ = run()")),
    (r"field injection", whole(_JVM, _INJECTED, "class A {\n@Autowired\nprivate Cart cart;\n}")),
    (r"J[Uu]nit ?4", whole(_JVM, r"^import (?:static )?org\.junit\.[A-Z]", "import org.junit.Test;")),
    (r"@author", whole((*_JVM, *JS, "php"), r"@author\b", "/** @author Ada */", within="comments")),
    (r"return(?:ing)? null", Construct(("java", "csharp"), r"\breturn null;", "return null")),
    (r"NULL", Construct(_CPP, r"\bNULL\b", "run(NULL)")),
    (r"typedef", whole(_CPP, r"\btypedef\b", "typedef int Size;")),
    (r"(?:C\+\+ )?exceptions", Construct(_CPP, r"\bthrow\s+\w", "throw error")),
    (r"include guards", whole(_CPP, r"^#ifndef \w+_H(?:PP)?_*$", "#ifndef CART_H\n#define CART_H\n#endif", within="")),
    (r"sleep", Construct(("ruby",), r"^\s*sleep\b", "sleep 1")),
    (
        rf"(?:hard-?cod(?:e|ed|ing) )?{_SECRET}",
        whole(PROGRAMMING, _TOKENS, f'run("sk-proj-{"0" * 48}")', within=""),
    ),
]
