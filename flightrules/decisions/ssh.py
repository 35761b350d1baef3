"""Signing and verifying with OpenSSH's `ssh-keygen -Y`."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from flightrules.model.problem import FlightRulesError, Problem
from flightrules.model.text import unix_lines

NAMESPACE = "flightrules"


def _ssh_keygen(*arguments: str | Path, stdin: bytes | None) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True, env=os.environ | {"TZ": "UTC"}
        )
    except FileNotFoundError:
        fix = "install OpenSSH 8.9 or later"
        raise FlightRulesError(
            Problem("cannot-sign", "decisions need ssh-keygen, which is not on PATH", fix=fix)
        ) from None


def sign(content: bytes, key: str) -> str:
    """`key` is a key's file or, as git's user.signingkey allows, a public key whose private half an agent holds."""
    with tempfile.TemporaryDirectory(prefix="flightrules-") as name:
        folder, literal = Path(name), key.removeprefix("key::")
        key_file = Path(os.path.expanduser(key))
        if re.match(r"(ssh|ecdsa|sk)-\S+ ", literal):
            key_file = folder / "key.pub"
            key_file.write_text(literal + "\n")
        elif not key_file.is_file():
            fix = "pass --key FILE, or set git's user.signingkey to an SSH key"
            raise FlightRulesError(Problem("cannot-sign", f"the key `{key}` is not a file", fix=fix))
        (folder / "content").write_bytes(content)
        # The content goes in a file because ssh-keygen asks for a passphrase only if its input is the terminal.
        done = _ssh_keygen("sign", "-n", NAMESPACE, "-f", key_file, folder / "content", stdin=None)
        if done.returncode:
            said = tuple(done.stderr.decode(errors="replace").splitlines())
            raise FlightRulesError(Problem("cannot-sign", f"ssh-keygen could not sign with `{key}`", details=said))
        return (folder / "content.sig").read_text()


def find_signer(content: bytes, signature: str, approvers: bytes, at: str) -> str:
    """The approver whose key signed this content. Raises ValueError if there is none."""
    with tempfile.TemporaryDirectory(prefix="flightrules-") as name:
        allowed, signature_file = Path(name, "approvers"), Path(name, "signature")
        allowed.write_bytes(unix_lines(approvers))
        signature_file.write_text(signature, errors="replace")
        common = ("-f", allowed, "-s", signature_file, f"-Overify-time={re.sub(r'[^0-9]', '', at)}")
        principals = os.fsdecode(_ssh_keygen("find-principals", *common, stdin=b"").stdout).splitlines()
        for principal in principals:
            if not _ssh_keygen("verify", *common, "-n", NAMESPACE, "-I", principal, stdin=content).returncode:
                return principal
    if principals:
        raise ValueError("its signature does not match its content, so it was edited or signed for something else")
    raise ValueError("it is not signed by a key in the base's approvers file")
