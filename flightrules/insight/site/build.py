"""Putting the pages together, and writing them where nothing of anyone else's is."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain

import jinja2

from flightrules.insight.metrics import metrics_in
from flightrules.insight.site import evidence
from flightrules.insight.site.prose import Prose, statement
from flightrules.model.glob import Glob, regex_source
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused, envelope
from flightrules.model.text import content_hash, printable
from flightrules.ops.packs import bodies
from flightrules.pack.corpus import MAX_TOTAL_BYTES
from flightrules.pack.policy_files import policy_files
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, Workspace, moment
from flightrules.report.check import decided_by

MANIFEST = ".flightrules-site"
_ASSETS = ("site.css", "site.js")


@dataclass(frozen=True)
class Site:
    index: str
    pages: int
    digest: str
    problems: Sequence[Problem]

    def to_json(self) -> Json:
        return envelope(self.problems, digest=self.digest, index=self.index, pages=self.pages)


def build_site(
    out: StrPath,
    repo: StrPath | None = None,
    *,
    records: Sequence[StrPath] = (),
    backtests: Sequence[StrPath] = (),
    pack: StrPath | None = None,
    against: str | None = None,
    at: str | None = None,
) -> Site:
    workspace, now = Workspace(repo, pack), moment(at)
    loaded = workspace.require_working().require()
    inside = workspace.name_of(os.path.abspath(out))
    if not os.fspath(out) or (inside and f"{inside}/index.html" in policy_files(loaded)):
        raise FlightRulesError(Problem("usage", "OUT is empty, or among the pack's rules", fix="name another folder"))
    folder = _Folder(os.fspath(out))
    measured = metrics_in(workspace, records, against, at) if records else None
    by_rule = defaultdict(list)
    for rule in measured.rules.values() if measured else ():
        by_rule[rule.id].append(rule)
    facts = {
        "measured": by_rule,
        "all_measured": measured.rules.values() if measured else (),
        "replayed": evidence.backtests(backtests),
        "waivers": evidence.waivers(workspace, loaded, against, now),
        "history": evidence.histories(workspace, loaded),
    }
    pages = _pages(workspace, loaded, now, facts)
    # Its pages quote every bad example, so in a checkout they must not become part of the next change unasked.
    in_checkout = inside and workspace.optional_repository and not os.path.exists(os.path.join(out, ".git"))
    if in_checkout and not workspace.repository.tracked(inside or "") and folder.may_write(".gitignore"):
        pages = chain([(".gitignore", b"*\n")], pages)
    folder.write(pages)
    problems = measured.problems if measured else ()
    return Site(os.path.join(out, "index.html"), len(loaded.sources) + 2, loaded.digest, problems)


class _Folder:
    """A site's folder. A list in it says which files are ours to replace or remove."""

    def __init__(self, path: str) -> None:
        self._path, self._manifest = path, os.path.join(path, MANIFEST)
        is_ours = os.path.isfile(self._manifest)
        if os.path.lexists(path) and not is_ours and (not os.path.isdir(path) or set(os.listdir(path)) - {".git"}):
            fix = "name a new or empty folder"
            raise Refused(Problem("already-exists", "this holds files that are not a flightrules site", path, fix=fix))
        listed = read_bytes(self._manifest, MAX_TOTAL_BYTES).decode(errors="replace").split() if is_ours else []
        self._ours = {name for name in listed if not name.startswith("/") and ".." not in name.split("/")}

    def may_write(self, name: str) -> bool:
        file = os.path.join(self._path, name)
        return not os.path.islink(file) and (name in self._ours or not os.path.lexists(file))

    def write(self, pages: Iterator[tuple[str, bytes]]) -> None:
        written: set[str] = set()
        try:
            for name, data in pages:
                file = os.path.join(self._path, name)
                if name not in written and not self.may_write(name):
                    raise Refused(Problem("already-exists", "this is not ours to replace", file, fix="move it away"))
                written.add(name)
                write_atomically(file, data)
            inside = os.path.realpath(self._path) + os.sep
            for file in (os.path.join(self._path, name) for name in self._ours - written):
                if os.path.realpath(file).startswith(inside):
                    with suppress(FileNotFoundError):
                        os.unlink(file)
            self._ours.clear()
        finally:
            write_atomically(self._manifest, "".join(f"{name}\n" for name in sorted(self._ours | written)).encode())


