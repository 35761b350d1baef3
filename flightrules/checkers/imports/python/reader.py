"""The imports in a Python file's tree."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ast_grep_py import SgNode

from flightrules.checkers.imports.python.mentions import is_barrel, reference_to
from flightrules.checkers.imports.records import EVERY_NAME, Export, Import, Members, Module, Reference, Use
from flightrules.checkers.imports.source import Uses, code_of, parts_of, span, unescaped
from flightrules.syntax.parsed import Parsed, any_kind

_STATEMENTS = any_kind("import_statement import_from_statement future_import_statement")
_IMPORTERS = ("import_module", "__import__")
_DEFINED = re.compile(r"(?m)^(?:(?:async +)?def +|class +)(\w+)|^(\w+) *[:=]")


def read(parsed: Parsed) -> Module:
    code, statements = code_of(parsed), parsed.find_all(_STATEMENTS)
    uses = Uses.in_code(_without(code, statements))
    shares = _shared_out(uses, statements)
    imports: list[Import] = []
    exports, importers, bound_names = [], set(_IMPORTERS), set[str]()
    passes_on = is_barrel(parsed.path, parsed.text)
    for statement in statements:
        is_plain = statement.kind() == "import_statement"
        found, bound = _plain(statement, uses, shares) if is_plain else _from(statement, uses)
        imports += found
        bound_names.update(name for name, _ in bound)
        importers.update(name for name, (_, members) in bound if members and members[-1] in _IMPORTERS)
        if passes_on and not any(above.kind().endswith("_definition") for above in statement.ancestors()):
            exports += bound
    if any(name in code for name in _IMPORTERS):
        imports += _dynamic(parsed, importers)
    defined = {function or variable for function, variable in _DEFINED.findall(code)}
    # A name can also be bound under an `if`, by unpacking, or by an import that is not passed on.
    possible = bound_names.union(uses.by_first)
    return Module(imports, exports, defined, possible, is_open="__getattr__" in defined)


def _without(code: str, statements: list[SgNode]) -> str:
    """Offsets still hold."""
    kept, done = [], 0
    for start, end in map(span, statements):
        kept += [code[done:start], ";" * (end - start)]
        done = end
    return "".join(kept) + code[done:]


def _names(statement: SgNode) -> Iterator[tuple[SgNode, str]]:
    """Each imported name, and its alias if it has one."""
    for node in statement.field_children("name"):
        alias = node.field("alias")
        yield node.field("name") or node, alias.text() if alias else ""


def _shared_out(uses: Uses, statements: list[SgNode]) -> dict[Members, list[Use]]:
    """`import a.b` and `import a.c` both bind `a`. Each use goes to the one nearest to it, and so is found once."""
    plain = (statement for statement in statements if statement.kind() == "import_statement")
    modules = {reference_to(node.text()).members for one in plain for node, alias in _names(one) if not alias}
    owners = {module[: count + 1]: module for module in sorted(modules, reverse=True) for count in range(len(module))}
    shares = defaultdict(list)
    for first in {module[0] for module in modules if module}:
        for use in uses.through(first):
            prefixes = ((first, *use.members[:count]) for count in range(len(use.members), -1, -1))
            shares[next(filter(None, map(owners.get, prefixes)))].append(use)
    return dict(shares)


def _plain(statement: SgNode, uses: Uses, shares: dict[Members, list[Use]]) -> tuple[list[Import], list[Export]]:
    imports, bound = [], []
    for node, alias in _names(statement):
        if (reference := reference_to(node.text())).members:
            # `import a.b` binds `a`, and so gives `a.c` too.
            name, given = (alias, reference) if alias else (reference.members[0], Reference("", reference.members[:1]))
            reached = uses.through(name) if alias else shares.get(reference.members, [])
            imports.append(Import(reference, *span(node), uses=reached, binds=given))
            bound.append(Export(name, given))
    return imports, bound


def _from(statement: SgNode, uses: Uses) -> tuple[list[Import], list[Export]]:
    module = statement.field("module_name") or statement.children()[1]
    reference, (start, end) = reference_to(module.text()), span(module)
    names, bound = [], []
    for node, alias in _names(statement):
        taken, name = reference.plus(reference_to(node.text()).members), alias or node.text()
        names.append(Import(taken, *span(node), uses=uses.through(name), kind="name"))
        bound.append(Export(name, taken))
    if star := statement.find(kind="wildcard_import"):
        names.append(Import(reference, *span(star), uses=uses.every, kind="wildcard"))
        bound.append(Export(EVERY_NAME, reference))
    # The dots are left out, since they change when the file moves.
    return [Import(reference, start + len(reference.start) * bool(reference.members), end, names)], bound


def _dynamic(parsed: Parsed, importers: set[str]) -> Iterator[Import]:
    callee = {"field": "function", "regex": rf"(?:^|[.\s])(?:{'|'.join(sorted(map(re.escape, importers)))})$"}
    for call in parsed.find_all({"rule": {"kind": "call", "has": callee}}):
        arguments = {}
        for position, node in enumerate(parts_of(call.field("arguments"))):
            key, value = node.field("name"), node.field("value")
            arguments[key.text() if key else position] = value if key and value else node
        node = arguments.get(0) or arguments.get("name") or call
        if name := _literal(node):
            reference, package = reference_to(name), arguments.get(1) or arguments.get("package")
            if reference.start and package and (above := reference_to(_literal(package)).members):
                reference = Reference("", above[: len(above) + 1 - len(reference.start)] + reference.members)
            listed = parts_of(arguments.get(3) or arguments.get("fromlist"))
            names = [
                Import(reference.plus([_literal(item)]), *_between_quotes(item), kind="name")
                for item in listed
                if _literal(item)
            ]
            yield Import(reference, *_between_quotes(node), names)


def _between_quotes(string: SgNode) -> tuple[int, int]:
    return span(string.find_all(kind="string_start")[0])[1], span(string.find_all(kind="string_end")[-1])[0]


def _literal(node: SgNode) -> str:
    """Empty for anything but a string that is written out. Of an f-string, the whole parts before its first field."""
    if node.kind() not in ("string", "concatenated_string") or not node.find(kind="string_end"):
        return ""
    text = ""
    for part in node.find_all(any=[{"kind": "string_content"}, {"kind": "interpolation"}]):
        if part.kind() == "interpolation":
            return text.rpartition(".")[0]
        text += unescaped(part.text())
    return text
