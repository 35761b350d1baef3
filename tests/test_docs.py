"""The docs say what the product does, and their examples run."""

import ast
import importlib.util
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

import flightrules
from flightrules.authoring import linters
from flightrules.model.presets import PRESETS
from flightrules.pack import fields
from tests.support import CONTRACT, PROJECT, TOML, Repo, load, make_key, pack_files, rule_path, rule_text

DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", *sorted(DOCS.rglob("*.md"))]


def read(name):
    return (DOCS / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def test_the_command_reference_is_the_generated_one():
    specification = importlib.util.spec_from_file_location("generate_cli", DOCS / "generate_cli.py")
    generator = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(generator)
    assert read("cli.md") == generator.reference(), "run `make docs`"


EXAMPLES = {section.partition("\n")[0]: blocks(section, "sh")[0] for section in read("cli.md").split("\n## ")[1:]}
APPROVE = "flightrules plan approve plan.json --touch 'src/**'"
SHARE = "flightrules pack add https://example.com/acme/standards.git --ref v3"
BROKEN = "mkdir lib && echo 'eval(1)' > lib/a.py"
SIGNING = [f"standards {verb}" for verb in ("waive", "attest", "grant", "renew", "dismiss")]
BEFORE = {
    "init": "git switch -q main && git rm -rq standards && git commit -qm 'Start again'",
    "standards waive": BROKEN,
    "standards attest": "mkdir db && touch db/1.sql && echo 'line-length = 99' > ruff.toml",
    "standards request": BROKEN,
    "standards dismiss": BROKEN,
    "standards grant": f"{BROKEN} && flightrules standards request --rule ERR-001 --reason Needed",
    "standards renew": f"{BROKEN} && flightrules standards waive --rule ERR-001 --reason Needed --yes",
    "plan prompt": APPROVE,
    "plan verify": APPROVE,
    "pack update": SHARE,
    "pack remove": SHARE,
}


@pytest.mark.parametrize("command", EXAMPLES)
def test_each_commands_examples_run(empty, tmp_path, command):
    key, line = make_key(tmp_path, "lead")
    empty.git("config", "user.signingkey", key)
    empty.start({"AGENTS.md": "- Use tabs\n", "src/app.py": ""}).run("init")
    errors = rule_text(
        "ERR-001", rfc="RFC-001", when_paths="[lib]", waivable="true", body="```bad path=lib/a\neval(1)\n```"
    )
    migrations = rule_text("DB-002", rfc="RFC-001", when_paths="[db]", checker="manual-attestation")
    empty.write(
        {
            "standards/approvers": line,
            "standards/rfcs/hygiene/rules/e.md": errors,
            "standards/rfcs/hygiene/rules/d.md": migrations,
        }
    )
    empty.write({TOML: empty.read(TOML) + '\n[[gate]]\nname = "ruff"\npreset = "ruff"\n'})
    empty.run("pack", "test", "--adopt")
    empty.land()
    shared = Repo(tmp_path / "shared").commit(pack_files())
    shared.git("tag", "v3"), shared.git("tag", "v4")
    empty.git("config", "--global", "protocol.https.allow", "never")
    empty.git("config", "--global", f"url.{shared.root}.insteadOf", "https://example.com/acme/standards.git")
    subprocess.run(BEFORE.get(command, "true"), shell=True, cwd=empty.root, check=True)
    assert f"flightrules {command}" in EXAMPLES[command]
    for example in EXAMPLES[command].splitlines():
        words = shlex.split(
            example[example.rindex("flightrules " + command.split()[0]) :] if "mcp" in example else example
        )[1:]
        for file in empty.root.glob("standards/decisions/*"):
            words = [{"$FILE": str(file), "$ID": file.stem.partition("-")[2]}.get(word, word) for word in words]
        words += ["--yes"] * (command in SIGNING)
        ran = empty.spawn(*words, input="") if "mcp" in words else empty.text(*words)
        assert ran.status == 0, f"{example}\n{ran.text}"


def test_the_readmes_transcript_is_real(empty):
    rules = "- Never call `os.system()`\n- Use `logging`, not `print()`\n- Prefer small functions\n"
    empty.commit({"AGENTS.md": rules, "app.py": "import os\n"})
    (transcript,) = blocks((PROJECT / "README.md").read_text(), "console")
    for step in transcript.split("$ ")[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(command, shell=True, cwd=empty.root, capture_output=True, text=True)
        expected = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
        assert re.fullmatch(expected, done.stdout + done.stderr), f"{command}\n{done.stdout}{done.stderr}"


def test_the_demo_is_refused_and_then_accepted():
    out = subprocess.run(["sh", DOCS / "examples/demo.sh"], capture_output=True, text=True, check=True).stdout
    assert out.index("standards.drifted") < out.index("ok: 1 passed")


def test_the_orchestrator_sends_its_agent_back_until_the_check_passes(repo):
    agent = "if grep -q 'Mend this'; then echo 'int(x)'; else echo 'eval(x)'; fi > src/new.py"
    command = [sys.executable, DOCS / "examples/orchestrator.py", "plan.json", "src/**", "sh", "-c", agent]
    assert (subprocess.run(command, cwd=repo.root).returncode, repo.read("src/new.py")) == (0, "int(x)\n")


def test_the_library_is_what_its_page_says_and_never_prints(repo, capfd, monkeypatch):
    assert [name for name in flightrules.__all__ if not re.search(rf"`{name}\b", read("library.md"))] == []
    assert all(callable(getattr(flightrules, name)) for name in flightrules.__all__)
    monkeypatch.chdir(repo.write({"src/b.py": "eval(1)"}).root)
    exec(blocks(read("library.md"), "python")[0], {})
    assert capfd.readouterr() == (
        "R-1 Code must not call eval.\nsrc/b.py:1: rule-failed: R-1 is broken: 1 new finding\n",
        "",
    )
    with pytest.raises(flightrules.Refused, match="bad-frontmatter"):
        flightrules.load_pack(repo.write({rule_path(): "broken"}).root)


def test_every_problem_code_is_listed_and_no_other():
    used = set()
    for path in (PROJECT / "flightrules").rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)):
            if getattr(call.func, "id", "") == "Problem":
                used.add(call.args[0].value)
            used |= {
                keyword.value.value
                for keyword in call.keywords
                if keyword.arg == "code" and isinstance(keyword.value, ast.Constant)
            }
    first_cells = re.findall(r"^\| (`.*?) \|", read("output.md").partition("## Problem codes")[2], re.MULTILINE)
    assert {code for cell in first_cells for code in re.findall("`(.*?)`", cell)} == used


def test_every_field_is_documented():
    text = "".join(map(read, ("packs.md", "gates.md", "sharing.md", "syntax.md", "files-and-commits.md")))
    keys = {key for name in dir(fields) if name.endswith("_FIELDS") for key in getattr(fields, name)}
    assert [key for key in sorted(keys) if not re.search(rf"`{key}`|^{key} = ", text, re.MULTILINE)] == []


def test_the_documented_settings_load_and_the_ast_grep_gate_is_the_one_that_init_writes():
    for block in (block for page in ("gates.md", "presets.md", "judge.md") for block in blocks(read(page), "toml")):
        assert load({"standards/pack.toml": CONTRACT + block}).problems == ()
    assert tomllib.loads(blocks(read("presets.md"), "toml")[-1]) == tomllib.loads(linters.ast_grep_gate(local=True))


def test_every_preset_is_documented():
    assert re.findall(r"^\| `([\w-]+)` \| [A-Z].*\|.*\|", read("presets.md"), re.MULTILINE)[1:] == list(PRESETS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
