"""Telling a rule from the prose around it, by its English wording."""

import re
from typing import Literal

Level = Literal["must", "should"]

_VERBS = frozenset(
    """
    accept add adhere adopt aim align allow annotate apply ask assert assign assume avoid batch be begin break build
    cache call capture catch centralize check choose clean close collect combine comment commit configure confirm
    consider convert cover create declare default defer define delete deploy describe design disable do document emit
    employ enable encapsulate encrypt end enforce ensure escape exclude explain export expose extract fail favor favour
    fix focus follow format generate give group guard handle implement import include indent initialize inject isolate
    keep leave let leverage limit link log maintain make mark match measure minimise minimize mock monitor move name
    normalize omit optimise optimize order organise organize pair pass pin place prefer prefix preserve prevent
    prioritize propagate protect provide put raise read record reduce refactor reject release rely remove replace report
    require respect restrict return reuse review rotate run sanitize scope separate set sign sort specify split start
    stick store strive structure support target test throw track treat try update use utilize validate verify wrap write
    """.split()
)
_CAPITAL_MUST = re.compile(r"\b(MUST|SHALL|NEVER|ALWAYS|REQUIRED|DO NOT|DON'T|DO)\b")
_CAPITAL_SHOULD = re.compile(r"\b(SHOULD|RECOMMENDED|PREFER|AVOID|CONSIDER)\b")
# "Is never called" describes, so these two count only where a clause starts.
_MUST = re.compile(
    r"\b(must|shall|forbidden|prohibited|mandatory|not allowed|(is|are) required)\b"
    r"|(^|[.,:;(\u2013\u2014-] ?|\b(and|but|should) )(never|always)\b|^(do not|don['\u2019]t|no)\b"
)
_SHOULD = re.compile(
    r"\b(should(n['\u2019]t)?|prefer(red)?|avoid|recommended|do not|don['\u2019]t|instead of|rather than|we will"
    r"|(go(es)?|lives?|belongs?) (in|under))\b"
)
_MUST_HEADING = re.compile(
    r"\b(musts?|required|mandatory|never|always|forbidden|prohibited|non-negotiables?|hard rules)\b", re.I
)
_SHOULD_HEADING = re.compile(r"\b(shoulds?|recommend\w*|prefer\w*|optional)\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(never|not|\w+n['\u2019]ts?|donts|avoid\w*|forbid\w*|prohibit\w*|banned|disallow\w*|anti-? ?patterns?|mistakes?"
    r"|pitfalls?|smells?|bad|wrong|incorrect|red flags?)\b",
    re.IGNORECASE,
)
_APPROVAL = re.compile(
    r"\W*(do(['\u2019]?s)?|good|correct|instead|fix|solution|prefer\w*|best practices?|always)\b(?! not)", re.IGNORECASE
)
_ENGLISH = re.compile(
    r"\b(the|and|for|with|use|when|not|must|should|never|always|avoid|prefer|to|of|is|are)\b", re.IGNORECASE
)
_BACKGROUND = re.compile(
    r"\b(references?|links|further reading|see also|contents|overview|background|about|examples?|glossary|features|"
    r"expertise|capabilities|(tech(nology)? )?stack|technologies|(project|directory|folder|repo\w*) (structure|layout)|"
    r"prerequisites|installation|getting started|quick start|benefits|pros|cons|consequences|alternatives|options|"
    r"use cases|context|drivers|related|resources$|history|changelog)\b",
    re.IGNORECASE,
)
_PRESCRIPTIVE = re.compile(
    r"\b(rules?|guidelines?|conventions?|standards?|style|practices|principles|requirements|constraints|checklist|naming|policy"
    r"|organi[sz]ation|do['\u2019]?s)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^(?:\*\*[^*]{1,80}\*\*\s*[:\u2013\u2014-]\s*|\*\*[^*]{1,80}:\*\*\s*|[A-Za-z][\w /&-]{0,40}:\s+)")
