"""Analyses a query, and plans its search.

Start with `plan.plan_search`.
"""
