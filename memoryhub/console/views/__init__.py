"""The console's pages, one module for each section of the menu.

Start with `memories.memories`, a typical list page.
"""
