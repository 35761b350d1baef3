"""Checkers for commit messages, pull request titles and merges."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.known_bans import EMOJI
from flightrules.authoring.suggestions.statement import EXCEPTION

_NO = r"\b(?:no|not|never|don't|avoid|without|omit)\b"
_TYPES = ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert")
_AFTER_TYPE = r"(\([^)]+\))?!?: "
_PLAIN = "Round tax per line"
_TITLE = re.compile(
    r"\b(?:pr|pull[ -]request|mr|merge request)(?:'s)? titles?|titles? (?:of|for) (?:a |the )?(?:pr|pull)"
)
_COMMIT = re.compile(
    r"\bcommit (?:messages?|subjects?|titles?|headers?|summary)|\bcommits\b|\bcommit\b.{0,20}\bmessages"
)
_SUBJECT = re.compile(r"\bsubject(?: lines?)?\b")
_NOT_GIT = re.compile(
    r"\b(?:e-?mail|changelog|changeset|release notes?|branch names?|transactions?|nats|issue titles?)\b"
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when|whenever)\b(?! (?:you )?(?:creat|writ|mak|open|commit))|\b(?:may|optional|encouraged|not required"
    r"|no need|need not|not enforced)\b"
)
_CONVENTIONAL = r"(?:conventional[ -]?commits?|semantic commits?)"
_LENGTH = re.compile(
    r"(?:(?P<below>under|less than|fewer than|below|shorter than|<(?!=))|max(?:imum)?(?: of)?|at most|within|to|exceed"
    r"|(?:no|not be) (?:more|longer) than|<=|\u2264) ?(?P<most>\d{2,3})[ -]?char"
    r"|\b(?P<limit>\d{2,3})[ -]char(?:acter)?s? (?:or (?:less|fewer)|max|(?:subject |line |title ){0,2}limit)"
)


class _Form(NamedTuple):
    checker: str
    pattern: str
    bad: str
    good: str = _PLAIN


def _trailer(checker: str, name: str) -> _Form:
    marked = f"{_PLAIN}\n\n{name}: Ada Park <ada@example.com>"
    bad, good = (marked, _PLAIN) if checker == "forbid-message" else (_PLAIN, marked)
    return _Form(checker, f"(?im)^{name}: ", bad, good)


_AGENTS = "claude|copilot|codex|cursor|gemini|chatgpt|anthropic|openai"
_NO_AGENT = _Form(
    "forbid-message",
    rf"(?im)^(co-authored-by: |\W*generated (with|by) ).*\b({_AGENTS})\b",
    f"{_PLAIN}\n\nCo-authored-by: Claude <agent@example.com>",
    f"{_PLAIN}\n\nCo-authored-by: Ada Park <ada@example.com>",
)
_NO_PREFIX = _Form("forbid-message", f"^({'|'.join(_TYPES)}){_AFTER_TYPE}", "fix: round tax per line")
# Any type will do, since the types that a statement lists are more often examples than all that there are.
_ANY_PREFIX = _Form("require-message", rf'^([a-z][\w-]*{_AFTER_TYPE}\S|Revert ")', _PLAIN, "fix(cart): round tax")
_NOT_IMPERATIVE = "(add|fix|updat|remov|chang|implement|refactor|renam|improv|creat|delet|mov)(ed|es|ing)|adds"
_SUBJECT_FORMS = [
    (rf"{_NO}[\w ]{{0,40}} (?:period|full stop|dot)\b", _Form("forbid-message", r"^.*\.$", f"{_PLAIN}.")),
    (
        r"(?<!not )(?<!n't )\bcapitali[sz]e (?:the )?(?:subject|title|first (?:letter|word))",
        _Form("forbid-message", rf"^([\w-]+{_AFTER_TYPE})?[a-z]+ ", _PLAIN.lower()),
    ),
    (
        r"^(?!.*\b(?:not|never|n't) (?:use |in )?(?:the )?imperative).*\bimperative\b",
        _Form("forbid-message", rf"^([\w-]+{_AFTER_TYPE})?(?i:{_NOT_IMPERATIVE}) ", "Added tax per line"),
    ),
    (
        rf"{_NO} (?:reference|mention|include|put) issue(?:s| numbers) in (?:commits|commit messages)$",
        # A forge adds "(#12)" to a squashed commit, and that is a pull request.
        _Form("forbid-message", r"(?m)(^|\s)#\d+\b", f"{_PLAIN}\n\nFixes #12", f"{_PLAIN} (#12)"),
    ),
    (
        rf"{_NO}(?: use| add| include| put)? emojis? in (?:\w+ )?(?:commit|pr title|pull request title|subject)",
        _Form("forbid-message", EMOJI, f"{_PLAIN} \u2728"),
    ),
]
_MERGES = re.compile(
    rf"{_NO}(?: create| use| add| make| introduce)? merge commits|rebas\w+,? (?:instead of|rather than|over|not|never"
    r"|don't|do not) merg\w+$|merge commits are (?:not allowed|forbidden)"
)


def commit_candidates(context: Context) -> Iterator[Candidate]:
    text = context.statement.restored(context.statement.text).replace("`", "").lower().rstrip(". ")
    if EXCEPTION.search(text) or _CONDITIONAL.search(text) or _NOT_GIT.search(text):
        return
    why = context.quoting(context.statement.text)
    files = dict.fromkeys(context.layout.select(context.scope)[:1], "An example.\n")
    if _MERGES.search(text):
        yield Candidate(
            {"checker": "forbid-merge"},
            [Example(files, message="Merge main", parents=2)],
            [Example(files, message=_PLAIN)],
            why,
        )
    is_of_titles = bool(_TITLE.search(text))
    is_of_commits = bool(_COMMIT.search(re.sub(_CONVENTIONAL, "", text)))
    # With a bare "title" beside it, a commit is likely named only to tell the two apart.
    is_unclear = not is_of_titles and re.search(r"(?<!commit )\btitle\b", text)
    of_subject = [] if is_unclear else _of_subject(text, is_about_git=is_of_titles or is_of_commits)
    for forms in (of_subject, _of_trailers(text)):
        if not forms:
            continue
        alike = [form for form in forms if form.checker == forms[0].checker]
        fields = {"checker": alike[0].checker, "pattern": "|".join(form.pattern for form in alike)}
        if forms is of_subject and is_of_titles and not is_of_commits:
            fields["of"] = "title"
        bad = [Example(files, message=form.bad) for form in alike]
        yield Candidate(fields, bad, [Example(files, message=alike[0].good)], why)


def _of_subject(text: str, *, is_about_git: bool) -> list[_Form]:
    forms = []
    if re.search(rf"{_NO}(?: use| follow| add| using)?(?: the| a| any)? {_CONVENTIONAL}", text):
        forms.append(_NO_PREFIX)
    elif (re.search(_CONVENTIONAL, text) and _asks_for_the_convention(text)) or (
        is_about_git and re.search(r"<?type>?\[?\(<?scope>?\)\]?!?: ", text) and not re.search(_NO, text)
    ):
        forms.append(_ANY_PREFIX)
    if is_about_git or _SUBJECT.search(text):
        forms += [form for words, form in _SUBJECT_FORMS if re.search(words, text)]
        length = _LENGTH.search(text)
        if length and not re.search(r"\b(?:body|wrap|description|lines)\b", _SUBJECT.sub("", text[: length.start()])):
            most = int(length["most"] or length["limit"]) - bool(length["below"])
            if most >= len(_PLAIN):
                forms.append(_Form("forbid-message", f"^.{{{most + 1}}}", _PLAIN.ljust(most + 1, "e")))
    return forms


def _asks_for_the_convention(text: str) -> bool:
    asks = (
        rf"\b(?:use|uses|using|follows?|following|adhere to|conform to|write|in|must be)(?: \w+){{0,2}} {_CONVENTIONAL}"
    )
    lead = re.search(asks, text) or re.search(rf"(?:^|: ){_CONVENTIONAL}", text)
    return lead is not None and not re.search(_NO, text[: lead.end()])


def _of_trailers(text: str) -> list[_Form]:
    credit = re.search(
        r"co-?authored[ -]by|co-?author|\b(?:ai|claude|agent) attribution|generated (?:with|by) claude", text
    )
    if credit and re.search(_NO, text[max(0, credit.start() - 60) : credit.start()]):
        named_flatly = re.search(
            r"co-?authored[ -]by\W{0,2}(?: lines?| trailers?)?(?: or |$| (?:to|in) (?:\w+ )?commit)", text
        )
        is_of_agents = re.search(rf"\b(?:{_AGENTS}|ai|agents?|yourself|assistants?|llms?|bots?)\b", text)
        return [_NO_AGENT if is_of_agents and not named_flatly else _trailer("forbid-message", "Co-authored-by")]
    if re.search(r"\b(?:add|include)\b.{0,12}co-authored-by.{0,20}\b(?:all|every) commit", text):
        return [_trailer("require-message", "Co-authored-by")]
    signed = re.search(r"signed-off-by|\bsign(?:ed)?[ -]off\b|--signoff|git commit -s\b", text)
    is_an_approval = re.search(r"off (?:from|by|on) |approv|review|\buser\b", text)
    if signed and re.search(r"commit|\bdco\b|signed-off-by", text) and not is_an_approval and not re.search(_NO, text):
        return [_trailer("require-message", "Signed-off-by")]
    return []
