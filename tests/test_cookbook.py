"""Each recipe in the cookbook refuses its bad example and passes its good one, as the page writes them."""

import re

import pytest

from flightrules.model.checkers import FILES, KINDS
from tests.support import ACCEPTED, BLOCKED, PROJECT, pack_files, rule_path, rule_text

PAGE = (PROJECT / "docs/cookbook.md").read_text()
RECIPES = dict(re.findall(r"^### ([^\n]+)\n(.*?)(?=^##+ |\Z)", PAGE, re.DOTALL | re.MULTILINE))
SCENARIO = re.compile(r"^```\w+ (bad|good)(?: path=(\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
STEPS = {
    r"adds `(.+)`": lambda repo, path: repo.write({path: f"{path}\n"}),
    r"edits `(.+)`": lambda repo, path: repo.write({path: repo.read(path) + "more\n"}),
    r"deletes `(.+)`": lambda repo, path: repo.write({path: None}),
    r"writes `(.+)` to `(.+)`": lambda repo, text, path: repo.write({path: f"{text}\n"}),
    r"writes (\d+) lines to `(.+)`": lambda repo, count, path: repo.write({path: "line\n" * int(count)}),
    r"links `(.+)` to `(.+)`": lambda repo, link, target: (repo.root / link).symlink_to(target),
    r"commits": lambda repo: repo.commit(),
    r"merges a newer main": lambda repo: repo.move_main({"newer": "1"}).git("merge", "--no-edit", "main"),
    r"rebases on a newer main": lambda repo: repo.move_main({"newer": "1"}).git("rebase", "main"),
}
"""What a table's cell may say, joined by ", then "."""


def yaml_blocks(recipe):
    return re.findall(r"^```yaml\n(.*?)^```$", recipe, re.DOTALL | re.MULTILINE)


def fields_of(recipe):
    return dict(line.split(": ", 1) for line in yaml_blocks(recipe)[0].splitlines())


def pack_of(recipe):
    """The recipe is its rule's body. A further yaml block is a file, which its first line names."""
    rule = rule_text(body=recipe, **{"when-paths": None} | fields_of(recipe))
    others = {block.splitlines()[0].removeprefix("# "): block for block in yaml_blocks(recipe)[1:]}
    return pack_files() | {rule_path(): rule} | others


def follow(repo, cell):
    for step in cell.split(", then "):
        ((match, act),) = [(match, act) for form, act in STEPS.items() if (match := re.fullmatch(form, step, re.I))]
        act(repo, *match.groups())


@pytest.mark.parametrize("kind", ["bad", "good"])
@pytest.mark.parametrize("heading", RECIPES)
def test_a_recipe_refuses_its_bad_example_and_passes_its_good_one(empty, heading, kind):
    recipe, options = RECIPES[heading], []
    rows = dict(re.findall(r"^\| (Before|Refused|Passes) \| (.+) \|$", recipe, re.MULTILINE))
    if "Before" in rows:
        follow(empty, rows["Before"])
    repo = empty.start(pack_of(recipe))
    if rows:
        follow(repo, rows["Refused" if kind == "bad" else "Passes"])
        repo.commit()
    else:
        ((path, text),) = [(path, text) for found, path, text in SCENARIO.findall(recipe) if found == kind]
        if path:
            repo.commit({path: text})
        elif fields_of(recipe).get("of") == "title":
            repo.commit({"a.txt": "a\n"})
            options = ["--title", text.strip()]
        else:
            repo.commit({"a.txt": "a\n"}, message=text)
    ran = repo.check(*options)
    assert (ran.verdict, ran.warnings) == (BLOCKED if kind == "bad" else ACCEPTED, []), ran.text


@pytest.mark.parametrize("heading", [heading for heading, recipe in RECIPES.items() if SCENARIO.search(recipe)])
def test_a_recipes_blocks_are_scenarios_when_pasted_into_a_rule(empty, heading):
    assert [kind for kind, _, _ in SCENARIO.findall(RECIPES[heading])] == ["bad", "good"]
    ran = empty.start(pack_of(RECIPES[heading])).text("pack", "test", "--adopt")
    assert (ran.status, "1 REFUSED, 1 PASSED" in ran.out) == (0, True), ran.text


def test_the_whole_rule_works_where_the_page_puts_it(empty):
    path, rule = re.search(r"Save this as `(.+?)`.*?^````markdown\n(.*?)^````$", PAGE, re.DOTALL | re.M).groups()
    assert empty.start({"README.md": "Hello\n"}).run("init").verdict == ACCEPTED
    assert empty.write({path: rule}).run("pack", "test", "--adopt").verdict == ACCEPTED
    assert empty.check().verdict == ACCEPTED
    rfc = "standards/rfcs/hygiene/rfc.md"
    empty.write({rfc: re.sub(r"(?m)^status: .*", "status: enforced", empty.read(rfc))}).land()
    verdicts = [empty.write({file: text}).check().verdict for _, file, text in SCENARIO.findall(rule)]
    assert verdicts == [BLOCKED, ACCEPTED]


def test_every_built_in_checker_and_field_has_a_recipe():
    built_in = [kind for kind in KINDS.values() if kind.by == "built-in"]
    keys = {argument.key for kind in built_in for argument in (*kind.arguments, FILES) if argument.form != "derived"}
    written = [fields_of(recipe) for recipe in RECIPES.values()]
    assert {fields["checker"] for fields in written} == {kind.name for kind in built_in}
    assert keys - {key for fields in written for key in fields} == set()


def test_the_contents_list_every_recipe_in_order():
    anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in RECIPES]
    listed = re.findall(r"\]\(#(.+?)\)", PAGE.partition("\n## ")[0])
    assert [anchor for anchor in listed if anchor in anchors] == anchors
