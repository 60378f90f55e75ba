"""Validates, masks and stores what an application sends.

Start with `observe.observe`.
"""
