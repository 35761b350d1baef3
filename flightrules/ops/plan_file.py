"""A plan: someone else's JSON object, of which we own two keys."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flightrules.model.json_text import parse_json, with_json_keys
from flightrules.model.problem import FlightRulesError, Json, Problem, Refused
from flightrules.model.text import canonical_json
from flightrules.policy.pin import PIN_KEY, Inputs, check_shape
from flightrules.repo.files import read_bytes, write_atomically
from flightrules.repo.workspace import StrPath, listed

MAX_PLAN_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Plan:
    name: str
    data: bytes | None
    """None for a plan that is not on disk yet."""
    document: Json

    @classmethod
    def parse(cls, name: str, data: bytes) -> "Plan":
        try:
            document = parse_json(data)
            if not isinstance(document, dict):
                raise ValueError("it is not a JSON object")
        except ValueError as error:
            line, fix = getattr(error, "lineno", None), 'a plan looks like {"touchSet": ["src/**"]}'
            raise FlightRulesError(Problem("bad-plan", f"this is not a plan: {error}", name, line, fix=fix)) from None
        return cls(name, data, document)

    @classmethod
    def read(cls, path: StrPath, *, may_start: bool = False) -> "Plan":
        if may_start and not os.path.lexists(path):
            return cls(os.fspath(path), None, {})
        return cls.parse(os.fspath(path), read_bytes(path, MAX_PLAN_BYTES))

    def inputs(self, overrides: Json | None = None) -> Inputs:
        try:
            return Inputs.of(self.document | (overrides or {}))
        except ValueError as error:
            raise FlightRulesError(Problem("bad-plan", str(error), self.name)) from None

    @cached_property
    def pin(self) -> Json | None:
        """Raises Refused if it is malformed."""
        if self.document.get(PIN_KEY) is None:
            return None
        try:
            return check_shape(self.document[PIN_KEY])
        except ValueError as error:
            raise Refused(self.tampered(str(error))) from None

    def tampered(self, cause: str, details: Sequence[str] = ()) -> Problem:
        fix = "restore the plan, or approve it again with `flightrules plan approve PLAN --reapprove`"
        return Problem(
            "pin-tampered", f"the pin cannot be trusted: {cause}", self.name, fix=fix, details=tuple(details)
        )

    def write(self, updates: Json) -> "Plan":
        """Set keys, and leave the rest of the file exactly as its author wrote it."""
        updates = {k: v for k, v in updates.items() if canonical_json(self.document.get(k)) != canonical_json(v)}
        if not updates:
            return self
        written = with_json_keys(self.data or b"{}\n", updates)
        if self.data is not None and read_bytes(self.name, MAX_PLAN_BYTES) != self.data:
            message = "the plan was edited while this ran, so nothing was written"
            raise FlightRulesError(Problem("bad-plan", message, self.name, fix="run the command again"))
        write_atomically(self.name, written, replace=self.data is not None)
        return Plan(self.name, written, self.document | updates)


def overrides(touch: Sequence[str] | None, task_class: str | None, context: Sequence[str] | None) -> Json:
    """The plan keys that options set."""
    given = {"touchSet": touch and listed(touch), "taskClass": task_class, "contextPaths": context and listed(context)}
    return {key: value for key, value in given.items() if value}
