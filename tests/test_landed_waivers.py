"""A waiver that has landed follows its code, and so do its expiry and the ban on deleting it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightrules.policy.decisions import Decisions
from tests.programs import PLAIN, styles, written
from tests.support import ACCEPTED, BLOCKED, CONTRACT, TOML, Repo, gate_table, pack_files, refused, rule_path, rule_text

NOW, LATER = "2030-01-01", "2030-03-01"
UNSIGNED = {TOML: CONTRACT + "[flightrules]\nunsignedDecisions = true\n", rule_path(): rule_text(waivable="true")}
LEGACY = ("legacy", [("v", "load", ["a"]), ("w", "eval", ["a", "'text'"])])
WAIVED = ("waived", [("x", "load", ["b.c"]), ("w", "eval", ["b.c", "1"]), ("y", "send", ["a"])])


def waive(repo, *options, at=NOW):
    return repo.run("standards", "waive", "--rule", "R-1", "--reason", "Needed", "--yes", "--at", at, *options).json[
        "decision"
    ]["file"]


def with_landed_waiver(repo, files=None):
    repo.start(pack_files() | UNSIGNED | {"src/a.js": written([LEGACY])} | (files or {}))
    path = waive(repo.commit({"src/a.js": written([LEGACY, WAIVED])}))
    repo.land()
    return path


def touch(repo, path):
    return repo.write({path: "// touched\n" + repo.read(path)})


@pytest.fixture
def waiver(empty):
    return with_landed_waiver(empty)


@settings(max_examples=20)
@given(st.lists(st.tuples(styles, st.sampled_from(["stay", "rename", "move", "neighbours"])), min_size=1, max_size=4))
def test_no_rewrap_or_rename_frees_a_finding_from_its_waivers_expiry(tmp_path_factory, steps):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    waiver, files, home, style = with_landed_waiver(repo), {"src/a.js": [LEGACY, WAIVED]}, "src/a.js", PLAIN
    for number, (new_style, action) in enumerate(steps):
        earlier, new = dict.fromkeys(files), f"src/n{number}.js"
        if action == "rename":
            files[new], home = files.pop(home), new
        elif action == "move":
            files[new], home = [files[home].pop()], new
        if action == "neighbours" and style["wrap"] != "joined":
            files[home][-1] = ("waived", [(f"x{number}", "load", ["a"]), WAIVED[1][1], (f"y{number}", "send", ["1"])])
        else:
            style = new_style
        repo.write(earlier | {path: written(listed, style) for path, listed in files.items()})
        assert repo.check("--at", NOW).verdict == ACCEPTED
        repo.land()
    for path in files:
        touch(repo, path)
    assert repo.check("--at", NOW).verdict == ACCEPTED
    (finding,) = repo.check("--at", LATER).rule()["findings"]
    assert finding["path"] == home
    assert "text" not in finding["text"]
    assert repo.write({waiver: None}).check("--at", NOW).verdict == refused("waiver-removed")


def test_an_edit_beside_a_rewrapped_finding_does_not_free_it(empty, waiver):
    empty.write({"src/a.js": written([LEGACY, WAIVED], PLAIN | {"wrap": "each"})}).land()
    assert empty.edit("src/a.js", "    1,", "    2,").check("--at", NOW).verdict == ACCEPTED
    assert touch(empty.land(), "src/a.js").check("--at", LATER).verdict == BLOCKED


def test_an_expired_waiver_is_named_only_when_its_own_finding_is_touched(empty, waiver):
    assert "notes" not in empty.write({"src/b.js": "eval(1)\n"}).check("--at", LATER).rule()
    ran = touch(empty, "src/a.js").check("--at", LATER)
    assert ran.rule()["notes"] == [f"{waiver} does not count: it expired on 2030-01-31T00:00:00Z"]
    assert ran.rule()["oldFindings"] == 1


def test_an_expired_waiver_can_be_renewed_and_then_removed(empty, waiver):
    empty.write({"src/a.js": None, "src/b.js": written([LEGACY, WAIVED], PLAIN | {"wrap": "each"})}).land()
    waive(touch(empty, "src/b.js"), at=LATER)
    assert empty.check("--at", LATER).rule()["disposition"] == "waived"
    kept = empty.read(waiver)
    assert empty.write({waiver: None}).check("--at", LATER).verdict == ACCEPTED
    empty.write({waiver: kept}).land().write({"src/b.js": written([LEGACY, WAIVED])})
    assert empty.check("--at", LATER).verdict == ACCEPTED
    assert empty.write({waiver: None}).check("--at", LATER).verdict == ACCEPTED
    assert empty.check("--at", "2031-01-01").verdict == refused("rule-failed", "waiver-removed")


def test_a_waiver_may_go_once_its_finding_is_mended(empty, waiver):
    empty.edit("src/a.js", "eval(b.c", "int(b.c").land()
    assert touch(empty, "src/a.js").check("--at", LATER).verdict == ACCEPTED
    assert empty.write({waiver: None}).check("--at", LATER).verdict == ACCEPTED


def test_a_waiver_may_go_with_its_rule(empty, waiver):
    kept = empty.read(waiver)
    empty.write({rule_path(): rule_text(waivable="true", status="retired"), waiver: None})
    assert empty.check("--at", NOW).verdict == ACCEPTED
    assert empty.write({waiver: kept}).land().write({waiver: None}).check("--at", NOW).verdict == ACCEPTED


@pytest.mark.parametrize("voiding", [{TOML: CONTRACT}, {rule_path(): rule_text(waivable="true", revision=2)}])
def test_a_waiver_that_is_voided_acts_as_an_expired_one(empty, waiver, voiding):
    assert empty.write(voiding).land().write({"src/b.js": ""}).check("--at", NOW).verdict == ACCEPTED
    assert touch(empty, "src/a.js").check("--at", NOW).verdict == BLOCKED


def test_a_line_that_has_moved_away_cannot_be_written_again_under_its_waiver(empty, waiver):
    empty.write({"src/a.js": written([LEGACY]), "src/b.js": written([WAIVED])}).land()
    ran = empty.write({"src/a.js": written([LEGACY, WAIVED])}).check("--at", NOW)
    assert ran.verdict == BLOCKED
    assert "has landed" in ran.rule()["notes"][0]


def test_a_waiver_may_land_before_its_code(empty):
    empty.start(pack_files() | UNSIGNED | {"src/a.js": ""})
    waive(empty.write({"src/a.js": written([WAIVED])}))
    empty.write({"src/a.js": ""}).land()
    assert empty.write({"src/a.js": written([WAIVED])}).check("--at", NOW).rule()["disposition"] == "waived"
    empty.land().write({"src/a.js": written([WAIVED], PLAIN | {"wrap": "each"})}).land()
    assert touch(empty, "src/a.js").check("--at", LATER).verdict == BLOCKED


def test_an_audit_follows_a_waiver_only_while_its_code_is_what_was_signed(empty):
    empty.start(pack_files() | UNSIGNED)
    waive(empty.write({"src/a.js": written([WAIVED])}))
    empty.land().write({"src/a.js": None, "src/b.js": written([WAIVED], PLAIN | {"wrap": "each"})}).land()
    assert empty.check("--all", "--at", NOW).rule()["disposition"] == "waived"
    assert empty.check("--all", "--at", LATER).verdict == BLOCKED
    empty.write({"src/b.js": written([WAIVED]).replace("b.c, 1", "b.c, request")}).land()
    assert empty.check("--all", "--at", NOW).verdict == BLOCKED


def test_a_waiver_of_a_whole_file_follows_its_rename(empty):
    empty.start(
        pack_files() | UNSIGNED | {rule_path(): rule_text(waivable="true", checker="require-pattern", pattern="SPDX")}
    )
    waive(empty.write({"src/a.js": written([WAIVED])}))
    empty.land().git("mv", "src/a.js", "src/b.js")
    assert touch(empty.land(), "src/b.js").check("--at", NOW).verdict == ACCEPTED
    assert empty.check("--at", LATER).places() == [("src/b.js", None)]


def test_a_gates_waiver_follows_its_code_and_its_removal_runs_the_gate_once(empty, tmp_path):
    gate = gate_table(f"echo run >> {tmp_path}/runs; ! git grep -n eval -- src", output="lines")
    first = with_landed_waiver(
        empty, {TOML: UNSIGNED[TOML] + gate, rule_path(): rule_text(waivable="true", checker="gate:g")}
    )
    second = waive(empty.write({"src/c.js": "eval(c)\n"}))
    empty.land().write({"src/a.js": written([LEGACY, WAIVED], PLAIN | {"wrap": "each"})}).land()
    assert len(touch(empty, "src/a.js").check("--at", LATER).places()) == 1
    (tmp_path / "runs").unlink()
    ran = empty.land().write({first: None, second: None}).check("--at", NOW)
    assert [problem["file"] for problem in ran.json["problems"]] == sorted([first, second])
    assert (tmp_path / "runs").read_text() == "run\n"


def test_moving_the_pack_frees_no_finding(empty, waiver):
    empty.write({"src/a.js": written([LEGACY, WAIVED], PLAIN | {"wrap": "each"})}).land().git(
        "mv", "standards", "policy"
    )
    assert empty.write({".kranz/config.json": '{"packDir": "policy"}'}).check("--at", NOW).verdict == ACCEPTED
    assert touch(empty.land(), "src/a.js").check("--at", LATER).verdict == BLOCKED


def test_a_clone_too_shallow_to_follow_an_expired_waiver_says_so(empty, waiver):
    assert touch(empty.clone("whole", "--depth=1", "-b", "main"), "src/a.js").check("--at", LATER).verdict == BLOCKED
    empty.write({"src/a.js": written([LEGACY, WAIVED], PLAIN | {"wrap": "each"})}).land()
    clone = touch(empty.clone("cut", "--depth=1", "-b", "main"), "src/a.js")
    assert clone.check("--at", NOW).verdict == ACCEPTED
    assert "--unshallow" in clone.check("--at", LATER).rule()["reason"]
    assert clone.write({waiver: None}).check("--at", NOW).verdict == refused("waiver-removed")


def test_only_the_waivers_that_bear_on_a_finding_are_verified(empty, monkeypatch):
    empty.start(pack_files() | UNSIGNED)
    paths = [waive(empty.land().write({f"src/{n}.js": f"eval({n})\n"})) for n in range(4)]
    verified, verify = [], Decisions._verified
    monkeypatch.setattr(
        Decisions, "_verified", lambda self, path, one: verified.append(path) or verify(self, path, one)
    )
    assert touch(empty.land(), "src/1.js").write({"src/new.js": "eval(x)\n"}).check("--at", NOW).verdict == BLOCKED
    assert verified == [paths[1]]


TWIN = ("twin", [("p", "store", ["1"]), WAIVED[1][1], ("q", "record", ["1"])])


@pytest.mark.parametrize("order", [1, -1])
def test_a_waiver_follows_its_own_line_and_not_an_old_one_just_like_it(empty, order):
    empty.start(pack_files() | UNSIGNED | {"src/a.js": written([TWIN])})
    waiver = waive(empty.write({"src/a.js": written([TWIN, WAIVED][::order])}))
    assert touch(empty.land(), "src/a.js").check("--at", LATER).places() == [("src/a.js", 11 if order == 1 else 4)]
    assert empty.write({"src/a.js": written([TWIN])}).check("--at", LATER).verdict == ACCEPTED
    assert empty.write({"src/a.js": written([WAIVED])}).check("--at", LATER).verdict == BLOCKED
    assert empty.land().write({waiver: None}).check("--at", NOW).verdict == refused("waiver-removed")


def test_a_later_waiver_of_an_equal_line_does_not_rescue_an_expired_one(empty):
    empty.start(pack_files() | UNSIGNED)
    first = waive(empty.write({"src/a.js": written([WAIVED])}))
    waive(empty.land().write({"src/a.js": written([WAIVED, TWIN])}), "--expires", "80d")
    assert touch(empty.land(), "src/a.js").check("--at", LATER).places() == [("src/a.js", 4)]
    assert empty.check("--at", LATER).verdict == empty.check("--all", "--at", LATER).verdict == BLOCKED
    assert empty.write({"src/a.js": written([WAIVED])}).check("--at", LATER).verdict == BLOCKED
    assert empty.write({first: None}).check("--at", NOW).verdict == refused("waiver-removed")


@pytest.mark.parametrize("history", ["squashed with a rename", "copied, then deleted", "deleted, then added"])
def test_a_history_that_hides_the_way_frees_no_finding(empty, history):
    empty.start(pack_files() | UNSIGNED | {"src/a.js": written([LEGACY])})
    waiver = waive(empty.write({"src/a.js": written([LEGACY, WAIVED])}))
    halves = [{"src/b.js": written([WAIVED], PLAIN | {"wrap": "each"})}, {"src/a.js": written([LEGACY])}]
    for half in halves[::-1] if history.startswith("deleted") else halves:
        (empty if history.startswith("squashed") else empty.land()).write(half)
    touch(touch(empty.land(), "src/a.js"), "src/b.js")
    assert empty.check("--at", NOW).verdict == ACCEPTED
    assert empty.check("--at", LATER).places() == [("src/b.js", 6)]
    assert empty.write({waiver: None}).check("--at", NOW).verdict == refused("waiver-removed")


def test_a_finding_that_came_later_with_other_words_is_no_waivers(empty, waiver):
    empty.write({"src/b.js": "unrelated = eval(thing)\n"}).land()
    assert touch(empty, "src/b.js").check("--at", LATER).verdict == ACCEPTED


def test_an_audit_follows_a_waiver_whose_code_is_rewrapped_as_it_leaves_its_file(empty):
    kept = "".join(f"const kept{n} = {n};\n" for n in range(40))
    empty.start(pack_files() | UNSIGNED | {"src/a.js": kept})
    waive(empty.write({"src/a.js": kept + written([WAIVED])}))
    empty.land().write({"src/a.js": kept, "src/b.js": written([WAIVED], PLAIN | {"wrap": "each"})}).land()
    assert empty.check("--all", "--at", NOW).rule()["disposition"] == "waived"


def test_a_waiver_follows_a_line_that_has_no_words(empty):
    empty.start(pack_files() | UNSIGNED | {rule_path(): rule_text(waivable="true", pattern="^=======$")})
    waive(empty.write({"src/a.md": "Heading\n=======\nSome text.\n"}))
    empty.land().git("mv", "src/a.md", "src/b.md")
    touch(empty.land(), "src/b.md").land()
    assert empty.check("--all", "--at", NOW).rule()["disposition"] == "waived"
    assert touch(empty, "src/b.md").check("--at", LATER).places() == [("src/b.md", 4)]
