"""Running the command that a pack names as its judge."""

import tempfile
import time

from flightrules.checkers.process import Finished, run_command
from flightrules.checkers.runner import Runner, cleared_environment
from flightrules.model.records import Settings

_REACHES_A_SERVICE = """
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
""".split()


def call_judge(text: str, settings: Settings, runner: Runner) -> Finished:
    """In an empty folder, so that an agent CLI picks up no instructions or settings from the change."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write(text.encode())
        stdin.seek(0)
        return run_command(
            settings.judge or "",
            cwd=runner.pool.folder(),
            env=cleared_environment((*_REACHES_A_SERVICE, *settings.judge_env)),
            deadline=time.monotonic() + settings.judge_timeout_secs,
            cancelled=runner.cancelled,
            keep_output=True,
            stdin=stdin,
        )
