"""usage: python -m tests.inversions [MODULE...]

Invert each decision in `flightrules.policy`, one at a time in a copy of the project, and list any that no test notices.
"""

import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import coverage

PROJECT = Path(__file__).parent.parent
POLICY = "flightrules/policy"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
FIRST_TESTS = 12


def decisions(tree):
    """Each condition, and each comparison that a function returns."""
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            yield node.test
        elif isinstance(node, ast.comprehension):
            yield from node.ifs
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.Compare | ast.BoolOp | ast.UnaryOp):
            yield node.value


def inverted(source, node):
    lines = source.splitlines(keepends=True)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
    return source[:start] + b"(not (" + source[start:end] + b"))" + source[end:]


def passes(copy, *arguments, timeout=None):
    env = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1", "INVERTING": "1"}
    try:
        return not subprocess.run(
            [*PYTEST, *arguments], cwd=copy, env=env, capture_output=True, timeout=timeout
        ).returncode
    except subprocess.TimeoutExpired:
        return False


def is_noticed(copies, path, node, tests):
    copy = copies.get()
    source = (copy / path).read_bytes()
    try:
        (copy / path).write_bytes(inverted(source, node))
        # Most are noticed at once, so a few of the tests that reach the line go first.
        batches = [(tests[:FIRST_TESTS], 60), (tests[FIRST_TESTS:], 600)]
        return any(batch and not passes(copy, "-x", *batch, timeout=timeout) for batch, timeout in batches)
    finally:
        (copy / path).write_bytes(source)
        copies.put(copy)


def main(home):
    workers, copies = os.cpu_count() or 1, SimpleQueue()
    for number in range(workers):
        copy = shutil.copytree(PROJECT, home / str(number), ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache"))
        copies.put(copy)
    if not passes(copy, "-n", "auto", f"--cov={POLICY}", "--cov-context=test", "--cov-report="):
        sys.exit("the tests fail as they are")
    reached = coverage.CoverageData(copy / ".coverage")
    reached.read()
    jobs = []
    for file in sorted((copy / POLICY).rglob("*.py")):
        if sys.argv[1:] and file.stem not in sys.argv[1:]:
            continue
        contexts = reached.contexts_by_lineno(str(file))
        for node in decisions(ast.parse(file.read_bytes())):
            tests = sorted({name.rpartition("|")[0] for name in contexts.get(node.lineno, ()) if name})
            if contexts.get(node.lineno) == [""]:  # It runs at import, so any test may depend on it.
                tests = ["tests"]
            jobs.append((file.relative_to(copy), node, random.Random(0).sample(tests, len(tests))))
    unnoticed = 0
    with ThreadPoolExecutor(workers) as threads:
        for (path, node, _), noticed in zip(jobs, threads.map(lambda job: is_noticed(copies, *job), jobs), strict=True):
            if not noticed:
                unnoticed += 1
                print(f"{path}:{node.lineno}: {ast.unparse(node)}", flush=True)
    print(f"{len(jobs) - unnoticed} of {len(jobs)} inversions were noticed")
    return bool(unnoticed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder).resolve()))
