"""Checkers for files that must not be added: by name, by folder, or as another package manager's lock file."""

import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import LISTED, NOT, flat_clauses, plain_clauses
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.file_rules import spelled_out
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import scope_of, without
from flightrules.authoring.suggestions.statement import SPAN
from flightrules.model.tree import join

_NO_NEW = (
    rf"(?:(?:{NOT}|avoid) (?:creat(?:e|ing)|add(?:ing)?|commit(?:ting)?|check in|put|place)(?: any| an?| the)?|no)"
)
_NAMES = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_NO_NEW}(?: new)? (?P<names>{LISTED}) files?",
        rf"{NOT} (?:create|use) (?:files with )?(?P<names>{SPAN}) (?:paths|files)",
        rf"{NOT} (?:create|commit|check in)(?: an?| the)?(?: new)? (?P<names>{LISTED})",
        rf"(?:name test files|test files (?:use|end in|are named)|use) {SPAN}(?: files| extension| suffix)?,? "
        rf"(?:not|never|instead of|rather than) (?P<names>{SPAN})(?: files)?(?P<only_endings>)",
    )
]
_FOLDER = re.compile(rf"{_NO_NEW}(?: new)? files(?: to (?P<folder>{SPAN}))?", re.IGNORECASE)
_NAME = re.compile(r"\*?[\w-]{0,40}(?:\.[a-z]\w{0,9}){1,3}|\.DS_Store", re.ASCII)
_ENDING = re.compile(r"\*\.[a-z.]{1,20}|\.(?:(?:test|spec)\.\w+|[cm]?[jt]sx?|ya?ml|mdx?|s?css|py|sh|pem|key|log)")
_LOCK_FILES = {
    "npm": ("package-lock.json",),
    "yarn": ("yarn.lock",),
    "pnpm": ("pnpm-lock.yaml",),
    "bun": ("bun.lock", "bun.lockb"),
}
_MANAGER = "(?:p?npm|yarn|bun)"
_MANAGERS = rf"{_MANAGER}(?:(?:,? or |, |/| and ){_MANAGER}){{0,2}}"
_CHOICE = re.compile(
    rf"(?:(?:always |only |we |this (?:repo|repository|project) )?uses? (?:only )?(?P<ours>{_MANAGER})"
    r"(?: only| exclusively| as (?:the|our|your) package manager| for (?:all )?(?:package|dependency) management)?"
    rf"(?:,? (?:not|never|instead of|rather than) (?P<others>{_MANAGERS}))?|{NOT} use (?P<banned>{_MANAGERS}))"
)
_DASHED = r"(?:kebab-case|lower-?case with (?:dashes|hyphens))"
_DASHED_FOLDERS = re.compile(
    rf"(?:[\w ]{{0,20}}(?:naming|conventions): )?(?:use {_DASHED} for (?:director(?:ies|y names)|folder(?:s| names))"
    rf"|(?:director(?:ies|y names)|folder(?:s| names))(?::| (?:must |should )?(?:be|use|are)) {_DASHED})"
    r"(?: \(.{1,60}\))?"
)
_ALL_TYPESCRIPT = re.compile(
    r"(?:^|: )(?:(?:always )?(?:use|write) typescript for all (?:new )?(?:code|files)|(?:write )?all (?:new )?"
    r"(?:code|files) (?:(?:must|should) be )?(?:written )?in typescript)\.?$"
)
_NO_NAME = "^$"
_MOST_OLD_FOLDERS = 20


def new_file_candidates(context: Context) -> Iterator[Candidate]:
    for clause, places in plain_clauses(context.statement):
        scope = scope_of(places, context.layout, context.scope)
        if scope is not None:
            is_placed = any(place.kind in ("inside", "here") for place in places)
            for candidate in (*_by_name(clause, scope, context), *_by_folder(clause, scope, is_placed, context)):
                yield candidate._replace(why=context.quoting(clause))
    whole = spelled_out(context.statement.text, context).rstrip(".")
    for candidate in (*_capital_folders(whole, context), *_only_typescript(whole, context)):
        yield candidate._replace(why=context.quoting(context.statement.text))
    for clause, places in flat_clauses(context.statement):
        if all(place.kind == "everywhere" for place in places):
            for candidate in _lock_files(clause, context):
                yield candidate._replace(why=context.quoting(clause))


