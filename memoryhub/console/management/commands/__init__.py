"""The `memoryhub demo` command.

Start with `demo.Command.handle`.
"""
