"""What `pack test` answers."""

from dataclasses import dataclass

from flightrules.model.pack import Pack
from flightrules.model.problem import Json, Problem, envelope, errors
from flightrules.scenarios.play import Played


@dataclass(frozen=True)
class ScenarioResults:
    problems: tuple[Problem, ...]
    pack: Pack
    played: tuple[Played, ...] = ()
    unproven: tuple[str, ...] = ()
    """The mechanical rules that no scenario shows catching anything."""
    adopted: bool = False
    """Whether the ledger was written."""
    judged: tuple[Played, ...] = ()
    """The examples that the judge was tried on."""

    @property
    def ok(self) -> bool:
        return not errors(self.problems)

    def to_json(self) -> Json:
        scenarios = [result.to_json() for result in self.played]
        return envelope(
            self.problems,
            digest=self.pack.digest,
            scenarios=scenarios,
            unproven=list(self.unproven),
            adopted=self.adopted,
            judged=[result.to_json() for result in self.judged] or None,
        )
