"""The one loader, for a folder on disk and for a commit alike."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused, errors, in_order
from flightrules.model.records import Prompt, Requirement
from flightrules.model.text import decode
from flightrules.model.tree import KIND_NAMES, Tree, ancestors, join
from flightrules.pack.consistency import inconsistencies, problem_at
from flightrules.pack.contract import read_contract
from flightrules.pack.corpus import MAX_FILE_BYTES, CorpusReader, not_regular, too_large
from flightrules.pack.shared import CopyHasher, conflicts, copied_files, fold

MAX_SHARING_DEPTH = 8


class Loaded(NamedTuple):
    """What loaded, and every problem. With errors, `pack` is partial: fit for comparing, never for judging."""

    pack: Pack
    problems: tuple[Problem, ...] = ()
    complete: bool = True
    """False if the corpus could not even be listed, so that an ID's absence says nothing."""

    @property
    def valid(self) -> bool:
        return not errors(self.problems)

    def require(self) -> Pack:
        if not self.valid:
            raise Refused(*self.problems)
        return self.pack


def read_policy_files(tree: Tree, paths: Collection[str], problems: list[Problem]) -> dict[str, bytes]:
    """Those of the paths that exist. A symlink on the way, or a file over the limit, is a problem."""
    entries = tree.find({*paths, *(folder for path in paths for folder in ancestors(path))})
    problems += [not_regular(path, entry) for path, entry in entries.items() if entry.mode in KIND_NAMES]
    regular = {path: entry for path, entry in entries.items() if path in paths and entry.mode not in KIND_NAMES}
    blobs = list(tree.read(regular, MAX_FILE_BYTES))
    problems += [too_large(blob) for blob in blobs if not blob.whole]
    return {blob.path: blob.data for blob in blobs if blob.whole}


class Loader:
    """Loads packs. Loading several versions of one pack with the same loader parses each distinct file once."""

    def __init__(self) -> None:
        self._corpus, self._hasher = CorpusReader(), CopyHasher()

    def load(self, tree: Tree, pack_dir: str, required_by: tuple[str, ...] = ()) -> Loaded:
        """`required_by` holds the URLs of the shared packs on the way to this one."""
        problems: list[Problem] = []
        path = join(pack_dir, "pack.toml")
        data = read_policy_files(tree, [path], problems).get(path)
        if data is None:
            missing = Problem("no-pack", "there is no such file", path, fix="run `flightrules init`")
            return Loaded(Pack(dir=pack_dir), in_order(problems or [missing]), complete=False)
        pack, problems, complete = read_contract(data, pack_dir)
        gates_known = rfcs_known = not problems
        pack = replace(pack, prompts=_with_texts(tree, pack, problems))
        if pack.root is not None:
            root = pack.path(pack.root)
            corpus = self._corpus.read(tree, root)
            pack = replace(pack, rfcs=corpus.rfcs, rules=corpus.rules, sources=corpus.sources)
            pack = with_pattern_files(tree, pack, problems)
            if not corpus.sources and not corpus.problems:
                corpus.problems.extend(_why_empty(tree, pack, root))
            complete = not any(problem.file == root for problem in corpus.problems)
            rfcs_known = not any((p.file or "").lower().endswith("rfc.md") or p.id for p in corpus.problems)
            problems += corpus.problems
        for requirement in pack.requires.values():
            try:
                pack = self._with_shared(tree, pack, requirement, required_by)
            except Refused as refusal:
                problems += refusal.problems
                gates_known = rfcs_known = False
        problems += inconsistencies(pack, all_gates_known=gates_known, all_rfcs_known=rfcs_known)
        return Loaded(pack, in_order(problems), complete)

    def _with_shared(self, tree: Tree, pack: Pack, requirement: Requirement, required_by: tuple[str, ...]) -> Pack:
        name, folder = requirement.name, pack.path("vendor", requirement.name)
        origin = f"{requirement.url.removesuffix('/').removesuffix('.git')}#{requirement.dir}"
        if origin in required_by or len(required_by) >= MAX_SHARING_DEPTH:
            message = (
                f"shared packs require each other in a circle, or {MAX_SHARING_DEPTH} deep, through {requirement.url}"
            )
            raise Refused(Problem("vendor-cycle", message, pack.path("pack.toml"), fix="drop one of the requirements"))
        if not (files := copied_files(tree, folder)):
            fix = f"run `flightrules pack update {name}`, and check that git does not ignore the folder"
            raise Refused(Problem("vendor-missing", f"the shared pack `{name}` is not here", folder, fix=fix))
        if self._hasher.hash(tree, folder, files) != requirement.hash:
            fix = f"undo the edit, or fetch the pack again with `flightrules pack update {name} --force`"
            raise Refused(
                Problem("vendor-edited", f"this copy of `{name}` is not the one that was added", folder, fix=fix)
            )
        shared = self.load(tree, folder, (*required_by, origin)).require()
        if found := list(conflicts(pack, requirement, shared)):
            raise Refused(*found)
        return fold(pack, requirement, shared, files)


