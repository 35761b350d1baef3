"""Syntax rules on a real repository, against ast-grep and Semgrep."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from bench import inputs
from bench.measure import FLIGHTRULES, command, not_measured, race, report, report_count, report_peak

# What teams really forbid in JavaScript and TypeScript. Each is valid for all three tools, once `$$$` is `...`.
PATTERNS = """\
console.log($$$)
eval($$$)
new Function($$$)
debugger
alert($$$)
document.write($$$)
$A.innerHTML = $B
process.exit($$$)
parseInt($A)
new Array($$$)
new Buffer($$$)
$A.hasOwnProperty($B)
$A.substr($$$)
Math.random()
Date.now()
setTimeout($$$)
it.only($$$)
describe.skip($$$)
JSON.parse(JSON.stringify($A))
arguments.callee
""".splitlines()
ENDINGS = {"javascript": ("js", "jsx", "mjs", "cjs"), "typescript": ("ts", "mts", "cts"), "tsx": ("tsx",)}
SOURCES = [f"*.{ending}" for endings in ENDINGS.values() for ending in endings]


def prepared(home: Path, source: str) -> Path:
    root = home / "syntax"
    inputs.git(home, "clone", "-q", os.path.abspath(source), str(root))
    # We refuse to parse a huge file, and it would not be fair to time the others on it.
    listed = _output(root, "git", "ls-files", "-z", *SOURCES).decode().split("\0")[:-1]
    for file in (root / path for path in listed):
        if file.lstat().st_size > 500_000:
            file.unlink()
    scope = f"[{', '.join(SOURCES)}]"
    rules = [{"checker": "forbid-syntax", "pattern": one, "level": "should", "when-paths": scope} for one in PATTERNS]
    inputs.commit(root, inputs.pack_of(rules))
    for_ast_grep = (
        json.dumps({"id": f"R-{number}-{language}", "language": language, "rule": {"pattern": pattern}})
        for number, pattern in enumerate(PATTERNS)
        for language in ENDINGS
    )
    for_semgrep = [
        {"id": f"R-{number}", "languages": ["javascript", "typescript"], "message": "no", "severity": "WARNING"}
        | {"pattern": pattern.replace("$$$", "...") + ";" * (pattern == "debugger")}
        for number, pattern in enumerate(PATTERNS)
    ]
    files = {"ast-grep.yml": "\n---\n".join(for_ast_grep), "semgrep.yml": json.dumps({"rules": for_semgrep})}
    inputs.write(home, files)
    return root


def _output(root: Path, *words: str | Path) -> bytes:
    return subprocess.run(words, cwd=root, capture_output=True).stdout


def whole_tree(home: Path, root: Path) -> None:
    audit = ("check", "--all", "--against", "HEAD")
    files = len(_output(root, "git", "ls-files", *SOURCES).splitlines())
    report_peak(f"check --all, 20 syntax rules, {files:,} source files", root, *audit)
    # It is told to read what git tracks, as we do.
    options = ("--rule", home / "ast-grep.yml", "--no-ignore=hidden", "--no-ignore=vcs", "--json")
    scan = (Path(FLIGHTRULES).with_name("ast-grep"), "scan", *options)
    times = race(command(root, FLIGHTRULES, *audit), command(root, *scan), rounds=5)
    report(f"check --all, 20 syntax rules, {files:,} files: times ast-grep", *times, at_least=2)
    theirs = {
        (one["ruleId"].rpartition("-")[0], one["file"], *(one["range"]["start"][key] + 1 for key in ("line", "column")))
        for one in json.loads(_output(root, *scan))
        if not one["file"].endswith((".html", ".htm"))
    }
    ours = {
        (rule["id"], one["path"], one["line"], one["column"])
        for rule in json.loads(_output(root, FLIGHTRULES, *audit, "--format", "json"))["rules"]
        for one in rule["findings"]
    }
    report_count(f"findings that differ, of ast-grep's {len(theirs):,}", len(ours ^ theirs), at_most=0)


def change(home: Path, root: Path) -> None:
    """Twenty files from all over the tree each gain a line, and every fourth line is a violation."""
    listed = _output(root, "git", "ls-files", "*/src/*.ts", "*/src/*.js").decode().splitlines()
    inputs.git(root, "branch", "-f", "before")
    added = ("console.log(added);", "const added = 1;", "const added = 2;", "const added = 3;")
    edited = listed[:: max(len(listed) // 20, 1)][:20]
    inputs.commit(root, {path: f"{(root / path).read_text()}{added[n % 4]}\n" for n, path in enumerate(edited)})
    against = ("--against", "before")
    event = json.dumps({"hook_event_name": "PostToolUse", "tool_input": {"file_path": edited[0]}}).encode()
    hook = command(root, FLIGHTRULES, "agents", "hook", *against, stdin=event)
    lint = command(root, FLIGHTRULES, "standards", "lint", *against)
    report("after-edit hook with a finding / lint, 20 syntax rules", *race(hook, lint, rounds=21), at_most=1.3)
    if not shutil.which("semgrep"):
        not_measured("syntax rules against Semgrep", "put semgrep on PATH")
        return
    offline = ("--metrics=off", "--disable-version-check", "--quiet")
    scan = command(root, "semgrep", "scan", "--config", home / "semgrep.yml", "--baseline-commit", "before", *offline)
    times = race(command(root, FLIGHTRULES, "check", *against), scan, rounds=3)
    report("check, 20 syntax rules, 20 changed files: times Semgrep", *times, at_least=10)


def measure(home: Path) -> None:
    if not (source := os.environ.get("CODE")):
        not_measured("syntax rules", "set CODE to a clone of a JavaScript or TypeScript repository")
        return
    root = prepared(home, source)
    whole_tree(home, root)
    change(home, root)
