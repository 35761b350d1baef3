"""Tables whose columns make a rule of each row, in the wordings that `standards suggest` knows."""

import re
from collections.abc import Callable, Sequence

from flightrules.authoring import wording

_CHANGED = re.compile(
    r"((when|if|after) (you )?(chang|modify|edit|touch|updat)\w*|(files? )?changed?( files?)?)"
    r"( (this|a|these)( files?)?)?"
)
_UPDATED = re.compile(
    r"(then |you )?(must )?(also|(also )?(must )?(update|change|regenerate))( (this|these)( files?)?| too)?"
)
_BANNED = re.compile(
    r"(don'?ts?|do not|never)( use| do| write)?( this)?|avoid( this)?|instead of|not( this)?"
    r"|bad|wrong|incorrect|banned|forbidden|deprecated|\u274c"
)
_APPROVED = re.compile(
    r"(do'?s?|use|prefer|write|always)( use)?( this)?( instead)?|instead( use)?|preferred"
    r"|good|right|correct|replacement|\u2705"
)


def row_wording(header: Sequence[str]) -> Callable[[Sequence[str]], str | None] | None:
    """What words a row of the table with this header. It gives None for a row that lacks a needed cell."""
    titles = [_title(cell) for cell in header]
    if changes := _columns(titles, _CHANGED, _UPDATED):
        return lambda cells: _companion(_term(cells[changes[0]]), _term(cells[changes[1]]))
    if choices := _columns(titles, _BANNED, _APPROVED):
        return lambda cells: _replacement(_term(cells[choices[0]]), _term(cells[choices[1]]))
    return None


def _columns(titles: Sequence[str], first: re.Pattern[str], second: re.Pattern[str]) -> tuple[int, int] | None:
    left = next((index for index, title in enumerate(titles) if first.fullmatch(title)), None)
    right = next((index for index, title in enumerate(titles) if second.fullmatch(title) and index != left), None)
    return None if left is None or right is None else (left, right)


def _title(cell: str) -> str:
    words = re.findall(r"[a-z']+", cell.lower().replace("\u2019", "'"))
    return " ".join(words) or cell.strip("* \ufe0f")


def _term(cell: str) -> str:
    text = re.sub(r"^\*\*([^*]+)\*\*$", r"\1", cell).rstrip(". ")
    if text in ("-", "\u2013", "\u2014") or text.lower() == "n/a":
        return ""
    return f"`{text}`" if re.fullmatch(r"[^\s`]+", text) and not text.istitle() and "](" not in text else text


def _with_verb(verb: str, term: str) -> str:
    return term[0].lower() + term[1:] if wording.starts_with_a_verb(term) else f"{verb} {term}"


def _companion(changed: str, updated: str) -> str | None:
    return f"When you change {changed}, also {_with_verb('update', updated)}." if changed and updated else None


def _replacement(banned: str, approved: str) -> str | None:
    if not banned:
        return None
    ban = banned if wording.opens_with_a_ban(banned) else f"Do not {_with_verb('use', banned)}"
    return f"{ban}; {_with_verb('use', approved.removesuffix(' instead'))} instead." if approved else f"{ban}."
