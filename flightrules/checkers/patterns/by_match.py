"""`compare: match`: a finding for each match, which is told by its text and not by its line."""

from collections.abc import Iterable, Iterator

from flightrules.checkers.patterns.search import Window, compiled, spans_lines
from flightrules.model.findings import Finding, line_mark


def each_match(
    pattern: str, window: Window, path: str, message: str, stretches: Iterable[range] | None = None
) -> Iterator[Finding]:
    """`stretches` are the only parts of the window to search, in order."""
    text, number, column, counted = window.text, window.first_line, 1, 0
    for start, end, compared in _matches(pattern, window, stretches):
        number, column = _after(text[counted:start], number, column)
        last, end_column = _after(text[start:end].removesuffix(b"\n"), number, column)
        counted = start
        # The text is not put in the message, since it may be a secret that only its line shows to be one.
        yield Finding(
            path,
            number,
            message,
            exact=line_mark(compared.translate(None, b"\r\n")),
            last_line=last if last > number else 0,
            column=column,
            end_column=end_column,
            is_import=True,
        )


def _matches(pattern: str, window: Window, stretches: Iterable[range] | None) -> Iterator[tuple[int, int, bytes]]:
    """Where each starts and ends, and the text to compare: its first named group's, or else all of it."""
    by_line, text = not spans_lines(pattern), window.text
    regex = compiled(pattern, by_line)
    if stretches is None:
        # Windows overlap for a match that may span lines, so a window's own edges are not taken for the file's.
        stretches = [range(1 if not by_line and window.first_line > 1 else 0, len(text))]
    for stretch in stretches:
        position = stretch.start
        while position < stretch.stop and (match := regex.search(text, position, stretch.stop)):
            start, end = match.span()
            is_past_the_end = start == stretch.stop and (start < len(text) or text.endswith(b"\n"))
            if is_past_the_end or (end == len(text) and not (by_line or window.is_last)):
                break
            named = (match[group] for group in sorted(regex.groupindex.values()))
            yield start, end, next(filter(None, named), match[0])
            position = end if end > start else text.find(b"\n", start) + 1 or len(text)


def _after(text: bytes, number: int, column: int) -> tuple[int, int]:
    """The line and column just past a text that starts at these."""
    _, line_break, last = text.rpartition(b"\n")
    return number + text.count(b"\n"), (1 if line_break else column) + len(last.decode(errors="replace"))
