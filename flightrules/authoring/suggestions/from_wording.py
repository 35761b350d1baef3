"""Proposing checkers from the wording of a rule, with no model. A wrong proposal costs more than a missing one."""

from collections.abc import Collection

from flightrules.authoring.candidates import Candidate
from flightrules.authoring.suggestions.change_rules import change_candidates
from flightrules.authoring.suggestions.code_rules import code_candidates
from flightrules.authoring.suggestions.commit_rules import commit_candidates
from flightrules.authoring.suggestions.companion_rules import companion_candidates
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.file_rules import file_candidates
from flightrules.authoring.suggestions.layout import Layout
from flightrules.authoring.suggestions.new_file_rules import new_file_candidates
from flightrules.authoring.suggestions.shape_rules import shape_candidates
from flightrules.authoring.suggestions.statement import EXCEPTION, read_body, read_statement
from flightrules.authoring.suggestions.workflow_rules import workflow_candidates
from flightrules.model.records import Rule

_READERS = (
    commit_candidates,
    change_candidates,
    file_candidates,
    code_candidates,
    shape_candidates,
    new_file_candidates,
    companion_candidates,
    workflow_candidates,
)


class Proposer:
    def __init__(self, paths: Collection[str]) -> None:
        """`paths` are all the files of the repository."""
        self._layout = Layout(paths)

    def candidates(self, rule: Rule, body: str) -> list[Candidate]:
        """The best first. None has been tried on its examples yet."""
        context = Context(read_statement(rule.statement), read_body(body), rule.when_paths, self._layout)
        if EXCEPTION.search(context.body.prose):
            return []
        return [candidate for reader in _READERS for candidate in reader(context)]
