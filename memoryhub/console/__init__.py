"""The web console in which operators inspect and correct memories. Its templates are in `templates/console`.

Start with `access.needs`, which guards every page, then `views.memories.memory`.
"""
