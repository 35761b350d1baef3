"""The title of the pull request that a change is checked for."""

import os
import re
from collections.abc import Mapping

from flightrules.repo.base import github_event_text

# GitLab marks a draft in its title, and takes the mark away before it merges.
_DRAFT = re.compile(r"\A(?:\s*(?:draft:|\[draft\]|\(draft\)))+", re.IGNORECASE)


def find_title(given: str | None, environ: Mapping[str, str] = os.environ) -> str | None:
    """The one that was given, or else the CI service's. A blank one is none."""
    if given and given.strip():
        return given.strip()
    title = github_event_text(environ, "pull_request", "title")
    return (title or _DRAFT.sub("", environ.get("CI_MERGE_REQUEST_TITLE", ""))).strip() or None
