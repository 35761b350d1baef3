"""Telling code from the commands, file names, keys and prose that people also put in backticks."""

import re

from flightrules.authoring.suggestions.constructs import Construct, call
from flightrules.authoring.suggestions.languages import JS, PROGRAMMING

_NAME = r"[A-Za-z_]\w*"
_CHAIN = rf"{_NAME}(?:(?:\(\))?(?:\.|::){_NAME})*"
_ANY_ARGUMENTS = r"\((?:\.\.\.?|\u2026)?\)"
_FILE = re.compile(
    r"\.(?:md|mdx|json|jsonc|ya?ml|toml|lock|txt|env|ini|cfg|xml|html|s?css|sh|sql|[cm]?[jt]sx?|py|go|rs|rb|java|kts?"
    r"|cs|php|cpp|h|mod|sum|gradle|vue|com|co|net|org|io|dev|local|config|properties|exe)$"
)
_NOT_FILES = frozenset(["process.env", "import.meta.env", "Bun.env", "Deno.env"])
_ANY_VALUE = r"(?:[abnsxy]|value|obj|fn|callback|path|msg|message|str|text|ms|url)"
_PLACEHOLDER = re.compile(r"(?:\b|_)(?:[Ff]oo|[Bb]ar|[Bb]az|[Xx]xx|[Mm]y[A-Z_]|[Ss]ome[A-Z_])")
_SEVERAL_WORDS = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]|[A-Z]{2}[a-z]{2}")
_TOOLS = frozenset(["node_modules", "pull_request_target", "snake_case", "camelCase", "PascalCase", "JavaScript"])
_AGENT_TOOL = re.compile(r"mcp_|(?:Todo|Web|Multi|Notebook|AskUser)[A-Z][a-z]+$|(?:read|write|edit)_file$|apply_patch$")
_LITERAL = r"""(?:[Tt]rue|[Ff]alse|None|null|nil|\d+|""|'')"""
_UTILITY_CLASS = re.compile(
    r"(?:[a-z]{2,8}:)?(?:(?:bg|text|border|ring|fill|stroke)-(?:white|black|[a-z]{3,8}-(?:\d{2,3}|\*))"
    r"|space-[xy]-(?:\d{1,2}|\*)|(?:min-)?h-screen|transition-all)"
)
_TAG = re.compile(r"<(a|img|button|input|select|textarea|table|form|label|svg|dialog|h[1-6]|[A-Z][a-z]\w{1,40}) ?/?>")
_WITH_COLONS = ("rust", "cpp", "php", "ruby")
_WITH_NEW = (*JS, "java", "csharp", "php", "cpp")
_WITH_DOTS = tuple(name for name in PROGRAMMING if name not in ("c", "php"))


def construct_in(code: str, *, is_called: bool = False) -> Construct | None:
    """None unless the text can only be code, and says exactly what to look for."""
    if len(code) > 80 or not code.isascii() or _PLACEHOLDER.search(code) or is_a_file_or_a_host(code) or code in _TOOLS:
        return None
    if _AGENT_TOOL.match(code):
        return None
    code = code.removesuffix(";")
    return (
        _markup(code)
        or _marked(code)
        or _call(code, is_called)
        or _name(code)
        or _with_a_literal(code)
        or _with_any_values(code)
    )


def is_a_file_or_a_host(code: str) -> bool:
    return bool(_FILE.search(code)) and code not in _NOT_FILES


def _markup(code: str) -> Construct | None:
    if _UTILITY_CLASS.fullmatch(code):
        regex = r"(?:^|[^\w-])" + code.replace("*", r"\d+") + r"(?:$|[^\w-])"
        return Construct(JS, regex, f'run("{code.replace("*", "100")}")', within="")
    if found := _TAG.fullmatch(code):
        # After a word it is a type argument, as in `Array<Link>`.
        return Construct(JS, rf"^[^/*]*(?:^|[^\w/*])<{found[1]}(?:$|[\s/>])", f"run(<{found[1]} />)", within="")
    return None


