"""The MCP server, which the hub serves at /mcp and the `mcp` command on stdio. Needs the extra `mcp`.

Start with `tools.Tools`.
"""
