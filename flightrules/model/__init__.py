"""Frozen records and the few ideas that every other layer shares."""
