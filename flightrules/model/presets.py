"""What each `preset` of a gate stands for. Packs, digests and pins hold only its name, so a fix here reaches everyone.

Pins do hash the files that `configuration` and `imports` pick out. To change those, add a version of own files.
"""

from typing import Literal, NamedTuple


class Preset(NamedTuple):
    program: str
    arguments: str
    """Shell words. `$FLIGHTRULES_CACHE` is a folder of the run's own."""
    output: str
    given: Literal["changed", "all", "none"]
    """Which of the files in scope it is handed. A tool that reads across files needs all, or finds them itself."""
    when_paths: tuple[str, ...]
    configuration: tuple[str, ...]
    imports: str = ""
    """Finds what a configuration file takes more configuration from."""
    borrow: tuple[str, ...] = ()
    """Names of folders, looked for in the gate's folder and those above it."""
    deaf: str = ""
    """The option that makes the tool disregard its suppression comments."""
    suppression: str = ""
    """Finds such a comment."""
    still_heard: str = ""
    """Finds one that works in spite of `deaf`."""
    before: str = ""
    """Shell that goes in front of the program."""
    last: str = ""
    """Words that have to follow the gate's own `args`."""
    shebang: str = ""
    """Finds the first line of a script that is the tool's, although its name has no ending."""
    scenario_files: tuple[str, ...] = ()
    keeps_cache: bool = False
    """Whether it builds: it then runs only in a scratch tree, and its built dependencies stay beside that."""
    prefers_stubs: bool = False
    """Whether it reads a `.pyi` file in place of the `.py` beside it, and refuses to be given both."""
    statuses: tuple[int, ...] = (0, 1)
    """The exits of a run that got through."""
    version: str = "--version"
    fetch_variables: tuple[str, ...] = ()
    """Globs for the variables that say where it fetches dependencies from. None may choose what is built or linted."""
    fetch_command: str = ""
    """What fetches them beforehand."""


_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_PYTHON = ("*.py", "*.pyi")
_QUOTED = r"""["']([^"'\n]+)["']"""
_TYPE_IGNORE = r"#\s*type:\s*ignore\b|@(?:\w+\.)?no_type_check\b"

