"""Signing and verifying with OpenSSH's `ssh-keygen -Y`."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import unix_lines
from flightrules.pack.approvers import NAMESPACE

_SAMPLE_APPROVER = b"sample ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICtQxwsrl1H8SOERzkS+fNUvpYoDhhadfWiTdrucKik2\n"
_SAMPLE_SIGNATURE = """\
-----BEGIN SSH SIGNATURE-----
U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgK1DHCyuXUfxI4RHORL581S+lig
OGFp19aJN2u5wqKTYAAAALZmxpZ2h0cnVsZXMAAAAAAAAABnNoYTUxMgAAAFMAAAALc3No
LWVkMjU1MTkAAABACjMZdzjyInzCxaM8bZHJSvFHwP+KVSK69lF/XCrixcfpZYfux317LF
K7LOAvzNrFvMR1n4zNj/b9Wyqj/h9zBw==
-----END SSH SIGNATURE-----
"""
"""Of no content, by a key that was thrown away."""
_LONG_AGO = "2000-01-01T00:00:00Z"
_CHATTER = ("Signing file ", "Write signature to ")


def _cannot_run(program: str) -> FlightRulesError:
    message = f"decisions need {program}, which cannot be run"
    return FlightRulesError(Problem("cannot-sign", message, fix="install OpenSSH 8.9 or later"))


def _ssh_keygen(*arguments: str | Path, stdin: bytes) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True, env=os.environ | {"TZ": "UTC"}
        )
    except OSError:
        raise _cannot_run("ssh-keygen") from None


def sign(content: bytes, key: str, program: str, tell: Callable[[str], None] | None = None) -> str:
    """`key` is a key's file or, as git's user.signingkey allows, a public key whose private half an agent holds.

    `tell` gets what the program says while it runs, such as a request to touch a hardware key.
    """
    with tempfile.TemporaryDirectory(prefix="flightrules-") as name:
        folder, literal = Path(name), key.removeprefix("key::")
        key_file = Path(os.path.expanduser(key))
        if re.match(r"(ssh|ecdsa|sk)-\S+ ", literal):
            key_file = folder / "key.pub"
            key_file.write_text(literal + "\n")
        elif not key_file.is_file():
            fix = "pass --key FILE, or set git's user.signingkey to an SSH key"
            raise FlightRulesError(Problem("cannot-sign", f"the key `{key}` is not a file", fix=fix))
        # The content goes in a file because ssh-keygen asks for a passphrase only if its input is the terminal.
        unsigned, signature, said = folder / "content", folder / "content.sig", []
        unsigned.write_bytes(content)
        command = [os.path.expanduser(program), "-Y", "sign", "-n", NAMESPACE, "-f", str(key_file), str(unsigned)]
        try:
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        except OSError:
            raise _cannot_run(program) from None
        with process:
            for line in process.stderr or ():
                said.append(line.rstrip())
                if tell and not line.startswith(_CHATTER):
                    tell(line.rstrip())
        if process.returncode or not signature.is_file():
            raise FlightRulesError(
                Problem("cannot-sign", f"{program} could not sign with `{key}`", details=tuple(said))
            )
        return signature.read_text()


class _Answer(NamedTuple):
    listed: list[str]
    """The names that the approvers give the key."""
    verified: tuple[str, ...]
    is_intact: bool
    said: bytes


def _ask(content: bytes, signature: str, approvers: bytes, at: str) -> _Answer:
    with tempfile.TemporaryDirectory(prefix="flightrules-") as name:
        allowed, signature_file = Path(name, "approvers"), Path(name, "signature")
        allowed.write_bytes(unix_lines(approvers))
        signature_file.write_text(signature, errors="replace")
        common = ("-f", allowed, "-s", signature_file, f"-Overify-time={re.sub(r'[^0-9]', '', at)}")
        found = _ssh_keygen("find-principals", *common, stdin=b"")
        listed = os.fsdecode(found.stdout).splitlines()
        tried = {one: _ssh_keygen("verify", *common, "-n", NAMESPACE, "-I", one, stdin=content) for one in listed}
        verified = tuple(one for one, done in tried.items() if not done.returncode)
        alone = ("check-novalidate", "-n", NAMESPACE, "-s", signature_file)
        is_intact = bool(verified) or not _ssh_keygen(*alone, stdin=content).returncode
        return _Answer(listed, verified, is_intact, found.stderr + b"".join(done.stderr for done in tried.values()))


@cache
def _require_working(path: str | None) -> None:
    """ssh-keygen exits alike for a bad signature and for a fault of its own, so it is tried on a good one."""
    answer = _ask(b"", _SAMPLE_SIGNATURE, _SAMPLE_APPROVER, _LONG_AGO)
    if not answer.verified:
        message = "ssh-keygen cannot verify any signature here, so it is not known which decisions count"
        fix = "use OpenSSH 8.9 or later, as a user who has an entry in /etc/passwd"
        said = tuple(answer.said.decode(errors="replace").splitlines()[:5])
        raise FlightRulesError(Problem("cannot-verify", message, fix=fix, details=said))


def find_signer(content: bytes, signature: str, approvers: bytes, at: str) -> tuple[str, ...]:
    """Every name of the approver whose key signed this content. Raises ValueError if there is none."""
    answer = _ask(content, signature, approvers, at)
    if answer.verified:
        return answer.verified
    _require_working(os.environ.get("PATH"))
    if not answer.is_intact:
        raise ValueError("its signature does not match its content, so it was edited or signed for something else")
    if answer.listed:
        raise ValueError(f"the line for {answer.listed[0]} in the base's approvers does not allow `{NAMESPACE}` now")
    raise ValueError("it is not signed by a key in the base's approvers file, or that key's time is up")
