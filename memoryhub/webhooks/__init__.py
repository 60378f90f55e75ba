"""Webhooks. Each is a reader of the change feed, whose cursor we keep.

Start with `delivery.take_turn`.
"""
