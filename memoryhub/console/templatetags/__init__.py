"""The tags and filters that `{% load console %}` provides.

Start with `console.to`, which builds the URL of a project's page.
"""
