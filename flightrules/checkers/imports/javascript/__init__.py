"""The imports of JavaScript and TypeScript."""
