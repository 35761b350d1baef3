"""Proposing checkers for rules that have none."""
