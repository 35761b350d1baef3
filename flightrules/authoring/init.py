"""`init`: a first pack. It asks nothing and overwrites nothing."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import tomlkit

from flightrules.authoring import proving, starter, starter_code, workflows
from flightrules.authoring.edits import default_owner, write_all
from flightrules.authoring.installs import installs_for
from flightrules.authoring.linter_scopes import scope_of
from flightrules.authoring.linters import Linter, find_linters
from flightrules.authoring.project import Project
from flightrules.authoring.render import render, slug
from flightrules.authoring.sources import is_agent_file
from flightrules.authoring.trying import audit
from flightrules.checkers.runner import Progress, Runner
from flightrules.model.findings import Outcome
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.records import Rule
from flightrules.model.text import count, printable, some
from flightrules.model.tree import MemoryTree, ancestors
from flightrules.pack.locate import CONFIG
from flightrules.repo.files import read_bytes
from flightrules.repo.repository import Repository
from flightrules.repo.workspace import StrPath, Workspace, moment
from flightrules.scenarios import ledger
from flightrules.scenarios.collect import Scenario, collect
from flightrules.scenarios.play import Played, play

_FOLDER = "standards"
_RFC_FOLDER = f"{_FOLDER}/rfcs/hygiene"
_CODE_FOLDER = f"{_FOLDER}/rfcs/code"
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
    if workspace.base_with_pack():
        raise Refused(*workspace.no_working_pack().problems)
    paths, notes = repository.unignored(), list[str]()
    project = Project(workspace.disk, paths)
    linters = find_linters(project, workspace.root, notes)
    rules = {linter: _rule(number, linter, project) for number, linter in enumerate(linters, len(starter.RULES) + 1)}
    files = _pack_files(workspace, linters) | _rule_files((rule, "") for rule in rules.values())
    files |= _code_files(workspace, project, notes)
    files[f"{_FOLDER}/approvers"] = _approvers(repository, notes)
    if in_the_way := {**workspace.disk.find(files), **workspace.disk.entries(f"{_FOLDER}/rfcs")}:
        fix = f"move them, or keep a pack elsewhere and name it as `packDir` in {CONFIG}"
        raise Refused(Problem("already-exists", f"the pack would take the place of {some(in_the_way)}", fix=fix))
    tree = MemoryTree(dict(files))
    pack = _impatient(workspace.loader.load(tree, _FOLDER).require())
    with Runner(repository, progress) as runner:
        played = play(pack, tree, tree.entries, collect(pack, tree)[0], runner, moment(None))
        tried = _tried(pack, project, rules, runner)
        pack = replace(pack, rules={**pack.rules, **{rule.id: rule for rule, _ in tried.values()}})
        today = audit(workspace, pack, pack.rules.values(), paths, runner)
    for linter in linters:
        rule, proof = tried[linter.name]
        is_proven, note = _standing(rule, proof, today[rule.id])
        notes.append(f"found {linter.title}, and added it as a gate; {note}")
        body = starter.linter_body(proof.language, [result.scenario for result in proof.played])
        files |= _rule_files([(rule if is_proven else rule._replace(status="trial"), body)])
        played += proof.played
    pack = workspace.loader.load(MemoryTree(dict(files)), _FOLDER).require()
    files[pack.path(ledger.LEDGER)] = ledger.render(ledger.adopted(pack, {}, played)[0])
    files |= _workflows(workspace, project, linters, notes)
    write_all(workspace, files, new=set(files))
    steps = [f"git add {shlex.join(sorted({_FOLDER if path.startswith(_FOLDER) else path for path in files}))}"]
    steps += ["git commit -m 'Add our standards'", "flightrules check"]
    if importable := [path for path in paths if is_agent_file(path)]:
        notes.append(f"found rules for agents in {some(importable, 3)}")
        steps.insert(0, f"flightrules standards import {shlex.join(importable) if len(importable) <= 3 else '.'}")
    if not os.path.samefile(os.curdir, workspace.root):
        steps.insert(0, f"cd {shlex.quote(os.path.relpath(workspace.root))}")
    return Started(pack, tuple(files), tuple(notes), today, tuple(steps))


def _rule(number: int, linter: Linter, project: Project) -> Rule:
    where = f" in {linter.dir}" if linter.dir else ""
    statement = f"New code{where} must pass {linter.tool}, as the project configures it."
    return starter.rule(number, statement, f"gate:{linter.name}", None, scope_of(linter, project))


def _pack_files(workspace: Workspace, linters: list[Linter]) -> dict[str, bytes]:
    name = slug(os.path.basename(workspace.root))
    contract = tomlkit.dumps({"pack": {"name": name, "schema": 4}, "standards": {"root": "rfcs"}})
    contract += "".join(f"\n{linter.gate}" for linter in linters)
    rfc = render(starter.rfc(printable(default_owner(workspace))), starter.RFC_BODY)
    return {f"{_FOLDER}/pack.toml": contract.encode(), f"{_RFC_FOLDER}/rfc.md": rfc} | _rule_files(starter.RULES)


def _code_files(workspace: Workspace, project: Project, notes: list[str]) -> dict[str, bytes]:
    if not (rules := list(starter_code.rules_for(project.paths))):
        return {}
    notes.append(f"added {count(len(rules), 'rule')} for this project's languages, in {_CODE_FOLDER}")
    rfc = render(starter_code.rfc(printable(default_owner(workspace))), starter_code.RFC_BODY)
    return {f"{_CODE_FOLDER}/rfc.md": rfc} | _rule_files(rules, _CODE_FOLDER)


def _rule_files(rules: Iterable[tuple[Rule, str]], folder: str = _RFC_FOLDER) -> dict[str, bytes]:
    return {f"{folder}/rules/{rule.id}.md": render(rule, body) for rule, body in rules}


def _impatient(pack: Pack) -> Pack:
    return replace(pack, gates={name: gate._replace(timeout_secs=proving.SECONDS) for name, gate in pack.gates.items()})


def _tried(
    pack: Pack, project: Project, rules: Mapping[Linter, Rule], runner: Runner
) -> dict[str, tuple[Rule, proving.Proof]]:
    """By gate, its rule and what running the tool showed."""

    def play_one(scenario: Scenario) -> Played:
        return play(pack, project.tree, lambda: project.paths, [scenario], runner, moment(None))[0]

    def prove(linter: Linter) -> tuple[Rule, proving.Proof]:
        try:
            rule = proving.narrowed(linter, rules[linter], project, play_one)
            return rule, proving.prove(linter, rule, project, play_one)
        except FlightRulesError as error:
            return rules[linter], proving.Proof(why_not=str(error))

    return runner.each("trying", prove, {linter.name: linter for linter in rules})


def _standing(rule: Rule, proof: proving.Proof, today: Outcome) -> tuple[bool, str]:
    """Whether a linter's rule can start active, and what to tell the user."""
    if not proof.played:
        return False, f"{rule.id} is a trial until it has a scenario: {proof.why_not}"
    # Once enforced, it would refuse honest changes. Being slow is no such sign, as `check` waits longer.
    if today.error and "timed out" not in today.error:
        return False, f"its scenarios hold, but {rule.id} is a trial, since it cannot check the repository as it is"
    return True, f"a bad and a good scenario prove {rule.id}"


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


