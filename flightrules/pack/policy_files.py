"""Which files are policy."""

from functools import lru_cache

from flightrules.model.pack import Pack
from flightrules.model.tree import Change, Tree, is_within, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.locate import CONFIG
from flightrules.pack.ownership import OwnFiles
from flightrules.pack.sections import parts

IMPORTS = "imports"


def is_import_record(pack: Pack, path: str) -> bool:
    return path.endswith(".jsonl") and path.rpartition("/")[0] == pack.path(IMPORTS)


class PolicyFiles:
    """Everything whose change is a change of policy."""

    def __init__(self, pack: Pack, base: Tree | None = None) -> None:
        """Given the `base`, a script behind a symlink is policy too."""
        self.pack = pack
        self.own = {name: OwnFiles(pack, gate) for name, gate in pack.gates.items()}
        if base:
            self.own = {name: own.widened(base, trusted_too=False) for name, own in self.own.items()}
        family = [member for _, member in pack.family()]
        self._declarations = {CONFIG, *(member.path("pack.toml") for member in family)}
        self._declarations |= {m.path(p.text_file) for m in family for p in m.prompts.values() if p.text_file}
        self._declarations |= {path for member in family for path in member.pattern_files.values()}
        self._corpora = [member.path(member.root) for member in family if member.root]
        self._vendored = [pack.path("vendor", name) for name in pack.requires]
        self._others = [*self._vendored, *map(pack.path, ("checks", "scenarios", "approvers", "ledger.json"))]

    def is_declaration(self, path: str) -> bool:
        return path in self._declarations

    def is_loaded(self, path: str) -> bool:
        """Whether comparing two packs already shows all that a change to it means."""
        if is_import_record(self.pack, path):
            return True  # It only quotes rules, so no change to it can weaken one.
        return path in self._declarations or any(is_within(path, corpus) for corpus in self._corpora)

    def is_vendored(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._vendored)

    def could_alter_loading(self, path: str) -> bool:
        """False only if a change to this path leaves the tree with the same pack, in the same place."""
        places = (*self._declarations, *self._corpora, "standards/pack.toml")
        loaded = self.is_loaded(path) or self.is_vendored(path) or path.endswith("pack.toml")
        return loaded or any(is_within(place, path) for place in places)

    def parts_of(self, path: str) -> list[str]:
        """The parts that are policy, of a file that is not wholly so."""
        owners = [own.parts_of(path) for own in self.own.values() if path in own]
        return sorted({part for named in owners for part in named}) if all(owners) and not self.is_loaded(path) else []

    def edited_parts(self, change: Change, path: str) -> tuple[bool, bool]:
        """Whether a change edits the parts of a file that are policy, and whether it edits the rest."""
        old, new = (
            parts(
                path, next((blob.data for blob in read_files(tree, [path], MAX_FILE_BYTES)), None), self.parts_of(path)
            )
            for tree in (change.before, change.after)
        )
        return old[0] != new[0], old[1] != new[1]

    def gates_owning(self, path: str) -> list[str]:
        return [name for name, own in self.own.items() if path in own]

    def __contains__(self, path: str) -> bool:
        return (
            self.is_loaded(path)
            or any(is_within(path, other) for other in self._others)
            or any(path in own for own in self.own.values())
        )


@lru_cache(maxsize=4)
def policy_files(pack: Pack) -> PolicyFiles:
    """Scenarios and backtests ask about one pack many times."""
    return PolicyFiles(pack)
