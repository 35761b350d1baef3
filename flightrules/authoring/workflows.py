"""The CI job that `init` writes."""

import json
import re
import shlex
from importlib.metadata import distribution

from flightrules.authoring.installs import Installs

FILL_IN = "git+https://FILL-IN/flightrules.git@COMMIT"

_GITHUB = """\
# Make this a required check, and list .github/ in CODEOWNERS: a pull request can edit its own workflow.
name: flightrules

on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # A rule may judge the title.
  merge_group:
  push:
    branches: [{branch}]

permissions:
  contents: read

jobs:
  flightrules:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # -I keeps a file of the pull request from standing in for pip.
      - run: {install}
{tools}      - run: flightrules check --format github
"""

_GITLAB = """\
# Require a passing pipeline to merge, and give this file a code owner: a merge request can edit its own pipeline.
flightrules:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - {install}
{tools}    - flightrules check --report gitlab=gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
"""


def install_source() -> str | None:
    """The git URL and commit that this copy was installed from, as pip recorded them."""
    origin = json.loads(distribution("flightrules").read_text("direct_url.json") or "{}")
    vcs = origin.get("vcs_info", {})
    if vcs.get("vcs") != "git":
        return None
    url = re.sub(r"^(https?://)[^/]*@", r"\1", origin["url"])
    return f"git+{url}@{vcs['commit_id']}"


def _install(source: str) -> str:
    return json.dumps(f"python -I -m pip install {shlex.quote(source)}")


def _scalar(text: str) -> str:
    """Bare only where YAML would read the same."""
    return text if re.fullmatch(r"[a-z][\w =@./-]*\w", text, re.ASCII) else json.dumps(text, ensure_ascii=False)


def _action(name: str, key: str, value: str) -> str:
    return f"      - uses: {name}\n        with:\n          {key}: {_scalar(value)}\n"


def github(source: str, branch: str, installs: Installs) -> str:
    """Its runners come with shellcheck and rustup."""
    steps = [_action("actions/setup-node@v4", "node-version", "22")] if installs.node else []
    if "golangci-lint" in installs.toolchain_commands:
        # The version in go.mod may be too old to build the linter.
        steps.append(_action("actions/setup-go@v5", "go-version", "stable"))
    commands = [*installs.commands, *(one for listed in installs.toolchain_commands.values() for one in listed)]
    steps += [f"      - run: {_scalar(command)}\n" for command in commands]
    return _GITHUB.format(install=_install(source), branch=json.dumps(branch), tools="".join(steps))


def gitlab(source: str, installs: Installs) -> str:
    packages = ["nodejs", "npm"] * installs.node + ["shellcheck"] * installs.shellcheck
    system = [f"apt-get update && apt-get install --yes {' '.join(packages)}"] if packages else []
    lines = [f"    - {_scalar(command)}\n" for command in (*system, *installs.commands)]
    lines += [f"    # Install {tool} here: this image lacks its toolchain.\n" for tool in installs.toolchain_commands]
    return _GITLAB.format(install=_install(source), tools="".join(lines))
