"""How far an earlier finding about a whole file, or a waiver of one, reaches.

Such a finding has no lines to compare. Its `exact` may say what it is about instead: a name, or a size.
"""

import re

_SIZE = re.compile(r"<=([0-9]{1,20})")


def up_to(size: int) -> str:
    """This is a stored format."""
    return f"<={size}"


def admits(allowed: str, exact: str) -> bool:
    """Whether a finding's `exact` is no more than what was there before, or was signed."""
    if (most := _SIZE.fullmatch(allowed)) and (size := _SIZE.fullmatch(exact)):
        return int(size[1]) <= int(most[1])
    return exact in ("", allowed)
