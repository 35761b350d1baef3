"""The programming languages for which checkers are proposed, and how to write a small file in each."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    """As a rule's `language` spells it."""
    endings: tuple[str, ...]
    tests: tuple[str, ...]
    """Scope entries for its test files, besides the usual folders."""
    comment: str = "//"
    function: str = "%s;"
    """A whole file around one statement."""
    head: str = ""

    def file(self, statement: str) -> str:
        return self.head + self.function % statement

    def remark(self, text: str) -> str:
        return f"{self.head}{self.comment} {text}"


_JS_TESTS = ("*.test.*", "*.spec.*")
_METHOD = "class Example { void run() { %s; } }"
LANGUAGES = {
    language.name: language
    for language in (
        Language("typescript", ("ts", "tsx", "mts", "cts"), _JS_TESTS),
        Language("javascript", ("js", "jsx", "mjs", "cjs"), _JS_TESTS),
        Language("python", ("py",), ("test_*.py", "*_test.py", "**/conftest.py"), "#", "%s"),
        Language("go", ("go",), ("*_test.go",), function="func run() { %s }", head="package example\n\n"),
        Language("rust", ("rs",), ("**/tests.rs", "*_tests.rs", "*_test.rs"), function="fn run() { %s; }"),
        Language("java", ("java",), ("*Test.java", "*Tests.java"), function=_METHOD),
        Language("kotlin", ("kt",), ("*Test.kt",), function="fun run() { %s }"),
        Language("csharp", ("cs",), ("*Tests.cs", "*Test.cs"), function=_METHOD),
        Language("ruby", ("rb",), ("*_test.rb", "*_spec.rb"), "#", "%s"),
        Language("php", ("php",), ("*Test.php",), head="<?php\n"),
        Language("swift", ("swift",), ("*Tests.swift",), function="%s"),
        Language("dart", ("dart",), ("*_test.dart",), function="void run() { %s; }"),
        Language("scala", ("scala",), ("*Spec.scala", "*Suite.scala"), function="object Example { %s }"),
        Language("elixir", ("ex", "exs"), ("*_test.exs",), "#", "%s"),
        Language("cpp", ("cpp", "cc", "cxx", "hpp", "h"), ("*_test.cc", "*_test.cpp"), function="void run() { %s; }"),
        Language("c", ("c",), ("*_test.c",), function="void run() { %s; }"),
        Language("css", ("css",), (), "/**/", "a { %s; }"),
    )
}
BY_ENDING = {ending: language for language in LANGUAGES.values() for ending in language.endings}
JS = ("typescript", "javascript")
PROGRAMMING = tuple(name for name in LANGUAGES if name != "css")

SPOKEN = {
    **{name: (name,) for name in LANGUAGES if name != "c"},
    "javascript": JS,
    "js": JS,
    "ts": ("typescript",),
    "c#": ("csharp",),
    "c++": ("cpp",),
}
"""What people call them."""


def language_of(path: str) -> Language | None:
    return BY_ENDING.get(path.rpartition(".")[2])
