"""usage: python -m tests.presets [PRESET...]

Run each preset with its real tool on a real repository, and print which promises hold.

Tools are found on PATH, or in the node_modules folder that NODE_MODULES names. Repositories are cloned from GitHub, or
from MIRRORS/OWNER+NAME/repo if MIRRORS is set. CASES, a regular expression, picks cases by name.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flightrules.model.presets import PRESETS
from tests.support import CONTRACT, PROJECT, RFC_PATH, TOML, Repo, rfc_text, rule_path, rule_text

Edit = str | Callable[[str], str] | None
"""Text to add to the end of a file, a function of its text, or None to delete it."""
Edits = Mapping[str, Edit]
NOTHING: Mapping[str, Any] = {}


class Expected(NamedTuple):
    disposition: str
    reason: str = ""
    """A regular expression."""
    findings: tuple[tuple[str, str], ...] | None = None
    """The path and code of each."""
    note: str = ""
    has_old: bool = False


class Case(NamedTuple):
    change: Edits
    expected: Expected
    base: Edits = NOTHING
    hides_tool: bool = False


class Trial(NamedTuple):
    repository: str
    commit: str
    scope: str
    setup: Edits
    file: str
    code: str
    """Of both the old error and the new one."""
    old: str
    reformatted: str
    new: str
    suppressed: str
    unparsable: str
    unparsed: Expected
    harmless: str
    weakened: Edits
    weakened_import: Edits = NOTHING
    more: Mapping[str, Case] = NOTHING


PASSES = Expected("passed", findings=())
PASSES_WITH_OLD = PASSES._replace(has_old=True)


def fails(path: str, *codes: str) -> Expected:
    return Expected("failed", findings=tuple((path, code) for code in codes))


def not_evaluated(reason: str) -> Expected:
    return Expected("not-evaluated", reason)


def not_read(path: str) -> Expected:
    return not_evaluated(f"(did|could) not read {re.escape(path)}")


def swap(old: str, new: str) -> Callable[[str], str]:
    def edit(text: str) -> str:
        assert old in text, old
        return text.replace(old, new)

    return edit


def notebook(*cells: str) -> Callable[[str], str]:
    blank: dict[str, Any] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    document = {"cells": [blank | {"source": [cell]} for cell in cells], "metadata": {}}
    return lambda _: json.dumps(document | {"nbformat": 4, "nbformat_minor": 4}, indent=1)


def without_dependencies(manifest: str) -> str:
    """So that the trial needs no registry."""
    return re.sub(r"(?m)^\[(?:.*dependencies|\[bench\])\]\n(?:.+\n)*", "", manifest).replace('"dep:serde"', "")


FLASK = "pallets/flask", "2ac89889f4cc330eabd50f295dcef02828522c69"
SIGNALS = "src/flask/signals.py"
UNDEFINED = "\nprint(new_name)\n"
PREVIEW = {"pyproject.toml": swap("[tool.ruff]\n", "[tool.ruff]\npreview = true\n")}
CALLEE = "\n\ndef trial_callee(n: int) -> int:\n    return n\n"
CALLER = {SIGNALS: CALLEE, "src/flask/caller.py": "from .signals import trial_callee\n\ntrial_callee(1)\n"}
CALLEE_CHANGED = {SIGNALS: swap("(n: int)", "(n: int, m: int)")}
MISTYPED = '\nnew_number: int = "new"\n'
PYRIGHT_EXCLUDES = {"pyrightconfig.json": swap("{", '{"exclude": ["src/flask/logging.py"], ')}
LOOSE = "\nexports.fresh = function (c, d) { return c == d }\n"
ESLINT_IGNORES = {"eslint.config.js": swap("[", "[{ ignores: ['lib/view.js'] }, ")}
DEBUGGER = {"lib/utils.js": "\ndebugger\n"}
GO_NEW = '\nfunc init() {\n\tos.Chdir("new")\n}\n'
RUST_NEW = "\n/// New.\npub fn trial_new(b: u8) -> u8 {\n    return b + 2;\n}\n"
WORKSPACE = {
    "Cargo.toml": '\n[workspace]\nmembers = ["a-macro", "a tool"]\nexclude = ["fuzz"]\n',
    "a-macro/Cargo.toml": '[package]\nname = "a-macro"\nedition = "2021"\n[lib]\nproc-macro = true\n',
    "a-macro/src/lib.rs": "// A\n",
    "a tool/Cargo.toml": '[package]\nname = "a-tool"\nedition = "2021"\n[lib]\ncrate-type = ["cdylib", "rlib"]\n'
    '[dependencies]\na-macro = { path = "../a-macro" }\n[build-dependencies]\nsemver = { path = ".." }\n',
    "a tool/src/lib.rs": "// A\n",
    **{f"a tool/{path}": "fn main() {}\n" for path in ("build.rs", "src/main.rs", "examples/an-example.rs")},
}
EVAL = '\neval("new")\n'

TRIALS = {
    "ruff": Trial(
        *FLASK,
        scope="[src]",
        setup={
            "pyproject.toml": swap("[tool.ruff]\n", '[tool.ruff]\nextend = "shared.toml"\n'),
            "shared.toml": "[lint]\n",
        },
        file=SIGNALS,
        code="F821",
        old="\nprint(old_name, 'old')\n",
        reformatted='\nprint(\n    old_name,\n    "old",\n)\n',
        new=UNDEFINED,
        suppressed="\nprint(new_name)  # noqa: F821\n",
        unparsable="\ndef (:\n",
        unparsed=not_evaluated(f"could not read {SIGNALS}"),
        harmless="\nharmless = 1\n",
        weakened={"pyproject.toml": swap("[tool.ruff.lint]\n", '[tool.ruff.lint]\nignore = ["F821"]\n')},
        weakened_import={"shared.toml": 'per-file-ignores = { "*.py" = ["F821"] }\n'},
        more={
            "preview keeps codes": Case({SIGNALS: UNDEFINED}, fails(SIGNALS, "F821"), PREVIEW),
            "preview, no parse": Case({SIGNALS: "\ndef (:\n"}, not_read(SIGNALS), PREVIEW),
            "notebook, old error": Case(
                {"src/n.ipynb": notebook("x = 1", "print(old)")},
                PASSES_WITH_OLD,
                {"src/n.ipynb": notebook("print(old)")},
            ),
            "notebook, new error": Case(
                {"src/n.ipynb": notebook("print(old)", "print(new)")},
                fails("src/n.ipynb", "F821"),
                {"src/n.ipynb": notebook("print(old)")},
            ),
            "notebook, not JSON": Case({"src/n.ipynb": "{"}, not_read("src/n.ipynb")),
            "in a default exclude": Case({"src/venv/x.py": UNDEFINED}, fails("src/venv/x.py", "F821")),
        },
    ),
    "mypy": Trial(
        *FLASK,
        scope="[src]",
        setup={
            "pyproject.toml": swap("[tool.mypy]\n", '[tool.mypy]\nplugins = ["tools/plugin.py"]\n'),
            "tools/plugin.py": "from mypy.plugin import Plugin\n\n\ndef plugin(version):\n    return Plugin\n",
        },
        file=SIGNALS,
        code="assignment",
        old="\nold_number: int = 'old'\n",
        reformatted='\nold_number: int = (\n    "old"\n)\n',
        new=MISTYPED,
        suppressed='\nnew_number: int = "new"  # type: ignore[assignment]\n',
        unparsable="\ndef (:\n",
        unparsed=not_evaluated(f"stopped part of the way: {SIGNALS}"),
        harmless="\nharmless = 1\n",
        weakened={"pyproject.toml": swap("[tool.mypy]\n", '[tool.mypy]\ndisable_error_code = ["assignment"]\n')},
        weakened_import={
            "tools/plugin.py": "\n\nclass Plugin(Plugin):\n    def __init__(self, options):\n"
            "        super().__init__(options)\n        options.ignore_errors = True\n"
        },
        more={
            "broken caller": Case(CALLEE_CHANGED, fails("src/flask/caller.py", "call-arg"), CALLER),
            "two modules of one name": Case(
                {"src/a/x.py": "x = 1\n", "src/b/x.py": "x = 1\n"}, not_evaluated("src/b/x.py: Duplicate module")
            ),
        },
    ),
    "pyright": Trial(
        *FLASK,
        scope="[src]",
        setup={"pyrightconfig.json": '{"extends": "./shared.json"}\n', "shared.json": '{"pythonVersion": "3.10"}\n'},
        file=SIGNALS,
        code="reportAssignmentType",
        old="\nold_number: int = 'old'\n",
        reformatted='\nold_number: int = (\n    "old"\n)\n',
        new=MISTYPED,
        suppressed='\nnew_number: int = "new"  # pyright: ignore\n',
        unparsable="\ndef (:\n",
        unparsed=fails(SIGNALS, "", "", ""),  # It goes on after a syntax error, and gives that no code.
        harmless="\nharmless = 1\n",
        weakened={"pyrightconfig.json": swap("{", '{"reportAssignmentType": false, ')},
        weakened_import={"shared.json": swap("{", '{"reportAssignmentType": false, ')},
        more={
            "broken caller": Case(CALLEE_CHANGED, fails("src/flask/caller.py", "reportCallIssue"), CALLER),
            "excluded file": Case(
                {"src/flask/logging.py": MISTYPED}, not_evaluated(r"it read \d+ of its \d+ files"), PYRIGHT_EXCLUDES
            ),
            "in a default exclude": Case({"src/.hidden/x.py": MISTYPED}, not_evaluated(r"it read \d+ of its")),
        },
    ),
    "eslint": Trial(
        "expressjs/express",
        "a3714473feb3d2908add734d340e7755fd85e0a3",
        scope="[lib]",
        setup={
            "eslint.config.js": "module.exports = [require('./shared'), { rules: { 'no-debugger': 'warn' } }]\n",
            "shared.js": "module.exports = { rules: { eqeqeq: ['error', 'allow-null'] } }\n",
        },
        file="lib/utils.js",
        code="eqeqeq",
        old="\nexports.old = function (a, b) { return a == b }\n",
        reformatted="\nexports.old = function (a, b) {\n  return a == b;\n};\n",
        new=LOOSE,
        suppressed=f"\n// eslint-disable-next-line eqeqeq{LOOSE}",
        unparsable="\nfunction (\n",
        unparsed=not_evaluated("could not read lib/utils.js"),
        harmless="\nexports.harmless = 1\n",
        weakened={"eslint.config.js": swap("'warn'", "'warn', eqeqeq: 'off'")},
        weakened_import={"shared.js": swap("'error'", "'off'")},
        more={
            "warning": Case(DEBUGGER, PASSES),
            "warning, --max-warnings": Case(
                DEBUGGER, fails("lib/utils.js", "no-debugger"), {TOML: 'args = ["--max-warnings", "0"]\n'}
            ),
            "warning that a rule claims": Case(
                DEBUGGER,
                fails("lib/utils.js", "no-debugger"),
                {rule_path(): swap("checker:", "codes: [no-debugger, eqeqeq]\nchecker:")},
            ),
            "ignored by the base": Case({"lib/view.js": LOOSE}, PASSES, ESLINT_IGNORES),
            "ignored, --max-warnings": Case(
                {"lib/utils.js": "\nexports.harmless = 1\n"},
                PASSES,
                {
                    **ESLINT_IGNORES,
                    TOML: 'args = ["--max-warnings", "0"]\n',
                    "lib/utils.js": swap("a == b }", "a === b }"),
                },
            ),
            "no configuration matches": Case({"lib/x.ts": LOOSE}, not_read("lib/x.ts")),
            "in a default exclude": Case({"lib/node_modules/x.js": LOOSE}, fails("lib/node_modules/x.js", "eqeqeq")),
        },
    ),
    "tsc": Trial(
        "developit/mitt",
        "6b41670516ed8e8b738612f60491995470aa63b3",
        scope="[src]",
        setup={
            # Its tests need packages, and TypeScript 6 refuses its way of resolving modules.
            "tsconfig.json": lambda _: '{"extends": "./shared.json", "compilerOptions": {}, "include": ["src/*.ts"]}\n',
            "shared.json": '{"compilerOptions": {"strict": true, "lib": ["es2020"], "types": []}}\n',
        },
        file="src/index.ts",
        code="TS7006",
        old="\nexport function old(a) { return a }\n",
        reformatted="\nexport function old(\n\ta,\n) {\n\treturn a;\n}\n",
        new="\nexport const fresh = (b) => b;\n",
        suppressed="\n// @ts-ignore\nexport const fresh = (b) => b;\n",
        unparsable="\nfunction (\n",
        unparsed=not_evaluated("stopped part of the way: src/index.ts"),
        harmless="\nexport const harmless = 1;\n",
        weakened={"tsconfig.json": swap("{}", '{"noImplicitAny": false}')},
        weakened_import={"shared.json": swap("true", "false")},
        more={
            "broken caller": Case(
                {"src/index.ts": swap("all?: EventHandlerMap<Events>", "all: EventHandlerMap<Events>")},
                fails("src/caller.ts", "TS2554"),
                {"src/caller.ts": "import mitt from './index';\nmitt();\n"},
            ),
            "excluded file": Case({"src/deep/x.ts": "export const x = 1;\n"}, not_read("src/deep/x.ts")),
            "old error that stops it": Case(
                {"src/index.ts": "\nexport const fresh = (b) => b;\n"},
                not_evaluated("stopped part of the way: src/x.ts"),
                {"src/x.ts": "export const x = new Date?.();\n"},
            ),
            "old error that does not": Case(
                {"src/index.ts": "\nexport const fresh = (b) => b;\n"},
                fails("src/index.ts", "TS7006"),
                {"src/x.ts": '/// <reference path="gone.ts" />\nexport type X = [a: string?];\n'},
            ),
            "checking switched off": Case(
                {"src/index.ts": "\nexport const fresh = (b) => b;\n"},
                not_evaluated("checked no types"),
                {"tsconfig.json": swap("{}", '{"noCheck": true}')},
            ),
        },
    ),
    "golangci-lint": Trial(
        "spf13/pflag",
        "5fdac2d16c16d60605cb8baa887e8c5c38ef623f",
        scope='["*.go"]',
        setup={
            # A change of layout would otherwise be a finding of its own.
            ".golangci.yaml": swap("formatters:\n    enable:\n        - gofmt\n", ""),
            TOML: 'env = ["CGO_ENABLED"]\n',
        },
        file="flag.go",
        code="errcheck",
        old='\nfunc init() { os.Chdir("old") }\n',
        reformatted='\nfunc init() {\n\tos.Chdir(\n\t\t"old",\n\t)\n}\n',
        new=GO_NEW,
        suppressed='\nfunc init() {\n\tos.Chdir("new") //nolint:errcheck\n}\n',
        unparsable="\nfunc (\n",
        unparsed=not_evaluated("stopped part of the way: flag.go"),
        harmless="\n// Harmless is.\nconst Harmless = 1\n",
        weakened={".golangci.yaml": swap("linters:\n", "linters:\n    disable: [errcheck]\n")},
        more={
            "broken caller": Case(
                {"flag.go": swap("func Callee()", "func Callee(_ int)")},
                not_evaluated("stopped part of the way: caller.go:3: not enough arguments"),
                {
                    "flag.go": "\n// Callee is.\nfunc Callee() {}\n",
                    "caller.go": "package pflag\n\nfunc init() { Callee() }\n",
                },
            ),
            "behind a build tag": Case(
                {"x.go": f'//go:build trial\n\npackage pflag\n\nimport "os"\n{GO_NEW}'}, not_read("x.go")
            ),
            "build tag that is set": Case(
                {"x.go": f'//go:build trial\n\npackage pflag\n\nimport "os"\n{GO_NEW}'},
                fails("x.go", "errcheck"),
                {".golangci.yaml": "run:\n    build-tags: [trial]\n"},
            ),
            "old error that stops it": Case(
                {"flag.go": GO_NEW},
                not_evaluated("stopped part of the way: x.go"),
                {"x.go": "package pflag\n\nvar _ int = missing\n"},
            ),
            "test file": Case({"flag_test.go": "\n// A comment.\n"}, PASSES),
            "marked as generated": Case(
                {"x.go": f'// Autogenerated file\n\npackage pflag\n\nimport "os"\n{GO_NEW}'},
                fails("x.go", "errcheck"),
            ),
        },
    ),
    "clippy": Trial(
        "dtolnay/semver",
        "8591f2344b52b31d85b538de58b76a676fe9ff90",
        scope='["*.rs"]',
        setup={"Cargo.toml": without_dependencies, "benches/parse.rs": None},
        file="src/lib.rs",
        code="clippy::needless_return",
        old="\n/// Old.\npub fn trial_old(a: u8) -> u8 { return a+1; }\n",
        reformatted="\n/// Old.\npub fn trial_old(a: u8) -> u8 {\n    return a + 1;\n}\n",
        new=RUST_NEW,
        suppressed=f"\n#[allow(clippy::needless_return)]{RUST_NEW}",
        unparsable="\nfn (\n",
        unparsed=not_evaluated("does not compile: .*src/lib.rs"),
        harmless="\n/// Harmless.\npub const HARMLESS: u8 = 1;\n",
        weakened={"Cargo.toml": '\n[lints.clippy]\nneedless_return = "allow"\n'},
        weakened_import={".cargo/config.toml": '[build]\nrustflags = ["-Aclippy::needless_return"]\n'},
        more={
            "broken caller": Case(
                {"src/lib.rs": swap("trial_old(a: u8)", "trial_old(a: u8, _: u8)")},
                not_evaluated(r"does not compile: .*E0061.* tests/caller\.rs:3"),
                {"tests/caller.rs": "#[test]\nfn calls() {\n    semver::trial_old(1);\n}\n"},
            ),
            "in no module": Case({"src/stray.rs": RUST_NEW}, not_read("src/stray.rs")),
            "workspace": Case({path: "// B\n" for path in WORKSPACE if path.endswith(".rs")}, PASSES, WORKSPACE),
            "gate in a member": Case(
                {"a tool/src/lib.rs": RUST_NEW},
                fails("a tool/src/lib.rs", "clippy::needless_return"),
                {**WORKSPACE, TOML: 'dir = "a tool"\n'},
            ),
            "behind a feature": Case({"src/serde.rs": RUST_NEW}, not_read("src/serde.rs")),
            "build script and test module": Case({"build.rs": "// A\n", "tests/util/mod.rs": "// B\n"}, PASSES),
        },
    ),
    "shellcheck": Trial(
        "rbenv/rbenv",
        "23c3041695feb811c18dbb270096c7956f7c377d",
        scope="[libexec]",
        setup={},
        file="libexec/rbenv-root",
        code="SC2086",
        old="\nif true; then ls $1; fi\n",
        reformatted="\nif true; then\n  ls $1\nfi\n",
        new="\ncat $2\n",
        suppressed="\n# shellcheck disable=SC2086\ncat $2\n",
        unparsable="\nif (\n",
        unparsed=not_evaluated("could not read libexec/rbenv-root"),
        harmless="\necho harmless\n",
        weakened={".shellcheckrc": "disable=SC2086\n"},
    ),
    "semgrep": Trial(
        *FLASK,
        scope="[src, tests]",
        setup={
            ".semgrep/rules.yml": "rules:\n  - id: no-eval\n    pattern: eval(...)\n    message: No eval.\n"
            "    languages: [python]\n    severity: ERROR\n"
        },
        file=SIGNALS,
        code="no-eval",
        old="\neval('old')\n",
        reformatted='\neval(\n    "old",\n)\n',
        new=EVAL,
        suppressed='\neval("new")  # nosemgrep\n',
        unparsable='\ndef (:\n  ]] eval("new"\n',
        unparsed=not_evaluated(f"could not read {SIGNALS}"),
        harmless="\nharmless = 1\n",
        weakened={".semgrep/rules.yml": swap("eval(...)", "never(...)")},
        more={
            "in a default exclude": Case({"tests/test_cli.py": EVAL}, fails("tests/test_cli.py", "no-eval")),
            "new ignore file": Case({SIGNALS: EVAL, ".semgrepignore": "src/\n"}, fails(SIGNALS, "no-eval")),
        },
    ),
}


def cases(name: str) -> Iterator[tuple[str, Case]]:
    trial, preset = TRIALS[name], PRESETS[name]
    new, refused = {trial.file: trial.new}, fails(trial.file, trial.code)
    yield "old error", Case({trial.file: trial.harmless}, PASSES_WITH_OLD)
    yield "new error", Case(new, refused)
    yield (
        "suppression",
        Case({trial.file: trial.suppressed}, refused if preset.deaf else fails(trial.file, "suppression")),
    )
    for label, edits in ("weakened", trial.weakened), ("weakened import", trial.weakened_import):
        if edits:
            yield label, Case({**new, **edits}, refused._replace(note=f"the base's {next(iter(edits))}"))
            # Or the refusal above could be that of an edit which weakens nothing.
            yield f"{label}, once landed", Case(new, PASSES, edits)
    yield "reformat", Case({trial.file: swap(trial.old, trial.reformatted)}, PASSES_WITH_OLD)
    yield "missing tool", Case(new, not_evaluated("could not start a program"), hides_tool=True)
    yield "no parse", Case({trial.file: trial.unparsable}, trial.unparsed)
    yield from trial.more.items()


def commit(repo: Repo, edits: Edits) -> None:
    for path, edit in edits.items():
        text = repo.read(path) if (repo.root / path).exists() else ""
        repo.write({path: edit(text) if callable(edit) else edit and text + edit})
    repo.git("add", "--force", "--", *edits)
    repo.commit()


def prepare(name: str, home: Path) -> Repo:
    trial, mirrors = TRIALS[name], os.environ.get("MIRRORS")
    source = f"https://github.com/{trial.repository}"
    if mirrors:
        source = f"{mirrors}/{trial.repository.replace('/', '+')}/repo"
    if subprocess.run(["git", "clone", "-q", "--no-checkout", source, home / name]).returncode:
        sys.exit(f"could not clone {source}")
    repo = Repo(home / name)
    repo.git("checkout", "-q", "-B", "main", trial.commit)
    repo.git("remote", "remove", "origin")
    repo.write({".git/info/exclude": "/node_modules\n"})
    pack = {
        TOML: f'{CONTRACT}\n[[gate]]\nname = "g"\npreset = "{name}"\n',
        RFC_PATH: rfc_text(),
        rule_path(): rule_text(checker="gate:g", when_paths=trial.scope, statement=f"Code must pass {name}."),
    }
    repo.write(pack)
    commit(repo, {**trial.setup, trial.file: trial.old})
    repo.git("tag", "prepared")
    return repo


def check(repo: Repo, name: str, case: Case, home: Path) -> subprocess.CompletedProcess[str]:
    repo.git("checkout", "-q", "--force", "-B", "main", "prepared")
    if case.base:
        commit(repo, case.base)
    repo.git("checkout", "-q", "-B", "work")
    commit(repo, case.change)
    link = repo.root / "node_modules"
    link.unlink(missing_ok=True)
    if (modules := os.environ.get("NODE_MODULES")) and "node_modules" in PRESETS[name].borrow and not case.hides_tool:
        link.symlink_to(Path(modules).resolve())
    env = os.environ | {"PYTHONPATH": str(PROJECT)} | ({"PATH": str(home / "bare")} if case.hides_tool else {})
    command = [sys.executable, "-P", "-m", "flightrules", "check", "--against", "main", "--format", "json"]
    return subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)


def holds(expected: Expected, status: int, report: dict[str, Any]) -> bool:
    if len(report.get("rules", ())) != 1:
        return False
    rule = report["rules"][0]
    errors = {problem["code"] for problem in report["problems"] if problem["severity"] == "error"}
    problem = {"failed": {"rule-failed"}, "not-evaluated": {"not-evaluated"}}.get(expected.disposition, set())
    found = [(finding["path"], finding.get("code", "")) for finding in rule["findings"]]
    return (
        (rule["disposition"], status, errors) == (expected.disposition, len(problem), problem)
        and bool(re.search(expected.reason, rule.get("reason", "")))
        and (expected.findings is None or sorted(found) == sorted(expected.findings))
        and expected.note in " ".join(rule.get("notes", ()))
        and (not expected.has_old or bool(rule.get("oldFindings")))
    )


def run_trial(name: str, home: Path) -> dict[str, str]:
    repo, cells = prepare(name, home), {}
    for label, case in cases(name):
        if not re.search(os.environ.get("CASES", ""), label):
            continue
        done = check(repo, name, case, home)
        report = json.loads(done.stdout or "{}")
        is_right = holds(case.expected, done.returncode, report)
        cells[label] = case.expected.disposition if is_right else "WRONG"
        print(f"{name}, {label}: {cells[label]}", file=sys.stderr, flush=True)
        if not is_right:
            got = json.dumps({key: report.get(key) for key in ("rules", "problems")})
            print(f"  expected {case.expected}\n  got {got}\n{done.stderr}", file=sys.stderr, flush=True)
    return cells


def version(name: str) -> str:
    preset, modules = PRESETS[name], os.environ.get("NODE_MODULES")
    program = (modules and shutil.which(preset.program, path=f"{modules}/.bin")) or shutil.which(preset.program)
    done = program and subprocess.run([program, *preset.version.split()], capture_output=True, text=True)
    if not done or done.returncode or (name == "golangci-lint" and not shutil.which("go")):
        needs = f"{name} and go" if name == "golangci-lint" else name
        sys.exit(f"{needs} must be on PATH or in NODE_MODULES: install it, or name only the other presets")
    found = re.search(r"\(devel\)|\d+\.\d+\.\d+", done.stdout)
    return found[0] if found else "unknown"


def isolate(home: Path) -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "FLIGHTRULES_")) or name == "CI"]:
        del os.environ[name]
    (home / "gitconfig").write_text("[user]\nname = Trial\nemail = trial@example.com\n")
    os.environ.update(GIT_CONFIG_GLOBAL=str(home / "gitconfig"), GIT_CONFIG_NOSYSTEM="1")
    os.environ.update(XDG_CACHE_HOME=str(home / "cache"), XDG_CONFIG_HOME=str(home / "config"))
    os.environ.setdefault("GOCACHE", str(home / "cache/go"))
    os.environ["CGO_ENABLED"] = "0"  # So that no C compiler is needed.
    # A linter may share its folder with git, so hiding it takes a PATH of what is left.
    (home / "bare").mkdir()
    for name in ("git", "sh", "find", "touch", "go"):
        if program := shutil.which(name):
            (home / "bare" / name).symlink_to(program)


def print_table(versions: Mapping[str, str], results: Mapping[str, Mapping[str, str]]) -> None:
    shared = ["old error", "new error", "suppression", "weakened", "weakened import", "reformat"]
    shared += ["missing tool", "no parse", "broken caller"]
    rows = [["preset", "version", "repository", *shared]]
    rows += [
        [name, versions[name], TRIALS[name].repository, *(cells.get(label, "-") for label in shared)]
        for name, cells in results.items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()
    for name, cells in results.items():
        if others := [f"{label}: {cell}" for label, cell in cells.items() if label not in shared]:
            print(f"{name}: {'; '.join(others)}")


def main(home: Path) -> bool:
    names = list(dict.fromkeys(sys.argv[1:] or PRESETS))
    if unknown := [name for name in names if name not in TRIALS]:
        sys.exit(f"no trial of {', '.join(unknown)}; there are {', '.join(TRIALS)}")
    versions = {name: version(name) for name in names}
    isolate(home)
    results = {name: run_trial(name, home) for name in names}
    print_table(versions, results)
    cells = [cell for row in results.values() for cell in row.values()]
    print(f"\n{len(cells) - cells.count('WRONG')} of {len(cells)} cases are as expected")
    return "WRONG" in cells or not cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder).resolve()))
