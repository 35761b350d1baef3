"""Which rules an agent already loads from the file that they were imported from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from flightrules.exports.import_records import Stated, header_hash, read_records, wording_key
from flightrules.exports.readers import Readers, text_of
from flightrules.model.exports import without_exports
from flightrules.model.pack import Pack
from flightrules.model.records import Rule
from flightrules.model.scope import Scope
from flightrules.repo.workspace import Workspace

_ADDED_BY_IMPORT = {"avoid", "instead"}  # In place of a cross or a tick.


def already_loaded(workspace: Workspace, pack: Pack, readers: Readers) -> dict[str, set[str]]:
    """The agents that have each such rule. In doubt an agent has not, since a repeat does less harm than a gap."""
    live: dict[str, dict[str, list[Stated]]] = defaultdict(lambda: defaultdict(list))
    for record in read_records(workspace, pack):
        if record.outside or not (agents := readers.of(record.source, record.referrers)):
            continue
        text = text_of(workspace.on_disk(record.source))
        if header_hash(text) != record.header:
            continue
        present = _clauses_in(text) | _ADDED_BY_IMPORT
        for stated in record.statements:
            if (clauses := set(_clauses(stated.statement))) and clauses <= present:
                for agent in agents:
                    live[wording_key(stated.statement)][agent].append(stated)
    loaded = {}
    for rule in pack.rules.values() if live else ():
        by_agent = live.get(wording_key(rule.statement), {})
        if agents := {agent for agent, statements in by_agent.items() if _cover(statements, rule)}:
            loaded[rule.id] = agents
    return loaded


def _cover(statements: Iterable[Stated], rule: Rule) -> bool:
    """Whether, between them, they are loaded wherever the rule applies."""
    scopes = [stated.paths for stated in statements if rule.task_classes or not stated.on_request]
    union = tuple(entry for paths in scopes for entry in paths)
    return any(Scope(paths).covers(rule.scope) for paths in scopes) or (bool(union) and Scope(union).covers(rule.scope))


def _clauses(markdown: str) -> Iterator[str]:
    """Import joins a statement from sentences, list items and headings. These are the pieces, as bare words."""
    text = re.sub(r"<!--[^<>]*-->|<a [^<>]*>|</a>|<br ?/?>|!\[[^\[\]]*\]\([^()]*\)|^\[[xX]\]|[*_\\]", "", markdown)
    for clause in re.split(r"[.:;!?](?:\s|$)", text.lower()):
        # Import shortens a long lead-in, so its last clause cannot be found again.
        if not clause.endswith("…") and (words := re.findall(r"\w+", clause)):
            yield " ".join(words)


def _clauses_in(text: str) -> set[str]:
    from markdown_it import MarkdownIt

    try:
        text = without_exports(text) or ""
    except ValueError:
        return set()
    # What the XML-like wrappers of a prompt hold is Markdown too.
    text = re.sub(r"(?m)^[^\S\n]*</?[\w-]+[^<>\n]*>[^\S\n]*$", "", text)
    blocks = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    passages = [block.content for block in blocks if block.type == "inline"]
    # A line stands alone where the next one starts a new instruction, but not where a formatter wrapped it.
    lines = [line for passage in passages for line in re.split(r"\n(?=[A-Z])", passage)]
    return {clause for passage in {*passages, *lines} for clause in _clauses(passage)}
