"""All that a reader of one rule may look at."""

from typing import NamedTuple

from flightrules.authoring.candidates import Fields
from flightrules.authoring.suggestions.layout import Entries, Layout
from flightrules.authoring.suggestions.statement import Body, Statement
from flightrules.model.text import shorten


class Context(NamedTuple):
    statement: Statement
    body: Body
    scope: Entries
    layout: Layout

    def scoped(self, fields: Fields, scope: Entries) -> Fields:
        return fields if scope == self.scope else {**fields, "when-paths": list(scope)}

    def quoting(self, text: str) -> str:
        return f'it says "{shorten(self.statement.restored(text), 160)}"'
