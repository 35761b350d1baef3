"""Which examples the judge is shown."""

import os
from collections.abc import Sequence

from flightrules.checkers.subject import Subject
from flightrules.model.records import Rule
from flightrules.model.tree import read_files
from flightrules.pack.corpus import MAX_FILE_BYTES
from flightrules.pack.examples import Example, examples_in, for_the_judge
from flightrules.repo.files import read_bytes


def shown_examples(rules: Sequence[Rule], subject: Subject) -> dict[str, list[Example]]:
    """From the base's copy of each rule, or a change could call its own code a good example."""
    if subject.examples is not None:
        return {rule.id: for_the_judge(subject.examples) for rule in rules}
    pack = subject.pack
    names = {pack.sources[rule.id].path: rule.id for rule in rules}
    if pack.external:  # No commit holds it, and it only advises.
        root = subject.runner.repository.root
        files = {path: read_bytes(os.path.join(root, path), MAX_FILE_BYTES) for path in names}
    else:
        files = {blob.path: blob.data for blob in read_files(subject.base, names, MAX_FILE_BYTES)}
    return {names[path]: for_the_judge(examples_in(data)) for path, data in files.items()}