def _marked(code: str) -> Construct | None:
    """The forms that a sign or a keyword gives away."""
    if found := re.fullmatch(rf"({_NAME}!)(?:{_ANY_ARGUMENTS})?", code):
        return Construct(("rust",), rf"\b{found[1]}", f"{found[1]}()", f"{found[1]}($$$)")
    if found := re.fullmatch(rf"#?\[({_NAME}){_ANY_ARGUMENTS}\]", code) or re.fullmatch(rf"#\[({_NAME})\]", code):
        return Construct(("rust",), rf"#!?\[{found[1]}\b", f"#[{found[1]}(x)] let x = 1")
    if re.fullmatch(rf"#\[{_NAME}\([\w:]+\)\]", code):
        return Construct(("rust",), re.escape(code), f"{code} let x = 1")
    if found := re.fullmatch(rf"(@(?:[A-Z]\w+|\w+(?:\.\w+)+))(?:{_ANY_ARGUMENTS})?", code):
        languages = ("java", "kotlin", "typescript", "python") if found[1][1].isupper() else ("python",)
        return Construct(languages, rf"{re.escape(found[1])}\b", f"{found[1]}\nclass Example {{}}", is_whole=True)
    if found := re.fullmatch(rf"((?:throw )?new ({_CHAIN}))(?:{_ANY_ARGUMENTS})?", code):
        # `new Date()` is the time now, and `new Date(text)` is not.
        end = r"\(\)" if code.endswith("Date()") else r"\s*[(<]"
        return Construct(_WITH_NEW, r"\b" + re.escape(found[1]).replace(r"\ ", r"\s+") + end, f"{found[1]}()")
    if found := re.fullmatch(rf"raise ([A-Z]\w+)(?:{_ANY_ARGUMENTS})?", code):
        return Construct(("python",), rf"\braise\s+{found[1]}\b", f"raise {found[1]}()")
    if re.fullmatch(r"from [\w.]+ import \w+", code):
        return Construct(("python",), rf"\b{code.replace('.', '[.]')}\b", code, code)
    return None


def _call(code: str, is_called: bool) -> Construct | None:
    found = re.fullmatch(rf"(\.)?({_CHAIN}?)({_ANY_ARGUMENTS})?", code)
    if not found or not (found[3] or is_called):
        return None
    name = found[2]
    if found[1]:
        return Construct(_WITH_DOTS, rf"\.{re.escape(name)}\(", f"value.{name}()", f"$A.{name}($$$)")
    if "::" in name:
        return Construct(_WITH_COLONS, rf"\b{re.escape(name)}\(", f"{name}()", f"{name}($$$)")
    if chained := re.fullmatch(r"[a-z]{1,2}(\.\w+\(\)\..+)", name):
        # So short a name is only an example of what the chain starts from.
        return Construct(_WITH_DOTS, rf"{re.escape(chained[1])}\(", f"{name}(value)", f"$A{chained[1]}($$$)")
    if "." in name:
        return call(_WITH_DOTS, name)
    if _SEVERAL_WORDS.search(name):
        # Such a name is the same function whether or not something stands before it.
        return Construct(PROGRAMMING, rf"\b{name}\s*[(<]", f"{name}()")
    return call(PROGRAMMING, name) if found[3] else None


def _name(code: str) -> Construct | None:
    if re.fullmatch(rf"\.{_NAME}", code) and _SEVERAL_WORDS.search(code):
        return Construct(_WITH_DOTS, rf"\{code}\b", f"run(value{code})")
    if not re.fullmatch(_CHAIN, code) or not (_SEVERAL_WORDS.search(code) or "." in code or "::" in code):
        return None
    languages = _WITH_COLONS if "::" in code else _WITH_DOTS if "." in code else PROGRAMMING
    return Construct(languages, rf"\b{re.escape(code)}\b", f"run({code})")


def _with_any_values(code: str) -> Construct | None:
    """Only for arguments that stand for anything. A ban on `log.info(error)` is about the error."""
    found = re.fullmatch(rf"([\w.]+)\(({_ANY_VALUE}(?:, {_ANY_VALUE}){{0,3}})\)", code)
    if not found or re.match(rf"{_ANY_VALUE}\.", code) or not _name(found[1]):
        return None
    variables = ", ".join(f"$A{place}" for place in range(found[2].count(",") + 1))
    return Construct(_WITH_DOTS, rf"\b{re.escape(found[1])}\(", code, f"{found[1]}({variables})")


def _with_a_literal(code: str) -> Construct | None:
    if found := re.fullmatch(rf"({_NAME}) ?= ?(True|False|None)", code):
        return Construct(("python",), rf"\b{found[1]}\s*=\s*{found[2]}\b", f"run({code})")
    if found := re.fullmatch(rf"({_CHAIN})\(({_LITERAL})\)", code):
        name = re.sub(r"^(?:obj|x)\.", "$A.", found[1])
        return Construct(PROGRAMMING, "", code, f"{name}({found[2]})")
    if found := re.fullmatch(rf"(?:[a-z_]{{1,8}})?(\.{_NAME}\(\) (?:[!=]==?|>) {_LITERAL})", code):
        return Construct(
            _WITH_DOTS, re.escape(found[1]).replace(r"\ ", " ") + r"\b", f"run(value{found[1]})", f"$A{found[1]}"
        )
    if found := re.fullmatch(r"([!=]=) (null|None)", code):
        languages = ("python",) if found[2] == "None" else ("csharp",)
        return Construct(languages, rf"{found[1]}\s*{found[2]}\b", f"run(value {code})")
    return None
