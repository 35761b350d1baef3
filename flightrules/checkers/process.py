"""One shell command, held to a time and an output limit, with nothing left running afterwards."""

import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

MAX_PARSED_BYTES = 32 * 2**20
_MAX_IGNORED_BYTES = 256 * 2**20
_TAIL_BYTES = 2**16
_TAIL_LINES = 20
_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*[mK]|\(B|\]8;[^\x1b\x07\n]*(?:\x1b\\|\x07))")


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str
    cut_short: str | None
    """Why it gave no verdict of its own, if it did not."""

    @property
    def tail(self) -> str:
        streams = [text[-_TAIL_BYTES:].strip("\n").splitlines()[-_TAIL_LINES:] for text in (self.stdout, self.stderr)]
        return "\n".join(line for lines in streams for line in lines)


def run_command(
    command: str,
    arguments: Sequence[str] = (),
    *,
    cwd: str,
    env: Mapping[str, str],
    deadline: float,
    cancelled: threading.Event,
    keep_output: bool,
    stdin: IO[bytes] | None = None,
) -> Finished:
    """`arguments` are appended as data, never parsed by the shell. Unless `keep_output`, only the end is kept."""
    script = f'{command} "$@"' if arguments else command
    if sum(len(argument) + 9 for argument in arguments) > os.sysconf("SC_ARG_MAX") * 0.9:
        return Finished(0, "", "", "has more files than one command can take; narrow its scope, or split it by `dir`")
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", *arguments],
        cwd=cwd,
        env=env,
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            outputs, cause = _collect(process, deadline, cancelled, keep_output)
        finally:
            _end_session(process.pid)
    stdout, stderr = (_COLOUR.sub("", os.fsdecode(bytes(output))) for output in outputs)
    return Finished(process.returncode, stdout, stderr, cause or _abnormal(process.returncode))


def _end_session(leader: int) -> None:
    """Programs such as `timeout` start process groups of their own. Where there is a /proc, those are found too."""
    for pid in [
        leader,
        *(int(name) for name in (os.listdir("/proc") if os.path.isdir("/proc") else ()) if name.isdigit()),
    ]:
        with suppress(ProcessLookupError, PermissionError):
            if pid == leader or os.getsid(pid) == leader:
                os.killpg(leader if pid == leader else os.getpgid(pid), signal.SIGKILL)


def _collect(
    process: "subprocess.Popen[bytes]", deadline: float, cancelled: threading.Event, keep_output: bool
) -> tuple[list[bytearray], str | None]:
    outputs, total = [bytearray(), bytearray()], 0
    limit = MAX_PARSED_BYTES if keep_output else _MAX_IGNORED_BYTES
    with selectors.DefaultSelector() as selector:
        for pipe, output in zip((process.stdout, process.stderr), outputs, strict=True):
            selector.register(pipe or 0, selectors.EVENT_READ, output)
        while time.monotonic() < deadline and not cancelled.is_set():
            if not selector.get_map():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
            # A child left in the background may hold the pipes open, so the shell's exit ends the wait, not theirs.
            exited = process.poll() is not None
            ready = selector.select(0 if exited else 0.05) if selector.get_map() else []
            if exited and not ready:
                return outputs, None
            for key, _ in ready:
                if not (data := os.read(key.fd, 2**16)):
                    selector.unregister(key.fileobj)
                key.data.extend(data)
                total += len(data)
                if not keep_output:
                    del key.data[:-_TAIL_BYTES]
            if total > limit:
                return [output[-_TAIL_BYTES:] for output in outputs], f"printed more than {limit // 2**20} MiB"
    return outputs, "timed out"


def _abnormal(status: int) -> str | None:
    if status in (126, 127):
        return f"could not start a program (exit {status}); is it installed?"
    if status < 0 or status - 128 in (signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, signal.SIGTERM):
        return f"was killed by signal {-status if status < 0 else status - 128}"
    return None
