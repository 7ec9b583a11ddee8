"""The front door for models: the tools, their definitions, and the MCP server."""
