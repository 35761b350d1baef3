"""A person's decision: its stored format, and its SSH signature."""
