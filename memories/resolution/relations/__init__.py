"""What a later fact is to an earlier, as the local models or an LLM read it.

Start with `relation.RelationClassifier`.
"""
