"""Who may decide, by rule and by path."""

from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem
from flightrules.model.records import Authority
from flightrules.model.scope import Scope
from flightrules.model.text import some


def is_among(names: Iterable[str], globs: Collection[str]) -> bool:
    """Email addresses are the same in any case."""
    return any(fnmatchcase(name.lower(), glob.lower()) for name in names for glob in globs)


def _holds(authority: Authority, rules: Collection[str], paths: Collection[str]) -> bool:
    if authority.rules and not is_among(rules, authority.rules):
        return False
    return not authority.paths or any(map(Scope(authority.paths).matches, paths))


def holding(pack: Pack, rules: Collection[str], paths: Collection[str]) -> tuple[Authority, ...]:
    return tuple(authority for authority in pack.authorities.values() if _holds(authority, rules, paths))


def why_not_theirs(pack: Pack, signer: Collection[str], rules: Collection[str], paths: Collection[str]) -> str | None:
    """`signer` is every name of one key. Each entry that holds must list it, so that none can undo another."""
    for authority in holding(pack, rules, paths):
        if not is_among(signer, authority.approvers):
            return f"only {some(authority.approvers)} may decide on {authority.name}"
    return None


def idle_authorities(pack: Pack) -> Iterator[Problem]:
    """A misspelt glob would leave its rules to every approver."""
    for authority in pack.authorities.values():
        for glob in authority.rules:
            if not is_among(pack.rules, [glob]):
                message, fix = f"`{glob}` under [[authority]] matches no rule", "write an ID, or a glob such as SEC-*"
                yield Problem("idle-authority", message, pack.path("pack.toml"), fix=fix).as_warning()
