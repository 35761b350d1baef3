"""A file is its content as git would store it: through filters, LFS, UTF-16 and symlinks, and at any size."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightrules.checkers import side
from flightrules.repo import changes, trees
from flightrules.repo.git import Git
from tests.support import ACCEPTED, BLOCKED, UNCHECKED, Repo, make_key, pack_files, rule_path, rule_text, undecided

FILLER = "".join(f"line_{n} = {n}\n" for n in range(50))


def with_filters(repo):
    repo.git("config", "filter.crypt.clean", "base64")
    repo.git("config", "filter.crypt.smudge", "base64 -d")
    repo.git("config", "filter.strip.clean", "sed /OUTPUT/d")
    attributes = "*.enc filter=crypt\n*.nb filter=strip\n*.bat text eol=crlf\n*.rc text working-tree-encoding=UTF-16\n"
    return repo.start({".gitattributes": attributes})


texts = st.lists(st.sampled_from(["eval(a)", "eval(b) OUTPUT", "x = 1", "y = 2", ""]), max_size=4)
names = st.sampled_from(["src/a.py", "src/b.enc", "src/c.nb", "src/d.bat", "src/e.rc", "lib/linked.py"])


@settings(max_examples=30)
@given(
    st.dictionaries(names, texts),
    st.dictionaries(names, st.none() | texts, min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_staging_and_committing_change_no_verdict(tmp_path_factory, before, after, ending):
    def encoded(files):
        return {
            path: lines
            and "".join(line + ending for line in ["start", *lines]).encode("utf-16" if ".rc" in path else "utf-8")
            for path, lines in files.items()
            if lines or (lines is None and before.get(path))
        }

    repo = Repo(tmp_path_factory.mktemp("repo")).write(pack_files() | {"src/keep": ""})
    (repo.root / "src/link.py").symlink_to("../lib/linked.py")
    with_filters(repo).start(encoded(before)).write(encoded(after))
    unstaged = repo.check().rule()
    repo.git("add", "-A")
    assert repo.check("--staged").rule() == unstaged
    assert repo.commit().check().rule() == unstaged


def test_a_pattern_sees_what_the_clean_filter_leaves(repo):
    ran = (
        with_filters(repo)
        .write({"src/a.py": "", "src/b.enc": "eval(1)\n", "src/c.nb": "eval(OUTPUT)\neval(2)\n"})
        .check()
    )
    assert ran.places() == [("src/c.nb", 1)]


@pytest.mark.parametrize("commit", [False, True])
def test_a_gate_sees_a_checkout_under_the_bases_attributes(repo, commit):
    with_filters(repo).with_gate(
        "! grep -rnP 'eval|\\r' src", {"src/b.enc": "eval(1)\n", "src/d.bat": "x\r\n"}, output="lines"
    )
    save = repo.commit if commit else repo.write
    ran = save({"src/b.enc": "first = 1\neval(1)\n", "src/new": ""}).check()
    assert ran.verdict == ACCEPTED
    assert ran.rule()["oldFindings"] == 2
    ran = save({"src/b.enc": "eval(2)\n"}).check()
    assert ran.places() == [("src/b.enc", 1)]
    assert ran.rule()["findings"][0]["text"] == "eval(2)"


def test_a_changes_own_attributes_do_not_convert_what_a_gate_sees(repo):
    repo.git("config", "filter.hide.smudge", "sed /eval/d")
    repo.with_gate("! grep -r eval src", {".gitattributes": "*.bat eol=crlf\n"})
    assert repo.commit({".gitattributes": "*.py filter=hide\n", "src/b.py": "eval(1)\n"}).check().verdict == BLOCKED


@pytest.fixture
def lfs(repo):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not on PATH")
    repo.git("lfs", "install", "--local", "--skip-repo")
    return repo.start({".gitattributes": "*.csv filter=lfs -text\n", "src/old.csv": "eval(old)\n"})


@pytest.mark.parametrize("gated", [False, True])
def test_an_lfs_file_is_searched_where_its_content_is_here(lfs, gated):
    if gated:
        lfs.with_gate("! grep -rn eval src", output="lines")
    lfs.write({"src/old.csv": "eval(old)\nmore\n", "src/new.csv": "id\neval(1)\n"})
    assert lfs.check().places() == [("src/new.csv", 2)]
    assert lfs.commit().check().places() == [("src/new.csv", 2)]


def test_a_missing_lfs_file_is_skipped_only_if_the_base_puts_it_there(lfs):
    lfs.commit({"src/new.csv": "eval(1)\n"})
    for name in ("src/new.csv", "src/old.csv"):
        lfs.write({name: lfs.git("show", f"HEAD:{name}") + "\n"})
    shutil.rmtree(lfs.root / ".git/lfs/objects")
    assert lfs.check().rule()["skipped"] == ["src/new.csv"]
    assert lfs.check().verdict == ACCEPTED
    ran = lfs.commit({"src/b.py": lfs.git("show", "HEAD:src/new.csv") + "\n"}).check()
    assert ran.verdict == UNCHECKED
    assert "src/b.py is a Git LFS pointer" in ran.rule()["reason"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_byte_order_mark_is_searched(repo, encoding):
    repo.start({"src/a": "\ufeffeval(old)\r\n".encode(encoding)})
    assert repo.write({"src/a": "\ufeffeval(old)\r\né\r\neval(new)\r\n".encode(encoding)}).check().places() == [
        ("src/a", 3)
    ]


def test_a_mark_in_front_of_plain_text_hides_nothing(repo):
    assert repo.write({"src/a.sh": b"\xff\xfe\neval(1)\n"}).check().verdict == BLOCKED


@pytest.fixture
def _small_pieces(monkeypatch):
    monkeypatch.setattr(side, "WHOLE_FILE_BYTES", 100)
    monkeypatch.setattr(trees, "CHUNK_BYTES", 64)
    monkeypatch.setattr(changes, "_LARGE_BYTES", 100)


@pytest.mark.usefixtures("_small_pieces")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("commit", [False, True])
def test_a_large_file_is_searched_in_pieces(repo, ending, commit):
    rules = {
        "TWO": {"pattern": r"line_20 = 20\n(.*\n)*line_40"},
        "EDGE": {"pattern": r"\Aline_[1-9].*\n|line_[0-3]. = \d+\n\z"},
        "START": {"checker": "require-pattern", "pattern": r"\Aline_0 "},
        "LATER": {"checker": "require-pattern", "pattern": r"\Aline_[1-9]|line_[0-3]\d? = \d+\n\z"},
    }
    repo.start({rule_path(name): rule_text(name, **fields) for name, fields in rules.items()})
    ran = (repo.commit if commit else repo.write)({"src/big": (FILLER + "eval(1)\n").replace("\n", ending)}).check()
    assert ran.places() == [("src/big", 51)]
    assert ran.rule()["findings"][0]["text"] == "eval(1)"
    assert ran.places("TWO") == [("src/big", 21)]
    assert ran.places("EDGE") == ran.places("START") == []
    assert ran.places("LATER") == [("src/big", None)]
    assert repo.land().write({"src/big": FILLER + "eval(\n  1)\n"}).check().places() == []


def test_a_file_of_twenty_megabytes_is_like_any_other(repo):
    repo.start({"src/big.lock": "eval(old)\n" + ("entry " * 40 + "\n") * 85_000})
    assert repo.write({"src/big.lock": repo.read("src/big.lock") + "eval(new)\n"}).check().places() == [
        ("src/big.lock", 85_002)
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "lines"),
    [
        (r"except:\n\s*pass", "except:\n  raise\nexcept:\r\n\r\n  pass\n", [3]),
        (r"a[\n]b|a\\nb|a[^\n]b", "a\nb\n", []),
        (r"\r$", "a\nb\r\nc\n", [2]),
        (r"a\r\n", "a\na\r\n", [2]),
        (r"^\x{FEFF}", "\ufeffa\n", [1]),
        (r"^a[^\r\n]*b$", "\ufeffab\r\n", [1]),
        (r"\s$", "a\r\n", []),
    ],
)
def test_a_pattern_sees_line_breaks_and_marks_only_if_it_names_them(repo, pattern, text, lines):
    ran = repo.start({rule_path(): rule_text(pattern=pattern)}).commit({"src/a": text}).check()
    assert [line for _, line in ran.places()] == lines


def test_another_private_key_in_an_old_ones_place_is_new(empty, tmp_path):
    old, new = (make_key(tmp_path, name)[0].read_text() for name in ("old", "new"))
    header = old.splitlines()[0]
    empty.commit({"key": old, "parser.py": f"if '{header}' in text:\n    a = 1\n"}).run("init")
    assert empty.start().edit("parser.py", "a = 1", "a = 2").check().places("HYG-002") == []
    assert empty.write({"key": new}).check().places("HYG-002") == [("key", 1)]


def link(repo, links):
    for name, target in links.items():
        (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / name).unlink(missing_ok=True)
        (repo.root / name).symlink_to(target)
    return repo


@pytest.mark.parametrize(
    ("links", "place"),
    [
        ({"src/b.py": "../ext/bad.py"}, "src/b.py"),
        ({"src/ext": "../ext"}, "src/ext/bad.py"),
        ({"src/b.py": "../hop", "hop": "ext/./bad.py"}, "src/b.py"),
        ({"src/mid": "../mid", "mid/ext": "../ext"}, "src/mid/ext/bad.py"),
        ({"src/up": ".."}, "src/up/ext/bad.py"),
    ],
)
@pytest.mark.parametrize("gated", [False, True])
def test_code_that_a_link_puts_in_a_scope_is_judged_there(repo, links, place, gated):
    if gated:
        repo.with_gate("! grep -Hns eval", output="lines", passFiles=True, whenPaths=["*.py"])
    assert link(repo.start({"ext/bad.py": "eval(1)\n"}), links).check().places() == [(place, 1)]
    assert repo.land().check("--all").places() == [(place, 1)]
    assert repo.commit({"ext/bad.py": "eval(1)\nx = 1\n"}).check().verdict == ACCEPTED
    assert repo.commit({"ext/bad.py": "eval(1)\neval(2)\n"}).check().places() == [(place, 2)]
    assert repo.run("standards", "backtest", "--against", "HEAD", "--last", "2").rule()["blocked"] == 1


def test_a_link_to_a_file_that_is_judged_itself_adds_nothing(repo):
    link(repo.start({"src/old.py": "eval(1)\n"}), {"src/same.py": "old.py", "src/out": "/src/old.py"})
    assert repo.check().verdict == ACCEPTED
    assert repo.check().rule()["skipped"] == ["src/out"]


def test_an_edit_behind_a_link_needs_the_attestation_of_its_scope(repo):
    link(repo.write({"lib/a": "1\n", "lib/b": "1\n"}), {"src/a": "../lib/a"})
    repo.start({rule_path(): rule_text(checker="manual-attestation")})
    assert repo.write({"lib/b": "2\n"}).check().verdict == ACCEPTED
    assert repo.write({"lib/a": "2\n"}).check().verdict == UNCHECKED


def test_links_cost_no_process_each(repo, monkeypatch):
    started, start = [], Git.start
    monkeypatch.setattr(Git, "start", lambda *words, **options: started.append(words) or start(*words, **options))
    counts = []
    for number in (2, 40):
        link(repo.write({"lib/a": ""}), {f"src/{number}-{n}": "../lib/a" for n in range(number)}).commit()
        started.clear()
        assert repo.check().verdict == ACCEPTED
        counts.append(len(started))
    assert counts[0] == counts[1]


def test_too_many_linked_files_are_refused_by_name(repo, monkeypatch):
    monkeypatch.setattr("flightrules.policy.links.MAX_LINKED_FILES", 2)
    link(repo.write({f"lib/{n}": "" for n in range(5)}), {"src/lib": "../lib"})
    assert repo.check().verdict == undecided("limit-exceeded")
