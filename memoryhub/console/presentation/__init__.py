"""Preparing data for templates: metrics, charts, number formats and highlighted text.

Start with `overview.overview_of`.
"""