def _addresses(pack: Pack) -> dict[str, str]:
    """Each ID's page. IDs that a file system could confuse, or could not hold, get a hash too."""
    spellings = Counter(name.lower() for name in pack.sources)
    addresses = {}
    for name in pack.sources:
        plain = spellings[name.lower()] == 1 and len(name) <= 100 and name[0] != "."
        stem = name if plain else f"{name.lstrip('.')[:100]}~{content_hash(name)[:8]}"
        addresses[name] = f"{'rules' if name in pack.rules else 'rfcs'}/{stem}.html"
    return addresses


def _pages(workspace: Workspace, pack: Pack, now: str, facts: Mapping[str, object]) -> Iterator[tuple[str, bytes]]:
    addresses = _addresses(pack)
    rules_of = defaultdict(list)
    for rule in pack.rules.values():
        rules_of[rule.rfc].append(rule)
    loader = jinja2.PackageLoader(__package__, "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, auto_reload=False
    )
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters |= {"statement": statement, "decided_by": decided_by, "printable": printable}
    environment.globals |= {"pack": pack, "now": now, "address": addresses, "rules_of": rules_of, **facts}
    environment.globals["soon_days"] = evidence.SOON_DAYS

    def page(template: str, **values: object) -> bytes:
        return environment.get_template(template).render(**values).encode(errors="backslashreplace")

    prose = Prose(workspace.disk, {pack.sources[name].path: url for name, url in addresses.items()}, pack.dir)
    for name, body in bodies(pack, workspace.disk, pack.sources):
        html = prose.block(body, pack.sources[name].path)
        template, record = ("rule.html", pack.rules[name]) if name in pack.rules else ("rfc.html", pack.rfcs[name])
        yield addresses[name], page(template, root="../", record=record, body=html)
        while prose.images:
            yield prose.images.popitem()
    yield from ((name, (files(__package__) / "assets" / name).read_bytes()) for name in _ASSETS)
    yield (
        "rules.js",
        f"const FLIGHTRULES = {json.dumps(_search_data(pack, now, addresses), separators=(',', ':'))};\n".encode(),
    )
    yield "evidence.html", page("evidence.html", root="")
    yield (
        "index.html",
        page("index.html", root="", domains=sorted({d for rule in pack.rules.values() for d in rule.domains})),
    )


def _search_data(pack: Pack, now: str, addresses: Mapping[str, str]) -> Json:
    """Globs go to the page as the regular expressions that we match with, so it never has to read a glob itself."""
    patterns: dict[tuple[str, bool], int] = {}

    def exported(glob: Glob) -> list[object]:
        return [glob.prefix, patterns.setdefault((glob.rest, glob.below), len(patterns))]

    rules = [
        {
            "id": rule.id,
            "url": addresses[rule.id],
            "statement": rule.statement,
            "status": pack.status(rule, now),
            "level": rule.level,
            "domains": rule.domains,
            "rfc": rule.rfc,
            "scope": rule.when_paths,
            "classes": rule.task_classes,
            "add": [exported(glob) for glob in rule.scope.added],
            "subtract": [exported(glob) for glob in rule.scope.subtracted],
        }
        for rule in pack.rules.values()
    ]
    sources = [regex_source(rest, below) if rest else r"^(?:/.*)?\Z" if below else r"^\Z" for rest, below in patterns]
    for_javascript = [source.replace("(?s:", "(?:").replace(r"\Z", "$") for source in sources]
    rfcs = {name: {"title": rfc.title, "owner": rfc.owner} for name, rfc in pack.rfcs.items()}
    return {"rules": rules, "rfcs": rfcs, "patterns": for_javascript}
