"""Lending a scratch tree the ignored folders that hold a gate's tools, so that it sees nothing of the checkout.

An environment is too large to copy. Its shadow links to each package, and has its own copy of the few files and links
that name the checkout: a workspace's links, an editable install, the scripts that start Python. Any other folder may
be a build's cache, which two trees must not share, so it is copied.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from glob import escape, glob

from flightrules.model.tree import is_within

_HOLDS_PACKAGES = re.compile(r"\.?bin|lib(64)?|(python|pypy)[\d.]+t?|site-packages|node_modules|\.pnpm|@.*")
_NAMES_PATHS = re.compile(r".*\.(pth|egg-link)|__editable__.*\.py|_editable_impl_.*\.py|pyvenv\.cfg")
_CACHES = (".cache", ".tmp", ".vite", "__pycache__")
_MOST_SCRIPT_BYTES = 2**18
_LONG_AGO = (946684800, 946684800)


class Lender:
    def __init__(self, checkout: str, scratch: str, moves: Mapping[str, str] | None = None) -> None:
        """`moves` gives the new place of any other folder."""
        self._moves = {**(moves or {}), checkout: scratch}
        self._pattern = re.compile("(?:" + "|".join(map(re.escape, self._moves)) + r")(?![\w.-])")

    def moved(self, text: str) -> str:
        return self._pattern.sub(lambda path: self._moves[path[0]], text)

    def lend(self, source: str, target: str) -> None:
        if os.path.basename(source) == "node_modules" or os.path.exists(f"{source}/pyvenv.cfg"):
            self._shadow(source, target)
        elif os.path.isdir(source):
            self._copy(source, target)
        else:
            shutil.copy(source, target)

    def _link(self, link: str, target: str) -> None:
        leads_to = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        os.symlink(self.moved(leads_to), target)

    def _shadow(self, source: str, target: str) -> None:
        os.mkdir(target)
        is_bin = os.path.basename(source) in ("bin", ".bin")
        for entry in list(os.scandir(source)):
            place = f"{target}/{entry.name}"
            if entry.name in _CACHES:
                continue
            if entry.is_symlink():
                self._link(entry.path, place)
            elif entry.is_dir() and _HOLDS_PACKAGES.fullmatch(entry.name):
                self._shadow(entry.path, place)
            elif (
                (is_bin or _NAMES_PATHS.fullmatch(entry.name))
                and entry.is_file()
                and entry.stat().st_size < _MOST_SCRIPT_BYTES
            ):
                self._rewrite(entry.path, place)
            else:
                os.symlink(entry.path, place)

    def _rewrite(self, source: str, target: str) -> None:
        with open(source, "rb") as original, open(target, "wb") as copy:
            data = original.read()
            copy.write(data if b"\0" in data else os.fsencode(self.moved(os.fsdecode(data))))
        shutil.copymode(source, target)

    def _copy(self, source: str, target: str) -> None:
        os.mkdir(target)
        for entry in list(os.scandir(source)):
            place = f"{target}/{entry.name}"
            if entry.is_symlink():
                self._link(entry.path, place)
            elif entry.is_dir():
                self.lend(entry.path, place)
            elif entry.is_file():
                shutil.copy(entry.path, place)
                os.utime(place, _LONG_AGO)  # So that a build takes nothing in it for fresh.


def environments_that_see(checkout: str, path: str) -> Iterator[str]:
    """The virtual environments on a PATH that have an editable install of something in the checkout."""
    for folder in dict.fromkeys(map(os.path.dirname, path.split(os.pathsep))):
        if os.path.isabs(folder) and os.path.exists(f"{folder}/pyvenv.cfg"):
            names = glob(f"{escape(folder)}/lib/*/site-packages/*")
            if any(_NAMES_PATHS.fullmatch(os.path.basename(name)) and _mentions(name, checkout) for name in names):
                yield folder


def _mentions(file: str, folder: str) -> bool:
    with open(file, errors="replace") as opened:
        return any(is_within(path, folder) for path in re.findall(r"""/[^"'\n]+""", opened.read()))
