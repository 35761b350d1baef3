"""Checkers for whole changes: their size, landed migrations, and changes that need another."""

import posixpath
import re
from collections.abc import Iterator

from flightrules.authoring.candidates import Candidate, Example
from flightrules.authoring.suggestions.context import Context
from flightrules.authoring.suggestions.file_rules import AT_MOST, LINES, code_scope, sized, spelled_out
from flightrules.authoring.suggestions.layout import Entries
from flightrules.authoring.suggestions.places import entries_for_tests, without
from flightrules.authoring.suggestions.statement import EXCEPTION, SPAN
from flightrules.model.scope import Scope

_CHANGE_SIZE = re.compile(
    rf"\b(?:prs?|pull requests?) (?:must |should )?(?:be |stay )?{AT_MOST}{LINES}"
    rf"|{AT_MOST}{LINES} (?:of (?:code )?changes|changed|per (?:pr|pull request))"
)
_EXCLUDING = re.compile(r"\(?excluding ((?:tests?|docs|generated|code|files|and|[ ,/]){1,14})\)?")
_GENERATED = ("*.pb.go", "*generated*", "*.gen.*", "**/mocks/**", "**/crds/**", "*.lock", "**/go.sum", "*-lock.*")
_FOR_AGENTS = (".agents", ".claude/rules", ".cursor/rules", ".github/instructions", "**/AGENTS.md", "**/CLAUDE.md")
_MIGRATIONS = re.compile(
    r"(?:never|not|don't) (?:edit|modify|change|alter)(?: or \w+)? (?:an? |any )?(?:(?:existing|old|applied|merged"
    r"|committed|landed|shipped|released|already[ -]\w+) (?:database )?migration|migrations?(?: files?)? (?:that|once"
    r"|after))|migrations are (?:immutable|append-only)"
)
_LIST = rf"(?:the )?{SPAN}(?:(?:,|,? or|,? and) {SPAN}){{0,8}}"
_COUNTERPART = re.compile(
    rf"(?:when|whenever|if|after) (?:you )?(?:chang|modify|edit|touch|updat)(?:e|ing)? (?:files in |anything in )?"
    rf"(?P<changed>{_LIST}), (?:you must |always )?(?:also )?update (?P<also>{_LIST})(?: too| as well| accordingly)?"
)
_CHANGELOG = re.compile(
    r"(?:always )?(?:update|add an entry to) (?:the )?changelog(?:\.md)?(?: (?:for|with|in) (?:every|each|all) "
    r"(?:change|pr|pull request)s?)?|(?:every|each|all) (?:change|pr|pull request)s? (?:must |should )?"
    r"(?:updates?|includes?|needs?|requires?|have|adds?) (?:the |an? )?changelog(?:\.md)?(?: entry)?"
)


def change_candidates(context: Context) -> Iterator[Candidate]:
    text = context.statement.text.lower().rstrip(".: ")
    if not EXCEPTION.search(_EXCLUDING.sub("", text)):
        for reader in (_change_size, _migrations, _counterpart, _changelog):
            for candidate in reader(text, context):
                yield candidate._replace(why=context.quoting(context.statement.text))


def _change_size(text: str, context: Context) -> Iterator[Candidate]:
    if not (found := _CHANGE_SIZE.search(text)) or re.search(r"\b(?:if|when|for)\b", text):
        return
    most, layout = int(found[1] or found[2]), context.layout
    fields = {"max-changed-lines": most}
    if files := re.search(r"\b([1-9]\d{0,2}) files\b", text):
        fields["max-changed-files"] = int(files[1])
    kinds = {"test": entries_for_tests(layout, context.scope), "docs": ("docs", "*.md"), "generated": _GENERATED}
    excluded = "".join(_EXCLUDING.findall(text))
    entries = [entry for word, some in kinds.items() if word in excluded for entry in some if layout.select((entry,))]
    # Or the rule would refuse the very commands that carry it to agents.
    packs = [posixpath.dirname(path) for path in layout.named("pack.toml") if "/" in path]
    yield from sized(fields, most, without(context.scope, [*entries, *_FOR_AGENTS, *packs]), context)


def _migrations(text: str, context: Context) -> Iterator[Candidate]:
    if not _MIGRATIONS.search(text) or re.search(r"by hand|manually|directly", text):
        return
    layout = context.layout
    named = [path for span in context.statement.spans if (path := layout.resolve(span, context.scope))]
    usual = [*layout.named("migrations"), *(path for path in layout.named("migrate") if path.endswith("db/migrate"))]
    folders = [path for path in named if path in layout.folders] or usual
    # Beside the migrations lie indexes and helpers, which do change. A migration's name has a number.
    globs = [glob for folder in folders[:20] if layout.select((glob := f"{folder}/**/*[0-9][0-9]*",))]
    scope = tuple(glob for glob in globs if Scope(context.scope).matches(layout.select((glob,))[0]))
    if scope:
        path = layout.select(scope)[0]
        bad, good = Example({path: "edited\n"}, {path: "landed\n"}), Example({path: "new\n"})
        yield Candidate(context.scoped({"checker": "forbid-edit"}, scope), [bad], [good])


def _needing(scope: Entries, other: str, context: Context) -> Iterator[Candidate]:
    layout = context.layout
    pattern = f"{other}/**" if other in layout.folders else other
    changed = next((path for path in layout.select(scope) if not Scope((other,)).matches(path)), None)
    if changed and (others := layout.select((other,))):
        bad, good = Example({changed: "changed\n"}), Example({changed: "changed\n", others[0]: "updated\n"})
        yield Candidate(context.scoped({"checker": "require-change", "pattern": pattern}, scope), [bad], [good])


def _counterpart(text: str, context: Context) -> Iterator[Candidate]:
    if not (found := _COUNTERPART.fullmatch(text.rpartition(": ")[2])):
        return
    changed, also = (
        [context.layout.resolve(span, context.scope) for span in context.statement.code_in(found[side])]
        for side in ("changed", "also")
    )
    # One checker asks for one of its paths, so of "A and B" it can hold a change only to the first.
    if None not in changed and also[0] and " or " not in found["also"]:
        yield from _needing(tuple(filter(None, changed)), also[0], context)


def _changelog(text: str, context: Context) -> Iterator[Candidate]:
    is_asked = _CHANGELOG.fullmatch(spelled_out(text, context))
    if is_asked and (path := context.layout.resolve("CHANGELOG.md", context.scope)):
        yield from _needing(code_scope("", context, context.scope) or context.scope, path, context)
