"""Instants, as text of one fixed width so that they compare as strings."""

import re
from datetime import UTC, datetime, timedelta

_SHAPE = r"(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?([Zz]|[+-]\d\d:?\d\d)?)?"


def instant(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(microsecond=0, tzinfo=None).isoformat() + "Z"


def now() -> str:
    return instant(datetime.now(UTC))


def parse_instant(text: str) -> str:
    """Normalise an RFC 3339 instant, or a date (midnight UTC). Raises ValueError with the cause."""
    found = re.fullmatch(_SHAPE, text, re.ASCII)
    if not found:
        raise ValueError(f"`{text}` is not a date like 2026-09-01 or an instant like 2026-09-01T12:00:00Z")
    day, time, offset = found.groups()
    if time and not offset:
        raise ValueError(f"`{text}` has no offset from UTC; end it with Z, or one like +02:00")
    try:
        return instant(datetime.fromisoformat(f"{day}T{time or '00:00'}{(offset or 'Z').upper()}"))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"`{text}` is not a real date and time ({error})") from None


def days_after(start: str, days: int) -> str:
    return instant(datetime.fromisoformat(start) + timedelta(days=days))
