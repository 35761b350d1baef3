"""What checkers borrow for a run: commands, threads and scratch space. Leaving it ends and removes them all."""

import os
import re
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from flightrules.model.content import WHOLE_FILE_BYTES
from flightrules.model.tree import Blob
from flightrules.repo.git import fields
from flightrules.repo.lfs import LfsStore
from flightrules.repo.repository import Repository

if TYPE_CHECKING:
    from concurrent.futures import Future

    from flightrules.repo.scratch import ScratchPool

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps are finished, and how many there are."""

_MOST_REMEMBERED = 2000
# What finds a toolchain, and holds no secret.
_KEPT_VARIABLES = frozenset(
    """
    PATH HOME USER LOGNAME LANG LANGUAGE TMPDIR TMP TEMP CI LD_LIBRARY_PATH SSL_CERT_FILE SSL_CERT_DIR
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION RUSTUP_HOME RUSTUP_TOOLCHAIN CARGO_HOME JAVA_HOME DOTNET_ROOT
    GOROOT GOPATH GOMODCACHE GOCACHE GOTOOLCHAIN NVM_DIR VOLTA_HOME COREPACK_HOME GEM_HOME GEM_PATH RBENV_ROOT
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
    """.split()
)


def cleared_environment(passed: Sequence[str]) -> dict[str, str]:
    kept = _KEPT_VARIABLES.union(passed)
    return {name: value for name, value in os.environ.items() if name in kept or name.startswith("LC_")}


class Runner:
    def __init__(self, repository: Repository, progress: Progress | None = None, *, remembers: bool = False) -> None:
        """One that `remembers` is for judging many changes by the same rules, and keeps what checkers found lately."""
        self.repository, self.progress, self.remembers = repository, progress, remembers
        self._memory: dict[Hashable, Any] = {}
        self.lfs = LfsStore(repository)
        self.link_texts: dict[str, str] = {}
        self.cancelled = threading.Event()
        self._pool: ScratchPool | None = None
        self._lock = threading.Lock()
        self._in_worker = threading.local()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    @property
    def pool(self) -> "ScratchPool":
        from flightrules.repo.scratch import ScratchPool

        with self._lock:
            self._pool = self._pool or ScratchPool(self.repository)
            return self._pool

    @cached_property
    def hides_files(self) -> bool:
        """Whether git was told not to look at some files, as in a sparse checkout, so they may differ unseen."""
        return bool(re.search(rb"(?:^|\0)[a-zS] ", self.repository.git.run("ls-files", "-z", "-v")))

    @cached_property
    def _listing_ignored(self) -> "Future[bytes]":
        from concurrent.futures import ThreadPoolExecutor

        threads = ThreadPoolExecutor(1)
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        listing = threads.submit(self.repository.git.run, "ls-files", *options)
        threads.shutdown(wait=False)
        return listing

    def start_listing_ignored(self) -> None:
        """It walks the whole checkout, and other work can be done meanwhile."""
        _ = self._listing_ignored

    @cached_property
    def ignored(self) -> list[str]:
        """What git ignores on disk. A folder that is ignored whole ends in `/`, and stands for all in it."""
        return fields(self._listing_ignored.result())

    def lfs_content(self, blob: Blob) -> Blob | None:
        return self.lfs.content(blob, WHOLE_FILE_BYTES)

    def recall(self, key: Hashable) -> Any:
        return self._memory.get(key)

    def remember(self, key: Hashable, value: Result) -> Result:
        if self.remembers:
            with self._lock:
                if len(self._memory) >= _MOST_REMEMBERED:
                    self._memory = dict(list(self._memory.items())[_MOST_REMEMBERED // 2 :])
                self._memory[key] = value
        return value

    def each(self, title: str, work: Callable[[Item], Result], items: Mapping[str, Item]) -> dict[str, Result]:
        """Do named jobs in parallel. If this is interrupted, it returns only once none is running."""
        if not items or getattr(self._in_worker, "value", False):
            return {name: work(item) for name, item in items.items()}

        from concurrent.futures import ThreadPoolExecutor, as_completed

        workers = max(4, os.cpu_count() or 1)
        with ThreadPoolExecutor(workers, initializer=setattr, initargs=(self._in_worker, "value", True)) as threads:
            try:
                futures = {threads.submit(work, item): name for name, item in items.items()}
                pending = dict.fromkeys(items)
                self._report(title, pending, len(items))
                for future in as_completed(futures):
                    future.result()
                    del pending[futures[future]]
                    self._report(title, pending, len(items))
            except BaseException:
                self.cancelled.set()
                threads.shutdown(cancel_futures=True)
                self.cancelled.clear()  # Nothing is running now, and the caller may go on to other work.
                raise
        return {name: future.result() for future, name in futures.items()}

    def _report(self, title: str, pending: Mapping[str, None], total: int) -> None:
        if self.progress:
            self.progress(f"{title} {next(iter(pending), '')}", total - len(pending), total)
