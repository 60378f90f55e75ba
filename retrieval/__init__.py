"""The read path: from a query to ranked memories and a context block.

Start with `recall.search`, which lists the steps.
"""
