"""The imports and re-exports in the tree of a JavaScript or TypeScript file."""

import re
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from flightrules.checkers.imports.records import EVERY_NAME, Export, Import, Members, Module, Reference
from flightrules.checkers.imports.source import MOST_MEMBERS, Uses, code_of, parts_of, span, unescaped
from flightrules.syntax.parsed import Parsed

_CALLEE = {"field": "function", "regex": r"^(?:import|(?:module\.)?require)$"}
_CALL = {"kind": "call_expression", "has": _CALLEE}
_SITES = {"rule": {"any": [{"kind": "import_statement"}, {"kind": "export_statement"}, _CALL]}}
_ASSIGNED = {"field": "left", "regex": r"^(?:module\.exports|(?:module\.)?exports\.[\w$]+)$"}
_MODIFIERS = ("type", "typeof", "defer", "source")
_WRAPPERS = ("await_expression", "parenthesized_expression", "as_expression", "non_null_expression")
_EXPORTED_REQUIRE = re.compile(r"""export\s+import\s+([\w$]+)\s*=\s*require\s*\(\s*["']([^"'\n]+)""")


def read(parsed: Parsed) -> Module:
    return _Reader(parsed).module()


def _field(node: SgNode, name: str) -> SgNode:
    """Code that does not parse may lack any part."""
    return node.field(name) or node


def _name(node: SgNode) -> str:
    return node.text().strip("\"'")


def _specifier(node: SgNode | None) -> Import | None:
    """Of a string, or a template whose folder is written out."""
    if not node or node.kind() not in ("string", "template_string"):
        return None
    (start, _), text = span(node), node.text()[1:-1]
    if node.kind() == "template_string" and "${" in text:
        text = text.partition("${")[0].rpartition("/")[0]
    # The way up is left out, since it changes when the file moves.
    kept = re.sub(r"\A(?:\.\.?/)+", "", text) or text
    return (
        Import(Reference(unescaped(text)), start + 1 + len(text) - len(kept), start + 1 + len(text)) if text else None
    )


def _is_understood(statement: SgNode) -> bool:
    """The grammars lack some forms that change nothing here: `export type * from`, and `import("a").B<C>`."""
    if statement.kind() == "call_expression":
        return statement.text().startswith("import") and bool(_required(statement))
    if not (source := statement.field("source")):
        return False
    errors = statement.find_all(kind="ERROR")
    return source.text()[-1:] in "'\"" and all(error.text() in _MODIFIERS for error in errors)


def _required(call: SgNode) -> Import | None:
    callee, arguments = call.field("function"), parts_of(call.field("arguments"))
    return _specifier(arguments[0]) if callee and arguments and re.match(_CALLEE["regex"], callee.text()) else None