def _by_name(clause: str, scope: Entries, context: Context) -> Iterator[Candidate]:
    if not (found := next(filter(None, (form.fullmatch(clause) for form in _NAMES)), None)):
        return
    names = context.statement.code_in(found["names"])
    if "only_endings" in found.groupdict() and not all(map(_ENDING.fullmatch, context.statement.code_in(clause))):
        return
    # "Never commit `config.json`" of a file that is committed is about changes to it.
    is_of_edits = "commit" in clause.lower() and any(map(context.layout.named, names))
    if all(map(_NAME.fullmatch, names)) and not is_of_edits:
        globs = [f"*{name}" if name[0] == "." and _ENDING.fullmatch(name) else name for name in names]
        if all(_is_a_file(glob, clause, context) for glob in globs):
            yield from _refusing(globs, scope, context)


def _is_a_file(name: str, clause: str, context: Context) -> bool:
    """`.cache` may be a folder, and `console.log` is code."""
    if name.startswith(("*", ".")):
        return name.startswith(("*", ".env", ".DS_Store"))
    is_said = bool(re.search(r"\b(?:create|files?)\b", clause, re.IGNORECASE))
    return is_said and bool(context.layout.select((f"*.{name.rpartition('.')[2]}",)))


def _refusing(names: list[str], scope: Entries, context: Context) -> Iterator[Candidate]:
    folders = [entry.removesuffix("/**") for entry in scope if entry[0] != "!"] or ["**"]
    if not all(folder == "**" or folder in context.layout.folders for folder in folders):
        return
    folders = ["" if folder == "**" else folder for folder in folders]
    entries = [join(folder, f"**/{name}") for folder in folders for name in names]
    entries += [entry for entry in scope if entry[0] == "!"]
    bad = [Example({join(folders[0], name.replace("*", "example")): "\n"}) for name in names]
    good = Example({join(folders[0], "example.txt"): "\n"})
    yield Candidate({"checker": "require-name", "pattern": _NO_NAME, "when-paths": entries}, bad, [good])


def _by_folder(clause: str, scope: Entries, is_placed: bool, context: Context) -> Iterator[Candidate]:
    if not (found := _FOLDER.fullmatch(clause)):
        return
    folder = scope[0].removesuffix("/**") if is_placed and len(scope) == 1 else None
    if found["folder"]:
        folder = context.layout.resolve(context.statement.code_in(found["folder"])[0], scope)
    if folder and folder in context.layout.folders and (files := context.layout.select((folder,))):
        fields = context.scoped({"checker": "require-name", "pattern": _NO_NAME}, (folder,))
        edited = Example({files[0]: "edited\n"}, {files[0]: "landed\n"})
        yield Candidate(fields, [Example({join(folder, "example.txt"): "\n"})], [edited])


def _lock_files(clause: str, context: Context) -> Iterator[Candidate]:
    if not (found := _CHOICE.fullmatch(spelled_out(clause, context))):
        return
    in_use = {name for name, files in _LOCK_FILES.items() if any(map(context.layout.named, files))}
    named = re.findall(_MANAGER, found["others"] or found["banned"] or "")
    others = named or [name for name in _LOCK_FILES if name != found["ours"]]
    # A second manager's lock file that is there already shows that the rule is not about the whole tree.
    if (found["ours"] in in_use or (in_use and not found["ours"])) and (unused := set(others) - in_use):
        yield from _refusing([file for name in sorted(unused) for file in _LOCK_FILES[name]], context.scope, context)


def _only_typescript(text: str, context: Context) -> Iterator[Candidate]:
    if _ALL_TYPESCRIPT.search(text) and context.layout.select(("*.ts",)):
        # Many tools read only JavaScript as their configuration.
        scope = without(context.scope, ["*.config.js", ".*.js", "**/public/**", "**/scripts/**"])
        yield from _refusing(["*.js", "*.jsx"], scope, context)


def _capital_folders(text: str, context: Context) -> Iterator[Candidate]:
    """Only a first capital counts, since frameworks give a meaning to `_`, `[` and `$` in a folder's name."""
    if not _DASHED_FOLDERS.fullmatch(text):
        return
    layout = context.layout
    main = next(iter(layout.languages(context.scope)), None)
    old = sorted(folder for folder in layout.folders if re.fullmatch("[^A-Z]*/[A-Z][\\w-]*|[A-Z][\\w-]*", folder))
    # A new file in a folder that is already there names no folder.
    if main and not context.scope and len(old) <= _MOST_OLD_FOLDERS:
        scope = without(tuple(f"**/[A-Z]*/**/*.{ending}" for ending in main.endings), old)
        bad, good = (Example({f"{name}/example.{main.endings[0]}": "\n"}) for name in ("OrderList", "order-list"))
        yield Candidate({"checker": "require-name", "pattern": _NO_NAME, "when-paths": list(scope)}, [bad], [good])
