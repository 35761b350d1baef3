"""Finding what a statement forbids outright.

A ban is taken only if every word before it and after it is understood. An unknown word may be a condition.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flightrules.authoring.suggestions.languages import SPOKEN
from flightrules.authoring.suggestions.places import Place, take_places
from flightrules.authoring.suggestions.statement import CONDITION, EXCEPTION, HEDGE, SPAN, Statement, clauses

_MAX_CLAUSE = 300
NOT = r"(?:never|do not|don't|(?:must|should|shall|may) (?:not|never)|mustn't|shouldn't|cannot|can't)"
_VERB = (
    r"(?P<verb>import(?:ing)?(?! inside)(?: anything)?(?: from)?|imports? (?:from|of)|depend(?:ing)? on"
    r"|us(?:e|ing)(?: of)?"
    r"|usage of|call(?:ing)?|add(?:ing)?|introduc(?:e|ing)|writ(?:e|ing)|leav(?:e|ing)|commit(?:ting)?|reach for"
    r"|read(?:ing)?(?= §)|access(?:ing)?|invok(?:e|ing)"
    r"|rely(?:ing)? on|resort(?:ing)? to|defin(?:e|ing)|declar(?:e|ing)"
    r"|emit(?:ting)?|cast(?:ing)? (?:\w+ )?to|(?:suppress|silence|disable|hide|bypass|swallow|discard|ignore)"
    r"(?: [\w-]{1,20}){0,2} (?:errors|warnings|rules|checks|exceptions) (?:with|using|via)"
    r"|contain|include|(?:add|introduce|use|write) or (?:use|add|introduce|suggest))"
)
_SUBJECT = (
    rf"(?:(?:(?:code|files|modules|packages) (?:in|under) |the )?(?P<where>{SPAN})(?: package| module| layer| code)? "
    r"|(?P<tests>tests|test code) |(?P<shipped>(?:production|application) code) "
    r"|(?:you|we|(?:new |all )?code|agents|please) )?"
)
_CHOOSE = (
    r"(?:(?:must |should )?always |must |should |strongly )?"
    r"(?P<verb>use|prefer(?: using| to use)?|favou?r|call|import from|reach for|go through|stick to)"
)
_AGAINST = (
    r"(?:,? instead of|,? rather than|,? in place of| over|,? (?:and |but )?(?:not|never))(?: using| calling| use)?"
)
_FORBIDDEN = r"(?:strictly )?(?:forbidden|banned|prohibited|disallowed|not allowed|not permitted)"
_THINGS, _OTHER = r"(?P<things>.+)", r"(?P<other>.{1,140}?)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:ensure )?{_SUBJECT}(?:{NOT}(?: silently)?|(?:always |should |must |strictly )?avoid|(?:absolutely )?no)"
        rf"(?: {_VERB})? {_THINGS}",
        rf"{_SUBJECT}{_CHOOSE} {_OTHER}{_AGAINST} {_THINGS}",
        rf"(?:instead of|rather than) (?P<things>{SPAN}),? {_OTHER} (?:should|must) be used",
        rf"{_OTHER} (?:(?:should|must) be used|(?:is|are) preferred){_AGAINST} {_THINGS}",
        r"(?:instead of|rather than) (?:using )?(?P<things>[^,]{1,100}), (?:always )?(?:use|prefer) (?P<other>.+)",
        rf"(?P<other>{SPAN}){_AGAINST} {_THINGS}",
        rf"(?P<things>{SPAN}(?:(?:,|,? and) {SPAN}){{0,6}}) (?:is|are) deprecated(?:, use .+| in favou?r of .+)?",
        r"remove (?:all |any )?(?P<things>.{1,100}) before (?:committing|merging|submitting|(?:you )?commit)",
        rf"replace (?P<things>{SPAN}) with (?P<other>.+)",
        rf"(?:the use of |using )?(?P<things>.{{1,100}}?) (?:(?:is|are) {_FORBIDDEN}|{NOT} be (?P<verb>used|called"
        r"|imported))(?:,? use .{1,100})?",
    )
]
_BENEFIT = (
    r"(?:better|improved|safer|simpler|declarative|clearer|cleaner|clarity|readability|consistency"
    r"|type[ -]safety|safety|security|performance|maintainability|simplicity|portability"
    r"|logging|debugging|(?:debug )?output)\b"
)
_END = re.compile(
    r",? (?:because|since|so that|as (?:it|they|this|these)|in favou?r of|to (?:avoid|prevent|ensure|improve|keep"
    r"|reduce|maintain|(?:silence|suppress|bypass|fix|work around|hide)(?: [\w-]{1,20}){0,2} (?:errors|warnings))"
    rf"|as (?:a|the) type\b|for {_BENEFIT}(?=$| and|,| (?:code|readab|perform|type|error|tree|maint|consist)))"
    r"| which\b|, (?:which|so|it|they|we)\b|(?:,| and|, and| but) (?:always |instead,? )?(?:use|prefer)\b|, instead\b",
    re.IGNORECASE,
)
_NEXT_BAN = re.compile(
    r",? and (?=(?:never|do not|don't|avoid|no) )|, (?=(?:never use|do not|don't|avoid|no|use) )", re.I
)
_IN_THIS_PROJECT = re.compile(r"^In [A-Z]\w{1,30}, (?=we (?:do not|don't|never) )")
LISTED = rf"{SPAN}(?:(?:,|,? or|,? and| ?/) ?{SPAN}){{0,12}}(?:,? etc\.?)?"
_KIND_WITH_MEMBERS = re.compile(
    r"\b(?P<lead>use|using|import|add|call|no|avoid|of|than|over) (?P<kind>(?:[\w-]{1,30} ){0,3}(?:functions|methods"
    r"|apis|macros|modules|libraries|packages|classes|colou?rs|directives|suppressions|globals|elements|aliases|signals"
    r"|hooks|types|calls|statements|imports|helpers|decorators|annotations|casts|generics|dialogs)(?: that panic)?)"
    rf"(?: \((?:e\.g\.,? |like |such as )?(?P<aside>{LISTED})\)|,? (?:like|such as) (?P<listed>{LISTED}))",
    re.IGNORECASE,
)
_A_MATTER_OF_DEGREE = re.compile(r"\b(?:too|many|multiple|redundant|unused|duplicate\w*|nested|extra|large|and|or)\b")
_DIRECTLY = re.compile(rf" directly(?=$|,)|(?<= )direct (?={SPAN})", re.IGNORECASE)
_REPLACEMENT = re.compile(
    rf"(?<!not )(?<!n't )(?<!never )\b(?:use|prefer|through|via|import) (?:the |our )?{SPAN}", re.IGNORECASE
)
_SEPARATOR = re.compile(r",? (?:or|and|nor) |, | ?/ ?(?=§)")
_ASIDE = re.compile(r" ?\(([^()]{0,200})\)")
_HARMLESS_ASIDE = re.compile(rf"(?:use|prefer|see|e\.g|from|forbidden|enforced|banned|deprecated|it|they)\b|{SPAN}$")
_UNIVERSAL = re.compile(rf" for (?:every|all) [\w -]{{1,40}}$| for {_BENEFIT}$| from {SPAN}", re.IGNORECASE)
_NEGATIVE_LABEL = re.compile(
    rf"(?:\w+ ){{0,2}}(?:{NOT}|don'ts|avoid|forbidden|banned|prohibited)(?: use| patterns)?", re.IGNORECASE
)
_DOUBTFUL_LABEL = re.compile(
    r"\b(?:bad|wrong|incorrect|anti-?patterns?|mistakes?|pitfalls?|smells?|detect|examples?|optional|flag|reject)\b",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(
    rf"\b(?:when|whenever|if|while|before|after|during|inside|within|in|on|for(?! all| every| {_BENEFIT}))\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:no|not|never|don'ts?|do not|avoid|forbidden|banned|prohibited)\b", re.IGNORECASE)
_OPENS_WITH_A_CONDITION = re.compile(r"(?:when|if|where|only|but|especially|for|in|otherwise)\b", re.IGNORECASE)
_OPENS_WITH_A_PURPOSE = re.compile(r"(?:to|with|as|once|whenever|wherever|under|outside)\b", re.IGNORECASE)


class Ban(NamedTuple):
    things: list[str]
    """Each as it is written, with its code masked."""
    is_of_imports: bool
    places: list[Place]
    clause: str
    may_list_verbs: bool
    """As in "never print or log secrets", where the last words belong to each."""


def flat_clauses(statement: Statement) -> Iterator[tuple[str, list[Place]]]:
    """The clauses that nothing around them qualifies, each with where it holds."""
    text, places = take_places(statement.text, statement, only_exclusions=True)
    if EXCEPTION.search(HEDGE.sub("", text)):
        return
    for sentence in statement._replace(text=text).sentences:
        if HEDGE.search(sentence):
            return
        parts, label = clauses(_IN_THIS_PROJECT.sub("", sentence)), ""
        for (clause, sign), (following, _) in zip(parts, [*parts[1:], ("", "")], strict=True):
            rest, own = take_places(clause, statement)
            # What comes later may be meant only for the case that this clause sets out.
            if _OPENS_WITH_A_CONDITION.match(rest) or _OPENS_WITH_A_PURPOSE.match(rest):
                return
            if len(rest) <= _MAX_CLAUSE and not _OPENS_WITH_A_CONDITION.match(following):
                yield from ((part, places + own) for part in _parts(rest, label))
            label = rest if sign == ":" else ""
            if _CIRCUMSTANCE.search(label) or (_DOUBTFUL_LABEL.search(label) and not _NEGATION.match(following)):
                return
            places = places + own + _places_of_label(label)
            if _CIRCUMSTANCE.search(rest):
                break


def plain_clauses(statement: Statement) -> Iterator[tuple[str, list[Place]]]:
    """The flat clauses, without their brackets and their reasons."""
    for clause, places in flat_clauses(statement):
        if plain := without_asides(clause):
            yield _END.split(plain)[0].strip(" ,:"), places


def _parts(clause: str, label: str) -> list[str]:
    if _NEGATIVE_LABEL.fullmatch(label):
        return [clause if _NEGATION.match(clause) else f"never {clause}"]
    # Under "Things not to do", a recommendation is the very thing that is forbidden.
    if _NEGATION.search(label) and not _NEGATION.match(clause) and "instead" in clause.lower():
        return []
    if clause.lower().startswith(("instead of", "rather than")):
        return [clause]
    parts = []
    for part in _NEXT_BAN.split(clause):
        parts.append(part)
        if _CIRCUMSTANCE.search(part.partition("(")[0]):
            break
        parts += [aside for aside in _ASIDE.findall(part) if aside.lower().startswith(("no ", "never ", "avoid "))]
    return parts


def _places_of_label(label: str) -> list[Place]:
    words = label.lower().split()
    if len(words) > 3:
        return []
    if {"test", "tests", "testing"}.intersection(words):
        return [Place("tests")]
    return [Place("language", SPOKEN[word]) for word in words if word in SPOKEN][:1]


def _members(kind: re.Match[str]) -> str:
    """A ban on "blocking functions such as `a`" is at least a ban on `a`."""
    if any(map(CONDITION.fullmatch, kind["kind"].removesuffix(" that panic").split())) or _A_MATTER_OF_DEGREE.search(
        kind["kind"]
    ):
        return kind[0]
    return f"{kind['lead']} {' or '.join(re.findall(SPAN, kind['aside'] or kind['listed']))}"


def without_asides(clause: str) -> str | None:
    """None if something in brackets may be a condition."""
    if any(CONDITION.search(aside) and not _HARMLESS_ASIDE.match(aside) for aside in _ASIDE.findall(clause)):
        return None
    return _ASIDE.sub("", clause)


def read_ban(clause: str, places: list[Place], statement: Statement) -> Ban | None:
    plain = without_asides(_KIND_WITH_MEMBERS.sub(_members, clause))
    if plain is None:
        return None
    # With a replacement named, "directly" only says that the replacement does it for you.
    if _REPLACEMENT.search(statement.text):
        plain = _DIRECTLY.sub("", plain)
    found = next(filter(None, (form.fullmatch(plain) for form in _FORMS)), None)
    if found is None:
        return None
    parts = {name: text for name, text in found.groupdict().items() if text}
    if CONDITION.search(_UNIVERSAL.sub("", parts.get("other", "")).replace("built-in", "")):
        return None
    things = _SEPARATOR.split(_END.split(parts["things"])[0].strip(" ,:"))
    subject = [Place(kind) for kind in ("tests", "shipped") if kind in parts]
    if "where" in parts:
        subject.append(Place("inside", tuple(statement.code_in(parts["where"]))))
    is_of_imports = parts.get("verb", "").lower().startswith(("import", "depend"))
    after_not = re.search(rf"{NOT} $", plain[: found.start("things")], re.I)
    may_list_verbs = "verb" not in parts and bool(after_not or re.match(r"[a-z]{2,}ing\b", things[0]))
    return Ban(things, is_of_imports, places + subject, clause, may_list_verbs)
