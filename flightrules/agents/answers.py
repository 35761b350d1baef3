"""The questions that an agent may ask, answered from a pack that stays loaded until the base moves."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.reach import ScopeIndex
from flightrules.model.records import IN_FORCE, Rule
from flightrules.model.tree import Tree
from flightrules.ops.check import check
from flightrules.ops.packs import bodies, repository_paths, resolve
from flightrules.pack.consistency import unknown_id
from flightrules.pack.loader import Loader
from flightrules.policy.pin import rule_json
from flightrules.repo.workspace import StrPath, Workspace, moment

PAGE = 100


@dataclass(frozen=True)
class _LoadedBase:
    commit: str | None
    pack: Pack
    tree: Tree

    @cached_property
    def index(self) -> ScopeIndex[str]:
        return ScopeIndex({name: rule.scope for name, rule in self.pack.rules.items()})

    @cached_property
    def texts(self) -> dict[str, str]:
        return {
            name: " ".join([name, rule.statement, self.pack.rfcs[rule.rfc].title, *rule.domains]).casefold()
            for name, rule in self.pack.rules.items()
            if self.pack.status(rule) in IN_FORCE
        }


class Answers:
    def __init__(self, repo: StrPath | None, pack: StrPath | None, against: str | None) -> None:
        self._repo, self._pack, self._against = repo, pack, against
        self._workspace, self._loader = Workspace(repo, pack), Loader()
        self._loaded: _LoadedBase | None = None
        self._lock = threading.Lock()
        self.place: dict[str, Any] = {"repo": repo, "pack": pack, "against": against}
        self.editing = threading.Lock()
        """Calls run side by side, and two edits at once could lose a row of the ledger."""

    def _current(self) -> _LoadedBase:
        """Every call asks git where the base is, so a moved one is seen at once."""
        with self._lock:
            if not (
                self._loaded
                and self._loaded.commit
                and self._loaded.commit == self._workspace.base(self._against).commit
            ):
                workspace = Workspace(self._repo, self._pack, self._loader)
                governing = workspace.require_governing(self._against)
                commit = governing.base.commit if governing.base else None
                self._loaded = _LoadedBase(commit, governing.pack, governing.tree or workspace.disk)
            return self._loaded

    @staticmethod
    def _page(loaded: _LoadedBase, rules: Sequence[Rule], offset: int) -> Json:
        start, now = max(offset, 0), moment(None)
        page = [rule_json(rule, loaded.pack.status(rule, now)) for rule in rules[start : start + PAGE]]
        more = {"nextOffset": start + PAGE} if start + PAGE < len(rules) else {}
        return {"digest": loaded.pack.digest, "base": loaded.commit, "total": len(rules), "rules": page} | more

    def rules_for(self, paths: Sequence[str], stage: str | None, task_class: str | None, offset: int) -> Json:
        loaded = self._current()
        files, folders = repository_paths(self._workspace, [self._workspace.on_disk(path) for path in paths])
        rules: Mapping[str, Rule] = loaded.pack.rules
        if files and not folders:
            rules = {name: rules[name] for name in sorted(set().union(*map(loaded.index.candidates, files)))}
        found = resolve(
            replace(loaded.pack, rules=rules), files, stage=stage, task_class=task_class, folders=folders
        ).selected
        found.sort(key=lambda one: one.status != "enforced")
        return self._page(loaded, [one.rule for one in found], offset)

    def rule(self, name: str) -> Json:
        loaded = self._current()
        pack = loaded.pack
        if (rule := pack.rules.get(name)) is None:
            raise unknown_id(name, pack.rules, "the base has no rule")
        rfc, texts = pack.rfcs[rule.rfc], dict(bodies(pack, loaded.tree, [name, rule.rfc]))
        parent = {"id": rfc.id, "title": rfc.title, "owner": rfc.owner, "rationale": texts.get(rfc.id, "")}
        return rule_json(rule, pack.status(rule, moment(None))) | {"rationale": texts.get(name, ""), "rfc": parent}

    def search(self, query: str, offset: int) -> Json:
        loaded = self._current()
        names = list(loaded.texts)
        for word in query.casefold().split():
            names = [name for name in names if word in loaded.texts[name]]
        return self._page(loaded, [loaded.pack.rules[name] for name in names], offset)

    def check(self, staged: bool) -> Json:
        """Rules that do not apply are left out. So are guidance, and findings past a page, which are counted."""
        answer = check(self._repo, pack=self._pack, against=self._against, staged=staged).to_json()
        answer["rules"] = [
            rule for rule in answer["rules"] if rule["disposition"] != "not-applicable" and rule["checker"] != "none"
        ]
        for rule in (*answer["rules"], *answer["gates"]):
            rule["totalFindings"], rule["findings"] = len(rule["findings"]), rule["findings"][:PAGE]
        return answer
