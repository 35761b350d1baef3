"""Sending each rule to its checker. A checker of files is run on both sides, so that only new findings count."""

import importlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from heapq import merge
from typing import Any

from flightrules.checkers.side import Found, Side
from flightrules.checkers.subject import Subject
from flightrules.checkers.unread import add_doubts, add_unread
from flightrules.checkers.whole_file import with_old_findings
from flightrules.model.checkers import ARGUMENTS
from flightrules.model.extents import admits
from flightrules.model.findings import (
    MAX_FINDINGS,
    TOO_MANY,
    ByFile,
    Finding,
    Findings,
    Outcome,
    PackedFindings,
    by_place,
    described,
    rule_of,
)
from flightrules.model.records import Rule

# Built-in checkers read the change before any of its code has had a chance to run.
_ORDER = ("built-in", "gate", "model", "person", "nobody")
_NOTHING = Outcome()


def evaluate(rules: Iterable[Rule], subject: Subject, *, probe_base: bool = False) -> dict[str, Outcome]:
    """An outcome for every rule. With `probe_base`, a command that fails is also tried without the change."""
    by_checker = defaultdict(list)
    for rule in rules:
        by_checker[rule.checker].append(rule)
    groups: dict[str, dict[str, list[Rule]]] = {by: defaultdict(list) for by in _ORDER}
    for first, *others in by_checker.values():
        groups[first.kind.by][first.gate or first.kind.module] += [first, *others]
    groups["gate"] = _by_run(groups["gate"], subject)
    run = partial(_run_group, subject=subject, probe_base=probe_base)
    outcomes: dict[str, Outcome] = {}
    for by, named in groups.items():
        for answers in subject.runner.each("gate", run, named).values() if by == "gate" else map(run, named.values()):
            outcomes |= answers
    return outcomes


def checker_module(name: str) -> Any:
    return importlib.import_module(f"flightrules.checkers.{name}")


def _by_run(by_gate: Mapping[str, list[Rule]], subject: Subject) -> dict[str, list[Rule]]:
    """An exit status does not say which file failed, so a rule for new files cannot share one."""
    runs = defaultdict(list)
    for name, rules in by_gate.items():
        for rule in rules:
            is_alone = rule.picks_files and not subject.pack.gates[name].gives_findings
            runs[f"{name} for {rule.id}" if is_alone else name].append(rule)
    return runs


def _run_group(rules: Sequence[Rule], subject: Subject, probe_base: bool) -> dict[str, Outcome]:
    started, kind = time.monotonic(), rules[0].kind
    module = checker_module(kind.module)
    probe_base = probe_base and kind.by in ("gate", "model")
    if kind.reads == "files":
        outcomes = _check_files(module, rules, subject, probe_base)
        if kind.by == "gate":
            outcomes = module.look_again(
                rules, subject, outcomes, partial(_check_files, module, rules, probe_base=True)
            )
    else:
        outcomes = module.check(rules, subject)
        failing = [name for name, outcome in outcomes.items() if outcome.error]
        if probe_base and failing and module.fails_without_a_change(rules, subject):
            outcomes |= {name: outcomes[name]._replace(broken_at_base=True) for name in failing}
    for name, asking in _further_checks(rules).items():
        outcomes |= {
            key: _joined(outcomes[key], more) for key, more in checker_module(name).check(asking, subject).items()
        }
    # Rules that share a command each take all of its time.
    seconds = (time.monotonic() - started) / (len(rules) if kind.by == "built-in" else 1)
    quiet = Outcome(seconds=seconds)
    return {
        name: quiet if outcome is _NOTHING else outcome._replace(seconds=outcome.seconds or seconds)
        for name, outcome in outcomes.items()
    }


