"""The `standards set` command that gives a rule some fields and examples, as one line for a shell."""

import shlex
from collections.abc import Iterator, Sequence

from flightrules.authoring.candidates import Fields


def set_command(
    name: str, fields: Fields, bad: Sequence[str] = (), good: Sequence[str] = (), options: Sequence[str] = ()
) -> str:
    examples = [word for kind, texts in (("--bad", bad), ("--good", good)) for text in texts for word in (kind, text)]
    return " ".join(map(_quoted, ["flightrules", "standards", "set", name, *_options(fields), *examples, *options]))


def _options(fields: Fields) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, bool):
            yield f"--{key}" if value else f"--no-{key}"
            continue
        for item in [value] if isinstance(value, str | int) else value or [""]:
            yield from (f"--{key}", str(item))


def _quoted(word: str) -> str:
    if "\n" not in word and "\t" not in word:
        return shlex.quote(word)
    # A message cannot hold a line break, and not every shell has $'...'.
    escaped = word.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")
    return f'"$(printf %b {shlex.quote(escaped)})"'
