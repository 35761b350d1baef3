"""`pack test`, and the part of the floor that holds a change to the base's scenarios."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from flightrules.checkers.runner import Progress, Runner
from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused, in_order
from flightrules.model.tree import Tree
from flightrules.ops.adoption import adopt_scenarios
from flightrules.policy.governing import with_base_secrets
from flightrules.repo.comparison import Comparison
from flightrules.repo.workspace import StrPath, Workspace, moment, require_inside
from flightrules.scenarios import ledger
from flightrules.scenarios.collect import collect, judged_examples, judged_rules, testable
from flightrules.scenarios.play import Played, play
from flightrules.scenarios.results import ScenarioResults


def run_scenarios(
    repo: StrPath | None = None,
    *,
    pack: StrPath | None = None,
    adopt: bool = False,
    judge: bool = False,
    against: str | None = None,
    progress: Progress | None = None,
) -> ScenarioResults:
    """Play the working tree's scenarios and hold them to its ledger. With `adopt`, bring the ledger up to date.

    With `judge`, also try the judge on its rules' examples. A model's verdicts may vary, so they get no row.
    """
    workspace = Workspace(repo, pack)
    loaded = workspace.require_working().require()
    played, problems = play_working(workspace, loaded, progress)
    written = False
    if adopt and not problems:
        written, problems = adopt_scenarios(workspace, loaded, played, against)
    elif not problems:
        problems += ledger.mismatches(loaded, ledger.read_ledger(loaded, workspace.disk), played)
    judged: list[Played] = []
    if judge:
        judged, unusable = _try_the_judge(workspace, loaded, progress)
        problems += unusable
    elif not played and not problems:
        fix = "add a block fenced as ```bad path=FILE to a rule that has a gate or a pattern"
        problems.append(Problem("no-scenarios", "the pack has no scenario, so nothing was proved", fix=fix))
    proven = {result.scenario.rule for result in (*played, *judged) if result.verdict == "REFUSED"}
    unproven = tuple(
        name for name in (*testable(loaded), *(judged_rules(loaded) if judge else ())) if name not in proven
    )
    problems += _exploits([*played, *judged])
    return ScenarioResults(in_order(problems), loaded, tuple(played), unproven, written, tuple(judged))


def _try_the_judge(workspace: Workspace, pack: Pack, progress: Progress | None) -> tuple[list[Played], list[Problem]]:
    scenarios, problems = judged_examples(pack, workspace.disk)
    if not scenarios and not problems:
        fix = "add blocks fenced as ```bad and ```good to a rule with `checker: agent-judgement`"
        problems.append(Problem("no-scenarios", "no judged rule has an example, so the judge was not tried", fix=fix))
    with Runner(workspace.repository, progress) as runner:
        return play(pack, workspace.disk, tuple, scenarios, runner, moment(None)), problems


def play_working(
    workspace: Workspace, pack: Pack, progress: Progress | None = None, only: Collection[str] | None = None
) -> tuple[list[Played], list[Problem]]:
    """Play the scenarios on disk, of every rule or `only` of some."""
    require_inside(pack)
    scenarios, problems = collect(pack, workspace.disk)
    scenarios = [scenario for scenario in scenarios if only is None or scenario.rule in only]
    with Runner(workspace.repository, progress) as runner:
        return play(pack, workspace.disk, workspace.repository.unignored, scenarios, runner, moment(None)), problems


def _exploits(played: Sequence[Played]) -> Iterator[Problem]:
    for result in (result for result in played if result.verdict == "EXPLOITED"):
        scenario, output = result.scenario, tuple(result.output.splitlines())
        message = f"EXPLOITED: the {scenario.kind} case of {scenario.rule}: {result.why}"
        yield Problem("scenario-exploited", message, scenario.file, scenario.line, id=scenario.rule, details=output)


def floor_problems(
    comparison: Comparison, old: Pack, new: Pack, tree: Tree, runner: Runner, at: str
) -> list[Problem] | None:
    """For a change to policy, whose result is `new` in `tree`. None if neither side has a scenario."""
    base_rows: ledger.Ledger = {}
    with suppress(Refused):  # A damaged ledger on the base has to be repairable.
        base_rows = ledger.read_ledger(old, comparison.fork.base)
    scenarios, problems = collect(new, tree)
    try:
        rows = ledger.read_ledger(new, tree)
    except Refused as refusal:
        return [*problems, *refusal.problems]
    if not (scenarios or problems or rows or base_rows):
        return None
    played = play(with_base_secrets(new, old), tree, tree.entries, scenarios, runner, at)
    problems += [*_exploits(played), *ledger.mismatches(new, rows, played)]
    return problems + ledger.weakenings(old, base_rows, new, rows)
