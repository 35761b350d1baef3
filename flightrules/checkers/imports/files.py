"""The files of one side of a change, read in batches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

from flightrules.checkers.side import Side
from flightrules.model.content import WHOLE_FILE_BYTES, Unsearchable
from flightrules.model.tree import REGULAR, Blob, Entry
from flightrules.syntax.parsed import source_of

Value = TypeVar("Value")


@dataclass(frozen=True)
class _Boxed:
    """`Side.examine` is typed for findings, and hands back whatever it is given."""

    work: Callable[[Blob], object]

    def __call__(self, blob: Blob) -> dict[str, Any]:
        return {"": self.work(blob)}


def examined(side: Side, work: Callable[[Blob], Value], share: int) -> dict[str, Value]:
    return {path: cast(Value, box[""]) for path, box in side.examine(_Boxed(work), share).items()}


class Files:
    def __init__(self, side: Side) -> None:
        self._side = side

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self._side.tree.entries()

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def named(self, name: str) -> list[str]:
        ending = "/" + name
        return sorted(path for path in self.entries if path == name or path.endswith(ending))

    def aside(self, paths: Iterable[str]) -> Side:
        """For files that are only consulted: one that cannot be read matters only to those that import it."""
        return Side(self._side.subject, {path: self.entries[path] for path in sorted(paths)}, self._side.is_before)

    def blobs(self, paths: Collection[str]) -> Iterator[Blob]:
        entries = self._side.tree.find(paths)
        regular = {path: entry for path, entry in entries.items() if entry.mode in REGULAR}
        return self._side.tree.read(regular, WHOLE_FILE_BYTES)


class Settings(Generic[Value]):
    """Files of one format, each read once. `parse` takes a path and its text, and raises ValueError."""

    def __init__(self, files: Files, parse: Callable[[str, str], Value]) -> None:
        self._files, self._parse = files, parse
        self.parsed: dict[str, Value] = {}
        self.doubts: dict[str, str] = {}

    def load(self, paths: Iterable[str]) -> "Settings[Value]":
        wanted = [path for path in paths if path not in self.parsed and path not in self.doubts]
        causes = dict.fromkeys(wanted, "it is not a regular file")
        for blob in self._files.blobs(wanted) if wanted else ():
            try:
                self.parsed[blob.path] = self._parse(blob.path, source_of(blob).decode())
                del causes[blob.path]
            except (ValueError, Unsearchable) as error:
                causes[blob.path] = str(error)
            except RecursionError:
                causes[blob.path] = "it is nested too deeply"
        for path, cause in causes.items():
            self.doubts[path] = f"cannot be resolved, as {path} cannot be read ({cause}); mend that file"
        return self


def table(value: object) -> dict[str, Any]:
    """Of a setting, which may have any type."""
    return value if isinstance(value, dict) else {}


def texts(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
