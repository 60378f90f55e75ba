"""The integrations' management commands.

Start with `Command.handle` in `commands/import.py`.
"""
