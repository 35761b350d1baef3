"""What is known of imports, in the same terms for every language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from flightrules.checkers.imports.files import Files
from flightrules.syntax.parsed import Parsed

Members = tuple[str, ...]
Span = tuple[int, int]
ReadSettings = Callable[[str, str], object]

EVERY_NAME = "*"


class Reference(NamedTuple):
    """What some code asks for, as it is written there."""

    start: str
    """A specifier in JavaScript and Go. In the others, what a relative name starts from, if it is relative."""
    members: Members = ()

    def plus(self, members: Iterable[str]) -> "Reference":
        return Reference(self.start, (*self.members, *members))


class Use(NamedTuple):
    """A chain of names, and each place where a file has it."""

    members: Members
    spans: Sequence[Span]


class Import(NamedTuple):
    reference: Reference
    start: int
    end: int
    """The offsets of the text to underline."""
    names: Sequence["Import"] = ()
    """What is taken from it. If there are any, they are reported in its place."""
    uses: Sequence[Use] = ()
    """The members that the file reaches through it, as `os.system` is through `import os`."""
    kind: Literal["module", "name", "wildcard"] = "module"
    """A name is the reference's last member."""
    binds: Reference | None = None
    """What its uses start from, if that is not its reference: `import a.b` binds `a`."""


class Export(NamedTuple):
    """A name that a barrel passes on from another module."""

    name: str
    """Or EVERY_NAME."""
    reference: Reference


class Module(NamedTuple):
    imports: Sequence[Import]
    exports: Sequence[Export] = ()
    defined: Collection[str] = ()
    possible: Collection[str] = ()
    """Names that it may define too."""
    is_open: bool = False
    """Whether it may define any name at all."""
    understood: Sequence[tuple[int, int]] = ()
    """The offsets of statements that were read in full, whatever errors are in them or beside them."""


class Mentions(NamedTuple):
    """What a file's text shows without parsing. There may be too many, and never too few."""

    imported: Collection[Reference] = ()
    passed_on: Collection[Reference] = ()


class Place(NamedTuple):
    path: str
    """From the root, without a source file's ending."""
    root: str = ""
    """The folder that a name was only supposed to be in. That folder being forbidden says nothing about the name."""


class Target(NamedTuple):
    """What a reference may stand for."""

    names: Sequence[str] = ()
    places: Sequence[Place] = ()
    files: Sequence[tuple[str, Members]] = ()
    """The source files that it leads to, each with the members that are still to be looked up there."""
    doubt: str = ""
    """Why it may stand for something else."""


class Resolver(ABC):
    separator = "/"

    def __init__(self, files: Files, entries: Collection[str]) -> None:
        self.files, self.entries = files, entries

    @abstractmethod
    def resolve(self, path: str, reference: Reference) -> Target: ...

    @abstractmethod
    def own_names(self, path: str) -> Sequence[str]:
        """The names that a file is certain to have. They excuse its imports, so none may be a guess."""

    def spelling(self, entry: str) -> str:
        """An entry as `Target.names` would have it."""
        return entry

    def words(self) -> Iterable[str]:
        """A file with one of these words is parsed, whatever it mentions."""
        return ()


class Language(NamedTuple):
    grammars: tuple[str, ...]
    mentions: Callable[[str, str], Mentions]
    """Of a path and its text."""
    read: Callable[[Parsed], Module]
    resolver: type[Resolver]
    settings: tuple[tuple[str, ReadSettings], ...] = ()
    """The files that say what its imports mean: how their names start, and what reads that part of them."""

    def reader_of_settings(self, path: str) -> ReadSettings | None:
        name = path.rpartition("/")[2]
        return next((read for start, read in self.settings if name.startswith(start)), None)
