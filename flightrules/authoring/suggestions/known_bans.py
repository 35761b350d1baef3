"""The constructs that rule files often forbid, by the words that people use for them."""

import re

from flightrules.authoring.suggestions.constructs import Construct, call, whole
from flightrules.authoring.suggestions.known_habits import HABITS
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_TS, _PY, _GO, _RS, _JVM = ("typescript",), ("python",), ("go",), ("rust",), ("java", "kotlin")
_TRY = "try { run() } catch (error) {}"
FIXED_PORT = Construct(_GO, r'\bListen\w*\((?:"\w+", *)?"[\w.]*:[1-9]\d*"', 'net.Listen("tcp", ":8080")', within="")
LOCAL_IMPORT = Construct(
    _PY, "", "def run():\n    from shop import cart", "from $M import $N", narrowing=(("inside", "def $F($$$): $$$"),)
)
LOCAL_USE = Construct(_RS, "", "use shop::Cart", "use $M;", narrowing=(("inside", "fn $F($$$) { $$$ }"),))
PYTHON_ASSERT = Construct(_PY, r"^\s*assert\b", "assert value")
EMOJI = "[\U0001f300-\U0001faff\u2705\u274c\u2728]"
_CATCH_ALL = r"catch(?:ing)? (?:the |a )?(?:(?:general|generic|broad|bare|base|java) ){0,2}(?:java\.lang\.)?Exception"
_IMPL = r"Impl suffix(?:es)?(?: (?:for|on) (?:implementations|classes|types))?"
_JS_SKIP = Construct(JS, r"\b(?:it|test|describe)\.skip\b", "it.skip(name)")
_PYTHON_SKIP = whole(_PY, r"@(?:pytest\.mark|unittest)\.skip\b", "@pytest.mark.skip\ndef test_run(): ...")
_BANNED: list[tuple[str, Construct]] = [
    (r"(?:explicit |type )?any", Construct(_TS, r"(?:[:<|,]\s*|\bas\s+)any\b", "let value: any", "any")),
    (r"as any|any cast(?:s|ing)?", Construct(_TS, r"\bas\s+any\b", "run(value as any)", "$A as any")),
    (r"as unknown", Construct(_TS, r"\bas\s+unknown\b", "run(value as unknown)", "$A as unknown")),
    (r"as unknown as(?: \w+)?", Construct(_TS, r"\bas\s+unknown\s+as\b", "run(value as unknown as Order)")),
    (
        r"as|as (?:cast|type assertion|assertion)s?|type (?:assertions?|cast(?:s|ing))(?: with as)?",
        Construct(_TS, "", "run(value as Order)", "$A as $T", narrowing=(("unless", "$A as const"),)),
    ),
    (r"(?:! )?non-null assertions?(?: operators?)?(?: !)?", Construct(_TS, r"[\w)\]]![.;,)\[]", "run(value!)", "$A!")),
    (r"!!|no[nt]-null assertions?", Construct(("kotlin",), r"[\w)\]]!!", "value!!.run()")),
    (r"(?:typescript |ts )?enums?", whole(_TS, r"\benum\s+\w+\s*\{", "enum Size { Small }")),
    (r"namespaces?", whole(_TS, r"^\s*(?:export\s+)?namespace\s+\w", "namespace Shop {}")),
    (r"default exports?|export default", whole(JS, r"\bexport\s+default\b", "export default 1;")),
    (r"export \*(?: from.*)?|(?:wildcard|star) (?:re-)?exports?", whole(JS, r"\bexport\s+\*", 'export * from "a";')),
    (r"var", Construct(JS, r"\bvar\s+[\w{\[]", "var value = 1")),
    (r"debugger", Construct(JS, r"\bdebugger\b", "debugger")),
    (r"(?:commonjs )?require(?:\(\))|commonjs", call(JS, "require")),
    (r"==|loose equality", Construct(JS, r"[^=!]==[^=]", "run(a == b)", "$A == $B")),
    (r"console[. ]logs?(?:\(\))?", call(JS, "console.log")),
    (r"console(?:\.\*)?", Construct(JS, r"\bconsole\.\w+\(", "console.log(value)", "console.$F($$$)")),
    (r"(?:\w+)?\.only(?:\(\))?|focused tests", Construct(JS, r"\b(?:it|test|describe)\.only\b", "it.only(name)")),
    (r"\.?forEach(?:\(\))?", Construct(JS, r"\.forEach\(", "items.forEach(run)", "$A.forEach($$$)")),
    (
        r"(?:react )?class components?",
        whole(JS, r"\bextends\s+(?:React\.)?(?:Pure)?Component\b", "class A extends Component {}"),
    ),
    (r"inline styles?", whole(JS, r"\bstyle=\{\{", "const box = <p style={{ top: 0 }} />;", within="")),
    (r"else", Construct((*JS, "go"), r"\belse\b", "if (a) { b() } else { c() }")),
    (r"empty catch", Construct(JS, r"\bcatch\s*(?:\([^()]*\))?\s*\{\s*\}", _TRY, within="")),
    (r"nested ternar(?:y|ies)", Construct(JS, "", "run(a ? 1 : b ? 2 : 3)", "$A ? $B : $C ? $D : $E")),
    (
        r"(?:wildcard|star|namespace) imports?|import \*(?: as.*)?",
        whole(JS, r"\bimport\s+(?:type\s+)?\*\s*as\b", 'import * as a from "a";'),
    ),
    (r"(?:wildcard|star) imports?|(?:from \S+ )?import \*", Construct(_PY, r"\bimport\s+\*", "from shop import *")),
    (r"(?:wildcard|star) imports?", whole(_JVM, r"^import\s+(?:static\s+)?[\w.]+\.\*", "import java.util.*;")),
    (r"(?:wildcard|glob) imports?", whole(_RS, r"^use\s+[\w:]+::\*", "use shop::*;")),
    (r"dot imports?", whole(_GO, r'^\s*(?:import\s+)?\.\s+"', 'import . "fmt"', within="")),
    (r"relative imports?", Construct(_PY, r"^\s*from\s+\.", "from . import shop")),
    (
        r"(?:bare )?except:|bare excepts?",
        Construct(_PY, r"\bexcept\s*:", "try:\n    run()\nexcept:\n    raise", "except: $$$"),
    ),
    (r"except Exception:?", Construct(_PY, r"\bexcept\s+Exception\b", "try:\n    run()\nexcept Exception:\n    raise")),
    (
        r"mutable default (?:argument|parameter)s?",
        Construct(_PY, r"\bdef \w+\([^)]*=\s*(?:\[\]|\{\})", "def run(items=[]): ..."),
    ),
    (r"print(?:\(\))?", call(("python", "dart", "swift"), "print")),
    (r"(?:typing\.)?Any", Construct(_PY, r"\bAny\b", "value: Any = 1")),
    (r"(?:typing\.)?Optional(?:\[.*\])?", Construct(_PY, r"\bOptional\[", "value: Optional[int] = 1")),
    (r"(?:typing\.)?Union(?:\[.*\])?", Construct(_PY, r"\bUnion\[", "value: Union[int, str] = 1")),
    (r"(?:typing\.)?List(?:\[.*\])?", Construct(_PY, r"\bList\[", "value: List[int] = []")),
    (r"(?:typing\.)?Dict(?:\[.*\])?", Construct(_PY, r"\bDict\[", "value: Dict[str, int] = {}")),
    *((rf"{name}(?:\(\))?", call(_PY, name)) for name in ("exec", "hasattr", "getattr", "breakpoint")),
    (r"eval(?:\(\))?", call((*JS, "python", "ruby", "php"), "eval")),
    (r"fetch(?:\(\))?", call(JS, "fetch")),
    (r"panic(?:s|\(\))?", call(_GO, "panic")),
    (r"init\(\)", whole(_GO, r"\bfunc init\(\)", "func init() {}")),
    (r"interface\{\}", Construct(_GO, r"\binterface\{\}", "var value interface{}")),
    (r"fmt\.Print\*", Construct(_GO, r"\bfmt\.Print(?:f|ln)?\(", "fmt.Println(value)")),
    (r"hard-?coded port(?:s| numbers)", FIXED_PORT),
    (r"\.?unwrap(?:\(\))?", Construct(_RS, r"\.unwrap\(\)", "value.unwrap()", "$A.unwrap()")),
    (r"\.?expect(?:\((?:\.\.\.)?\))?", Construct(_RS, r"\.expect\(", "value.expect(why)", "$A.expect($B)")),
    (r"panic(?:s|!|!\(\))?", Construct(_RS, r"\bpanic!", "panic!()", "panic!($$$)")),
    (r"unsafe(?: code)?", Construct(_RS, r"\bunsafe\b", "unsafe { run() }")),
    (r"System\.out(?:\.print\w*)?(?:\(\))?", Construct(_JVM, r"\bSystem\.out\.print", "System.out.println(value)")),
    (r"#regions?", whole(("csharp",), r"^\s*#region\b", "#region Old\n#endregion", within="")),
    (r"goto", Construct(("go", "c", "cpp", "csharp"), r"\bgoto\b", "goto end")),
    (r"using namespace std;?", whole(("cpp",), r"\busing\s+namespace\s+std\b", "using namespace std;")),
    *((rf"{name}(?:\(\))?", call(("php",), name)) for name in ("dd", "dump")),
    (r"puts", Construct(("ruby",), r"^\s*puts\b", "puts value")),
    (r"!important", Construct(("css",), r"!important\b", "top: 0 !important")),
    *(
        (rf"(?:(?://|#|/\*) ?)?{marker}", whole(languages, regex, bad, within="comments"))
        for marker, languages, regex, bad in (
            ("@?ts-ignore", JS, "@ts-ignore", "// @ts-ignore"),
            ("@?ts-nocheck", JS, "@ts-nocheck", "// @ts-nocheck"),
            ("@?ts-expect-error", JS, "@ts-expect-error", "// @ts-expect-error"),
            ("eslint-disable", JS, "eslint-disable", "// eslint-disable-next-line"),
            ("biome-ignore", JS, "biome-ignore", "// biome-ignore lint: old"),
            ("noqa", _PY, r"#\s*noqa\b", "run()  # noqa"),
            ("type: ?ignore", _PY, r"#\s*type:\s*ignore\b", "run()  # type: ignore"),
            ("pylint: ?disable", _PY, r"pylint:\s*disable", "# pylint: disable=all"),
            ("nolint", _GO, r"//\s*nolint\b", "//nolint:all"),
            ("rubocop:disable", ("ruby",), "rubocop:disable", "# rubocop:disable all"),
        )
    ),
    (r"any", Construct(_GO, r"\bany\b", "var value any")),
    (r"assert", Construct(_GO, r"\bassert\.[A-Z]\w*\(", "assert.True(t, ok)")),
    (r"assert", PYTHON_ASSERT),
    (r"(?:inline|local|function-level|function-local) imports?|imports? inside functions", LOCAL_IMPORT),
    (r"(?:promise )?\.?then(?:\(\))?", Construct(JS, r"\.then\(", "load().then(run)", "$A.then($$$)")),
    (
        r"alias imports|import alias(?:es|ing)|aliased imports",
        whole(JS, r"\bimport\s+(?:type\s+)?\{[^}]*\sas\s", 'import { a as b } from "a";'),
    ),
    (r"(?:react\.|React\.)?FC", Construct(_TS, r"\bReact\.FC\b|:\s*FC\b", "let Cart: React.FC")),
    (r"force[ -]unwrap(?:s|ping)?", Construct(("swift",), r"[\w)\]]![.),\s]", "run(value!)")),
    (r"(?:inline|local|function-level|function-local) imports?|imports inside functions", LOCAL_USE),
    (r"(?:inline|dynamic) imports?|(?:await )?import\(\)", Construct(JS, r"\bawait\s+import\(", "await import(name)")),
    (r"try ?/ ?catch|try-catch", Construct(JS, r"\btry\s*\{", _TRY)),
    (r"for ?(?:\.\.\.?|-)in(?: loops?)?", Construct(JS, r"\bfor\s*\(\w+ \w+ in\b", "for (const key in map) {}")),
    (r"(?:React\.)?(?:PropTypes|propTypes)", Construct(JS, r"\bPropTypes\.", "run(PropTypes.string)")),
    (r"dangerouslySetInnerHTML", Construct(JS, r"\bdangerouslySetInnerHTML\b", "run({ dangerouslySetInnerHTML })")),
    (r"(?:java )?swing", whole(_JVM, r"^import\s+javax\.swing\b", "import javax.swing.JFrame;")),
    (r"(?:e\.)?printStackTrace(?:\(\))?", Construct(_JVM, r"\.printStackTrace\(\)", "error.printStackTrace()")),
    (r"var", Construct(("java", "csharp"), r"\bvar\s+\w+\s*=", "var value = 1")),
    (r"async void", whole(("csharp",), r"\basync\s+void\b", "class Example { async void Run() {} }")),
    (r"\.?format\(\)|str\.format(?:\(\))?", Construct(_PY, r"[\"']\.format\(", '"{}".format(value)', within="")),
    (r"double backticks", whole(_PY, r"(?:^|[^`])``[^`\s][^`]*``", '"""Returns ``None``."""', within="")),
    (r"skip(?:ped|ping)? tests|(?:it|test|describe)?\.skip(?:\(\))?", _JS_SKIP),
    (r"skip(?:ped|ping)? tests", _PYTHON_SKIP),
    (_CATCH_ALL, Construct(_PY, r"\bexcept\s+Exception\b", "try:\n    run()\nexcept Exception:\n    raise")),
    (_CATCH_ALL, Construct(("java",), r"\bcatch\s*\((?:final )?Exception\b", "try { run(); } catch (Exception e) {}")),
    (r"emojis?", whole(PROGRAMMING, EMOJI, 'run("\u2705")', within="")),
    (
        r"I[ -]prefix(?:es)? (?:for|on) interfaces?(?: names)?|prefix interfaces?(?: names)? with (?:an )?I",
        whole(_TS, r"\binterface\s+I[A-Z][a-z]", "interface IOrder {}"),
    ),
    (_IMPL, whole(_GO, r"^type\s+\w+Impl\b", "type cartImpl struct{}")),
    (_IMPL, whole((*_JVM, *_TS, "csharp"), r"\bclass\s+\w+Impl\b", "class CartImpl {}")),
    (
        r"Get prefix(?:es)? (?:for|on) getters|prefix getters with Get",
        whole(_GO, r"^func \([^)]+\) Get[A-Z]\w*\(\)", "func (c Cart) GetTotal() int { return 0 }")._replace(
            belongs_in=("*.pb.go",)
        ),
    ),
    (r"em[ -]?dash(?:es)?", whole(PROGRAMMING, "\u2014", "run() \u2014", within="")),
    (r"TODOs?", Construct(PROGRAMMING, r"\bTODO\b", "TODO: mend this", within="comments")),
    (r"FIXMEs?", Construct(PROGRAMMING, r"\bFIXME\b", "FIXME: mend this", within="comments")),
    (r"trailing (?:whitespace|spaces)", whole(PROGRAMMING, r"[ \t]+$", "run() \nrun()", within="")),
]
_BANNED_BY_NAME = [(re.compile(words), construct) for words, construct in (*_BANNED, *HABITS)]


def constructs_named(name: str) -> list[Construct]:
    """A name may mean one construct in each language. A capital that only opens a sentence makes no difference."""
    for spelling in (name, name.lower()):
        if found := [construct for words, construct in _BANNED_BY_NAME if words.fullmatch(spelling)]:
            return found
    return []