class _Reader:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._imports: list[Import] = []
        self._exports: list[Export] = []
        self._bound: dict[str, Reference] = {}
        self._defined: set[str] = set()
        self._values: list[tuple[str, SgNode]] = []
        """Each exported name with its expression, which is looked at once every import is known."""
        self._is_open = False

    def module(self) -> Module:
        parsed, sites = self._parsed, self._parsed.find_all(_SITES)
        readers = {"import_statement": self._import, "export_statement": self._export, "call_expression": self._call}
        for node in sites:
            readers[node.kind()](node)
        if "exports" in parsed.text:
            for assignment in parsed.find_all({"rule": {"kind": "assignment_expression", "has": _ASSIGNED}}):
                target = _field(assignment, "left").text().rpartition("exports")[2]
                self._assigned(target[1:] or EVERY_NAME, _field(assignment, "right"))
        for name, value in self._values:
            if reference := self._meant_by(value):
                self._exports.append(Export(name, reference))
            else:
                self._defined.add(name)
        is_open = self._is_open or all(node.kind() != "export_statement" for node in sites)
        understood = [span(node) for node in sites if _is_understood(node)] if parsed.unparsed else []
        return Module(self._imports, self._exports, self._defined, is_open=is_open, understood=understood)

    @cached_property
    def _uses(self) -> Uses:
        return Uses.in_code(code_of(self._parsed))

    def _bind(self, local: SgNode, imported: Import) -> Import:
        self._bound[local.text()] = imported.reference
        return imported._replace(uses=self._uses.through(local.text()))

    def _import(self, statement: SgNode) -> None:
        clause = next(iter(parts_of(statement)), statement)
        if not (module := _specifier(statement.field("source") or clause.field("source"))):
            return
        reference, names = module.reference, []
        for clause in parts_of(statement):
            for part in parts_of(clause) if clause.kind() in ("import_clause", "import_require_clause") else ():
                if part.kind() == "identifier":
                    default = ["default"] if clause.kind() == "import_clause" else []
                    names.append(self._bind(part, module._replace(reference=reference.plus(default))))
                elif part.kind() == "namespace_import":
                    names += [self._bind(local, module) for local in parts_of(part)]
                elif part.kind() == "named_imports":
                    names += [self._bind(local, _taken(module, at)) for at, local in _renamings(part)]
        self._imports.append(module._replace(names=names))

    def _export(self, statement: SgNode) -> None:
        parts = {part.kind(): part for part in parts_of(statement)}
        if module := _specifier(statement.field("source")):
            self._imports.append(module._replace(names=list(self._passed_on(module, parts))))
        elif "export_clause" in parts:
            self._values += [(_name(alias), local) for local, alias in _renamings(parts["export_clause"])]
        elif required := _EXPORTED_REQUIRE.match(self._parsed.text, span(statement)[0]):
            # The grammar ends this statement before its parenthesis.
            self._imports.append(Import(Reference(required[2]), *required.span(2)))
            self._exports.append(Export(required[1], Reference(required[2])))
        elif value := statement.field("value"):
            self._values.append(("default", value))
        elif declaration := statement.field("declaration"):
            self._declare(declaration)
        elif parts:
            self._assigned(EVERY_NAME, parts_of(statement)[-1])

    def _passed_on(self, module: Import, parts: dict[str, SgNode]) -> Iterator[Import]:
        reference = module.reference
        for at, alias in _renamings(parts.get("export_clause")):
            self._exports.append(Export(_name(alias), reference.plus([_name(at)])))
            yield _taken(module, at)
        if "export_clause" not in parts:
            alias_nodes = parts_of(parts.get("namespace_export"))
            self._exports.append(Export(_name(alias_nodes[0]) if alias_nodes else EVERY_NAME, reference))
            yield module._replace(reference=reference.plus([EVERY_NAME]), kind="wildcard")

    def _declare(self, declaration: SgNode) -> None:
        if declaration.kind() == "ambient_declaration":
            declaration = next(iter(parts_of(declaration)), declaration)
        declarators = [part for part in parts_of(declaration) if part.kind() == "variable_declarator"]
        for declared in declarators or [declaration]:
            name, value = declared.field("name"), declared.field("value")
            if name and name.kind().endswith("identifier"):
                self._values.append((name.text(), value or declared))
            else:
                self._is_open = True

    def _assigned(self, name: str, value: SgNode) -> None:
        """As in CommonJS."""
        self._is_open = True
        if name != EVERY_NAME or value.kind() != "object":
            self._values.append((name, value))
            return
        for part in parts_of(value):
            if part.kind() == "spread_element":
                self._values += [(EVERY_NAME, spread) for spread in parts_of(part)]
            else:
                self._values.append(
                    (_name(part.field("key") or part.field("name") or part), part.field("value") or part)
                )

    def _meant_by(self, value: SgNode) -> Reference | None:
        """Of an expression that only names something imported."""
        members: Members = ()
        while value.kind() == "member_expression" and (owner := value.field("object")):
            value, members = owner, (_field(value, "property").text(), *members[:MOST_MEMBERS])
        if value.kind() == "call_expression":
            required = _required(value)
            return required.reference.plus(members) if required else None
        reference = self._bound.get(value.text()) if "identifier" in value.kind() else None
        return reference.plus(members) if reference else None

    def _call(self, call: SgNode) -> None:
        if not (module := _required(call)):
            return
        taken, holder = module, call.parent()
        while holder and holder.kind() in _WRAPPERS:
            holder = holder.parent()
        if holder and holder.kind() == "member_expression":
            taken, holder = _taken(module, _field(holder, "property")), holder.parent()
        names = [taken]
        if holder and holder.kind() == "variable_declarator":
            pattern = _field(holder, "name")
            if pattern.kind() == "identifier":
                names = [self._bind(pattern, taken)]
            elif pattern.kind() == "object_pattern":
                names = [self._bind(local, _taken(taken, at)) for at, local in _unpacked(pattern)] or names
        self._imports.append(module._replace(names=names))


def _taken(module: Import, at: SgNode) -> Import:
    """`default` says nothing of what is imported, so it stands for its module."""
    reference = module.reference.plus([_name(at)])
    return module._replace(reference=reference) if _name(at) == "default" else Import(reference, *span(at), kind="name")


def _renamings(clause: SgNode | None) -> Iterator[tuple[SgNode, SgNode]]:
    """Of `{a as b, c}`: each name, with what it becomes."""
    for specifier in parts_of(clause):
        if name := specifier.field("name"):
            yield name, specifier.field("alias") or name


def _unpacked(pattern: SgNode) -> Iterator[tuple[SgNode, SgNode]]:
    """The same, of `{a: b, c = 1}`."""
    for part in parts_of(pattern):
        key = part.field("key") or part.field("left") or part
        yield key, part.field("value") or key