# A verb that the list lacks shows by its ending, or by the object that follows it.
_LOOKS_LIKE_A_COMMAND = re.compile(
    r"\w{3,}(?:ize|ify|rate|gate|cate) |(?!(?:when|while|where|before|after|from|with|about|into|over|under|"
    r"once|for|and|but|not|how|why|what|are|only|just|then|than|that|both|via|per|until|"
    r"without|within|because|since|given|like)\b)"
    r"\w{3,}(?<!s)(?<!ed)(?<!ing) (?:the|an?|all|each|every|your)$"
)
_LEAD_IN = re.compile(r"^(?:when|if|for|in|before|after|on|where|unless|while)\b[^,]{0,120},\s*")


def plain(text: str) -> str:
    """Words alone: no code, link targets or emphasis."""
    text = re.sub(r"`[^`]*`", " CODE ", re.sub(r"\]\([^)\s]*\)", "]", text))
    return " ".join(re.sub(r"[*_\[\]]", "", text).split())


def _commands(text: str) -> bool:
    words = re.findall(r"[a-z']+", _LEAD_IN.sub("", plain(text).lower())[:80])
    if words and words[0] not in _VERBS and (words[0].endswith("ly") or words[0] == "please"):
        del words[0]
    if len(words) < 2 or words[1] in ("is", "are", "of", "can", "was", "cases"):
        return False
    return words[0] in _VERBS or bool(_LOOKS_LIKE_A_COMMAND.match(" ".join(words[:2])))


def is_normative(text: str) -> bool:
    """Whether it tells someone what to do, by a modal word or as a command."""
    unlabelled = _LABEL.sub("", text)
    return (
        bool(stated_level(text) or stated_level(unlabelled))
        or _commands(unlabelled)
        or _commands(text.partition(":")[0] if unlabelled != text and len(text.partition(":")[0].split()) > 2 else "")
    )


def stated_level(text: str) -> Level | None:
    words = plain(text)
    for must, should, searched in ((_CAPITAL_MUST, _CAPITAL_SHOULD, words), (_MUST, _SHOULD, words.lower())):
        strong, weak = must.search(searched), should.search(searched)
        if strong and (not weak or strong.start() <= weak.start() or searched is not words):
            return "must"
        if weak:
            return "should"
    return None


def has_keyword(text: str) -> bool:
    """Whether it uses a requirement word in capitals, as standards do."""
    return bool(_CAPITAL_MUST.search(plain(text)) or _CAPITAL_SHOULD.search(plain(text)))


def only_permits(text: str) -> bool:
    return bool(re.match(r"(YOU )?MAY\b", plain(text))) or (" MAY " in plain(text) and not has_keyword(text))


def heading_level(heading: str) -> Level | None:
    return "should" if _SHOULD_HEADING.search(heading) else "must" if _MUST_HEADING.search(heading) else None


def forbids(context: str) -> bool | None:
    """Whether the items under a heading or lead-in may be things not to do. None if it does not say either way."""
    return False if _APPROVAL.match(plain(context)) else bool(_NEGATION.search(plain(context))) or None


def opens_with_a_ban(text: str) -> bool:
    return bool(re.match(r"(never|do not|don['\u2019]t|avoid|no)\b", plain(_LABEL.sub("", text)), re.IGNORECASE))


def is_rule_heading(heading: str) -> bool:
    """Whether a heading is a rule itself, and not only the name of some."""
    words = _LABEL.sub("", plain(heading))
    return len(words.split()) > 3 and (
        opens_with_a_ban(words) or bool(re.match(r"(?i)always |.* (must|should) \w+ \w", words))
    )


def is_foreign(text: str) -> bool:
    """Whether a document is in a language whose wording these tests cannot judge."""
    words = re.findall(r"[^\W\d_]+", text)
    return not all(map(str.isascii, words)) and len(_ENGLISH.findall(text)) < 0.03 * len(words)


def is_background(heading: str) -> bool:
    return bool(_BACKGROUND.search(heading)) and not is_prescriptive(heading)


def is_prescriptive(heading: str) -> bool:
    return bool(_PRESCRIPTIVE.search(heading) or heading_level(heading))


def sentences(text: str) -> list[str]:
    """Split at full stops that are not inside code or an abbreviation."""
    masked = re.sub(r"`[^`]*`|\b(?:e\.g|i\.e|vs|etc)\.", lambda found: "x" * len(found[0]), text)
    ends = [found.end() for found in re.finditer(r"[.!?](?:\*\*)?\s+(?=[A-Zx*\[])", masked)]
    return [text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
