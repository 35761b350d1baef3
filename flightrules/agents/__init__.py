"""Delivering the rules to coding agents: as files, through hooks, and over MCP."""
