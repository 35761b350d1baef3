"""usage: python -m bench [SECTION]...

The sections are lint, plan, check, decisions, growth, real, syntax, gates, scenarios, agents, suggest and insight.

KRANZ names the real kranz, HISTORY a clone with 1,000 commits or more, LARGE one with 15,000 files or more, and CODE
one with 10,000 files of JavaScript or TypeScript. What needs one says so without it.
"""

import asyncio
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import flightrules
from bench import awkward, inputs
from bench.measure import (
    FLIGHTRULES,
    Job,
    command,
    isolate,
    missed,
    not_measured,
    race,
    report,
    report_count,
    report_peak,
)
from bench.syntax import measure as measure_syntax
from flightrules.decisions.format import Decision
from flightrules.decisions.ssh import sign
from flightrules.model import glob, scope

LINT = ("standards", "lint", "standards", "--against", "main")
ROOMY = "[flightrules]\nmaxPlanRules = 50000\nmaxPlanBytes = 100000000\n"
# What teams really forbid, so that the real history has real findings.
REAL_PATTERNS = r"""
    \bprint\( \beval\( \bexec\( \bTODO\b \bXXX\b \bFIXME\b except: \bpickle\b shell=True \bmd5\b \bsha1\b http://
    \bassert\b.*,$ import\s\* \bglobal\s \t \s+$ .{120,} \bsleep\( \bos\.system\( \bpdb\b type:\signore \bnoqa\b
    ==\sNone !=\sNone \bunicode\( \bbasestring\b \biteritems\( __future__ \bmaster\b \bwhitelist\b \bblacklist\b
    utcnow\( \bDEBUG\s=\sTrue SECRET_KEY\s= \bsys\.exit\( \bsys\.path\b \bimp\. pkg_resources \bsetattr\(
    \blambda\b.*:.*: \bmktemp\( verify=False 0\.0\.0\.0 \bpassword\s= warnings\.warn\( \bdel\s \|safe\b Markup\( \bsix\.
""".split()

home = Path(tempfile.mkdtemp(prefix="flightrules-bench-"))


def ours(root: Path, *arguments: str | Path, stdin: bytes = b"") -> Job:
    return command(root, FLIGHTRULES, *arguments, stdin=stdin)


@cache
def forked(rules: int, patterns: bool = False) -> Path:
    files = inputs.pack(rules, patterns=patterns, settings=ROOMY * (rules > 256))
    return inputs.forked(home / f"pack-{rules}-{patterns}", files)


def lint() -> None:
    tiny, limit, large = (ours(forked(rules), *LINT) for rules in (8, 256, 10_000))
    if kranz := os.environ.get("KRANZ"):
        at_limit, at_large, theirs = race(limit, large, command(forked(256), kranz, *LINT))
        report("lint, 256 rules: times the speed of kranz", at_limit, theirs, at_least=9)
        report("lint, 10,000 rules / kranz on 256", at_large, theirs, at_most=1.5)
        report("lint, 8 rules / kranz", *race(tiny, command(forked(8), kranz, *LINT), rounds=21), at_most=1.6)
        report(
            "lint, 256 rules, no base / kranz",
            *race(ours(forked(256), *LINT[:3]), command(forked(256), kranz, *LINT[:3])),
        )
    else:
        not_measured("lint against kranz", "set KRANZ to its path")
    report("lint, 40,000 rules / 10,000", *race(ours(forked(40_000), *LINT), large, rounds=3), at_most=5)
    report_peak("lint, 10,000 rules", forked(10_000), *LINT)


def plan() -> None:
    file = home / "plan.json"
    for rules in (256, 10_000):
        root = forked(rules)
        approval = ("plan", "approve", str(file), "--touch", "services/svc1/**", "--touch", "standards/**/*.md")
        approve = afresh(file, ours(root, *approval))
        approving, verifying, linting = race(approve, ours(root, "plan", "verify", file), ours(root, *LINT))
        report(f"plan approve / lint, {rules:,} rules", approving, linting, at_most=1.35)
        report(f"plan verify / lint, {rules:,} rules", verifying, linting, at_most=1.35)
    report_peak("plan approve, 10,000 rules", root, *approval)
    report_peak("plan verify, 10,000 rules", root, "plan", "verify", str(file))
    paths, pack = inputs.varied_paths(100_000), flightrules.load_pack(root)
    assert pack is not None

    def resolve_cold() -> None:
        for cached in (glob._regex, glob._part, scope._scope_globs):
            cached.cache_clear()
        flightrules.resolve(pack, paths)

    report(
        "resolving 100,000 paths / loading the 10,000 rules",
        *race(resolve_cold, lambda: flightrules.load_pack(root), rounds=5),
        at_most=2,
    )


