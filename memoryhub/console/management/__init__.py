"""The console's management command.

Start with `commands.demo.Command.handle`.
"""
