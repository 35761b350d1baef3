"""`agents mcp`: the base's rules over the Model Context Protocol. No tool here can waive, attest or approve."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from flightrules.agents.answers import Answers
from flightrules.model.problem import FlightRulesError
from flightrules.model.text import printable

_INSTRUCTIONS = (
    "This repository's engineering standards. Call rules_for_paths before you edit files, and check before you finish. "
    "An enforced MUST blocks the merge. Only a person can waive a rule."
)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FlightRulesError as error:
        raise ToolError(printable(str(error))) from None
    except ValueError as error:  # A NUL in a path, which no file system takes.
        raise ToolError(printable(f"usage: {error}")) from None


def build_server(answers: Answers) -> MCPServer:
    server = MCPServer("flightrules", instructions=_INSTRUCTIONS, version=version("flightrules"), log_level="WARNING")
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)

    @server.tool(annotations=read_only)
    def rules_for_paths(
        paths: list[str],
        stage: Literal["planning", "implementation", "validation", "merge"] | None = None,
        task_class: str | None = None,
        offset: int = 0,
    ) -> dict[str, Any]:
        """List the rules that apply to files or folders, given from the repository's root. They need not exist yet.

        Enforced rules come first. If the answer has nextOffset, call again with it for the rest.
        """
        with _explained():
            return answers.rules_for(paths, stage, task_class, offset)

    @server.tool(annotations=read_only)
    def get_rule(id: str) -> dict[str, Any]:
        """Get one rule by its ID, with its rationale, its examples and its RFC."""
        with _explained():
            return answers.rule(id)

    @server.tool(annotations=read_only)
    def search_rules(query: str, offset: int = 0) -> dict[str, Any]:
        """Find the rules in force whose ID, statement, domains or RFC title hold every word of the query."""
        with _explained():
            return answers.search(query, offset)

    @server.tool()
    def check(staged: bool = False) -> dict[str, Any]:
        """Judge the working tree's change as CI will. This runs the pack's gates. `ok` says whether it may merge."""
        with _explained():
            return answers.check(staged)

    return server
