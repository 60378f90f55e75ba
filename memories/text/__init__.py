"""Text analysis with no database or model: sentences, search terms, times, sentiment and credential masking.

Start with `terms.terms`.
"""