PRESETS = {
    "ruff": Preset(
        "ruff",
        # Without E902, ruff only warns about a file that it cannot read.
        "check --extend-select E902 --no-fix --no-fix-only --no-cache --no-force-exclude --output-format json",
        "ruff-json",
        "changed",
        (*_PYTHON, "*.ipynb"),
        ("pyproject.toml#tool.ruff", "ruff.toml", ".ruff.toml"),
        imports=rf"(?m)^\s*extend\s*=\s*{_QUOTED}",
        borrow=(".venv", "venv"),
        deaf="--ignore-noqa",
        suppression=r"(?i)#\s*(?:(?:ruff|flake8):\s*)?noqa\b|#\s*ruff:\s*(?:disable|ignore|file-ignore)\b|\bisort:\s*(?:skip|off)",
        still_heard=r"#\s*(?:ruff:\s*)?isort:\s*(?:skip|off)",
    ),
    "mypy": Preset(
        "mypy",
        '--output json --no-error-summary --cache-dir "$FLIGHTRULES_CACHE"',
        "mypy-json",
        "all",
        _PYTHON,
        ("pyproject.toml#tool.mypy", "mypy.ini", ".mypy.ini", "setup.cfg#mypy"),
        imports=r"(?ms)^plugins\s*=\s*(?:\[(.*?)\]|([^\n]*(?:\n[ \t][^\n]*)*))",
        borrow=(".venv", "venv"),
        prefers_stubs=True,
        suppression=rf"{_TYPE_IGNORE}|#\s*mypy:\s*(?:ignore|disable|allow|no-|.*=\s*[Ff]alse)",
    ),
    "pyright": Preset(
        "pyright",
        "--outputjson",
        "pyright-json",
        "all",
        _PYTHON,
        ("pyproject.toml#tool.pyright", "pyrightconfig.json"),
        imports=rf"""\bextends"?\s*[:=]\s*{_QUOTED}""",
        borrow=(".venv", "venv", "node_modules"),
        suppression=rf"{_TYPE_IGNORE}|#\s*pyright:(?!\s*strict\s*$)",
    ),
    "eslint": Preset(
        "eslint",
        # By itself, ESLint passes over a file in any folder named node_modules, even one that is committed.
        '--pass-on-unpruned-suppressions --ignore-pattern "!**/node_modules/" --format json',
        "eslint-json",
        "all",
        ("*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte}",),
        ("eslint.config.*", "eslint-suppressions.json"),
        imports=rf"\b(?:from|import|require)\s*\(?\s*{_QUOTED}|['\"]([\w./-]*\.\w*ignore)['\"]",
        borrow=("node_modules",),
        deaf="--no-inline-config",
        suppression=r"(?://|/\*|<!--)\s*eslint(?:-disable|\s)",
        scenario_files=("package.json", "tsconfig*.json"),
    ),
    "tsc": Preset(
        "tsc",
        # A composite project cannot stop being incremental, so every project is, from nothing.
        "--noEmit --pretty false --listFiles --extendedDiagnostics"
        ' --incremental --tsBuildInfoFile "$FLIGHTRULES_CACHE"',
        "tsc",
        "none",
        ("*.{ts,tsx,mts,cts}",),
        ("tsconfig.json", "tsconfig.*.json"),
        imports=r'"extends"\s*:\s*(?:\[([^\]]*)\]|"([^"]+)")',
        borrow=("node_modules",),
        suppression=r"(?i)(?:^|[/*])[^\w\n]*@ts-(?:ignore|expect-error|nocheck)",
        scenario_files=("package.json",),
        statuses=(0, 1, 2),
    ),
    "golangci-lint": Preset(
        "golangci-lint",
        "run --output.json.path stdout --output.text.path stderr --show-stats=false --path-mode abs --fix=false"
        " --max-issues-per-linter 0 --max-same-issues 0 --uniq-by-line=false --allow-parallel-runners"
        " --new=false --new-from-rev= --new-from-merge-base= --issues-exit-code 1",
        "golangci-json",
        "none",
        ("*.go",),
        (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"),
        suppression=r"//\s*(?:nolint|lint:(?:file-)?ignore|revive:disable|gosec:disable)|#nosec\b"
        r"|^//line |(?i:^// code generated .*do not edit)",
        # It drops every finding whose path starts with that of Go's cache, even in the middle of a folder's name.
        before="""case "$PWD" in "$(go env GOCACHE)"*) echo "GOCACHE hides this folder; move it" >&2;"""
        " exit 3;; esac;"
        # Only its loader says which files it read. `go list` would not know the build tags of the configuration.
        ' GL_DEBUG=loader GOLANGCI_LINT_CACHE="$FLIGHTRULES_CACHE"',
        last="./...",
        scenario_files=("go.mod", "go.sum"),
        # Not GOFLAGS, which sets build tags and overlays, nor GOENV, which names a file that can set GOFLAGS.
        fetch_variables=("GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE", "GOVCS", *_PROXIES),
        fetch_command="go mod download",
    ),
    "clippy": Preset(
        "cargo",
        'clippy --workspace --all-targets --quiet --message-format json --target-dir "$FLIGHTRULES_CACHE"',
        "cargo-json",
        "none",
        ("*.rs",),
        (
            *("clippy.toml", ".clippy.toml", "**/.cargo/config.toml", "**/.cargo/config"),
            *("Cargo.toml#lints", "Cargo.toml#workspace.lints"),
        ),
        suppression=r"#!?\[\s*(?:cfg_attr\s*\(.*)?\b(?:allow|expect)\s*\([^)]*|cfg\s*\(\s*not\s*\(\s*clippy",
        last="-- --cap-lints warn",  # Or a lint that is denied stops the crates that depend on its own.
        scenario_files=("Cargo.toml", "Cargo.lock", "*.rs", "README.md"),
        before="find . -name '*.rs' -type f -exec touch {} +;",  # So that nothing of the tree's own is taken for fresh.
        keeps_cache=True,
        statuses=(0,),
        version="clippy --version",
        fetch_variables=(
            *("CARGO_NET_OFFLINE", "CARGO_NET_GIT_FETCH_WITH_CLI", "CARGO_HTTP_PROXY", "CARGO_HTTP_CAINFO"),
            *("CARGO_REGISTRIES_*_INDEX", "CARGO_REGISTRIES_*_PROTOCOL", "RUSTUP_DIST_SERVER", *_PROXIES),
        ),
        fetch_command="cargo fetch",
    ),
    "shellcheck": Preset(
        "shellcheck",
        "--format json1 --external-sources",
        "shellcheck-json",
        "changed",
        ("*.{sh,bash,ksh,bats}",),
        (".shellcheckrc", "shellcheckrc"),
        borrow=(".venv", "venv"),
        suppression=r"#\s*shellcheck\s.*\b(?:disable=|source=/dev/null)",
        shebang=r"#!.*\b(?:ba|da|k)?sh\b",
    ),
    "semgrep": Preset(
        "semgrep",
        "scan --json --quiet --metrics off --disable-version-check --no-git-ignore --no-rewrite-rule-ids"
        " --max-target-bytes 0"
        ' $(for c in .semgrep .semgrep.y*ml semgrep.y*ml; do [ -e "$c" ] && echo "--config=$c"; done)',
        "semgrep-json",
        "changed",
        ("**",),
        ("**/.semgrep/**", ".semgrep.yml", ".semgrep.yaml", "semgrep.yml", "semgrep.yaml", ".semgrepignore"),
        borrow=(".venv", "venv"),
        deaf="--disable-nosem",
        suppression=r"\bnosem(?:grep)?\b",
        version="--version --disable-version-check",  # Or it asks a server, and waits if there is none.
    ),
}
