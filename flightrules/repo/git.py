"""Running git, in bytes."""

import os
import subprocess
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

from flightrules.model.problem import FlightRulesError, Problem

try:
    import git as gitpython
except ImportError as error:
    raise FlightRulesError(Problem("git-failed", "git is not on PATH", fix="install git 2.38 or later")) from error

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
}
ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_PIPE_CAPACITY = 4096


class GitFailed(FlightRulesError):
    """Git's own message, passed on."""


class Running:
    """A git command that has started, so that other work can go on meanwhile."""

    def __init__(self, handle: Any, name: str, stdin: bytes | None) -> None:
        self._handle, self._name = handle, name  # GitPython ends the process when its handle is dropped.
        self._process: subprocess.Popen[bytes] = handle.proc
        self.stdout: IO[bytes] = handle.stdout
        if stdin is not None:
            pipe, self._process.stdin = self._process.stdin, None
            if len(stdin) <= _PIPE_CAPACITY:
                _feed(pipe, stdin)
            else:
                threading.Thread(target=_feed, args=(pipe, stdin), daemon=True).start()

    def output(self, ok: Collection[int] = (0,)) -> bytes:
        stdout, stderr = self._process.communicate()
        if self._process.returncode not in ok:
            first, *others = stderr.decode(errors="replace").strip().splitlines() or ["no message"]
            raise GitFailed(Problem("git-failed", f"git {self._name}: {first}", details=tuple(filter(None, others))))
        return stdout

    def stop(self) -> str:
        """End the process, and return what it had to say."""
        self._process.kill()
        self.stdout.close()
        self._process.wait()
        with self._handle.stderr as stderr:
            os.set_blocking(stderr.fileno(), False)  # A fetch that it started may still hold the pipe.
            return (stderr.read() or b"").decode(errors="replace").strip()


def _feed(pipe: Any, data: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(data)


class Git:
    """Git in one folder. It never inherits a location from the environment; pass `env` to give it one."""

    def __init__(self, folder: str, env: Mapping[str, str] | None = None, config: Collection[str] = ()) -> None:
        self.folder = folder
        self.env = dict(env or {})
        self._config = [word for setting in config for word in ("-c", setting)]
        self._git = gitpython.Git(os.sep)

    def start(self, *arguments: str, stdin: bytes | None = None) -> Running:
        # GitPython can add variables but not remove them, which env(1) can.
        unset = [word for name in LOCATING_VARIABLES if name in os.environ.keys() - self.env for word in ("-u", name)]
        command = [*(["env", *unset] if unset else []), "git", "-C", self.folder, *self._config, *arguments]
        pipe: Any = None if stdin is None else subprocess.PIPE
        handle = self._git.execute(command, as_process=True, istream=pipe, env=_ALWAYS | self.env)
        return Running(handle, arguments[0], stdin)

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


def fields(output: bytes) -> list[str]:
    """The NUL-terminated fields of a `-z` listing."""
    return os.fsdecode(output).split("\0")[:-1]


def quoted_lines(paths: Collection[str]) -> bytes:
    """Paths for a command that reads one a line, and has no `-z`."""
    escaped = (path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for path in paths)
    return os.fsencode("".join(f'"{path}"\n' for path in escaped))
