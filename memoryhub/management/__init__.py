"""The management commands that run and administer a hub.

Start with `commands.up.Command.handle`.
"""
