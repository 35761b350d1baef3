"""The one stored form of a person's decision: a waiver, an attestation or a plan's approval."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flightrules.model import clock
from flightrules.model.findings import Identity, Outcome
from flightrules.model.json_text import parse_json, require_version
from flightrules.model.problem import Json
from flightrules.model.records import Rule
from flightrules.model.text import canonical_json, content_hash
from flightrules.pack.fields import RULE_FIELDS

VERSION = 1
USUAL_WAIVER_DAYS = 30
MAX_DECISION_BYTES = 8 * 2**20

_COMMON = {"version": int, "kind": str, "created": str}
_ON_A_RULE = _COMMON | {"rule": str, "revision": int, "ruleHash": str, "reason": str}
_REQUIRED = {"waiver": _ON_A_RULE | {"expires": str}, "attestation": _ON_A_RULE, "approval": _COMMON | {"plan": str}}
_OPTIONAL = {"expires": str, "authors": list, "findings": list, "hunks": dict, "signature": list}
_FINDING = {"path": str, "code": str, "text": str, "mark": str, "count": int, "old": int}


@dataclass(frozen=True)
class Decision:
    content: Json
    """What is signed."""
    signature: str | None = None

    @classmethod
    def parse(cls, data: bytes) -> "Decision":
        """Raises ValueError."""
        document = parse_json(data)
        if not isinstance(document, dict):
            raise ValueError("it is not a JSON object")
        require_version(document.get("version"), VERSION)
        if str(document.get("kind")) not in _REQUIRED:
            raise ValueError(f"its `kind` is not one of {', '.join(_REQUIRED)}")
        _check_types(document, _REQUIRED[document["kind"]], _OPTIONAL)
        for finding in document.get("findings", []):
            _check_types(finding, _FINDING, {})
        for key in document.keys() & {"created", "expires"}:
            if clock.parse_instant(document[key]) != document[key]:
                raise ValueError(f"its `{key}` is not an instant in UTC")
        signature = "".join(f"{line}\n" for line in document.pop("signature", []))
        return cls(document, signature or None)

    def render(self) -> bytes:
        signature = {"signature": self.signature.splitlines()} if self.signature else {}
        return (json.dumps(self.content | signature, indent=2, ensure_ascii=False) + "\n").encode(
            errors="backslashreplace"
        )

    @property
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
    def expires(self) -> str | None:
        return self.content.get("expires")

    @property
    def hunks(self) -> Mapping[str, str] | None:
        return self.content.get("hunks")

    @property
    def allowance(self) -> Counter[Identity]:
        """How many findings of each identity the signer accepted."""
        return Counter({(f["path"], f["code"], f["mark"]): f["count"] for f in self.content.get("findings", [])})

    @property
    def already_old(self) -> dict[Identity, int]:
        """How many of those were there before the change, and so were never the waiver's."""
        return {(f["path"], f["code"], f["mark"]): f["old"] for f in self.content.get("findings", [])}

    def expired(self, at: str) -> bool:
        return self.expires is not None and self.expires <= at

    @property
    def file_name(self) -> str:
        return f"{self.kind}-{self.rule or 'plan'}-{content_hash(self.content)[:10]}.json"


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
    return bool(outcome.findings) and not outcome.error and rule.mechanical and rule.checker != "require-change"


def bound_findings(outcome: Outcome) -> list[Json]:
    """Each count includes the file's old findings, so that one more copy of a waived line is never covered."""
    new, old = (Counter(finding.identity for finding in side) for side in (outcome.findings, outcome.old))
    return [
        {"path": found.path, "code": found.code, "text": found.text, "mark": found.mark}
        | {"count": new[identity] + old[identity], "old": old[identity]}
        for identity, found in {finding.identity: finding for finding in outcome.findings}.items()
    ]
