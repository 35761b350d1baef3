"""`agent-judgement`: a model's verdict, from the command that the base names."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from flightrules.checkers.change_text import MAX_DIFFED_BYTES, changes_in_scope, exact_text
from flightrules.checkers.judge.command import call_judge
from flightrules.checkers.judge.examples import shown_examples
from flightrules.checkers.judge.protocol import prompt, read_verdicts, sections
from flightrules.checkers.process import MAX_PARSED_BYTES
from flightrules.checkers.side import Side
from flightrules.checkers.subject import Subject
from flightrules.model.findings import ByFile, Finding, Outcome, by_place, described
from flightrules.model.hunks import FileChange
from flightrules.model.problem import FlightRulesError
from flightrules.model.records import Rule
from flightrules.model.text import content_hash
from flightrules.model.tree import Blob
from flightrules.pack.examples import Example
from flightrules.repo.files import cache_path, read_bytes, write_atomically

MAX_QUESTIONS = 200
_RULES_A_QUESTION = 20
_CONTEXT_LINES = 5
_ATTEMPTS = 2


class _Question(NamedTuple):
    rules: Sequence[Rule]
    paths: frozenset[str]
    change: str


def check(rules: Sequence[Rule], subject: Subject) -> dict[str, Outcome]:
    if not subject.pack.settings.judge:
        error = "no judge is set; name a command as `judge` under [flightrules] on the base"
        return {rule.id: Outcome(error=error) for rule in rules}
    outcomes = dict.fromkeys((rule.id for rule in rules), Outcome())
    by_files = defaultdict(list)
    for rule in rules:
        by_files[tuple(subject.changed(rule))].append(rule)
    questions: list[_Question] = []

    def read(blob: Blob) -> bytes | None:
        return exact_text(subject.runner.lfs.content(blob, MAX_DIFFED_BYTES) or blob)

    for group in by_files.values():
        changes = changes_in_scope(group[0], subject, _CONTEXT_LINES, read)
        asked = list(_questions(group, changes, subject.pack.settings.judge_batch_bytes))
        cause = next((change.unreadable for change in changes if change.unreadable), None)
        if len(questions) + len(asked) > MAX_QUESTIONS:
            cause = f"the change would take more than {MAX_QUESTIONS} calls to the judge; split it"
        if cause:
            outcomes |= {rule.id: Outcome(error=cause) for rule in group}
        else:
            questions += asked
    named = {str(number): question for number, question in enumerate(questions, 1)}
    examples = shown_examples(rules, subject)
    for answer in subject.runner.each("judge, question", lambda one: _ask(one, examples, subject), named).values():
        for name, new in answer.items():
            so_far = outcomes[name]
            findings, seconds = [*so_far.findings, *new.findings], so_far.seconds + new.seconds
            outcomes[name] = (so_far if so_far.error else new)._replace(findings=findings, seconds=seconds)
    return _with_lines(outcomes, subject)


def fails_without_a_change(rules: Sequence[Rule], subject: Subject) -> bool:
    return not subject.pack.settings.judge or bool(
        call_judge(prompt(rules[:_RULES_A_QUESTION], ""), subject.pack.settings, subject.runner).status
    )


def _questions(rules: Sequence[Rule], changes: Sequence[FileChange], most_bytes: int) -> Iterator[_Question]:
    batches: list[list[tuple[str, str]]] = []
    size = most_bytes
    for change in changes:
        for text in sections(change, most_bytes):
            if (size := size + len(text.encode())) > most_bytes:
                batches.append([])
                size = len(text.encode())
            batches[-1].append((change.path, text))
    for batch in batches:
        paths, texts = zip(*batch, strict=True)
        for start in range(0, len(rules), _RULES_A_QUESTION):
            yield _Question(rules[start : start + _RULES_A_QUESTION], frozenset(paths), "\n".join(texts))


def _ask(question: _Question, examples: Mapping[str, Sequence[Example]], subject: Subject) -> dict[str, Outcome]:
    started, text = time.monotonic(), prompt(question.rules, question.change, examples)
    settings = subject.pack.settings
    # A variable may choose the model.
    cache = cache_path("verdicts", content_hash([settings.judge, [*map(os.environ.get, settings.judge_env)], text]))

    def outcomes(answer: str) -> dict[str, Outcome]:
        verdicts = read_verdicts(answer, question.rules, question.paths)
        return {name: Outcome(tuple(found), seconds=time.monotonic() - started) for name, found in verdicts.items()}

    with suppress(FlightRulesError, ValueError):
        return outcomes(os.fsdecode(read_bytes(cache, MAX_PARSED_BYTES)))
    for _ in range(_ATTEMPTS):
        finished = call_judge(text, settings, subject.runner)
        try:
            if finished.cut_short or finished.status:
                raise ValueError(finished.cut_short or f"exited with {finished.status}")
            answered = outcomes(finished.stdout)
        except ValueError as cause:
            error = f"the judge {cause} (asked twice)"
        else:
            with suppress(FlightRulesError):  # A home that cannot be written to costs only another call.
                write_atomically(cache, os.fsencode(finished.stdout))
            return answered
    failed = Outcome(error=error, output=finished.tail, seconds=time.monotonic() - started)
    return {rule.id: failed for rule in question.rules}


def _with_lines(outcomes: dict[str, Outcome], subject: Subject) -> dict[str, Outcome]:
    by_file: ByFile = defaultdict(dict)
    for name, outcome in outcomes.items():
        for path, findings in groupby(sorted(set(outcome.findings), key=by_place), key=lambda finding: finding.path):
            by_file[path][name] = list(findings)
    by_file, shown = dict(sorted(by_file.items())), defaultdict[str, list[Finding]](list)
    for by_rule, lines in zip(by_file.values(), Side(subject, subject.files).lines(by_file), strict=True):
        for name, listed in by_rule.items():
            shown[name] += described(listed, lines, exact=False)
    return {name: outcome._replace(findings=shown[name]) for name, outcome in outcomes.items()}
