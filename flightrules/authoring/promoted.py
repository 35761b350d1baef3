"""What a promotion comes to: the rules that start to block, and those that nothing could check."""

from collections.abc import Iterator
from dataclasses import dataclass

from flightrules.authoring.edits import Authored
from flightrules.insight.coverage import really_blocks
from flightrules.model.pack import Pack
from flightrules.model.problem import Json
from flightrules.model.records import Rule
from flightrules.model.text import count, shorten
from flightrules.report.text import change_lines, line


@dataclass(frozen=True)
class Promoted(Authored):
    blocking: tuple[tuple[Rule, str | None], ...] = ()
    """Each with the time that it waits for, if it does."""
    unchecked: tuple[Rule, ...] = ()
    """Those that became trials, as they have no checker."""
    enforces: bool = False

    def to_json(self) -> Json:
        blocking, unchecked = [rule.id for rule, _ in self.blocking], [rule.id for rule in self.unchecked]
        return super().to_json() | {"blocking": blocking, "unchecked": unchecked}

    def change_lines(self) -> Iterator[str]:
        unchecked = {rule.id for rule in self.unchecked}
        if listed := [change for change in self.changes if change.weakening or change.id not in unchecked]:
            yield from change_lines(listed)
        if unchecked:
            noun = "MUST" if all(rule.level == "must" for rule in self.unchecked) else "rule"
            yield line(
                f"{count(len(unchecked), noun)} with no checker went on trial: nothing could check them,"
                " so they stay advice; see flightrules standards coverage"
            )

    def blocking_lines(self) -> Iterator[str]:
        if self.blocking:
            yield line((f"once this lands, {count(len(self.blocking), 'more rule')} will block:", "bold"))
        elif self.enforces:
            yield line("this makes no rule block, as only a MUST with a checker does")
        for rule, since in self.blocking:
            yield line(
                "  ", (rule.id, "bold"), f" (from {since})" if since else "", f"  {shorten(rule.statement, 100)}"
            )


def promoted(written: Authored, old: Pack, new: Pack, at: str) -> Promoted:
    pairs = [(old.rules[name], rule) for name, rule in new.rules.items()]
    blocking = [rule for was, rule in pairs if really_blocks(new, rule) and not really_blocks(old, was)]
    return Promoted(
        **vars(written),
        blocking=tuple((rule, new.enforced_from(rule, at)) for rule in blocking),
        unchecked=tuple(rule for was, rule in pairs if (was.status, rule.status) == ("active", "trial")),
        enforces=any(rfc.status == "enforced" != old.rfcs[name].status for name, rfc in new.rfcs.items()),
    )
