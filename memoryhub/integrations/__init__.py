"""Entry points for existing clients and files: the mem0 API, the OpenAI proxy, MCP and imports.

Start with `proxy.views.converse`.
"""
