"""One module for each `memoryhub` command.

Start with `up.Command.handle`.
"""
