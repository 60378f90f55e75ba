"""Word lists for text analysis. They hold data only.

Start with `en.STOP_WORDS`; `zh` has the Chinese lists, and `asking` the patterns of query intents.
"""
