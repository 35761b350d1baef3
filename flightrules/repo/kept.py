"""What is kept in the user's cache from one run to the next, to save a gate's time."""

import os
import shutil
import time

from flightrules.model.text import content_hash
from flightrules.repo.files import cache_path
from flightrules.repo.repository import Repository

_KEPT_SECONDS = 7 * 86_400


def may_keep_things(repository: Repository) -> bool:
    """Gates are not sandboxed and can write any cache, so nothing is kept in CI, where changes are not trusted."""
    in_ci = any(
        os.environ.get(name)
        for name in ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION")
    )
    return not in_ci and repository.relative(cache_path()) is None


def kept_folder(repository: Repository, name: str) -> str:
    """A private folder for one checkout. Those of checkouts that have not been checked for a week are removed."""
    everything = cache_path("checkouts")
    os.makedirs(everything, mode=0o700, exist_ok=True)
    ours = f"{everything}/{content_hash(repository.root)[:16]}"
    os.makedirs(f"{ours}/{name}", exist_ok=True)
    os.utime(ours)
    for other in list(os.scandir(everything)):
        if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
            shutil.rmtree(other.path, ignore_errors=True)
    return os.path.realpath(f"{ours}/{name}")
