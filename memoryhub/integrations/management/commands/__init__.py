"""The `memoryhub import` and `memoryhub mcp` commands.

Start with `Command.handle` in `import.py`.
"""
