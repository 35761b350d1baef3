"""`init`: a first pack. It asks nothing and overwrites nothing."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import tomlkit

from flightrules.authoring import linters as presets
from flightrules.authoring import starter, workflows
from flightrules.authoring.edits import default_owner, write_all
from flightrules.authoring.render import render, slug
from flightrules.authoring.sources import is_agent_file
from flightrules.checkers.driver import evaluate
from flightrules.checkers.runner import Progress, Runner
from flightrules.checkers.subject import Subject
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.text import printable, some
from flightrules.model.tree import Change, MemoryTree, ancestors, lay, read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.locate import CONFIG
from flightrules.repo.files import read_bytes
from flightrules.repo.repository import Repository
from flightrules.repo.workspace import StrPath, Workspace, moment
from flightrules.scenarios import ledger
from flightrules.scenarios.collect import collect
from flightrules.scenarios.play import play

_FOLDER = "standards"
_PUBLIC_KEY = re.compile(r"(?:ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/=]+")
_APPROVERS = "# Who may sign waivers, attestations and plan approvals: an email address and an SSH public key a line.\n"


@dataclass(frozen=True)
class Started:
    pack: Pack
    files: tuple[str, ...]
    notes: tuple[str, ...]
    today: Mapping[str, Outcome]
    """What each rule finds in the repository as it is."""
    next_steps: tuple[str, ...]

    def to_json(self) -> Json:
        rules = [
            {
                "id": name,
                "findings": [found.to_json() for found in outcome.findings],
                "error": outcome.error,
            }
            for name, outcome in self.today.items()
        ]
        listed = {"files": list(self.files), "notes": list(self.notes), "next": list(self.next_steps)}
        return envelope((), digest=self.pack.digest, rules=rules, **listed)


def init(repo: StrPath | None = None, *, progress: Progress | None = None) -> Started:
    workspace = Workspace(repo)
    repository = workspace.repository
    if workspace.working is not None:
        message = f"this repository already has a pack, at {workspace.working.pack.dir or '.'}; nothing was written"
        raise Refused(Problem("already-exists", message, fix="see it with `flightrules pack lint`"))
    paths, notes = repository.unignored(), list[str]()
    linters = list(_linters(workspace, paths))
    files = _pack_files(workspace, linters)
    files[f"{_FOLDER}/approvers"] = _approvers(repository, notes)
    if in_the_way := {**workspace.disk.find(files), **workspace.disk.entries(f"{_FOLDER}/rfcs")}:
        fix = f"move them, or keep a pack elsewhere and name it as `packDir` in {CONFIG}"
        raise Refused(Problem("already-exists", f"the pack would take the place of {some(in_the_way)}", fix=fix))
    tree = MemoryTree(files)
    pack = workspace.loader.load(tree, _FOLDER).require()
    with Runner(repository, progress) as runner:
        played = play(pack, tree, tree.entries, collect(pack, tree)[0], runner, moment(None))
        files[pack.path(ledger.LEDGER)] = ledger.render(ledger.adopted(pack, {}, played)[0])
        files |= _workflows(workspace, paths, linters, notes)
        write_all(workspace, files, new=set(files))
        today = _audit(workspace, pack, paths, runner)
    notes += [
        f"found {preset.name}, and added it as a gate; its rule is a trial until it has a scenario"
        for preset, _ in linters
    ]
    steps = [f"git add {shlex.join(sorted({_FOLDER if path.startswith(_FOLDER) else path for path in files}))}"]
    steps += ["git commit -m 'Add our standards'", "flightrules check"]
    if importable := [path for path in paths if is_agent_file(path)]:
        notes.append(f"found rules for agents in {some(importable, 3)}")
        steps.insert(0, f"flightrules standards import {shlex.join(importable) if len(importable) <= 3 else '.'}")
    if not os.path.samefile(os.curdir, workspace.root):
        steps.insert(0, f"cd {shlex.quote(os.path.relpath(workspace.root))}")
    return Started(pack, tuple(files), tuple(notes), today, tuple(steps))


def _linters(workspace: Workspace, paths: list[str]) -> Iterator[tuple[presets.Preset, bool]]:
    """Each linter that the repository configures, and whether it has its own copy."""
    texts = {
        b.path: b.data
        for b in read_files(workspace.disk, [*presets.RUFF.trusted_paths, "sgconfig.yml"], MAX_FILE_BYTES)
    }
    found = []
    if {"ruff.toml", ".ruff.toml"}.intersection(paths) or b"[tool.ruff" in texts.get("pyproject.toml", b""):
        extended = re.findall(rb"""(?m)^extend\s*=\s*["']([\w-][\w./-]*)["']""", b"\n".join(texts.values()))
        also = [path.decode() for path in extended if b".." not in path]
        found.append(presets.RUFF._replace(trusted_paths=(*presets.RUFF.trusted_paths, *also)))
    if any(path.startswith("eslint.config.") for path in paths):
        found.append(presets.ESLINT)
    if "sgconfig.yml" in texts:
        folders = _ast_grep_folders(texts["sgconfig.yml"])
        found.append(presets.AST_GREP._replace(trusted_paths=(*presets.AST_GREP.trusted_paths, *folders)))
    for preset in found:
        # ESLint's configuration imports its plugins, so only the project's own copy will do.
        yield preset, preset is presets.ESLINT or os.path.exists(workspace.on_disk(preset.local_program))


def _ast_grep_folders(config: bytes) -> list[str]:
    import yaml

    with suppress(yaml.YAMLError, AttributeError, TypeError):
        document = yaml.safe_load(config)
        folders = [*document.get("ruleDirs", []), *document.get("utilDirs", [])]
        return [f"{os.path.normpath(folder)}/**" for folder in folders if not re.match(r"/|\.\.|\./?$", folder)]
    return []


def _pack_files(workspace: Workspace, linters: list[tuple[presets.Preset, bool]]) -> dict[str, bytes]:
    name = slug(os.path.basename(workspace.root))
    contract = tomlkit.dumps({"pack": {"name": name, "schema": 4}, "standards": {"root": "rfcs"}})
    contract += "".join(f"\n{preset.gate(local=local)}" for preset, local in linters)
    rules = list(starter.RULES)
    for preset, _ in linters:
        statement = f"New code must pass {preset.name}, as the project configures it."
        rule = starter.rule(len(rules) + 1, statement, f"gate:{preset.name}", None, preset.when_paths)
        rules.append((rule._replace(status="trial"), starter.LINTER_BODY))
    owner = printable(default_owner(workspace))
    folder = f"{_FOLDER}/rfcs/hygiene"
    files = {
        f"{_FOLDER}/pack.toml": contract.encode(),
        f"{folder}/rfc.md": render(starter.rfc(owner), starter.RFC_BODY),
    }
    return files | {f"{folder}/rules/{rule.id}.md": render(rule, body) for rule, body in rules}


def _approvers(repository: Repository, notes: list[str]) -> bytes:
    setting, email = repository.config("user.signingkey") or "", repository.config("user.email") or ""
    text = setting.removeprefix("key::")
    if setting and not _PUBLIC_KEY.match(text):
        with suppress(FlightRulesError):  # A GPG key's ID names no file. Only a public half is ever read.
            text = read_bytes(os.path.expanduser(setting).removesuffix(".pub") + ".pub", 2**16).decode(errors="replace")
    if (key := _PUBLIC_KEY.match(text)) and re.fullmatch(r'[^\s",]+', email):
        notes.append(f"enrolled the signing key of {email} as an approver")
        return f"{_APPROVERS}{email} {key[0]}\n".encode()
    notes.append(f"git has no SSH signing key, so nobody can sign a waiver yet; add one to {_FOLDER}/approvers")
    return _APPROVERS.encode()


def _workflows(
    workspace: Workspace, paths: list[str], linters: list[tuple[presets.Preset, bool]], notes: list[str]
) -> dict[str, bytes]:
    origin = workspace.repository.config("remote.origin.url") or ""
    source = workflows.install_source() or workflows.FILL_IN
    tools = list(dict.fromkeys(preset.install_locally if local else preset.install for preset, local in linters))
    wanted = {}
    if "github" in origin or os.path.isdir(workspace.on_disk(".github")):
        wanted[".github/workflows/flightrules.yml"] = workflows.github(source, _default_branch(workspace, notes), tools)
    if ".gitlab-ci.yml" in paths:
        wanted[".gitlab/ci/flightrules.yml"] = workflows.gitlab(source, tools)
        notes.append("add this to .gitlab-ci.yml: include: [{local: .gitlab/ci/flightrules.yml}]")
    elif "gitlab" in origin:
        wanted[".gitlab-ci.yml"] = workflows.gitlab(source, tools)
    files = {}
    for path, text in wanted.items():
        if workspace.disk.find([path, *ancestors(path)]):
            notes.append(f"left {path} as it is")
            continue
        files[path] = text.encode()
        if source == workflows.FILL_IN or source.startswith("git+file:"):
            number = text.count("\n", 0, text.index(source)) + 1
            notes.append(f"fill in line {number} of {path}: a git URL and commit that CI can install flightrules from")
    return files


def _default_branch(workspace: Workspace, notes: list[str]) -> str:
    with suppress(FlightRulesError):
        return workspace.base(None).name.removeprefix("origin/")
    branch = workspace.repository.branch() or "main"
    notes.append(f"took `{branch}` for the default branch; if it is not, correct the workflow")
    return branch


def _audit(workspace: Workspace, pack: Pack, paths: list[str], runner: Runner) -> dict[str, Outcome]:
    """The files on disk as they stand. This needs no base, so it works before the first commit."""
    files = workspace.disk.find(paths)
    tree = lay(MemoryTree({}), workspace.disk, files)
    head = next(iter(workspace.repository.heads()), None)
    subject = Subject(
        pack, Change(tree, tree, {}), runner, tree, (), head, head, on_disk=True, audit=True, proposed=pack
    )
    return {name: outcome.without_secrets() for name, outcome in evaluate(pack.rules.values(), subject).items()}
