"""Pure decisions about policy. Nothing here reads a file, runs git or looks at the clock."""