def check() -> None:
    sources = inputs.source_files(50_000)
    change = {path: text + "changed = True\n" for path, text in list(sources.items())[:20]}
    root = inputs.repository(home / "large", sources | inputs.pack(200, patterns=True))
    inputs.commit(root, dict(list(change.items())[:10]))
    inputs.write(root, change)
    checking, linting, status = race(ours(root, "check"), ours(root, *LINT), command(root, "git", "status"))
    report("check, 20 of 50,000 files / (lint + 2 git status)", checking, linting + 2 * status, at_most=1)
    one = home / "one"
    inputs.git(home, "clone", "-q", "-b", "main", str(root), str(one))
    shutil.rmtree(one / "standards")
    inputs.commit(one, inputs.pack(1, patterns=True))
    audit = ("check", "--all", "--against", "HEAD")
    grep = command(root, "git", "grep", "-nP", "|".join(f"(?:{inputs.pattern(n)})" for n in range(200)), expect=(0, 1))
    every, single, grepping = race(ours(root, *audit), ours(one, *audit), grep, rounds=3)
    report("check --all, 200 patterns / 1 pattern", every, single, at_most=1.5)
    report("check --all, 200 patterns / git grep -P", every, grepping, at_most=3)
    shutil.rmtree(one / "standards")
    inputs.commit(one, inputs.pack(10_000, patterns=True))
    inputs.write(one, change)
    report_peak("check, 10,000 rules, 50,000 files", one, "check", "--against", "HEAD")
    report_peak("check --all, 10,000 rules, 50,000 files", one, *audit)


def decisions() -> None:
    key = home / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    rule = {"checker": "forbid-pattern", "pattern": "eval", "waivable": "true", "when-paths": "[lib]"}
    approvers = {"standards/approvers": f"lead@example.com {key.with_suffix('.pub').read_text()}"}
    base = inputs.source_files(2000) | inputs.pack_of([rule]) | approvers
    waived = {f"lib/{n}.py": f"eval({n})\n" for n in range(1000)}
    plain, decided = inputs.repository(home / "plain", base | waived), inputs.repository(home / "decided", base)
    inputs.commit(decided, waived)
    (name,) = flightrules.load_pack(decided).rules
    ours(decided, "standards", "waive", "--rule", name, "--reason", "Needed", "--key", key, "--yes")()
    (file,) = (decided / "standards/decisions").iterdir()
    whole = Decision.parse(file.read_bytes()).content
    file.unlink()
    ones = [Decision(whole | {"findings": [finding]}) for finding in whole["findings"]]
    signed = [Decision(one.content, sign(one.signed_bytes, str(key), "ssh-keygen")) for one in ones]
    inputs.commit(decided, {f"standards/decisions/{one.file_name}": one.render().decode() for one in signed})
    inputs.git(decided, "branch", "-f", "main")
    for what, change in (("no", {"lib/new.py": "x = 1\n"}), ("a", {"lib/7.py": "eval(7)\nx = 1\n"})):
        for root in (plain, decided):
            inputs.write(root, change)
        times = race(ours(decided, "check"), ours(plain, "check"))
        report(f"check, 1,000 waivers, {what} waived file edited / none", *times, at_most=1.5)


def growth() -> None:
    """Inputs that invite quadratic work, each at two sizes."""
    for what, (build, size, words) in awkward.INPUTS.items():
        roots = [build(home / f"{build.__name__}-{scale}", size * scale) for scale in (4, 1)]
        report(f"{what}: {4 * size:,} / {size:,}", *race(*(ours(root, *words) for root in roots), rounds=3), at_most=5)
    report_peak("check, 40 rules with 20,000 old findings each", awkward.old_findings(home / "old", 20_000), "check")
    root = inputs.repository(home / "untracked", inputs.pack_of([{"pattern": "x", "when-paths": "[src]"}]))
    with open(root / "dump.sql", "wb") as file:
        file.writelines([b"INSERT INTO t VALUES (1);\n" * 40_000] * 500)
    report_peak("check, an untracked file of 500 MB in no scope", root, "check")
    (root / "src").mkdir()
    (root / "dump.sql").rename(root / "src/dump.sql")
    report_peak("check, the same file in scope", root, "check")


def real() -> None:
    if not (source := os.environ.get("LARGE")):
        not_measured("a large, real repository", "set LARGE to a clone of one")
        return
    root = home / "real"
    inputs.git(home, "clone", "-q", os.path.abspath(source), str(root))
    inputs.commit(root, inputs.pack_of([{"pattern": pattern, "level": "should"} for pattern in REAL_PATTERNS]))
    files = len(subprocess.run(["git", "ls-files"], cwd=root, capture_output=True).stdout.splitlines())
    audit = ("check", "--all", "--against", "HEAD")
    grep = command(root, "git", "grep", "-nP", "|".join(f"(?:{pattern})" for pattern in REAL_PATTERNS))
    report(f"check --all, 50 patterns, {files:,} real files / git grep -P", *race(ours(root, *audit), grep, rounds=3))
    report_peak(f"check --all, {files:,} real files", root, *audit)
    report_peak("the same, as JSON", root, *audit, "--format", "json")
    inputs.git(root, "checkout", "-q", "HEAD~200", "--", ".")
    report_peak("check of 200 commits' work there", root, "check", "--against", "HEAD")


