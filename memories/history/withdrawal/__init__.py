"""Which words leave recall when a fact is forgotten or corrected, and taking them out of their episodes.

Start with `spans.withdrawn`.
"""
