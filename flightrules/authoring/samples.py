"""Code to try on each linter. There are several of each kind, since a project may have any one check on or off."""

from typing import NamedTuple


class Samples(NamedTuple):
    language: str
    endings: tuple[str, ...]
    good: tuple[str, ...]
    bad: tuple[tuple[str, str], ...]
    """The code of the finding that is expected, and the text."""


_DOCSTRING = '"""An example."""\n'
_TYPED = (f"{_DOCSTRING}\nCOUNT: int = 1\n",)
_MISTYPED, _UNDEFINED = f'{_DOCSTRING}\nCOUNT: int = "one"\n', f"{_DOCSTRING}\nCOUNT = missing\n"
_GO = "// Package example is an example.\npackage example\n"
_RUST = "//! An example.\n\n"

SAMPLES = {
    "ruff": Samples(
        "python",
        ("py",),
        (_DOCSTRING, f"{_DOCSTRING}\nfrom __future__ import annotations\n"),
        (
            ("F821", _UNDEFINED),
            ("F401", f"{_DOCSTRING}\nimport os\n"),
            ("E711", f"{_DOCSTRING}\nEMPTY = __doc__ == None\n"),
            ("I001", f"{_DOCSTRING}\nimport sys\nimport os\n\nNAMES = (os.name, sys.platform)\n"),
            ("B006", f"{_DOCSTRING}\n\ndef first(items=[]):\n    return items[0]\n"),
            ("S307", f'{_DOCSTRING}\nCOUNT = eval("1")\n'),
            ("UP004", f"{_DOCSTRING}\n\nclass Example(object):\n    pass\n"),
        ),
    ),
    "mypy": Samples("python", ("py",), _TYPED, (("assignment", _MISTYPED), ("name-defined", _UNDEFINED))),
    "pyright": Samples(
        "python", ("py",), _TYPED, (("reportAssignmentType", _MISTYPED), ("reportUndefinedVariable", _UNDEFINED))
    ),
    "eslint": Samples(
        "js",
        ("ts", "js", "tsx", "jsx", "mjs"),
        ("export const count = 1;\n", "export const count = 1\n", "// An example.\n", "'use strict';\n"),
        (
            ("no-debugger", "debugger;\n"),
            ("no-unused-vars", "const unused = 1;\n"),
            ("no-var", "var count = 1;\nString(count);\n"),
            ("no-undef", "missing();\n"),
            ("eqeqeq", "String(Date.now() == 1);\n"),
            ("no-console", "console.log(1);\n"),
        ),
    ),
    "tsc": Samples(
        "ts",
        ("ts", "tsx", "mts"),
        ("export const count: number = 1;\n",),
        (("2322", 'export const count: number = "one";\n'),),
    ),
    "golangci-lint": Samples(
        "go",
        ("go",),
        (_GO,),
        (
            (
                "govet",
                f'{_GO}\nimport "fmt"\n\n// Name is a name.\nvar Name = fmt.Sprintf("%d", "one")\n',
            ),
            ("unused", f"{_GO}\nfunc unused() {{}}\n"),
            ("errcheck", f'{_GO}\nimport "os"\n\n// Leave leaves.\nfunc Leave() {{\n\tos.Chdir("..")\n}}\n'),
            ("misspell", f"{_GO}\n// Count is what we recieve.\nconst Count = 1\n"),
            ("staticcheck", f"{_GO}\n// Same compares.\nfunc Same(n int) bool {{\n\treturn n == n\n}}\n"),
        ),
    ),
    "clippy": Samples(
        "rust",
        ("rs",),
        (f"{_RUST}fn main() {{}}\n",),
        (
            (
                "eq_op",
                f"{_RUST}fn main() {{\n    let count = std::env::args().count();\n    assert!(count == count);\n}}\n",
            ),
            ("needless_return", f"{_RUST}fn main() {{\n    return;\n}}\n"),
            ("unused_variables", f"{_RUST}fn main() {{\n    let count = 1;\n}}\n"),
        ),
    ),
    "shellcheck": Samples(
        "sh",
        ("sh",),
        ("#!/bin/sh\necho example\n",),
        (("2086", "#!/bin/sh\necho $1\n"), ("2164", "#!/bin/sh\ncd build\nls\n"), ("2034", "#!/bin/sh\nunused=1\n")),
    ),
}
