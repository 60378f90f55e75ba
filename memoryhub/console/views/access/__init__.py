"""The pages for who may come in: accounts, invitations, members and API keys.

Start with `account`.
"""
