"""The one stored form of a person's decision, and of a request for one."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from flightrules.model import clock
from flightrules.model.commits import IN_HISTORY
from flightrules.model.content import Lines
from flightrules.model.extents import admits
from flightrules.model.findings import Finding, Outcome, line_mark
from flightrules.model.hunks import FileChange
from flightrules.model.json_text import parse_json, require_version
from flightrules.model.problem import Json
from flightrules.model.records import Rule
from flightrules.model.text import canonical_json, content_hash
from flightrules.pack.fields import RULE_FIELDS

VERSION = 2
"""Version 1 bound a line whatever its spacing, and all of a file's hunks as one. It is still read."""
_REQUEST_ID_LENGTH = 20
USUAL_WAIVER_DAYS = 30
MAX_DECISION_BYTES = 8 * 2**20

_COMMON = {"version": int, "kind": str, "created": str}
_ON_A_RULE = _COMMON | {"rule": str, "revision": int, "ruleHash": str, "reason": str}
_REQUIRED = {
    "waiver": _ON_A_RULE | {"expires": str},
    "dismissal": _ON_A_RULE,
    "renewal": _ON_A_RULE | {"expires": str, "renews": str, "paths": list},
    "attestation": _ON_A_RULE,
    "approval": _COMMON | {"plan": str},
    "request": _COMMON | {"reason": str, "asks": list},
}
_ASKED_FOR = ("waiver", "attestation")
_ON_A_GATE = _COMMON | {"gate": str, "files": dict, "reason": str}
_ON_POLICY = _COMMON | {"weakens": dict, "reason": str}
_OPTIONAL = {"expires": str, "authors": list, "findings": list, "hunks": dict, "signature": list}
_FINDING = {"path": str, "code": str, "text": str, "mark": str, "count": int, "old": int}
_SINCE_VERSION_2 = {"exact": str, "nth": list, "among": int}


class Waived(NamedTuple):
    """Findings that are alike, as a waiver lists them."""

    path: str
    code: str
    mark: str
    exact: str | None
    """None in version 1."""
    allowed: int
    """How many the file may have, so that one more copy is never covered."""
    old: int
    """How many of those were there before the change, and so were never the waiver's."""
    text: str
    nth: tuple[int, ...]
    among: int
    """Which of the file's lines with this mark are the waiver's, counting from 0, and how many those were in all.

    Version 1 does not say.
    """

    def binds(self, finding: Finding) -> bool:
        if self.path != finding.path or self.code not in codes_covering(finding):
            return False
        if not finding.lines:
            return self.reaches(finding)
        return self.mark == finding.mark and self.exact in (None, finding.exact)

    def reaches(self, finding: Finding) -> bool:
        """False for a finding about a whole file that has grown, or has another bad name, since it was signed."""
        return bool(finding.lines) or admits(self.exact or "", finding.exact)


def codes_covering(finding: Finding) -> tuple[str, ...]:
    """A line that was waived may be removed again. One that was waived as history may not come back."""
    return (finding.code, "") if finding.code == IN_HISTORY else (finding.code,)


@dataclass(frozen=True)
class Decision:
    content: Json
    """What is signed."""
    signature: str | None = None

    @classmethod
    def parse(cls, data: bytes) -> "Decision":
        """Raises ValueError."""
        return cls._of(parse_json(data))

    @classmethod
    def _of(cls, document: Any) -> "Decision":
        if not isinstance(document, dict):
            raise ValueError("it is not a JSON object")
        if document.get("version") != 1:
            require_version(document.get("version"), VERSION)
        if str(document.get("kind")) not in _REQUIRED:
            raise ValueError(f"its `kind` is not one of {', '.join(_REQUIRED)}")
        _check_types(document, _required_of(document), _OPTIONAL)
        for finding in document.get("findings", []):
            _check_types(finding, _FINDING if document["version"] == 1 else _FINDING | _SINCE_VERSION_2, {})
            if not all(type(number) is int for number in finding.get("nth", ())):
                raise ValueError("a finding's `nth` is not a list of numbers")
        for hashes in document.get("hunks", {}).values() if document["version"] > 1 else ():
            if not isinstance(hashes, list) or not all(isinstance(one, str) for one in hashes):
                raise ValueError("its `hunks` are not lists of hashes")
        for key in document.keys() & {"created", "expires"}:
            if clock.parse_instant(document[key]) != document[key]:
                raise ValueError(f"its `{key}` is not an instant in UTC")
        if not all(type(text) is str for key in ("authors", "paths") for text in document.get(key, ())):
            raise ValueError("its `authors` or `paths` are not a list of strings")
        for ask in document.get("asks", ()):
            cls._of(_as_asked(ask, document["reason"]))
        signature = "".join(f"{line}\n" for line in document.pop("signature", []))
        return cls(document, signature or None)

    def render(self) -> bytes:
        signature = {"signature": self.signature.splitlines()} if self.signature else {}
        return (json.dumps(self.content | signature, indent=2, ensure_ascii=False) + "\n").encode(
            errors="backslashreplace"
        )

    @cached_property
    def signed_bytes(self) -> bytes:
        """Not the file's own, so that a CRLF checkout or a formatter leaves the signature valid."""
        return canonical_json(self.content)

    @property
    def kind(self) -> str:
        return str(self.content["kind"])

    @property
    def rule(self) -> str | None:
        return self.content.get("rule")

    @property
    def gate(self) -> str | None:
        """Of an attestation that accepts a change's version of that gate's own files."""
        return self.content.get("gate")

    @property
    def weakens(self) -> Mapping[str, str]:
        """Of an attestation that accepts a weakening of policy: a hash of each difference, by its name."""
        return self.content.get("weakens") or {}

    @property
    def subject(self) -> str:
        """What it is about, in a word."""
        return self.rule or ("gate" if self.gate else "policy" if self.weakens else "request" if self.asks else "plan")

    @property
    def expires(self) -> str | None:
        return self.content.get("expires")

    @property
    def version(self) -> int:
        return int(self.content["version"])

    @property
    def hunks(self) -> Mapping[str, Any]:
        """By path, what `hunk_hashes` gives or, in version 1, `file_hashes`."""
        return self.content.get("hunks") or {}

    @cached_property
    def findings(self) -> list[Waived]:
        return [
            Waived(
                *(f["path"], f["code"], f["mark"], f.get("exact"), f["count"], f["old"], f["text"]),
                nth=tuple(f.get("nth", ())),
                among=f.get("among", 0),
            )
            for f in self.content.get("findings", [])
        ]

    @cached_property
    def paths(self) -> list[str]:
        """The files that it decides on."""
        named = (*self.hunks, *self.content.get("files", ()), *self.content.get("paths", ()))
        return sorted({*named, *(waived.path for waived in self.findings)})

    @property
    def asks(self) -> list["Decision"]:
        """What a request would have signed."""
        return [Decision(ask) for ask in self.content.get("asks", ())]

    @cached_property
    def id(self) -> str:
        return content_hash(self.content)

    @property
    def request_id(self) -> str:
        return self.id[:_REQUEST_ID_LENGTH]

    def expired(self, at: str) -> bool:
        return self.expires is not None and self.expires <= at

    @property
    def file_name(self) -> str:
        if self.kind == "request":
            return f"request-{self.request_id}.json"
        # Two people may sign the same thing.
        return f"{self.kind}-{self.subject}-{content_hash([self.id, self.signature])[:10]}.json"


