"""Timing things against each other, and printing the result beside its goal."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

FLIGHTRULES = str(Path(sys.executable).parent / "flightrules")
Job = Callable[[], object]

# A child's peak counts its parent's size at the fork, so the command is started from a process that is small.
_PEAK = """
import os, sys
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss, file=sys.stderr)
"""

missed: list[str] = []


def command(cwd: Path, *words: str | Path, stdin: bytes = b"", expect: Sequence[int] = (0,)) -> Job:
    """A whole process. A wrong exit status stops the benchmark, so that a failure is never timed."""

    def run() -> None:
        done = subprocess.run(words, cwd=cwd, input=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if done.returncode not in expect:
            sys.exit(f"{words} exited with {done.returncode}: {done.stderr.decode()[-2000:]}")

    return run


def race(*jobs: Job, rounds: int = 9) -> list[float]:
    """Each job's median seconds. They take turns, after one round to warm up, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def report(
    what: str, ours: float, theirs: float, *, at_most: float | None = None, at_least: float | None = None
) -> None:
    """`at_most` is a goal for ours over theirs, and `at_least` one for theirs over ours."""
    ratio = theirs / ours if at_least else ours / theirs
    goal = f">= {at_least}" if at_least else f"<= {at_most}" if at_most else ""
    met = ratio >= at_least if at_least else not at_most or ratio <= at_most
    _row(what, f"{ratio:.2f}x", goal, met, f"{ours * 1000:,.0f} ms against {theirs * 1000:,.0f} ms")


def report_count(what: str, number: int, *, at_most: int) -> None:
    _row(what, str(number), f"<= {at_most}", number <= at_most, "")


def report_peak(what: str, cwd: Path, *arguments: str) -> None:
    done = subprocess.run([sys.executable, "-S", "-c", _PEAK, FLIGHTRULES, *arguments], cwd=cwd, capture_output=True)
    megabytes = int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e6
    _row(f"peak memory: {what}", f"{megabytes:.0f} MB", "<= 120", megabytes <= 120, "")


def not_measured(what: str, why: str) -> None:
    print(f"{what:<62}not measured: {why}", flush=True)


def _row(what: str, figure: str, goal: str, met: bool, detail: str) -> None:
    missed.extend([what] * (not met))
    print(f"{what:<62}{figure:>8}  {goal:<8}{'' if met else 'MISSED':<8}{detail}", flush=True)


def isolate(home: Path) -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "CI", "XDG_"))]:
        del os.environ[name]
    (home / ".gitconfig").write_text(
        "[user]\nname = B\nemail = b@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    os.environ |= {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
