"""Code as a tree of nodes, on ast-grep. Only a pack that has a rule for it pays for importing this."""
