"""The routes that `mem0.MemoryClient` calls.

Start with `writing.add`; `routes.ROUTES` lists the rest.
"""
