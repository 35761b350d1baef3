"""`forbid-merge`: no commit of the change is a merge, but for those that land it on the base."""

from collections.abc import Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.commits import OwnCommit
from flightrules.model.findings import Finding, Outcome
from flightrules.model.hunks import FileChange
from flightrules.model.records import Rule
from flightrules.model.text import shorten
from flightrules.repo.commits import TOO_SHALLOW


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    merges, error = _merges(subject), TOO_SHALLOW if subject.unseen_commits else None
    return {
        rule.id: Outcome([_finding(merge, subject.pack.sources[rule.id].path) for merge in merges], error=error)
        for rule in rules
    }


def why_idle(rule: Rule, subject: Subject) -> str | None:
    """Why the rule has nothing to judge, if so."""
    if not subject.commits():
        return "it judges commits, and none is being judged"
    # A clean merge edits no file itself, so the scope is asked of the whole change.
    if (rule.when_paths or rule.picks_files) and not subject.changed(rule):
        return "the change touches nothing in its scope"
    return None


def bound(rule: Rule, subject: Subject) -> list[FileChange]:
    """The merges' messages, so that a waiver survives `git rebase --rebase-merges` and lets no further one through."""
    facts = (*sorted(merge.message.rstrip() for merge in _merges(subject)), *subject.unseen_commits)
    return [FileChange("merge commits", facts, (), None)]


def _finding(merge: OwnCommit, rule_path: str) -> Finding:
    # A commit is in no file, and CI services hide a finding that has none.
    message = f"{merge.name} is a merge; rebase the branch instead, with `git rebase`"
    return Finding(rule_path, None, message, text=shorten(merge.message.partition("\n")[0]))


def _merges(subject: Subject) -> list[OwnCommit]:
    merges = [commit for commit in subject.commits() if len(commit.parents) > 1]
    landing = _landing(subject) if merges else set()
    return [merge for merge in merges if merge.id not in landing]


def _landing(subject: Subject) -> set[str]:
    """The merges that put requests on the base: a service's one, or a queue's several.

    Their first parents lead from HEAD to the base through nothing else, and each brings what the base lacks. A merge
    of main into a branch has it the other way round. Messages and authors prove nothing, since anyone can write them.
    """
    own = {commit.id: commit for commit in subject.commits()}
    landing, tip = set[str](), subject.head_commit
    while tip in own:
        parents = own[tip].parents
        if len(parents) != 2 or parents[1] not in own or tip == subject.request_head():
            return set()
        landing.add(tip)
        tip = parents[0]
    return landing
