"""A real repository that starts valid, so that each test changes one thing."""

import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from flightrules.cli import main
from flightrules.model.tree import MemoryTree
from flightrules.pack.loader import Loader

PROJECT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
CONTRACT = '[pack]\nname = "acme"\nschema = 4\n\n[standards]\nroot = "rfcs"\n'
TOML = "standards/pack.toml"
RFC_PATH = "standards/rfcs/main/rfc.md"


def document(defaults, fields, body):
    values = defaults | {key.replace("_", "-"): value for key, value in fields.items()}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in values.items() if value is not None) + f"---\n{body}"


def rfc_text(name="RFC-1", body="Why.\n", **fields):
    return document({"id": name, "title": "Safety", "owner": "platform", "status": "enforced"}, fields, body)


def rule_text(name="R-1", body="Why.\n", **fields):
    defaults = {"id": name, "revision": 1, "rfc": "RFC-1", "level": "must", "status": "active"}
    defaults |= {"statement": "Code must not call eval.", "domains": "[]", "stages": "[implementation, merge]"}
    defaults |= {"when-paths": "[src]", "checker": "forbid-pattern"}
    if fields.get("checker", "forbid-pattern") == "forbid-pattern":
        defaults["pattern"] = r"\beval\("
    return document(defaults, fields, body)


def rule_path(name="R-1"):
    return f"standards/rfcs/main/rules/{name}.md"


def gate_table(command, name="g", **options):
    keys = {"name": name, "command": command} | options
    return "\n[[gate]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def pack_files():
    return {TOML: CONTRACT, RFC_PATH: rfc_text(), rule_path(): rule_text()}


def load(files=None):
    """The usual pack with some files replaced, loaded from memory."""
    merged = {path: data for path, data in (pack_files() | (files or {})).items() if data is not None}
    encoded = {path: data.encode() if isinstance(data, str) else data for path, data in merged.items()}
    return Loader().load(MemoryTree(encoded), "standards")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def errors(self):
        return sorted({problem["code"] for problem in self.json["problems"] if problem["severity"] == "error"})

    @property
    def warnings(self):
        return sorted({problem["code"] for problem in self.json["problems"] if problem["severity"] == "warning"})

    @property
    def verdict(self):
        return self.status, self.errors

    def problem(self, code):
        return next(problem for problem in self.json["problems"] if problem["code"] == code)

    def rule(self, name="R-1"):
        return next(rule for rule in self.json["rules"] if rule["id"] == name)

    def places(self, name="R-1"):
        return [(finding["path"], finding["line"]) for finding in self.rule(name)["findings"]]

    @property
    def ids(self):
        return [rule["id"] for rule in self.json["rules"]]


ACCEPTED = (0, [])


def refused(*codes):
    return 1, sorted(codes)


BLOCKED = refused("rule-failed")
UNCHECKED = refused("not-evaluated")


def undecided(*codes):
    return 2, sorted(codes)


def run_in_process(arguments, cwd, stdin=""):
    streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True) for data in (stdin.encode(), b"", b"")]
    saved = sys.stdin, sys.stdout, sys.stderr
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    sys.stdin, sys.stdout, sys.stderr = streams
    try:
        with contextlib.chdir(cwd):
            main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return Ran(stop.code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))
    finally:
        sys.stdin, sys.stdout, sys.stderr = saved
        for number, handler in handlers.items():
            signal.signal(number, handler)
    raise AssertionError("main() returned without exiting")


class Repo:
    def __init__(self, root, *init_options):
        self.root = Path(root)
        if not (self.root / ".git").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            self.git("init", "-q", "-b", "main", *init_options)

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file. One that starts with #! is executable."""
        for name, data in files.items():
            path = self.root / name
            if data is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            if data[:2] == "#!":
                path.chmod(0o755)
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        return self.write({name: self.read(name).replace(old, new)})

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def start(self, files=None):
        """Commit to main, and begin a branch from there."""
        self.git("checkout", "-q", "main", check=False)
        self.commit(files)
        self.git("checkout", "-q", "-B", "work")
        return self

    def land(self):
        """Merge the branch into main, and begin it again."""
        self.commit()
        self.git("branch", "-f", "main", "HEAD")
        return self

    def move_main(self, files):
        """Commit to main behind the branch's back."""
        elsewhere = self.root.parent / f"{self.root.name}-main"
        self.git("worktree", "add", "-q", elsewhere, "main")
        Repo(elsewhere).commit(files)
        self.git("worktree", "remove", elsewhere)
        return self

    def with_gate(self, command, files=None, rule=None, **options):
        contract = CONTRACT + gate_table(command, **options)
        return self.start({TOML: contract, rule_path(): rule_text(checker="gate:g", **(rule or {}))} | (files or {}))

    def clone(self, name, *options):
        self.git("clone", "-q", *options, f"file://{self.root}", self.root.parent / name)
        return Repo(self.root.parent / name)

    def snapshot(self):
        """Every byte of the checkout and of .git."""
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def text(self, *arguments, cwd="", stdin=""):
        return run_in_process(arguments, self.root / cwd, stdin)

    def run(self, *arguments, cwd=""):
        return self.text(*arguments, "--format", "json", cwd=cwd)

    def spawn(self, *arguments, program="flightrules", **options):
        """The installed command, as its own process."""
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return Ran(done.returncode, done.stdout, done.stderr)

    def lint(self, *arguments, **options):
        return self.run("standards", "lint", "--against", "main", *arguments, **options)

    def check(self, *arguments, **options):
        return self.run("check", *arguments, **options)


def make_key(folder, name):
    """An SSH key, and its line for an approvers file."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not on PATH")
    key = folder / name
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
    return key, f"{name}@example.com {key.with_suffix('.pub').read_text().strip()}\n"


def is_running(pid):
    """A killed process takes a moment to go, and a zombie that no init process has collected is not running."""
    for _ in range(100):
        try:
            os.kill(pid, 0)
            if Path("/proc").exists() and Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                return False
        except (ProcessLookupError, FileNotFoundError):
            return False
        time.sleep(0.05)
    return True
