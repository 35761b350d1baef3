"""Telling a rule from the prose around it, by its English wording."""

import re
from collections.abc import Sequence
from typing import Literal

Level = Literal["must", "should"]

_VERBS = frozenset(
    """
    abort accept add adhere adopt aim align allow annotate append apply ask assert assign assume avoid await batch be
    begin break build bump cache call cancel capture catch centralize check choose cite clarify clean clone close
    collect combine comment commit compare compose configure confirm consider consult convert copy cover create declare
    decompose default defer define delegate delete deploy deprecate derive describe design destructure detect disable
    discuss do document drop edit embed emit employ enable encapsulate encrypt end enforce ensure enumerate escape
    exclude exercise explain export expose extend extract fail favor favour fetch fill find fix focus follow format
    generate give group guard handle hide hold implement import include indent initialize inject insert inspect install
    invoke isolate justify keep leave let leverage limit link localize log look maintain make mark match measure mention
    merge migrate minimise minimize mirror mock modify monitor move name normalize omit optimise optimize order organise
    organize pair parse pass pick pin place prefer prefix prepend preserve prevent prioritize propagate protect provide
    push put quote raise reach read rebase rebuild record redirect reduce refactor refer regenerate register reject
    release rely remember remove rename replace report reproduce require reserve resolve respect restrict retry return
    reuse revert review rewrite rotate run sanitize save scope send separate serialize set share sign skip sleep solve
    sort specify spell split squash start stay stick stop store strive structure stub submit suffix support suppress
    surround take target tell test think throw track treat trust try understand update use utilize validate verify wait
    warn watch wrap write
    """.split()
)
_CAPITAL_MUST = re.compile(r"\b(MUST|SHALL|NEVER|ALWAYS|REQUIRED|DO NOT|DON'T|DO)\b")
_CAPITAL_SHOULD = re.compile(r"\b(SHOULD|RECOMMENDED|PREFER|AVOID|CONSIDER)\b")
_MUST = re.compile(
    r"\b(must|shall|forbidden|prohibited|mandatory|(?<!not )(is|are) required)\b"
    r"|(^|[.,:;(\u2013\u2014-] ?|\b(and|but|should) )always\b"
)
_PROHIBITION = re.compile(
    r"\b(never|must ?n[o'\u2019]t|shall not|not (allowed|permitted)|(is|are) (banned|disallowed|forbidden|prohibited)"
    r"|absolutely no|under no circumstances)\b"
    r"|(^\W*|\b(and|but|so|then|please|we|you) )(do not|don['\u2019]t)\b(?! (need|have to))"
    r"|^\W*no\b.{0,80}\b(allowed|permitted|ever)\b"
)
_CLAUSE_END = re.compile(r"[.!?,:;] |[()\u2013\u2014]| --? ")
_SUBORDINATE = re.compile(r"\b(that|which|whose|who|if|when|where|unless|because|since|until)\b(?! possible)")
_NOT_NEEDED = re.compile(r"\bno [\w ]{1,40} (is|are) required\b")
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
    r"use cases|context(?= and |\W*$)|drivers|related|resources$|history|changelog)\b",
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
# Weaker signs of a rule. They give no level.
_EXPECTATION = re.compile(
    r"\b(needs? to|ha(ve|s) to|expected to|ought to|make sure|be sure|may only|(may|can) ?not be (used|imported|called)"
    r"|discouraged|encouraged|in favou?r of|by convention|(is|are) (deprecated|reserved|a smell)"
    r"|at (most|least|minimum)"
    r"|we (use|follow|write|keep|require|want|favou?r|name|put)|(is|are) (named|prefixed|suffixed|sorted)"
    r"|(not|never) be (edited|modified|committed)|(camel|pascal|snake|kebab|upper|lower)[ -]?case)\b"
    r"|^(all|every|each|any|new)\b.{0,100}"
    r"\b(requires?|needs?|follows?|uses?|gets?|go(es)?|ha(s|ve)|starts?|ends?|includes?)\b"
)
_EXPECTATION_IN_A_LIST = re.compile(r"\b(always|requires?|required|sparingly|only (for|when|if|in|at|one))\b|, not\b")
_POINTER = re.compile(
    r"\W*(see|refer to|for (more|details|example)|examples?|e\.g|why|reason|rationale|detect)\b", re.I
)
_CONDUCT = re.compile(
    r"\b(testing|logging|error handling|security|imports|formatting|comments|commits?|commit messages"
    r"|pull requests?|prs?|gotchas|quality|invariants|boundaries|important|critical|expectations|etiquette"
    r"|hygiene|safety|learnings)\W*$",
    re.IGNORECASE,
)
_EXAMPLE_LABEL = re.compile(
    r"[\W_]{0,8}(?:bad|good|wrong|right|(?:in)?correct|before|after|do|don['\u2019]t|do not|never|avoid|prefer(?:red)?"
    r"|instead(?: of)?|not|use|ok|example|anti-?pattern|(?=[\u2705\u274c]))"
    r"(?: (?:do|like|this|instead|examples?|practice|pattern|usage))*[\W_]{0,8}(?:\([^()]*\)\W{0,4})?",
    re.IGNORECASE,
)
_OPENER = re.compile(r"^(?:(?:only|also|then|instead|first|now|just|always|otherwise|finally|and|but|so),? )+")
_THEN = re.compile(r"^(?:and )?(?:then|finally|afterwards?|after that),? ")
_CONNECTIVE = re.compile(
    r"[*_]*(?:therefore|so|thus|hence|consequently|as a result|in short|in other words|in practice|that is|that means"
    r"|this means|specifically|concretely|rules?)[*_]*(?::[*_]*(?: |$)|$)",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(
    r"[*_(]*(?:(?:the )?(?:only |one |sole )?exception(s)?(?: to (?:this|the)(?: rule)?)?"
    r"[*_]*(?::[*_]*| [\u2013\u2014-] | (?:is|are):? (?=`|when|for))|except (?:for|in|when|where)\b)",
    re.IGNORECASE,
)
_ASKS_WHY = re.compile(
    r"\W*(why( not)?\b(?!.*\b(must|should)\b)"
    r"|(the )?(drawbacks|downsides|disadvantages|risks|reasons|rationale)\b)",
    re.I,
)
_LEAD_IN = re.compile(
    r"^(?:when(?:ever)?|if|for|in|before|after|on|where(?:ver)?|unless|while|once|to|by default)"
    r"\b[^,]{0,120},\s*"
)


def plain(text: str) -> str:
    """Words alone: no code, link targets or emphasis."""
    text = re.sub(r"`[^`]*`", " CODE ", re.sub(r"\]\([^)\s]{0,500}\)", "]", text))
    return " ".join(re.sub(r"[*_\[\]]", "", text).split())


def _commands(text: str) -> bool:
    words = re.findall(r"[a-z']+", _LEAD_IN.sub("", _THEN.sub("", plain(text).lower()))[:80])
    if words and words[0] not in _VERBS and (words[0].endswith("ly") or words[0] == "please"):
        del words[0]
    if len(words) < 2 or words[1] in ("is", "are", "of", "can", "was", "cases"):
        return False
    return words[0] in _VERBS or bool(_LOOKS_LIKE_A_COMMAND.match(" ".join(words[:2])))


def is_normative(text: str) -> bool:
    """Whether it tells someone what to do, by a modal word or as a command."""
    unlabelled = _LABEL.sub("", text)
    return (
        has_requirement_word(text)
        or has_requirement_word(unlabelled)
        or _commands(unlabelled)
        or _commands(text.partition(":")[0] if unlabelled != text and len(text.partition(":")[0].split()) > 2 else "")
    )


def reads_as_a_rule(text: str, *, listed: bool = False) -> bool:
    """Whether any clause of it instructs or sets an expectation. A list item needs less to count than prose does."""
    if is_normative(text) or re.match(r"\W*(Instead|Rule( of thumb)?|Convention|Requirement)\W*:\W+\w", text[:40]):
        return True
    if is_pointer(text):
        return False
    words = plain(_LABEL.sub("", text))
    if _EXPECTATION.search(words.lower()) or "ONLY " in words:
        return True
    if listed and _EXPECTATION_IN_A_LIST.search(words.lower()):
        return True
    clauses = re.split(r"[.;:] | ?[\u2013\u2014] ?| --? ", words.lower())
    if _LEAD_IN.match(clauses[0]):
        clauses += clauses[0].split(", ")[2:]
    # After a dash, "`make test` - run the tests" only says what a command does.
    if re.match(r"CODE[ /,CODE]*[:\u2013\u2014-]", words):
        return False
    return any(
        starts_with_a_verb(command := _OPENER.sub("", _LEAD_IN.sub("", clause))) and len(command.split()) > 2
        for clause in clauses
    ) or (listed and text.startswith("**") and _commands(text[2:].partition("**")[0]) and len(words.split()) > 8)


def starts_with_a_verb(text: str) -> bool:
    first = text.partition(" ")[0].lower()
    return first in _VERBS and _commands(text)


def is_pointer(text: str) -> bool:
    """Whether it only says where to read more, gives an example or explains."""
    return bool(_POINTER.match(text[:100]))


def without_connective(text: str) -> str:
    """Less an opening such as "Therefore:", which points to words that the statement leaves behind."""
    found = _CONNECTIVE.match(text)
    return text[found.end() :] if found else text


def is_exception(text: str) -> bool:
    """Whether it limits the rule before it. "Exceptions: never swallow them" is a rule about exceptions."""
    if not (found := _EXCEPTION.match(text)):
        return False
    rest = text[found.end() :].strip()
    commands = opens_with_a_ban(rest) or starts_with_a_verb(_OPENER.sub("", rest.lower()))
    return bool(rest) and not (found[1] and commands)


def only_explains(lead_in: str, items: Sequence[str]) -> bool:
    """Whether a list gives reasons, or says what its lead-in does: "Storing routes:", "Creates state", "May leak"."""
    if _ASKS_WHY.match(lead_in):
        return True
    if is_normative(f"{lead_in} x") or is_prescriptive(lead_in) or re.match(r"(?i)\W*(all|every|each|an?)\b", lead_in):
        return False
    if any(re.match(r"(Must|Should|Always)\b", item) or opens_with_a_ban(item) for item in items):
        return False
    openings = filter(None, (re.match(r"(\w+)s (\w+)", item.lower()) for item in items))
    tells = sum(found[1] in _VERBS or found[2] in ("a", "an", "the") for found in openings)
    return (tells > 1 and 2 * tells > len(items)) or any(re.match(r"(May|Might|Could) [a-z]", item) for item in items)


def is_example_label(text: str) -> bool:
    """Whether it says no more than "Bad:" or "Do this instead:"."""
    return bool(_EXAMPLE_LABEL.fullmatch(text))


def has_requirement_word(text: str) -> bool:
    return bool(stated_level(text) or re.match(r"no\b", plain(text), re.IGNORECASE))


def _prohibits(words: str) -> bool:
    """A clause that describes does not count: "timers whose stop is never called" and "if you don't have it"."""
    for clause in _CLAUSE_END.split(words):
        if (ban := _PROHIBITION.search(clause)) and (
            ban[0].startswith(("must", "shall", "is ", "are ", "not "))
            or not _SUBORDINATE.search(clause, 0, ban.start())
        ):
            return True
    return bool(re.match(r"no\b.*, ever\b", words))


def stated_level(text: str) -> Level | None:
    """A level in capitals holds over the rest, and then a prohibition wherever it stands."""
    words = plain(text)
    if _CAPITAL_MUST.search(words):
        return "must"
    if "SHOULD" not in words and _prohibits(words.lower()):
        return "must"
    if _CAPITAL_SHOULD.search(words):
        return "should"
    words = _NOT_NEEDED.sub("", words.lower())
    strong, weak = _MUST.search(words), _SHOULD.search(words)
    if strong and (not weak or strong.start() <= weak.start()):
        return "must"
    return "should" if weak else None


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
    """In a long heading, such as "Mutable state through context", a word like that counts only at the start."""
    words = re.sub(r"^[\W\d]+|\([^()]*\)", "", heading)
    named = _BACKGROUND.search(words) if len(words.split()) <= 4 else _BACKGROUND.match(words)
    return bool(named) and not is_prescriptive(heading)


def is_prescriptive(heading: str) -> bool:
    return bool(_PRESCRIPTIVE.search(heading) or heading_level(heading))


def is_about_conduct(heading: str) -> bool:
    """Whether it names a topic, such as "Logging", under which a plain description is usually meant as a rule."""
    return bool(_CONDUCT.search(heading[-100:]))


def sentences(text: str) -> list[str]:
    """Split at full stops that are not inside code or an abbreviation."""
    masked = re.sub(r"`[^`]*`|\b(?:e\.g|i\.e|vs|etc)\.", lambda found: "x" * len(found[0]), text)
    ends = [found.end() for found in re.finditer(r"[.!?](?:\*\*|\))?\s+(?=[A-Zx*\[])", masked)]
    return [text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
