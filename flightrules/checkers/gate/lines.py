"""Reading findings that are printed one to a line."""

import io
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from flightrules.checkers.gate.reading import Reading
from flightrules.checkers.process import Finished

_LOCATION = re.compile(r":(\d{1,9})(?::\d+)?(?::| - |(?= )|$)|\((\d{1,9}),\d+\):|:cell \d+:\d+:\d+:")
_LEAD = re.compile(r"\s*(?:(?:-->|┌─) )?")
_SEVERITY = re.compile(r"\s*(?:\[(?:error|warning)\]|(?:error|warning|note|information)(?::|(?= [A-Z]+\d+)))\s*")
_LEADING_CODE = re.compile(
    r"\s*(?:\[([^\]\s]+)\]|([A-Z]+\d+)\b|([a-z]+(?:-[a-z]+)+):|(?:error|warning|note|help)\[([^\]\s]+)\]):?\s*"
)
_CODE_AFTER_SEVERITY = re.compile(r"([A-Z]+\d+)(?::|/\S+)\s*")
_TRAILING_CODE = re.compile(r"(?:^|\s)(?:\[([\w./@:-]+)\]|\(([a-zA-Z][\w./@-]+)\))$")
_BINARY_MATCH = re.compile(r"Binary file (.+) matches|grep: (.+): binary file matches")
_LOOKS_LIKE_A_PATH = re.compile(r"\S*(/|\.[A-Za-z])\S*")
_PYTHON_WARNING = re.compile(r" \w*Warning: ")
_QUOTES_CODE = re.compile(r"\s*\d*\s*[|│]|\+ ")
_WORD = re.compile(r"""[^\s:,;'"`()\[\]]+""")
_MOST_WRAPPED_LINES = 8
_MOST_UNREAD = 10_000


def read_lines_output(finished: Finished, reading: Reading) -> None:
    for stream in (finished.stdout, finished.stderr):
        read_each(io.StringIO(stream, newline="\n"), reading)


def read_each(lines: Iterable[str], reading: Reading) -> None:
    source = lru_cache(maxsize=1)(partial(_source_lines, reading.root))
    previous, may_wrap = "", 0
    for line in (line.rstrip("\r\n") for line in lines):
        known = len(reading.findings)
        if (text := _read_finding(line, previous, reading, source)) is not None:
            lacks_code = len(reading.findings) > known and not reading.findings[-1].code
            may_wrap = _MOST_WRAPPED_LINES if lacks_code and _SEVERITY.match(text) else 0
        elif (
            may_wrap
            and (code := _trailing_code(line, in_parentheses=True))
            and not _quotes_source(line, reading, source)
        ):
            reading.findings[-1], may_wrap = reading.findings[-1]._replace(code=code), 0
        else:
            may_wrap = max(may_wrap - 1, 0)
            _note_if_unread(line, reading)
        previous = line
    # A file's name by itself is a heading, where findings in that file were read.
    for path in {finding.path for finding in reading.findings} if reading.unread else ():
        reading.unread.pop(path, None)


def _source_lines(root: str, path: str) -> list[str]:
    with open(f"{root}/{path}", errors="surrogateescape", newline="\n") as file:
        return [line.strip() for line in file]


def _is_line_of(lines: list[str], number: int | None, text: str) -> bool:
    return bool(number and text.strip() in lines[number - 1 : number])


def _quotes_source(line: str, reading: Reading, source: Callable[[str], list[str]]) -> bool:
    last = reading.findings[-1]
    return _is_line_of(source(last.path), last.line, line)


def _read_finding(line: str, previous: str, reading: Reading, source: Callable[[str], list[str]]) -> str | None:
    """The text after the place, if the line gives one."""
    if binary := _BINARY_MATCH.fullmatch(line):
        reading.add(binary[1] or binary[2], None, "matches, and the tool takes it for binary", "")
        return ""
    if not (splits := list(_LOCATION.finditer(line[:5000]))[:20]):
        return None
    lead = _LEAD.match(line)
    # A file's name may itself hold `:1:` or start with a space, so the longest name that exists is the one meant.
    places = (
        (line[start : split.start()], split) for start in (0, lead.end() if lead else 0) for split in splits[::-1]
    )
    if (place := next((place for place in places if reading.holds(place[0])), None)) is None:
        place = line[: splits[0].start()], splits[0]
        is_chatter = not (_LOOKS_LIKE_A_PATH.fullmatch(place[0][:300]) and splits[0][0].endswith(":"))
        if is_chatter or _PYTHON_WARNING.match(line, splits[0].end()):
            return None
    printed, split = place
    number, text = int(split[1] or split[2] or 0), line[split.end() :] or previous
    message, code = _message_and_code(text)
    # A search prints the line itself, which a change could make to look like a note.
    is_note = code in ("", "annotation-unchecked") and text.startswith(" note: ") and reading.holds(printed)
    if not is_note or any(text.strip() in line for line in source(reading.path(printed))[number - 1 : number]):
        reading.add(printed, number, message, code)
    return text


def _message_and_code(text: str) -> tuple[str, str]:
    if severity := _SEVERITY.match(text):
        if leading := _CODE_AFTER_SEVERITY.match(text, severity.end()):
            return text[leading.end() :], leading[1]
    elif leading := _LEADING_CODE.match(text):
        return text[leading.end() :], next(filter(None, leading.groups()))
    return text, _trailing_code(text, in_parentheses=bool(severity))


def _trailing_code(text: str, *, in_parentheses: bool) -> str:
    found = _TRAILING_CODE.search(text.rstrip()[-200:])
    return (found[1] or (found[2] if in_parentheses else "")) if found else ""


def _note_if_unread(line: str, reading: Reading) -> None:
    if _QUOTES_CODE.match(line):
        return
    words = (word for whole in (line.strip(), *_WORD.findall(line[:2000])) for word in (whole, whole.rstrip(".")))
    if named := next((word for word in words if word and reading.holds(word)), None):
        path = reading.path(named)
        reading.unread[path if named == line.strip() else reading.text(line)] = path
        if len(reading.unread) > _MOST_UNREAD:
            raise ValueError(f"printed over {_MOST_UNREAD:,} lines that name a file and are no finding")
