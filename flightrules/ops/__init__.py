"""One function for each command. The CLI, the library, the hook and MCP all call these."""
