"""Repositories whose shape could make the work grow faster than their size. Each change is to be accepted."""

from pathlib import Path

from bench import inputs

_CALL = "function f(a){return a+1};console.log(f(1));"


def _changed(root: Path, base: dict[str, str], change: dict[str, str]) -> Path:
    inputs.repository(root, base)
    inputs.commit(root, change)
    return root


def long_line(root: Path, calls: int, pattern: str = r"console\.log") -> Path:
    base = inputs.pack_of([{"pattern": pattern}]) | {"app.js": _CALL * calls + "\n"}
    return _changed(root, base, {"app.js": "// Built.\n" + _CALL * calls + "\n// End.\n"})


def long_line_that_looks_ahead(root: Path, calls: int) -> Path:
    return long_line(root, calls, r"console\.log.*secret|return")


def scoped_rules(root: Path, rules: int, checker: dict[str, str] | None = None, settings: str = "") -> Path:
    scopes = [
        {"when-paths": f'["**/mod{n}/**/*.{{py,ts}}"]'} | (checker or {"pattern": r"eval\("}) for n in range(rules)
    ]
    files = {f"src/mod{n}/lib/f{k}.py": f"x = eval(a{n})\n" for n in range(rules) for k in range(4)}
    return _changed(
        root, inputs.pack_of(scopes, settings) | files, {path: text + "y = 1\n" for path, text in files.items()}
    )


def scoped_rules_of_a_gate(root: Path, rules: int) -> Path:
    gate = '[[gate]]\nname = "g"\ncommand = "! git grep -n eval -- src"\noutput = "lines"\n'
    return scoped_rules(root, rules, {"checker": "gate:g"}, gate)


def unmatched_scopes(root: Path, scopes: int) -> Path:
    rules = [{"pattern": "x", "when-paths": f'["*.test{n}.*"]'} for n in range(scopes)]
    return inputs.repository(root, inputs.pack_of(rules) | dict.fromkeys(inputs.varied_paths(scopes * 50), ""))


def old_findings(root: Path, lines: int) -> Path:
    text = "".join(f"call_{n}(old)\n" for n in range(lines))
    base = inputs.pack_of([{"pattern": rf"old|never{n}"} for n in range(40)]) | {"a.py": text}
    return _changed(root, base, {"a.py": "first = 1\n" + text})


def reformatted(root: Path, calls: int) -> Path:
    base = inputs.pack_of([{"pattern": r"eval\("}]) | {
        "a.py": "".join(f"x = eval(a, '{n % 9}')\n" for n in range(calls))
    }
    return _changed(root, base, {"a.py": "".join(f'x = eval(\n    a,\n    "{n % 9}",\n)\n' for n in range(calls))})


INPUTS = {
    "check, calls on one line": (long_line, 20_000, ["check"]),
    "the same, with a pattern that looks ahead": (long_line_that_looks_ahead, 20_000, ["check"]),
    "check, scoped patterns, each with findings": (scoped_rules, 250, ["check"]),
    "check, scoped rules of one gate": (scoped_rules_of_a_gate, 250, ["check"]),
    "lint, unmatched scopes, with 50 files each": (unmatched_scopes, 100, ["standards", "lint"]),
    "check, old findings of each of 40 rules": (old_findings, 1_000, ["check"]),
    "check, findings that are rewrapped": (reformatted, 5_000, ["check"]),
}