def _required_of(document: Json) -> Mapping[str, type]:
    if document["kind"] == "attestation" and "gate" in document:
        return _ON_A_GATE
    return _ON_POLICY if document["kind"] == "attestation" and "weakens" in document else _REQUIRED[document["kind"]]


def _as_asked(ask: Any, reason: str) -> Json:
    """Patterns search only a request's own reason, so it may hold no other."""
    is_plain = isinstance(ask, dict) and "rule" in ask and "signature" not in ask and ask.get("reason") == reason
    if not (is_plain and ask.get("version") == VERSION and ask.get("kind") in _ASKED_FOR):
        raise ValueError("it asks for something other than a waiver or an attestation of a rule")
    return dict(ask)


def _check_types(document: Any, required: Mapping[str, type], optional: Mapping[str, type]) -> None:
    if not isinstance(document, dict):
        raise ValueError("a finding in it is not an object")
    types = {**optional, **required}
    for key in (*required, *document):
        if type(document.get(key)) is not types.get(key):
            raise ValueError(f"its `{key}` is {'missing or has the wrong type' if key in types else 'not a known key'}")


def rule_hash(rule: Rule) -> str:
    """Of what a rule means. This is a stored format: fields that are not set add nothing to it."""
    values = {key: field.of(rule) for key, field in RULE_FIELDS.items() if field.meaning}
    return content_hash({key: value for key, value in values.items() if value})


def binds_findings(rule: Rule, outcome: Outcome) -> bool:
    """Whether findings identify what is waived. A model's vary between runs, and require-change's name only a file."""
    return bool(outcome.findings) and not (outcome.error or outcome.failure) and rule.kind.reads == "files"


def marked_lines(lines: Lines) -> dict[str, list[int]]:
    """The numbers of a file's lines, by their mark."""
    numbers = defaultdict(list)
    for number, line in lines.items():
        numbers[line_mark(line)].append(number)
    return numbers


def bound_findings(outcome: Outcome, files: Mapping[str, Lines]) -> list[Json]:
    """`files` are those that have the findings."""

    def identity(finding: Finding) -> tuple[str, str, str]:
        return finding.path, finding.code, finding.exact

    alike = defaultdict(list)
    for finding in outcome.findings:
        alike[identity(finding)].append(finding)
    old, marks = Counter(map(identity, outcome.old_beside_new())), cache(lambda path: marked_lines(files[path]))
    bound = []
    for key, findings in alike.items():
        first = findings[0]
        twins = marks(first.path).get(first.mark, []) if first.lines else []
        lines = {finding.line for finding in findings}
        entry = {"path": first.path, "code": first.code, "text": first.text, "mark": first.mark if first.lines else ""}
        counts = {"count": len(findings) + old[key], "old": old[key], "among": len(twins)}
        bound.append(
            entry | counts | {"exact": first.exact, "nth": [n for n, line in enumerate(twins) if line in lines]}
        )
    return bound


def hunk_hashes(changes: Iterable[FileChange]) -> dict[str, list[str]]:
    """For each file, a hash of each fact and of each run of changed lines, blind to line numbers.

    The hunks must have one line of context. A run is bound with the line above it, so it cannot be put elsewhere.
    """
    hashes = {}
    for change in changes:
        parts = [fact.encode(errors="surrogateescape") for fact in change.facts]
        for hunk in change.hunks:
            parts += re.findall(rb"(?m)^(?: .*\n)?(?:[-+].*\n)+", b"".join(line + b"\n" for line in hunk.lines))
        hashes[change.path] = [hashlib.sha256(part).hexdigest()[:32] for part in parts]
    return hashes


def file_hashes(changes: Iterable[FileChange]) -> dict[str, str]:
    """Version 1's one hash for each file."""
    return {
        change.path: content_hash([change.facts, [[line.decode() for line in hunk.lines] for hunk in change.hunks]])[
            :32
        ]
        for change in changes
    }