def _why_empty(tree: Tree, pack: Pack, root: str) -> list[Problem]:
    if blocked := tree.find(list(ancestors(root))):
        return [not_regular(path, entry) for path, entry in blocked.items() if entry.mode in KIND_NAMES]
    if tree.entries(root):
        return []
    message, fix = f"the root `{pack.root}` holds no files", "correct `root`, or add an RFC (or a .gitkeep) there"
    return [Problem("missing-file", message, pack.path("pack.toml"), field="root", fix=fix)]


def _with_texts(tree: Tree, pack: Pack, problems: list[Problem]) -> dict[str, Prompt]:
    paths = {name: pack.path(prompt.text_file) for name, prompt in pack.prompts.items() if prompt.text_file}
    files = read_policy_files(tree, set(paths.values()), problems)
    prompts = dict(pack.prompts)
    for name, path in paths.items():
        try:
            prompts[name] = prompts[name]._replace(text=decode(files.get(path, b"")))
        except Refused as refusal:
            problems.append(refusal.problems[0]._replace(file=path))
            continue
        if not prompts[name].text.strip():
            message = f"the `textFile` of prompt `{name}`, {path}, is missing, unreadable or blank"
            fix = "write the prompt there, or correct the path"
            problems.append(Problem("missing-file", message, pack.path("pack.toml"), field="textFile", fix=fix))
    return prompts


def with_pattern_files(tree: Tree, pack: Pack, problems: list[Problem]) -> Pack:
    if not (paths := pack.pattern_files):
        return pack
    files, rules = read_policy_files(tree, set(paths.values()), problems), dict(pack.rules)
    for name, path in paths.items():
        try:
            text = decode(files.get(path, b""))
        except Refused as refusal:
            problems.append(refusal.problems[0]._replace(file=path, id=name))
            continue
        if not text.strip():
            message, fix = f"{path} is missing, unreadable or blank", "give its path from the folder of pack.toml"
            problems.append(problem_at(pack, name, "pattern-file", Problem("missing-file", message, fix=fix)))
            continue
        arguments = sorted([*rules[name].arguments, ("pattern-digest", hashlib.sha256(text.encode()).hexdigest())])
        rules[name] = rules[name]._replace(arguments=tuple(arguments), pattern_text=text)
    return replace(pack, rules=rules)


def as_external(loaded: Loaded) -> Loaded:
    """No commit vouches for a pack that git does not track, so it may advise but not enforce."""
    pack = replace(loaded.pack, external=True)
    fix = "commit the pack to this repository (git add it first), or keep its RFCs approved"
    problems = [
        problem_at(pack, name, "status", Problem("external-enforced", message, fix=fix))
        for name in sorted({rule.rfc for rule in pack.rules.values() if pack.status(rule) == "enforced"})
        for message in [f"{name} enforces rules, but git does not track this pack"]
    ]
    return Loaded(pack, in_order([*loaded.problems, *problems]), loaded.complete)
