"""All of git, and all of the disk: trees, changes, merges and scratch checkouts."""
