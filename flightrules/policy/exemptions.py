"""All that a rule does not judge. Only the base says what is policy, so a change cannot add to this list.

| Exempt | From |
|---|---|
| `exclude` under the base's `[flightrules]` | Every rule |
| A vendored copy that matches its hash | Every rule |
| An RFC's folder, and its rules' scenarios | That RFC's rules, but for attestations; and gates |
| Plans and decisions | All but `forbid-pattern`, which searches what a person wrote there |
| A line that the base's or the change's pack exports | Patterns |
"""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from flightrules.model.json_text import members, parse_json
from flightrules.model.pack import Pack
from flightrules.model.problem import Refused
from flightrules.model.reach import Paths
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.model.text import decode
from flightrules.model.tree import Change, ancestors, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.policy.exported import exported_lines, unformatted
from flightrules.policy.pin import PIN_KEY, SEED_KEY

_PARAGRAPH = re.compile(rb"^[^\r\n]+(?:\r?\n(?![-+*#] |<!--)[ \t]*\S[^\r\n]*)*", re.MULTILINE)


def _example_folders(pack: Pack) -> tuple[str, ...]:
    return tuple(f"{pack.path(name)}/" for name in (pack.root, "scenarios") if name)


def _vendored_folders(pack: Pack) -> tuple[str, ...]:
    return tuple(f"{shared.dir}/" for shared in pack.shared.values())


class Exemptions:
    def __init__(self, base: Pack, change: Change, proposed: Pack | None = None, plan: str | None = None) -> None:
        """`proposed` is the change's own pack, if it loads. `plan` is the path of one that the user named."""
        self._base, self._change, self._proposed, self._plan = base, change, proposed or base, plan
        self._excluded = Scope(base.settings.exclude) if base.settings.exclude else None
        self._examples = _example_folders(base)
        # A pack loads only if each copy matches its hash, so a copy that the change edits is exempt only if it does.
        self._vendored = _vendored_folders(base)
        self._vendored_now = _vendored_folders(proposed) if proposed else ()
        paperwork = (base.path("plans/"), base.path("decisions/"))
        self._pack_folders = (*self._examples, *_example_folders(self._proposed), *paperwork)

    def from_every_rule(self, paths: Collection[str]) -> set[str]:
        exempt = set(Paths(paths).select([self._excluded])) if self._excluded else set()
        if folders := self._vendored + self._vendored_now:
            exempt.update(path for path in paths if path.startswith(folders) and self._is_sound_copy(path))
        return exempt

    def _is_sound_copy(self, path: str) -> bool:
        edit = self._change.edits.get(path)
        if edit is None or edit.new is None:
            return path.startswith(self._vendored)
        # Or a change could move its pack among its code, and call some of that a copy.
        is_in_place = self._moved.get(path, path).startswith(self._base.path("vendor/"))
        return is_in_place and path.startswith(self._vendored_now)

    def is_paperwork(self, path: str) -> bool:
        """A plan and a decision are about a change, and are no part of its work."""
        return path == self._plan or self._base.is_paperwork(path)

    @staticmethod
    def searches_paperwork(rule: Rule) -> bool:
        return rule.checker == "forbid-pattern"

    def may_spare(self, paths: Iterable[str]) -> list[str]:
        """The few of many paths that are worth asking `from_rule` about."""
        return [path for path in paths if path.startswith(self._pack_folders) or path == self._plan]

    def from_rule(self, rule: Rule, path: str) -> bool:
        if not self.may_spare([path]):
            return False
        if self.is_paperwork(path):
            return not self.searches_paperwork(rule)
        # A person who attests must see every edit, that to their own rule above all.
        if rule.kind.by == "person":
            return False
        was = self._moved.get(path, path)
        if rule.kind.by == "gate":
            return was.startswith(self._examples) or path in self._rfc_of_file
        if self._rfc_of_file.get(path) == rule.rfc:
            return True
        return any(rule.rfc in self._rfcs_of_folder.get(folder, ()) for folder in ancestors(was))

    @cached_property
    def _rfc_of_file(self) -> dict[str, str]:
        """A rule may lie outside its RFC's folder, and may be new."""
        return {
            source.path: pack.rules[name].rfc if name in pack.rules else name
            for pack in (self._proposed, self._base)
            for name, source in pack.sources.items()
        }

    @cached_property
    def _rfcs_of_folder(self) -> dict[str, set[str]]:
        base, rfcs = self._base, defaultdict(set)
        for name in base.rfcs:
            rfcs[posixpath.dirname(base.sources[name].path)].add(name)
        for tree in (self._change.before, self._change.after):
            declarations = [path for path in tree.entries(base.path("scenarios")) if path.endswith("/scenario.toml")]
            for blob in read_files(tree, declarations, MAX_FILE_BYTES):
                with suppress(ValueError, Refused, RecursionError):
                    name = str(tomllib.loads(decode(blob.data)).get("rule"))
                    if rule := base.rules.get(name) or self._proposed.rules.get(name):
                        rfcs[posixpath.dirname(blob.path)].add(rule.rfc)
        return rfcs

    @cached_property
    def _moved(self) -> dict[str, str]:
        """The old path of each file that moved unchanged with its folder, or with the whole pack."""
        edits, folders = self._change.edits, _example_folders(self._proposed) + self._vendored_now
        gone = {
            (old.oid, posixpath.basename(path)): path
            for path, (old, new) in edits.items()
            if old and not new and path.startswith(self._examples + self._vendored)
        }
        return {
            path: was
            for path, (old, new) in (edits.items() if gone else ())
            if new and not old and path.startswith(folders) and (was := gone.get((new.oid, posixpath.basename(path))))
        }

    def has_generated_text(self, path: str, data: bytes) -> bool:
        if path.endswith((".md", ".mdc")):
            return b"`flightrules agents export`" in data
        return (path.endswith(".json") or path == self._plan) and self.is_paperwork(path)

    def written_by_people(self, path: str, data: bytes) -> bytes:
        """A file that `has_generated_text`, without that text. Every line keeps its number."""
        if self.is_paperwork(path):
            return self._own_keys(path, data)
        # A formatter may have wrapped an item or a paragraph over several lines.
        return _PARAGRAPH.sub(
            lambda one: b"\n" * one[0].count(b"\n") if unformatted(one[0]) in self._exported else one[0], data
        )

    @cached_property
    def _exported(self) -> set[bytes]:
        return exported_lines({self._base, self._proposed})

    def _own_keys(self, path: str, data: bytes) -> bytes:
        """A decision's `reason`, or a plan's keys but ours. The floor checks that the rest is what we would write."""
        try:
            if not isinstance(parse_json(data), dict):
                return data
        except ValueError:
            return data
        text, kept, position = decode(data), [], 0
        is_decision = self._base.keeps("decisions", path)
        for member in members(text):
            if member.key != "reason" if is_decision else member.key in (PIN_KEY, SEED_KEY):
                kept += [text[position : member.start], '""', "\n" * text.count("\n", member.start, member.end)]
                position = member.end
        return "".join([*kept, text[position:]]).encode()
