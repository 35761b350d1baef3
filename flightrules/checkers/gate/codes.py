"""The codes of linters that are about a whole file or function, and not about the line that they are printed at.

A gate adds to these with `fileCodes` and `functionCodes`.
"""

from fnmatch import fnmatchcase
from functools import lru_cache

from flightrules.model.findings import Finding
from flightrules.model.records import Gate

_FILE_CODES = {
    "pylint": "C0114 C0302 C0304 C0305 R0401 R0801 missing-module-docstring too-many-lines",
    "ruff and flake8": "D100 D104 INP001 N999 CPY001 EXE001 EXE002 I002 A005 W292 W391",
    "ESLint": "max-lines max-classes-per-file eol-last unicode-bom unicorn/filename-case import/max-dependencies",
    "markdownlint": "MD041 MD043 MD047",
    "yamllint": "document-start new-line-at-end-of-file new-lines",
    "ShellCheck": "SC2148",
}
_FUNCTION_CODES = {
    "pylint": "C0115 C0116 R0902 R0903 R0904 R0911 R0912 R0913 R0914 R0915 R0917 R1702 R1710",
    "ruff and flake8": """C901 PLR0904 PLR0911 PLR0912 PLR0913 PLR0914 PLR0915 PLR0917 PLR1702
        D101 D102 D103 D105 D106 D107""",
    "ESLint": """complexity max-depth max-lines-per-function max-nested-callbacks max-params max-statements
        sonarjs/cognitive-complexity func-style prefer-arrow-callback""",
    "mypy": "no-untyped-def",
    "golangci-lint": "cyclop funlen gocognit gocyclo maintidx nestif",
    "clippy": "clippy::cognitive_complexity clippy::too_many_arguments clippy::too_many_lines",
}
_ABOUT_A_FILE = frozenset(" ".join(_FILE_CODES.values()).split())
_ABOUT_A_FUNCTION = frozenset(" ".join(_FUNCTION_CODES.values()).split())


@lru_cache(maxsize=4096)
def lists(codes: tuple[str, ...], code: str) -> bool:
    """Whether a code is among some that a pack lists, which may be globs."""
    return any(fnmatchcase(code, pattern) for pattern in codes)


def with_its_region(finding: Finding, gate: Gate) -> Finding:
    if finding.code in _ABOUT_A_FILE or lists(gate.file_codes, finding.code):
        return finding._replace(whole_file=True)
    if finding.code in _ABOUT_A_FUNCTION or lists(gate.function_codes, finding.code):
        return finding._replace(last_line=0, column=0, end_column=0)
    return finding
