"""Checkers for "every component has a test". The repository's own files say where the test goes."""

import re
from collections import Counter
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.bans import plain_clauses
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import Place, scope_of, without

_WHAT = (
    r"(?:an? )?(?:corresponding |matching |colocated )?(?:unit |storybook )?(?P<what>tests?|story|stories)(?: files?)?"
)
_OWNER = r"(?P<owner>component|service|controller|handler)s?"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:always )?(?:write|add|create|include) {_WHAT} (?:for (?:every|each|all|new)|when (?:creating|adding) an?)"
        rf"(?: new)? {_OWNER}(?: and \w+s)?",
        rf"(?:every|each|all|new)(?: new)? {_OWNER} (?:must |should )?(?:has|have|needs?|requires?|includes?) {_WHAT}",
    )
]
_TEMPLATES = {
    "test": (
        "{dir}/{stem}.test.%s",
        "{dir}/{stem}.spec.%s",
        "{dir}/__tests__/{stem}.test.%s",
        "{dir}/__tests__/{stem}.spec.%s",
        "{dir}/{stem}_test.%s",
    ),
    "stor": ("{dir}/{stem}.stories.%s",),
}
"""By the first letters of what is asked for."""

_COMPONENT_ENDINGS, _OTHER_ENDINGS = ("tsx", "jsx"), ("ts", "js", "go")
_NOT_OWNERS = ("*.stories.*", "**/index.*")
_FEWEST_PAIRS = 2


def companion_candidates(context: Context) -> Iterator[Candidate]:
    for clause, places in plain_clauses(context.statement):
        if found := next(filter(None, (form.fullmatch(clause) for form in _FORMS)), None):
            owner = found["owner"].lower()
            scope = scope_of([*places, Place("role", (f"{owner}s",))], context.layout, context.scope)
            endings = _COMPONENT_ENDINGS if owner == "component" else _OTHER_ENDINGS
            if scope and (candidate := _candidate(scope, endings, _TEMPLATES[found["what"].lower()[:4]], context)):
                yield candidate._replace(why=context.quoting(clause))


def _filled(template: str, path: str) -> str:
    folder, _, name = path.rpartition("/")
    return template.format(dir=folder, stem=name.rpartition(".")[0])


def _candidate(scope: Entries, endings: Entries, templates: Entries, context: Context) -> Candidate | None:
    layout = context.layout
    pairs = Counter(
        (template % ending, ending)
        for path in layout.select(scope)
        if (ending := path.rpartition(".")[2]) in endings
        for template in templates
        if _filled(template % ending, path) in layout.files
    )
    if not pairs:
        return None
    (template, ending), count = pairs.most_common(1)[0]
    # Where two customs are common, either would do, and the checker can ask for only one.
    if count < max(_FEWEST_PAIRS, pairs.total() * 0.9) or not (owners := layout.narrowed(scope, [f"*.{ending}"])):
        return None
    owners = without(owners, [entry for entry in _NOT_OWNERS if layout.select((entry,))])
    if not (files := layout.select(owners)):
        return None
    path = f"{files[0].rpartition('/')[0]}/example.{ending}"
    fields = context.scoped({"checker": "require-companion", "pattern": template}, owners)
    return Candidate(fields, [Example({path: "\n"})], [Example({path: "\n", _filled(template, path): "\n"})])
