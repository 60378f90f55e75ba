"""The pages that set a project up: its settings, policy, topics and webhooks.

Start with `configuration`.
"""
