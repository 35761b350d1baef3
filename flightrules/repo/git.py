"""Running git, in bytes."""

import os
import subprocess
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from flightrules.model.problem import FlightRulesError, Problem

# What git sets for a hook, and what would point a command at another repository than the one it runs in.
LOCATING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_DIFF_OPTS",
)
_ALWAYS = {
    "GIT_NO_REPLACE_OBJECTS": "1",  # A replace ref could swap the base's content.
    "GIT_OPTIONAL_LOCKS": "0",  # Or `git status` rewrites the user's index.
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",  # One message is told from the others by its words.
}
ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_PIPE_CAPACITY = 4096
# By default git maps whole packs and files into memory, so it would grow with the repository.
_FRUGAL = (
    "core.packedGitWindowSize=4m",
    "core.packedGitLimit=32m",
    "core.deltaBaseCacheLimit=32m",
    "core.bigFileThreshold=16m",
)


class GitFailed(FlightRulesError):
    """Git's own message, passed on."""


class Running:
    """A git command that has started, so that other work can go on meanwhile."""

    def __init__(self, process: "subprocess.Popen[bytes]", name: str, stdin: bytes | None) -> None:
        assert process.stdout
        self._process, self._name, self.stdout = process, name, process.stdout
        if stdin is not None:
            pipe, self._process.stdin = self._process.stdin, None
            if len(stdin) <= _PIPE_CAPACITY:
                _feed(pipe, stdin)
            else:
                threading.Thread(target=_feed, args=(pipe, stdin), daemon=True).start()

    def output(self, ok: Collection[int] = (0,)) -> bytes:
        stdout, stderr = self._process.communicate()
        if self._process.returncode not in ok:
            raise _failure(self._name, stderr.decode(errors="replace"))
        return stdout

    def stop(self) -> str:
        """End the process, and return what it had to say."""
        self._process.kill()
        self.stdout.close()
        self._process.wait()
        assert self._process.stderr
        with self._process.stderr as stderr:
            os.set_blocking(stderr.fileno(), False)  # A fetch that it started may still hold the pipe.
            return (stderr.read() or b"").decode(errors="replace").strip()

    def __del__(self) -> None:
        if not self.stdout.closed:
            self.stop()


def _failure(name: str, said: str) -> GitFailed:
    first, *others = said.strip().splitlines() or ["no message"]
    return GitFailed(Problem("git-failed", f"git {name}: {first}", details=tuple(filter(None, others))))


def _not_installed() -> FlightRulesError:
    return FlightRulesError(Problem("git-failed", "git is not on PATH", fix="install git 2.38 or later"))


def _feed(pipe: Any, data: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(data)


class Git:
    """Git in one folder. It never inherits a location from the environment; pass `env` to give it one."""

    def __init__(self, folder: str, env: Mapping[str, str] | None = None, config: Collection[str] = ()) -> None:
        self.folder = folder
        self.env = dict(env or {})
        self._config = [word for setting in (*_FRUGAL, *config) for word in ("-c", setting)]

    def start(self, *arguments: str, stdin: bytes | None = None) -> Running:
        inherited = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
        try:
            process = subprocess.Popen(
                ["git", "-C", self.folder, *self._config, *arguments],
                bufsize=2**16,
                stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=inherited | _ALWAYS | self.env,
            )
        except FileNotFoundError:
            raise _not_installed() from None
        return Running(process, arguments[0], stdin)

    def run(self, *arguments: str, stdin: bytes | None = None, ok: Collection[int] = (0,)) -> bytes:
        return self.start(*arguments, stdin=stdin).output(ok)

    def text(self, *arguments: str, stdin: bytes | None = None, ok: Collection[int] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, ok=ok)).removesuffix("\n")

    @contextmanager
    def stream(self, *arguments: str, stdin: bytes | None = None) -> Iterator[Running]:
        running = self.start(*arguments, stdin=stdin)
        try:
            yield running
        finally:
            if not running.stdout.closed:
                running.stop()


def clone(url: str, target: str, start: str) -> None:
    """Make a bare clone. A relative `url` is taken from the folder `start`."""
    try:
        import git  # Slow to import, and only a shared pack is ever cloned.
    except ImportError:
        raise _not_installed() from None

    # GitPython can add variables but not remove them, which env(1) can.
    unset = [word for name in LOCATING_VARIABLES for word in ("-u", name)]
    options = ["-c", "protocol.ext.allow=never", "clone", "--bare", "--quiet", "--template="]
    command = ["env", *unset, "git", *options, "--", url, target]
    status, _, said = git.Git(start).execute(command, with_extended_output=True, with_exceptions=False, env=_ALWAYS)
    if status:
        raise _failure("clone", said)


def fields(output: bytes) -> list[str]:
    """The NUL-terminated fields of a `-z` listing."""
    return os.fsdecode(output).split("\0")[:-1]


def quoted_lines(paths: Collection[str]) -> bytes:
    """Paths for a command that reads one a line, and has no `-z`."""
    escaped = (path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for path in paths)
    return os.fsencode("".join(f'"{path}"\n' for path in escaped))


def terminated(paths: Iterable[str]) -> bytes:
    """Paths for a command's `-z --stdin`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))
