"""Changes to stored memories: revisions, evidence, edits, reviews, and the state derived from them.

Start with `state.recompute_state`, which every change ends with.
"""
