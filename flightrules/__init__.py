"""Govern engineering standards, for people and for coding agents.

Nothing here prints or exits. An operation that judges returns a result with `ok` and `problems`. One that makes
something raises `Refused` instead. Any of them raises `FlightRulesError` when it cannot decide.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flightrules.model.digest import canonical_text
    from flightrules.model.findings import Finding
    from flightrules.model.pack import Pack
    from flightrules.model.problem import FlightRulesError, Problem, Refused
    from flightrules.model.records import Gate, Rfc, Rule
    from flightrules.ops.check import check
    from flightrules.ops.lint import LintResult, lint
    from flightrules.ops.packs import PackDescription, Resolution, describe_pack, load_pack, manifest, resolve
    from flightrules.ops.plans import Approval, Projection, approve_plan, plan_prompt, seed_plan
    from flightrules.ops.scenarios import run_scenarios
    from flightrules.ops.standings import list_decisions
    from flightrules.ops.verify import Verification, verify_plan
    from flightrules.policy.verdict import RuleResult
    from flightrules.report.results import CheckResult
    from flightrules.scenarios.results import ScenarioResults

__all__ = [
    "Approval",
    "CheckResult",
    "Finding",
    "FlightRulesError",
    "Gate",
    "LintResult",
    "Pack",
    "PackDescription",
    "Problem",
    "Projection",
    "Refused",
    "Resolution",
    "Rfc",
    "Rule",
    "RuleResult",
    "ScenarioResults",
    "Verification",
    "approve_plan",
    "canonical_text",
    "check",
    "describe_pack",
    "lint",
    "list_decisions",
    "load_pack",
    "manifest",
    "plan_prompt",
    "resolve",
    "run_scenarios",
    "seed_plan",
    "verify_plan",
]

# Searched in order, cheapest first. Every command imports this package, so it must not import them all.
_HOMES = (
    "model.problem",
    "model.records",
    "model.pack",
    "model.findings",
    "model.digest",
    "ops.packs",
    "ops.lint",
    "ops.plans",
    "ops.verify",
    "policy.verdict",
    "report.results",
    "ops.check",
    "ops.scenarios",
    "ops.standings",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home in _HOMES if name in __all__ else ():
            module = importlib.import_module(f"flightrules.{home}")
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError(f"module 'flightrules' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
