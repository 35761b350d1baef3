"""Seeded packs and repositories to measure on."""

import random
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

CONTRACT = '[pack]\nname = "bench"\nschema = 4\n\n[standards]\nroot = "rfcs"\n'
ENDINGS = ("py", "ts", "tsx", "go", "rs", "md", "sql", "java")
WORDS = "the a service must handle error request value before after each every call state user data test cache".split()
RULES_AN_RFC = 25


def git(root: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=root, check=True, stdout=subprocess.DEVNULL)


def write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root: Path, files: Mapping[str, str]) -> None:
    write(root, files)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "change")


def repository(root: Path, files: Mapping[str, str]) -> Path:
    """With main packed, as a clone's is, and on a branch."""
    root.mkdir()
    git(root, "init", "-qb", "main")
    commit(root, files)
    git(root, "repack", "-adq")
    git(root, "checkout", "-qb", "work")
    return root


def varied_scope(chance: random.Random) -> list[str]:
    service, module, ending = f"svc{chance.randrange(500)}", f"mod{chance.randrange(2000)}", chance.choice(ENDINGS)
    return chance.choice(
        [
            [f"services/{service}/**/*.{ending}"],
            [f"services/{service}/{module}"],
            [f"services/{service}/**", f"!services/{service}/**/*.md"],
            [f"**/{module}/*.{{{ending},json}}"],
            [f"services/*/{module}/**"],
            [f"**/file{chance.randrange(100_000)}_*.{ending}"],
            [f"*{chance.randrange(10_000)}_test.{ending}", f"docs/{module}"],
        ]
    )


def varied_paths(number: int) -> list[str]:
    """About twenty to a folder."""
    chance = random.Random(2)
    folders = [f"services/svc{chance.randrange(500)}/mod{chance.randrange(2000)}" for _ in range(number // 20 + 1)]
    kinds = [f"{kind}.{ending}" for kind in ("", "", "_test") for ending in ENDINGS]
    return [f"{chance.choice(folders)}/file{n}{chance.choice(kinds)}" for n in range(number)]


def pattern(number: int) -> str:
    """These share their first letters, which is the best case for the `git grep -P` that we are compared with."""
    shapes = (r"zban_{}\(", r"zold[_-]?api{}\b", r"zimport\s+old_{}\b", r"ztoken_{}\s*=\s*\w{{8,}}")
    return shapes[number % len(shapes)].format(number)


def rule_path(number: int) -> str:
    return f"standards/rfcs/topic{number // RULES_AN_RFC}/rules/R-{number:05}.md"


def pack(rules: int, *, patterns: bool = False, scoped: bool = True, settings: str = "") -> dict[str, str]:
    """Rules with about 1 KB of prose, two in three of them scoped. Without `patterns`, kranz reads it too."""
    chance, files = random.Random(1), {"standards/pack.toml": CONTRACT + settings}
    for number in range(rules):
        topic = number // RULES_AN_RFC
        header = f"---\nid: RFC-{topic}\ntitle: Topic {topic}\nowner: team{topic % 7}\nstatus: enforced\n---\n"
        files[f"standards/rfcs/topic{topic}/rfc.md"] = header
        scope = ", ".join(f'"{entry}"' for entry in varied_scope(chance)) if scoped and number % 3 else ""
        checker = f"forbid-pattern\npattern: {pattern(number)}" if patterns else "agent-judgement"
        files[rule_path(number)] = (
            f"---\nid: R-{number:05}\nrevision: 1\nrfc: RFC-{topic}\nlevel: {chance.choice(['must', 'should'])}\n"
            f"status: active\nstatement: Rule {number} says {' '.join(chance.choices(WORDS, k=12))}.\n"
            f"domains: [{chance.choice(WORDS)}]\nstages: [implementation, merge]\nwhen-paths: [{scope}]\n"
            f"checker: {checker}\nwaivable: true\n---\n{' '.join(chance.choices(WORDS, k=190))}\n"
        )
    return files


def pack_of(rules: Sequence[Mapping[str, str]], settings: str = "") -> dict[str, str]:
    """Enforced rules with these fields."""
    files = {"standards/pack.toml": CONTRACT + settings}
    files["standards/rfcs/all/rfc.md"] = "---\nid: RFC-1\ntitle: All\nowner: team\nstatus: enforced\n---\n"
    for number, given in enumerate(rules):
        fields = {"id": f"R-{number}", "revision": "1", "rfc": "RFC-1", "level": "must", "status": "active"}
        fields |= {"statement": "Do not.", "domains": "[]", "stages": "[merge]", "checker": "forbid-pattern", **given}
        lines = "".join(f"{key}: {value}\n" for key, value in fields.items())
        files[f"standards/rfcs/all/rules/R-{number}.md"] = f"---\n{lines}---\n"
    return files


def with_preset(files: Mapping[str, str], preset: str) -> dict[str, str]:
    """A pack of one pattern, with that rule checked by a gate instead."""
    gate = f'\n[[gate]]\nname = "{preset}"\npreset = "{preset}"\n'
    edited = {
        path: re.sub(r"pattern: .*\n", "", text).replace("forbid-pattern", f"gate:{preset}")
        for path, text in files.items()
    }
    return edited | {"standards/pack.toml": files["standards/pack.toml"] + gate}


def forked(root: Path, files: dict[str, str]) -> Path:
    """One rule is revised on the branch, and main has moved on meanwhile, with an edit to another."""
    repository(root, files | {"README.md": "first\n", "services/svc1/mod1/a.py": "x = 1\n"})
    git(root, "checkout", "-q", "main")
    commit(root, {"README.md": "second\n", rule_path(2): files[rule_path(2)] + "More prose.\n"})
    git(root, "checkout", "-q", "work")
    revised = files[rule_path(1)].replace("revision: 1", "revision: 2").replace("says", "now says")
    commit(root, {rule_path(1): revised, "services/svc1/mod1/a.py": "x = 2\n"})
    return root


def source_files(number: int) -> dict[str, str]:
    """About 2 KB each, and no two alike."""
    chance = random.Random(3)
    lines = [
        f"    {'_'.join(chance.choices(WORDS, k=2))} = call_{n}({', '.join(chance.choices(WORDS, k=3))})\n"
        for n in range(5000)
    ]
    return {path: f"# {path}\n" + "".join(chance.choices(lines, k=45)) for path in varied_paths(number)}
