"""Who works in a project: roles, invitations and single sign-on.

Start with `members.grant`.
"""