def syntax() -> None:
    measure_syntax(home)


def gates() -> None:
    bin_folder = Path(FLIGHTRULES).parent
    sources = inputs.source_files(50_000)
    changed = [f"app/{number}.py" for number in range(20)]
    plain = inputs.pack_of([{"pattern": "forbidden"}])
    root = inputs.repository(home / "gated", sources | plain | dict.fromkeys(changed, "print(old)\n"))
    inputs.git(root, "branch", "-f", "plain")
    inputs.commit(root, inputs.with_preset(plain, "ruff"))
    inputs.git(root, "branch", "-f", "gated")
    log, wrapper = home / "runs", home / "bin/ruff"
    inputs.write(home, {"bin/ruff": f'#!/bin/sh\n[ "$1" = --version ] || echo >> {log}\nexec {bin_folder}/ruff "$@"\n'})
    wrapper.chmod(0o755)
    os.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"
    without = home / "ungated"
    inputs.git(root, "worktree", "add", "-q", str(without), "plain")
    for place in (root, without):
        inputs.write(place, dict.fromkeys(changed, "x = 1\n"))
    check = ours(root, "check", "--against", "HEAD")
    tool = command(root, wrapper, "check", "--no-cache", *changed)
    gated, ungated, alone = race(check, ours(without, "check", "--against", "HEAD"), tool)
    report("check, one clean gate / (the tool + 1.5 checks with none)", gated, alone + 1.5 * ungated, at_most=1)
    inputs.write(root, dict.fromkeys(changed, "print(old)\nx = 1\n"))
    runs = []
    for _ in range(2):
        log.write_text("")
        check()
        runs.append(len(log.read_text()))
    report_count(f"runs of the tool in a second check (the first had {runs[0]})", runs[1], at_most=1)
    # With a file that is not staged, the staged change has to be judged in a scratch tree.
    inputs.write(root, dict.fromkeys(changed, "x = 1\n"))
    inputs.git(root, "add", "app")
    inputs.write(root, {changed[0]: "x = 2\n"})
    staged = ours(root, "check", "--against", "HEAD", "--staged")
    first, again, in_place = race(afresh(home / ".cache", staged), staged, check, rounds=3)
    report("a scratch tree of 50,000 files, again / at first", again - in_place, first - in_place, at_most=0.2)


def scenarios() -> None:
    files = inputs.pack(100, patterns=True, scoped=False)
    for number in range(100):
        bad = f"zban_{number}(zold_api{number})\nzimport old_{number}\nztoken_{number} = abcdefghi"
        files[inputs.rule_path(number)] += (
            f"\n```bad path=a.py\n{bad}\n```\n\n```good path=a.py\nfine = {number}\n```\n"
        )
    root = inputs.repository(home / "scenarios", files)
    ours(root, "pack", "test", "--adopt")()
    inputs.commit(root, {})
    inputs.write(root, {"a.py": "x = 1\n"})
    report(
        "pack test, 200 scenarios / check",
        *race(ours(root, "pack", "test"), ours(root, "check", "--against", "HEAD")),
        at_most=5,
    )


