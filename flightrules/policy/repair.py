"""Which changes touch policy alone, and so may repair a base that refuses everything else."""

from flightrules.model.pack import Pack
from flightrules.model.tree import Change, Edit, is_within
from flightrules.pack.policy_files import PolicyFiles, policy_files


def is_policy_only(change: Change, base: PolicyFiles, proposed: Pack | None, *, base_is_lost: bool) -> bool:
    """Only the base says what is policy, or a change could call its own code policy.

    The `proposed` pack is heard about nothing but its own declarations and rules: inside the base's folder, or
    anywhere if the base is so broken that it cannot say where its pack is.
    """
    declared = policy_files(proposed or base.pack)
    sources = {source.path for source in declared.pack.sources.values()}
    scripts = {path for own in base.own.values() for path in own.scripts}
    # A script may be given the name that the base's gate already calls it by.
    renamed = {edit.new.oid for path, edit in change.edits.items() if path in scripts and edit.new and not edit.old}

    def is_policy(path: str, edit: Edit) -> bool:
        if base.parts_of(path):
            return not base.edited_parts(change, path)[1]
        if path in base or (edit.old and not edit.new and edit.old.oid in renamed):
            return True
        if base.pack.dir and is_within(path, base.pack.dir):
            return declared.is_loaded(path) or declared.is_vendored(path)
        return base_is_lost and (path in sources or declared.is_declaration(path))

    return bool(change.edits) and all(is_policy(path, edit) for path, edit in change.edits.items())
