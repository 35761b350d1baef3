"""From the files of a tree to a `Pack`, with every problem found on the way."""
