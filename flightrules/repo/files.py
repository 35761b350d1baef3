"""Reading and writing the user's own files."""

import os
import re
from contextlib import suppress

from flightrules.model.problem import FlightRulesError, Problem


def write_atomically(path: str | os.PathLike[str], data: bytes, *, replace: bool = True) -> None:
    """The file holds all of its old content or all of the new, whatever interrupts this.

    An existing file keeps its permissions, and a symlink stays one. Without `replace`, an existing file is an error.
    """
    target = os.path.realpath(path) if replace else os.path.abspath(path)
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        if replace and os.path.exists(target) and not os.path.isfile(target):
            raise OSError(0, "it is not a regular file")
        os.makedirs(folder, exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(data)
            with suppress(FileNotFoundError):
                os.chmod(file.fileno(), os.stat(target).st_mode)
        (os.replace if replace else os.link)(temporary, target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def write_output(path: str, data: bytes) -> None:
    """Write a report. A path that leads to an open stream, such as /dev/stdout, is added to and never replaced."""
    descriptor = _open_descriptor(path)
    try:
        if descriptor is None and (os.path.isfile(path) or os.path.isdir(path) or not os.path.exists(path)):
            return write_atomically(path, data)
        with open(path if descriptor is None else os.dup(descriptor), "ab") as stream:
            stream.write(data)
    except OSError as error:
        raise _unwritable(path, error) from None


def _open_descriptor(path: str) -> int | None:
    """The descriptor of this process that a path stands for, by its name or by leading to the same file."""
    if path == "-":
        return 1
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path):
        return int(numbered[1])
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def _unwritable(path: str | os.PathLike[str], error: OSError) -> FlightRulesError:
    message, fix = f"this cannot be written: {error.strerror}", "check the path and its permissions"
    return FlightRulesError(Problem("unwritable", message, os.fspath(path), fix=fix))


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """A file that the user named. It is never waited for, as a FIFO would be."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise OSError(0, "it is not a regular file")
        with open(path, "rb") as file:
            data = file.read(min(limit, os.fstat(file.fileno()).st_size) + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > limit:
        message = f"the file is over the limit of {limit:,} bytes"
        raise FlightRulesError(Problem("limit-exceeded", message, os.fspath(path)))
    return data


def unreadable(path: str | os.PathLike[str], error: OSError, fix: str = "check the path") -> FlightRulesError:
    return FlightRulesError(Problem("unreadable", f"this cannot be read: {error.strerror}", os.fspath(path), fix=fix))


def cache_path(*parts: str) -> str:
    """A place outside every repository, for what may be lost."""
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "flightrules", *parts)
