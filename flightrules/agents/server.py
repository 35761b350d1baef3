"""`agents mcp`: the rules over the Model Context Protocol. No tool here can waive, attest or approve."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from flightrules.agents.answers import Answers
from flightrules.authoring import trying
from flightrules.authoring.lifecycle import promote
from flightrules.authoring.setting import set_rules
from flightrules.authoring.suggestions.command import suggest
from flightrules.model.problem import FlightRulesError, Problem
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

    _add_authoring(server, answers)
    return server


def _add_authoring(server: MCPServer, answers: Answers) -> None:
    """These work on the working tree's pack, which judges nothing until it has landed."""
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    edits_the_pack = ToolAnnotations(destructive_hint=False, open_world_hint=False)

    @server.tool(annotations=read_only)
    def try_checker(
        fields: dict[str, Any] | None = None,
        id: str | None = None,
        bad: list[str] | None = None,
        good: list[str] | None = None,
        example_path: str | None = None,
        last: int = trying.USUAL_CHANGES,
    ) -> dict[str, Any]:
        """Run a built-in checker on examples, the tree and the last changes. It writes nothing.

        `fields` are a rule's, such as {"checker": "forbid-syntax", "pattern": "eval($$$)", "when-paths": ["src"]} or
        {"checker": "forbid-import", "modules": ["src/db"]}. With the `id` of a rule, they add to its own. Each of `bad`
        and `good` is a file's text, a commit's message, or for a checker of names or edits paths with commas between.
        """
        with _explained():
            examples: dict[str, Any] = {"bad": bad or (), "good": good or (), "example_path": example_path}
            return trying.try_checker(fields or {}, id, **examples, last=max(last, 0), **answers.place).to_json()

    @server.tool(annotations=read_only)
    def suggest_checkers(ids: list[str] | None = None) -> dict[str, Any]:
        """Propose checkers, with evidence, for the rules that have none. accept_suggestions takes the right ones."""
        with _explained():
            return suggest(ids or (), **answers.place).to_json()

    @server.tool(annotations=edits_the_pack)
    def accept_suggestions(ids: list[str]) -> dict[str, Any]:
        """Give these rules, or those of these RFCs, their suggested checkers. Only if asked to work on the rules."""
        with _explained(), answers.editing:
            return suggest(ids, write=bool(ids), **answers.place).to_json()

    @server.tool(annotations=edits_the_pack)
    def set_checker(
        id: str,
        fields: dict[str, Any],
        bad: list[str] | None = None,
        good: list[str] | None = None,
        example_path: str | None = None,
        new_examples: bool = False,
    ) -> dict[str, Any]:
        """Give a rule a checker and examples, as in try_checker, or a `level`. Only if asked to work on the rules."""
        with _explained(), answers.editing:
            examples: dict[str, Any] = {"bad": bad or (), "good": good or (), "example_path": example_path}
            return set_rules([id], fields, **examples, new_examples=new_examples, **answers.place).to_json()

    @server.tool(annotations=edits_the_pack)
    def promote_rules(ids: list[str]) -> dict[str, Any]:
        """Take RFCs or rules one step on towards blocking. Only if asked to work on the rules."""
        with _explained(), answers.editing:
            if not ids:
                fix = "give the `ids` of RFCs, or of rules that are on trial"
                raise FlightRulesError(Problem("usage", "say what to promote", fix=fix))
            return promote(ids, **answers.place).to_json()
