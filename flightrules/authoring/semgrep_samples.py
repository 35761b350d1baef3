"""Code to try on semgrep, which has no checks but the project's: their own patterns, with the holes filled in."""

import re
from collections.abc import Iterator

from flightrules.authoring.project import Project, listed
from flightrules.authoring.samples import Samples
from flightrules.model.presets import PRESETS
from flightrules.model.scope import Scope
from flightrules.model.tree import is_within

_LANGUAGES = {
    "python": ("py", "{}\n"),
    "javascript": ("js", "{}\n"),
    "typescript": ("ts", "{}\n"),
    "ruby": ("rb", "{}\n"),
    "go": ("go", "package example\n\nfunc example() {{\n\t{}\n}}\n"),
    "java": ("java", "class Example {{\n  void example() {{\n    {};\n  }}\n}}\n"),
    "rust": ("rs", "fn example() {{\n    {};\n}}\n"),
}
_MOST = 3


def semgrep_samples(project: Project, folder: str) -> Samples | None:
    if not (found := list(_patterns(project, folder))):
        return None
    language = found[0][0]
    ending, frame = _LANGUAGES[language]
    bad = [(code, frame.format(text)) for other, code, text in found if other == language]
    return Samples(language, (ending,), (frame.format("example()"),), tuple(bad[:_MOST]))


def _patterns(project: Project, folder: str) -> Iterator[tuple[str, str, str]]:
    """The language, the ID and a likely match of each rule that has a pattern of one line."""
    configuration = Scope(PRESETS["semgrep"].configuration)
    for path in project.paths:
        if not (
            path.endswith("ml") and is_within(path, folder) and configuration.matches(path.removeprefix(f"{folder}/"))
        ):
            continue
        for rule in (rule for rule in listed(project.table(path).get("rules")) if isinstance(rule, dict)):
            language = next((name for name in _LANGUAGES if name in listed(rule.get("languages"))), None)
            clauses = [rule, *listed(rule.get("pattern-either")), *listed(rule.get("patterns"))]
            pattern = next((one["pattern"] for one in clauses if isinstance(one, dict) and "pattern" in one), None)
            if language and isinstance(pattern, str) and re.fullmatch(r"[\w.-]+", code := str(rule.get("id"))):
                text = re.sub(r"\$(?:\.\.\.)?[A-Z_][A-Z0-9_]*|\.\.\.", "value", pattern.strip().rstrip(";"))
                if text.isprintable() and "```" not in text:
                    yield language, code, text
