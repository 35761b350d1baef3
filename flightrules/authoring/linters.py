"""Gates for common linters, set up so that nothing in a change can switch the linter off."""

from typing import NamedTuple

import tomlkit


class Preset(NamedTuple):
    name: str
    command: str
    """With `{}` for the program."""
    local_folder: str
    local_program: str
    """Where a project usually installs it, in a folder that git ignores."""
    output: str
    when_paths: tuple[str, ...]
    trusted_paths: tuple[str, ...]
    install: str
    install_locally: str
    """The commands that put it on PATH, and at `local_program`, in CI."""

    def gate(self, *, local: bool) -> str:
        """Its [[gate]] table, running the project's own copy of the tool or the one on PATH."""
        command = self.command.replace("{}", self.local_program if local else self.name)
        table = {"name": self.name, "command": tomlkit.string(command, literal=True), "output": self.output}
        lists = {
            "whenPaths": self.when_paths,
            "trustedPaths": self.trusted_paths,
            "borrow": [self.local_folder] * local,
        }
        return tomlkit.dumps({"gate": [table | {"passFiles": True} | {k: list(v) for k, v in lists.items() if v}]})


# Without E902, ruff only warns about a file that it cannot read, and passes it.
RUFF = Preset(
    "ruff",
    "{} check --ignore-noqa --extend-select E902 --no-fix --no-fix-only --no-cache --no-force-exclude"
    " --output-format sarif",
    ".venv",
    ".venv/bin/ruff",
    "sarif",
    ("*.py", "*.pyi"),
    ("pyproject.toml", "ruff.toml", ".ruff.toml"),
    "python -I -m pip install ruff",
    "python -I -m venv --clear .venv && .venv/bin/python -I -m pip install ruff",
)

# By itself, ESLint passes over a file in any folder named node_modules, even one that is committed.
ESLINT = Preset(
    "eslint",
    '{} --no-inline-config --no-warn-ignored --ignore-pattern "!**/node_modules/" --format json',
    "node_modules",
    "node_modules/.bin/eslint",
    "eslint-json",
    ("*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",),
    ("eslint.config.*", "eslint-suppressions.json", "package.json", ".gitignore"),
    "npm ci --ignore-scripts",
    "npm ci --ignore-scripts",
)

# ast-grep has no switch for its suppression comments, and skips a file that is not UTF-8 without a word.
# The two greps report each of those as a finding.
AST_GREP = Preset(
    "ast-grep",
    'scan() { grep -aHno ast-grep-ignore "$@"; LC_ALL=C.UTF-8 grep -aHnvx -m1 ".*" "$@";'
    ' {} scan --report-style short --color never "$@"; }; scan',
    "node_modules",
    "node_modules/.bin/ast-grep",
    "lines",
    ("*.{c,cc,cpp,cs,css,go,h,html,java,js,jsx,kt,lua,php,py,rb,rs,scala,sh,swift,ts,tsx}",),
    ("sgconfig.yml", "sgconfig.yaml", ".gitignore", ".ignore"),
    "npm install --global @ast-grep/cli",
    "npm ci",
)
