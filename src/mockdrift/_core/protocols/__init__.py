"""How HTTP, GraphQL, MCP and the frameworks wrap a call."""
