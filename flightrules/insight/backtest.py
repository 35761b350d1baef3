"""`standards backtest`: what the working tree's rules would have blocked."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from flightrules.checkers.runner import Progress
from flightrules.insight.replay import Example, Replay, Replayed, with_gates, without_gates
from flightrules.model.pack import Pack
from flightrules.model.problem import FlightRulesError, Json, Problem, envelope
from flightrules.model.records import Rule
from flightrules.model.text import count
from flightrules.model.tree import MemoryTree
from flightrules.pack.consistency import unknown_id
from flightrules.repo.base import UNSHALLOW, Base
from flightrules.repo.history import history
from flightrules.repo.workspace import StrPath, Workspace

MOST_EXAMPLES = 5
_COMMITS_A_BATCH = 125
_FEWEST_A_BATCH = 25


class RuleHistory(NamedTuple):
    rule: Rule
    applied: int
    blocked: int | None
    """As an enforced MUST, so also where it could not be evaluated. None where no program can say."""
    not_evaluated: int
    examples: Sequence[Example]
    blocked_commits: Sequence[str]


@dataclass(frozen=True)
class Backtest:
    pack: Pack
    base: Base
    changes: int
    rules: Sequence[RuleHistory]
    problems: Sequence[Problem]

    def to_json(self) -> Json:
        rules = [
            {"id": found.rule.id, "revision": found.rule.revision, "applied": found.applied, "blocked": found.blocked}
            | {"notEvaluated": found.not_evaluated, "blockedCommits": list(found.blocked_commits)}
            | {"examples": [example._asdict() for example in found.examples]}
            for found in self.rules
        ]
        return envelope(
            self.problems, digest=self.pack.digest, base=self.base.to_json(), changes=self.changes, rules=rules
        )


def backtest(
    names: Sequence[str] = (),
    repo: StrPath | None = None,
    *,
    last: int = 100,
    pack: StrPath | None = None,
    against: str | None = None,
    task_class: str | None = None,
    progress: Progress | None = None,
) -> Backtest:
    """Replay some rules or RFCs, or all that are not retired, over the last changes on the base."""
    workspace = Workspace(repo, pack)
    loaded, base = workspace.require_working().require(), workspace.base(against)
    return backtest_rules(workspace, loaded, _chosen(loaded, names), base, last, task_class, progress)


def backtest_rules(
    workspace: Workspace,
    loaded: Pack,
    chosen: Sequence[Rule],
    base: Base,
    last: int,
    task_class: str | None = None,
    progress: Progress | None = None,
) -> Backtest:
    """The history is read once for all of them."""
    repository = workspace.repository
    commits, problems = history(repository, base.commit, most=last), list(base.notes)
    if commits[-1].parent is None and repository.is_shallow:
        commits.pop()  # It would seem to add every file.
        message = f"this clone is shallow, so only {count(len(commits), 'change')} could be replayed"
        problems.append(Problem("no-merge-base", message, fix=UNSHALLOW).as_warning())
    oldest_first = commits[::-1]
    size = min(_COMMITS_A_BATCH, max(_FEWEST_A_BATCH, len(commits) // (os.cpu_count() or 1) + 1))
    batches = [oldest_first[start : start + size] for start in range(0, len(commits), size)]
    live = loaded.with_drafts_approved()
    passes = []
    for gated in (False, True):
        if rules := {rule.id: rule for rule in chosen if bool(rule.gate) == gated}:
            replay = Replay(repository, replace(live, rules=rules), live, [task_class or ""], MemoryTree({}))
            results = with_gates(workspace, replay, batches) if gated else without_gates(replay, batches)
            passes.append(list(_reporting(results, "backtest", len(commits), progress)))
    return Backtest(loaded, base, len(commits), _tally(chosen, passes), problems)


def _chosen(pack: Pack, names: Sequence[str]) -> list[Rule]:
    for name in names:
        if name not in pack.sources:
            raise unknown_id(name, pack.sources, "the pack has no RFC or rule")
        if (pack.status(pack.rules[name]) if name in pack.rules else pack.rfcs[name].status) == "retired":
            raise FlightRulesError(Problem("usage", f"{name} is retired, so there is nothing to replay"))
    live = (rule for rule in pack.rules.values() if pack.status(rule) != "retired")
    return [rule for rule in live if not names or rule.id in names or rule.rfc in names]


def _reporting(results: Iterable[Replayed], title: str, total: int, progress: Progress | None) -> Iterator[Replayed]:
    for done, result in enumerate(results, 1):
        if progress:
            progress(title, done, total)
        yield result


def _tally(rules: Sequence[Rule], passes: Sequence[Sequence[Replayed]]) -> list[RuleHistory]:
    applied: Counter[str] = Counter()
    unsure: Counter[str] = Counter()
    blocked = defaultdict(list)
    for replayed in (replayed for results in passes for replayed in reversed(results)):
        applied.update(replayed.applied)
        unsure.update(replayed.not_evaluated)
        for name, example in replayed.blocked.items():
            blocked[name].append(example)
    return [
        RuleHistory(
            rule,
            applied[rule.id],
            len(blocked[rule.id]) if rule.mechanical else None,
            unsure[rule.id],
            blocked[rule.id][:MOST_EXAMPLES],
            [example.commit for example in blocked[rule.id]],
        )
        for rule in rules
    ]
