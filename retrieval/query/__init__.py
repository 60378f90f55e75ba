"""Analyses a query, and scans the memories that it may return.

Start with `plan.plan_search`.
"""
