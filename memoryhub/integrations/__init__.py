"""Doors for clients that people already use."""
