"""What is not judged, and that nothing else can pass for it."""

import pytest

from tests.support import ACCEPTED, BLOCKED, rule_path, rule_text

STATEMENT = "Code must not call eval(x) in _any_ file."
EXPORTED = f"- R-1 r1, MUST (enforced): {STATEMENT}"


@pytest.fixture
def everywhere(repo):
    return repo.start({rule_path(): rule_text(when_paths=None, statement=STATEMENT)})


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (EXPORTED, ACCEPTED),
        (EXPORTED.replace("- ", "*   ").replace("_", "*").replace("R-1", r"R\-1"), ACCEPTED),
        (EXPORTED.replace("R-1", "R-2"), BLOCKED),
        (EXPORTED.replace("r1", "r2"), BLOCKED),
        (EXPORTED.replace("enforced", "enforced\neval(\n"), BLOCKED),
        (EXPORTED.replace("eval(x) in", "eval(xin)"), BLOCKED),
    ],
)
def test_only_a_line_that_the_pack_exports_is_passed_over(everywhere, line, verdict):
    everywhere.run("agents", "export")
    assert everywhere.edit("AGENTS.md", EXPORTED, line).check().verdict == verdict
