"""`make bench`: every speed goal as a ratio, measured in one run."""
