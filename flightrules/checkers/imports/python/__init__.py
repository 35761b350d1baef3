"""Python's imports."""
