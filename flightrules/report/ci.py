"""The formats that CI services read: GitHub annotations and step summary, SARIF, and GitLab Code Quality."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from urllib.parse import quote

from flightrules.model.problem import Json
from flightrules.model.text import printable, shorten
from flightrules.report.annotations import Annotation, annotations
from flightrules.report.check import decided_by, headline, is_worth_a_word, next_steps, tally
from flightrules.report.results import CheckResult

MAX_SARIF_RESULTS = 25_000
_MOST_ANNOTATIONS = 50
_MOST_SUMMARY_ROWS = 100
_MOST_SUMMARY_FINDINGS = 10


def _readable(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def _command_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _command_property(text: str) -> str:
    return _command_data(_readable(text)).replace(":", "%3A").replace(",", "%2C")


def github_annotations(result: CheckResult) -> Iterator[str]:
    """GitHub shows only ten of each level, which is why there is a step summary too."""
    for found in annotations(result)[:_MOST_ANNOTATIONS]:
        command = "notice" if found.level == "note" else found.level
        place = f"file={_command_property(found.path)},line={found.line}{_github_range(found)}"
        yield f"::{command} {place},title={_command_property(found.rule)}::{_command_data(_readable(found.message))}"


def _github_range(found: Annotation) -> str:
    """GitHub takes columns only for one line, and counts the last one in."""
    if not found.end:
        return ""
    line, column = found.end
    return f",endLine={line}" if line > found.line else f",col={found.column},endColumn={column - 1}"


def _markdown(text: str) -> str:
    """Text that stays text: no markup, no HTML, no link and no mention."""
    return re.sub(r"[!-+/:-@\[-`{-~]|(?<=www)\.", lambda found: f"&#{ord(found[0])};", printable(shorten(text, 300)))


def github_summary(result: CheckResult) -> str:
    """Markdown, kept well under GitHub's limit of 1 MiB a step."""
    lines = [f"## flightrules: {'ok' if result.ok else 'refused'}", ""]
    lines += [f"Against {_markdown(str(result.base))}: {tally(result)}.", ""]
    floor = result.floor_problems
    lines += [f"- **{problem.severity}** {_markdown(str(problem))}" for problem in floor[:_MOST_SUMMARY_ROWS]]
    noted = list(filter(is_worth_a_word, (*result.rules, *result.gates)))
    for found in sorted(noted, key=lambda found: not found.blocking)[:_MOST_SUMMARY_ROWS]:
        details = [found.reason] * bool(found.reason)
        details += [f"{f.place}: {f.text or f.message}" for f in islice(found.outcome.findings, _MOST_SUMMARY_FINDINGS)]
        details += [
            f"and {hidden:,} more" for hidden in [len(found.outcome.findings) - _MOST_SUMMARY_FINDINGS] if hidden > 0
        ]
        if found.enforced_from:
            details.append(f"enforced from {found.enforced_from}")
        details += [*map(decided_by, found.decisions), *found.notes[:_MOST_SUMMARY_FINDINGS]]
        details += [f"{label}: {command}" for label, command in next_steps(found, result) if found.blocking]
        lines.append(f"- **{headline(found)}** {_markdown(found.rule.id)}: {_markdown(found.rule.statement)}")
        lines += [f"  - {_markdown(detail)}" for detail in details]
    if result.changes:
        lines += ["", "### Policy changes", ""]
    for change in sorted(result.changes, key=lambda change: not change.weakening)[:_MOST_SUMMARY_ROWS]:
        what = "; ".join(map(str, change.fields)) or change.note
        lines.append(
            f"- {'**weakening** ' * change.weakening}{change.action} {change.kind} {_markdown(f'{change.id} {what}')}"
        )
    if max(len(floor), len(noted), len(result.changes)) > _MOST_SUMMARY_ROWS:
        lines += ["", f"Each list stops at {_MOST_SUMMARY_ROWS} entries. The job's log has more."]
    return "\n".join(lines) + "\n"


def sarif(result: CheckResult) -> Json:
    """SARIF 2.1.0, within the limits of GitHub code scanning."""
    found = annotations(result)
    statements = {annotation.rule: _readable(annotation.statement) for annotation in found}
    rules = [
        {
            "id": name,
            "shortDescription": {"text": shorten(statement, 1024)},
            "fullDescription": {"text": shorten(statement, 1024)},
            "help": {"text": statement},
        }
        for name, statement in sorted(statements.items())
    ]
    results = [
        {
            "ruleId": annotation.rule,
            "level": annotation.level,
            # In a SARIF message, `[text](target)` is a link.
            "message": {"text": _readable(annotation.message).replace("](", "\\](")},
            "partialFingerprints": {"flightrules/v1": annotation.fingerprint},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(annotation.path, errors="surrogateescape")},
                        "region": _sarif_region(annotation),
                    }
                }
            ],
        }
        for annotation in found[:MAX_SARIF_RESULTS]
    ]
    invocation: Json = {"executionSuccessful": True}
    if len(found) > MAX_SARIF_RESULTS:
        note = f"Only the first {MAX_SARIF_RESULTS:,} of {len(found):,} results are listed."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": note}}]
    driver = {"name": "flightrules", "version": version("flightrules"), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_region(found: Annotation) -> Json:
    ends = {"startColumn": found.column, "endLine": found.end[0], "endColumn": found.end[1]} if found.end else {}
    return {"startLine": found.line} | ends


def gitlab_code_quality(result: CheckResult) -> list[Json]:
    severities = {"error": "blocker", "warning": "minor", "note": "info"}
    return [
        {
            "description": printable(annotation.message.replace("\n", " ")),
            "check_name": annotation.rule,
            "fingerprint": annotation.fingerprint,
            "severity": severities[annotation.level],
            "location": {"path": printable(annotation.path), "lines": {"begin": annotation.line}},
        }
        for annotation in annotations(result)
    ]
