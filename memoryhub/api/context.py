"""The context block, and feedback on a recall."""
