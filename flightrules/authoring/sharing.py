"""`pack add`, `pack update` and `pack remove`."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import tomlkit

from flightrules.authoring.edits import Authored, Editor
from flightrules.authoring.fetch import Copy, fetch
from flightrules.authoring.render import slug
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Problem, Refused
from flightrules.model.records import Requirement
from flightrules.model.text import some
from flightrules.model.tree import is_within, join
from flightrules.pack import values
from flightrules.policy.lifecycle import needs_hold
from flightrules.repo.files import write_atomically
from flightrules.repo.workspace import StrPath


def _tables(document: tomlkit.TOMLDocument) -> Any:
    return document.setdefault("requires", tomlkit.aot())


def _set_keys(editor: Editor, name: str, keys: Mapping[str, Any]) -> None:
    def edit(document: tomlkit.TOMLDocument) -> None:
        tables = _tables(document)
        if not any(table["name"] == name for table in tables):
            tables.append({"name": name})
            tables[-1].trivia.indent = "\n"
        table = next(table for table in tables if table["name"] == name)
        for key, value in keys.items():
            if not value:
                table.pop(key, None)
            elif table.get(key) != value:
                table[key] = value
                if isinstance(value, list):
                    table[key].multiline(len(value) > 3)

    editor.edit_contract(edit)


def _stage(editor: Editor, name: str, url: str, ref: str, copy: Copy) -> None:
    folder = editor.pack.path("vendor", name)
    editor.files |= dict.fromkeys(editor.workspace.disk.entries(folder))
    editor.files |= {join(folder, path): data for path, data in copy.files.items()}
    keys = {"url": url, "ref": ref, "commit": copy.commit, "hash": copy.hash, "dir": copy.pack.dir}
    earlier = editor.pack.requires[name].held if name in editor.pack.requires else ()
    _set_keys(editor, name, keys | {"held": [held for held in earlier if held.partition(".")[2] in copy.pack.rules]})


def _finish(editor: Editor, copies: Mapping[str, Copy | None], write: bool) -> Authored:
    edited = editor.preview()
    for name in (name for name, copy in copies.items() if copy):
        ours = [rule for rule in edited.rules.values() if rule.id.startswith(f"{name}.")]
        # A copy that is being restored has no rules in the working tree to compare with.
        sides = [editor.base, editor.pack] if name in editor.pack.shared else [editor.base]
        arriving = {rule.id for rule in ours if any(needs_hold(side, edited, rule) for side in sides)}
        _set_keys(editor, name, {"held": sorted({*edited.requires[name].held, *arriving})})
    edited = editor.preview()
    held = sorted({edited.rules[name].rfc for required in edited.requires.values() for name in required.held})
    steps = [f"once this has landed, enforce what is held: flightrules standards promote {' '.join(held)}"] * bool(held)
    folders = [editor.pack.path("vendor", name) for name in copies]
    result = replace(editor.summary(edited, steps), files=(editor.pack.path("pack.toml"), *folders))
    if not write:
        return replace(result, files=(), next_steps=())
    with editor.keeping_exports():
        _install(editor, copies)
    return replace(result, problems=(*_ignored(editor), *_strays(copies)))


def _install(editor: Editor, copies: Mapping[str, Copy | None]) -> None:
    """Swap whole folders, so that an interruption leaves the old copies or the new."""
    workspace, contract = editor.workspace, editor.pack.path("pack.toml")
    workspace.require_plain_folder(editor.pack.path("vendor"))
    vendor = workspace.on_disk(editor.pack.path("vendor"))
    os.makedirs(vendor, exist_ok=True)
    moves: list[tuple[str, str]] = []
    with tempfile.TemporaryDirectory(prefix=".", dir=vendor) as staging:
        try:
            for name, copy in copies.items():
                for path, data in copy.files.items() if copy else ():
                    write_atomically(f"{staging}/{name}/{path}", data, replace=False)
                    if copy and path in copy.executable:
                        os.chmod(f"{staging}/{name}/{path}", 0o755)
                for move in ((f"{vendor}/{name}", f"{staging}/{name}.old"), (f"{staging}/{name}", f"{vendor}/{name}")):
                    if os.path.lexists(move[0]):
                        shutil.move(*move)
                        moves.append(move)
            write_atomically(workspace.on_disk(contract), editor.read(contract))
        except BaseException:
            for source, target in reversed(moves):
                shutil.move(target, source)
            raise


def _strays(copies: Mapping[str, Copy | None]) -> Iterator[Problem]:
    for name, copy in copies.items():
        for path in copy.left_behind if copy else ():
            message = f"a gate of `{name}` runs {path}, which lies outside that pack and was not copied"
            yield Problem("missing-file", message, fix="add your own, or move it into the shared pack").as_warning()


def _ignored(editor: Editor) -> list[Problem]:
    if editor.workspace.optional_repository is None:
        return []
    vendor = editor.pack.path("vendor")
    listed = set(editor.workspace.repository.unignored(vendor))
    ignored = [
        path
        for path, data in editor.files.items()
        if data is not None and is_within(path, vendor) and path not in listed
    ]
    problem = Problem("ignored-by-git", f"git ignores {some(ignored, 3)}", fix=f"git add -f {vendor}")
    return [problem.as_warning()] * bool(ignored)


def add(
    url: str,
    repo: StrPath | None = None,
    *,
    ref: str = "HEAD",
    name: str | None = None,
    folder: str | None = None,
    pack: StrPath | None = None,
    against: str | None = None,
) -> Authored:
    """Vendor the pack of another repository, and require it."""
    editor = Editor(repo, pack, against)
    root = editor.workspace.root
    # Updates run from the root, so that is what a relative path has to start from.
    url = os.path.relpath(url, root) if os.path.isdir(url) and not os.path.isabs(url) else url
    copy = fetch(
        root,
        url,
        ref,
        None if folder is None else "/".join(part for part in folder.split("/") if part not in ("", ".")),
    )
    try:
        name = values.shared_name(name or slug(copy.pack.name))
    except ValueError as error:
        raise FlightRulesError(Problem("usage", f"--name: {error}")) from None
    if name in editor.pack.requires or editor.workspace.disk.entries(editor.pack.path("vendor", name)):
        fix = f"use `flightrules pack update {name}`, or choose another with --name"
        raise Refused(Problem("duplicate-name", f"there is already a shared pack or folder named `{name}`", fix=fix))
    _refuse_cycle(editor, url, copy.pack)
    _stage(editor, name, url, ref, copy)
    return _finish(editor, {name: copy}, write=True)


def _refuse_cycle(editor: Editor, url: str, shared: Pack) -> None:
    def plain(address: str) -> str:
        address = address.removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")
        return address if ":" in address else os.path.realpath(os.path.join(editor.workspace.root, address))

    repository = editor.workspace.optional_repository
    ours = {
        plain(address)
        for address in (editor.workspace.root, repository and repository.config("remote.origin.url"))
        if address
    }
    chain = [(url, shared.dir), *((r.url, r.dir) for _, member in shared.family() for r in member.requires.values())]
    if any(plain(address) in ours and folder == editor.pack.dir for address, folder in chain):
        raise Refused(
            Problem("vendor-cycle", f"{url} is, or requires, this very pack", fix="drop one of the requirements")
        )


def _required(editor: Editor, names: Sequence[str], force: bool) -> list[Requirement]:
    known = editor.pack.requires
    if unknown := [name for name in names if name not in known]:
        message = f"the pack does not require {some(unknown)}"
        raise FlightRulesError(Problem("usage", message, fix=f"name one of: {some(known) or 'none'}"))
    mendable = ("vendor-missing", "vendor-edited") if force else ("vendor-missing",)
    if blocking := [problem for problem in editor.loaded.problems if problem.code not in mendable]:
        raise Refused(*blocking)
    return [known[name] for name in dict.fromkeys(names or known)]


def update(
    names: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    ref: str | None = None,
    check: bool = False,
    force: bool = False,
    pack: StrPath | None = None,
    against: str | None = None,
) -> Authored:
    """Fetch each shared pack at its ref, or at a new one. With `check`, write nothing, and fail if one has changed."""
    editor = Editor(repo, pack, against, may_be_broken=True)
    required = _required(editor, names, force)
    if ref and len(required) != 1:
        raise FlightRulesError(Problem("usage", "--ref is for one shared pack", fix="name which"))
    copies: dict[str, Copy | None] = {}
    for old in required:
        copy = fetch(editor.workspace.root, old.url, ref or old.ref, old.dir, may_have_moved=True)
        if force or copy.hash != old.hash or ref not in (None, old.ref) or old.name not in editor.pack.shared:
            _refuse_cycle(editor, old.url, copy.pack)
            _stage(editor, old.name, old.url, ref or old.ref, copy)
            copies[old.name] = copy
    if not copies:
        return Authored(digest=editor.pack.digest)
    result = _finish(editor, copies, write=not check)
    outdated = Problem(
        "update-available", f"there is an update to {some(copies)}", fix="run this again without --check"
    )
    return replace(result, problems=(outdated,), digest=None) if check else result


def remove(name: str, repo: StrPath | None = None, *, force: bool = False, pack: StrPath | None = None) -> Authored:
    """Stop requiring a shared pack, and delete its copy."""
    editor = Editor(repo, pack, None, may_be_broken=True)
    _required(editor, [name], force)

    def edit(document: tomlkit.TOMLDocument) -> None:
        tables = _tables(document)
        del tables[[table["name"] for table in tables].index(name)]
        if not tables:
            del document["requires"]

    editor.edit_contract(edit)
    return _finish(editor, {name: None}, write=True)