def _further_checks(rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    asking: dict[str, dict[str, Rule]] = defaultdict(dict)
    for rule in rules:
        for key, _ in rule.arguments:
            if module := ARGUMENTS[key].module:
                asking[module][rule.id] = rule
    return {module: list(by_id.values()) for module, by_id in asking.items()}


def _joined(outcome: Outcome, more: Outcome) -> Outcome:
    findings = outcome.findings
    if more.findings:
        findings = PackedFindings(merge(findings, more.findings, key=by_place))
    failure, error = outcome.failure or more.failure, outcome.error or more.error
    skipped = tuple(dict.fromkeys([*outcome.skipped, *more.skipped]))
    return outcome._replace(findings=findings, failure=failure, error=error, skipped=skipped)


def _check_files(module: Any, rules: Sequence[Rule], subject: Subject, probe_base: bool) -> dict[str, Outcome]:
    by_id, scopes = {rule.id: rule for rule in rules}, {rule.scope for rule in rules}
    after = Side(subject, subject.examined(scopes))
    present = _find(module, by_id, after)
    is_broken = not present.verdict.held
    if is_broken and not probe_base:
        return dict.fromkeys(by_id, present.verdict)
    before = earlier = None
    if is_broken or ((present.findings or present.wants_before) and not subject.audit):
        olds = subject.change.olds(subject.edited.select(scopes))
        # A tool that follows imports may have come upon a file that the change leaves alone.
        if untouched := present.findings.keys() - subject.change.edits.keys():
            olds = dict(sorted({**olds, **subject.change.before.find(untouched)}.items()))
        before = Side(subject, olds or (after.entries if is_broken else {}), is_before=True)
        earlier = _find(module, by_id, before)
    if earlier and is_broken:
        verdict, at_base = present.verdict, earlier.verdict
        also_at_base = bool(at_base.error or (verdict.failure and at_base.failure))
        return dict.fromkeys(by_id, verdict._replace(broken_at_base=also_at_base, output_at_base=at_base.output))
    too_many = _drop_too_many(present.findings)
    new = _new(after, present, before, earlier) if before and earlier and earlier.findings else present.findings
    # Only now, since code that stayed in an old file must not excuse its copy in a new one.
    if narrowed := {rule.id: rule for rule in rules if rule.picks_files}:
        present.findings, new = (_in_picked(listed, narrowed, subject) for listed in (present.findings, new))
    notes: dict[str, str] = {}
    if strict := {rule.id for rule in rules if rule.argument("whole-file")}:
        new, notes = with_old_findings(strict, subject, present.findings, new)
    outcomes = dict.fromkeys(by_id, _NOTHING) | _outcomes(by_id, after, present, new)
    outcomes |= dict.fromkeys(by_id.keys() & map(rule_of, too_many), Outcome(error=TOO_MANY))
    if doubt := present.doubt and present.doubt(earlier, new):
        outcomes = {name: _with(outcome, doubt) for name, outcome in outcomes.items()}
    if rules[0].kind.by == "built-in":
        add_unread(outcomes, rules, after, before)
        add_doubts(outcomes, present.findings, new)
    for name, note in notes.items():
        outcomes[name] = outcomes[name]._replace(notes=(*outcomes[name].notes, note))
    return outcomes


def _in_picked(findings: ByFile, narrowed: Mapping[str, Rule], subject: Subject) -> ByFile:
    def counts(rule: Rule | None, path: str) -> bool:
        # What a gate says of no file is shown at its declaration.
        is_placeless = bool(rule and rule.gate) and path == subject.pack.path("pack.toml")
        return rule is None or is_placeless or subject.is_picked(rule, path)

    kept = {
        path: {key: listed for key, listed in by_rule.items() if counts(narrowed.get(rule_of(key)), path)}
        for path, by_rule in findings.items()
    }
    return {path: by_rule for path, by_rule in kept.items() if by_rule}


def _with(outcome: Outcome, doubt: Outcome) -> Outcome:
    return outcome._replace(error=doubt.error or outcome.error, output=doubt.output, notes=doubt.notes)


def _find(module: Any, rules: Mapping[str, Rule], side: Side) -> Found:
    """The checker's answer, without the findings that are exempt."""
    found: Found = module.find(list(rules.values()), side)
    if found.run:  # A gate has sorted its findings out by rule already.
        found.findings = {path: by_rule for path, by_rule in sorted(found.findings.items()) if by_rule}
        return found
    linked = side.subject.linked
    aliases = linked.real_before if side.is_before else linked.real_after
    findings = dict(found.findings)
    for path in {*side.subject.exemptions.may_spare(findings), *(aliases.keys() & findings.keys())}:
        findings[path] = {
            name: listed
            for name, listed in findings[path].items()
            if rule_of(name) not in rules or side.judges(rules[rule_of(name)], path)
        }
    found.findings = {path: findings[path] for path in sorted(findings) if findings[path]}
    return found


def _drop_too_many(findings: ByFile) -> set[str]:
    totals: Counter[str] = Counter()
    for by_rule in findings.values():
        for name, listed in by_rule.items():
            totals[name] += len(listed)
    if too_many := {name for name, total in totals.items() if total > MAX_FINDINGS}:
        for path, by_rule in findings.items():
            findings[path] = {name: listed for name, listed in by_rule.items() if name not in too_many}
    return too_many


def _new(after: Side, present: Found, before: Side, earlier: Found) -> ByFile:
    from flightrules.policy.novelty import Comparing, Version, new_findings
    from flightrules.policy.novelty.tokens import MARGIN

    now = Version(present.findings, partial(after.lines, margin=MARGIN, tree=present.tree))
    then = Version(earlier.findings, partial(before.lines, margin=MARGIN, tree=earlier.tree))
    worse: set[Finding] = set()

    def on_pair(finding: Finding, was: Finding) -> None:
        if not admits(was.exact, finding.exact):
            worse.add(finding)

    new = new_findings(Comparing(now, then, after.subject.change.edits, after.subject.origin, on_pair))
    if not worse:
        return new
    for path in {finding.path for finding in worse}:
        new[path] = dict(new.get(path, {}))
        for name, listed in present.findings[path].items():
            if fresh := dict.fromkeys([*new[path].get(name, ()), *filter(worse.__contains__, listed)]):
                new[path][name] = list(fresh)
    return dict(sorted(new.items()))


def _outcomes(rules: Mapping[str, Rule], after: Side, present: Found, new: ByFile) -> dict[str, Outcome]:
    """Each rule's new findings with their lines of code, and its old ones."""
    findings: dict[str, PackedFindings] = defaultdict(PackedFindings)
    old: dict[str, dict[str, Findings]] = defaultdict(dict)
    for path, by_rule in present.findings.items() if new is not present.findings else ():
        for name in by_rule.keys() - new.get(path, {}).keys():
            old[name][path] = by_rule[name]
    for path, lines in zip(
        new, after.lines({path: present.findings[path] for path in new}, tree=present.tree), strict=True
    ):
        for name in new[path].keys() & rules.keys():
            fresh, every = new[path][name], present.findings[path][name]
            describe = partial(described, lines=lines, exact=rules[name].waivable)
            findings[name].extend(describe(sorted(fresh, key=by_place)))
            if len(fresh) < len(every):
                # A waiver counts the old findings that are like its own.
                old[name][path] = PackedFindings(describe(_without(every, fresh)))
    names = (findings.keys() | old.keys()) & rules.keys()
    return {name: Outcome(findings.get(name, ()), old.get(name, {})) for name in names}


def _without(findings: Findings, others: Findings) -> Iterable[Finding]:
    return (Counter(findings) - Counter(others)).elements()
