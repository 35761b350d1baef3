"""What `standards review` steps through, and what each answer does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flightrules.authoring.candidates import Fields
from flightrules.authoring.edits import Editor
from flightrules.authoring.fields import with_fields
from flightrules.authoring.set_command import set_command
from flightrules.authoring.setting import apply, set_rules
from flightrules.authoring.suggestions.command import Suggestion, suggest
from flightrules.authoring.trying import Bench
from flightrules.authoring.views import rule_heading, suggestion_lines
from flightrules.checkers.runner import Progress, Runner
from flightrules.model.checkers import ARGUMENTS, KINDS
from flightrules.model.records import Rule
from flightrules.pack.value_grammar import split_outside_braces
from flightrules.policy.diff import show
from flightrules.repo.workspace import StrPath
from flightrules.report.text import line

_EXAMPLES = {"bad": "a bad example", "good": "a good example"}
_FLAGS = {key: {"true": True, "false": False, "": False} for key, one in ARGUMENTS.items() if one.form == "flag"}


class Item(NamedTuple):
    rule: Rule
    suggestion: Suggestion | None

    @property
    def proposed(self) -> Rule:
        return self.suggestion.rule if self.suggestion else self.rule

    def lines(self) -> Iterator[str]:
        if self.suggestion:
            yield from suggestion_lines(self.suggestion)
            return
        yield rule_heading(self.rule)
        scope = show(self.rule.when_paths) if self.rule.when_paths else "everywhere"
        yield line((f"  applies: {scope}; checker: {self.rule.checker}", "dim"))

    def fields_of(self, checker: str) -> dict[str, str]:
        """What to ask for when editing, each with the answer that changes nothing."""
        own = dict(self.proposed.arguments) if checker == self.proposed.checker else {}
        arguments = [one for one in (KINDS[checker].arguments if checker in KINDS else ()) if one.form != "derived"]
        asked = [one.key for one in arguments if one.required or one.key in own or one is arguments[0]]
        values = {key: own.get(key, "") for key in (*asked, *own.keys() & {"files"})}
        values["when-paths"] = self.proposed.when_paths
        return {key: ", ".join(one) if isinstance(one, tuple) else show(one) for key, one in values.items()}


class Typed:
    """The answers of an edit. They outlive one that is refused, and are offered again."""

    def __init__(self, item: Item) -> None:
        self._item = item
        self.answers: dict[str, str] = {}

    def questions(self) -> Iterator[tuple[str, str]]:
        """Each with what Enter gives. The later ones depend on the checker, so answer each before taking the next."""
        for key, usual in self._usual():
            yield key, self.answers.get(key, usual)

    def _usual(self) -> Iterator[tuple[str, str]]:
        item = self._item
        yield from (("statement", item.rule.statement), ("level", item.rule.level))
        yield "checker", (usual := item.proposed.checker or "none")
        yield from item.fields_of(checker := self.answers.get("checker", usual)).items()
        if checker != "none":
            yield from ((question, "") for question in _EXAMPLES.values())

    def answer(self, key: str, text: str) -> None:
        """Raises Refused if no rule could have that value."""
        if key not in _EXAMPLES.values():
            with_fields(self._item.proposed, {key: _value(key, text)})
        self.answers[key] = text

    def fields(self) -> Fields:
        asked = [key for key, _ in self._usual() if key in self.answers and key not in _EXAMPLES.values()]
        return {key: _value(key, self.answers[key]) for key in asked}

    def examples(self, kind: str) -> list[str]:
        text = self.answers.get(_EXAMPLES[kind])
        return [text] if text and self.answers.get("checker") != "none" else []

    def as_command(self) -> str:
        fields = {key: _FLAGS.get(key, {}).get(str(value), value) for key, value in self.fields().items()}
        return set_command(self._item.rule.id, fields, self.examples("bad"), self.examples("good"))


def _value(key: str, text: str) -> str | Sequence[str]:
    return split_outside_braces(text) if key in ("when-paths", "modules", "codes") else text


class Review:
    def __init__(
        self,
        names: Sequence[str],
        repo: StrPath | None,
        *,
        model: bool,
        pack: StrPath | None,
        against: str | None,
        progress: Progress | None,
    ) -> None:
        self._names, self._repo, self._pack, self._against = names, repo, pack, against
        editor = self._editor()
        unchecked = [name for name in names if name not in editor.pack.rules or editor.pack.rules[name].guidance]
        self._suggestions: dict[str, Suggestion] = {}
        if unchecked or not names:
            found = suggest(unchecked, repo, model=model, pack=pack, against=against, progress=progress)
            self._suggestions = {one.rule.id: one for one in found.suggestions}

    def _editor(self) -> Editor:
        """A fresh one for each answer, since a person may edit a file meanwhile."""
        return Editor(self._repo, self._pack, self._against)

    def items(self, first: str | None, *, only_suggested: bool) -> list[Item]:
        editor = self._editor()

        def is_due(rule: Rule) -> bool:
            is_draft = rule.id in self._names or editor.pack.status(rule) == "draft"
            return rule.id >= (first or "") and (rule.id in self._suggestions or (is_draft and not only_suggested))

        return [Item(rule, self._suggestions.get(rule.id)) for rule in editor.chosen(self._names) if is_due(rule)]

    def accept(self, item: Item, fields: Fields | None = None) -> None:
        """Take its suggestion or, with the same examples, other `fields`."""
        assert item.suggestion
        editor, candidate = self._editor(), item.suggestion.evidence.proof.candidate
        with Runner(editor.workspace.repository) as runner:
            bench = Bench(editor.workspace, editor.pack, runner)
            proof = bench.prove(editor.own_rule(item.rule.id), candidate._replace(fields=fields or candidate.fields))
            apply(editor, bench, [proof])

    def drop(self, item: Item) -> None:
        """An ID that has landed is never removed, so that rule is retired."""
        editor = self._editor()
        name = editor.own_rule(item.rule.id).id
        if name in editor.base.sources:
            editor.set_word(name, "status", "retired")
        else:
            editor.files[editor.pack.sources[name].path] = None
        edited = editor.checked(editor.preview())
        editor.adopt(edited, (), ())
        editor.write(edited)

    def edit(self, item: Item, typed: Typed) -> None:
        fields, bad, good = typed.fields(), typed.examples("bad"), typed.examples("good")
        # A limit's examples depend on its value, so the suggestion's would not do.
        keeps_examples = fields["checker"] == item.proposed.checker != "limit" and not (bad or good)
        if item.suggestion and keeps_examples:
            self.accept(item, fields)
        else:
            set_rules([item.rule.id], fields, self._repo, bad=bad, good=good, pack=self._pack, against=self._against)
