import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.support import BIN, rule_path, rule_text


def test_the_real_client_gets_the_bases_rules_and_no_way_to_waive(repo):
    many = {rule_path(f"D{n}"): rule_text(f"D{n}", when_paths="*.md", statement="Docs are short.") for n in range(120)}
    repo.start(many | {rule_path(): rule_text(body="Because input is hostile.\n")})
    repo.write({rule_path(): rule_text(status="retired"), "src/bad.py": "eval(1)\n"})
    server = StdioServerParameters(
        command=str(BIN / "flightrules"), args=["agents", "mcp"], cwd=repo.root, env=dict(os.environ)
    )

    async def converse():
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            def ids(answer):
                return [rule["id"] for rule in answer["rules"]]

            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "rules_for_paths",
                "get_rule",
                "search_rules",
                "check",
                "try_checker",
                "suggest_checkers",
                "accept_suggestions",
                "set_checker",
                "promote_rules",
            ]
            assert ids(await call("rules_for_paths", paths=["src/new.py"])) == ["R-1"]
            first = await call("rules_for_paths", paths=["a.md"])
            rest = await call("rules_for_paths", paths=["a.md"], offset=first["nextOffset"])
            assert (first["total"], len({*ids(first), *ids(rest)})) == (120, 120)
            assert (await call("get_rule", id="R-1"))["rationale"] == "Because input is hostile."
            assert ids(await call("search_rules", query="EVAL safety")) == ["R-1"]
            checked = await call("check")
            assert (checked["ok"], checked["rules"][-1]["findings"][0]["path"]) == (False, "src/bad.py")
            for tool, arguments, said in (
                ("get_rule", {"id": "R-2"}, "did you mean R-1"),
                ("rules_for_paths", {"paths": ["../x"]}, "outside"),
                ("promote_rules", {"ids": []}, "give the `ids`"),
            ):
                failed = await client.call_tool(tool, arguments)
                assert (failed.is_error, said in failed.content[0].text) == (True, True)
            repo.move_main({rule_path("NEW"): rule_text("NEW")})
            assert ids(await call("rules_for_paths", paths=["src/new.py"])) == ["NEW", "R-1"]

    asyncio.run(converse())


def test_each_built_in_checker_answers_over_the_protocol(repo):
    checkers = {
        "forbid-syntax": {"pattern": "eval($$$)"},
        "forbid-import": {"modules": "[os]"},
        "require-name": {"pattern": "^z"},
        "require-companion": {"pattern": "'{dir}/{stem}.md'"},
        "forbid-edit": {},
        "limit": {"max_lines": 1},
        "forbid-message": {"pattern": "change"},
    }
    repo.start({rule_path(name): rule_text(name, checker=name, **fields) for name, fields in checkers.items()})
    repo.commit({"src/b.py": "import os\neval(1)\n", "src/app.py": "x = 3\n"})
    server = StdioServerParameters(
        command=str(BIN / "flightrules"), args=["agents", "mcp"], cwd=repo.root, env=dict(os.environ)
    )

    async def check():
        async with Client(server) as client:
            return (await client.call_tool("check", {})).structured_content

    assert {rule["id"] for rule in asyncio.run(check())["rules"] if rule["blocking"]} == {"R-1", *checkers}


def test_an_agent_can_take_guidance_to_a_rule_that_blocks(repo):
    guidance = {"A": "Never use `exec()`.", "B": "Be gentle with the shell."}
    repo.start({rule_path(n): rule_text(n, checker="none", status="trial", statement=s) for n, s in guidance.items()})
    server = StdioServerParameters(
        command=str(BIN / "flightrules"), args=["agents", "mcp"], cwd=repo.root, env=dict(os.environ)
    )
    shell = {"fields": {"modules": ["os.system"]}, "bad": ["from os import system"], "good": ["import os"]}

    async def converse():
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            before = repo.snapshot()
            assert (await call("try_checker", **shell))["evidence"]["today"]["count"] == 0
            assert not (await call("try_checker", **shell | {"bad": ["import sys"]}))["ok"]
            assert (await client.call_tool("try_checker", {"fields": {"checker": "gate:g"}})).is_error
            assert [one["id"] for one in (await call("suggest_checkers"))["suggestions"]] == ["A"]
            assert repo.snapshot() == before
            assert rule_path("A") in (await call("accept_suggestions", ids=["A"]))["files"]
            assert (await call("set_checker", id="B", **shell))["ok"]
            repo.land()
            assert (await call("promote_rules", ids=["A", "B"]))["ok"]
            repo.land().write({"src/b.py": "import os\nexec(os.system(a))\n"})
            assert [rule["id"] for rule in (await call("check"))["rules"] if rule["blocking"]] == ["A", "B"]

    asyncio.run(converse())
