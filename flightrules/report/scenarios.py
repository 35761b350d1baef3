"""The result of `pack test`, as text."""

from collections import Counter
from collections.abc import Iterator

from flightrules.model.text import count, some
from flightrules.report.text import line, more, problem_lines, verdict
from flightrules.scenarios.results import ScenarioResults

_MOST_LISTED = 40
_STYLES = {"REFUSED": "green", "PASSED": "green", "BOUNDED": "yellow", "EXPLOITED": "red"}


def scenario_lines(results: ScenarioResults) -> Iterator[str]:
    played = results.played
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
    tally = ", ".join(
        f"{number:,} {name}" for name, number in Counter(result.verdict for result in played).most_common()
    )
    yield verdict(results.problems, f"{count(len(played), 'scenario')} ({tally}) agree with the ledger")