def agents() -> None:
    root = forked(256, patterns=True)
    edited = {
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "tool_input": {"file_path": "services/svc1/mod1/a.py"},
    }
    hook = ours(root, "agents", "hook", stdin=json.dumps(edited).encode())
    report("after-edit hook / lint, 256 rules", *race(hook, ours(root, *LINT), rounds=21), at_most=1.2)
    (cold,) = race(ours(forked(10_000), *LINT), rounds=5)
    report("warm MCP call / cold lint, 10,000 rules", asyncio.run(warm_call(forked(10_000))), cold, at_most=0.05)
    exports, imports = [], []
    for rules in (10_000, 2_500):
        root = inputs.repository(home / f"export-{rules}", inputs.pack(rules))
        exports.append(afresh(root / ".claude", ours(root, "agents", "export", "--to", "claude")))
        root = inputs.repository(home / f"import-{rules}", inputs.pack(1))
        lists = (
            "".join(f"- Use style {file}.{item} for new code\n" for item in range(20)) for file in range(rules // 20)
        )
        inputs.write(
            root, {f".cursor/rules/{n}.mdc": f"---\nglobs: src/{n}/**\n---\n{text}" for n, text in enumerate(lists)}
        )
        restore = command(root, "git", "checkout", "-q", "standards")
        imports.append(afresh(root / "standards", restore, ours(root, "standards", "import", ".cursor")))
    report("agents export, 10,000 rules / 2,500", *race(*exports, rounds=3), at_most=5)
    report("standards import, 10,000 rules / 2,500", *race(*imports, rounds=3), at_most=5)


def suggest() -> None:
    """One rule in four gets a candidate. Scanning for each in turn would make 50 of them cost 50 times one."""
    what = "suggest, on a real tree and 100 changes"
    if not (source := os.environ.get("HISTORY")):
        not_measured(what, "set HISTORY to a clone of a real repository")
        return
    jobs = []
    for rules in (4, 200, 800):
        root = home / f"suggest-{rules}"
        inputs.git(home, "clone", "-q", os.path.abspath(source), str(root))
        statements = (f"Keep part {n} simple." if n % 4 else f"Never call `legacy{n}()`." for n in range(rules))
        inputs.write(root, inputs.pack_of([{"statement": s, "checker": "none", "status": "trial"} for s in statements]))
        inputs.git(root, "add", "standards")
        jobs.append(ours(root, "standards", "suggest"))
    one, fifty, more = race(*jobs, rounds=3)
    report(f"{what}: 50 candidates / 1", fifty, one, at_most=3)
    report(f"{what}: 800 rules / 200", more, fifty, at_most=5)


def afresh(output: Path, *jobs: Job) -> Job:
    """Move an earlier round's output out of the way first."""

    def run() -> None:
        if output.exists():
            output.rename(Path(tempfile.mkdtemp(dir=home)) / "old")
        for job in jobs:
            job()

    return run


async def warm_call(root: Path) -> float:
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command=FLIGHTRULES, args=["agents", "mcp", "--against", "live"], cwd=root, env=dict(os.environ)
    )
    inputs.git(root, "branch", "-f", "live", "main")
    async with Client(server) as client:
        times, bases = [], []
        for number, path in enumerate(inputs.varied_paths(22)):
            if number == 21:
                inputs.git(root, "branch", "-f", "live", "work")
            started = time.perf_counter()
            answer = await client.call_tool("rules_for_paths", {"paths": [path]})
            times.append(time.perf_counter() - started)
            bases.append(answer.structured_content["base"])
    assert bases[-1] != bases[-2], "the next call did not see that the base had moved"
    return median(times[1:-1])


def insight() -> None:
    backtest()
    root = inputs.repository(home / "records", inputs.pack(20, patterns=True))
    inputs.commit(root, {"a.py": "x = 1\n"})
    ours(root, "check", "--record", home / "one.jsonl")()
    record, folds = json.loads((home / "one.jsonl").read_text()), []
    for size in (100_000, 25_000):
        with open(home / f"{size}.jsonl", "w") as file:
            file.writelines(json.dumps(record | {"run": str(n), "change": str(n // 3)}) + "\n" for n in range(size))
        folds.append(ours(root, "standards", "metrics", file.name))
    report("metrics, 100,000 records / 25,000", *race(*folds, rounds=3), at_most=5)
    sites = [
        afresh(home / f"site-{n}", ours(forked(n), "standards", "site", home / f"site-{n}")) for n in (10_000, 2_500)
    ]
    report("site, 10,000 rules / 2,500", *race(*sites, rounds=3), at_most=5)


def backtest() -> None:
    what = "backtest, 50 patterns, 1,000 commits / git log -p"
    if not (source := os.environ.get("HISTORY")):
        not_measured(what, "set HISTORY to a clone of a real repository")
        return
    root = home / "history"
    inputs.git(home, "clone", "-q", os.path.abspath(source), str(root))
    inputs.write(root, inputs.pack_of([{"pattern": pattern} for pattern in REAL_PATTERNS]))
    inputs.git(root, "add", "standards")
    replay = ours(root, "standards", "backtest", "--last", "1000", "--against", "HEAD")
    logs = [command(root, "git", "log", "-p", *option, "HEAD~1000..HEAD") for option in ([], ["--first-parent"])]
    replaying, logging, first_parents = race(replay, *logs)
    report(what, replaying, logging, at_most=3)
    report("the same / git log -p --first-parent", replaying, first_parents)


def main() -> None:
    sections = {
        section.__name__: section
        for section in (lint, plan, check, decisions, growth, real, syntax, gates, scenarios, agents, suggest, insight)
    }
    try:
        isolate(home)
        compileall.compile_dir(Path(flightrules.__file__).parent, quiet=1)  # As an install does.
        version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
        print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, {version}")
        for name in sys.argv[1:] or sections:
            sections[name]()
    finally:
        shutil.rmtree(home)
    print(f"{len(missed)} goals missed")


main()
