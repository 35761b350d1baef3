"""`standards list`, `show` and `coverage`, as text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from flightrules.insight.coverage import Coverage, Covered, Effect
from flightrules.insight.reading import Listing, Shown
from flightrules.model.pack import Pack
from flightrules.model.records import Rule
from flightrules.model.text import count, shorten, some
from flightrules.policy.diff import show
from flightrules.report.text import line, more, next_lines, problem_lines

_MOST_COMMANDS = 5
_LONGEST_WHOLE_EXAMPLE = 20
_FIRST_LINES = 5
_MEANINGS: dict[Effect, str] = {
    "blocking": "a program checks them, and can refuse a change",
    "advisory": "a program checks them, and only advises",
    "judged": "a model or a person decides",
    "draft": "they have a checker, and are not yet in force",
    "guidance": "nothing checks them",
}


def listing_lines(listing: Listing) -> Iterator[str]:
    yield from _rows(listing.pack, listing.rules, listing.at)
    yield from problem_lines(listing.problems)
    yield line((f"{len(listing.rules):,} of {count(len(listing.pack.rules), 'rule')}", "dim"))


def _rows(pack: Pack, rules: Sequence[Rule], at: str) -> Iterator[str]:
    rows = [(rule.id, f"{pack.status(rule, at)} {rule.level.upper()}", rule.checker or "none") for rule in rules]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    for rule, row in zip(rules, rows, strict=True):
        name, force, checker = map(str.ljust, row, widths)
        yield line((name, "bold"), (force, "red" if pack.blocks(rule, at) else "dim"), checker, rule.statement)


def shown_lines(shown: Shown) -> Iterator[str]:
    rule = shown.pack.rules.get(shown.id)
    yield from _rule_heading(shown.pack, rule, shown.at) if rule else _rfc_heading(shown.pack, shown.id)
    if rule and rule.pattern_text:
        yield from ("", *_quoted(rule.pattern_text))
    if shown.body.strip():
        yield from ("", *_body_lines(shown))
    if rules := shown.rules:
        yield from ("", *_rows(shown.pack, rules, shown.at))
    yield from problem_lines(shown.problems)


def _body_lines(shown: Shown) -> Iterator[str]:
    """A long example is given by its start and a count."""
    lines, done = shown.body.rstrip().split("\n"), 0
    for block in (block for example in shown.examples for block in (example, *example.further)):
        start, length = block.line - shown.body_line + 1, block.text.count("\n")
        kept = length if length <= _LONGEST_WHOLE_EXAMPLE else _FIRST_LINES
        yield from map(_quoted_line, lines[done:start])
        yield from (_quoted_line(shorten(one)) for one in lines[start : start + kept])
        yield from more(length - kept, "lines", "  ")
        done = start + length
    yield from map(_quoted_line, lines[done:])


def _quoted(text: str) -> Iterator[str]:
    return map(_quoted_line, text.rstrip().split("\n"))


def _quoted_line(text: str) -> str:
    """Set apart, so that nothing in it can pass for a line of ours."""
    return line(("  | ", "dim"), text.expandtabs(4))


def _facts(facts: dict[str, object]) -> Iterator[str]:
    return (line((f"  {key}: ", "dim"), show(value)) for key, value in facts.items() if value not in (None, ()))


def _rule_heading(pack: Pack, rule: Rule, at: str) -> Iterator[str]:
    force = f"{pack.status(rule, at)} {rule.level.upper()}"
    style = "red" if pack.blocks(rule, at) else "dim"
    yield line((rule.id, "bold"), f" r{rule.revision} ", (force, style), f"  {rule.statement}")
    rfc = pack.rfcs[rule.rfc]
    yield from _facts(
        {
            "enforced from": pack.enforced_from(rule, at),
            "rfc": f"{rfc.id} {rfc.title} (owner {rfc.owner})",
            "checker": rule.checker or "none",
            "runs": pack.gates[rule.gate].summary if rule.gate else None,
            **{key: value for key, value in rule.arguments if key != "pattern-digest"},
            "when-paths": rule.when_paths or "everywhere",
            "stages": rule.stages,
            "task-classes": rule.task_classes,
            "domains": rule.domains,
            "waivable": rule.waivable,
            "file": pack.sources[rule.id].path,
        }
    )


def _rfc_heading(pack: Pack, name: str) -> Iterator[str]:
    rfc = pack.rfcs[name]
    yield line((rfc.id, "bold"), " ", (rfc.status, "dim"), f"  {rfc.title}")
    facts = {"effective-at": rfc.effective_at, "supersedes": rfc.supersedes, "file": pack.sources[name].path}
    yield from _facts({"owner": rfc.owner, **facts})


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    yield line("pack ", (coverage.pack.name, "bold"), f" has {count(len(coverage.rules), 'live rule')}")
    for effect, number in coverage.counts.items():
        yield line(f"{number:>7,} {effect:<10}", (_MEANINGS[effect], "dim"))
    by_reason: dict[str, list[Covered]] = defaultdict(list)
    for one in coverage.rules:
        if one.step:
            by_reason[one.step.why].append(one)
    for why, group in by_reason.items():
        yield from ("", line((some([one.rule.id for one in group]), "bold"), f": {why}"))
        steps = list(dict.fromkeys(one.step.words for one in group if one.step and one.step.words))
        if len(steps) > 1 and steps[0][:2] == ("standards", "suggest"):
            steps = [steps[0][:2]]
        yield from (f"  {text}" for text in next_lines(filter(None, map(coverage.command, steps[:_MOST_COMMANDS]))))
        yield from more(len(steps) - _MOST_COMMANDS, "commands", "  ")
        if (step := group[0].step) and step.otherwise:
            words = ["ID" if word == group[0].rule.id and len(group) > 1 else word for word in step.otherwise]
            yield line(("  where that proposes nothing: ", "cyan"), coverage.command(words) or "")
