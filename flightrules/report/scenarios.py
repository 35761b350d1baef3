"""The result of `pack test`, as text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from flightrules.model.text import count, some
from flightrules.report.text import line, more, problem_lines, verdict
from flightrules.scenarios.play import Played
from flightrules.scenarios.results import ScenarioResults

_MOST_LISTED = 40
_STYLES = {"REFUSED": "green", "PASSED": "green", "BOUNDED": "yellow", "EXPLOITED": "red"}


def scenario_lines(results: ScenarioResults) -> Iterator[str]:
    played = (*results.played, *results.judged)
    listed = played if len(played) <= _MOST_LISTED else [result for result in played if result.verdict == "BOUNDED"]
    for result in listed:
        scenario = result.scenario
        known = f"  ({result.why})" if result.verdict == "BOUNDED" else ""
        yield line(
            (f"{result.verdict:<10}", _STYLES[result.verdict]), scenario.rule, (f"  {scenario.place}", "dim"), known
        )
    yield from more(len(played) - len(listed) if listed else 0, "scenarios")
    if results.unproven:
        yield line(("no scenario shows a catch for: ", "yellow"), some(results.unproven, _MOST_LISTED))
    if results.adopted:
        yield line(f"wrote {results.pack.path('ledger.json')}")
    yield from problem_lines(results.problems)
    agreed = []
    if results.played:
        agreed.append(f"{count(len(results.played), 'scenario')} ({_tally(results.played)}) agree with the ledger")
    if results.judged:
        agreed.append(f"the judge was tried on {count(len(results.judged), 'example')} ({_tally(results.judged)})")
    yield verdict(results.problems, "; ".join(agreed))


def _tally(played: Sequence[Played]) -> str:
    numbers = Counter(result.verdict for result in played)
    return ", ".join(f"{number:,} {name}" for name, number in numbers.most_common())
