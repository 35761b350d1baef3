import os
import tempfile

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support import BIN, Repo, pack_files

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("unshrunk", settings.get_profile("seeded"), phases=[Phase.generate])
settings.load_profile("unshrunk" if "INVERTING" in os.environ else "seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's git configuration, caches, SSH agent or CI service."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "CI", "XDG_", "SSH_")):
            monkeypatch.delenv(name)
    home, temporary = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("tmp")
    (home / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    monkeypatch.setenv("FLIGHTRULES_DEBUG", "1")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield
    assert not [name for name in os.listdir(temporary) if name.startswith("flightrules-")], "a scratch folder was left"


@pytest.fixture
def empty(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def repo(empty):
    """On a branch from a main that enforces R-1: no eval under src."""
    return empty.start(pack_files() | {"src/app.py": "x = 1\n", "README.md": "Hello\n"})
