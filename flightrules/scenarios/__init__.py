"""Proving that each checker catches what it should, and lets the rest through."""
