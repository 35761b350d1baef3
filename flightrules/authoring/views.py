"""Trials and suggestions as text."""

from collections.abc import Iterator
from itertools import islice

from flightrules.authoring.examples import ABOUT_PATHS
from flightrules.authoring.suggestions.command import Suggested, Suggestion
from flightrules.authoring.trying import Evidence, Tried, checker_fields
from flightrules.model.records import Rule
from flightrules.model.secrets import masked
from flightrules.model.text import count, shorten, some
from flightrules.policy.diff import show
from flightrules.report.check import finding_lines
from flightrules.report.text import line, next_lines, problem_lines

_MOST_EXAMPLE_LINES = 8
_WORDS = {"REFUSED": ("refuses", "green"), "PASSED": ("passes", "green"), "BOUNDED": ("is known to miss", "yellow")}


def rule_heading(rule: Rule) -> str:
    return line((rule.id, "bold"), f" {rule.level.upper()}  {rule.statement}")


def _checker_line(rule: Rule) -> str:
    fields = {key: show(tuple(one) if isinstance(one, list) else one) for key, one in checker_fields(rule).items()}
    return line("  ", (fields.pop("checker"), "cyan"), *(f"  {key}: {value}" for key, value in fields.items()))


def _example_lines(text: str, checker: str | None) -> list[str]:
    """Never empty."""
    if not text.strip():
        return [count(text.count("\n"), "blank line")]
    lines = masked(text).rstrip().split("\n")
    if checker == "limit" and len(lines) > _MOST_EXAMPLE_LINES:
        return [count(len(lines), "line")]
    shown = [shorten(one.expandtabs(4), 100) for one in lines[:_MOST_EXAMPLE_LINES]]
    left = len(lines) - len(shown)
    return [*shown, f"… and {count(left, 'more line')}"] if left else shown


def evidence_lines(evidence: Evidence, most: int) -> Iterator[str]:
    """With `most` findings and past changes."""
    yield _checker_line(evidence.proof.rule)
    for played in evidence.proof.played:
        scenario = played.scenario
        text = scenario.message or next(iter(scenario.after.values()), b"").decode(errors="replace")
        checker = evidence.proof.rule.checker
        first, *rest = (
            [shorten(masked(some(scenario.after)), 100)] if checker in ABOUT_PATHS else _example_lines(text, checker)
        )
        word = _WORDS.get(played.verdict, ("misses" if scenario.kind == "bad" else "wrongly refuses", "red"))
        yield line("  ", word, f" {first}")
        yield from (line(" " * len(word[0]), (" | ", "dim"), one) for one in rest)
    if today := evidence.today:
        files = len({finding.path for finding in today.findings})
        found = f"{count(len(today.findings), 'finding')} in {count(files, 'file')}, which would not block"
        yield line(f"  today: {found if files else 'no finding'}")
        yield from ("  " + one for one in finding_lines(list(islice(today.findings, most)), most))
        yield from [line(("  not evaluated", "yellow"), f": {today.error}")] if today.error else ()
    if history := evidence.history:
        yield line(f"  would have blocked {history.blocked:,} of the last {count(evidence.changes, 'change')}")
        for example in history.examples[:most]:
            is_in_a_file = evidence.proof.rule.kind.reads != "messages"
            place = ":".join(str(part) for part in (example.path, example.line) if part and is_in_a_file)
            yield line((f"    {example.commit[:10]} {shorten(example.subject, 60)}  {place}", "dim"))


def tried_lines(result: Tried) -> Iterator[str]:
    yield from evidence_lines(result.evidence, 10)
    yield from problem_lines(result.problems)
    yield line("nothing was written")


def suggestion_lines(suggestion: Suggestion) -> Iterator[str]:
    yield rule_heading(suggestion.rule)
    yield from evidence_lines(suggestion.evidence, 1)
    if suggestion.source == "model":
        yield line(("  proposed by the model; read it with care", "yellow"))


def suggested_lines(result: Suggested) -> Iterator[str]:
    for suggestion in result.suggestions:
        yield from (*suggestion_lines(suggestion), "")
    for one in result.withheld:
        yield line(
            f"withheld one for {one.rule.id}, as {one.doubt}; see it with: flightrules standards suggest {one.rule.id}"
        )
    yield from problem_lines([*result.problems, *(result.written.problems if result.written else ())])
    yield line(f"{count(len(result.suggestions), 'suggestion')} for {count(result.considered, 'rule')} with no checker")
    if result.written:
        yield line(f"wrote {some(result.written.files, 3)}")
        yield from next_lines(result.written.next_steps)
    elif result.suggestions:
        yield from next_lines(["take them all with --write, or one by one with: flightrules standards review"])
    elif result.considered:
        yield from next_lines(["write one: flightrules standards set ID --pattern PATTERN --bad TEXT --good TEXT"])
