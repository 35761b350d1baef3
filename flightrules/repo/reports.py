"""The reports that `check` has left in a checkout. They are no part of the change while git does not track them."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from flightrules.model.json_text import parse_json
from flightrules.model.problem import FlightRulesError
from flightrules.model.text import content_hash
from flightrules.repo.files import cache_path, read_bytes, write_atomically


def _stamp(root: str, path: str) -> list[int]:
    """What changes whenever the file does."""
    with suppress(OSError):
        status = os.lstat(f"{root}/{path}")
        return [status.st_ino, status.st_size, status.st_ctime_ns]
    return []


def left_reports(root: str) -> set[str]:
    """Those that are still exactly as a run left them."""
    with suppress(FlightRulesError, ValueError, AttributeError):
        noted = parse_json(read_bytes(cache_path("reports", content_hash(root)), 2**20))
        return {path for path, stamp in noted.items() if stamp == _stamp(root, path)}
    return set()


def note_reports(root: str, paths: Iterable[str]) -> None:
    noted = {path: _stamp(root, path) for path in (*left_reports(root), *paths)}
    with suppress(FlightRulesError):  # Without the note, a report is judged like any other file.
        write_atomically(cache_path("reports", content_hash(root)), json.dumps(noted).encode())


def is_our_output(root: str, path: str) -> bool:
    """Whether the shell has made the file to hold this process's output, of which there is none yet."""
    with suppress(OSError):
        status = os.lstat(f"{root}/{path}")
        return not status.st_size and any(os.path.samestat(status, os.fstat(descriptor)) for descriptor in (1, 2))
    return False
