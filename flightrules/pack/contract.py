"""pack.toml: what a pack registers."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from flightrules.model.pack import Pack
from flightrules.model.problem import Problem, Refused
from flightrules.model.records import ArtefactStore, Authority, Checklist, Gate, Prompt, Requirement, Settings
from flightrules.model.text import decode
from flightrules.pack import fields
from flightrules.pack.fields import Field
from flightrules.pack.frontmatter import invalid_value

_SECTIONS = {
    "pack": fields.PACK_FIELDS,
    "standards": fields.STANDARDS_FIELDS,
    "flightrules": fields.SETTINGS_FIELDS,
    "gate": fields.GATE_FIELDS,
    "prompt": fields.PROMPT_FIELDS,
    "checklist": fields.CHECKLIST_FIELDS,
    "artefact_store": fields.STORE_FIELDS,
    "requires": fields.REQUIRES_FIELDS,
    "authority": fields.AUTHORITY_FIELDS,
}
_TYPES_BY_SHAPE: dict[str, tuple[type, str]] = {
    "number": (int, "a whole number with no quotes"),
    "flag": (bool, "true or false with no quotes"),
    "list": (list, 'a list of strings, such as ["a"]'),
    "paths": (list, 'a list of strings, such as ["src"]'),
    "tables": (list, "a list of inline tables"),
}


class Contract(NamedTuple):
    pack: Pack
    """Without its corpus, and without the declarations that have a problem."""
    problems: list[Problem]
    readable: bool
    """Whether it is known where the corpus is, or that there is none."""


class _Reader:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.document = tomllib.loads(text)
        self.problems: list[Problem] = []
        self._lines = _line_numbers(text)

    def _line(self, section: str, index: int, key: str) -> int | None:
        return self._lines.get((section, index, key)) or self._lines.get((section, index, ""))

    def report(self, problem: Problem, section: str, index: int = 0, key: str = "") -> None:
        line = self._line(section, index, key) or self._line("", 0, section)
        self.problems.append(problem._replace(file=self.path, line=line, field=key or section))

    def table(self, section: str) -> dict[str, Any]:
        """The valid values of a `[section]`."""
        table = self.document.get(section, {})
        if not isinstance(table, dict):
            self.report(Problem("invalid-value", f"`{section}` is not a table", fix=f"write [{section}]"), section)
            return {}
        return self._values(section, 0, table) if section in self.document else {}

    def declarations(self, section: str, build: Callable[..., Any]) -> dict[str, Any]:
        """The wholly valid entries of a `[[section]]`, by name."""
        tables = self.document.get(section, [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            message, fix = f"`{section}` is not a list of tables", f"write [[{section}]], with double brackets"
            self.report(Problem("invalid-value", message, fix=fix), section)
            return {}
        declared = {}
        for index, table in enumerate(tables):
            known = len(self.problems)
            values = self._values(section, index, table)
            if values.get("name") in declared:
                message = f"two [[{section}]] entries are named `{values['name']}`"
                self.report(Problem("duplicate-name", message, fix="rename or remove one"), section, index, "name")
            if len(self.problems) == known:
                try:
                    record = build(**values)
                    if record.name in declared:
                        message = f"two [[{section}]] entries are for {record.name}"
                        raise Refused(Problem("duplicate-name", message, fix="join them into one"))
                    declared[record.name] = record
                except Refused as refusal:
                    self.report(refusal.problems[0], section, index, refusal.problems[0].field or "")
        return declared

    def _values(self, section: str, index: int, table: Mapping[str, Any]) -> dict[str, Any]:
        known, values = _SECTIONS[section], {}
        for key, value in table.items():
            if key not in known:
                message, fix = f"`{key}` is not a key of [{section}]", fields.unknown_key_fix(key, known)
                self.report(Problem("unknown-field", message, fix=fix), section, index, key)
                continue
            try:
                values[known[key].attribute] = _typed(known[key], value)
            except ValueError as error:
                self.report(invalid_value(key, error, None), section, index, key)
        for key, field in known.items():
            if field.required and key not in table:
                problem = Problem("missing-field", f"[{section}] has no `{key}`", fix=f"add `{key} = ...`")
                self.report(problem, section, index, key)
        return values


def _typed(field: Field, value: Any) -> Any:
    expected, description = _TYPES_BY_SHAPE.get(field.shape, (str, "a string in quotes"))
    items = value if isinstance(value, list) and field.shape != "tables" else ()
    if type(value) is not expected or not all(isinstance(item, str) for item in items):
        raise ValueError(f"has the wrong type; write {description}")
    return field.parse(value)


def _line_numbers(text: str) -> dict[tuple[str, int, str], int]:
    """The line of each section and key. tomllib keeps no positions, and a near miss costs only a line number."""
    lines: dict[tuple[str, int, str], int] = {}
    seen: Counter[str] = Counter()
    section, index = "", 0
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*+\[\[?\s*+([\w-]+)", line):
            section, index = header[1], seen[header[1]]
            seen[section] += 1
            lines[section, index, ""] = number
        elif key := re.match(r"""\s*+["']?([\w-]+)["']?\s*+=""", line):
            lines.setdefault((section, index, key[1]), number)
    return lines


def _gate(kind: str = "deterministic", **values: Any) -> Gate:
    gate = Gate(**values)
    if not (gate.command or gate.preset):
        message, fix = f"gate `{gate.name}` has no `command`", "add `command = ...`, or a `preset`"
        raise Refused(Problem("missing-field", message, field="command", fix=fix))
    for key in gate.options:
        if key.endswith("Codes") and not gate.gives_findings:
            message, fix = f"`{key}` does nothing for a gate with only an exit code", "set `output`, or remove it"
        elif key in ("output", "passFiles") and gate.preset:
            message, fix = f"`{key}` is the preset's to say", "remove it"
        elif key in ("args", "suppressions") and not gate.preset:
            message, fix = f"`{key}` does nothing without a `preset`", "remove it"
        else:
            continue
        raise Refused(Problem("invalid-value", message, field=key, fix=fix))
    return gate


def _authority(**values: Any) -> Authority:
    authority = Authority(**values)
    if not (authority.rules or authority.paths):
        fix = 'add `rules` or `paths`; for every rule, write `rules = ["*"]`'
        raise Refused(Problem("missing-field", "[[authority]] does not say where it holds", fix=fix))
    return authority


def _prompt(**values: Any) -> Prompt:
    if ("text" in values) == ("text_file" in values):
        message = f"prompt `{values['name']}` needs exactly one of `text` and `textFile`"
        raise Refused(Problem("invalid-value", message, field="textFile"))
    return Prompt(**values)


def read_contract(data: bytes, pack_dir: str) -> Contract:
    path = Pack(dir=pack_dir).path("pack.toml")
    try:
        reader = _Reader(path, decode(data))
    except Refused as refusal:
        return Contract(Pack(dir=pack_dir), [refusal.problems[0]._replace(file=path)], readable=False)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        message, fix = f"this is not valid TOML: {error}", "mend the syntax there"
        problem = Problem("bad-toml", message, path, int(line[1]) if line else None, fix=fix)
        return Contract(Pack(dir=pack_dir), [problem], readable=False)
    _check_sections(reader)
    pack = Pack(
        **reader.table("pack"),
        **reader.table("standards"),
        dir=pack_dir,
        gates=reader.declarations("gate", _gate),
        prompts=reader.declarations("prompt", _prompt),
        checklists=reader.declarations("checklist", Checklist),
        artefact_stores=reader.declarations("artefact_store", ArtefactStore),
        requires=reader.declarations("requires", Requirement),
        authorities=reader.declarations("authority", _authority),
        settings=Settings(**reader.table("flightrules")),
    )
    if "standards" in reader.document and pack.schema < 4:
        message = f"[standards] needs schema 4, and this pack has schema {pack.schema}"
        reader.report(Problem("invalid-value", message, fix="set `schema = 4`"), "standards")
    if not pack.settings.judge:
        for key in (key for key in pack.settings.options if key.startswith("judge")):
            problem = Problem("invalid-value", f"`{key}` does nothing without `judge`", fix="set `judge`, or remove it")
            reader.report(problem, "flightrules", 0, key)
    return Contract(pack, reader.problems, readable=pack.root is not None or not reader.problems)


def _check_sections(reader: _Reader) -> None:
    for section in reader.document:
        if section == "evaluator":
            fix = "use a [[gate]], or a rule with `checker: agent-judgement`"
            reader.report(Problem("unknown-field", "[[evaluator]] is not supported", fix=fix), section)
        elif section not in _SECTIONS:
            fix = fields.unknown_key_fix(section, _SECTIONS)
            reader.report(Problem("unknown-field", f"`{section}` is not a section of pack.toml", fix=fix), section)
    if "pack" not in reader.document:
        fix = "add [pack], with `name` and `schema = 4`"
        reader.report(Problem("missing-field", "the [pack] section is missing", fix=fix), "pack")
