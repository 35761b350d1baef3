"""Rules as files that coding agents load."""
