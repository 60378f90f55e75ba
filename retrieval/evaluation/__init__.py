"""Scoring recall on labelled conversations."""
