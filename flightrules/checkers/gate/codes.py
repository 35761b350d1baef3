"""The codes of linters that say more than that a line is wrong."""

from fnmatch import fnmatchcase
from functools import lru_cache

from flightrules.model.findings import Finding
from flightrules.model.records import Gate

SYNTAX_ERROR = "syntax-error"
NOT_READ = "not-read"

# After one of these, the tool says nothing more of that file or, for the second table, of any.
_UNREAD_CODES = {
    "ours": f"{SYNTAX_ERROR} {NOT_READ}",
    "ruff and flake8": "invalid-syntax io-error E999 E902",
    "pylint": "E0001 F0001 F0002 F0010 fatal astroid-error parse-error",
    "mypy and yamllint": "syntax",
    "ShellCheck": "SC1070 SC1071 SC1072 SC1073 SC1088 SC1089",
}
_STOPPING_CODES = {
    "golangci-lint": "typecheck",
    "tsc's parser": """TS100[235] TS101[012] TS1034 TS1068 TS1084 TS1109 TS1110 TS112[14-9] TS113[0-9] TS114[02456]
        TS116[01] TS117[789] TS118[015] TS119[89] TS1209 TS1260 TS135[1237] TS138[125-9] TS1390 TS143[4-9] TS144[0-3]
        TS147[278] TS148[789] TS1490 TS2657 TS2754 TS2809 TS2819 TS618[89] TS1700[2678] TS1701[45] TS17021 TS18009
        TS1802[69] TS18030 TS800[2-9] TS801[0-7] TS8037""",
    # After an option that it does not know, or a file that it does not find, tsc may well go on.
    "tsc's options": """TS2318 TS5009 TS5011 TS505[1-9] TS506[2-46-9] TS507[014] TS5089 TS509[01568] TS510[1-9] TS5110
        TS630[46] TS6310 TS6379 TS1800[23]""",
}
# These are about a whole file or function. A gate adds to them with `fileCodes` and `functionCodes`.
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
_UNREAD = frozenset(" ".join(_UNREAD_CODES.values()).split())
_STOPPING = tuple(" ".join(_STOPPING_CODES.values()).split())
_ABOUT_A_FILE = frozenset(" ".join(_FILE_CODES.values()).split())
_ABOUT_A_FUNCTION = frozenset(" ".join(_FUNCTION_CODES.values()).split())


@lru_cache(maxsize=4096)
def lists(codes: tuple[str, ...], code: str) -> bool:
    """Whether a code is among some that a pack lists, which may be globs."""
    return any(fnmatchcase(code, pattern) for pattern in codes)


def leaves_file_unread(code: str) -> bool:
    return code in _UNREAD


def stops_the_tool(code: str) -> bool:
    return lists(_STOPPING, code)


def with_its_region(finding: Finding, gate: Gate) -> Finding:
    if finding.code in _ABOUT_A_FILE or lists(gate.file_codes, finding.code):
        return finding._replace(whole_file=True)
    if finding.code in _ABOUT_A_FUNCTION or lists(gate.function_codes, finding.code):
        return finding._replace(last_line=0, column=0, end_column=0)
    return finding
