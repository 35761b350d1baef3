"""`when-pattern`: the files in which a change adds or removes a line that matches."""

from flightrules.checkers.change_text import MAX_DIFFED_BYTES, changes_in_scope, exact_text
from flightrules.checkers.patterns.search import Window, matches, spans_lines
from flightrules.checkers.subject import Subject
from flightrules.model.content import Unsearchable, valid_utf8
from flightrules.model.findings import Outcome
from flightrules.model.hunks import Hunk
from flightrules.model.records import Rule
from flightrules.model.text import some, unix_lines
from flightrules.model.tree import Blob
from flightrules.policy.novelty.lexers import Lexer, lexer_for


def with_a_matching_line(rule: Rule, subject: Subject) -> tuple[set[str], Outcome]:
    """Those files, and an outcome that speaks of the ones that could not be read."""
    lfs, pattern = subject.runner.lfs, rule.argument("when-pattern")
    causes: dict[str, str] = {}
    not_fetched: set[str] = set()

    def read(stored: Blob) -> bytes | None:
        if (blob := lfs.content(stored, MAX_DIFFED_BYTES)) is None:
            not_fetched.add(stored.path)
            return None
        try:
            return exact_text(blob)
        except Unsearchable as cause:
            causes[blob.path] = str(cause)
            return None

    changes = changes_in_scope(rule, subject, 0, read)
    skipped = lfs.expected(subject.base, not_fetched) if not_fetched else set()
    causes |= {path: f"{path} is in Git LFS, and is not here; run `git lfs pull`" for path in not_fetched - skipped}
    paths = {
        change.path
        for change in changes
        if any(_changes_a_match(pattern, hunk, lexer_for(change.path)) for hunk in change.hunks)
    }
    return paths, Outcome(error=some(sorted(causes.values()), 3) or None, skipped=sorted(skipped))


def _changes_a_match(pattern: str, hunk: Hunk, lexer: Lexer) -> bool:
    """What a formatter does to the matching lines, or to the whole hunk, is no change."""

    def tokens(lines: list[bytes]) -> list[str]:
        return [text for _, _, text in lexer(enumerate(line.decode() for line in lines))]

    every, matching = [], []
    for sign in (b"-", b"+"):
        text = valid_utf8(unix_lines(b"".join(line[1:] + b"\n" for line in hunk.lines if line.startswith(sign))))
        lines, spans = text.split(b"\n"), matches(pattern, Window(text), by_line=not spans_lines(pattern))
        every.append(lines)
        matching.append(tokens([line for first, last in spans for line in lines[first - 1 : last]]))
    return matching[0] != matching[1] and tokens(every[0]) != tokens(every[1])
