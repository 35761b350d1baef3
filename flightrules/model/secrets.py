"""Masking credentials in whatever is shown or stored. Logs and reports outlive a branch that was rewritten.

This goes by shape, not by rule, so a token is masked whichever rule or tool quotes its line.
"""

import re

# The lengths are far below the real ones, since a line may have been cut in the middle of a token.
_TOKEN = re.compile(
    r"AKIA[0-9A-Z]{6,}|ASIA(?=[A-Z]*[0-9])[0-9A-Z]{12,}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_live_|sk-(?:ant|proj)-|pypi-AgE|AIza)[\w-]{6,}"
)
_RUN = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/]{15,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/]{31,}")
_KEY_BODY = re.compile(r"(?<=PRIVATE KEY)(?: BLOCK)?-----.*?(?:-----END|\Z)", re.DOTALL)


def masked(text: str) -> str:
    """The text with only the first four characters of each credential, which is enough to say what kind it is."""
    text = _KEY_BODY.sub(lambda body: _RUN.sub(_start, body[0]), text)
    text, tokens = _TOKEN.subn(_start, text)
    # A key's ID often has its secret beside it, and that has no shape of its own.
    return (_RUN if tokens else _LONG_RUN).sub(_start_if_random, text)


def _start(secret: re.Match[str]) -> str:
    return secret[0][:4] + "****"


def _start_if_random(run: re.Match[str]) -> str:
    """Random text changes between capitals, small letters and digits twice as often as a name or a path does."""
    is_mixed = re.search("[a-z]", run[0]) and re.search("[A-Z]", run[0])
    changes = len(re.findall("[a-z]+|[A-Z]+|[0-9]+|[+/]", run[0]))
    return _start(run) if is_mixed and changes >= 0.42 * len(run[0]) else run[0]
