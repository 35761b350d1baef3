"""An orchestrator that has one agent do a task under a repository's standards.

usage: python orchestrator.py PLAN GLOB AGENT-COMMAND...

The agent's command gets its prompt on standard input, and edits the working tree.
"""

import subprocess
import sys

import flightrules

ATTEMPTS = 3


def orchestrate(plan: str, touch: str, agent: list[str]) -> bool:
    planning = flightrules.seed_plan(plan, touch=[touch])
    print(planning.text, end="")  # A planner would read these rules, and might revise the touch set.

    approval = flightrules.approve_plan(plan)  # Raises Refused, and leaves the plan as it was, if it may not be.
    print(f"approved under {len(approval.pin['rules']) if approval.pin else 0} rules")

    prompt = flightrules.plan_prompt(plan, role="worker").text
    for _ in range(ATTEMPTS):
        subprocess.run(agent, input=prompt, text=True, check=True)
        if not flightrules.verify_plan(plan).ok:
            print("policy has drifted, or the work has left its plan: a person must approve it again")
            return False
        result = flightrules.check(plan=plan)
        if result.ok:
            return True
        prompt += "".join(f"\nMend this: {problem}" for problem in result.problems)
    return False


if __name__ == "__main__":
    try:
        sys.exit(0 if orchestrate(sys.argv[1], sys.argv[2], sys.argv[3:]) else 1)
    except flightrules.FlightRulesError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