def _workflows(workspace: Workspace, project: Project, linters: list[Linter], notes: list[str]) -> dict[str, bytes]:
    origin = workspace.repository.config("remote.origin.url") or ""
    source = workflows.install_source() or workflows.FILL_IN
    tools = installs_for(linters, project)
    wanted = {}
    if "github" in origin or os.path.isdir(workspace.on_disk(".github")):
        wanted[".github/workflows/flightrules.yml"] = workflows.github(source, _default_branch(workspace, notes), tools)
    if ".gitlab-ci.yml" in project.paths:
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
        if "gitlab" in path and tools.toolchain_commands:
            notes.append(f"add steps to {path} that install {some(tools.toolchain_commands)}, with the toolchain")
        if source == workflows.FILL_IN or source.startswith("git+file:"):
            number = text.count("\n", 0, text.index(source)) + 1
            notes.append(f"fill in line {number} of {path}: a git URL and commit that CI can install flightrules from")
    notes += tools.notes if files else []
    return files


def _default_branch(workspace: Workspace, notes: list[str]) -> str:
    with suppress(FlightRulesError):
        return workspace.base(None).name.removeprefix("origin/")
    branch = workspace.repository.branch() or "main"
    notes.append(f"took `{branch}` for the default branch; if it is not, correct the workflow")
    return branch
