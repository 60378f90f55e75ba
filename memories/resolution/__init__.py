"""Deciding what a candidate fact is to the known ones (new, a repeat, a change, a conflict), and applying the decision.

Read `resolve.resolve_candidates` first; `relations.relation.RelationClassifier` is the seam to the models.
"""
